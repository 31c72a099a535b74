"""Registering an id, finding one by its short name, and the six ids of the presets."""

import copy
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium

from crossing_env._support import validation as check

_OPTIONS: dict[str, dict[str, Any]] = {}


def register(env_id: str, reward_threshold: float | None = None, **options: Any) -> str:
    """Make `Crossing/NAME-v0` stand for these options, in every kind of environment."""
    _OPTIONS[env_id] = {"base_preset": "medium", **options}
    if env_id not in gymnasium.registry:
        gymnasium.register(
            env_id,
            entry_point="crossing_env:CrossingEnv",
            vector_entry_point="crossing_env:CrossingVectorEnv",
            reward_threshold=reward_threshold,
            # A spec that has no dtype at all was stored when planes were int8.
            kwargs={"dtype": None} | copy.deepcopy(_OPTIONS[env_id]),
        )
    return env_id


# Each reward threshold is a mean return that the oracle reaches, and that takes winning about
# 95% of the levels in close to par steps.
ENV_IDS = (
    register("Crossing/Easy-v0", 1.75, base_preset="easy"),
    register("Crossing/Medium-v0", 1.75, base_preset="medium"),
    register("Crossing/Hard-v0", 1.7, base_preset="hard"),
    register("Crossing/Expert-v0", 1.6, base_preset="expert"),
    register("Crossing/Classic-v0", 1.8, base_preset="classic"),
    register(
        "Crossing/Tabular-v0", 0.95, base_preset="tabular", obs_type="state", rewards="sparse"
    ),
)
"""The ids of the four generated presets and the two fixed lists."""


def is_built_in(env_id: str) -> bool:
    """Whether this package registered exactly this id."""
    return env_id in _OPTIONS


def resolve_id(name: str) -> str:
    """The id for `medium`, `Crossing/Medium-v0` or `crossing_env:Crossing/Medium-v0`, any case."""
    module, _, wanted = str(name).strip().rpartition(":")
    if wanted.startswith("Crossing/") and module.isidentifier() and find_spec(module):
        import_module(module)  # As in Gymnasium, the module may register the id.
    elif module.lower() != "crossing_env":
        wanted = str(name).strip()
    wanted = wanted.lower()
    for env_id in _OPTIONS:
        if wanted in (_shortened(env_id), env_id.lower(), f"{_shortened(env_id)}-v0"):
            return env_id
    raise ValueError(check.unknown("environment", name, list(map(_shortened, ENV_IDS))))


def short_name(env_id: str) -> str:
    """`medium` for `Crossing/Medium-v0`."""
    return _shortened(resolve_id(env_id))


def id_options(env_id: str) -> dict[str, Any]:
    """The options that an id stands for."""
    return copy.deepcopy(_OPTIONS[resolve_id(env_id)])


def _shortened(env_id: str) -> str:
    return env_id.removeprefix("Crossing/").removesuffix("-v0").lower()
