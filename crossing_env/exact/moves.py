"""The answer key for the current state, from tables that are kept within a memory budget."""

import threading
from collections import OrderedDict
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.exact.table import LevelTable
from crossing_env.kernels.layout import Records
from crossing_env.kernels.packing import PackedLevels, pack_levels, place_players
from crossing_env.kernels.solver import measure_moves
from crossing_env.kernels.tables import Floats
from crossing_env.levels import Level
from crossing_env.rewards import Rewards

Place = tuple[int, int, int]
"""(turn, row, column)."""

CACHE_BYTES = 32 * 2**20
_CACHE_TABLES = 1024
_TIE = 1e-9

_recent: OrderedDict[tuple[Level, Rewards, float, float], Floats] = OrderedDict()
_recent_lock = threading.Lock()


def q_table(level: Level, rewards: Rewards, slip: float, gamma: float) -> Floats:
    """Q* with shape (period, rows, width, 4). It is shared, so copy before handing it out."""
    key = (level, rewards, slip, check.number("gamma", gamma, 0, 1))
    with _recent_lock:
        if key in _recent:
            _recent.move_to_end(key)
            return _recent[key]
    table = LevelTable(level, rewards, slip).q_values(gamma).reshape(*level.state_shape, 4)
    with _recent_lock:
        _recent[key] = table
        kept = sum(one.nbytes for one in _recent.values())
        while len(_recent) > 1 and (kept > CACHE_BYTES or len(_recent) > _CACHE_TABLES):
            kept -= _recent.popitem(last=False)[1].nbytes
    return table


def values_at(table: Floats, place: Place) -> Floats:
    """A fresh copy of the four values at a place."""
    turn, row, column = place
    return np.array(table[turn % len(table), row, column])


def near_best(values: Floats) -> NDArray[np.bool_]:
    """The moves that tie for the best value, along the last axis."""
    return np.asarray(values >= values.max(axis=-1, keepdims=True) - _TIE)


@lru_cache(maxsize=64)
def _packed(level: Level) -> PackedLevels:
    return pack_levels([level], solve=False)


def steps_to_goal(envs: Records, levels: PackedLevels) -> NDArray[np.int64]:
    """The counts that `CrossingEnv.steps_to_goal` describes, for each environment."""
    steps = np.empty((len(envs), 4), np.int64)
    measure_moves(envs, levels.lanes, levels.motions.array, steps)
    return steps


def steps_from(level: Level, place: Place) -> NDArray[np.int64]:
    """`steps_to_goal` for one place."""
    packed = _packed(level)
    return steps_to_goal(place_players(packed, [place]), packed).reshape(4)


def shortest(steps: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The moves with the fewest steps to the goal, along the last axis."""
    counts = steps.view(np.uint64)  # -1, for no crossing, becomes the largest.
    # Three calls on whole columns are far quicker than one reduction along so short an axis.
    fewest = np.minimum(
        np.minimum(counts[..., 0], counts[..., 1]), np.minimum(counts[..., 2], counts[..., 3])
    )
    return np.asarray((counts == fewest[..., None]) & (steps > 0))


def optimal_actions(level: Level, place: Place, slip: float) -> NDArray[np.bool_]:
    """The mask that `CrossingEnv.optimal_actions` describes."""
    if not slip:
        return shortest(steps_from(level, place))
    if level.game_at(*place).status != "running":
        return np.zeros(4, np.bool_)
    return near_best(values_at(q_table(level, Rewards(), slip, 1.0), place))


def optimal_table(level: Level, slip: float) -> NDArray[np.bool_]:
    """The optimal moves in every state, with shape (states, 4)."""
    # Without slip, a win worth more than any crossing has steps makes the shortest crossing best.
    rewards = Rewards() if slip else Rewards(step=-1.0, win=1e8, progress=0.0)
    values = LevelTable(level, rewards, slip).q_values()
    return near_best(values) if slip else near_best(values) & (values > 0)


class TablesInPlay:
    """Holds the tables of a batch's current levels, which together may exceed the shared cache."""

    def __init__(self) -> None:
        self._tables: dict[Any, dict[Any, Floats]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TablesInPlay, ()

    def q_tables(
        self, levels: PackedLevels, rewards: Rewards, slip: float, gamma: float
    ) -> list[Floats]:
        """`q_table` for each of the levels. Tables of levels that have left play are dropped."""
        settings = (levels.motions, rewards, slip, check.number("gamma", gamma, 0, 1))
        kept, found = self._tables.get(settings, {}), []
        tables: dict[Any, Floats] = {}
        lanes = np.stack([levels.lanes[name] for name in ("vehicles", "motion", "shelter")], axis=2)
        for index, (_, _, width, goal_row, _) in enumerate(levels.headers.tolist()):
            key = (width, lanes[index, :goal_row].tobytes())
            if key not in tables:
                known = kept.get(key)
                tables[key] = (
                    q_table(levels.level(index), *settings[1:]) if known is None else known
                )
            found.append(tables[key])
        self._tables = {settings: tables}
        return found
