"""The player and the moves that it may make."""

from crossing_env.model.position import Position

DIRECTION_CHANGES = {"up": (1, 0), "down": (-1, 0), "left": (0, -1), "right": (0, 1)}
"""Each direction's (row change, column change)."""


class Player:
    """The one who crosses, with a `name` and a `position`.

    It knows the board's edges, `width` and `goal_row`, and nothing of traffic.
    """

    def __init__(self, name: str, position: Position, *, width: int, goal_row: int) -> None:
        if not name.strip():
            raise ValueError("name cannot be blank")
        if width <= 0 or goal_row <= 0:
            raise ValueError("board dimensions must be positive")
        if position.column >= width:
            raise ValueError("player column is outside the board")
        if position.row > goal_row:
            raise ValueError("player row is outside the board")
        self.name = name.strip()
        self._position = position
        self._width = width
        self._goal_row = goal_row

    @property
    def position(self) -> Position:
        """Where the player stands."""
        return self._position

    def preview(self, direction: str) -> Position:
        """Where a move would lead. Raises ValueError if it is unknown or leaves the board."""
        if not isinstance(direction, str) or direction not in DIRECTION_CHANGES:
            raise ValueError(f"unknown direction: {direction}")
        target = self._position.shifted(*DIRECTION_CHANGES[direction])
        if target.column >= self._width:
            raise ValueError("move leaves the board columns")
        if target.row > self._goal_row:
            raise ValueError("move leaves the board rows")
        return target

    def move(self, direction: str) -> Position:
        """Make the move that `preview` describes."""
        self._position = self.preview(direction)
        return self._position
