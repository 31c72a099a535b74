"""The one place that builds an SB3 model: for recipes, and for the built-in learners."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from crossing_agents.algorithms import ALGORITHMS
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv


def build_model(algorithm: str, venv: VecEnv, seeds: tuple[int, int], **keywords: Any) -> Any:
    """A fresh model on the CPU, which logs nothing. `seeds` are SB3's and the environment's.

    The keywords are SB3's own, and `final_learning_rate`, to which the rate falls in a line.
    """
    if (last := keywords.pop("final_learning_rate", None)) is not None:
        keywords["learning_rate"] = LinearSchedule(keywords["learning_rate"], last, 1.0)
    kind = ALGORITHMS[algorithm]
    try:
        model = kind.load()(kind.policy_class(), venv, seed=seeds[0], device="cpu", **keywords)
    except AssertionError as error:
        raise ValueError(f"SB3 refuses these settings: {error}") from None
    model.set_logger(Logger(None, []))  # SB3's own makes a temporary folder at each `learn`.
    venv.seed(seeds[1])  # After SB3's own seeding, which gives environment i the seed seed + i.
    return model


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Set torch's threads for the work inside, and put them back after."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
