"""The built-in learners that Stable-Baselines3 and sb3-contrib provide."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import Logger

from crossing_training.learners.settings import settings_for, tenths
from crossing_training.sb3.factory import make_vec_env

_ALGORITHMS: dict[str, Any] = {
    "ppo": PPO,
    "a2c": A2C,
    "dqn": DQN,
    "maskable-ppo": MaskablePPO,
    "recurrent-ppo": RecurrentPPO,
}


def learn_sb3(
    name: str,
    env_id: str,
    steps: int,
    gamma: float,
    seed: int,
    overrides: Mapping[str, Any] | None = None,
) -> Iterator[tuple[int, Any]]:
    """Train an MLP on one thread, and yield (steps done, model) after each tenth of the budget.

    `overrides` replace settings. The learning rate falls to 0 over the budget.
    """
    settings = {**settings_for(name, steps), **(overrides or {})}
    venv = make_vec_env(env_id, settings.pop("n_envs"))
    network = {"activation_fn": torch.nn.ReLU, **settings.pop("network")}
    network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Networks this small are slower on several.
    try:
        model = _ALGORITHMS[name](
            "MlpLstmPolicy" if name == "recurrent-ppo" else "MlpPolicy",
            venv,
            gamma=gamma,
            seed=seed % 2**32,
            device="cpu",
            policy_kwargs=network,
            **settings,
        )
        model.set_logger(Logger(None, []))
        venv.seed(seed * 2**20)  # Environment i gets seed + i, so keep runs' seeds far apart.
        _span_budget(model, steps)
        rollout = model.train_freq.frequency if name == "dqn" else model.n_steps
        for target in tenths(steps, rollout * venv.num_envs):
            model.learn(target - model.num_timesteps, log_interval=None, reset_num_timesteps=False)
            yield model.num_timesteps, model
    finally:
        torch.set_num_threads(threads)
        venv.close()


def _span_budget(model: Any, steps: int) -> None:
    """Run the schedules over the whole budget. SB3 would end them with each call of `learn`."""

    def remaining() -> float:
        return max(1 - int(model.num_timesteps) / steps, 0)

    model.lr_schedule = lambda _: model.learning_rate * remaining()
    if isinstance(model, DQN):
        exploration = model.exploration_schedule
        model.exploration_schedule = lambda _: exploration(remaining())
