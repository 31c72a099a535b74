"""Networks that can be rebuilt from their description."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_agents.network_policy import NetworkPolicy
from crossing_agents.networks.blueprint import ALGORITHMS, policy_keywords
from crossing_env import _validation as check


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
        algorithm = check.choice("algorithm", description["algorithm"], ALGORITHMS)
        blueprint, observation = description["network"], description["observation"]
        space = _space(observation["obs_type"], tuple(description["observation_shape"]))
        # Building draws initial weights, which must not disturb a training run that is under way.
        with torch.random.fork_rng(devices=[]):
            network = ALGORITHMS[algorithm].policy_aliases["MlpPolicy"](
                space, spaces.Discrete(4), lambda _: 0.0, **policy_keywords(blueprint, observation)
            )
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return cls(network, algorithm, blueprint, observation, description.get("trained_on", {}))

    def weights(self) -> dict[str, NDArray[Any]]:
        """Every parameter, by its name in the network's `state_dict`."""
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}


def _space(obs_type: str, shape: tuple[int, ...]) -> spaces.Space[Any]:
    if obs_type == "state":
        return spaces.Discrete(shape[0])
    if obs_type == "rgb":
        return spaces.Box(0, 255, shape, np.uint8)
    return spaces.Box(0, 1, shape, np.int8) if len(shape) == 1 else spaces.MultiBinary(shape)
