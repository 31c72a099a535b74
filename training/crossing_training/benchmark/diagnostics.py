"""Why a trained network scores as it does: has it memorised, and is its critic right?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crossing_env import CrossingVectorEnv
from crossing_env.settings import DEFAULTS, Dynamics
from crossing_training.rollouts.episodes import Episodes
from crossing_training.rollouts.rollout import play
from crossing_training.rollouts.task import Task

_CRITIC_EPISODES = 100
_POINTS_KEPT = 400
_LEVEL_OPTIONS = ("preset", "levels", "split", "start_level", "num_levels")


def diagnose(
    policies: Sequence[Any], runs: Sequence[Episodes], task: Task, **play_options: Any
) -> dict[str, Any] | None:
    """Diagnostics over a method's seeds, or None if it is no trained network."""
    if any(policy.trained_on is None for policy in policies):
        return None
    found: dict[str, Any] = {"generalisation": None, "critic": None}
    pairs = [(one, own) for one in policies if (own := _training_task(one, task))]
    if len(pairs) == len(policies):
        seen = [play(one, own, **play_options).won.mean() for one, own in pairs]
        trained, tested = float(np.mean(seen)), float(np.mean([run.won.mean() for run in runs]))
        found["generalisation"] = {"training_win_rate": trained, "gap": trained - tested}
    knowable = all(one.memoryless and one.trained_on.get("gamma") for one in policies)
    if knowable and play_options.get("wrapper") is None:
        exact, learned = np.concatenate([_critic_values(one, task) for one in policies], axis=1)
        varied = exact.std() > 0 and learned.std() > 0
        every = max(1, len(exact) // _POINTS_KEPT)
        found["critic"] = {
            "states": len(exact),
            "mean_error": float((learned - exact).mean()),
            "mean_absolute_error": float(np.abs(learned - exact).mean()),
            "correlation": float(np.corrcoef(exact, learned)[0, 1]) if varied else None,
            "points": np.stack([exact, learned], axis=1)[::every].round(4).tolist(),
        }
    return found


def _training_task(policy: Any, task: Task) -> Task | None:
    """The levels that it was trained on, under the benchmark's other settings.

    None if they are unknown, or of another preset, where a gap would say nothing of memorising.
    """
    trained = policy.trained_on.get("options")
    if not trained or task.split is None:
        return None
    options = {name: value for name, value in task.given.items() if name not in _LEVEL_OPTIONS}
    options |= {name: trained[name] for name in _LEVEL_OPTIONS if name in trained}
    env = trained.get("base_preset", task.env_id)
    own = Task(env, {"split": "train", **options}, episodes=task.episodes, seed=task.seed)
    own_preset, tested = (one.settings.as_keywords()["preset"] for one in (own, task))
    return own if own_preset in (None, tested) else None


def _critic_values(policy: Any, task: Task) -> Any:
    """V* and the critic's value, along its greedy play, on the terms it learned under."""
    trained, count = policy.trained_on.get("options", {}), min(task.level_count, _CRITIC_EPISODES)
    limit = {"max_steps": task.settings.dynamics.max_steps}
    dynamics = Dynamics.from_options({**DEFAULTS, **trained, **limit})
    settings = replace(task.settings_for(policy.observation_options), dynamics=dynamics)
    envs = CrossingVectorEnv(count, _parsed=settings)
    numbers, playing = task.numbers(np.arange(count)), np.ones(count, np.bool_)
    observations, _ = envs.reset(seed=task.seed, options={"level": numbers})
    pairs = []
    while playing.any():
        exact = envs.q_values(policy.trained_on["gamma"]).max(axis=1)
        pairs.append(np.stack([exact, policy.values(observations)])[:, playing])
        actions, _ = policy.predict(
            observations, deterministic=True, action_masks=envs.action_masks()
        )
        observations, _, terminated, truncated, _ = envs.step(actions)
        if (ended := terminated | truncated).any():
            playing &= ~ended
            # Their own levels again, whose tables are known, and not new ones to be solved.
            observations, _ = envs.reset(options={"level": numbers, "reset_mask": ended})
    return np.concatenate(pairs, axis=1)
