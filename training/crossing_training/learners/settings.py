"""The built-in learners' settings, which depend on the budget alone."""

import tomllib
from pathlib import Path
from typing import Any

LARGE_BUDGET = 100_000
"""Budgets of this many steps or more use large.toml, and the others small.toml."""


def settings_for(name: str, steps: int) -> dict[str, Any]:
    """A fresh copy of a built-in learner's settings for this budget."""
    path = Path(__file__).with_name("large.toml" if steps >= LARGE_BUDGET else "small.toml")
    settings: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8"))[name]
    return settings


def tenths(steps: int, unit: int) -> list[int]:
    """Up to ten rising multiples of `unit`. The last is the most that fit in `steps`, or one."""
    units = max(steps // unit, 1)
    return sorted({unit * max(units * tenth // 10, 1) for tenth in range(1, 11)})
