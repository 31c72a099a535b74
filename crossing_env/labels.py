"""Q* of stored states, as from a replay buffer."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.common import state_arrays
from crossing_env.exact.cache import Terms, solved_q
from crossing_env.kernels.packing import PackedLevels, pack_levels
from crossing_env.levels.state import State, checked_state
from crossing_env.rewards import RewardsLike, parse_rewards
from crossing_env.settings import Dynamics

_LEVELS_AT_ONCE = 1024


def q_values(
    states: Iterable[State] | NDArray[Any],
    *,
    gamma: float = 1.0,
    rewards: RewardsLike | None = None,
    slip: float | None = None,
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
        rewards: None is the rewards of each state's own environment. A mapping overrides those.
        slip: None is the slip of each state's own environment.

    Raises:
        ValueError: If a row is blank, or was cut to fit an array of another dtype.
    """
    gamma = check.number("gamma", gamma, 0, 1)
    listed: Any = states if isinstance(states, np.ndarray | np.void | State) else list(states)
    array = np.asarray(listed).ravel()
    labels = np.empty((len(array), 4))
    if array.dtype == object:
        keys = ((state.rewards, state.slip) for state in map(checked_state, array))
        pairs, owners = _numbered(keys)
        games = [Dynamics(*pair) for pair in pairs]
    elif len(array):
        state_arrays.check_array(array)
        games, owners = state_arrays.games(array)
    else:
        return labels
    for number, game in enumerate(games):
        worth = game.rewards if rewards is None else parse_rewards(rewards, game.rewards)
        terms = worth, game.slip if slip is None else check.number("slip", slip, 0, 1), gamma
        labels[owners == number] = _labels(array[owners == number], terms)
    return labels


def _numbered(values: Iterable[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct values, and each value's place among them."""
    numbers: dict[Any, int] = {}
    places = [numbers.setdefault(value, len(numbers)) for value in values]
    return list(numbers), np.array(places)


def _labels(states: NDArray[Any], terms: Terms) -> NDArray[np.float64]:
    levels: Any
    pack: Callable[[Any], PackedLevels]
    if states.dtype == object:
        levels, owners = _numbered(state.level for state in states)
        turns, rows, columns = np.array([(at.turn, at.row, at.column) for at in states]).T
        pack = partial(pack_levels, solve=False)
    else:
        levels, owners = state_arrays.distinct(states["level"])
        turns, rows, columns = states["turn"], states["row"], states["column"]
        pack = state_arrays.packed_levels
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(levels) + 1)).tolist()
    labels = np.empty((len(owners), 4))
    for first in range(0, len(levels), _LEVELS_AT_ONCE):
        packed = pack(levels[first : first + _LEVELS_AT_ONCE])
        for index in range(len(packed.headers)):
            own = order[starts[first + index] : starts[first + index + 1]]
            table = solved_q(packed, index, terms)
            labels[own] = table[turns[own] % len(table), rows[own], columns[own]]
    return labels
