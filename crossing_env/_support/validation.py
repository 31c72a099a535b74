"""Checks on users' values. Each returns the clean value, or raises a ValueError that names it."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")

LARGEST_INTEGER = 2**63 - 1
MOST_NESTING = 16
TOO_DEEP = f"it is nested deeper than the limit of {MOST_NESTING} levels"
USE_GAME_ENV = "for your own rules, traffic, rewards or observations, use crossing_env.GameEnv"


class UnknownOptionError(TypeError, ValueError):
    """A TypeError, as any unknown keyword is, and a ValueError, as every other bad option is."""


def unboxed(value: Any) -> Any:
    """The Python number in a NumPy scalar or a 0-d array or tensor; anything else as it is."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def shallow(value: Value) -> Value:
    """Lists and dicts, nested within the limit."""
    layer: list[Any] = [value]
    for _ in range(MOST_NESTING):
        layer = [
            part
            for whole in layer
            if isinstance(whole, dict | list)
            for part in (whole.values() if isinstance(whole, dict) else whole)
        ]
    if any(isinstance(part, dict | list) for part in layer):
        raise ValueError(TOO_DEEP)
    return value


def integer(name: str, value: Any, low: int | None = None, high: int | None = None) -> int:
    """A whole number within the bounds. Booleans and floats are refused."""
    if type(value) is not int:
        value = unboxed(value)
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise ValueError(f"{name} must be a whole number, not {reprlib.repr(value)}")
        value = int(value)
    if (low is not None and value < low) or (high is not None and value > high):
        bounds = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be {bounds}, not {value}")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    """A finite number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ValueError(f"{name} must be a number, not {reprlib.repr(value)}")
    checked: Any = value
    if not low <= checked <= high or not math.isfinite(checked):
        raise ValueError(f"{name} must be a finite number from {low:g} to {high:g}, not {value}")
    return float(value)


def boolean(name: str, value: Any) -> bool:
    """True or False, and nothing that merely behaves like them."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """One of the given words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(unknown(name, value, choices))
    return value


def mapping(name: str, value: Any) -> Mapping[str, Any]:
    """A dict, or something that reads like one."""
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a mapping, not {reprlib.repr(value)}")
    return value


def function(name: str, value: Value) -> Value:
    """Something that can be called."""
    if not callable(value):
        raise ValueError(f"{name} must be a function, not {type(value).__name__}")
    return value


def no_subclass(value: Value, kind: type) -> Value:
    """A value of exactly this class. Compiled code reads its fields, and never its methods."""
    if type(value) is not kind:
        name = type(value).__name__
        raise ValueError(f"expected a plain {kind.__name__}, not {name}; {USE_GAME_ENV}")
    return value


def known_options(given: Iterable[str], choices: Collection[str], advice: str = "") -> None:
    """Refuse an unknown keyword. TorchRL looks for Python's own words, and then tries again."""
    for name in given:
        if name not in choices:
            cause = unknown("option", name, choices)
            raise UnknownOptionError(
                f"got an unexpected keyword argument {name!r}: {cause}{advice}"
            )


def known_keys(kind: str, keys: Iterable[Any], choices: Collection[str]) -> None:
    """Refuse the first key that is not one of the choices."""
    for key in keys:
        choice(kind, key, choices)


def unknown(kind: str, value: Any, choices: Collection[str]) -> str:
    """The message for a word that is not among the choices, with the nearest one."""
    near = difflib.get_close_matches(str(value).lower(), list(choices), n=1)
    hint = f"did you mean {near[0]!r}? " if near else ""
    return f"unknown {kind} {reprlib.repr(value)}; {hint}choose from: {', '.join(choices)}"
