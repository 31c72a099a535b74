"""What happens between updates: curriculum, validation, logs and checkpoints."""

import threading
import time
from typing import Any

import numpy as np
from crossing_agents import save_policy
from crossing_agents.network_policy import is_finite
from stable_baselines3.common.callbacks import BaseCallback
from torch.utils.tensorboard import SummaryWriter

from crossing_training.reports.progress import Advance
from crossing_training.runs.algorithm import policy_of
from crossing_training.runs.checkpoints import RunState, save_checkpoint
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.interruption import TrainingDivergedError
from crossing_training.runs.settings import RunSettings
from crossing_training.scoring.rollout import play

_SECONDS_BETWEEN_CHECKPOINTS = 120
_TAGS = {
    "train_win_rate": "rollout/win_rate",
    "train_return": "rollout/return",
    "train_regret": "rollout/regret",
    "validation_win_rate": "validation/win_rate",
    "validation_regret": "validation/regret",
}


class TrainingCallback(BaseCallback):
    """Validates, logs and saves. Training stops at the next step once `stop` is set."""

    def __init__(
        self,
        model: Any,
        folder: RunFolder,
        settings: RunSettings,
        state: RunState,
        stop: threading.Event,
        advance: Advance,
    ) -> None:
        super().__init__()
        self._model, self._folder, self._recipe, self._state = model, folder, settings.recipe, state
        self._stop, self._advance = stop, advance
        self._policy = policy_of(model, settings)
        # SB3 saves this in model.zip, so that the zip alone still says what it must be shown.
        model.observation_options = dict(self._policy.observation_options)
        self._validation = settings.held_out("validation", settings.recipe.validation_episodes)
        self._began = time.monotonic() - state.seconds
        self._last_saved = time.monotonic()
        # Events past the checkpoint belong to steps that were lost, and TensorBoard drops them.
        self._board = SummaryWriter(str(folder.tensorboard), purge_step=model.num_timesteps + 1)
        self._final_preset, self._preset = model.env.get_attr("options", 0)[0]["preset"], None
        self._follow_curriculum()

    def validate(self) -> None:
        """Play the validation levels, log the result, and keep the policy if it is the best yet."""
        model, rows = self._model, self._state.rows
        if rows and rows[-1]["steps"] == model.num_timesteps:
            return
        episodes, logged = play(self._policy, self._validation), model.logger.name_to_value
        row = {
            "steps": model.num_timesteps,
            "seconds": round(time.monotonic() - self._began, 1),
            "train_win_rate": _mean(model.ep_success_buffer),
            "train_return": _mean([episode["r"] for episode in model.ep_info_buffer]),
            "train_regret": _mean(
                [one["regret"] for one in model.ep_info_buffer if "regret" in one]
            ),
            "validation_win_rate": _mean(episodes.won),
            "validation_regret": _mean(episodes.regret),
            "learning_rate": logged.get("train/learning_rate"),
        }
        if all(row["validation_regret"] <= earlier["validation_regret"] for earlier in rows):
            save_policy(self._policy, self._folder.best, overwrite=True)
        rows.append(row)
        scalars = {tag: row[name] for name, tag in _TAGS.items() if row[name] is not None}
        for tag, value in {**logged, **scalars}.items():
            self._board.add_scalar(tag, value, model.num_timesteps)
        self._board.flush()

    def save(self) -> None:
        """Write the checkpoint, then the files that follow from it."""
        if not is_finite(self._model.policy):
            raise TrainingDivergedError(self._model.num_timesteps)
        self._state.seconds = time.monotonic() - self._began
        save_checkpoint(self._folder.checkpoint, self._model, self._state)
        save_policy(self._policy, self._folder.path, overwrite=True)
        self._folder.write_progress(self._state.rows)
        self._last_saved = time.monotonic()

    def close(self) -> None:
        """Close the TensorBoard log."""
        self._board.close()

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        if "regret" in infos[0]:  # SB3 keeps a window of the latest `episode` entries.
            for index in np.flatnonzero(self.locals["dones"]):
                infos[index]["episode"]["regret"] = infos[index]["regret"]
        return not self._stop.is_set()

    def _on_rollout_start(self) -> None:
        steps, rows, recipe = self._model.num_timesteps, self._state.rows, self._recipe
        self._follow_curriculum()
        last = rows[-1]["steps"] if rows else 0
        if steps * recipe.validations // recipe.steps > last * recipe.validations // recipe.steps:
            self.validate()
            self.save()
        elif time.monotonic() - self._last_saved > _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()
        self._advance(
            steps, f"validation wins {rows[-1]['validation_win_rate']:.1%}" if rows else ""
        )

    def _follow_curriculum(self) -> None:
        preset = self._recipe.preset_at(self._model.num_timesteps)
        if preset != self._preset:
            self._preset = preset
            wanted = self._final_preset if preset is None else preset
            self._model.env.env_method("set_levels", preset=wanted)


def _mean(values: Any) -> float | None:
    return round(float(np.mean(values)), 6) if len(values) else None
