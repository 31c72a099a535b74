"""Gymnasium's checker, and running every check without stopping at the first fault."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from crossing_env.checks import contracts
from crossing_env.checks.trajectories import MakeEnv

Check = Callable[[MakeEnv], None]


@dataclass(frozen=True)
class CheckResult:
    """One check's name, and the fault that it found, if any."""

    name: str
    fault: str | None = None

    @property
    def passed(self) -> bool:
        """Whether it found nothing wrong."""
        return self.fault is None


@contextmanager
def strictly() -> Iterator[None]:
    """Turn warnings into AssertionErrors, and hide the boards that `human` rendering prints."""
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        warnings.simplefilter("error")
        # These two describe what the user chose to check, and are no faults.
        warnings.filterwarnings("ignore", "(?s).*different from the unwrapped version")
        warnings.filterwarnings("ignore", "some levels cannot be won")
        try:
            yield
        except Warning as warning:
            raise AssertionError(f"it warned: {warning}") from warning


class _InnerSpec(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The checker remakes an environment from its spec, which few users' wrappers support."""

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        return self.unwrapped.spec


def check_gymnasium(make_env: MakeEnv) -> None:
    """Gymnasium's `check_env` on what `make_env` makes, with any warning counted as a fault."""
    with closing(make_env()) as env, strictly():
        while isinstance(env, OrderEnforcing | PassiveEnvChecker):
            env = env.env
        recipes = env.spec.additional_wrappers if env.spec else ()
        check_env(env if all(one.kwargs is not None for one in recipes) else _InnerSpec(env))


def run_checks(
    make_env: MakeEnv, make_batch: contracts.MakeBatch | None = None, *, extra: Iterable[Check] = ()
) -> list[CheckResult]:
    """Run every check, and return each one's result.

    Args:
        make_env: Makes a fresh environment.
        make_batch: Makes a batch of n, to hold against the single environment.
        extra: Further checks, such as `crossing_training.check_sb3`.
    """
    own = (
        contracts.check_determinism,
        contracts.check_copies,
        contracts.check_fresh_arrays,
        contracts.check_masks,
    )
    checks = [
        (getattr(check, "__name__", "extra"), check) for check in (check_gymnasium, *extra, *own)
    ]
    if make_batch is not None:
        checks.append(("batch", partial(contracts.check_batch, make_batch=make_batch)))
    return [
        CheckResult(name.removeprefix("check_"), _fault(check, make_env)) for name, check in checks
    ]


def _fault(check: Check, make_env: MakeEnv) -> str | None:
    try:
        check(make_env)
    except (Exception, SystemExit) as error:
        kind = (
            "" if isinstance(error, AssertionError) and str(error) else f"{type(error).__name__}: "
        )
        return kind + " ".join(re.sub(r"\x1b\[[0-9;]*m", "", str(error)).split())
    return None
