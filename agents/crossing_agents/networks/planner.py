"""A network that plans over a `local` observation, with learned weights and no solver output."""

import gymnasium
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from crossing_agents.cone import cone_offsets
from crossing_agents.networks.features import Features

_CELL_TRAITS = 3


class Planner(Features):
    """Backs values up through the traffic, from the last turn in view to the first.

    Each of `channels` is one way of valuing a path. A cell's value is 0 if it is hit or off the
    board, and otherwise a learned worth plus a learned share of its best neighbour's value on the
    next turn. The weights are the same on every turn, so depth costs time but no parameters. The
    features are the values of the four moves, and the distances to the board's edges.

    It needs the `observation_space` of `view_radius == lookahead == depth`, flat or not.
    """

    def __init__(
        self, observation_space: gymnasium.Space[np.ndarray], depth: int, channels: int = 4
    ) -> None:
        side = 2 * depth + 1
        if depth < 1 or np.prod(observation_space.shape or 1) != (depth + 2) * side * side:
            raise ValueError(
                f"a planner of depth {depth} needs obs_type='local' with view_radius and lookahead "
                f"both {depth}, not observations of shape {observation_space.shape}"
            )
        super().__init__(8 * channels + 2 * side)
        self._cells = [(turn + 1) ** 2 for turn in range(1, depth + 1)]
        offsets = [cone_offsets(turn) for turn in range(1, depth + 1)]
        rows, columns = (
            np.concatenate([pair[axis].ravel() for pair in offsets]) for axis in (0, 1)
        )
        turns = np.repeat(np.arange(1, depth + 1), self._cells)
        places = (rows + depth) * side + columns + depth
        line = np.arange(side)
        for name, value in {
            "off_board": places,
            "above": np.where(rows < depth, places + side, places),
            "traffic": (1 + turns) * side * side + places,
            "cross": np.concatenate([line * side + depth, depth * side + line]),
            "traits": np.stack([rows, abs(columns), turns], axis=1).astype(np.float32) / depth,
        }.items():
            self.register_buffer(name, torch.as_tensor(value), persistent=False)
        # Channels start out liking high rows and low rows in turn, so no seed lacks either.
        worth = 0.3 * torch.randn(2, _CELL_TRAITS, channels)
        worth[:, 0] = torch.linspace(1.5, 0.5, channels) * (-1) ** torch.arange(channels)
        self.worth = nn.Parameter(worth)
        self.worth_bias = nn.Parameter(torch.zeros(2, channels))
        self.edge_worth = nn.Parameter(torch.zeros(channels))
        self.share = nn.Parameter(torch.linspace(0.5, 2.5, channels))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Features of shape (batch, features_dim)."""
        cells, index = observations.flatten(1), self.get_buffer
        blocked = cells[:, index("off_board")] + cells[:, index("traffic")]
        free = (1 - blocked).float().unsqueeze(2).split(self._cells, dim=1)
        below_edge = cells[:, index("above")].float().unsqueeze(2).split(self._cells, dim=1)
        on_the_way, at_the_end = functional.softplus(
            index("traits") @ self.worth * 2 + self.worth_bias.unsqueeze(1)
        )
        worths = [*on_the_way.split(self._cells)[:-1], at_the_end[-self._cells[-1] :] * 4]
        share, later = torch.sigmoid(self.share), None
        for turn in reversed(range(len(self._cells))):
            value = torch.addcmul(worths[turn], below_edge[turn], self.edge_worth)
            if later is not None:
                best = _best_neighbour(later.unflatten(1, (turn + 3, turn + 3)))
                value = torch.addcmul(value, best.flatten(1, 2), share)
            later = value * free[turn]
        assert later is not None
        # What decides a move is how it compares with the best, and that gap can be small.
        gaps = later - later.amax(dim=1, keepdim=True)
        features = [later.flatten(1) / 4, torch.exp(2 * gaps).flatten(1), cells[:, index("cross")]]
        return torch.cat(features, dim=1)


def _best_neighbour(square: torch.Tensor) -> torch.Tensor:
    """The largest of each 2x2 block, along the two middle axes."""
    if square.requires_grad:
        return functional.max_pool2d(square.permute(0, 3, 1, 2), 2, stride=1).permute(0, 2, 3, 1)
    # The same values, without the indices that pooling keeps for its gradient.
    rows = torch.maximum(square[:, 1:], square[:, :-1])
    return torch.maximum(rows[:, :, 1:], rows[:, :, :-1])
