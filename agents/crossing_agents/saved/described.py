"""What the networks of SB3 and of `pqn` share: a description from which they can be rebuilt."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_agents.policy import Policy
from crossing_env.observations import ENCODERS


class Described(Policy):
    """A subclass is made from a torch `network` and its description, and can make a blank one."""

    network: Any
    any_dtype = True

    def describe(self, description: Mapping[str, Any]) -> None:
        """Take the `algorithm`, `network`, `observation` and `trained_on` of `policy.json`."""
        space = self.network.observation_space
        self.observation_options = description["observation"]
        self.trained_on = description.get("trained_on", {})
        self.description = {
            "algorithm": description["algorithm"],
            "network": dict(description["network"]),
            "observation_shape": [int(size) for size in space.shape or [space.n]],
            "discrete": isinstance(space, spaces.Discrete),
            "trained_on": dict(self.trained_on),
        }

    @staticmethod
    def blank_network(description: Mapping[str, Any], space: spaces.Space[Any]) -> Any:
        """The network of a description, untrained."""
        raise NotImplementedError

    @classmethod
    def build(cls, description: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> Self:
        """The policy that a description and its weights stand for."""
        # Building draws initial weights, which must not disturb a training run that is under way.
        with torch.random.fork_rng(devices=[]):
            network = cls.blank_network(description, _space_of(description))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return cls(network, description)  # type: ignore[call-arg]

    def weights(self) -> dict[str, NDArray[Any]]:
        """Every parameter, by its name in the network's `state_dict`."""
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}


def _space_of(description: Mapping[str, Any]) -> spaces.Space[Any]:
    shape, observation = tuple(description["observation_shape"]), description["observation"]
    if observation:
        return ENCODERS[observation["obs_type"]].space_of(shape, observation)
    if description["discrete"]:  # The observation is a user's own, from a GameEnv.
        return spaces.Discrete(shape[0])
    return spaces.Box(-np.inf, np.inf, shape)
