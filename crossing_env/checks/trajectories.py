"""Finding where two plays differ, and saying it in a user's words."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

Keys = tuple[Any, ...]

_PARTS = {
    2: ("observation", "info"),
    5: ("observation", "reward", "terminated", "truncated", "info"),
}


def snapshot(value: Any) -> Any:
    """A deep copy of the data in a value. Other objects, such as an info's handles, are shared."""
    if isinstance(value, dict):
        return {key: snapshot(part) for key, part in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(snapshot, value))
    return copy.deepcopy(value) if isinstance(value, np.ndarray | tuple | set) else value


def differences(first: Any, second: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    """The keys of each part that differs, with its two values. NaN equals NaN."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        for key in {**first, **second}:
            pair = first.get(key, "missing"), second.get(key, "missing")
            yield from differences(*pair, (*keys, key))
    elif _is_nested(first) and _is_nested(second):
        for index, pair in enumerate(zip(first, second, strict=False)):
            yield from differences(*pair, (*keys, index))
        if len(first) != len(second):
            yield keys, first, second
    elif first is not second and (_is_data(first) or _is_data(second)):
        left, right = (np.asarray(x, object if _is_nested(x) else None) for x in (first, second))
        has_nan = left.dtype.kind in "fc"
        if left.dtype != right.dtype or not np.array_equal(left, right, equal_nan=has_nan):
            yield keys, first, second


def moment(steps: int, at_reset: bool) -> str:
    """When something happened, counted from the seeded reset."""
    if not at_reset:
        return f"step {steps}"
    return f"the reset after step {steps}" if steps else "the first reset"


def part_name(output: Sequence[Any], keys: Keys) -> str:
    """`observation['speed']`, for the keys (0, 'speed') of what a reset or a step returned."""
    return _PARTS[len(output)][keys[0]] + subscripts(keys[1:])


def subscripts(keys: Keys) -> str:
    return "".join(f"[{key!r}]" for key in keys)


def contrast(first: Any, second: Any) -> str:
    """What follows a name: `[2] is 0.5 and then 0.7`. Of two arrays it shows one element."""
    if not (_is_data(first) and _is_data(second)):
        return f" is {first!r:.60} and then {second!r:.60}"
    first, second = np.asarray(first), np.asarray(second)
    if first.shape == second.shape:
        for index in np.argwhere((first != second) & ((first == first) | (second == second)))[:1]:
            place = index.tolist()
            return f"{place or ''} is {first[*place]!s:.60} and then {second[*place]!s:.60}"
    return f" is {first.dtype} {first.shape} and then {second.dtype} {second.shape}"


def _is_nested(value: Any) -> bool:
    is_objects = isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0
    return is_objects or isinstance(value, list | tuple)


def _is_data(value: Any) -> bool:
    return isinstance(value, Number | str | bytes | set | None) or hasattr(value, "__array__")
