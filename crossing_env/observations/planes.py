"""The `local` and `board` observations: planes of 0 and 1.

Each plane is built as the bits of one integer, a row of the board at a time, and unpacked once.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env.levels import LaneSpec, Level
from crossing_env.model import TurnResult


@dataclass(frozen=True)
class _Planes:
    lookahead: int
    flatten: bool
    dtype: str = field(default="int8", kw_only=True)

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return (math.prod(self.planes_shape),) if self.flatten else self.planes_shape

    def space(self) -> spaces.Space[Any]:
        """A Box when flat, else MultiBinary: the two that no checker takes for a faulty image."""
        if self.flatten or self.dtype != "int8":
            return spaces.Box(0, 1, self.shape, np.dtype(self.dtype).type)
        return spaces.MultiBinary(self.shape)

    def _unpacked(self, bits: int, count: int) -> NDArray[np.int8]:
        packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), np.uint8)
        cells = np.unpackbits(packed, count=count, bitorder="little").view(np.int8)
        cells = cells if self.dtype == "int8" else cells.astype(self.dtype)
        return cells if self.flatten else cells.reshape(self.planes_shape)

    def _traffic(
        self, level: Level, result: TurnResult, rows: range
    ) -> list[tuple[int, list[int]]]:
        """Each dangerous row among `rows`, with its vehicles' bits now and on the next turns."""
        found, start = [], 0
        for lane in level.lanes:
            if lane.row >= rows.stop:
                break
            end = start + len(lane.columns)
            if lane.row >= rows.start and lane.row not in level.shelter_rows:
                now = 0
                for vehicle in result.traffic[start:end]:
                    now |= 1 << vehicle.column
                found.append((lane.row, self._forecast(now, lane, result.turn, level.width)))
            start = end
        return found

    def _forecast(self, bits: int, lane: LaneSpec, turn: int, width: int) -> list[int]:
        forecast, speeds, whole_row = [bits], lane.speeds, (1 << width) - 1
        for past_turn in range(turn, turn + self.lookahead):
            bits <<= speeds[past_turn % len(speeds)] % width
            bits = (bits | bits >> width) & whole_row
            forecast.append(bits)
        return forecast


@dataclass(frozen=True)
class LocalEncoder(_Planes):
    """A window centred on the player: off the board, then vehicles now and on the next turns."""

    obs_type = "local"
    view_radius: int

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        """(plane, row, column)."""
        side = 2 * self.view_radius + 1
        return self.lookahead + 2, side, side

    def encode(self, level: Level, result: TurnResult) -> NDArray[np.int8]:
        """A fresh int8 array."""
        radius, column = self.view_radius, result.player.column
        side = 2 * radius + 1
        area, window = side * side, (1 << side) - 1
        rows = range(result.player.row - radius, result.player.row + radius + 1)
        on_board = ((1 << level.width) - 1) << radius >> column & window
        bits = (1 << area) - 1
        below, above = max(-rows.start, 0), min(level.goal_row + 1 - rows.start, side)
        # Dividing by a row of ones leaves one bit on each line, so this repeats it on the board's.
        bits ^= on_board * (((1 << above * side) - (1 << below * side)) // window)
        for row, forecast in self._traffic(level, result, rows):
            place = (row - rows.start) * side
            for vehicles in forecast:
                place += area
                bits |= (vehicles << radius >> column & window) << place
        return self._unpacked(bits, (self.lookahead + 2) * area)


@dataclass(frozen=True)
class BoardEncoder(_Planes):
    """The whole board: the player, shelter rows, then vehicles now and on the next turns."""

    obs_type = "board"
    rows: int
    width: int

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        """(plane, row, column)."""
        return self.lookahead + 3, self.rows, self.width

    def encode(self, level: Level, result: TurnResult) -> NDArray[np.int8]:
        """A fresh int8 array."""
        width, area = self.width, self.rows * self.width
        bits = 1 << result.player.row * width + result.player.column
        for row in level.shelter_rows:
            bits |= (1 << width) - 1 << area + row * width
        for row, forecast in self._traffic(level, result, range(self.rows)):
            for plane, vehicles in enumerate(forecast, start=2):
                bits |= vehicles << plane * area + row * width
        return self._unpacked(bits, (self.lookahead + 3) * area)
