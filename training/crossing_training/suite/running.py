"""The suite, as one call."""

import itertools
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_training.reports.outputs import PathLike
from crossing_training.reports.progress import progress as show_progress
from crossing_training.runs.jobs import JobPool, job_pool
from crossing_training.suite.report import SuiteReport
from crossing_training.suite.results import Run, published
from crossing_training.suite.scoring import LEVELS
from crossing_training.suite.tasks import find_tasks

_LARGEST_SEED = 2**32 - 1  # What NumPy's global generator and SB3 take.


def run_suite(
    learners: Any = (),
    out: PathLike = "runs/suite",
    *,
    tasks: str | Iterable[str] | None = None,
    seeds: Iterable[int] = range(10),
    split: str = "test",
    settings: Mapping[str, Any] | None = None,
    baseline: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> SuiteReport:
    """Train each learner on each task with each seed, as `crossing suite` does.

    Each run has a process of its own. Runs that `out` holds already are skipped, and failed ones
    are tried again.

    Args:
        learners: One learner, a list, or a mapping from names to learners. A learner is a built-in
            name, `file.py:name`, `module:name` or a callable.
        out: The folder that keeps the runs.
        tasks: The names or ids of tasks, or the names of sets. None is the set `core`.
        seeds: The training seeds.
        split: The levels to score on: `test`, or `validation` while you tune.
        settings: Keyword arguments for each learner, as plain values.
        baseline: The learner whose scores the others' are compared with, seed by seed. None is the
            published `pqn`, or on validation levels the first learner.
        workers: Runs at once on this machine. None is one for each core that it may use.
        scheduler: The address of a Dask cluster to run on.
        time_limit: The seconds after which a run is stopped, and counts as failed.
        overwrite: Whether to set aside the finished runs of a learner that has changed.
        progress: Whether to show progress on standard error.

    Returns:
        A report on all that `out` holds for this split, beside the published results.

    Raises:
        ValueError: If `out` holds runs of one of these names with other code or settings.
    """
    plan = Plan(learners, out, tasks, seeds, split, settings, baseline)
    return plan.run(workers, scheduler, time_limit, overwrite, progress)


class Plan:
    """The runs that are asked for, set against those that the folder holds."""

    def __init__(
        self,
        learners: Any,
        out: PathLike,
        tasks: str | Iterable[str] | None,
        seeds: Iterable[int],
        split: str,
        settings: Mapping[str, Any] | None,
        baseline: str | None,
    ) -> None:
        require_extra("report", "the suite")
        from crossing_training.suite.entries import entries
        from crossing_training.suite.folder import SuiteFolder

        self.folder, self._tasks, self._named_tasks = SuiteFolder(out), find_tasks(tasks), tasks
        self._seeds = sorted({check.integer("a seed", seed, 0, _LARGEST_SEED) for seed in seeds})
        if not self._seeds:
            raise ValueError("the suite needs at least one seed")
        self._entries = {entry.name: entry for entry in entries(learners, settings)}
        self._split, self._baseline = check.choice("split", split, LEVELS), baseline
        if baseline is not None:
            others = [*self.folder.runs(), *published()["runs"]]
            known = [*self._entries, *(run.learner for run in others if run.split == split)]
            check.choice("baseline", baseline, dict.fromkeys(known))

    def objection(self) -> str | None:
        """What `overwrite` would do to finished runs, if anything."""
        stale = [run for run in self._stale(self.folder.runs()) if not self._outgrown(run)]
        if not stale:
            return None
        names = ", ".join(dict.fromkeys(run.learner for run in stale))
        return (
            f"{self.folder.path} holds runs of {names} with other code or settings, {len(stale)} "
            "in all: give this version another name or folder, or pass overwrite=True to move "
            f"them to {self.folder.spare_path()}"
        )

    def run(
        self,
        workers: int | None,
        scheduler: str | None,
        time_limit: float | None,
        overwrite: bool,
        progress: bool,
    ) -> SuiteReport:
        """Make the runs that are missing, and report on the whole folder."""
        if time_limit is not None:
            time_limit = check.number("the time limit", time_limit, 0.001, math.inf)
        if self._pending(overwrite) or self._stale(self.folder.runs()):
            versions = {name: entry.settings for name, entry in self._entries.items()}
            with job_pool(scheduler, workers) as pool, self.folder.claimed(versions):
                pending = self._pending(overwrite)  # Another suite may have ended meanwhile.
                self.folder.create()
                if stale := self._stale(self.folder.runs()):
                    place = self.folder.set_aside(stale)
                    note = f"moved the runs of an earlier version, {len(stale)} in all, to {place}"
                    warnings.warn(note, stacklevel=3)
                self._run_all(pool, pending, time_limit, progress)
        order = list(self._entries)
        runs = [run for run in self.folder.runs() if run.split == self._split]
        runs.sort(key=lambda run: order.index(run.learner) if run.learner in order else len(order))
        shown = self._tasks if self._named_tasks or not runs else []
        return SuiteReport(
            runs, [task.name for task in shown], split=self._split, baseline=self._baseline
        )

    def _stale(self, stored: Sequence[Run]) -> list[Run]:
        """The finished runs whose learner has changed."""
        versions: dict[str, Any] = {name: entry.settings for name, entry in self._entries.items()}
        stale = [
            run
            for run in stored
            if run.measured
            and versions.setdefault(run.learner, run.learner_settings) != run.learner_settings
        ]
        for run in stale:
            if run.learner not in self._entries:
                raise ValueError(
                    f"{self.folder.path} holds runs of {run.learner} with other code or settings "
                    "than its others: move one version out, or run it with overwrite=True"
                )
        return stale

    def _outgrown(self, run: Run) -> bool:
        """Whether it was this package that changed, so that the user need not be asked."""
        entry = self._entries[run.learner]
        known_otherwise = "callable" in entry.settings or "imports" in entry.settings
        from_format_1 = known_otherwise and run.learner_settings.keys() == {"code"}
        same_built_in = entry.source.get("name") == run.learner.partition(" ")[0]
        stored_code = run.learner_settings.keys() & {"code", "callable"}
        same_keywords = run.keywords == entry.settings.get("keywords", {})
        return from_format_1 or (same_built_in and not stored_code and same_keywords)

    def _pending(self, overwrite: bool) -> list[Run]:
        if not overwrite and (objection := self.objection()):
            raise ValueError(objection)
        stored = {self.folder.place(run): run for run in self.folder.runs() if run.measured}
        # Seed by seed, so that a suite that is stopped early has covered every task.
        wanted = itertools.product(self._seeds, self._entries.values(), self._tasks)
        runs = (
            Run(entry.name, task.name, seed, entry.settings, split=self._split)
            for seed, entry, task in wanted
        )
        return [
            run
            for run in runs
            if (old := stored.get(self.folder.place(run))) is None
            or old.learner_settings != run.learner_settings
        ]

    def _run_all(
        self, pool: JobPool, pending: Sequence[Run], time_limit: float | None, progress: bool
    ) -> None:
        from crossing_training.suite import job

        runs: Mapping[Path, Run] = {self.folder.place(run): run for run in pending}
        for run in self.folder.runs():
            entry = self._entries.get(run.learner)
            changed = entry is not None and run.learner_settings != entry.settings
            if not run.measured and (changed or self.folder.place(run) in runs):
                self.folder.clear(run)
        jobs = {}
        for place, run in runs.items():
            source = self._entries[run.learner].source
            jobs[place] = {"run": run.to_row(), "settings": run.learner_settings, "source": source}
        target, prepare = (f"{job.__name__}:{one.__name__}" for one in (job.suite_job, job.prepare))
        with show_progress("Suite", len(jobs), shown=progress) as advance:
            finishing = pool.run(target, jobs, foreign=True, time_limit=time_limit, prepare=prepare)
            for done, (place, failure) in enumerate(finishing, start=1):
                run = runs[place]
                job.record_failure(place, run, failure or "it ended with no result")
                advance(done, f"{run.learner!r} on {run.task}, seed {run.seed}")
