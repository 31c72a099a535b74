"""Level replay as a Stable-Baselines3 callback."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from crossing_env._support import validation as check
from crossing_training.learners.curriculum.level_replay import LevelReplay, learnability
from crossing_training.learners.recipes.recipe import LEVEL_REPLAY_SCORES


def replayable_levels(options: Mapping[str, Any], score: Any, on_policy: bool) -> int:
    """How many levels there are to weigh. Raises ValueError where this score cannot be used."""
    if options["num_levels"] is None and options["levels"] is None:
        raise ValueError("level replay needs a limited range of levels: set num_levels")
    if options["level_order"] != "random":
        raise ValueError('level replay needs level_order="random"')
    if score == "regret" and not options["report_regret"]:
        raise ValueError("level replay by regret needs an environment with report_regret=True")
    if score == "value-loss" and not on_policy:
        raise ValueError("level replay by value-loss needs advantages, as PPO and A2C have")
    return int(options["num_levels"] or len(options["levels"]) - options["start_level"])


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
        options = self.training_env.get_attr("options", 0)[0]
        count = replayable_levels(options, self._score, hasattr(self.model, "rollout_buffer"))
        score = learnability if self._score == "learnability" else None
        if not hasattr(self, "replay"):  # A second call of `learn` carries on.
            first = options["start_level"]
            self.replay = LevelReplay(count, score, start_level=first, **self._keywords)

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
