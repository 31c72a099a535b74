"""The built-in learners' settings: small.toml for the probes, and large.toml for all else."""

import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_training.learners.recipes.recipe import FRACTION, HYPERPARAMETERS, Check, whole_count

_NETWORK_KEYS = ("net_arch", "lstm_hidden_size", "enable_critic_lstm")


def settings_for(
    name: str, env_id: str = "", changes: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A built-in learner's settings on an id, with these changes. It loads no torch.

    Raises:
        ValueError: If a change names no setting of this learner, or has a bad value.
    """
    file = "small.toml" if "Crossing/Probe-" in env_id else "large.toml"
    tables = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    # Masks change no setting, so that the two learners show what masks alone are worth.
    settings: dict[str, Any] = tables[name.removeprefix("maskable-")]
    checks: dict[str, Check] = {"learning_rate": FRACTION, "final_epsilon": FRACTION}
    if name in HYPERPARAMETERS:
        checks = {**HYPERPARAMETERS[name], "network": partial(_network, settings["network"])}
        del checks["gamma"], checks["level_replay"]
    checks["n_envs"] = whole_count
    changes = changes or {}
    check.known_keys(f"{name} setting", changes, checks)
    return settings | {key: checks[key](key, value) for key, value in changes.items()}


def _network(network: dict[str, Any], name: str, changes: Any) -> dict[str, Any]:
    known = _NETWORK_KEYS if "lstm_hidden_size" in network else ["net_arch"]
    check.known_keys("network setting", check.mapping(name, changes), known)
    if not isinstance(sizes := changes.get("net_arch", []), list | tuple):
        raise ValueError(f"net_arch must be a list of layer sizes, such as [64, 64], not {sizes}")
    for size in sizes:
        check.integer("a size in net_arch", size, 1, 16384)
    return {**network, **changes}


def first_env_seed(seed: int) -> int:
    """Environment i gets this plus i, so runs with neighbouring seeds are kept far apart."""
    return seed * 2**20


def tenths(steps: int, unit: int) -> list[int]:
    """Up to ten rising multiples of `unit`. The last is the most that fit in `steps`, or one."""
    units = max(steps // unit, 1)
    return sorted({unit * max(units * tenth // 10, 1) for tenth in range(1, 11)})
