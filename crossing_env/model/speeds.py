"""Speed policies: how far a lane's vehicles go on each turn."""

from typing import Protocol


class SpeedPolicy(Protocol):
    """What a lane asks of its policy. Policies need no common base class."""

    def distance_for(self, turn: int) -> int:
        """The cells to advance on this turn; the first turn is 1."""


class FixedSpeed:
    """The same distance on every turn."""

    def __init__(self, distance: int) -> None:
        if distance < 0:
            raise ValueError("distance cannot be negative")
        self.distance = distance

    def distance_for(self, turn: int) -> int:
        """The cells to advance on this turn."""
        return self.distance


class AlternatingSpeed:
    """`first` on odd turns and `second` on even ones."""

    def __init__(self, first: int, second: int) -> None:
        if first < 0 or second < 0:
            raise ValueError("distances cannot be negative")
        self.first = first
        self.second = second

    def distance_for(self, turn: int) -> int:
        """The cells to advance on this turn."""
        return self.first if turn % 2 else self.second
