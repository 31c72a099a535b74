"""How a run is validated and tested, and what it leaves to look at."""

import sys
import time
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cloudpickle
from crossing_agents.policy import Policy
from crossing_agents.saved import keep_policy

from crossing_env._support.writing import write_json
from crossing_training.learners.trainer import rounded_mean
from crossing_training.reports.outputs import write_output
from crossing_training.runs.checkpoints import RunState
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.jobs.imports import own_modules
from crossing_training.runs.settings import TEST_EPISODES, RunSettings
from crossing_training.scoring.results import closing_test
from crossing_training.scoring.rollout import observation_of, play
from crossing_training.scoring.task import AnyTask

Row = dict[str, Any]

_SHOWN_EPISODES = 3
_SHOWN_MOVES = slice(60)
_GIF_HEIGHT = 260  # Pixels. Encoding a large board at full size takes a tenth of a short run.


class Assessment:
    """That of `train` and `sweep`. The suite has one of its own, which gives its scores."""

    def __init__(self, folder: RunFolder, settings: RunSettings, trainer: Any) -> None:
        self.folder, self.settings, self.trainer = folder, settings, trainer
        self._first_step = trainer.steps

    def watching(self, training: Iterable[tuple[int, Policy]]) -> Iterable[tuple[int, Policy]]:
        """The training, which a subclass may measure."""
        return training

    def validate(self, row: Row, earlier: Sequence[Row]) -> Row:
        """Play the validation levels, log the result, and keep the policy if it is the best yet."""
        episodes = play(self.trainer.policy, self._validation)
        row = row | {
            "validation_win_rate": rounded_mean(episodes.won),
            "validation_regret": rounded_mean(episodes.regret),
            "validation_return": rounded_mean(episodes.returns),
        }
        if all(_shortfall(row) <= _shortfall(other) for other in earlier):
            self.keep_policy(self.folder.best)
        self._log(row)
        return row

    def save(self, state: RunState) -> None:
        """Write the latest policy and the log."""
        self.keep_policy(self.folder.path)
        self.folder.write_progress(state.rows)

    def finish(self, state: RunState) -> None:
        """Write the learning curve, the GIF, and last `result.json`, which marks the run done."""
        from crossing_training.reports.plots import learning_curves, small_plot

        settings, policy, name = self.settings, self.trainer.policy, self.settings.learner.name
        task = settings.held_out("test", TEST_EPISODES)
        on_test = task.split == "test" == settings.recipe.env.get("split")
        result = closing_test(policy, name, task, trained_on_split=on_test, engine=settings.engine)
        curves = partial(learning_curves, curves={name: [self.folder.curve_points()]})
        write_output(self.folder.curve, small_plot(curves, "png"), overwrite=True)
        write_output(self.folder.animation, _gif(policy, name, task), overwrite=True)
        last = state.rows[-1]
        training = {"steps": last["steps"], "seconds": last["seconds"]}
        write_json(self.folder.result_file, result | {"training": training})

    def close(self) -> None:
        """Close the TensorBoard log."""
        if "_board" in vars(self):
            self._board.close()

    def keep_policy(self, folder: Path) -> None:
        """Write the policy. A pickle holds the user's own code too, so it opens anywhere."""
        policy, gamma = self.trainer.policy, self.settings.recipe.hyperparameters["gamma"]
        observation = observation_of(policy, self._validation)
        by_value = cloudpickle.list_registry_pickle_by_value()
        own = own_modules().values() if self.settings.learner.built_in is None else ()
        added = [module for module in own if module.__name__ in sys.modules.keys() - by_value]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            keep_policy(policy, folder, observation, self.settings.env.trained_on(gamma))
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)

    @cached_property
    def _validation(self) -> AnyTask:
        return self.settings.held_out("validation", self.settings.recipe.validation_episodes)

    @cached_property
    def _board(self) -> Any:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        board = EventFileWriter(str(self.folder.tensorboard))
        # Events past the checkpoint belong to steps that were lost, and TensorBoard drops them.
        restart = SessionLog(status=SessionLog.START)
        board.add_event(Event(step=self._first_step + 1, session_log=restart))
        return board

    def _log(self, row: Row) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        scalars = self.trainer.logged()
        for column, value in row.items():
            group, _, name = column.partition("_")
            if group in ("train", "validation") and value is not None:
                scalars[f"{'rollout' if group == 'train' else group}/{name}"] = value
        event = Event(wall_time=time.time(), step=row["steps"])
        for tag, value in scalars.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._board.add_event(event)
        self._board.flush()


def _shortfall(row: Row) -> float:
    """What a validation is judged by, where less is better. A GameEnv has no regret."""
    regret = row["validation_regret"]
    return float(-row["validation_return"] if regret is None else regret)


def _gif(policy: Policy, name: str, task: AnyTask) -> bytes:
    from crossing_env.views.picture import cell_for
    from crossing_training.scoring.animations import Animation, gif_of
    from crossing_training.scoring.replays import replay_policy

    episodes = range(min(_SHOWN_EPISODES, task.level_count))
    replays = [replay_policy(policy, name, task, episode) for episode in episodes]
    rows, _ = max(task.shapes)
    cell = cell_for(task.shapes, min(24, _GIF_HEIGHT // rows))
    return gif_of(
        [
            Animation([replay], task.theme, cell, frames_per_turn=1, shown=_SHOWN_MOVES)
            for replay in replays
        ]
    )
