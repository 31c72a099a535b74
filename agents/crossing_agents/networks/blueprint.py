"""A network described as data, and the SB3 classes and arguments that build it."""

from collections.abc import Mapping
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import NatureCNN
from torch import nn

from crossing_agents.networks import BoardCNN, Planner
from crossing_env import _validation as check

ALGORITHMS: Mapping[str, Any] = {"ppo": PPO, "maskable-ppo": MaskablePPO, "a2c": A2C, "dqn": DQN}

NETWORK_SETTINGS = {
    "mlp": ("hidden",),
    "planner": ("hidden", "channels"),
    "board-cnn": ("hidden", "channels", "layers"),
    "image-cnn": ("hidden",),
}
_OBS_TYPES = {
    "mlp": ("local", "board", "state"),
    "planner": ("local",),
    "board-cnn": ("board",),
    "image-cnn": ("rgb",),
}


def policy_keywords(network: Mapping[str, Any], observation: Mapping[str, Any]) -> dict[str, Any]:
    """SB3's `policy_kwargs` for a network on observations with these options."""
    kind = check.choice("network kind", network.get("kind"), NETWORK_SETTINGS)
    settings = {name: value for name, value in network.items() if name != "kind"}
    check.known_keys(f"{kind} network setting", settings, NETWORK_SETTINGS[kind])
    if observation["obs_type"] not in _OBS_TYPES[kind]:
        raise ValueError(
            f"the {kind} network takes obs_type {' or '.join(_OBS_TYPES[kind])}, "
            f"not {observation['obs_type']}"
        )
    hidden = settings.pop("hidden", [64])
    if not isinstance(hidden, list):
        raise ValueError(f"hidden must be a list of layer sizes, not {hidden!r}")
    sizes = {name: check.integer(name, value, 1, 1024) for name, value in settings.items()}
    keywords = {
        "net_arch": [check.integer("a hidden layer's size", size, 1, 16384) for size in hidden],
        "activation_fn": nn.ReLU,
    }
    if kind == "planner":
        sizes["depth"] = observation["view_radius"]
    extractor = {"planner": Planner, "board-cnn": BoardCNN, "image-cnn": NatureCNN}.get(kind)
    if extractor:
        keywords |= {"features_extractor_class": extractor, "features_extractor_kwargs": sizes}
    return keywords
