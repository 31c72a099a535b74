"""A cell of the board."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Position:
    """A cell. Row 0 is the start, rows grow toward the goal, and column 0 is on the left."""

    row: int
    column: int

    def __post_init__(self) -> None:
        if self.row < 0 or self.column < 0:
            raise ValueError("position values cannot be negative")

    def shifted(self, row_change: int = 0, column_change: int = 0) -> "Position":
        """The cell that lies this far away."""
        return Position(self.row + row_change, self.column + column_change)
