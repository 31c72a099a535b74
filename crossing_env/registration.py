"""The environment ids."""

from typing import Any

import gymnasium

from crossing_env import _validation as check

# Each reward threshold is a mean return that the oracle reaches, and that takes winning about
# 95% of the levels in close to par steps.
_THRESHOLDS = {
    "easy": 1.75,
    "medium": 1.75,
    "hard": 1.7,
    "expert": 1.6,
    "classic": 1.8,
    "tabular": 0.95,
}
_OPTIONS: dict[str, dict[str, Any]] = {"tabular": {"obs_type": "state", "rewards": "sparse"}}

_IDS = {name: f"Crossing/{name.capitalize()}-v0" for name in _THRESHOLDS}

ENV_IDS = tuple(_IDS.values())
"""Every registered id."""


def resolve_id(name: str) -> str:
    """The id for `medium`, `Crossing/Medium-v0` or `crossing_env:Crossing/Medium-v0`, any case."""
    wanted = str(name).strip().lower().removeprefix("crossing_env:")
    for short, env_id in _IDS.items():
        if wanted in (short, env_id.lower(), f"{short}-v0"):
            return env_id
    raise ValueError(check.unknown("environment", name, _IDS))


def short_name(env_id: str) -> str:
    """`medium` for `Crossing/Medium-v0`."""
    return next(short for short, known in _IDS.items() if known == resolve_id(env_id))


def id_options(env_id: str) -> dict[str, Any]:
    """The options that an id stands for."""
    name = short_name(env_id)
    return {"base_preset": name, **_OPTIONS.get(name, {})}


for _name, _id in _IDS.items():
    if _id not in gymnasium.registry:
        gymnasium.register(
            _id,
            entry_point="crossing_env:CrossingEnv",
            vector_entry_point="crossing_env:CrossingVectorEnv",
            reward_threshold=_THRESHOLDS[_name],
            kwargs=id_options(_id),
        )
