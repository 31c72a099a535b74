"""The attributes of Gymnasium's toy-text environments, for `obs_type="state"`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.exact.table import LevelTable, Transitions
from crossing_env.levels import Level
from crossing_env.settings import Settings


class ToyTextAttributes:
    """What FrozenLake and Taxi offer. Each raises AttributeError under another `obs_type`."""

    _settings: Settings
    _own_table: tuple[Settings, LevelTable] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_setup" in state:  # Its name in format 1.
            self._settings = vars(self).pop("_setup")

    @property
    def table(self) -> LevelTable:
        """The level's table under these rewards and slip; after `set_levels`, the new level's."""
        level, settings = self._numbered_level(), self._settings
        if self._own_table is None or self._own_table[0] is not settings:
            self._own_table = settings, settings.dynamics.table(level)
        return self._own_table[1]

    @property
    def P(self) -> Transitions:  # noqa: N802
        """`P[state][action]` is a list of (probability, next state, reward, terminated)."""
        return self.table.P

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        """The chance of starting in each state."""
        return self.table.initial_state_distrib

    @property
    def nS(self) -> int:  # noqa: N802
        """The number of states."""
        return self.table.nS

    @property
    def nA(self) -> int:  # noqa: N802
        """The number of actions."""
        return self.table.nA

    @property
    def state_shape(self) -> tuple[int, int, int]:
        """(period, goal_row + 1, width): reshape a value table to this to lay it over the board."""
        return self.table.state_shape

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
