"""An estimate is a `value`, with a 95% `interval` or else, for several seeds, their `range`."""

from collections.abc import Mapping
from typing import Any

Estimate = dict[str, Any]

CONFIDENCE = 0.95
ENOUGH_SEEDS = 10
NOTHING = "-"
SPREADS = "[a, b] is a 95% interval, and (a to b) is the range of the seeds."


def spread(estimate: Mapping[str, Any]) -> Any:
    """The two ends of an estimate's interval or range, or None."""
    return estimate["interval"] or estimate.get("range")


def shown(estimate: Mapping[str, Any] | None, form: str = "{:z.2f}", scale: float = 1) -> str:
    """An estimate as text: `0.5 [0.4, 0.6]` for an interval, `0.5 (0.1 to 0.7)` for a range."""
    if estimate is None:
        return NOTHING
    value, *ends = (
        form.format(one * scale) for one in (estimate["value"], *(spread(estimate) or ()))
    )
    if not ends:
        return value
    low, high = (end.removesuffix("%") for end in ends)
    return f"{value} [{low}, {high}]" if estimate["interval"] else f"{value} ({low} to {high})"


def number(value: float | None, form: str) -> str:
    """A number that may be missing, as text."""
    return NOTHING if value is None else form.format(value)
