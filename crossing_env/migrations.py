"""Opening the pickles of earlier releases: their modules' names and their objects' attributes.

Importing the package imports this, so it looks up today's classes only when a pickle needs them.
"""

import sys
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np

Attributes = dict[str, Any]
_MOVED = {"options": "migrations", "state": "levels.state", "checks.suite": "checks.runner"}


def _moved_class(module: str, name: str) -> Any:
    if not name[:1].isupper():  # Tools that look through every module must not load it.
        raise AttributeError(name)
    return resolve_name(f"crossing_env.{module}:{name}")


for old, new in _MOVED.items():
    module = sys.modules.setdefault(name := f"crossing_env.{old}", ModuleType(name))
    vars(module)["__getattr__"] = partial(_moved_class, new)


class Options:
    """What `Settings` once was. It turns into that as it is unpickled."""

    def __setstate__(self, old: Attributes) -> None:
        today = resolve_name("crossing_env.settings")
        encoder, playlist, theme = old["encoder"], old["playlist"], old["theme"]
        options = {**today.DEFAULTS, **vars(encoder), "obs_type": encoder.obs_type}
        options |= {"theme": theme, "dtype": "int8"}
        vars(self).update(
            playlist=playlist,
            encoder=resolve_name("crossing_env.observations:make_encoder")(options, playlist),
            dynamics=today.Dynamics(old["rewards"], old["slip"], old["max_steps"]),
            render_mode=old["render_mode"],
            theme=theme,
        )
        self.__class__ = today.Settings


def environment(state: Attributes) -> Attributes:
    """Today's attributes of a single environment, or of either batch."""
    state = dict(state)
    if "_setup" in state:
        state["_settings"] = state.pop("_setup")
    if "_engine" not in state:  # A single environment once held its engine's attributes itself.
        engine = resolve_name("crossing_env.env.model_engine:ModelEngine")(state["_settings"])
        for name in ("_key", "_draws", "_slips", "_number", "_par", "_result", "_steps"):
            vars(engine)[name] = state.pop(name, None)
        for name in ("begun", "game", "level", "max_steps"):
            vars(engine)[name] = state.pop(f"_{name}", None)
        engine._return = 0.0
        state["_engine"] = engine
    # A batch's engine may have changed its settings in `batch`.
    return state | {"_settings": getattr(state["_engine"], "settings", state["_settings"])}


def batch(state: Attributes) -> Attributes:
    """Today's attributes of a batch's engine."""
    state = {"_long_seeds": {}, "_best_returns": np.zeros(0), **state}
    settings = state.pop("options", None) or state["settings"]
    # `max_episode_steps` was once kept apart from `max_steps`, and could only lower it.
    if (limit := state.pop("_step_cap", sys.maxsize)) < settings.longest_episode:
        settings = replace(settings, dynamics=replace(settings.dynamics, max_steps=limit))
    return state | {"settings": settings}
