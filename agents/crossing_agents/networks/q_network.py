"""The network that `pqn` trains: any kind of features, under a head with LayerNorm."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from crossing_agents.blueprints import checked_network
from crossing_agents.networks import BoardCNN, Planner


class QNetwork(nn.Module):
    """Gives each action's value. With the kind `mlp`, it equals the `Agent` of pqn.py."""

    def __init__(
        self,
        space: gymnasium.Space[Any],
        network: Mapping[str, Any],
        observation: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.observation_space = space
        self._kind, hidden, sizes = checked_network("pqn", network, observation, ())
        self.features, size = _features(self._kind, space, sizes)
        self.layers = nn.Sequential()
        for width in hidden:
            self.layers.append(nn.Linear(size, width))
            self.layers.append(nn.LayerNorm(width, elementwise_affine=False))
            self.layers.append(nn.ReLU(inplace=True))
            size = width
        head = nn.Linear(size, 4)
        for parameter in head.parameters():
            nn.init.zeros_(parameter)  # The maximum of random values would be too high.
        self.layers.append(head)

    def forward(self, observations: NDArray[Any]) -> Tensor:
        """The value of each action, with its gradient."""
        seen, space = torch.as_tensor(observations), self.observation_space
        if isinstance(space, gymnasium.spaces.Discrete):
            seen = nn.functional.one_hot(seen.long(), int(space.n))
        elif self._kind == "image-cnn":
            seen = seen.permute(0, 3, 1, 2) / 255
        values: Tensor = self.layers(self.features(seen).float())
        return values

    def q_values(self, observations: NDArray[Any]) -> NDArray[Any]:
        """The value of each action, as an array."""
        with torch.inference_mode():
            return self.forward(observations).numpy()


def _features(
    kind: str, space: gymnasium.Space[Any], sizes: Mapping[str, int]
) -> tuple[nn.Module, int]:
    if kind == "mlp":
        return nn.Flatten(), gymnasium.spaces.flatdim(space)
    if kind == "image-cnn":  # The layers of SB3's NatureCNN, for pictures of 84 by 84.
        layers = [nn.Conv2d(3, 32, 8, 4), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU()]
        layers += [nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten(), nn.Linear(3136, 512), nn.ReLU()]
        return nn.Sequential(*layers), 512
    features = Planner(space, **sizes) if kind == "planner" else BoardCNN(space, **sizes)
    return features, features.features_dim
