"""Numbering a level's states: a turn modulo the period, a row and a column."""

import math
from typing import Any

from crossing_env.levels.level import Level

MAX_STATES = 5_000_000


def state_count(level: Level) -> int:
    """The states in the level's table. Raises ValueError past the limit."""
    return checked_state_count(level.state_shape)


def checked_state_count(shape: tuple[int, int, int]) -> int:
    """`state_count` for a level with this `state_shape`."""
    count = math.prod(shape)
    if count > MAX_STATES:
        raise ValueError(
            f"this level has {count:,} states (its traffic repeats every {shape[0]:,} turns), "
            f"and a table can hold {MAX_STATES:,} at most"
        )
    return count


def state_index(shape: tuple[Any, Any, Any], turn: Any, row: Any, column: Any) -> Any:
    """The number of a state, on a level with this `state_shape`. Takes arrays too."""
    period, rows, width = shape
    return (turn % period * rows + row) * width + column
