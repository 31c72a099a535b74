"""The built-in `q-learning`: a table with a row for each observation. It needs no torch."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import Actions, Policy
from numpy.typing import NDArray

from crossing_training.learners.settings import first_env_seed, settings_for, tenths


class ObservationTable(Policy):
    """Acts greedily on a table of action values. An observation that it never saw is worth 0."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: defaultdict[bytes, list[float]] = defaultdict(lambda: [0.0] * 4)

    def q_values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The value of each action, with shape (n, 4)."""
        return np.array([self.rows.get(key, [0.0] * 4) for key in _keys(observations)])

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each observation in a batch."""
        return np.asarray(self.q_values(observations).argmax(axis=1), np.int64)


def learn_table(
    env_id: str, steps: int, gamma: float, seed: int, **changes: Any
) -> Iterator[tuple[int, Policy]]:
    """Q-learning, which yields (steps done, policy) after each tenth of the budget.

    The learning rate falls to 0 over the budget, and epsilon from 1 to its final value. `changes`
    replace the settings of `settings_for`.
    """
    settings, policy = settings_for("q-learning", env_id, changes), ObservationTable()
    rng, count = np.random.default_rng(seed), settings["n_envs"]
    envs = gymnasium.make_vec(env_id, count)
    rows = [policy.rows[key] for key in _keys(envs.reset(seed=first_env_seed(seed))[0])]
    done, real = 0, np.ones(count, np.bool_)
    for target in tenths(steps, count):
        while done + count <= target:
            rate = settings["learning_rate"] * (1 - done / steps)
            epsilon = 1 - (1 - settings["final_epsilon"]) * done / steps
            exploring = rng.random(count) < epsilon
            actions = np.where(exploring, rng.integers(4, size=count), np.argmax(rows, axis=1))
            observations, rewards, terminated, truncated, _ = envs.step(actions)
            next_rows = [policy.rows[key] for key in _keys(observations)]
            # The step after an ending only resets. A time-out is no ending of the game, so its
            # last observation still counts.
            for index in np.flatnonzero(real).tolist():
                later = 0.0 if terminated[index] else gamma * max(next_rows[index])
                row, action = rows[index], actions[index]
                row[action] += rate * (float(rewards[index]) + later - row[action])
                done += 1
            rows, real = next_rows, ~(terminated | truncated)
        yield done, policy
    envs.close()


def _keys(observations: NDArray[Any]) -> list[bytes]:
    # Planes hold only 0 and 1, so a bit for each value keeps a large table small.
    return [row.tobytes() for row in np.packbits(observations != 0, axis=1)]
