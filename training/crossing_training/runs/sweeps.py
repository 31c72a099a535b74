"""Training environments x learners x seeds, on this machine or on a Dask cluster."""

import itertools
import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_training.learners.environment import is_own_game
from crossing_training.reports.console import print_grid
from crossing_training.reports.outputs import PathLike, printable
from crossing_training.runs.folder import holds_anything, locked
from crossing_training.runs.learner import RunLearner, named_learners
from crossing_training.runs.planning import plan_run
from crossing_training.runs.scheduler import Scheduler
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.sweep_folder import RunKey, SweepFolder
from crossing_training.runs.sweep_store import SweepStore
from crossing_training.scoring.environments import is_own_id, merge_options


def sweep(
    envs: Sequence[str],
    out: PathLike,
    *,
    algos: Any = (),
    seeds: Sequence[int] = (0, 1, 2),
    steps: int | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: bool = False,
) -> dict[Path, str | None]:
    """Train every combination that `out` does not hold already, as `crossing sweep` does.

    Args:
        envs: The environments, each as `train` takes it.
        out: The sweep folder.
        algos: The learners, each as `train` takes it, in a list or in a mapping from names. With
            none, it trains `ppo`.
        seeds: The training seeds.
        steps: The steps to train for, if not the recipe's.
        recipe: A TOML file, laid over each learner's own recipe.
        settings: Overrides of the recipe, or your own learner's keyword arguments.
        env_options: Environment options.
        grid: The values to try for some settings. A benchmark of the folder plays only the
            combination that did best on validation.
        workers: The runs at once on this machine. By default there is one for each core.
        scheduler: A Dask scheduler's address, to train on its cluster.
        overwrite: Train every run afresh. An earlier one moves into `replaced/` in its folder.
        resume: Reuse the finished runs of a callable. Nothing tells whether it has changed, so
            they are otherwise set aside.
        progress: Show progress on standard error.

    Returns:
        Each run's folder, with None if it is finished, or else why it failed.

    Raises:
        ValueError: Before any training, for a bad setting, a run of other settings in the way, or a
            grid whose points would play different games.
    """
    folder, planned = SweepFolder(out), dict[RunKey, RunSettings]()
    if holds_anything(folder.path) and not folder.manifest.exists():
        raise ValueError(f"{folder.path} is not empty, and is no sweep folder: choose another")
    learners: list[Any] = [RunLearner.of(learner, name) for name, learner in named_learners(algos)]
    combinations = itertools.product(
        [envs] if isinstance(envs, str) else envs, learners or [None], seeds, _points(grid or {})
    )
    for env, learner, seed, point in combinations:
        if is_own_id(env) and ":" not in env:
            raise ValueError(f"each run has a process of its own, so name {env} as module:{env}")
        changes = merge_options(merge_options(settings, steps=steps), **point)
        plan = plan_run(env, learner, seed, "compiled", recipe, changes | point, env_options)
        if planned.setdefault(key := RunKey.of(plan, point), plan) != plan:
            raise ValueError(
                f"two different runs would share {folder.run(key).path}: use two sweeps"
            )
    if not planned:
        raise ValueError("a sweep needs at least one environment and one seed")
    _check_grids(folder, planned)
    plans = {folder.run(key).path: plan for key, plan in planned.items()}
    launcher = Scheduler(workers, scheduler, None, overwrite, resume, progress)
    with locked(folder.path):
        return launcher.run(SweepStore(folder, list(planned), afresh=overwrite), plans)


def print_outcomes(outcomes: Mapping[Path, str | None], out: str) -> None:
    """Print the failures, how each point of a grid did on validation, and which is chosen."""
    failures = [f"{path} failed: {cause}" for path, cause in outcomes.items() if cause]
    for failure in failures:
        print(printable(failure), file=sys.stderr)
    rows = [
        [env, algorithm, point, f"{regret:.4f}", "chosen" if rank == 0 else ""]
        for (env, algorithm), regrets in SweepFolder(out).validation_regrets().items()
        for rank, (point, regret) in enumerate(regrets.items())
    ]
    if rows:
        headings = ("environment", "algorithm", "settings", "validation regret", "")
        notes = ["A GameEnv has no exact regret, so its figure is the negative of its return."]
        own_game = any(is_own_game(row[0]) for row in rows)
        print_grid("The grid", headings, rows, notes * own_game, text_columns=3)
    finished = len(outcomes) - len(failures)
    print(f"{finished} of {len(outcomes)} runs are finished in {printable(out)}")


def _points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if not isinstance(values, list | tuple) or not values:
            raise ValueError(f"the grid must give a list of values for {name}")
    check.integer("the number of points in a grid", math.prod(map(len, grid.values())), 1, 10_000)
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _check_grids(folder: SweepFolder, planned: Mapping[RunKey, RunSettings]) -> None:
    for env, algorithm in folder.mixed_grids(planned):
        if any(key.point and key[:2] == (env, algorithm) for key in planned):
            raise ValueError(
                "a grid is decided on validation, so it cannot vary the game itself, but the "
                f"points for {algorithm} on {env} in {folder.path} would: give each game a folder"
            )
