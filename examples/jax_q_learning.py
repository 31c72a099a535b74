"""Linear Q-learning inside `jax.jit`, as a learner: `crossing probe examples/jax_q_learning.py`.

It needs the `jax` extra. The probes' ids work with `jax_env.make`, and policies get NumPy arrays.
"""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from crossing_env import jax_env

NUM_ENVS, EPSILON, LEARNING_RATE = 8, 0.5, 1.0


class Greedy:
    def __init__(self, weights: jax.Array) -> None:
        self.weights = np.asarray(weights)

    def q_values(self, observations: Any) -> Any:
        return observations @ self.weights

    def predict(self, observations: Any) -> Any:
        return self.q_values(observations).argmax(axis=-1)


@cache  # Compiling takes far longer than training, so do it once for each id and budget.
def trainer(env_id: str, rounds: int) -> Any:
    env, params = jax_env.make(env_id)
    reset = jax.vmap(env.reset, in_axes=(0, None))
    step = jax.vmap(env.step, in_axes=(0, 0, 0, None))

    def train(key: jax.Array, gamma: float) -> jax.Array:
        def update(carried: Any, inputs: Any) -> tuple[Any, None]:
            (weights, seen, states), (key, rate) = carried, inputs
            coin, die, *keys = jax.random.split(key, 2 + NUM_ENVS)
            q, exploring = seen @ weights, jax.random.uniform(coin, NUM_ENVS) < EPSILON
            actions = jnp.where(exploring, jax.random.randint(die, NUM_ENVS, 0, 4), q.argmax(1))
            shown, states, rewards, terminated, _, info = step(
                jnp.stack(keys), states, actions, params
            )
            # After an ending, `shown` belongs to the next episode.
            later = (info["final_observation"] @ weights).max(1)
            targets = rewards + gamma * ~terminated * later
            errors = (targets[:, None] - q) * jax.nn.one_hot(actions, 4)
            features = seen / jnp.maximum(seen.sum(1, keepdims=True), 1)
            return (weights + rate * features.T @ errors / NUM_ENVS, shown, states), None

        first, rest = jax.random.split(key)
        seen, states = reset(jax.random.split(first, NUM_ENVS), params)
        schedule = jax.random.split(rest, rounds), jnp.linspace(LEARNING_RATE, 0, rounds)
        return jax.lax.scan(update, (jnp.zeros((seen.shape[1], 4)), seen, states), schedule)[0][0]

    return jax.jit(train)


def learn(env_id: str, steps: int, gamma: float, seed: int) -> Greedy:
    return Greedy(trainer(env_id, max(steps // NUM_ENVS, 1))(jax.random.key(seed), gamma))
