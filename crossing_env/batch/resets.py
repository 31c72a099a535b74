"""The arguments of a batch's `reset`, checked and spread over its environments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.kernels import layout
from crossing_env.levels import Level
from crossing_env.levels.state import State, seed_key
from crossing_env.settings import Settings


def without_placeholders(values: Any, chosen: NDArray[np.bool_]) -> Any:
    """A list of seeds or levels, with a chosen entry in place of each that is not chosen."""
    if not hasattr(values, "__len__") or np.ndim(values) != 1 or len(values) != len(chosen):
        return values
    places = np.where(chosen, np.arange(len(chosen)), chosen.argmax())
    return values[places] if isinstance(values, np.ndarray) else [values[at] for at in places]


def seed_keys(
    seeds: Any, count: int, long_seeds: dict[int, int]
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which environments are given a seed, and their keys. Notes the seeds that were hashed."""
    if seeds is None:
        return np.zeros(count, np.bool_), np.zeros(count, np.int64)
    if np.ndim(seeds) == 0:
        first = check.integer("seed", seeds, 0)
        if first + count <= 2**64:
            keys = np.arange(count, dtype=np.uint64) + np.uint64(first)
            return np.ones(count, np.bool_), keys.view(np.int64)
        seeds = range(first, first + count)
    if len(seeds) != count:
        raise ValueError(f"expected one seed, or a list of {count}, not a list of {len(seeds)}")
    if isinstance(seeds, np.ndarray) and seeds.ndim == 1 and seeds.dtype.kind in "iu":
        check.integer("seed", seeds.min(), 0)
        return np.ones(count, np.bool_), seeds.astype(np.uint64).view(np.int64)
    whole = [0 if seed is None else check.integer("seed", seed, 0) for seed in seeds]
    long_seeds.update({seed_key(seed): seed for seed in whole if seed >> 64})
    return np.array([seed is not None for seed in seeds]), np.array(list(map(seed_key, whole)))


def own_levels(levels: Any, count: int, settings: Settings) -> tuple[dict[int, State], Any]:
    """The first state of each environment that is given a `Level`, and the rest of the request."""
    if isinstance(levels, Level):
        return dict.fromkeys(range(count), settings.start_of(levels)), None
    if isinstance(levels, list | tuple) or getattr(levels, "dtype", None) == np.object_:
        starts = {
            at: settings.start_of(level)
            for at, level in enumerate(levels)
            if isinstance(level, Level)
        }
        return starts, [None if at in starts else level for at, level in enumerate(levels)]
    return {}, levels


def requested_numbers(numbers: Any, count: int, options: Settings) -> NDArray[np.int64]:
    """A level number for each environment, from one for all or one each. None is a draw."""
    if numbers is None or np.ndim(numbers) == 0:
        number = layout.DRAW if numbers is None else options.checked_number(numbers)
        return np.full(count, number)
    if np.shape(numbers) != (count,):
        raise ValueError(f"expected {count} level numbers, not {np.shape(numbers)}")
    if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iu":
        for extreme in (numbers.min(), numbers.max()):
            options.checked_number(extreme)
        return numbers.astype(np.int64)
    checked = options.checked_number
    return np.array([layout.DRAW if level is None else checked(level) for level in numbers])


def checked_mask(mask: Any, count: int) -> NDArray[np.bool_]:
    """The `reset_mask` option."""
    array = np.asarray(mask)
    if array.dtype != np.bool_ or array.shape != (count,) or not array.any():
        raise ValueError(f"reset_mask must be a bool array of shape ({count},) with a True in it")
    return array
