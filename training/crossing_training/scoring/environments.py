"""An environment as training, benchmarks and commands name it: an id and some options."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import gymnasium

from crossing_env.common.specs import plain
from crossing_env.levels import Level, load_levels
from crossing_env.observations import OBSERVATION_OPTIONS
from crossing_env.registration import id_options, resolve_id

OWN_LEVELS_ID = "Crossing/Medium-v0"
"""The id whose defaults apply to a user's own levels."""
_IMPORTED_ID = re.compile(r"(?!crossing_env:)[\w.]{2,}(?<!\.py):[\w/.-]+")


def merge_options(options: Mapping[str, Any] | None, /, **arguments: Any) -> dict[str, Any]:
    """The options, with each argument that is not None. Neither may quietly overrule the other."""
    merged = dict(options or {})
    for name, value in arguments.items():
        if value is not None and merged.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice, as {value!r} and as {merged[name]!r}")
    return merged


def is_own_id(name: Any) -> bool:
    """Whether this is an id that a user registered, as `module:Name-v0` or `Name-v0`."""
    if not isinstance(name, str) or os.path.exists(name):  # noqa: PTH110 - this one never raises
        return False
    try:
        resolve_id(name)
    except ValueError:
        return name in gymnasium.registry or bool(_IMPORTED_ID.fullmatch(name))
    return False


def named_environment(
    name: Any, options: Mapping[str, Any] | None = None
) -> tuple[str, dict[str, Any]]:
    """The id for `medium`, an id, a Level, its file or a folder; and the options to go with it."""
    if isinstance(name, Level):
        return OWN_LEVELS_ID, merge_options(options, levels=[name])
    if not isinstance(name, str | os.PathLike):
        raise ValueError(
            f"name the environment, as in 'medium', and give its options in env_options: "
            f"a {type(name).__name__} cannot be used"
        )
    if is_own_id(name):
        raise ValueError(
            f"{name} has no levels and no answer key, which this needs. "
            "train, sweep, bench, watch and check take a registered GameEnv"
        )
    try:
        return resolve_id(os.fspath(name)), merge_options(options)
    except ValueError:
        if not os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111 - these never raise
            if any(mark in os.fspath(name) for mark in (".", os.sep)) and "-v" not in str(name):
                raise ValueError(
                    f"{os.fspath(name)}: there is no such level file or folder"
                ) from None
            raise
    return OWN_LEVELS_ID, merge_options(options, levels=os.fspath(name))


def played_preset(env_id: str, options: Mapping[str, Any]) -> str:
    """The id, or the preset that the options name in its place."""
    return preset if isinstance(preset := options.get("preset"), str) else env_id


def full_options(env_id: str, *layers: Mapping[str, Any]) -> dict[str, Any]:
    """The constructor's keywords for an id, with each layer of options over the one before."""
    merged = id_options(env_id)
    for layer in layers:
        merged |= layer
    return merged


def without_observation(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that decide the game itself."""
    return {name: value for name, value in options.items() if name not in OBSERVATION_OPTIONS}


def portable(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as plain JSON values. Levels become their text, so that no file is needed."""
    given = {name: value for name, value in options.items() if value is not None}
    if "levels" in given:
        given["levels"] = load_levels(given["levels"])
    for name in ("preset", "rewards"):  # TOML has no null, and a missing field has its default.
        if is_dataclass(value := given.get(name)):
            given[name] = {key: part for key, part in vars(value).items() if part is not None}
    try:
        return dict(json.loads(json.dumps(plain(given))))
    except TypeError as error:
        raise ValueError(f"an option cannot be written as JSON: {error}") from None
