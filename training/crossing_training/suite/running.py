"""The suite, as one call."""

import itertools
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossing_agents.adapters import FAULTS

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env._support.writing import write_text
from crossing_training._support.outputs import PathLike
from crossing_training._support.progress import progress as show_progress
from crossing_training.jobs import job_pool
from crossing_training.rollouts.rollout import PolicyError, cause_of
from crossing_training.suite.entries import Entry, entries, revive
from crossing_training.suite.report import SuiteReport
from crossing_training.suite.results import RESULT_FILE, TRACEBACK_FILE, Run, SuiteFolder
from crossing_training.suite.tasks import TASKS, find_tasks
from crossing_training.suite.training import train_and_score

_LARGEST_SEED = 2**32 - 1  # What NumPy's global generator and SB3 take.


def run_suite(
    learners: Any = (),
    out: PathLike = "runs/suite",
    *,
    tasks: str | Iterable[str] | None = None,
    seeds: Iterable[int] = range(10),
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> SuiteReport:
    """Train each learner on each task with each seed, as `crossing suite` does.

    `learners` is one learner, a list, or a mapping from names to learners. A learner is a built-in
    name, `file.py:name`, `module:name` or a callable. Each run has a process of its own, here or on
    the Dask cluster at `scheduler`. Runs that `out` holds already are skipped, and failed ones are
    tried again. The report covers everything in `out`, beside the published results.

    Raises ValueError if `out` holds runs of one of these names with other code or settings.
    `overwrite` deletes those instead.
    """
    require_extra("report", "the suite")
    chosen, folder = find_tasks(tasks), SuiteFolder(out)
    numbers = sorted({check.integer("a seed", seed, 0, _LARGEST_SEED) for seed in seeds})
    if not numbers:
        raise ValueError("the suite needs at least one seed")
    listed, stored = entries(learners), folder.runs()
    stale = _stale_runs(stored, listed, folder, overwrite)
    finished = {(run.learner, run.task, run.seed) for run in stored if run.measured}
    finished -= {(run.learner, run.task, run.seed) for run in stale}
    # Seed by seed, so that a suite that is stopped early has covered every task.
    pending = {
        folder.place(*key): (Run(*key, entry.settings), entry)
        for seed, entry, task in itertools.product(numbers, listed, chosen)
        if (key := (entry.name, task.name, seed)) not in finished
    }
    if pending or stale:
        _run_all(pending, stale, folder, scheduler, workers, progress)
    runs = folder.runs()
    order = [entry.name for entry in listed]
    runs.sort(key=lambda run: order.index(run.learner) if run.learner in order else len(order))
    return SuiteReport(runs, [task.name for task in chosen] if tasks or not runs else [])


def _stale_runs(
    stored: Sequence[Run], listed: Sequence[Entry], folder: SuiteFolder, overwrite: bool
) -> list[Run]:
    """The runs to delete, since their learner has changed. Failed ones go without asking."""
    current: dict[str, Mapping[str, Any]] = {entry.name: entry.settings for entry in listed}
    named, stale = set(current), []
    for run in stored:
        if current.setdefault(run.learner, run.learner_settings) == run.learner_settings:
            continue
        if run.learner not in named or (run.measured and not overwrite):
            raise ValueError(
                f"{folder.path} holds runs of {run.learner} with other code or settings: give this "
                "version another name (NAME=LEARNER) or another --out, or delete them by running "
                "it with --overwrite"
            )
        stale.append(run)
    return stale


def _run_all(
    pending: Mapping[Path, tuple[Run, Entry]],
    stale: Sequence[Run],
    folder: SuiteFolder,
    scheduler: str | None,
    workers: int | None,
    progress: bool,
) -> None:
    jobs = {
        place: {"run": run.to_row(), "settings": entry.settings, "source": entry.source}
        for place, (run, entry) in pending.items()
    }
    with job_pool(scheduler, workers) as pool:
        folder.create()
        for run in (*stale, *(run for run, _ in pending.values())):
            folder.remove(run)
        with show_progress("Suite", len(jobs), shown=progress) as advance:
            finishing = pool.run(f"{__name__}:{suite_job.__name__}", jobs)
            for done, (place, failure) in enumerate(finishing, start=1):
                run = pending[place][0]
                if not (place / RESULT_FILE).exists():
                    replace(run, error=failure or "it ended with no result").write(place)
                advance(done, f"{run.learner!r} on {run.task}, seed {run.seed}")


def suite_job(folder: Path, job: Mapping[str, Any]) -> None:
    """One run, in a process of its own."""
    run = Run.from_row(job["run"], job["settings"])
    try:
        measured = train_and_score(revive(job["source"]), TASKS[run.task], run.seed)
    except FAULTS as error:
        write_text(folder / TRACEBACK_FILE, traceback.format_exc())
        cause = f"its policy failed {error}" if isinstance(error, PolicyError) else cause_of(error)
        replace(run, error=cause).write(folder)
    else:
        replace(run, measured=measured, error=None).write(folder)
