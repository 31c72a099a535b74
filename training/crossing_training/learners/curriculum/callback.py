"""Level replay as a Stable-Baselines3 callback."""

from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from crossing_env._support import validation as check
from crossing_training.learners.curriculum.level_replay import LevelReplay, level_replay_for
from crossing_training.learners.recipes.recipe import LEVEL_REPLAY_SCORES


class LevelReplayCallback(BaseCallback):
    """Sets the training environment's level weights after each rollout.

    `score` is `regret`, `learnability`, `value-loss`, or a function from a finished episode's info
    to its figure. The other keywords are those of `LevelReplay`.
    """

    replay: LevelReplay
    """The sampler, once training has begun."""

    def __init__(
        self, score: str | Callable[[dict[str, Any]], float] = "regret", **keywords: Any
    ) -> None:
        super().__init__()
        self._score = (
            score if callable(score) else check.choice("score", score, LEVEL_REPLAY_SCORES)
        )
        self._keywords = keywords
        self._levels: list[int] = []
        self._figures: list[float] = []

    def _init_callback(self) -> None:
        if not hasattr(self, "replay"):  # A second call of `learn` carries on.
            options = self.training_env.get_attr("options", 0)[0]
            on_policy = hasattr(self.model, "rollout_buffer")
            self.replay = level_replay_for(options, self._score, on_policy, **self._keywords)

    def _on_rollout_start(self) -> None:
        if self._score == "value-loss":  # A rollout that was stopped early has no advantages.
            self._levels = []

    def _on_step(self) -> bool:
        infos, score = self.locals["infos"], self._score
        if score == "value-loss":
            self._levels += [info["level"] for info in infos]
            return True
        for info in (infos[index] for index in np.flatnonzero(self.locals["dones"])):
            self._levels.append(info["level"])
            key = "regret" if score == "regret" else "is_success"
            self._figures.append(score(info) if callable(score) else info[key])
        return True

    def _on_rollout_end(self) -> None:
        levels, figures = np.array(self._levels, np.int64), np.array(self._figures)
        if self._score == "value-loss":  # One figure a level: the mean size of its advantages.
            sizes = np.abs(self.locals["rollout_buffer"].advantages).ravel()
            levels, owners, counts = np.unique(levels, return_inverse=True, return_counts=True)
            figures = np.bincount(owners, sizes) / counts
        self._levels, self._figures = [], []
        if len(levels):
            self.replay.update(levels, figures)
            self.training_env.env_method("set_level_weights", self.replay.weights())
