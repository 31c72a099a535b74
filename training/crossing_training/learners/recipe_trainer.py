"""What the built-in learners that follow a recipe share: the budget, curriculum and log."""

import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
import torch
from crossing_agents.policy import DIVERGED
from crossing_agents.saved.described import Described

from crossing_training.learners.environment import TrainingEnv
from crossing_training.learners.recipes import Recipe
from crossing_training.learners.trainer import Trainer, rounded_mean
from crossing_training.scoring.rollout import PolicyError

WINDOW = 1000
"""The latest episodes, over which the log's training figures are means."""


class TrainingDivergedError(ArithmeticError, ValueError):
    """The network's weights or outputs are no longer finite numbers."""

    def __init__(self, steps: int) -> None:
        super().__init__(
            f"training diverged by step {steps:,}: the network's weights or outputs are no longer "
            "finite. Try a lower learning_rate, or smaller rewards. The last checkpoint is whole"
        )


class RecipeTrainer(Trainer):
    """A learner that can be saved between any two rollouts, and so can resume.

    `seeds` are the network's and the environment's. A `plain` one is set up as the suite's
    published results were: above all, it stops short of the budget and never goes past it.
    """

    policy: Described
    rollout_steps: int
    """The most steps that one rollout takes."""

    def __init__(
        self, recipe: Recipe, env: TrainingEnv, seeds: tuple[int, int], *, plain: bool = False
    ) -> None:
        self.recipe, self.env, self.plain = recipe, env, plain
        self.episodes: deque[dict[str, float]] = deque(maxlen=WINDOW)
        """Each one's return as `r`, and its `regret` if that is known."""
        self.wins: deque[bool] = deque(maxlen=WINDOW)
        self.description = {
            "algorithm": recipe.algorithm,
            "network": recipe.network,
            "observation": env.observation,
            "trained_on": env.trained_on(recipe.hyperparameters["gamma"]),
        }
        self._preset: Any = None
        self._threads_before = torch.get_num_threads()
        torch.set_num_threads(recipe.threads)
        self._build(seeds)

    def __iter__(self) -> Iterator[tuple[int, Described]]:
        """Train, and yield (steps so far, policy) after each rollout and its update."""
        margin = self.rollout_steps if self.plain else 1
        while self.steps == 0 or self.steps + margin <= self.recipe.steps:
            self._follow_curriculum()
            self._learn_from_rollout()
            yield self.steps, self.policy

    def figures(self) -> dict[str, float | None]:
        regrets = [episode["regret"] for episode in self.episodes if "regret" in episode]
        return {
            "train_win_rate": rounded_mean(self.wins),
            "train_return": rounded_mean([episode["r"] for episode in self.episodes]),
            "train_regret": rounded_mean(regrets),
            "learning_rate": self.logged().get("train/learning_rate"),
        }

    def check_finite(self) -> None:
        """Raise TrainingDivergedError unless every weight is a finite number."""
        if not all(np.isfinite(array).all() for array in self.policy.weights().values()):
            raise TrainingDivergedError(self.steps) from None

    @contextmanager
    def divergence_named(self) -> Iterator[None]:
        try:
            yield
        except (PolicyError, RuntimeError, ValueError) as error:
            self.check_finite()
            # Finite weights can overflow too, which torch reports with a dump of the tensor.
            if DIVERGED in str(error) or "found invalid values" in str(error):
                raise TrainingDivergedError(self.steps) from None
            raise

    def close(self) -> None:
        torch.set_num_threads(self._threads_before)

    def save(self, content: BytesIO) -> dict[str, Any]:
        """Write a zip archive of its tensors. Returns its counters."""
        raise NotImplementedError

    def restore(self, archive: zipfile.ZipFile, counters: dict[str, Any]) -> None:
        """Take up what `save` gave, without unpickling anything."""
        raise NotImplementedError

    def _build(self, seeds: tuple[int, int]) -> None:
        raise NotImplementedError

    def _learn_from_rollout(self) -> None:
        raise NotImplementedError

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> None:
        """Call a method of every environment."""
        raise NotImplementedError

    def _follow_curriculum(self) -> None:
        preset = self.recipe.preset_at(self.steps)
        if preset != self._preset and self.env.settings:
            self._preset, last = preset, self.env.settings.as_keywords()["preset"]
            self._call("set_levels", preset=last if preset is None else preset)


def read_tensors(archive: zipfile.ZipFile, name: str) -> Any:
    """The tensors in one member of a checkpoint."""
    return torch.load(BytesIO(archive.read(f"{name}.pth")), weights_only=True)
