"""The policy that `pqn` trains. It needs torch, but not SB3."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from crossing_agents.networks.q_network import QNetwork
from crossing_agents.policy import DIVERGED, Actions
from crossing_agents.saved.described import Described
from crossing_agents.tabular import check_same_level
from crossing_env.settings import Settings


class QPolicy(Described):
    """Acts greedily on a `QNetwork`."""

    _never_samples = True

    def __init__(self, network: QNetwork, description: Mapping[str, Any]) -> None:
        super().__init__()
        self.network = network
        self.describe(description)

    @staticmethod
    def blank_network(description: Mapping[str, Any], space: gymnasium.Space[Any]) -> QNetwork:
        return QNetwork(space, description["network"], description["observation"])

    def bind(self, env: Any) -> None:
        """Refuse to play another level, if it sees state numbers."""
        super().bind(env)
        if self.observation_options.get("obs_type") == "state" and self.trained_on:
            own = {**self.trained_on["options"], **self.observation_options}
            check_same_level(env, Settings.parse(own).playlist.only_level)

    def _as_batch(self, observation: Any) -> tuple[NDArray[Any], bool]:
        array = np.asarray(observation)
        single = array.shape == self.network.observation_space.shape
        return (array[None] if single else array), single

    def q_values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The value of each action, with shape (n, 4)."""
        wanted, given = self.network.observation_space.shape, np.shape(observations)[1:]
        if given != wanted:
            raise ValueError(
                f"the network takes observations of shape {wanted}, but was given {given}: "
                f"it was trained with the options {dict(self.observation_options)}"
            )
        values = self.network.q_values(observations)
        if not np.isfinite(values).all():
            raise ValueError(DIVERGED)
        return np.asarray(values, np.float64)

    def values(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The value of each observation's best action."""
        return np.asarray(self.q_values(observations).max(axis=1))

    def action_probabilities(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """1 for the greedy action, and 0 for the others."""
        return np.eye(4)[self.act(observations)]

    def act(self, observations: NDArray[Any]) -> Actions:
        """The best action for each observation in a batch."""
        return np.asarray(self.q_values(observations).argmax(axis=1), np.int64)
