"""Every measurement, in groups."""

import statistics
import tracemalloc
from collections.abc import Callable, Iterable, Iterator

import gymnasium

from crossing_env._support.extras import MissingExtraError, is_installed, require_extra
from crossing_training.learners.sb3.factory import make_vec_env
from crossing_training.speed import peers, workloads
from crossing_training.speed.jax_rows import jax_rows
from crossing_training.speed.learning import learning_rows
from crossing_training.speed.startup import startup_rows
from crossing_training.speed.timing import Row, compare, limited, rates
from crossing_training.speed.workloads import MEDIUM, batch

_COUNT = 1024
_EXTRAS = {"learning": "train", "sb3": "train", "jax": "jax"}


def _batches(seconds: float) -> Iterator[Row]:
    yardstick = peers.cartpole(_COUNT)
    for work, ours, target in (
        ("Medium, fresh levels", batch(MEDIUM, _COUNT), 1.4),
        ("Medium, fresh levels, int8", batch(MEDIUM, _COUNT, dtype="int8"), 1.2),
        ("Hard, fresh levels", batch("Crossing/Hard-v0", _COUNT), 0.6),
        ("Expert, fresh levels", batch("Crossing/Expert-v0", _COUNT), None),
        ("Medium, num_levels=1000", batch(MEDIUM, _COUNT, num_levels=1000), None),
        (
            "Medium, num_levels=1000, int8",
            batch(MEDIUM, _COUNT, num_levels=1000, dtype="int8"),
            2.5,
        ),
        ("Medium, rgb", batch(MEDIUM, _COUNT, obs_type="rgb"), None),
    ):
        yield compare(work, ours, "vector CartPole", yardstick, seconds, target)
    work, small = "Medium, 64 environments", batch(MEDIUM, 64)
    yield compare(work, small, "vector CartPole at 64", peers.cartpole(64), seconds, 3)


def _peers(seconds: float) -> Iterator[Row]:
    if is_installed("pgx"):
        ours, theirs = batch(MEDIUM, _COUNT), peers.pgx_freeway(_COUNT)
        yield compare("Medium, beside a JAX game", ours, "pgx MinAtar Freeway", theirs, seconds)


def _scaling(seconds: float) -> Iterator[Row]:
    two, one = (batch(MEDIUM, 16_384, num_threads=threads) for threads in (2, 1))
    yield compare("16,384 environments, 2 threads", two, "1 thread", one, seconds, 1.6)
    large, smaller = batch(MEDIUM, 100_000), batch(MEDIUM, 10_000)
    yield compare("100,000 environments", large, "10,000", smaller, seconds, 0.5)
    tracemalloc.start()
    envs = gymnasium.make_vec(MEDIUM, 100_000)
    envs.reset(seed=0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    yield limited("state of each of 100,000", held / envs.num_envs, "bytes", 1024)


def _single(seconds: float) -> Iterator[Row]:
    cartpole = workloads.single(gymnasium.make("CartPole-v1"))
    work = 'One Medium environment, engine="compiled"'
    ours = workloads.single(gymnasium.make(MEDIUM, engine="compiled"))
    yield compare(work, ours, "CartPole", cartpole, seconds, 1.8)
    if is_installed("minatar"):
        yield compare(work, ours, "MinAtar Freeway", peers.minatar_freeway(), seconds, 1.5)
    ours = workloads.single(gymnasium.make(MEDIUM, engine="compiled", dtype="int8"))
    yield compare(f"{work}, int8", ours, "CartPole", cartpole, seconds, 1.8)
    work, ours = "One Medium environment, default engine", workloads.single(gymnasium.make(MEDIUM))
    yield compare(work, ours, "CartPole", cartpole, seconds)
    if is_installed("minigrid"):
        theirs = workloads.single(gymnasium.make(peers.MINIGRID))
        yield compare(work, ours, "Minigrid Dynamic-Obstacles", theirs, seconds, 5)
        env = gymnasium.make(MEDIUM, render_mode="rgb_array")
        frames = workloads.single(env, env.render), peers.minigrid_frames()
        work = "Medium rgb_array, 288x352"
        yield compare(work, frames[0], "Minigrid, 320x320", frames[1], seconds, 1, "frames/s")


def _sb3(seconds: float) -> Iterator[Row]:
    from stable_baselines3.common.vec_env import DummyVecEnv

    venvs = make_vec_env(MEDIUM, 256, seed=0), DummyVecEnv([lambda: gymnasium.make(MEDIUM)] * 256)
    for venv in venvs:
        venv.reset()
    ours, theirs = (workloads.stepping(venv.step, 4, 256) for venv in venvs)
    yield compare(
        "SB3 VecEnv, 256 environments", ours, "DummyVecEnv, a Python loop", theirs, seconds, 30
    )


def _in_the_loop(seconds: float) -> Iterator[Row]:
    plain, listed = batch(MEDIUM, _COUNT), batch(MEDIUM, _COUNT, num_levels=10_000)
    regret = batch(MEDIUM, _COUNT, report_regret=True)
    yield compare("The batch with report_regret", regret, "without", plain, seconds, 0.7)
    weighted = batch(MEDIUM, _COUNT, weighted=True, num_levels=10_000)
    yield compare("Weights over 10,000 levels", weighted, "uniform", listed, seconds, 0.7)


def _answer_key(seconds: float) -> Iterator[Row]:
    for work, workload, unit in (
        ("Q* of Medium levels, slip 0", workloads.solving(0.0), "levels/s"),
        ("Q* of Medium levels, slip 0.1", workloads.solving(0.1), "levels/s"),
        ("Q* of stored states of optimal play", workloads.labelling(), "labels/s"),
    ):
        yield Row(work, statistics.median(rates([workload], seconds)[0]), unit)


GROUPS: dict[str, Callable[[float], Iterable[Row]]] = {
    "learning": learning_rows,
    "single": _single,
    "batch": _batches,
    "scaling": _scaling,
    "answer-key": _answer_key,
    "in-the-loop": _in_the_loop,
    "sb3": _sb3,
    "startup": lambda _: startup_rows(),
    "peers": _peers,  # These two come last, since JAX keeps threads running.
    "jax": jax_rows,
}


def obstacle(group: str) -> str | None:
    """Why this group cannot be measured here, or None if it can."""
    try:
        if group in _EXTRAS:
            require_extra(_EXTRAS[group], f"the group {group}")
    except MissingExtraError as error:
        return str(error)
    return None
