"""Training one agent into a run folder, and carrying a run on."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossing_agents.saved import load_saved

from crossing_env._support.extras import require_extra
from crossing_training.learners.recipes import load_recipe
from crossing_training.reports.outputs import PathLike
from crossing_training.runs.folder import RunFolder, holds_anything, locked
from crossing_training.runs.settings import RunSettings
from crossing_training.scoring.environments import merge_options, named_environment


def train(
    env: PathLike = "medium",
    *,
    algo: str | None = None,
    seed: int = 0,
    steps: int | None = None,
    engine: str = "compiled",
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Train an agent and test it, as `crossing train` does.

    Args:
        env: An id, a short name such as `medium`, or a level file or folder.
        algo: `ppo`, the default, `maskable-ppo`, `recurrent-ppo`, `a2c` or `dqn`.
        seed: Fixes the weights that it ends with, on one machine.
        steps: The steps to train for, if not the recipe's.
        engine: `compiled`, or `model` to train on the rule model itself.
        out: The run folder. By default it is a new one under `runs/`.
        recipe: A TOML file, laid over the algorithm's own recipe.
        settings: Overrides of the recipe, as in `{"learning_rate": 1e-3}`.
        env_options: Environment options.
        overwrite: Train in a folder that holds a run, which moves into `replaced/` there.
        progress: Show progress on standard error.

    Returns:
        The run folder. Its `result.json` holds the closing test.

    Raises:
        ValueError: If a setting cannot be used, the folder is taken, or training diverges.
    """
    if out is not None:  # Before torch is loaded, which takes seconds.
        RunFolder(out).check_free(overwrite=overwrite)
    plan = run_settings(env, algo, seed, steps, engine, recipe, settings, env_options)
    return begin(plan, out, overwrite=overwrite, progress=progress)


def begin(plan: RunSettings, out: PathLike | None, *, overwrite: bool, progress: bool) -> Path:
    """Train a new run from checked settings."""
    from crossing_training.runs.loop import dry_run, train_to_end

    dry_run(plan)
    folder = RunFolder(_free_folder(plan, overwrite) if out is None else out)
    with locked(folder.path):
        folder.begin(plan, overwrite=overwrite)
        train_to_end(folder, plan, show_progress=progress)
    return folder.path


def resume(run: PathLike, *, steps: int | None = None, progress: bool = False) -> Path:
    """Carry a run on from its last checkpoint, and return its folder.

    Args:
        run: The run folder.
        steps: A larger total to train to, if not the run's own.
        progress: Show progress on standard error.

    Raises:
        ValueError: If the folder holds no run, or a damaged one.
    """
    _require_extras()
    folder = RunFolder(run)
    plan = folder.settings()
    plan.check_network()
    from crossing_training.runs.loop import dry_run, train_to_end

    longer = plan if steps is None else replace(plan, recipe=replace(plan.recipe, steps=steps))
    if longer.recipe.steps < plan.recipe.steps:
        raise ValueError(f"steps can be raised, but not cut from {plan.recipe.steps:,}")
    with locked(folder.path):
        if longer == plan and folder.result_file.exists():
            load_saved(folder.path)  # A damaged policy must not pass for a finished run.
            return folder.path
        dry_run(longer, folder)
        folder.remove_partial_files()
        if longer != plan:
            folder.result_file.unlink(missing_ok=True)
            folder.write_settings(longer)
        train_to_end(folder, longer, show_progress=progress)
    return folder.path


def run_settings(
    env: PathLike,
    algo: str | None,
    seed: int,
    steps: int | None,
    engine: str,
    recipe: PathLike | None,
    settings: Mapping[str, Any] | None,
    env_options: Mapping[str, Any] | None,
) -> RunSettings:
    """Checked settings, before any folder is touched."""
    _require_extras()
    env_id, options = named_environment(env, env_options)
    changes = merge_options(settings, steps=steps)
    plan = RunSettings(env_id, seed, engine, load_recipe(env_id, algo, recipe, changes, options))
    plan.check_network()
    from crossing_training.runs.algorithm import check_settings

    check_settings(plan)
    return plan


def _require_extras() -> None:
    require_extra("train", "training")
    require_extra("report", "a run's learning curve")  # It is drawn only once training is over.


def _free_folder(plan: RunSettings, overwrite: bool) -> Path:
    name = f"{plan.subject}-{plan.recipe.algorithm}-seed{plan.seed}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (Path("runs", one) for one in names)
    return next(folder for folder in folders if overwrite or not holds_anything(folder))
