"""The exact value of a policy on a case.

A probe has no slip, so a greedy policy takes one route on each level. It ends, or it comes to a
state for the second time and goes round for ever. Either way its discounted return is a finite sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import Policy, takes_masks
from numpy.typing import NDArray

from crossing_env import LevelTable
from crossing_env.actions import checked_actions
from crossing_training.probes.catalog import Case
from crossing_training.probes.faults import RIGHT, q_values, tables_of

OPTIMAL, FAULTY, OTHER = "optimal", "faulty", "other"

_TOLERANCE = 0.01
"""A policy that loses less value than this is optimal."""

_COPIES = 15
"""A policy that samples, though it is asked not to, makes its most common move of this many."""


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


Path = Route  # Its name in older pickles.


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


def policy_routes(case: Case, policy: Policy) -> tuple[Route, ...]:
    """On each level, the route of a policy. Raises ValueError if its actions are not actions."""
    if policy.needs_wrapper:  # On raw observations, a right learner could look like a faulty one.
        raise ValueError(
            "it learned inside VecNormalize: return a function that gives "
            "model.predict(venv.normalize_obs(observation), deterministic=True)[0]"
        )
    tables = tables_of(case)
    envs = gymnasium.make_vec(case.env_id, _COPIES, max_steps=max(table.nS for table in tables))
    policy.bind(envs)
    routes = tuple(_play(envs, policy, number, case) for number in range(len(tables)))
    envs.close()
    return routes


def _play(envs: Any, policy: Any, number: int, case: Case) -> Route:
    observations, info = envs.reset(seed=0, options={"level": number})
    seen: list[NDArray[Any]] = []
    memory = None

    def choose(_: int) -> int:
        nonlocal observations, info, memory
        masks = {"action_masks": info["action_mask"] != 0} if takes_masks(policy.predict) else {}
        starts = np.full(_COPIES, not seen)
        seen.append(observations[0].copy())
        actions, memory = policy.predict(
            observations, state=memory, episode_start=starts, deterministic=True, **masks
        )
        action = int(np.bincount(checked_actions(actions, _COPIES)).argmax())
        observations, _, _, _, info = envs.step(np.full(_COPIES, action))
        return action

    route = _follow(tables_of(case)[number], case.gamma, choose)
    return Route(route.states, route.actions, route.loop, route.value, _estimates(policy, seen))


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
    return Route(tuple(states), tuple(actions), loop, float(rewards.sum()))
