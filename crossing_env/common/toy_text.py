"""The attributes of Gymnasium's toy-text environments, for `obs_type="state"`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.exact.table import LevelTable, Transitions
from crossing_env.levels import Level
from crossing_env.settings import Settings


def _of_table(name: str) -> Any:
    return property(lambda env: getattr(env.table, name))


class ToyTextAttributes:
    """What FrozenLake and Taxi offer. Each raises AttributeError under another `obs_type`."""

    _settings: Settings
    _own_table: tuple[Settings, LevelTable] | None = None

    @property
    def table(self) -> LevelTable:
        """The level's table under these rewards and slip; after `set_levels`, the new level's."""
        level, settings = self._numbered_level(), self._settings
        if self._own_table is None or self._own_table[0] is not settings:
            self._own_table = settings, settings.dynamics.table(level)
        return self._own_table[1]

    P: Transitions = _of_table("P")
    """`P[state][action]` is a list of (probability, next state, reward, terminated)."""
    initial_state_distrib: NDArray[np.float64] = _of_table("initial_state_distrib")
    """The chance of starting in each state."""
    nS: int = _of_table("nS")  # noqa: N815
    """The number of states."""
    nA: int = _of_table("nA")  # noqa: N815
    """The number of actions."""
    state_shape: tuple[int, int, int] = _of_table("state_shape")
    """(period, goal_row + 1, width): reshape a value table to this to lay it over the board."""

    def encode(self, turn: int, row: int, column: int) -> int:
        """The number of a state."""
        return self.table.encode(turn, row, column)

    def decode(self, state: int) -> tuple[int, int, int]:
        """A state's (turn modulo the period, row, column)."""
        return self.table.decode(state)

    def _numbered_level(self) -> Level:
        if (level := self._settings.encoder.numbered_level) is None:
            raise AttributeError('a table of states needs obs_type="state"')
        return level
