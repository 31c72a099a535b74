"""The built-in learners that Stable-Baselines3 and sb3-contrib provide."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import torch

from crossing_training.learners.sb3.building import build_model, torch_threads
from crossing_training.learners.sb3.factory import make_vec_env
from crossing_training.learners.settings import first_env_seed, settings_for, tenths


def learn_sb3(
    name: str, env_id: str, steps: int, gamma: float, seed: int, **settings: Any
) -> Iterator[tuple[int, Any]]:
    """Train an MLP, and yield (steps done, SB3 model) after each tenth of the budget.

    `settings` replace those of `settings_for`. The learning rate falls to 0 over the budget.
    """
    keywords = {"final_learning_rate": 0.0, **settings_for(name, env_id, settings)}
    network = {"activation_fn": torch.nn.ReLU, **keywords.pop("network")}
    network["optimizer_kwargs"] = {"fused": True, "eps": 1e-5}
    # Networks this small are slower on several threads.
    with closing(make_vec_env(env_id, keywords.pop("n_envs"))) as venv, torch_threads(1):
        seeds = seed % 2**32, first_env_seed(seed)
        model = build_model(name, venv, seeds, gamma=gamma, policy_kwargs=network, **keywords)
        # SB3 would end its schedules with each call of `learn`, and not with the budget.
        update = model._update_current_progress_remaining
        model._update_current_progress_remaining = lambda done, _: update(done, steps)
        rollout = keywords.get("train_freq") or model.n_steps
        for target in tenths(steps, rollout * venv.num_envs):
            model.learn(target - model.num_timesteps, log_interval=None, reset_num_timesteps=False)
            yield model.num_timesteps, model
