"""SB3's networks, rebuilt from their description."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.network_policy import NetworkPolicy
from crossing_agents.networks.blueprint import policy_keywords
from crossing_agents.saved.described import Described


class SavedNetwork(Described, NetworkPolicy):
    """An SB3 network with the description that `policy.json` holds."""

    def __init__(self, network: Any, description: Mapping[str, Any]) -> None:
        super().__init__(network)
        self.describe(description)

    @staticmethod
    def blank_network(description: Mapping[str, Any], space: gymnasium.Space[Any]) -> Any:
        algorithm = description["algorithm"]
        keywords = policy_keywords(algorithm, description["network"], description["observation"])
        network_class = ALGORITHMS[algorithm].policy_class()
        return network_class(space, gymnasium.spaces.Discrete(4), lambda _: 0.0, **keywords)
