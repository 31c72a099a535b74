"""Other environments, each an optional package that is driven through its public interface."""

from typing import Any

import gymnasium

from crossing_training.speed import workloads
from crossing_training.speed.timing import Workload

MINIGRID = "minigrid:MiniGrid-Dynamic-Obstacles-8x8-v0"


def cartpole(count: int) -> Workload:
    """Gymnasium's native vector CartPole, the yardstick."""
    return workloads.batch("CartPole-v1", count, vectorization_mode="vector_entry_point")


def minigrid_frames() -> Workload:
    """Minigrid's `rgb_array` frames, at 320 x 320 pixels."""
    env = gymnasium.make(MINIGRID, render_mode="rgb_array", tile_size=40)
    return workloads.single(env, env.render)


def minatar_freeway() -> Workload:
    """MinAtar's own interface, with an observation on every step."""
    from minatar import Environment

    game = Environment("freeway")

    def step(actions: Any) -> None:
        if game.act(actions.item())[1]:
            game.reset()
        game.state()

    return workloads.stepping(step, game.num_actions(), 1)


def pgx_freeway(count: int) -> Workload:
    """pgx's port of it, compiled and vectorised."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("minatar-freeway")
    advance = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit  # type: ignore[untyped-decorator, unused-ignore]
    def advance_all(state: Any, actions: Any, key: Any) -> tuple[Any, Any]:
        key, used = jax.random.split(key)
        return advance(state, actions, jax.random.split(used, count)), key

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, count))

    def step(actions: Any) -> None:
        nonlocal state, key
        state, key = advance_all(state, actions, key)
        state.observation.block_until_ready()

    return workloads.stepping(step, env.num_actions, count)
