"""The `state` observation: one number for the turn modulo the period, the row and the column."""

import math
from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from crossing_env.levels import Level
from crossing_env.model import TurnResult

MAX_STATES = 5_000_000


def state_count(level: Level) -> int:
    """The states in the level's table. Raises ValueError past the limit."""
    count = math.prod(level.state_shape)
    if count > MAX_STATES:
        raise ValueError(
            f"this level has {count:,} states (its traffic repeats every {level.period:,} turns), "
            f"and a table can hold {MAX_STATES:,} at most"
        )
    return count


def state_index(level: Level, turn: int, row: int, column: int) -> int:
    """The number of a state."""
    return (turn % level.period * (level.goal_row + 1) + row) * level.width + column


@dataclass(frozen=True)
class StateEncoder:
    """The state's number, for exactly one level."""

    obs_type = "state"
    count: int

    def space(self) -> spaces.Space[Any]:
        """Discrete, from 0."""
        return spaces.Discrete(self.count)

    def encode(self, level: Level, result: TurnResult) -> int:
        """A plain int."""
        return state_index(level, result.turn, result.player.row, result.player.column)
