"""The built-in `q-learning`: a table with a row for each observation. It needs no torch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from crossing_agents.policy import Actions, Policy
from numpy.typing import NDArray

from crossing_training.learners.recipes import plain_recipe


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
    """Q-learning, which yields (steps done, policy) after each step of its batch.

    The learning rate falls to 0 over the budget, and epsilon from 1 to its final value. `changes`
    replace the settings in recipes/suite.toml.
    """
    recipe, policy = plain_recipe("q-learning", env_id, steps, gamma, changes), ObservationTable()
    rng, count, settings = np.random.default_rng(seed), recipe.n_envs, recipe.hyperparameters
    envs = gymnasium.make_vec(env_id, count)
    # Environment i gets seed + i, so different runs' seeds are kept far apart.
    rows = [policy.rows[key] for key in _keys(envs.reset(seed=seed * 2**20)[0])]
    done, real = 0, np.ones(count, np.bool_)
    while done + count <= max(steps // count, 1) * count:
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
    # A digest in place of each observation keeps a large table small.
    rows = np.ascontiguousarray(observations, np.float32).reshape(len(observations), -1)
    return [hashlib.blake2b(row.data, digest_size=12).digest() for row in rows]
