"""A policy's true outcome chances on a task's levels, with no sampling."""

from dataclasses import astuple, fields
from typing import Any

import numpy as np
from crossing_agents import OraclePolicy, Policy

from crossing_env import Outcome, exact_outcome
from crossing_env.exact.moves import optimal_table
from crossing_training.scoring.rollout import observation_of
from crossing_training.scoring.task import Task


def exact_figures(policies: list[Policy], task: Task, stochastic: bool) -> dict[str, float] | None:
    """Means over the task's episodes, or None for a policy that gives no action probabilities."""
    if not all(each.gives_probabilities or isinstance(each, OraclePolicy) for each in policies):
        return None
    numbers, weights = np.unique(task.numbers(np.arange(task.episodes)), return_counts=True)
    means = [
        np.average(_outcomes(policy, task, numbers.tolist(), stochastic), axis=0, weights=weights)
        for policy in policies
    ]
    names = [field.name for field in fields(Outcome)]
    return dict(zip(names, np.mean(means, axis=0).tolist(), strict=True))


def _outcomes(policy: Policy, task: Task, numbers: list[int], stochastic: bool) -> list[Any]:
    dynamics, levels = task.settings.dynamics, map(task.level, numbers)
    if isinstance(policy, OraclePolicy):
        best = ((level, optimal_table(level, dynamics.slip).argmax(axis=1)) for level in levels)
        return [
            astuple(dynamics.table(level).outcome(np.eye(4)[actions], dynamics.max_steps))
            for level, actions in best
        ]
    options = observation_of(policy, task) | dynamics.as_keywords() | {"theme": task.settings.theme}
    policy = policy.sampling(stochastic)
    return [astuple(exact_outcome(level, policy, **options)) for level in levels]
