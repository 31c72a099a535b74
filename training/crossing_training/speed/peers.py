"""Other environments, each an optional package that is driven through its public interface."""

from collections.abc import Iterator
from typing import Any

import gymnasium

from crossing_env._support.extras import is_installed
from crossing_training.speed import workloads
from crossing_training.speed.timing import Workload, timed

MINIGRID = "minigrid:MiniGrid-Dynamic-Obstacles-8x8-v0"


def cartpole(count: int) -> Workload:
    """Gymnasium's native vector CartPole, the yardstick."""
    return workloads.batch("CartPole-v1", count, vectorization_mode="vector_entry_point")


def minigrid_frames() -> Workload:
    """Minigrid's `rgb_array` frames, at 320 x 320 pixels."""
    env = gymnasium.make(MINIGRID, render_mode="rgb_array", tile_size=40)
    return workloads.single(env, env.render)


def batched_peers(count: int) -> Iterator[tuple[str, Workload]]:
    """The installed peers, each as a batch."""
    if is_installed("pgx"):
        yield "pgx MinAtar Freeway", _pgx_freeway(count)
    if is_installed("minatar"):
        yield "MinAtar Freeway, a Python loop", minatar_freeway(count)
    if is_installed("minigrid"):
        envs = gymnasium.make_vec(MINIGRID, count, vectorization_mode="sync")
        envs.reset(seed=0)
        actions = workloads.random_actions(3, count)
        yield (
            "Minigrid Dynamic-Obstacles, a Python loop",
            timed(count, lambda: envs.step(actions()[0])),
        )


def minatar_freeway(count: int) -> Workload:
    """MinAtar's own interface, in a loop, with an observation on every step."""
    from minatar import Environment

    games = [Environment("freeway") for _ in range(count)]

    def step(actions: Any) -> None:
        for game, action in zip(games, actions.tolist(), strict=True):
            if game.act(action)[1]:
                game.reset()
            game.state()

    return workloads.stepping(step, games[0].num_actions(), count)


def _pgx_freeway(count: int) -> Workload:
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
