"""The game as a gymnax environment."""

# The manual imports this module with flax mocked, where `EnvParams | None` cannot be evaluated.
from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array, lax

from crossing_env._support import validation as check
from crossing_env.actions import Action
from crossing_env.jax_env.pool import LARGEST_COUNT, LOST, WON, Pool
from crossing_env.jax_env.timetable import Place, View

Info = dict[str, Array]


@struct.dataclass
class EnvState(environment.EnvState):
    """Where an episode stands. `turn` counts the moves made, and `time` rejected ones too."""

    time: Array
    level: Array
    turn: Array
    row: Array
    column: Array


@struct.dataclass(kw_only=True)
class EnvParams(environment.EnvParams):
    """The step limit and the slip, which `replace` can change, and the levels."""

    max_steps_in_episode: int
    slip: float
    pool: Pool
    layout: str | None = struct.field(pytree_node=False, default=None)
    """The observation options that the pool was built for. It is static, so `jit` can check it."""


class CrossingJaxEnv(environment.Environment):
    """The game over a pool of levels. Build it with `make`."""

    def __init__(self, name: str, view: View, params: EnvParams) -> None:
        self._name, self._view, self._params = name, view, params

    @property
    def name(self) -> str:
        """The Gymnasium id."""
        return self._name

    @property
    def default_params(self) -> EnvParams:
        """The parameters that `make` returned."""
        return self._params

    @property
    def num_actions(self) -> int:
        """Four: up, down, left and right."""
        return len(Action)

    def action_space(self, params: EnvParams | None = None) -> spaces.Discrete:
        """The values of `crossing_env.Action`."""
        return spaces.Discrete(len(Action))

    def observation_space(self, params: EnvParams | None = None) -> spaces.Box:
        """Planes of 0 and 1."""
        return spaces.Box(0, 1, self._view.shape, jnp.dtype(self._view.dtype))

    def state_space(self, params: EnvParams | None = None) -> spaces.Dict:
        """Each field of the state is a whole number."""
        count = spaces.Discrete(LARGEST_COUNT)
        return spaces.Dict(dict.fromkeys(EnvState.__annotations__, count))

    def reset_env(self, key: Array, params: EnvParams) -> tuple[Array, EnvState]:
        """Begin on a level drawn uniformly from the pool."""
        state = _drawn_start(jax.random.bits(key, dtype=jnp.uint32), params.pool)
        return self.get_obs(state, params), state

    def reset_to_level(
        self, key: Array, level: Array | int, params: EnvParams | None = None
    ) -> tuple[Array, EnvState]:
        """Begin on the level with this number. Returns (observation, state), as `reset` does.

        A number outside the pool raises ValueError. A traced one cannot, and gives the nearest.
        """
        params = self._checked(params)
        first, count = params.pool.start_level, len(params.pool.par)
        if not any(isinstance(value, jax.core.Tracer) for value in (level, first)):
            name = "a level number of this pool"
            check.integer(name, jax.device_get(level), int(first), int(first) + count - 1)
        state = _start(jnp.clip(jnp.int32(level) - first, 0, count - 1), params.pool)
        return self.get_obs(state, params), state

    def step_env(
        self, key: Array, state: EnvState, action: Array | int, params: EnvParams
    ) -> tuple[Array, EnvState, Array, Array, Info]:
        """One step with no reset after it: (observation, state, reward, terminated, info)."""
        params, chance = self._checked(params), jax.random.bits(key, dtype=jnp.uint32)
        state, reward, terminated, info = _play(chance, state, action, params, self._view)
        return self.get_obs(state, params), state, reward, terminated, info

    @partial(jax.jit, static_argnames="self")
    def step(
        self, key: Array, state: EnvState, action: Array | int, params: EnvParams | None = None
    ) -> tuple[Array, EnvState, Array, Array, Array, Info]:
        """gymnax's step: (observation, state, reward, terminated, truncated, info).

        gymnax's own draws the next observation and a reset's, and keeps one. This picks the state
        first, and `final_observation` costs nothing inside a `jit` that does not read it.
        """
        params = self._checked(params)
        chance, draw = jax.random.bits(key, (2,), jnp.uint32)
        final, reward, terminated, info = _play(chance, state, action, params, self._view)
        truncated = _out_of_time(final, params) & ~terminated
        pick = partial(jnp.where, terminated | truncated)
        state = jax.tree.map(pick, _drawn_start(draw, params.pool), final)
        info["final_observation"] = self.get_obs(final, params)
        info |= {"terminated": terminated, "truncated": truncated}
        return self.get_obs(state, params), state, reward, terminated, truncated, info

    def get_obs(self, state: EnvState, params: EnvParams | None = None, key: Any = None) -> Array:
        """The observation of a state."""
        pool = self._checked(params).pool
        return self._view.observe(pool.timetable, _place(state, pool))

    def is_terminated(self, state: EnvState, params: EnvParams) -> Array:
        """Whether the player has won or crashed."""
        return jnp.logical_or(*_endings(state, self._checked(params).pool, self._view))

    def is_truncated(self, state: EnvState, params: EnvParams) -> Array:
        """Whether the steps have run out, with neither a win nor a crash."""
        return _out_of_time(state, params) & ~self.is_terminated(state, params)

    def _checked(self, params: EnvParams | None) -> EnvParams:
        """The default for None. Another view's timetable would be read at the wrong cells."""
        if params is None:
            return self._params
        if params.layout not in (None, self._view.layout):
            raise ValueError(
                f"these params were made with {params.layout}, but this environment has "
                f"{self._view.layout}: use the environment that came with them"
            )
        given, own = (choice.pool.timetable.shape[-2:] for choice in (params, self._params))
        if self._view.radius is None and given != own:
            raise ValueError(
                f"these params hold boards of shape {given}, but this environment observes "
                f"{own}: use the environment that came with them"
            )
        return params


def _start(index: Array, pool: Pool) -> EnvState:
    zero = jnp.zeros((), jnp.int32)
    return EnvState(zero, pool.start_level + index, zero, zero, pool.start_column[index])


def _drawn_start(bits: Array, pool: Pool) -> EnvState:
    return _start((bits % len(pool.par)).astype(jnp.int32), pool)


def _play(
    chance: Array, state: EnvState, action: Array | int, params: EnvParams, view: View
) -> tuple[EnvState, Array, Array, Info]:
    """One step. The high 24 of `chance`'s random bits decide on a slip, and the low 2 its way."""
    pool, index = params.pool, state.level - params.pool.start_level
    slipped = (chance >> 8).astype(jnp.float32) < params.slip * 2**24
    move = jnp.where(slipped, (chance & 3).astype(jnp.int32), jnp.int32(action))
    up = (move == Action.UP.value) & (state.row < pool.goal_row[index])
    down = (move == Action.DOWN.value) & (state.row > 0)
    left = (move == Action.LEFT.value) & (state.column > 0)
    right = (move == Action.RIGHT.value) & (state.column < pool.width[index] - 1)
    moved, row_change = up | down | left | right, up.astype(jnp.int32) - down
    row, column = state.row + row_change, state.column + right - left
    state = EnvState(state.time + 1, state.level, state.turn + moved, row, column)
    won, lost = _endings(state, pool, view)
    reward = pool.rewards[index, jnp.where(lost, LOST, jnp.where(won, WON, row_change + 1))]
    info = {
        "level": state.level,
        "par": pool.par[index],
        "turn": state.turn,
        "rejected": ~moved,
        "is_success": won,
        "discount": 1 - (won | lost).astype(jnp.float32),
    }
    return state, reward, won | lost, info


def _place(state: EnvState, pool: Pool) -> Place:
    index = state.level - pool.start_level
    return index, lax.rem(state.turn, pool.period[index]), state.row, state.column


def _endings(state: EnvState, pool: Pool, view: View) -> tuple[Array, Array]:
    """(won, lost)."""
    won = state.row == pool.goal_row[state.level - pool.start_level]
    return won, view.is_hit(pool.timetable, _place(state, pool))


def _out_of_time(state: EnvState, params: EnvParams) -> Array:
    own_limit = params.pool.max_steps[state.level - params.pool.start_level]
    return state.time >= jnp.minimum(params.max_steps_in_episode, own_limit)
