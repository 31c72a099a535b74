"""Statistics that compare results. They need the `report` extra."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from crossing_agents import RandomPolicy

from crossing_training.reports import statistics
from crossing_training.reports.estimates import ENOUGH_SEEDS, Estimate
from crossing_training.scoring.results import Result
from crossing_training.scoring.rollout import play


def paired_differences(results: Sequence[Result]) -> list[dict[str, Any]]:
    """For each two policies on one task, the first's win rate and regret minus the second's."""
    pairs = combinations([result for result in results if result.runs], 2)
    return [_differences(first, second) for first, second in pairs if first.task is second.task]


def _differences(first: Result, second: Result) -> dict[str, Any]:
    def difference(array: str) -> Estimate:
        ours, theirs = ([getattr(run, array) for run in side.runs] for side in (first, second))
        return statistics.paired_difference(ours, theirs, rate=array == "won")

    return {
        "env": first.env,
        "first": first.policy,
        "second": second.policy,
        "win_rate": difference("won"),
        "regret": difference("regret") if first.exact_regret and second.exact_regret else None,
        "return": difference("returns"),
    }


def across_seeds(results: Sequence[Result], seed: int) -> dict[str, Any] | None:
    """Each method's scores over all the environments, from random (0) to optimal (1)."""
    tasks = list(dict.fromkeys(result.task for result in results if result.task.has_answer_key))
    random_regret = {task: float(play(RandomPolicy(), task).regret.mean()) for task in tasks}
    found: dict[str, dict[Any, Any]] = {}
    for result in results:
        if result.runs and result.exact_regret and random_regret[result.task] > 0:
            regrets = np.array(result.figures["mean_regret_by_seed"])
            saved = 1 - regrets / random_regret[result.task]
            found.setdefault(result.policy, {})[result.task] = saved
    # A method that failed somewhere is left out, or its mean would skip what it found hardest.
    scored = sum(regret > 0 for regret in random_regret.values())
    scores = {name: list(each.values()) for name, each in found.items() if len(each) == scored}
    methods = [
        {
            "policy": name,
            "seeds": min(map(len, each)),
            "provisional": min(map(len, each)) < ENOUGH_SEEDS,
            "scores": {task.name: seeds.tolist() for task, seeds in found[name].items()},
            "learned_nothing": statistics.learned_nothing(np.concatenate(each)),
            **statistics.aggregate(each, seed),
        }
        for name, each in scores.items()
    ]
    grouped = [name for name, each in scores.items() if min(map(len, each)) > 1]
    improvements = [
        {"first": first, "second": second}
        | statistics.probability_of_improvement(scores[first], scores[second], seed)
        for first, second in combinations(grouped, 2)
    ]
    return {"methods": methods, "probability_of_improvement": improvements} if methods else None
