"""The suite, as one call."""

import itertools
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env.registration.suite import SuiteTask
from crossing_training.learners.recipes import Recipe, plain_recipe
from crossing_training.learners.recipes.recipe import FUNCTION, HYPERPARAMETERS
from crossing_training.reports.outputs import PathLike
from crossing_training.runs.learner import RunLearner, named_learners
from crossing_training.runs.planning import check_learner
from crossing_training.runs.scheduler import Scheduler
from crossing_training.runs.settings import RunSettings
from crossing_training.suite.folder import SuiteFolder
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
    resume: bool = False,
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
        resume: Whether to reuse the finished runs of a callable, or of an earlier release. Nothing
            tells whether their learner has changed, so they are otherwise set aside.
        progress: Whether to show progress on standard error.

    Returns:
        A report on all that `out` holds for this split, beside the published results. Its
        `scores` and `failures` hold the runs that this call asked for, if it named a learner.

    Raises:
        ValueError: If `out` holds runs of one of these names with other code or settings.
    """
    require_extra("report", "the suite")
    folder, chosen = SuiteFolder(out, check.choice("split", split, LEVELS)), find_tasks(tasks)
    numbers = sorted({check.integer("a seed", seed, 0, _LARGEST_SEED) for seed in seeds})
    if not numbers:
        raise ValueError("the suite needs at least one seed")
    keywords = dict(sorted((settings or {}).items()))
    entries = _entries(learners, keywords, chosen[0])
    if baseline is not None:
        others = [
            run.learner for run in (*folder.runs(), *published()["runs"]) if run.split == split
        ]
        check.choice("baseline", baseline, dict.fromkeys([*entries, *others]))
    # Seed by seed, so that a suite that is stopped early has covered every task.
    wanted = itertools.product(numbers, entries.values(), chosen)
    planned = (_plan(learner, keywords, task, seed) for seed, learner, task in wanted)
    plans = {folder.place(Run.of(plan, split)): plan for plan in planned}
    if plans:
        Scheduler(workers, scheduler, time_limit, overwrite, resume, progress).run(folder, plans)

    folder.check_one_version_each(stored := folder.runs())
    order = {name: place for place, name in enumerate(entries)}
    runs = [run for run in stored if run.split == split]
    runs.sort(key=lambda run: order.get(run.learner, len(order)))
    shown = [task.name for task in chosen] if tasks or not runs else []
    asked = [run for run in runs if folder.place(run) in plans] if plans else None
    return SuiteReport(runs, shown, split=split, baseline=baseline, asked=asked)


def _entries(learners: Any, keywords: dict[str, Any], task: SuiteTask) -> dict[str, RunLearner]:
    """Each learner by its name. The keywords become part of a name that was not given."""
    entries: dict[str, RunLearner] = {}
    for given, source in named_learners(learners):
        learner = RunLearner.of(source, given)
        if keywords.keys() & {"steps", "gamma"}:
            raise ValueError(f"{learner.name} cannot take these settings: each task fixes its own")
        check_learner(_plan(learner, keywords, task, 0))
        if learner.built_in and learner.built_in in HYPERPARAMETERS:
            # A change to its defaults makes it another version, too.
            defaults = plain_recipe(learner.built_in, "", 1, 1, {})
            text = repr((defaults.n_envs, defaults.network, defaults.hyperparameters))
            version = f"{learner.identity['version']}-{zlib.crc32(text.encode()):08x}"
            learner = replace(learner, identity={**learner.identity, "version": version})
        words = [f"{name}={value}" for name, value in keywords.items() if given is None]
        learner = replace(learner, name=" ".join([learner.name, *words]))
        if entries.setdefault(learner.name, learner).target != learner.target:
            raise ValueError(f"two learners are called {learner.name!r}: give each its own name")
    return entries


def _plan(learner: RunLearner, keywords: dict[str, Any], task: SuiteTask, seed: int) -> RunSettings:
    validations = 10 if learner.built_in else 20  # A built-in learner yields after every rollout.
    hyperparameters = {**keywords, "gamma": task.gamma}
    recipe = Recipe(FUNCTION, task.steps, 1, validations, hyperparameters=hyperparameters)
    return RunSettings(task.env_id, seed, "compiled", recipe, learner)
