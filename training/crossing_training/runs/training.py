"""Training one agent into a run folder, and carrying a run on."""

import itertools
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from crossing_agents.saved import load_saved

from crossing_env._support.extras import require_extra
from crossing_env._support.reading import read_versioned_json
from crossing_training.learners.protocol import Learner
from crossing_training.reports.outputs import PathLike, printable
from crossing_training.runs.folder import RunFolder, holds_anything, locked
from crossing_training.runs.learner import RunLearner
from crossing_training.runs.loop import Run
from crossing_training.runs.planning import check_learner, plan_run
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.sweep_folder import as_folder_name
from crossing_training.scoring.environments import merge_options
from crossing_training.scoring.results import FORMAT
from crossing_training.scoring.rollout import cause_of


def train(
    env: PathLike = "medium",
    *,
    algo: str | Learner | None = None,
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
        env: An id, a short name such as `medium`, a level file or folder, or `module:Name-v0` for
            a registered GameEnv.
        algo: `ppo`, the default, `pqn`, `maskable-ppo`, `recurrent-ppo`, `a2c`, `dqn` or
            `q-learning`; or your own learner, as `file.py:name`, `module:name` or a function.
        seed: Fixes the weights that it ends with, on one machine.
        steps: The steps to train for, if not the recipe's.
        engine: `compiled`, or `model` to have a built-in network train on the rule model itself.
        out: The run folder. By default it is a new one under `runs/`.
        recipe: A TOML file, laid over the algorithm's own recipe.
        settings: Overrides of the recipe, as in `{"learning_rate": 1e-3}`, or your own learner's
            keyword arguments.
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
    learner = None if algo is None else RunLearner.of(algo)
    changes = merge_options(settings, steps=steps)
    plan = plan_run(env, learner, seed, engine, recipe, changes, env_options)
    folder = RunFolder(_free_folder(plan, overwrite) if out is None else out)
    place = RunFolder(folder.path.absolute())  # A learner's file may change folder on its import.
    with closing(Run(folder, plan)) as run, locked(place.path):
        place.begin(plan, overwrite=overwrite)
        run.train(show_progress=progress)
    place.warn_if_not_kept()
    return folder.path


def resume(run: PathLike, *, steps: int | None = None, progress: bool = False) -> Path:
    """Carry a run on from its last checkpoint, and return its folder.

    Args:
        run: The run folder.
        steps: A larger total to train to, if not the run's own.
        progress: Show progress on standard error.

    Raises:
        ValueError: If the folder holds no run, a damaged one, or one of a learner function.
    """
    require_extra("train", "training")
    require_extra("report", "a run's learning curve")
    folder = RunFolder(run)
    plan = folder.settings()
    if plan.is_function:
        raise ValueError(
            f"{folder.path} cannot be resumed: {plan.learner.name} ran there as a function, which "
            "keeps its optimiser to itself. Give the command that began the run again"
        )
    check_learner(plan)
    longer = plan if steps is None else replace(plan, recipe=replace(plan.recipe, steps=steps))
    if longer.recipe.steps < plan.recipe.steps:
        raise ValueError(f"steps can be raised, but not cut from {plan.recipe.steps:,}")
    with locked(folder.path):
        if longer == plan and folder.result_file.exists():
            load_saved(folder.path)  # A damaged policy must not pass for a finished run.
            if progress and steps is None:
                print("This run is finished already; --steps lengthens it.", file=sys.stderr)
            return folder.path
        if folder.holds_training and not folder.checkpoint.exists():
            raise ValueError(f"{folder.checkpoint} is missing, and a run cannot go on without it")
        with closing(Run(folder, longer, resuming=folder.holds_training)) as resumed:
            folder.remove_partial_files()
            if longer != plan:
                folder.result_file.unlink(missing_ok=True)
                folder.write_settings(longer)
            resumed.train(show_progress=progress)
    return folder.path


def summary(run: Path) -> str:
    """What a finished run achieved, and where it is."""
    file = RunFolder(run).result_file
    stored = read_versioned_json(file, FORMAT, ("results", "training"))
    try:
        return _in_words(stored["results"][0], stored["training"], printable(str(run)))
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{file} is damaged: {cause_of(error)}") from None


def _in_words(result: dict[str, Any], training: dict[str, Any], place: str) -> str:
    low, high = result["win_rate_interval"]
    levels = f"{result['levels']:,} test levels that it never saw"
    if result["split"] != "test" or result.get("trained_on_split"):
        levels = f"{result['episodes']:,} episodes on its own training levels"
    if result["mean_regret"] is None:
        levels = f"{result['episodes']:,} test episodes"
        quality = f"mean return {result['mean_return']:.3f}; this game has no exact regret"
    else:
        quality = f"at par {result['par_rate']:.1%}; regret {result['mean_regret']:.3f}"
    return (
        f"Trained for {training['steps']:,} steps in {training['seconds']:.0f} s.\n"
        f"The agent wins {result['win_rate']:.1%} of {levels} (95% interval {low:.1%} to "
        f"{high:.1%}; {quality}).\nSaved in {place}"
    )


def _free_folder(plan: RunSettings, overwrite: bool) -> Path:
    name = f"{plan.subject}-{as_folder_name(plan.learner.name)}-seed{plan.seed}"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (Path("runs", free) for free in names)
    return next(folder for folder in folders if overwrite or not holds_anything(folder))
