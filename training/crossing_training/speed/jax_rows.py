"""The JAX environment beside gymnax's Freeway, each in the same compiled loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crossing_training.speed.timing import Row, Workload, compare, timed
from crossing_training.speed.workloads import MEDIUM

_COUNT = 1024
_STEPS_IN_A_SCAN = 64


def jax_rows(seconds: float) -> Iterator[Row]:
    """The row for JAX's default device. This needs the `jax` extra."""
    import gymnax
    import jax

    from crossing_env import jax_env

    ours, theirs = scanning(*jax_env.make(MEDIUM)), scanning(*gymnax.make("Freeway-MinAtar"))
    work = f"Medium in JAX ({jax.default_backend()}), 10,000 levels"
    yield compare(work, ours, "gymnax Freeway-MinAtar", theirs, seconds, 5)


def scanning(env: Any, params: Any, count: int = _COUNT) -> Workload:
    """Random play by `rollout`, which goes on from where its last call ended."""
    import jax

    keys = jax.random.split(jax.random.key(0), count)
    observations, states = jax.vmap(env.reset, (0, None))(keys, params)
    carry, advance = (observations, states, jax.random.key(1)), jax.jit(rollout, static_argnums=0)
    drawn = np.random.default_rng(0).integers(env.num_actions, size=(_STEPS_IN_A_SCAN, count))
    actions = jax.device_put(drawn)

    def run() -> None:
        nonlocal carry
        carry, _ = jax.block_until_ready(advance(env, params, carry, actions))

    return timed(drawn.size, run)


def rollout(env: Any, params: Any, carry: Any, actions: Any) -> tuple[Any, Any]:
    """A scan of the public `step` over (steps, environments) actions, with its resets.

    `carry` is (observations, states, key), and each step gives (rewards, terminated, truncated).
    XLA drops work whose result is unused, so the observations are carried, as a learner carries
    them: that makes every step write them in full.
    """
    import jax

    def step(carry: Any, moves: Any) -> tuple[Any, Any]:
        _, states, key = carry
        key, used = jax.random.split(key)
        keys = jax.random.split(used, len(moves))
        observations, states, *outcome, _ = jax.vmap(env.step, (0, 0, 0, None))(
            keys, states, moves, params
        )
        return (observations, states, key), outcome

    result: tuple[Any, Any] = jax.lax.scan(step, carry, actions)
    return result
