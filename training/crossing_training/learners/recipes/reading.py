"""Reading recipe files, and laying settings over one another."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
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
_NETWORK_KEYS = ("kind", "hidden", "channels", "layers", "lstm", "critic_lstm")
_SYNONYMS = {
    "num_envs": "n_envs",
    "net_arch": "hidden",
    "lstm_hidden_size": "lstm",
    "enable_critic_lstm": "critic_lstm",
}
_SIZE_OPTIONS = ("view_radius", "lookahead", "flatten", "dtype")

# What word processors and web pages put in place of quotes, a minus and a space.
_PLAIN = str.maketrans("\u201c\u201d\u2018\u2019\u2212\u2013\u00a0", "\"\"''-- ", "\ufeff\u200b")


def load_recipe(
    env_id: str,
    algorithm: str | None = None,
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
    observation: Mapping[str, Any] | None = None,
) -> Recipe:
    """The shipped recipe for an id, under the user's file, then `settings` and `env_options`.

    `observation` is given for the id of a GameEnv, and holds its observation options, if any.
    """
    preset = short_name(env_id) if observation is None else ""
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
    if observation is None:
        merged = _laid_over(*_for_preset(shipped, preset, chosen))
    else:
        merged = _for_own_game(shipped, observation)
    if path is not None:
        merged = _laid_over(merged, own)
        try:
            Recipe.from_mapping(merged)
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
    layer = _layer(settings or {}, merged)
    merge_options(env_options, **layer.get("env", {}))
    layer = _merged(layer, {"env": dict(env_options or {})})
    return Recipe.from_mapping(_laid_over(merged, layer))


def plain_recipe(
    name: str, env_id: str, steps: int, gamma: float, settings: Mapping[str, Any]
) -> Recipe:
    """A built-in learner as the suite or the probes train it, with these changes."""
    file = "probes.toml" if "Crossing/Probe-" in env_id else "suite.toml"
    # Masks change no setting, so that the two learners show what masks alone are worth.
    table = _read(_SHIPPED / file)[name.removeprefix("maskable-")]
    base = {"algorithm": name, "steps": max(steps, 1), **table}
    base.setdefault("n_envs", min(max(steps // 3000, 8), 256))  # As in pqn.py.
    free = HYPERPARAMETERS[name].keys() - {"gamma", "level_replay"}
    sizes = ("network", "hidden", "lstm", *_SYNONYMS, "hidden_size", "hidden_layers")
    allowed = ["n_envs", *sorted(free), *(sizes if "network" in table else ())]
    check.known_keys(f"{name} setting", settings, allowed)
    changed = _merged(base, _layer(settings, base))
    return Recipe.from_mapping(_merged(changed, {"hyperparameters": {"gamma": gamma}}))


def _layer(settings: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    """Settings by their bare or dotted names, as the tables of a recipe."""
    given = _in_recipe_words(settings, base.get("network", {}).get("hidden", [64]))
    layer: dict[str, Any] = {}
    for name, value in given:
        table = check.shallow(_nested(name, value, algorithm_name(base["algorithm"])))
        if _merged(layer, table) != _merged(table, layer):
            raise ValueError(f"{name} is given twice, under two names and with two values")
        layer = _merged(layer, table)
    return layer


def _in_recipe_words(settings: Mapping[str, Any], hidden: Any) -> Iterator[tuple[str, Any]]:
    """The settings, with a recipe's names in place of those that SB3 and pqn.py have."""
    for name, value in settings.items():
        if name == "network":
            for key, part in check.mapping(name, value).items():
                yield f"network.{_SYNONYMS.get(key, key)}", part
        elif name in ("hidden_size", "hidden_layers"):
            layers = check.integer(
                "hidden_layers", settings.get("hidden_layers", len(hidden)), 0, 64
            )
            yield "hidden", [settings.get("hidden_size", max(hidden, default=64))] * layers
        else:
            yield _SYNONYMS.get(name, name), value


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


def _for_own_game(shipped: dict[str, Any], observation: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's general settings, on a GameEnv's own observation."""
    general = {name: value for name, value in shipped.items() if name not in ("presets", "env")}
    depth = observation.get("view_radius")
    if "network" in general and not (depth and depth == observation["lookahead"]):
        return _laid_over(general, {"network": {"kind": "mlp"}})
    return general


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
    if "network" not in base:
        return _merged(base, layer)
    env, network = dict(base.get("env", {})), dict(base["network"])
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
