"""Single checks that raise AssertionError, and all of the checks as pytest cases."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from crossing_env.checks.libraries import Check, MakeEnv, check_name
from crossing_env.checks.plan import CHECKS
from crossing_env.checks.runner import MakeBatch, require, run_checks
from crossing_env.checks.session import TIME_LIMIT

STEPS = 200


def check_determinism(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """One seed gives one play of what `make_env` makes, new or used, over `steps` from `seed`."""
    require("determinism", {"make_env": make_env}, steps, seed)


def check_copies(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """A deep copy or a pickle of what `make_env` makes goes on alike, over `steps` from `seed`."""
    require("copies", {"make_env": make_env}, steps, seed)


def check_fresh_arrays(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """What `make_env` makes shares no array with its caller, over `steps` from `seed`."""
    require("fresh_arrays", {"make_env": make_env}, steps, seed)


def check_masks(make_env: MakeEnv, steps: int = STEPS, seed: int = 0) -> None:
    """The masks of what `make_env` makes agree and allow an action, over `steps` from `seed`."""
    require("masks", {"make_env": make_env}, steps, seed)


def check_batch(
    make_env: MakeEnv, make_batch: MakeBatch, steps: int = STEPS, seed: int = 0
) -> None:
    """`make_batch(n)` equals a `SyncVectorEnv` of n from `make_env`, over `steps` from `seed`."""
    require("batch", {"make_env": make_env, "make_batch": make_batch}, steps, seed)


def pytest_cases(
    make_env: MakeEnv | str,
    make_batch: MakeBatch | None = None,
    *,
    extra: Iterable[Check] = (),
    time_limit: float = TIME_LIMIT,
) -> Callable[[str], None]:
    """A test with a case for each check: write `test_env = pytest_cases(make_env)` in a test file.

    `make_env`, `make_batch`, `extra` and `time_limit` go to `run_checks`, which runs once.
    """
    import pytest

    extra = tuple(extra)
    results: Any = cache(
        lambda: run_checks(make_env, make_batch, extra=extra, time_limit=time_limit)
    )

    @pytest.mark.parametrize("check", [*CHECKS, "gymnasium", *map(check_name, extra)])
    def test(check: str) -> None:
        for result in results():
            if result.name == check and result.skipped:
                pytest.skip(result.note)
            if result.name == check and not result.passed:
                pytest.fail(f"{result.fault}\n\n{result.reproduction}", pytrace=False)

    return test
