"""Keeping an environment's spec fit for `EnvSpec.to_json`, which Minari and others rely on."""

import os
from enum import Enum
from typing import Any

from gymnasium.envs.registration import EnvSpec

from crossing_env.levels import Level


class PlainSpec:
    """Turns the Levels, paths and enums in the spec that `gymnasium.make` assigns into text."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """How the environment was made, if that was by its id."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec.kwargs = {name: _plain(value) for name, value in spec.kwargs.items()}
        self._spec = spec


def _plain(value: Any) -> Any:
    if isinstance(value, Level):
        return value.to_text()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Enum):
        return value.value
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
