"""The one training loop. It validates, saves and tests a run of any learner."""

import time
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Any

from crossing_training.learners.protocol import BUILT_IN
from crossing_training.reports.progress import progress
from crossing_training.runs.assessment import Assessment
from crossing_training.runs.checkpoints import RunState, read_checkpoint, save_checkpoint
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.function_trainer import FunctionTrainer
from crossing_training.runs.interruption import (
    StopRequest,
    TrainingStopped,
    resume_command,
    stop_on_signals,
)
from crossing_training.runs.settings import RunSettings

_SECONDS_BETWEEN_CHECKPOINTS = 120


class Run:
    """A learner that is set up to train, afresh or from a checkpoint. Making one writes nothing."""

    def __init__(self, folder: RunFolder, settings: RunSettings, *, resuming: bool = False) -> None:
        self._folder = RunFolder(folder.path.absolute())  # A user's learner may change folder.
        self._settings, self._state = settings, RunState()
        self._resume_command = resume_command(folder.path)
        if resuming:
            self._state = read_checkpoint(folder.checkpoint)
            self._state.times_resumed += 1
        self.trainer = start_trainer(settings, self._state.times_resumed)
        if resuming:
            read_checkpoint(folder.checkpoint, self.trainer)
        self._began = self._last_saved = time.monotonic()
        self._began -= self._state.seconds

    def close(self) -> None:
        """Undo what the learner changed in this process."""
        self.trainer.close()

    def train(self, assess: type[Assessment] = Assessment, show_progress: bool = False) -> None:
        """Train to the recipe's steps, then test the agent. The caller holds the folder's lock."""
        settings, trainer = self._settings, self.trainer
        with closing(assess(self._folder, settings, trainer)) as assessment:
            try:
                with trainer.divergence_named():
                    self._learn(assessment, show_progress)
                if settings.is_function:
                    learner = replace(settings.learner, identity=trainer.identity())
                    assessment.settings = replace(settings, learner=learner)
                    self._folder.write_settings(assessment.settings)
                assessment.finish(self._state)
            except OSError as error:
                if settings.is_function:
                    raise
                raise OSError(
                    error.errno,
                    f"{error.strerror}, while writing to {self._folder.path}. The last checkpoint "
                    f"is whole; to carry on: {self._resume_command}",
                ) from error

    def _learn(self, assessment: Assessment, show_progress: bool) -> None:
        settings, trainer, rows = self._settings, self.trainer, self._state.rows
        total, validations = settings.recipe.steps, settings.recipe.validations
        title = f"Training {settings.learner.name} on {settings.env_id}"
        # A function may never pause, so a signal stops it at once.
        signals = nullcontext(StopRequest()) if settings.is_function else stop_on_signals()
        with signals as stop, progress(title, total, shown=show_progress) as advance:
            if not settings.is_function:
                self._save(assessment)
            for steps, _ in assessment.watching(trainer):
                validated = rows[-1]["steps"] if rows else 0
                if stop.is_set():
                    self._save(assessment)
                    raise TrainingStopped(self._resume_command, steps, stop.signal_number)
                if min(steps, total - 1) * validations // total > validated * validations // total:
                    self._validate(assessment)
                    self._save(assessment)
                elif time.monotonic() - self._last_saved > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._save(assessment)
                advance(
                    steps, f"validation wins {rows[-1]['validation_win_rate']:.1%}" if rows else ""
                )
            if not rows or rows[-1]["steps"] != trainer.steps:
                self._validate(assessment)
            self._save(assessment)

    def _validate(self, assessment: Assessment) -> None:
        row = {"steps": self.trainer.steps, "seconds": round(time.monotonic() - self._began, 1)}
        self._state.rows.append(assessment.validate(row | self.trainer.figures(), self._state.rows))

    def _save(self, assessment: Assessment) -> None:
        """Write the checkpoint, then the files that follow from it."""
        self._state.seconds = time.monotonic() - self._began
        if not self._settings.is_function:
            save_checkpoint(self._folder.checkpoint, self.trainer, self._state)
        assessment.save(self._state)
        self._last_saved = time.monotonic()


def start_trainer(settings: RunSettings, times_resumed: int = 0) -> Any:
    """The run's learner, untrained."""
    if settings.is_function:
        return FunctionTrainer(settings)
    recipe = settings.recipe
    env = settings.env.reporting_regret(recipe.hyperparameters.get("level_replay") == "regret")
    return BUILT_IN[recipe.algorithm].load()(recipe, env, settings.seeds(times_resumed))
