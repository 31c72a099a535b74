"""An estimate is a `value`, with a 95% `interval` or else, for several seeds, their `range`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Estimate = dict[str, Any]
Curve = Sequence[tuple[int, float]]

CONFIDENCE = 0.95
ENOUGH_SEEDS = 10
NOTHING = "-"
SPREADS = "[a, b] is a 95% interval, and (a to b) is the range of the seeds."


def spread(estimate: Mapping[str, Any]) -> Any:
    """The two ends of an estimate's interval or range, or None."""
    return estimate.get("interval") or estimate.get("range")


def ranged(value: Any, low: Any, high: Any, seeds: int) -> Estimate:
    """An estimate with no interval, and with its seeds' range if there are several."""
    estimate = {"value": np.asarray(value).tolist(), "interval": None}
    return estimate | {"range": np.array([low, high]).tolist()} if seeds > 1 else estimate


def aligned(curves: Sequence[Curve], points: int = 1) -> tuple[list[int], NDArray[Any]] | None:
    """Steps that every seed's curve covers, `points` of them or more, and each seed's values."""
    if not (curves and all(curves)):
        return None
    first, last = max(curve[0][0] for curve in curves), min(curve[-1][0] for curve in curves)
    steps = np.unique(np.linspace(first, last, max(points, *map(len, curves))).round())
    values = np.array([np.interp(steps, *np.transpose(curve)) for curve in curves])
    return (steps.astype(int).tolist(), values) if first <= last else None


def shown(estimate: Mapping[str, Any] | None, form: str = "{:z.2f}", scale: float = 1) -> str:
    """An estimate as text: `0.5 [0.4, 0.6]` for an interval, `0.5 (0.1 to 0.7)` for a range."""
    if estimate is None:
        return NOTHING
    value, *ends = (
        form.format(end * scale) for end in (estimate["value"], *(spread(estimate) or ()))
    )
    if not ends:
        return value
    low, high = (end.removesuffix("%") for end in ends)
    return f"{value} [{low}, {high}]" if estimate["interval"] else f"{value} ({low} to {high})"


def number(value: float | None, form: str) -> str:
    """A number that may be missing, as text."""
    return NOTHING if value is None else form.format(value)
