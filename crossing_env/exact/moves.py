"""The answer key for the current state."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.exact.cache import TablesInPlay, Terms
from crossing_env.exact.table import LevelTable
from crossing_env.kernels.layout import Records
from crossing_env.kernels.packing import PackedLevels, pack_levels, place_players
from crossing_env.kernels.solver import measure_moves
from crossing_env.kernels.tables import Floats
from crossing_env.levels import Level
from crossing_env.rewards import Rewards

Place = tuple[int, int, int]
"""(turn, row, column)."""

_TIE = 1e-9


@lru_cache(maxsize=1)  # A single environment asks about one level many times over.
def _q_table(level: Level, terms: Terms) -> Floats:
    return TablesInPlay().q_tables(packed_level(level), terms)[0]


def q_table(level: Level, rewards: Rewards, slip: float, gamma: float) -> Floats:
    """Q* with shape (period, rows, width, 4). It is shared, so copy before handing it out."""
    return _q_table(level, (rewards, slip, check.number("gamma", gamma, 0, 1)))


def values_at(table: Floats, place: Place) -> Floats:
    """A fresh copy of the four values at a place."""
    turn, row, column = place
    return np.array(table[turn % len(table), row, column])


def near_best(values: Floats) -> NDArray[np.bool_]:
    """The moves that tie for the best value, along the last axis."""
    return np.asarray(values >= values.max(axis=-1, keepdims=True) - _TIE)


@lru_cache(maxsize=64)
def packed_level(level: Level) -> PackedLevels:
    """One level as arrays, unsolved. They are shared."""
    return pack_levels([level], solve=False)


def steps_to_goal(envs: Records, levels: PackedLevels) -> NDArray[np.int64]:
    """The counts that `CrossingEnv.steps_to_goal` describes, for each environment."""
    steps = np.empty((len(envs), 4), np.int64)
    measure_moves(envs, levels.lanes, levels.motions.array, steps)
    return steps


def steps_from(level: Level, place: Place) -> NDArray[np.int64]:
    """`steps_to_goal` for one place."""
    packed = packed_level(level)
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
