"""The one scheduler. It skips, sets aside and launches many runs, here or on a Dask cluster."""

import math
import pickle
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cloudpickle

from crossing_env._support import validation as check
from crossing_training.reports.progress import progress
from crossing_training.runs.folder import RunFolder, locked
from crossing_training.runs.jobs.launch import Launch
from crossing_training.runs.jobs.pool import Files, JobPool, job_pool
from crossing_training.runs.learner import RunLearner, disagreements
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.usage import present
from crossing_training.runs.worker import do_run, preparation


class EarlierRun(NamedTuple):
    """A stored run that would be skipped, carried on, or pooled with those that are asked for."""

    path: Path
    identity: Mapping[str, Any]
    learner: RunLearner
    """The learner that is asked for under its name."""
    other_settings: bool


class RunStore(Protocol):
    """A folder of many runs: a sweep's or a suite's."""

    path: Path
    assessment: Any
    """What makes the Assessment of each run."""
    remedy: str
    """What `overwrite` does with runs that have changed."""

    def earlier(self, plans: Mapping[Path, RunSettings]) -> Iterable[EarlierRun]: ...

    def set_aside(self, paths: Sequence[Path]) -> str:
        """Move these runs out of the way, and say where to."""

    def to_train(self, plans: Mapping[Path, RunSettings]) -> list[Path]:
        """Make the folder ready for these runs, and give those that are not finished."""

    def failed(self, path: Path, plan: RunSettings, cause: str) -> None: ...


@dataclass(frozen=True)
class Scheduler:
    """The arguments that `sweep` and `run_suite` share."""

    workers: int | None = None
    address: str | None = None
    time_limit: float | None = None
    overwrite: bool = False
    resume: bool = False
    show_progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            check.integer("workers", self.workers, 1)
        if self.time_limit is not None:
            check.number("the time limit", self.time_limit, 0.001, math.inf)

    def run(self, store: RunStore, plans: Mapping[Path, RunSettings]) -> dict[Path, str | None]:
        """Train the runs that the store lacks. Returns None for each, or why it failed."""
        jobs = {path: _job(plan, store.assessment) for path, plan in plans.items()}
        outcomes: dict[Path, str | None] = dict.fromkeys(plans)
        with job_pool(self.address, self._launch(plans.values())) as pool:
            self._clear_the_way(store, plans, pool)
            jobs = {path: jobs[path] for path in store.to_train(plans)}
            if not jobs:
                return outcomes
            learners = {plans[path].learner.name: plans[path].learner for path in jobs}
            prepare = pickle.dumps(preparation(learners.values()))
            finishing = pool.run(
                jobs, prepare, lambda path, files: _store(path, plans[path], files)
            )
            with (
                closing(finishing),
                progress("Runs", len(jobs), shown=self.show_progress) as advance,
            ):
                for done, (path, failure) in enumerate(finishing, start=1):
                    if not RunFolder(path).result_file.exists():
                        outcomes[path] = failure = failure or "it ended with no result"
                        store.failed(path, plans[path], failure)
                    elif plans[path].is_function and not failure:
                        RunFolder(path).warn_if_not_kept()
                    advance(done, f"{str(path)!r} {'failed' if outcomes[path] else 'finished'}")
        return outcomes

    def _launch(self, plans: Iterable[RunSettings]) -> Launch:
        from loky import cpu_count  # It allows for a container's quota of CPU time.

        threads = max(plan.recipe.threads for plan in plans)
        return Launch(self.workers or max(1, cpu_count() // threads), threads, self.time_limit)

    def _clear_the_way(
        self, store: RunStore, plans: Mapping[Path, RunSettings], pool: JobPool
    ) -> None:
        earlier, outdated, changed = list(store.earlier(plans)), [], {}
        now = {}
        for learner in {run.learner.name: run.learner for run in earlier}.values():
            own = (run for run in earlier if run.learner.name == learner.name)
            keys = {key for run in own for key in run.identity.get("used", ())}
            now[learner.name] = pool.ask(present, keys, learner.home) if keys else {}
        for run in earlier:
            wanted = {**run.learner.identity, "used": now[run.learner.name]}
            unlike = disagreements(run.identity, wanted)
            unknown = wanted["source"] is None or not run.identity.keys() & {"used", "version"}
            if (unknown and not self.resume) or ("version" in unlike and "source" not in unlike):
                outdated.append(run.path)
            elif unlike or run.other_settings:
                changed[run.path] = ", ".join(_in_words(key) for key in unlike) or "its settings"
        if changed and not self.overwrite:
            path, what = next(iter(changed.items()))
            raise ValueError(
                f"{store.path} holds runs with other code or settings, {len(changed)} in all: "
                f"{path} differs in {what}. Give this version another name or folder, or pass "
                f"overwrite=True to {store.remedy}"
            )
        if outdated or changed:
            place = store.set_aside([*outdated, *changed])
            why = "; resume=True would have reused those of a callable or an earlier release"
            note = f"moved the earlier runs, {len(outdated) + len(changed)} in all, to {place}"
            warnings.warn(note + why * (bool(outdated) and not self.resume), stacklevel=4)


def _in_words(key: str) -> str:
    kind, _, name = key.partition(":")
    return f"the {kind.replace('source', 'file')} {name}" if name else "its learner"


def _job(plan: RunSettings, assessment: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(partial(do_run, plan, assessment)))
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"{plan.learner.name} cannot be sent to another process: {error}"
        ) from error


def _store(path: Path, plan: RunSettings, files: Files) -> None:
    with locked(path):
        RunFolder(path).begin(plan, overwrite=True, among_others=True)
        RunFolder(path).store(files)
