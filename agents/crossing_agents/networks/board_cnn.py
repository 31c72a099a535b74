"""A small CNN for the `board` observation."""

import gymnasium
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from crossing_agents.networks.features import Features


class BoardCNN(Features):
    """Convolves the whole board, and reads the result off at the player's cell.

    Reading at the player makes what it learns on one cell hold on all, which a flattened CNN or
    an MLP would have to learn cell by cell. It has `layers` convolutions of `channels` each, and
    needs the `observation_space` of `obs_type="board"` with `flatten=False`.
    """

    def __init__(
        self, observation_space: gymnasium.Space[np.ndarray], channels: int = 32, layers: int = 3
    ) -> None:
        shape = observation_space.shape or ()
        if len(shape) != 3:
            raise ValueError(
                f"BoardCNN needs obs_type='board' with flatten=False, not shape {shape}"
            )
        super().__init__(channels)
        self._reach = layers
        stack: list[nn.Module] = []
        for layer in range(layers):
            stack += [nn.Conv2d(channels if layer else shape[0] + 1, channels, 3), nn.ReLU()]
        self.convolutions = nn.Sequential(*stack)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Features of shape (batch, channels)."""
        observations = observations.float()
        count, _, _, width = observations.shape
        player = observations[:, 0].flatten(1).argmax(dim=1)
        # A plane of ones tells the board from its padding.
        planes = torch.cat([observations, torch.ones_like(observations[:, :1])], dim=1)
        padded = functional.pad(planes, [self._reach] * 4)
        # Only the cells within reach of the player bear on its features, so convolve just those.
        span = torch.arange(2 * self._reach + 1, device=observations.device)
        rows = (player // width)[:, None, None] + span[:, None]
        columns = (player % width)[:, None, None] + span
        batch = torch.arange(count, device=observations.device)[:, None, None]
        features: torch.Tensor = self.convolutions(
            padded[batch, :, rows, columns].permute(0, 3, 1, 2)
        )
        return features.flatten(1)
