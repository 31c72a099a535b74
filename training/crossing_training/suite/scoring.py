"""A policy's score on a task: 0 at the random policy's regret, and 1 at none."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from crossing_agents.adapters import FAULTS
from crossing_agents.policy import Policy
from numpy.typing import NDArray

from crossing_env import CrossingVectorEnv
from crossing_env.registration.suite import SuiteTask
from crossing_training.scoring.rollout import PolicyError, cause_of, observation_of, play
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.stepper import Stepper
from crossing_training.scoring.task import Task

LEVELS = {"validation": 500, "test": 1000}
"""How many levels of each split are played, from level 0."""

ANCHORS_FILE = Path(__file__).with_name("anchors.json")
_WHAT_IS_SEEN = ("obs_type", "view_radius", "lookahead")


class Score(NamedTuple):
    """The score, and the share of levels won."""

    score: float
    win_rate: float


def held_out(task: SuiteTask, split: str) -> Task:
    """The levels of a split that the task is scored on."""
    return Task(task.env_id, episodes=LEVELS[split], split=split)


def exact_anchors(task: SuiteTask, split: str) -> dict[str, float]:
    """The mean expected returns of the random policy and of the best one, with no sampling."""
    levels = held_out(task, split)
    dynamics, returns = levels.settings.dynamics, []
    for number in range(levels.episodes):
        table = dynamics.table(levels.level(number))
        chance = table.outcome(np.full(4, 0.25), dynamics.max_steps).expected_return
        returns.append((chance, table.best_return(dynamics.max_steps)))
    return dict(zip(("random", "best"), np.mean(returns, axis=0).tolist(), strict=True))


@cache
def anchors(task: SuiteTask, split: str) -> dict[str, float]:
    """`exact_anchors` as stored, since working them out takes longer than a short run does."""
    stored = json.loads(ANCHORS_FILE.read_bytes())["anchors"].get(task.env_id)
    return dict(stored[split]) if stored else exact_anchors(task, split)


def score(policy: Policy, task: SuiteTask, split: str) -> Score:
    """Play each level once, greedily. Returns are undiscounted, under the task's own rewards."""
    levels, ends = held_out(task, split), anchors(task, split)
    try:
        with seeded_globals(levels.seed):
            returns, won = _play_once(policy, levels)
    except FAULTS as error:
        play(policy, levels)  # The benchmark's loop finds the level on which a policy fails.
        raise PolicyError(f"on {split} levels: {cause_of(error)}") from error
    gain = (returns.mean() - ends["random"]) / (ends["best"] - ends["random"])
    return Score(float(gain), float(won.mean()))


def _play_once(policy: Policy, levels: Task) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each level's return and win. `play` also judges every move, at three times the cost."""
    count, smallest = levels.episodes, {"dtype": "int8"} if policy.any_dtype else {}
    settings = levels.settings_for({**policy.observation_options, **smallest})
    settings = settings.with_levels({"num_levels": count})
    # A policy with memory keeps it by row, and one that reads the batch reads every row.
    every_row = policy.privileged or not policy.memoryless
    mode = "SameStep" if every_row else "NextStep"  # The second is faster, but shows final states.
    envs = CrossingVectorEnv(count, autoreset_mode=mode, _parsed=settings)
    numbers = np.arange(count)
    observations, info = envs.reset(seed=levels.seeds(numbers), options={"level": numbers})
    stepper, actions = Stepper(policy, envs, levels.seed), np.zeros(count, np.int64)
    returns, (won, ended, over) = np.zeros(count), np.zeros((3, count), np.bool_)
    while not over.all():
        # A rejected move changes nothing, so a policy that never samples would make it again.
        stuck = info["rejected"] & policy._never_samples
        rows = np.arange(count) if every_row else np.flatnonzero(~over & ~stuck)
        if len(rows):
            masks = envs.action_masks()[rows]
            actions[rows] = stepper.actions(observations[rows], masks, ended[rows])
        observations, rewards, terminated, truncated, info = envs.step(actions)
        returns += rewards * ~over
        won |= info.get("final_info", info)["is_success"] & ~over
        over |= (ended := terminated | truncated)
    return returns, won


def check_fair(policy: Policy, task: SuiteTask) -> None:
    """Raise ValueError if the policy asks to see anything but the task's observation."""
    if policy.privileged:
        raise ValueError("its policy reads the environment, and may read only the observation")
    levels = held_out(task, "test")
    asked, shown = observation_of(policy, levels), observation_of(Policy(), levels)
    for name in _WHAT_IS_SEEN:
        if asked.get(name) != shown.get(name):
            raise ValueError(
                f"its policy asks for {name}={asked.get(name)!r}, "
                f"but {task.name} shows {name}={shown.get(name)!r}"
            )
