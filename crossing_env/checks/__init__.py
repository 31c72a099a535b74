"""Conformance checks, for this environment and for your own wrappers and levels.

Each check takes a function that makes a fresh environment, and raises AssertionError on a fault.

>>> import gymnasium
>>> results = run_checks(lambda: gymnasium.make("Crossing/Easy-v0", slip=0.1))
>>> [result.name for result in results if not result.passed]
[]
"""

from crossing_env._support.moved import keep_old_module
from crossing_env.checks.contracts import (
    check_batch,
    check_copies,
    check_determinism,
    check_fresh_arrays,
    check_masks,
)
from crossing_env.checks.runner import CheckResult, check_gymnasium, run_checks

__all__ = [
    "CheckResult",
    "check_batch",
    "check_copies",
    "check_determinism",
    "check_fresh_arrays",
    "check_gymnasium",
    "check_masks",
    "run_checks",
]

keep_old_module("crossing_env.checks.suite", "crossing_env.checks.runner")
