"""Timing rival workloads in turns, so that a machine whose speed drifts treats them alike."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Workload = Callable[[], tuple[float, float]]
"""Does a short stretch of work. Returns the units that it did, and the seconds that they took."""

_TURN_SECONDS = 0.05


@dataclass(frozen=True)
class Row:
    """One line of the table. `ratio` is how many times better ours is, so above 1 is a win."""

    work: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    ratio: float | None = None
    target: str = ""
    met: bool | None = None
    group: str = ""


def timed(units: float, work: Callable[[], object]) -> Workload:
    """A workload from a function that does this many units."""

    def run() -> tuple[float, float]:
        began = time.perf_counter()
        work()
        return units, time.perf_counter() - began

    return run


def rates(workloads: Sequence[Workload], seconds: float) -> list[list[float]]:
    """Each workload's units a second in each turn. All are warmed up first."""
    for workload in workloads:
        workload()
    found: list[list[float]] = [[] for _ in workloads]
    deadline = time.perf_counter() + seconds * len(workloads)
    while len(found[0]) < 3 or time.perf_counter() < deadline:
        for workload, turns in zip(workloads, found, strict=True):
            units = spent = 0.0
            while spent < min(_TURN_SECONDS, seconds):
                more_units, more_seconds = workload()
                units, spent = units + more_units, spent + more_seconds
            turns.append(units / spent)
    return found


def compare(
    work: str,
    ours: Workload,
    peer: str,
    theirs: Workload,
    seconds: float,
    target: float | None = None,
    unit: str = "steps/s",
) -> Row:
    """One workload against another. `target` is the least ratio that is aimed for."""
    own, other = rates([ours, theirs], seconds)
    # Both figures come from the same turns: the middle half, when sorted by their ratios.
    turns = sorted(zip(own, other, strict=True), key=lambda turn: turn[0] / turn[1])
    outer = round(len(turns) / 4)
    middle = turns[outer : len(turns) - outer]
    value, peer_value = map(statistics.geometric_mean, zip(*middle, strict=True))
    ratio = value / peer_value
    aim = ("", None) if target is None else (f"{target:g}x", ratio >= target)
    return Row(work, value, unit, peer, peer_value, ratio, *aim)


def limited(work: str, value: float, unit: str, limit: float) -> Row:
    """A figure that should stay under a limit."""
    return Row(work, value, unit, target=f"under {limit:g}", met=value < limit)
