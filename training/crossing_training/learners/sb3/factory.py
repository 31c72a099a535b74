"""`make_vec_env`, which can be imported without SB3 and says what is missing."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env.registration import id_options, resolve_id
from crossing_env.settings import spells_out_options

if TYPE_CHECKING:
    from crossing_training.learners.sb3.vec_env import CrossingVecEnv

_SB3_ONLY = ("wrapper_class", "wrapper_kwargs", "vec_env_cls", "vec_env_kwargs", "monitor_kwargs")


@spells_out_options
def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    start_index: int = 0,
    monitor_dir: str | os.PathLike[str] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    max_episode_steps: int | None = None,
    num_threads: int = 1,
    **options: Any,
) -> "CrossingVecEnv":
    """The compiled batch as an SB3 `VecEnv`. It takes the environment's options too.

    Args:
        env_id: An id, or a short name such as `medium`.
        n_envs: How many environments there are.
        seed: The next `reset` gives environment i the seed `seed + start_index + i`.
        start_index: An offset that is added to every seed.
        monitor_dir: A folder to log episodes in, as SB3's `Monitor` does.
        env_kwargs: Environment options, as a mapping.
        max_episode_steps: Gymnasium's name for `max_steps`. If both are set, the lower holds.
        num_threads: The threads that share each step.
    """
    require_extra("train", "make_vec_env", only="stable_baselines3")
    from crossing_training.learners.sb3.vec_env import CrossingVecEnv

    for name in _SB3_ONLY:
        if options.pop(name, None) is not None:
            raise ValueError(
                f"the compiled batch has no single environments for {name} to act on: "
                "use stable_baselines3.common.env_util.make_vec_env for that"
            )
    options |= {"max_episode_steps": max_episode_steps} if max_episode_steps is not None else {}
    options |= {"num_threads": num_threads} if num_threads != 1 else {}
    for name in options.keys() & (env_kwargs or {}).keys():
        raise ValueError(f"{name} is given both as a keyword and in env_kwargs")
    # SB3's own function has this render mode by default, and VecVideoRecorder counts on it.
    merged = {"render_mode": "rgb_array", **id_options(env_id), **(env_kwargs or {}), **options}
    venv = CrossingVecEnv(n_envs, monitor_dir=monitor_dir, **merged)
    venv.spec = replace(gymnasium.spec(resolve_id(env_id)), kwargs=merged)
    if seed is not None:
        venv.seed(check.integer("seed", seed, 0) + check.integer("start_index", start_index, 0))
    return venv
