"""Vehicles and the lanes that move them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from crossing_env.model.position import Position
from crossing_env.model.speeds import SpeedPolicy


@dataclass(frozen=True, slots=True)
class Vehicle:
    """A vehicle that fills the one cell at its position."""

    position: Position

    def advanced(self, distance: int, width: int) -> "Vehicle":
        """The vehicle further along its row, wrapped at the edge."""
        if distance < 0:
            raise ValueError("distance cannot be negative")
        if width <= 0:
            raise ValueError("width must be positive")
        return Vehicle(Position(self.position.row, (self.position.column + distance) % width))


class VehiclesByColumn(dict[int, Vehicle]):
    """The vehicle in each column of one row, built when it is first asked for."""

    def __init__(self, row: int) -> None:
        self._row = row

    def __missing__(self, column: int) -> Vehicle:
        vehicle = self[column] = Vehicle(Position(self._row, column))
        return vehicle


# Vehicles are values, so lanes can share them. Building them anew would take most of a turn.
vehicles_on_row = lru_cache(maxsize=256)(VehiclesByColumn)


class Lane:
    """A `row` of `width` cells, whose `vehicles` all go the distance that `speed_policy` gives."""

    def __init__(
        self, row: int, width: int, vehicles: Iterable[Vehicle], speed_policy: SpeedPolicy
    ) -> None:
        if row <= 0:
            raise ValueError("lane row must be positive")
        if width <= 0:
            raise ValueError("width must be positive")
        self.row = row
        self.width = width
        self._vehicles = tuple(vehicles)
        self._speed_policy = speed_policy
        for vehicle in self._vehicles:
            if vehicle.position.row != row:
                raise ValueError("every vehicle must be on the lane row")
        for vehicle in self._vehicles:
            if vehicle.position.column >= width:
                raise ValueError("vehicle column is outside the lane")

    @property
    def vehicles(self) -> tuple[Vehicle, ...]:
        """The vehicles, in the order given."""
        return self._vehicles

    def advance(self, turn: int) -> tuple[Vehicle, ...]:
        """Move every vehicle by the policy's distance for this turn."""
        distance = self._speed_policy.distance_for(turn)
        if distance < 0:
            raise ValueError("policy returned a negative distance")
        at_column, width = vehicles_on_row(self.row), self.width
        self._vehicles = tuple(
            [at_column[(vehicle.position.column + distance) % width] for vehicle in self._vehicles]
        )
        return self._vehicles
