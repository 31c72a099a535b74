"""How much of training is the environment. This needs the `train` extra."""

import time
from dataclasses import replace
from typing import Any

from stable_baselines3.common.logger import Logger

from crossing_training.learners.sb3.building import torch_threads
from crossing_training.runs.algorithm import build_algorithm
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.training import run_settings
from crossing_training.speed.timing import Row, Workload, compare, limited


def training_rows(seconds: float) -> list[Row]:
    """The shipped PPO recipe on Medium, with each engine."""
    settings = run_settings("medium", "ppo", 0, None, "compiled", None, None, None)
    (compiled, spent), (model, _) = (
        _learning(replace(settings, engine=one)) for one in ("compiled", "model")
    )
    with torch_threads(settings.recipe.threads):
        speed = compare("PPO on Medium, end to end", compiled, "--engine model", model, 4 * seconds)
    return [
        speed,
        limited("PPO on Medium, time in the environment", 100 * spent[0] / spent[1], "%", 5),
    ]


def _learning(settings: RunSettings) -> tuple[Workload, list[float]]:
    """One rollout and its update; and the seconds so far in the environment, and in all."""
    model, spent = build_algorithm(settings, 0), [0.0, 0.0]
    model.set_logger(Logger(None, []))
    step, steps = model.env.step, model.n_steps * model.n_envs

    def timed_step(actions: Any) -> Any:
        began = time.perf_counter()
        outputs = step(actions)
        spent[0] += time.perf_counter() - began
        return outputs

    def run() -> tuple[float, float]:
        began = time.perf_counter()
        model.learn(steps, log_interval=None, reset_num_timesteps=False)
        spent[1] += (seconds := time.perf_counter() - began)
        return steps, seconds

    model.env.step = timed_step
    return run, spent
