"""Reading recipe files, and laying settings over one another."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.reading import parse_toml, read_text
from crossing_env.registration import resolve_id, short_name
from crossing_env.settings import DEFAULTS
from crossing_training.learners.recipes.recipe import (
    HYPERPARAMETERS,
    RECIPE_KEYS,
    Recipe,
    algorithm_name,
)
from crossing_training.scoring.environments import merge_options

_SHIPPED = Path(__file__).parent
_NETWORK_KEYS = ("kind", "hidden", "channels", "layers", "lstm")
_SIZE_OPTIONS = ("view_radius", "lookahead", "flatten", "dtype")

# What word processors and web pages put in place of quotes, a minus and a space.
_PLAIN = str.maketrans("\u201c\u201d\u2018\u2019\u2212\u2013\u00a0", "\"\"''-- ", "\ufeff\u200b")


def load_recipe(
    env_id: str,
    algorithm: str | None = None,
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
) -> Recipe:
    """The shipped recipe for an id, under the user's file, then `settings` and `env_options`."""
    preset = short_name(env_id)
    own = {} if path is None else _merged(*_for_preset(_read(Path(path)), preset, os.fspath(path)))
    named = {
        algorithm_name(name)
        for name in (algorithm, own.get("algorithm"), (settings or {}).get("algorithm"))
        if name is not None
    }
    if len(named) > 1:
        raise ValueError(f"the recipe and the command disagree: {' or '.join(sorted(named))}?")
    chosen = named.pop() if named else "ppo"
    shipped = _read(_SHIPPED / f"{chosen.removeprefix('maskable-')}.toml") | {"algorithm": chosen}
    merged = _laid_over(*_for_preset(shipped, preset, chosen))
    if path is not None:
        merged = _laid_over(merged, own)
        try:
            Recipe.from_mapping(merged)
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
    layer: dict[str, Any] = {}
    for name, value in (settings or {}).items():
        one = check.shallow(_nested(name, value, chosen))
        if _merged(layer, one) != _merged(one, layer):
            raise ValueError(f"{name} is given twice, under two names and with two values")
        layer = _merged(layer, one)
    merge_options(env_options, **layer.get("env", {}))
    layer = _merged(layer, {"env": dict(env_options or {})})
    return Recipe.from_mapping(_laid_over(merged, layer))


def _read(path: Path) -> dict[str, Any]:
    try:
        text = read_text(path.expanduser())
        if not text.strip():
            raise ValueError("the recipe is empty")
        try:
            return parse_toml(text)
        except tomllib.TOMLDecodeError:
            plain = text.translate(_PLAIN)
            return parse_toml(re.sub(r"(?i)(?<==)\s*(true|false)\b", lambda m: m[0].lower(), plain))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _for_preset(
    recipe: dict[str, Any], preset: str, source: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The recipe's general settings, and its `[presets.NAME]` table for this preset."""
    try:
        tables = check.mapping("presets", recipe.pop("presets", {}))
        by_name = {short_name(resolve_id(name)): table for name, table in tables.items()}
        for table in (recipe, *by_name.values()):
            check.known_keys("recipe key", check.mapping("a preset's table", table), RECIPE_KEYS)
            for name in ("env", "network", "hyperparameters"):
                check.mapping(name, table.get(name, {}))
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    return recipe, by_name.get(preset, {})


def _nested(name: str, value: Any, algorithm: str) -> dict[str, Any]:
    """`network.hidden`, or a bare `learning_rate`, as the tables that hold it."""
    homes = {
        **dict.fromkeys(DEFAULTS, "env"),
        **dict.fromkeys(_NETWORK_KEYS, "network"),
        **dict.fromkeys(HYPERPARAMETERS[algorithm], "hyperparameters"),
    }
    keys = name.split(".")
    if keys[0] not in RECIPE_KEYS:
        keys.insert(0, homes[check.choice("setting", keys[0], [*RECIPE_KEYS, *homes])])
    for key in reversed(keys[1:]):
        value = {key: value}
    if keys[0] in ("env", "network", "hyperparameters"):
        check.mapping(keys[0], value)
    return {keys[0]: value}


def _laid_over(base: dict[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """`_merged`, less the parts of `base` that only made sense with what the layer replaces."""
    env, network = dict(base.get("env", {})), dict(base.get("network", {}))
    new_env, kind = layer.get("env", {}), layer.get("network", {}).get("kind")
    obs_type = new_env.get("obs_type", env.get("obs_type", "local"))
    if obs_type != env.get("obs_type", "local"):
        env = {name: value for name, value in env.items() if name not in _SIZE_OPTIONS}
        kind = kind or {"board": "board-cnn", "rgb": "image-cnn"}.get(str(obs_type), "mlp")
    if kind not in (None, network.get("kind")):
        network = {"kind": kind}
    if network.get("kind") == "board-cnn":
        env["flatten"] = False
    depth = new_env.get("view_radius", new_env.get("lookahead"))
    if network.get("kind") == "planner" and depth is not None:
        env |= {"view_radius": depth, "lookahead": depth}  # It needs the two alike.
    stages = [] if "levels" in new_env else base.get("curriculum", [])
    return _merged({**base, "env": env, "network": network, "curriculum": stages}, layer)


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in layer.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = _merged(merged[name], value) if both_tables else value
    return merged
