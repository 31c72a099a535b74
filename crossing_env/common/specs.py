"""Keeping an environment's spec fit for `EnvSpec.to_json`, which Minari and others rely on."""

import os
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from enum import Enum
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from crossing_env._support.callers import callers_variables
from crossing_env.levels import Level
from crossing_env.settings import Settings


class PlainSpec:
    """Turns the options in the spec that `gymnasium.make` assigns into JSON's own values."""

    _settings: Settings
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """How the environment was made, if that was by its id."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec.kwargs = plain(spec.kwargs)
            # `make` keeps this argument for its TimeLimit, and leaves it out of the spec.
            for variables in callers_variables(gymnasium.make.__module__, "make"):
                self._settings.warn_of_idle_time_limit(variables.get("max_episode_steps"))
        self._spec = spec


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
