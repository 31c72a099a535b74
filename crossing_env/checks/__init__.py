"""Conformance checks for any Gymnasium environment.

>>> [result.name for result in run_checks("MountainCar-v0") if not result.passed]
[]
"""

from crossing_env.checks.contracts import (
    check_batch,
    check_copies,
    check_determinism,
    check_fresh_arrays,
    check_masks,
    pytest_cases,
)
from crossing_env.checks.libraries import check_gymnasium
from crossing_env.checks.runner import CheckResult, run_checks

__all__ = [
    "CheckResult",
    "check_batch",
    "check_copies",
    "check_determinism",
    "check_fresh_arrays",
    "check_gymnasium",
    "check_masks",
    "pytest_cases",
    "run_checks",
]
