"""A policy's own values, held against the exact ones."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from crossing_agents.policy import Policy
from numpy.typing import NDArray

from crossing_env import CrossingVectorEnv
from crossing_env.exact.moves import near_best
from crossing_env.settings import DEFAULTS, Dynamics, Settings
from crossing_training.scoring.episodes import Floats
from crossing_training.scoring.task import Task

_LEVELS = 40
_MOST_STEPS = 30
_DETOUR_CHANCE = 0.3


class ValueErrors(NamedTuple):
    """A policy's values minus the exact ones, as means. Above 0 is too high."""

    best_move_error: float | None
    losing_move_error: float | None


def value_errors(policy: Policy, task: Task, gamma: float) -> ValueErrors | None:
    """The errors on a few hundred states of the task's first levels, the same for every policy.

    A best move has the highest exact value, and a losing move leaves no crossing where there was
    one. A state's value is its best move's, so a policy without `q_values` has that error alone.

    Returns:
        None if the policy offers no values of plain observations.

    Raises:
        ValueError: If its values are not finite.
    """
    valued = policy.gives_values or policy.gives_q_values
    if not valued or policy.privileged or policy.needs_wrapper:
        return None
    settings = learned_settings(policy, task)
    observations, exact, losing = _labelled_states(settings, min(task.level_count, _LEVELS), gamma)
    if not len(exact):
        return ValueErrors(None, None)
    values, q = estimates(policy, observations.copy())
    if q is None:
        return ValueErrors(float((values - exact.max(axis=1)).mean()), None)
    errors = q - exact
    on_losing = float(errors[losing].mean()) if losing.any() else None
    return ValueErrors(float(errors[near_best(exact)].mean()), on_losing)


def estimates(policy: Policy, observations: NDArray[Any]) -> tuple[Floats, Floats | None]:
    """A policy's value of each observation, and its `q_values` if any. They must be finite."""
    count = len(observations)
    q: Any = None
    if policy.gives_q_values:
        q = np.asarray(policy.q_values(observations), float).reshape(count, 4)
    values = np.asarray(policy.values(observations), float) if policy.gives_values else q.max(1)
    if not all(np.isfinite(part).all() for part in (values, q) if part is not None):
        raise ValueError("its values are not all finite numbers")
    return values.reshape(count), q


def learned_settings(policy: Policy, task: Task) -> Settings:
    """The task's levels as the policy sees them, under the rewards and slip that it learned."""
    settings = task.settings_for(policy.observation_options)
    if trained := (policy.trained_on or {}).get("options"):
        options = {**DEFAULTS, **trained, "max_steps": settings.dynamics.max_steps}
        return replace(settings, dynamics=Dynamics.from_options(options))
    return settings


@lru_cache(maxsize=4)
def _labelled_states(settings: Settings, count: int, gamma: float) -> list[NDArray[Any]]:
    """Observations, Q* and losing moves, along best play with random detours that stay safe."""
    envs, rng = CrossingVectorEnv(count, _parsed=settings), np.random.default_rng(0)
    numbers = settings.playlist.start_level + np.arange(count)
    observations, _ = envs.reset(seed=0, options={"level": numbers})
    rows, playing = [], np.ones(count, np.bool_)
    for step in range(_MOST_STEPS):
        steps, exact = envs.steps_to_goal(), envs.q_values(gamma)
        safe = steps > 0
        # Q* knows no step limit, so a walk ends where the limit would decide a move.
        playing &= safe.any(axis=1) & (steps.max(axis=1) <= envs.max_steps - step)
        rows.append((observations[playing], exact[playing], ~safe[playing]))
        detours = (rng.random((count, 4)) * safe).argmax(axis=1)
        actions = np.where(rng.random(count) < _DETOUR_CHANCE, detours, exact.argmax(axis=1))
        observations, _, terminated, truncated, _ = envs.step(actions)
        if (ended := terminated | truncated).any():
            playing &= ~ended
            # Their own levels again, whose tables are known, and not new ones to be solved.
            observations, _ = envs.reset(options={"level": numbers, "reset_mask": ended})
    return [np.concatenate(parts) for parts in zip(*rows, strict=True)]
