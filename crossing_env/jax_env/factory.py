"""From the usual options to a gymnax environment. The single environment checks them first."""

from typing import Any

from crossing_env._support import validation as check
from crossing_env.env import CrossingEnv
from crossing_env.jax_env.environment import CrossingJaxEnv, EnvParams
from crossing_env.jax_env.pool import LARGEST_COUNT, build_pool
from crossing_env.jax_env.timetable import LONGEST_LOOKAHEAD, View
from crossing_env.registration import id_options, resolve_id

GENERATED_LEVELS = 10_000

_MOST_LEVELS = 1_000_000
_OPTIONS = (
    *("preset", "split", "start_level", "levels"),
    *("obs_type", "view_radius", "lookahead", "flatten", "dtype"),
    *("rewards", "slip", "max_steps"),
)


def make(
    name: str, num_levels: int | None = None, **options: Any
) -> tuple[CrossingJaxEnv, EnvParams]:
    """`(env, params)`, as `gymnax.make` returns them.

    Args:
        name: An id, or a short name such as `medium`.
        num_levels: The size of the pool, from `start_level`. By default it holds 10,000 generated
            levels, or all of a fixed list.
        **options: The single environment's.

    Raises:
        ValueError: For what has no JAX form, such as the `rgb` observation.
    """
    check.known_keys("option of the JAX environment", options, _OPTIONS)
    if num_levels is not None:
        options["num_levels"] = num_levels
    single = CrossingEnv(**id_options(name) | options)
    settings = single.options
    view = _view(settings, single.observation_space.shape or ())
    pool, longest = build_pool(single, _level_numbers(settings), view)
    params = EnvParams(
        max_steps_in_episode=longest, slip=settings["slip"], pool=pool, layout=view.layout
    )
    return CrossingJaxEnv(resolve_id(name), view, params), params


def _view(settings: dict[str, Any], shape: tuple[int, ...]) -> View:
    if (obs_type := settings["obs_type"]) not in ("local", "board"):
        raise ValueError(
            f'the JAX environment has no {obs_type} observation: set obs_type="local" or "board"'
        )
    name = "lookahead of the JAX environment"
    lookahead = check.integer(name, settings["lookahead"], 0, LONGEST_LOOKAHEAD)
    radius = settings["view_radius"] if obs_type == "local" else None
    return View(shape, settings["dtype"], lookahead, radius)


def _level_numbers(settings: dict[str, Any]) -> range:
    first, fixed = settings["start_level"], settings["levels"]
    count = settings["num_levels"] or (len(fixed) - first if fixed else GENERATED_LEVELS)
    check.integer("num_levels of the JAX environment", count, 1, _MOST_LEVELS)
    check.integer("start_level of the JAX environment", first, 0, LARGEST_COUNT - count)
    return range(first, first + count)
