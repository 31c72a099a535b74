"""Whether a trained policy's answer to an observation depends on anything that it should not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import Policy, takes_masks

from crossing_training.diagnosis.probes.catalog import Case
from crossing_training.diagnosis.probes.faults import Floats, tables_of
from crossing_training.diagnosis.probes.outcomes import COPIES
from crossing_training.scoring.stepper import Stepper

_REPEATS, _CLEAR_SHIFT = 24, 0.8
"""A policy may sample. An action's share of this many answers must move this far to count."""


def inconsistency(case: Case, policy: Policy, seed: int) -> str:
    """What changes its answers to the case's first observations: calls, batch, memory or ''."""
    envs, count = gymnasium.make_vec(case.env_id, COPIES), len(tables_of(case))
    stepper, levels = Stepper(policy, envs, seed), np.arange(COPIES) % count
    mixed, info = envs.reset(seed=0, options={"level": levels.tolist()})
    masks = info["action_mask"]

    def answer(observations: Any = mixed, *, fresh: bool = True) -> Floats:
        if fresh:
            stepper.restart()
        actions = stepper.actions(observations.copy(), masks, ended=True)
        return np.column_stack([np.eye(4)[actions], *_numbers(policy, observations, masks)])

    def among_its_like() -> Floats:
        answers = np.array([answer(mixed[np.full(COPIES, level)]) for level in range(count)])
        return np.asarray(answers[levels, np.arange(COPIES)])

    def after_an_episode(shift: int, factor: float) -> Floats:
        stepper.restart()
        for _ in range(3):
            stepper.actions(mixed[(levels + shift) % count], masks)
        stepper.memory = _scaled(stepper.memory, factor)
        return answer(fresh=False)

    usual = np.mean([answer() for _ in range(_REPEATS)], axis=0)
    settings: list[tuple[str, Callable[[], Floats]]] = [
        ("calls", answer),
        ("batch", among_its_like),
    ]
    # These levels need no memory, so it seldom changes an action unless it is magnified.
    settings += [("memory", partial(after_an_episode, *one)) for one in ((1, 1), (2, 50), (3, -50))]
    found = next((name for name, ask in settings if _differs(ask, usual)), "")
    envs.close()
    return found


def _differs(ask: Callable[[], Floats], usual: Floats) -> bool:
    first = ask()
    if not np.allclose(first[:, 4:], usual[:, 4:], rtol=0.01, atol=0.002, equal_nan=True):
        return True
    if np.array_equal(first[:, :4], usual[:, :4]):
        return False
    shares = np.mean([ask() for _ in range(_REPEATS)], axis=0)
    return bool(np.abs(shares - usual)[:, :4].max() > _CLEAR_SHIFT)


def _numbers(policy: Policy, observations: Any, masks: Any) -> list[Floats]:
    numbers = []
    for name, offered in (("values", policy.gives_values), ("q_values", policy.gives_q_values)):
        if offered:
            numbers.append(getattr(policy, name)(observations.copy()))
    if policy.gives_probabilities:
        given = {"action_masks": masks != 0} if takes_masks(policy.action_probabilities) else {}
        numbers.append(policy.action_probabilities(observations.copy(), **given))
    return [np.asarray(one, float).reshape(COPIES, -1) for one in numbers]


def _scaled(memory: Any, factor: float) -> Any:
    if isinstance(memory, dict):
        return {key: _scaled(part, factor) for key, part in memory.items()}
    if isinstance(memory, tuple | list):
        return getattr(memory, "_make", type(memory))(_scaled(part, factor) for part in memory)
    return memory * factor if "float" in str(getattr(memory, "dtype", "")) else memory
