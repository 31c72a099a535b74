"""Making the environment, and reading what decides which checks apply to it."""

import inspect
import pickle
import random
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import DependencyNotInstalled, DeprecatedEnv, UnregisteredEnv
from gymnasium.utils import EzPickle

from crossing_env.checks.exploration import generator_states, is_ours, raised
from crossing_env.checks.faults import HELPERS, IMPORTS, Fault
from crossing_env.checks.trajectories import snapshot

_BAD_CALL = "unexpected keyword|missing . required|is not callable|must be callable"


@dataclass(frozen=True)
class Traits:
    ours: bool
    has_batch: bool
    restarts_when_copied: bool
    nondeterministic: bool
    normalises: bool
    drawn: list[str]  # For each render mode, the lines that make the environment in it.
    source: str  # Lines that define `make_env` again, if any can.


def id_source(env_id: str, options: dict[str, Any]) -> str:
    """Lines that define `make_env` and `make_batch` for an id."""
    given = f"{env_id!r}, **{options!r}" if options else repr(env_id)
    make_env, make_batch = (f"partial(gymnasium.{make}, {given})" for make in ("make", "make_vec"))
    return f"make_env = {make_env}\nmake_batch = {make_batch}"


def load(source: str, factories: dict[str, Any], specs: dict[str, bytes]) -> dict[str, Any]:
    """The names that experiments run among: helpers, what `source` defines, and `factories`."""
    for env_id in specs.keys() - gymnasium.registry.keys():  # The caller's own registrations.
        with suppress(Exception):
            gymnasium.registry[env_id] = pickle.loads(specs[env_id])
    names: dict[str, Any] = {}
    exec("\n".join([*IMPORTS.values(), *HELPERS.values(), source]), names)
    # A snapshot is faster than a deep copy, and takes an info that holds any object.
    names.update(factories, factories=factories, deepcopy=snapshot)
    return names


def describe(names: dict[str, Any]) -> Traits | str:
    """The environment's traits, or what its constructor raised. A mistake in its name is raised."""
    make_env = names["make_env"]
    try:
        env = make_env()
        if not isinstance(env, gymnasium.Env):
            raise TypeError(
                f"it must be callable and give a gymnasium.Env, not {type(env).__name__}"
            )
    except (Exception, SystemExit) as error:
        missing = ImportError | DependencyNotInstalled | DeprecatedEnv | UnregisteredEnv
        mistaken = isinstance(error, missing) or re.search(_BAD_CALL, str(error))
        if mistaken and "make_env" not in names["factories"]:
            raise
        return raised(error)
    with suppress(Exception):
        env.close()
    spec = env.unwrapped.spec
    has_entry_point = "make_batch" in names and spec is not None and bool(spec.vector_entry_point)
    return Traits(
        ours=is_ours(env),
        has_batch=has_entry_point or "make_batch" in names["factories"],
        restarts_when_copied=isinstance(env.unwrapped, EzPickle),
        nondeterministic=spec is not None and spec.nondeterministic,
        normalises=env.has_wrapper_attr("update_running_mean"),
        drawn=_ways_to_draw(env, make_env),
        source=_source(env, make_env),
    )


def _ways_to_draw(env: Any, make_env: Any) -> list[str]:
    modes = [env.render_mode] if env.render_mode else env.metadata.get("render_modes") or ()
    lines = "    env = make_env()\n    env.unwrapped.render_mode = {!r}\n    return env"
    with suppress(TypeError, ValueError):
        inspect.signature(make_env).bind(render_mode=None)
        lines = "    return make_env(render_mode={!r})"
    lines = "    return make_env()" if env.render_mode else lines
    return [lines.format(mode) for mode in modes if mode and "human" not in mode]


def _source(env: Any, make_env: Any) -> str:
    name = getattr(make_env, "__qualname__", "")
    if name.isidentifier() and make_env.__module__ != "__main__":
        return f"from {make_env.__module__} import {name} as make_env"
    with suppress(Exception):
        if env.spec.to_json() and not env.spec.additional_wrappers:
            package = type(env.unwrapped).__module__.partition(".")[0]
            options = {**env.spec.kwargs, "max_episode_steps": env.spec.max_episode_steps}
            return id_source(f"{package}:{env.spec.id}", options)
    return "# Define make_env here, as the function that was checked."


def constructor_fault(names: dict[str, Any], draws: bool) -> Fault | None:
    """The fault, if the constructor seeds a global generator or, with `draws`, uses one at all."""
    states = []
    for _ in range(2):
        np.random.random(), random.random()
        before = generator_states()
        with suppress(Exception):
            names["make_env"]().close()
        states.append(generator_states())
    for key, state in before.items():
        seeds = states[0].get(key) == states[1][key]
        if state != states[1][key] and (seeds or draws):
            observed = (
                f"The constructor {'seeded' if seeds else 'drew from'} {key[0]} global generator"
            )
            return Fault("constructor", observed, {"state": key[1]})
    return None
