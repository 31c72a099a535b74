"""Solved levels as JAX arrays. The levels and their pars come from the single environment."""

from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from crossing_env.env import CrossingEnv
from crossing_env.jax_env.timetable import View
from crossing_env.rewards import Rewards

LARGEST_COUNT = 2**31 - 1

OUTCOMES = ((-1, "running"), (0, "running"), (1, "running"), (1, "won"), (0, "lost"))
"""Everything that a step can come to, as (row change, status), in the order of `Pool.rewards`."""
WON, LOST = 3, 4


class Pool(NamedTuple):
    """Index i of each array belongs to level number `start_level` + i."""

    start_level: jax.Array
    par: jax.Array
    width: jax.Array
    goal_row: jax.Array
    start_column: jax.Array
    period: jax.Array
    max_steps: jax.Array
    rewards: jax.Array
    timetable: jax.Array


def build_pool(single: CrossingEnv, numbers: range, view: View) -> tuple[Pool, int]:
    """The pool of the environment's levels with these numbers, and their longest step limit."""
    levels, pars, limits = [], [], []
    for number in numbers:
        pars.append(single.reset(options={"level": number})[1]["par"])
        levels.append(single.level)
        limits.append(min(single.max_steps, LARGEST_COUNT))
    rewards, longest = Rewards(**single.options["rewards"]), max(limits)
    worth = cache(lambda goal_row: [rewards.for_step(goal_row, *each) for each in OUTCOMES])
    pool = Pool(
        timetable=jnp.asarray(view.timetable(levels)),
        start_level=_integers(numbers.start),
        par=_integers(pars),
        width=_integers([level.width for level in levels]),
        goal_row=_integers([level.goal_row for level in levels]),
        start_column=_integers([level.start_column for level in levels]),
        period=_integers([level.period for level in levels]),
        # The longest limit is left to `max_steps_in_episode`, which gymnax's users may raise.
        max_steps=_integers([LARGEST_COUNT if limit == longest else limit for limit in limits]),
        rewards=jnp.asarray(np.array([worth(level.goal_row) for level in levels], np.float32)),
    )
    return pool, longest


def _integers(values: Any) -> jax.Array:
    return jnp.asarray(np.array(values, np.int32))
