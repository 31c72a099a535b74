"""Running every check without stopping at the first fault."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium
from gymnasium.vector import VectorEnv

from crossing_env._support import validation
from crossing_env.checks import plan, traits
from crossing_env.checks.libraries import Check, MakeEnv, check_gymnasium, check_name, verdict
from crossing_env.checks.session import TIME_LIMIT, Session
from crossing_env.checks.worker import IS_WORKER, Worker, WorkerDiedError

MakeBatch = Callable[[int], VectorEnv[Any, Any, Any]]

_FIXED_STEPS_SECONDS = 600  # So that a first run, which compiles our kernels, skips nothing.
_LIBRARY_STEPS, _LIBRARY_SECONDS = 20, 60


@dataclass(frozen=True)
class CheckResult:
    """One check's outcome.

    Attributes:
        name: The check's name.
        fault: What was observed and where, the likely cause and the usual fix; or None.
        skipped: Whether the check could not apply, which fails nothing.
        note: Why it was skipped, or a remark that is no fault.
        steps: How many steps of play it judged.
        reproduction: A program that shows the fault with Gymnasium alone.
    """

    name: str
    fault: str | None = None
    skipped: bool = False
    note: str = ""
    steps: int = 0
    reproduction: str = ""

    @property
    def passed(self) -> bool:
        """Whether it found nothing wrong."""
        return self.fault is None


def run_checks(
    make_env: MakeEnv | str,
    make_batch: MakeBatch | None = None,
    *,
    extra: Iterable[Check] = (),
    time_limit: float = TIME_LIMIT,
) -> list[CheckResult]:
    """Run every check in a new process, and return each one's result.

    A factory that cannot be sent to another process is checked in this one.

    Args:
        make_env: An id, or a class or a function that makes a new environment.
        make_batch: Makes a vector environment of n. For an id, it is the vector entry point.
        extra: Further checks, such as `crossing_training.check_sb3`.
        time_limit: The seconds to spend on play.
    """
    source = traits.id_source(make_env, {}) if isinstance(make_env, str) else ""
    factories: dict[str, Any] = {} if source else {"make_env": make_env}
    factories |= {"make_batch": make_batch} if make_batch else {}
    with checker(time_limit) as check:
        return check(source, factories, tuple(extra))


@contextmanager
def checker(time_limit: float) -> Iterator[Callable[..., list[CheckResult]]]:
    """A function that checks one environment after another, in the same two processes."""
    seconds = validation.number("time_limit", time_limit, 0.1, 86_400)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Worker(Path(folder), hash_seed=1)) as first,
        closing(Worker(Path(folder), hash_seed=2)) as second,
    ):
        yield partial(_check, [first, second], Path(folder, "journal"), seconds)


def _check(
    workers: list[Worker],
    journal: Path,
    seconds: float,
    source: str,
    factories: dict[str, Any],
    extra: Sequence[Check],
    steps: int | None = None,
    reuse: bool = False,
) -> list[CheckResult]:
    """Only with `reuse`, and while nothing fails, does one environment get another's processes."""
    seconds = max(seconds, _FIXED_STEPS_SECONDS) if steps else seconds
    specs = {}
    for env_id, spec in gymnasium.registry.items():
        with suppress(Exception):
            specs[env_id] = cloudpickle.dumps(spec)
    load = partial(traits.load, source, factories, specs)
    if factories and not _can_be_sent(workers[0], load, extra):
        session = Session(cache(load), [], journal, seconds, steps, seed=0)
    else:
        session = Session(cloudpickle.dumps(load), workers, journal, seconds, steps, seed=0)
    try:
        plan.run(session)
        results = [_result(session, name, source) for name in plan.CHECKS]
        return results + [_verdict(session, check) for check in (check_gymnasium, *extra)]
    finally:
        for worker in workers if session.faults or not reuse else ():
            worker.close()


def _can_be_sent(worker: Worker, load: Any, extra: Sequence[Check]) -> bool:
    if IS_WORKER in os.environ:  # A module that checks on import would start workers without end.
        return False
    with suppress(Exception):
        return bool(worker.call(cloudpickle.dumps(load), lambda _: [len(extra)], _LIBRARY_SECONDS))
    return False


def _result(session: Session, name: str, source: str) -> CheckResult:
    steps, note = session.steps[name], session.notes.get(name, "")
    if fault := session.faults.get(name):
        source = source or (session.traits.source if hasattr(session, "traits") else "")
        return CheckResult(name, fault.explanation(), False, "", steps, fault.reproduction(source))
    return CheckResult(name, None, steps == 0, note, steps)


def _verdict(session: Session, check: Check) -> CheckResult:
    name = check_name(check)
    crash = session.faults.get("runs")
    dies_early = crash and "died" in crash.values and len(crash.values["actions"]) < _LIBRARY_STEPS
    if not hasattr(session, "traits") or dies_early:
        return CheckResult(name, skipped=True, note="the environment does not run long enough")
    if session.step_seconds * _LIBRARY_STEPS > session.seconds:
        return CheckResult(name, skipped=True, note="the time limit was reached")
    ours = session.traits.ours
    may_raise = crash is not None or (session.steps["masks"] > 0 and not ours)
    known = {"strict": ours, "may_raise": may_raise, "drifts": session.drifts}
    try:
        return CheckResult(
            name, *session.call(verdict, longer=_LIBRARY_SECONDS, name=name, check=check, **known)
        )
    except WorkerDiedError as error:
        return CheckResult(name, None, True, str(error)) if crash else CheckResult(name, str(error))


def require(name: str, factories: dict[str, Any], steps: int, seed: int) -> None:
    """Check in this process. Raises AssertionError on a fault that fails or blocks this check."""
    load = cache(partial(traits.load, "", factories, {}))
    with tempfile.TemporaryDirectory() as folder:
        session = Session(load, [], Path(folder, "journal"), 3600, steps, seed)
        plan.run(session, only=name)
    for cause in (name, "runs", *(() if name == "masks" else plan.UNREPEATABLE)):
        if cause in session.faults:
            raise AssertionError(session.faults[cause].explanation())
