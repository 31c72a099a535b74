"""The order of the checks, and how causes that look alike are told apart."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from crossing_env.checks import experiments, traits
from crossing_env.checks.exploration import STYLES, Trial
from crossing_env.checks.faults import KINDS, Fault
from crossing_env.checks.session import START_SECONDS, Session
from crossing_env.checks.time_limits import check_time_limit
from crossing_env.checks.worker import WorkerDiedError

CHECKS = tuple(dict.fromkeys(kind["check"] for kind in KINDS.values()))
UNREPEATABLE = ("global_generators", "isolation", "determinism")

_COPIERS = {"deep copy": "copy.deepcopy(env)", "pickle": "pickle.loads(pickle.dumps(env))"}
_RENDER_SECONDS = 0.2

Stage = tuple[str, bool, Callable[[Session], Fault | None]]  # Its check, and whether it replays.


def run(session: Session, only: str | None = None) -> None:
    """Run every check that applies. A cause is named once, and what it upsets is skipped.

    With `only`, it runs that check and those that could explain its fault.
    """
    if session.start():
        session.explore()
    if not session.trials:
        session.notes = dict.fromkeys(CHECKS, "the environment does not run")
        return
    every_stage = _stages(session, exact_batch=only == "batch")
    stages = [stage for stage in every_stage if only is None or stage[0] in (only, *UNREPEATABLE)]
    for index, (check, replays, stage) in enumerate(stages):
        seconds_left = session.deadline - time.monotonic()
        causes = [cause for cause in UNREPEATABLE if cause in session.faults]
        if check in session.faults:
            continue
        if replays and causes:
            session.notes[check] = f"plays cannot be compared until {causes[0]} passes"
        elif replays and session.traits.nondeterministic:
            session.notes[check] = "it is registered as nondeterministic"
        elif seconds_left <= 0:
            session.notes[check] = "the time limit was reached"
        else:
            session.share = seconds_left / (len(stages) - index + 1)
            try:
                if fault := stage(session):
                    session.found(fault)
            except Exception as error:
                session.notes[check] = f"it could not be checked: {error}"


def _stages(session: Session, exact_batch: bool) -> Iterator[Stage]:
    known, notes = session.traits, session.notes
    notes["masks"] = "" if session.steps["masks"] else "it has no action masks"
    yield "global_generators", False, lambda _: session.call(traits.constructor_fault, draws=False)
    yield "fresh_arrays", False, lambda _: session.experiment("overwritten")
    yield "time_limit", False, check_time_limit
    yield "determinism", True, _new_environments
    yield "isolation", True, lambda _: session.experiment("interleaved")
    yield "determinism", True, _used_environments
    notes["rendering"] = "" if known.drawn else "it has no render mode without a window"
    for lines in known.drawn:
        yield "rendering", True, partial(_rendering, make_drawn=lines)
    if known.restarts_when_copied:
        notes["copies"] = "its copies restart by design (EzPickle)"
    else:
        for name, copier in _COPIERS.items():
            yield "copies", True, partial(_copies, copy_name=name, copier=copier)
    if known.has_batch:
        yield "batch", True, partial(_batch, exact=exact_batch or known.ours)
    else:
        notes["batch"] = "it has no vector entry point"
    # This comes last, since it may spoil arrays that the environment takes for constants.
    yield "fresh_arrays", True, lambda _: session.experiment("edited")


def _new_environments(session: Session) -> Fault | None:
    trials = list(session.affordable())
    fault = session.experiment("unseeded") or _across_processes(session, trials, (0, 1))
    if fault is None:
        return None
    if constructor := session.call(traits.constructor_fault, draws=True):
        return constructor  # type: ignore[no-any-return]
    if not session.workers or _across_processes(session, trials, (0, 0), anew=True):
        return fault
    # New processes repeat each other, so the cause is the hash seed or an earlier instance.
    if hashed := _across_processes(session, trials, (0, 1), anew=True):
        return hashed
    for other in session.trials:
        session.workers[0].close()  # Shared state may change only once in a process's life.
        for trial in trials[:STYLES]:
            values = experiments.variables(trial, other)
            shared = session.call(experiments.attempt, kind="shared", values=values)
            if isinstance(shared, Fault):
                return shared
        if time.monotonic() > session.deadline:
            break
    return fault


def _across_processes(
    session: Session, trials: list[Trial], workers: tuple[int, int], anew: bool = False
) -> Fault | None:
    if not session.workers:
        return None
    plays = []
    for worker in workers:
        if anew:
            session.workers[worker].close()
        session.deadline += session.start_seconds * (anew or worker > 0)  # Imports are not play.
        replay = partial(experiments.replay, trials=trials)
        plays.append(session.call(replay, worker=worker, longer=START_SECONDS))
    for trial, first, second in zip(trials, *plays, strict=True):
        if fault := experiments.compare("process", first, second, {"seed": trial.seed}):
            actions = trial.actions[: fault.values["at"]]
            return replace(fault, values=fault.values | {"actions": actions})
    return None


def _used_environments(session: Session) -> Fault | None:
    if session.drifts:
        session.notes["determinism"] = "a wrapper's running statistics survive reset by design"
        return None
    fault = session.experiment("interrupted") or session.experiment("used")
    if fault is None or fault.kind == "interrupted":
        return fault
    earlier = next(trial for trial in session.trials if trial.seed == fault.values["other_seed"])
    others = list(session.affordable())
    session.drifts = session.call(experiments.accumulates, trial=earlier, others=others)
    if session.drifts:
        session.notes["determinism"] = (
            "one seed plays differently as episodes add up, which was taken for a curriculum; "
            "if there is none, something survives reset"
        )
    return None if session.drifts else fault


def _rendering(session: Session, **blanks: Any) -> Fault | None:
    if not _is_possible(session, "rendered", blanks):
        return None
    began = time.monotonic()  # The first frame loaded the libraries, so time another.
    _is_possible(session, "rendered", blanks)
    frame_seconds = time.monotonic() - began
    session.share = min(session.share, max(_RENDER_SECONDS, 30 * frame_seconds))
    return session.experiment("rendered", frame_seconds / 2, **blanks)


def _copies(session: Session, **blanks: Any) -> Fault | None:
    return (
        session.experiment("copied", **blanks) if _is_possible(session, "copied", blanks) else None
    )


def _is_possible(session: Session, kind: str, blanks: dict[str, str]) -> bool:
    """Whether it can be drawn or copied at all. Even a crash may mean only that it cannot."""
    start = session.trials[0].cut(0)
    values = experiments.variables(start, start) | blanks
    try:
        outcome = session.call(experiments.attempt, kind=kind, values=values)
    except WorkerDiedError as error:
        outcome = str(error)
        if error.hung:
            session.found(Fault(kind, f"During this check, {error}", values))
    if isinstance(outcome, str):
        what = blanks.get("copy_name", "frame")
        session.notes[KINDS[kind]["check"]] = f"no {what} could be made: {outcome}"
    return not isinstance(outcome, str)


def _batch(session: Session, exact: bool) -> Fault | None:
    experiment = partial(session.experiment, step_seconds=20 * session.step_seconds, exact=exact)
    if exact:
        return experiment("batch_differs")
    if session.steps["masks"]:
        session.notes["batch"] = "a batch's action masks have no standard form"
        return None
    session.share /= 3
    if fault := experiment("batch_overwritten", part=0.02) or experiment(
        "batch_unseeded", part=0.02
    ):
        return fault
    if session.call(experiments.batch_is_comparable, steps=50):
        return experiment("batch_differs")
    session.notes.setdefault(
        "batch", "it is seeded unlike single environments, so was checked alone"
    )
    return None
