"""Training from a run's start or its last checkpoint, to its end or a signal."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from crossing_agents.network_policy import is_finite
from crossing_agents.policy import DIVERGED
from crossing_agents.saved import WEIGHTS_FILE

from crossing_training.learners.curriculum.callback import LevelReplayCallback
from crossing_training.learners.sb3.building import torch_threads
from crossing_training.reports.progress import progress
from crossing_training.runs.algorithm import build_algorithm
from crossing_training.runs.callback import TrainingCallback
from crossing_training.runs.checkpoints import RunState, read_state, restore
from crossing_training.runs.final_test import write_final_test
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.interruption import (
    TrainingDivergedError,
    TrainingStopped,
    resume_command,
    stop_on_signals,
)
from crossing_training.runs.settings import RunSettings
from crossing_training.scoring.rollout import PolicyError


def dry_run(settings: RunSettings, folder: RunFolder | None = None) -> None:
    """Raise what building the model, or restoring it from a folder, would. Writes nothing."""
    with warnings.catch_warnings(action="ignore"):  # Training itself will give them.
        model = build_algorithm(settings, 0)
    model.env.close()
    if folder is not None and folder.checkpoint.exists():
        read_state(folder.checkpoint)
        restore(folder.checkpoint, model)
    elif folder is not None and (folder.path / WEIGHTS_FILE).exists():
        raise ValueError(f"{folder.checkpoint} is missing, and a run cannot go on without it")


def train_to_end(folder: RunFolder, settings: RunSettings, *, show_progress: bool) -> None:
    """Train to the recipe's steps, then test the agent. The caller holds the folder's lock."""
    with torch_threads(settings.recipe.threads):
        try:
            last = _learn(folder, settings, show_progress).rows[-1]
            write_final_test(folder, settings, last["steps"], last["seconds"])
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror}, while writing to {folder.path}. The last checkpoint is whole; "
                f"to carry on: {resume_command(folder.path)}",
            ) from error


def _learn(folder: RunFolder, settings: RunSettings, show_progress: bool) -> RunState:
    total, resuming = settings.recipe.steps, folder.checkpoint.exists()
    title = f"Training {settings.recipe.algorithm} on {settings.env_id}"
    with stop_on_signals() as stop, progress(title, total, shown=show_progress) as advance:
        state = read_state(folder.checkpoint) if resuming else RunState()
        state.times_resumed += resuming
        model = build_algorithm(settings, state.times_resumed)
        if resuming:
            restore(folder.checkpoint, model)
        with closing(TrainingCallback(model, folder, settings, state, stop, advance)) as callback:
            callback.save()
            # SB3 adds these steps to those done, so its schedules carry on where they were.
            remaining = max(total - model.num_timesteps, 0)
            score = settings.recipe.hyperparameters.get("level_replay")
            callbacks = [callback, LevelReplayCallback(score)] if score else callback
            with _divergence_named(model):
                model.learn(remaining, callbacks, log_interval=None, reset_num_timesteps=False)
                if not stop.is_set():
                    callback.validate()
            callback.save()
        model.env.close()
    if stop.is_set():
        raise TrainingStopped(folder.path, model.num_timesteps, stop.signal_number)
    return state


@contextmanager
def _divergence_named(model: Any) -> Iterator[None]:
    try:
        yield
    except (PolicyError, RuntimeError, ValueError) as error:
        # Finite weights can overflow too, which torch reports with a dump of the tensor.
        signs = (DIVERGED, "found invalid values")
        if is_finite(model.policy) and not any(sign in str(error) for sign in signs):
            raise
        raise TrainingDivergedError(model.num_timesteps) from None
