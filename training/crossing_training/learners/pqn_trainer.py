"""The built-in `pqn`: the rollouts and updates of pqn.py, with any network of a recipe."""

import zipfile
from collections.abc import Callable
from functools import cached_property
from io import BytesIO
from typing import Any

import gymnasium
import numpy as np
import torch
from crossing_agents.networks.q_network import QNetwork
from crossing_agents.saved.q_policy import QPolicy
from torch.optim.adamw import adamw

from crossing_training.learners import pqn
from crossing_training.learners.curriculum.level_replay import level_replay_for
from crossing_training.learners.recipe_trainer import RecipeTrainer, read_tensors


class PqnTrainer(RecipeTrainer):
    """With the `mlp` network and `plain`, it gives the very weights of `pqn.learn`."""

    def _build(self, seeds: tuple[int, int]) -> None:
        recipe, keywords = self.recipe, dict(self.recipe.hyperparameters)
        self._score = keywords.pop("level_replay", None)
        self._settings = pqn.Settings(
            recipe.steps, seed=seeds[0], num_envs=recipe.n_envs, **keywords
        )
        torch.manual_seed(seeds[0])
        network = QNetwork(self.env.space, recipe.network, self.env.observation)
        self.policy, self._optimiser = (
            QPolicy(network, self.description),
            _AdamW(network, self._settings),
        )
        self._envs = _EpisodeLog(self.env.batch(recipe.n_envs), self._note_episodes)
        if self._score and self.env.settings:
            self._replay = level_replay_for(self.env.settings.as_keywords(), self._score, False)
        self._levels: list[int] = []
        self._figures: list[float] = []
        self.steps, self.rollout_steps = 0, recipe.n_envs * self._settings.rollout_steps

    @cached_property
    def _rollouts(self) -> Any:  # Not before the first, which may follow a checkpoint.
        return pqn.collect(self._envs, self.policy.network, self._settings, self.steps)

    def _learn_from_rollout(self) -> None:
        settings, rollout = self._settings, next(self._rollouts)
        self._optimiser.rate = settings.learning_rate * (1 - self.steps / settings.steps)
        pqn.update(self.policy.network, self._optimiser, rollout, settings.minibatches)
        self.steps += int(rollout.real.sum())
        if self._levels:
            self._replay.update(self._levels, self._figures)
            self._call("set_level_weights", self._replay.weights())
            self._levels, self._figures = [], []

    def _note_episodes(self, ended: Any, returns: Any, info: dict[str, Any]) -> None:
        self.wins += info["is_success"][ended].tolist()
        episodes = [{"r": total} for total in returns[ended].tolist()]
        if "regret" in info:
            for episode, regret in zip(episodes, info["regret"][ended].tolist(), strict=True):
                episode["regret"] = regret
        self.episodes += episodes
        if self._score:
            figure = "regret" if self._score == "regret" else "is_success"
            self._levels += info["level"][ended].tolist()
            self._figures += info[figure][ended].tolist()

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> None:
        batch: Any = self._envs.unwrapped
        batch.call(method, *arguments, **keywords)

    def logged(self) -> dict[str, float]:
        return {"train/learning_rate": self._optimiser.rate}

    def save(self, content: BytesIO) -> dict[str, Any]:
        with zipfile.ZipFile(content, "w") as archive, archive.open("pqn.pth", "w") as member:
            torch.save([self.policy.network.state_dict(), self._optimiser.state], member)
        return {"steps": self.steps}

    def restore(self, archive: zipfile.ZipFile, counters: dict[str, Any]) -> None:
        weights, state = read_tensors(archive, "pqn")
        self.policy.network.load_state_dict(weights)
        for name, tensors in self._optimiser.state.items():
            for tensor, stored in zip(tensors, state[name], strict=True):
                tensor.copy_(stored)
        self.steps = int(counters["steps"])


class _AdamW:
    """torch's AdamW as a function, since the class takes seconds to load torch's compiler."""

    def __init__(self, network: QNetwork, settings: pqn.Settings) -> None:
        self._weights, self._settings = list(network.parameters()), settings
        self.rate = settings.learning_rate
        self.state = {
            "exp_avgs": [torch.zeros_like(weight) for weight in self._weights],
            "exp_avg_sqs": [torch.zeros_like(weight) for weight in self._weights],
            "state_steps": [torch.zeros(()) for _ in self._weights],
        }

    def zero_grad(self) -> None:
        for weight in self._weights:
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        # A planner that looks one turn ahead never uses its share of the next turn's value.
        gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in self._weights]
        adamw(
            list(self._weights),
            gradients,
            **self.state,  # type: ignore[arg-type]
            max_exp_avg_sqs=[],
            fused=True,
            amsgrad=False,
            beta1=self._settings.adam_beta1,
            beta2=self._settings.adam_beta2,
            lr=self.rate,
            weight_decay=self._settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )


class _EpisodeLog(gymnasium.vector.VectorWrapper):
    """Calls `note(ended, returns, info)` after each step that ends an episode."""

    def __init__(self, envs: Any, note: Callable[[Any, Any, dict[str, Any]], None]) -> None:
        super().__init__(envs)
        self._note, self._returns = note, np.zeros(envs.num_envs)

    def step(self, actions: Any) -> Any:
        outputs = _, rewards, terminated, truncated, info = self.env.step(actions)
        self._returns += rewards
        if (ended := terminated | truncated).any():
            self._note(ended, self._returns, info)
            self._returns[ended] = 0
        return outputs
