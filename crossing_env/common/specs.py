"""The spec that `gymnasium.make` assigns: what it asks of an environment, and what it records."""

import os
import sys
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from enum import Enum
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from crossing_env.levels import Level
from crossing_env.registration.ids import is_built_in
from crossing_env.settings import Settings


class FollowsSpec:
    """Tells an environment the `max_episode_steps` that `gymnasium.make` keeps from it."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """How the environment was made, if that was by its id."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec
        if spec is None:
            return
        # `make` gives the limit only to its TimeLimit wrapper, which can shorten an episode but
        # not lengthen it. Its local variables are the one place to learn the limit from.
        caller = sys._getframe(1)
        in_gymnasium = caller.f_globals.get("__name__") == EnvSpec.__module__
        if in_gymnasium and caller.f_code.co_name == "make":
            limit, stored = caller.f_locals["max_episode_steps"], caller.f_locals["env_spec"]
            if limit != -1:
                spec.max_episode_steps = stored.max_episode_steps if limit is None else limit
            self._follow(spec, limit_is_stored=limit is None)
        self._record(spec)

    def _follow(self, spec: EnvSpec, limit_is_stored: bool) -> None:
        """Take on what `make` was asked for. No episode has begun."""

    def _record(self, spec: EnvSpec) -> None:
        """Complete the spec, so that it makes this same environment in any later release."""


class PlainSpec(FollowsSpec):
    """Keeps the spec fit for `EnvSpec.to_json`, which Minari and others rely on."""

    _settings: Settings

    def _record(self, spec: EnvSpec) -> None:
        spec.kwargs = plain(spec.kwargs)
        if is_built_in(spec.id):  # Another id's entry point may take no dtype.
            spec.kwargs["dtype"] = self._settings.encoder.options.get("dtype")


def plain(value: Any) -> Any:
    """An option, or a mapping of them, in JSON's own types. A level becomes its text."""
    if isinstance(value, Level):
        return value.to_text()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {name: plain(part) for name, part in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
