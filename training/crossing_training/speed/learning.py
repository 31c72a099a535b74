"""The time to a trained agent: `pqn` beside SB3. It needs a clone, for examples/mlp.toml."""

import math
import statistics
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from crossing_training.benchmark.evaluation import evaluate
from crossing_training.learners import pqn
from crossing_training.learners.sb3.building import torch_threads
from crossing_training.learners.sb3.learner import learn_sb3
from crossing_training.runs.algorithm import build_algorithm
from crossing_training.runs.training import run_settings
from crossing_training.speed.timing import Row
from crossing_training.speed.workloads import MEDIUM

FASTEST = tomllib.loads(Path(__file__).with_name("fastest.toml").read_text(encoding="utf-8"))
_GOAL, _SEEDS, _RECIPE_CHECKS = 0.9, 5, 20


@dataclass
class Stopwatch:
    """Times one run, less its checks, and notes when it first wins enough validation levels."""

    steps: int = 0
    seconds: float = 0.0
    seconds_to_goal: float = math.inf
    test_wins: float = 0.0
    _began: float = field(default_factory=time.perf_counter)

    def check(self, steps: int, policy: Any) -> None:
        """Stop the clock, play the validation levels, and start it again."""
        self.seconds += time.perf_counter() - self._began
        if math.isinf(self.seconds_to_goal) and _wins(policy, "validation") >= _GOAL:
            self.seconds_to_goal = self.seconds
        self.steps, self._began = steps, time.perf_counter()


def learning_rows(seconds: float, examples: Path) -> Iterator[Row]:
    """Medians over five seeds, which the three take in turns. Under a second, a short run each."""
    share, seeds = min(seconds, 1), range(_SEEDS if seconds >= 1 else 1)
    sides: dict[str, Callable[[int, float], Stopwatch]] = {
        "pqn": partial(timed_learner, pqn.learn, FASTEST["pqn"]),
        "SB3's PPO, mlp.toml": partial(_timed_recipe, examples / "mlp.toml"),
        "SB3's DQN, tuned": partial(timed_learner, partial(learn_sb3, "dqn"), FASTEST["dqn"]),
    }
    with torch_threads(1):
        for side in sides.values():
            side(0, min(share, 0.02))  # Loading the kernels and torch's lazy parts is not timed.
        turns = [{name: side(seed, share) for name, side in sides.items()} for seed in seeds]

    def rows(work: str, unit: str, measure: Callable[[Stopwatch], float]) -> Iterator[Row]:
        medians = {name: statistics.median(measure(one[name]) for one in turns) for name in sides}
        ours = medians.pop("pqn")
        for peer, theirs in medians.items():
            over, under = (theirs, ours) if unit == "s" else (ours, theirs)
            ratio = over / under if under and math.isfinite(over + under) else None
            yield Row(f"pqn on Medium, {work}", ours, unit, peer, theirs, ratio)

    yield from rows("time to 90% wins", "s", lambda watch: watch.seconds_to_goal)
    yield from rows("training", "steps/s", lambda watch: watch.steps / watch.seconds)
    yield from rows("test wins at the end", "%", lambda watch: 100 * watch.test_wins)


def timed_learner(learn: Any, settings: dict[str, Any], seed: int, share: float) -> Stopwatch:
    """A run on this share of the settings' `steps`, which is checked whenever it yields."""
    budget, watch = math.ceil(share * settings["steps"]), Stopwatch()
    for steps, policy in learn(MEDIUM, seed=seed, **settings | {"steps": budget}):
        watch.check(steps, policy)
    watch.test_wins = _wins(policy, "test")
    return watch


def _timed_recipe(recipe: Path, seed: int, share: float) -> Stopwatch:
    changes = {"report_regret": False}
    settings = run_settings(MEDIUM, None, seed, None, "compiled", recipe, None, changes)
    budget, watch = math.ceil(share * settings.recipe.steps), Stopwatch()
    model = build_algorithm(settings, 0)
    update = model.train

    def update_and_check() -> None:
        update()
        steps = model.num_timesteps
        if steps * _RECIPE_CHECKS // budget > watch.steps * _RECIPE_CHECKS // budget:
            watch.check(steps, model.policy)

    model.train = update_and_check
    model.learn(budget, log_interval=None)
    watch.test_wins = _wins(model.policy, "test")
    return watch


def _wins(policy: Any, split: str) -> float:
    return float(evaluate(policy, MEDIUM, split=split).results[0].figures["win_rate"])
