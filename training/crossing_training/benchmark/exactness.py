"""A policy's true outcome chances on a task's levels, with no sampling."""

import copy
from dataclasses import astuple, fields
from typing import Any

import numpy as np
from crossing_agents import OraclePolicy, Policy

from crossing_env import LevelTable, Outcome, exact_outcome
from crossing_env.exact.moves import optimal_table
from crossing_training.benchmark.playing import observation_of
from crossing_training.benchmark.task import Task


def exact_figures(policies: list[Policy], task: Task, stochastic: bool) -> dict[str, float] | None:
    """Means over the task's episodes, or None for a policy that gives no action probabilities."""
    if not all(map(_gives_probabilities, policies)):
        return None
    numbers, weights = np.unique(task.numbers(np.arange(task.episodes)), return_counts=True)
    means = [
        np.average(_outcomes(policy, task, numbers.tolist(), stochastic), axis=0, weights=weights)
        for policy in policies
    ]
    names = [field.name for field in fields(Outcome)]
    return dict(zip(names, np.mean(means, axis=0).tolist(), strict=True))


def _gives_probabilities(policy: Policy) -> bool:
    remembers = hasattr(getattr(policy, "network", None), "lstm_actor")
    return isinstance(policy, OraclePolicy) or (
        hasattr(policy, "action_probabilities") and not remembers
    )


def _outcomes(policy: Any, task: Task, numbers: list[int], stochastic: bool) -> list[Any]:
    setup, levels = task.setup, map(task.level, numbers)
    if isinstance(policy, OraclePolicy):
        return [
            astuple(
                LevelTable(level, setup.rewards, setup.slip).outcome(
                    np.eye(4)[optimal_table(level, setup.slip).argmax(axis=1)], setup.max_steps
                )
            )
            for level in levels
        ]
    if hasattr(policy, "stochastic"):
        policy = copy.copy(policy)
        policy.stochastic = stochastic
    options = observation_of(policy, task) | {"theme": setup.theme}
    options |= {"rewards": setup.rewards, "slip": setup.slip, "max_steps": setup.max_steps}
    return [astuple(exact_outcome(level, policy, **options)) for level in levels]
