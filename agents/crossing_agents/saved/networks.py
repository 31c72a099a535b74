"""Networks that can be rebuilt from their description."""

from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_agents.algorithms import ALGORITHMS
from crossing_agents.network_policy import NetworkPolicy
from crossing_agents.networks.blueprint import policy_keywords
from crossing_env.observations import ENCODERS


class SavedNetwork(NetworkPolicy):
    """A network with the description that `policy.json` holds."""

    def __init__(
        self,
        network: Any,
        algorithm: str,
        blueprint: Mapping[str, Any],
        observation: Mapping[str, Any],
        trained_on: Mapping[str, Any],
    ) -> None:
        super().__init__(network, observation)
        space = self.network.observation_space
        self.trained_on = trained_on
        self.description = {
            "algorithm": algorithm,
            "network": dict(blueprint),
            "observation_shape": [int(size) for size in space.shape or [space.n]],
            "trained_on": dict(trained_on),
        }

    @classmethod
    def build(
        cls, description: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]
    ) -> "SavedNetwork":
        """The network that a description and its weights stand for."""
        algorithm, blueprint = description["algorithm"], description["network"]
        observation = description["observation"]
        shape = tuple(description["observation_shape"])
        space = ENCODERS[observation["obs_type"]].space_of(shape, observation)
        # Building draws initial weights, which must not disturb a training run that is under way.
        with torch.random.fork_rng(devices=[]):
            keywords = policy_keywords(algorithm, blueprint, observation)
            network_class = ALGORITHMS[algorithm].policy_class()
            network = network_class(space, spaces.Discrete(4), lambda _: 0.0, **keywords)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return cls(network, algorithm, blueprint, observation, description.get("trained_on", {}))

    def weights(self) -> dict[str, NDArray[Any]]:
        """Every parameter, by its name in the network's `state_dict`."""
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
