"""Statistics that compare results. They need the `report` extra."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from crossing_agents import RandomPolicy

from crossing_training.reports import statistics
from crossing_training.reports.estimates import ENOUGH_SEEDS
from crossing_training.scoring.results import Result
from crossing_training.scoring.rollout import play


def paired_differences(results: Sequence[Result]) -> list[dict[str, Any]]:
    """For each two policies on one task, the first's win rate and regret minus the second's."""
    return [
        {
            "env": first.env,
            "first": first.policy,
            "second": second.policy,
            "win_rate": statistics.paired_difference(
                [run.won for run in first.runs], [run.won for run in second.runs], rate=True
            ),
            "regret": statistics.paired_difference(
                [run.regret for run in first.runs], [run.regret for run in second.runs]
            )
            if first.exact_regret and second.exact_regret
            else None,
            "return": statistics.paired_difference(
                [run.returns for run in first.runs], [run.returns for run in second.runs]
            ),
        }
        for first, second in combinations([result for result in results if result.runs], 2)
        if first.task is second.task
    ]


def across_seeds(results: Sequence[Result], seed: int) -> dict[str, Any] | None:
    """Each method's scores over all the environments, from random (0) to optimal (1)."""
    tasks = list(dict.fromkeys(result.task for result in results if result.task.has_answer_key))
    random_regret = {task: float(play(RandomPolicy(), task).regret.mean()) for task in tasks}
    found: dict[str, dict[Any, Any]] = {}
    for result in results:
        if result.runs and result.exact_regret and random_regret[result.task] > 0:
            regrets = np.array(result.figures["mean_regret_by_seed"])
            found.setdefault(result.policy, {})[result.task] = (
                1 - regrets / random_regret[result.task]
            )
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
