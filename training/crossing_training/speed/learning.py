"""The time to a trained agent: examples/ppo.py beside SB3. It needs a clone, for the examples."""

import math
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
from stable_baselines3.common.logger import Logger

from crossing_training.benchmark.evaluation import evaluate
from crossing_training.sb3.building import torch_threads
from crossing_training.speed.timing import Row
from crossing_training.speed.workloads import MEDIUM
from crossing_training.trainer.algorithm import build_algorithm
from crossing_training.trainer.training import run_settings

_GOAL, _CHECKS, _SEEDS = 0.9, 20, 5


@dataclass
class _Stopwatch:
    """Times one run, less its validations, and notes when it first wins enough."""

    budget: int
    steps: int = 0
    seconds: float = 0.0
    seconds_to_goal: float = math.inf

    def __post_init__(self) -> None:
        self._began = time.perf_counter()

    def note(self, steps: int, policy: Any) -> None:
        self.seconds += time.perf_counter() - self._began
        due = steps * _CHECKS // self.budget > self.steps * _CHECKS // self.budget
        if due and self.seconds_to_goal > self.seconds and _wins(policy, "validation") >= _GOAL:
            self.seconds_to_goal = self.seconds
        self.steps, self._began = steps, time.perf_counter()


def learning_rows(seconds: float, examples: Path) -> Iterator[Row]:
    """Medians over five seeds, which the two take in turns. Under a second, one short run each."""
    share, seeds = min(seconds, 1), range(_SEEDS if seconds >= 1 else 1)
    with torch_threads(1):
        runs = [
            (_single_file(seed, share, examples), _sb3(seed, share, examples)) for seed in seeds
        ]

    def row(work: str, unit: str, measure: Callable[[_Stopwatch, float], float]) -> Row:
        ours, theirs = (
            statistics.median(measure(*run) for run in side) for side in zip(*runs, strict=True)
        )
        ratio = ours / theirs if theirs and math.isfinite(ours + theirs) else None
        peer = "SB3's PPO, mlp.toml"
        return Row(f"examples/ppo.py on Medium, {work}", ours, unit, peer, theirs, ratio)

    yield row("time to 90% wins", "s", lambda watch, _: watch.seconds_to_goal)
    yield row("training", "steps/s", lambda watch, _: watch.steps / watch.seconds)
    yield row("test wins at the end", "%", lambda _, wins: 100 * wins)


def _single_file(seed: int, share: float, examples: Path) -> tuple[_Stopwatch, float]:
    example = runpy.run_path(str(examples / "ppo.py"))
    settings = example["Settings"](math.ceil(share * 1_000_000), seed=seed)
    envs = gymnasium.make_vec(MEDIUM, settings.num_envs)
    agent, watch = example["Agent"](envs, seed), _Stopwatch(settings.steps)
    for steps, _ in example["train"](envs, agent, settings):
        watch.note(steps, agent)
    return watch, _wins(agent, "test")


def _sb3(seed: int, share: float, examples: Path) -> tuple[_Stopwatch, float]:
    changes = {"report_regret": False}
    settings = run_settings(
        MEDIUM, None, seed, None, "compiled", examples / "mlp.toml", None, changes
    )
    model = build_algorithm(settings, 0)
    model.set_logger(Logger(None, []))
    watch, update = _Stopwatch(math.ceil(share * settings.recipe.steps)), model.train

    def update_and_note() -> None:
        update()
        watch.note(model.num_timesteps, model.policy)

    model.train = update_and_note
    model.learn(watch.budget, log_interval=None)
    return watch, _wins(model.policy, "test")


def _wins(policy: Any, split: str) -> float:
    return float(evaluate(policy, MEDIUM, split=split).results[0].figures["win_rate"])
