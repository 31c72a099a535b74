"""The work that is timed. Actions are drawn beforehand, so only the environment is on the clock."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from crossing_env import CrossingVectorEnv, LevelTable, generate_level, q_values
from crossing_training.speed.timing import Workload, timed

MEDIUM = "Crossing/Medium-v0"

_STEPS_AT_ONCE = 20_000
# So many that the processor cannot learn their branches.
_ACTIONS_DRAWN = 1_000_000


def random_actions(choices: int, count: int) -> Callable[[], Any]:
    """A function that gives the next few batches of actions, round a long cycle."""
    calls = min(max(_STEPS_AT_ONCE // count, 2), 200)
    shape = (max(_ACTIONS_DRAWN // (calls * count), 4), calls, count)
    drawn = np.random.default_rng(0).integers(choices, size=shape)
    return itertools.cycle(drawn).__next__


def stepping(step: Callable[[Any], object], choices: int, count: int) -> Workload:
    """Random actions through a batch's `step`. An autoreset counts as a step."""
    upcoming = random_actions(choices, count)

    def run() -> tuple[float, float]:
        batches = list(upcoming())
        began = time.perf_counter()
        for actions in batches:
            _outputs = step(actions)  # Held, as a learner would hold them, until the next come.
        return len(batches) * count, time.perf_counter() - began

    return run


def batch(env_id: str, count: int, *, weighted: bool = False, **options: Any) -> Workload:
    """`make_vec(...).step` under random play; maybe with random weights for the levels."""
    envs: Any = gymnasium.make_vec(env_id, count, **options)
    if weighted:
        envs.set_level_weights(np.random.default_rng(0).random(options["num_levels"]))
    envs.reset(seed=0)
    space: Any = envs.single_action_space
    return stepping(envs.step, int(space.n), count)


def single(
    env: gymnasium.Env[Any, Any], after_step: Callable[[], object] | None = None
) -> Workload:
    """One environment under random play, resets included. With `after_step`, only that is timed."""
    space: Any = env.action_space
    upcoming = random_actions(int(space.n), 1)
    env.reset(seed=0)

    def run() -> tuple[float, float]:
        actions, inside = upcoming().ravel().tolist(), 0.0
        began = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if after_step is not None:
                inside += timed(1, after_step)()[1]
            if terminated or truncated:
                env.reset()
        return len(actions), inside or time.perf_counter() - began

    return run


def labelling() -> Workload:
    """Q* for about 20,000 stored states of optimal play on Medium."""
    envs, rows = CrossingVectorEnv(256), []
    envs.reset(seed=0)
    for _ in range(80):
        rows.append(envs.get_state_array())
        envs.step(envs.optimal_actions().argmax(axis=1))
    states = np.concatenate(rows)
    return timed(len(states), lambda: q_values(states))


def solving(slip: float) -> Workload:
    """Q* of one fresh Medium level after another, its table included."""
    numbers = itertools.count()
    return timed(
        1, lambda: LevelTable(generate_level("medium", next(numbers)), slip=slip).q_values()
    )
