"""Q* of stored states, as from a replay buffer."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.common import state_arrays
from crossing_env.exact.cache import Terms, solved_q
from crossing_env.kernels.packing import PackedLevels, pack_levels
from crossing_env.levels import Level
from crossing_env.levels.state import State, checked_state
from crossing_env.rewards import RewardsLike, parse_rewards

_LEVELS_AT_ONCE = 1024


def q_values(
    states: Iterable[State] | NDArray[Any],
    *,
    gamma: float = 1.0,
    rewards: RewardsLike = "progress",
    slip: float = 0.0,
) -> NDArray[np.float64]:
    """The exact value of each action in each state, with shape (n, 4) and no step limit.

    >>> from crossing_env import CrossingVectorEnv
    >>> envs = CrossingVectorEnv(3)
    >>> _ = envs.reset(seed=0)
    >>> bool(np.allclose(q_values(envs.get_state_array(), gamma=0.9), envs.q_values(0.9)))
    True

    Args:
        states: From `get_state()`, or rows from `get_state_array()`, in any order and from any
            levels. An array of any shape is read as a flat one. Each level is solved only once.
        gamma: The discount.
        rewards, slip: As the environment's options.

    Raises:
        ValueError: If a row is blank, or was cut to fit an array of another dtype.
    """
    terms = (
        parse_rewards(rewards),
        check.number("slip", slip, 0, 1),
        check.number("gamma", gamma, 0, 1),
    )
    listed: Any = states if isinstance(states, np.ndarray | np.void | State) else list(states)
    array = np.asarray(listed).ravel()
    if not len(array):
        return np.zeros((0, 4))
    if array.dtype != object:
        state_arrays.check_array(array)
        levels, owners = state_arrays.distinct(array["level"])
        places = array["turn"], array["row"], array["column"]
        return _labels(levels, state_arrays.packed_levels, owners, places, terms)
    numbers: dict[Level, int] = {}
    rows = [
        (numbers.setdefault(one.level, len(numbers)), one.turn, one.row, one.column)
        for one in map(checked_state, array)
    ]
    owners, *parts = np.array(rows).T
    return _labels(list(numbers), lambda some: pack_levels(some, solve=False), owners, parts, terms)


def _labels(
    levels: Any,
    pack: Callable[[Any], PackedLevels],
    owners: NDArray[Any],
    places: Any,
    terms: Terms,
) -> NDArray[np.float64]:
    """`owners` holds the number of each state's level, and `places` the turns, rows and columns."""
    order, (turns, rows, columns) = np.argsort(owners, kind="stable"), places
    starts = np.searchsorted(owners[order], np.arange(len(levels) + 1)).tolist()
    labels = np.empty((len(owners), 4))
    for first in range(0, len(levels), _LEVELS_AT_ONCE):
        packed = pack(levels[first : first + _LEVELS_AT_ONCE])
        for index in range(len(packed.headers)):
            own = order[starts[first + index] : starts[first + index + 1]]
            table = solved_q(packed, index, terms)
            labels[own] = table[turns[own] % len(table), rows[own], columns[own]]
    return labels
