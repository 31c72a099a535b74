"""The SB3 arguments that build a network from its description."""

from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.torch_layers import NatureCNN
from torch import nn

from crossing_agents.blueprints import checked_network
from crossing_agents.networks import BoardCNN, Planner


def policy_keywords(
    algorithm: str, network: Mapping[str, Any], observation: Mapping[str, Any]
) -> dict[str, Any]:
    """SB3's `policy_kwargs` for a network on observations with these options."""
    kind, hidden, sizes = checked_network(algorithm, network, observation, ())
    keywords = {"net_arch": hidden, "activation_fn": nn.ReLU}
    if "lstm" in sizes:
        keywords["lstm_hidden_size"] = sizes.pop("lstm")
        keywords["enable_critic_lstm"] = network.get("critic_lstm", True)
    extractor = {"planner": Planner, "board-cnn": BoardCNN, "image-cnn": NatureCNN}.get(kind)
    if extractor:
        keywords |= {"features_extractor_class": extractor, "features_extractor_kwargs": sizes}
    return keywords
