"""Why a trained policy scores as it does: has it memorised, and are its values right?"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
from crossing_agents import Policy
from numpy.typing import NDArray

from crossing_env import CrossingVectorEnv
from crossing_training.scoring.episodes import Episodes
from crossing_training.scoring.rollout import play
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.task import Task
from crossing_training.scoring.values import ValueErrors, estimates, learned_settings, value_errors

_CRITIC_EPISODES = 100
_POINTS_KEPT = 400
_LEVEL_OPTIONS = ("preset", "levels", "split", "start_level", "num_levels")


def diagnostics_of(
    policies: Sequence[Policy],
    runs: Sequence[Episodes],
    task: Task,
    gamma: float | None,
    **play_options: Any,
) -> dict[str, Any] | None:
    """Diagnostics over a method's seeds, or None if nothing is known of its training or values.

    `gamma` stands in for that of a policy which does not say its own.
    """
    valued = all(policy.gives_values or policy.gives_q_values for policy in policies)
    if not valued and any(policy.trained_on is None for policy in policies):
        return None
    found: dict[str, Any] = {"generalisation": None, "critic": None}
    pairs = [(policy, own) for policy in policies if (own := _training_task(policy, task))]
    if len(pairs) == len(policies):
        seen = [play(*pair, **play_options).won.mean() for pair in pairs]
        trained, tested = float(np.mean(seen)), float(np.mean([run.won.mean() for run in runs]))
        found["generalisation"] = {"training_win_rate": trained, "gap": trained - tested}
    if valued and not (play_options.get("wrapper") or play_options.get("env_wrapper")):
        found["critic"] = _critic(policies, task, gamma)
    return found


def _training_task(policy: Policy, task: Task) -> Task | None:
    """The levels that it was trained on, under the benchmark's other settings.

    None if they are unknown, or of another preset, where a gap would say nothing of memorising.
    """
    trained = (policy.trained_on or {}).get("options")
    if not trained or task.split is None:
        return None
    options = {name: value for name, value in task.given.items() if name not in _LEVEL_OPTIONS}
    options |= {name: trained[name] for name in _LEVEL_OPTIONS if name in trained}
    env = trained.get("base_preset", task.env_id)
    own = Task(
        env, {"split": "train", **options}, episodes=task.episodes, seed=task.seed, even=True
    )
    own_preset, tested = (each.settings.as_keywords()["preset"] for each in (own, task))
    return own if own_preset in (None, tested) else None


def _critic(policies: Sequence[Policy], task: Task, gamma: float | None) -> dict[str, Any]:
    gammas: list[Any] = [gamma if policy.gamma is None else policy.gamma for policy in policies]
    found = list(map(_values, policies, repeat(task), gammas))
    exact_q, learned, *q = (np.concatenate(parts) for parts in zip(*found, strict=True))
    exact, every = exact_q.max(axis=1), max(1, len(learned) // _POINTS_KEPT)
    varied = exact.std() > 0 and learned.std() > 0
    critic = {
        "gamma": gammas[0],
        "states": len(exact),
        "mean_error": float((learned - exact).mean()),
        "mean_absolute_error": float(np.abs(learned - exact).mean()),
        "correlation": float(np.corrcoef(exact, learned)[0, 1]) if varied else None,
        "points": np.stack([exact, learned], axis=1)[::every].round(4).tolist(),
    }
    by_seed = list(map(value_errors, policies, repeat(task), gammas))
    for name in ValueErrors._fields:
        figures = [getattr(seed, name, None) for seed in by_seed]
        critic[name] = None if None in figures else float(np.mean(np.array(figures)))
    if q:
        errors = q[0] - exact_q
        # Taking the largest of noisy values picks out those that are too high.
        critic["q_overestimation"] = float(errors[np.arange(len(errors)), q[0].argmax(1)].mean())
        critic["q_mean_absolute_error"] = float(np.abs(errors).mean())
    return critic


def _values(policy: Policy, task: Task, gamma: float) -> list[NDArray[np.float64]]:
    """Q*, the policy's values and any Q-values, along its greedy play, on the terms it learned."""
    count = min(task.level_count, _CRITIC_EPISODES)
    envs = CrossingVectorEnv(count, _parsed=learned_settings(policy, task))
    numbers, playing = task.numbers(np.arange(count)), np.ones(count, np.bool_)
    observations, _ = envs.reset(seed=task.seed, options={"level": numbers})
    stepper, rows, ended = Stepper(policy, envs, task.seed), [], ~playing
    while playing.any():
        parts = (envs.q_values(gamma), *estimates(policy, observations))
        rows.append([part[playing] for part in parts if part is not None])
        actions = stepper.actions(observations, envs.action_masks(), ended)
        observations, _, terminated, truncated, _ = envs.step(actions)
        if (ended := terminated | truncated).any():
            playing &= ~ended
            # Their own levels again, whose tables are known, and not new ones to be solved.
            observations, _ = envs.reset(options={"level": numbers, "reset_mask": ended})
    return [np.concatenate(parts) for parts in zip(*rows, strict=True)]
