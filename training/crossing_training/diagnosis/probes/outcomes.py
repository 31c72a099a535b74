"""The exact value of a policy on a case.

Without slip, a greedy policy takes one route on each level. It ends, or it comes to a state for the
second time and goes round for ever. Either way its discounted return is a finite sum. The one case
with slip replaces every action, so there all policies are worth the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import Policy
from numpy.typing import NDArray

from crossing_env import LevelTable
from crossing_training.diagnosis.probes.catalog import Case
from crossing_training.diagnosis.probes.faults import RIGHT, q_values, tables_of
from crossing_training.scoring.stepper import Stepper

OPTIMAL, FAULTY, OTHER = "optimal", "faulty", "other"

_TOLERANCE = 0.01
"""A policy that loses less value than this is optimal."""

COPIES = 15
"""A policy that samples, though it is asked not to, makes its most common move of this many."""

_MOST_VALUED = 4
"""Values are asked for on this many states of a route."""


@dataclass(frozen=True)
class Route:
    """A policy's moves on one level."""

    states: tuple[int, ...]
    actions: tuple[int, ...]
    loop: int | None
    """The index of the first move that repeats for ever. None if the episode ends."""
    value: float
    estimates: tuple[float, ...] = ()
    """The policy's own value of each state, if it offers values."""


def mean_value(routes: Sequence[Route]) -> float:
    """A policy's value on a case, whose levels are equally likely."""
    return sum(route.value for route in routes) / len(routes)


def classify(case: Case, equation: str, routes: Sequence[Route]) -> str:
    """Whether these are the routes of an optimal policy, of the fault's, or of neither."""
    best = mean_value(routes_of(case, RIGHT))
    loss = best - mean_value(routes)
    faults_loss = best - mean_value(routes_of(case, equation))
    if loss < _TOLERANCE:
        return OPTIMAL
    return FAULTY if case.share * faults_loss <= loss <= faults_loss / case.share else OTHER


@cache
def routes_of(case: Case, equation: str) -> tuple[Route, ...]:
    """On each level, the route of a learner that has converged with this fault."""
    return tuple(
        _follow(table, case.gamma, q.argmax(axis=1).tolist().__getitem__)
        for table, q in zip(tables_of(case), q_values(case, equation), strict=True)
    )


def policy_routes(case: Case, policy: Policy, seed: int = 0) -> tuple[Route, ...]:
    """On each level, the route of a policy. Raises ValueError if its actions are not actions."""
    tables = tables_of(case)
    envs = gymnasium.make_vec(case.env_id, COPIES, max_steps=max(one.nS for one in tables), slip=0)
    stepper = Stepper(policy, envs, seed)
    played = []
    for number in range(len(tables)):
        route, seen = _play(envs, stepper, number, case)
        played.append((replace(route, estimates=_estimates(policy, seen)), seen))
    envs.close()
    # Values that rest on memory, or on chance, cannot be held against a state's exact value.
    if stepper.memory is None and all(
        np.allclose(route.estimates, _estimates(policy, seen), atol=1e-3, equal_nan=True)
        for route, seen in played
    ):
        return tuple(route for route, _ in played)
    return tuple(replace(route, estimates=()) for route, _ in played)


def _play(envs: Any, stepper: Stepper, number: int, case: Case) -> tuple[Route, list[NDArray[Any]]]:
    observations, info = envs.reset(seed=0, options={"level": number})
    stepper.restart()
    seen: list[NDArray[Any]] = []

    def choose(_: int) -> int:
        nonlocal observations, info
        seen.append(observations[0].copy())
        action = int(np.bincount(stepper.actions(observations, info["action_mask"])).argmax())
        observations, _, _, _, info = envs.step(np.full(COPIES, action))
        return action

    return _follow(tables_of(case)[number], case.gamma, choose), seen[:_MOST_VALUED]


def _estimates(policy: Any, seen: list[NDArray[Any]]) -> tuple[float, ...]:
    if policy.gives_values:
        return tuple(map(float, np.ravel(policy.values(np.array(seen)))))
    if policy.gives_q_values:
        return tuple(map(float, np.max(policy.q_values(np.array(seen)), axis=1)))
    return ()


def _follow(table: LevelTable, gamma: float, choose: Callable[[int], int]) -> Route:
    moves: dict[int, int] = {}
    state, terminal = table.start_state, table.terminal
    while state not in moves and not terminal[state]:
        moves[state] = choose(state)
        state = int(table.next_states[state, moves[state]])
    states, actions = list(moves), list(moves.values())
    rewards = table.move_rewards[states, actions] * gamma ** np.arange(len(moves))
    loop = None if terminal[state] else states.index(state)
    if loop is not None:
        rewards[loop:] /= 1 - gamma ** (len(moves) - loop)
    value = table.values(gamma)[table.start_state] if table.slip else rewards.sum()
    return Route(tuple(states), tuple(actions), loop, float(value))
