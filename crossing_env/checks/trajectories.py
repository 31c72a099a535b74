"""Playing an environment for a check, and finding where two plays differ."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

MakeEnv = Callable[[], gymnasium.Env[Any, Any]]

STEPS = 200
_CLOCK_READINGS = ("t",)  # RecordEpisodeStatistics and Monitor time each episode.


def actions_for(space: gymnasium.Space[Any], steps: int, seed: int) -> list[Any]:
    """Random actions, drawn without touching the space's own generator."""
    own = copy.deepcopy(space)
    own.seed(seed)
    return [own.sample() for _ in range(steps)]


def outputs(env: gymnasium.Env[Any, Any], actions: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """What each step returns, and the reset after each ending. Nothing is copied."""
    for action in actions:
        step = env.step(action)
        ended = step[2] or step[3]
        yield step
        if ended:
            yield env.reset()


def record(env: gymnasium.Env[Any, Any], actions: Sequence[Any]) -> list[Any]:
    """`outputs`, each copied as it comes."""
    return [copy.deepcopy(output) for output in outputs(env, actions)]


def require_same(first: Any, second: Any, claim: str) -> None:
    """Raise AssertionError with `claim` and the first difference, if there is one."""
    if found := _difference(first, second, ""):
        raise AssertionError(f"{claim}: {found}")


def _difference(first: Any, second: Any, place: str) -> str | None:
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        if first.keys() != second.keys():
            return f"{place} has keys {sorted(first.keys() ^ second.keys())} on one side only"
        parts = [(key, first[key], second[key]) for key in first if key not in _CLOCK_READINGS]
    elif _is_nested(first) and _is_nested(second):
        parts = [(index, *pair) for index, pair in enumerate(zip(first, second, strict=False))]
        if len(first) != len(second):
            parts.append(("length", len(first), len(second)))
    else:
        one, other = np.asarray(first), np.asarray(second)
        if one.dtype != other.dtype:
            return f"{place} is {one.dtype} on one side and {other.dtype} on the other"
        values = f" ({first} against {second})" if one.size == other.size == 1 else ""
        return None if np.array_equal(one, other) else f"{place} differs{values}"
    found = (_difference(one, other, f"{place}[{key!r}]") for key, one, other in parts)
    return next(filter(None, found), None)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) or (
        isinstance(value, np.ndarray) and value.dtype == object
    )
