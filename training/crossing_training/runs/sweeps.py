"""Training environments x algorithms x seeds, on this machine or on a Dask cluster."""

import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_training.reports.console import print_grid
from crossing_training.reports.outputs import PathLike
from crossing_training.reports.progress import progress as show_progress
from crossing_training.runs.folder import RunFolder, holds_anything, locked
from crossing_training.runs.jobs import job_pool, store_files
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.sweep_folder import RunKey, SweepFolder
from crossing_training.runs.training import begin, resume, run_settings
from crossing_training.scoring.environments import merge_options


def sweep(
    envs: Sequence[str],
    out: PathLike,
    *,
    algos: Sequence[str] = (),
    seeds: Sequence[int] = (0, 1, 2),
    steps: int | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[Path, str | None]:
    """Train every combination that `out` does not hold already, as `crossing sweep` does.

    Args:
        envs, algos, seeds: What to combine, each as `train` takes it. No algorithm means `ppo`.
        out: The sweep folder.
        steps, recipe, settings, env_options: As for `train`.
        grid: The values to try for some settings. A benchmark of the folder plays only the
            combination that did best on validation.
        workers: The runs at once on this machine. By default there is one for each core.
        scheduler: A Dask scheduler's address, to train on its cluster.
        overwrite: Train every run afresh. An earlier one moves into `replaced/` in its folder.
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
    names: list[Any] = [[one] if isinstance(one, str) else one for one in (envs, algos)]
    for env, algo, seed in itertools.product(names[0], names[1] or [None], seeds):
        for point in _points(grid or {}):
            changes = merge_options(settings, **point)
            plan = run_settings(env, algo, seed, steps, "compiled", recipe, changes, env_options)
            if planned.setdefault(key := RunKey.of(plan, point), plan) != plan:
                raise ValueError(
                    f"two different runs would share {folder.run(key).path}: use two sweeps"
                )
    plans = {folder.run(key).path: plan for key, plan in planned.items()}
    if not plans:
        raise ValueError("a sweep needs at least one environment and one seed")
    _check_grids(folder, planned)

    outcomes: dict[Path, str | None] = dict.fromkeys(plans)
    threads = max(plan.recipe.threads for plan in plans.values())

    def store(path: Path, files: Mapping[str, bytes]) -> None:
        with locked(path):
            RunFolder(path).begin(plans[path], overwrite=True)
            store_files(path, files)

    with job_pool(scheduler, workers, threads) as pool, locked(folder.path):
        jobs = {}
        for path in _unfinished(plans, overwrite):
            try:  # A cluster would find this out only after training.
                RunFolder(path).check_free(overwrite=True)
                jobs[path] = {"run": plans[path].to_json(), "overwrite": overwrite}
            except ValueError as error:
                outcomes[path] = str(error)
        for path in folder.unlike(planned)[:1]:
            warnings.warn(
                f"{path} was trained with other settings, so a benchmark of this sweep will show "
                "it as another method",
                stacklevel=2,
            )
        folder.plan(planned)
        with show_progress("Sweep", len(jobs), shown=progress) as advance:
            finishing = pool.run(f"{__name__}:{train_job.__name__}", jobs, store)
            for done, (path, failure) in enumerate(finishing, start=1):
                outcomes[path] = failure
                advance(done, f"{str(path)!r} {'failed' if failure else 'finished'}")
    return outcomes


def train_job(folder: Path, job: Mapping[str, Any]) -> None:
    """One run of a sweep, in a process of its own. It carries on from any checkpoint."""
    if job["overwrite"] or not RunFolder(folder).settings_file.exists():
        begin(RunSettings.from_json(job["run"]), folder, overwrite=True, progress=False)
    else:
        resume(folder)


def print_choices(out: PathLike) -> None:
    """Print how each point of a sweep's grid did on validation, and which is chosen."""
    rows = [
        [env, algorithm, point, f"{regret:.4f}", "chosen" if rank == 0 else ""]
        for (env, algorithm), regrets in SweepFolder(out).validation_regrets().items()
        for rank, (point, regret) in enumerate(regrets.items())
    ]
    if rows:
        headings = ("environment", "algorithm", "settings", "validation regret", "")
        print_grid("The grid", headings, rows, text_columns=3)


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


def _unfinished(plans: Mapping[Path, RunSettings], overwrite: bool) -> list[Path]:
    """The runs to train. Raises ValueError if one of other settings is in the way."""
    runs = {path: RunFolder(path) for path in plans}
    trained = sum(run.holds_training for run in runs.values())
    effect = f"move each earlier run ({trained} in all) into the folder 'replaced' inside its own"
    if overwrite:
        if trained:
            warnings.warn(f"the sweep will train all its runs afresh, and {effect}", stacklevel=3)
        return list(plans)
    for path, run in runs.items():
        if run.settings_file.exists() and run.settings() != plans[path]:
            raise ValueError(
                f"{path} was trained with other settings: choose another folder, or pass "
                f"overwrite=True to train all {len(plans)} runs of the sweep afresh, and {effect}"
            )
    return [path for path, run in runs.items() if not run.result_file.exists()]
