"""What observations say about a level's lanes, for scripts that know only its preset.

A belief holds a weight for every candidate: a pattern of vehicles with a speed. Observations rule
candidates out, and the rest give the chance of a vehicle in each cell on each coming turn.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossing_env import Preset

Floats = NDArray[np.float32]

_WIDEST = 9  # The candidates double in number with each column.


class Sight(NamedTuple):
    """A batch of observations, laid out on the board."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    cells: NDArray[np.int8]
    """By (player, turn from now, lane, column): 1 for a vehicle, -1 for none and 0 if unseen."""


class Candidates:
    """Every lane that a preset can have, followed for `horizon` turns."""

    def __init__(self, preset: Preset, horizon: int) -> None:
        if preset.alternating or preset.railways or preset.shelter or preset.width > _WIDEST:
            raise ValueError(f"only roads of fixed speed, up to {_WIDEST} wide, can be inferred")
        width, (fewest, most), top = preset.width, preset.vehicles, preset.top_speed
        groups = [list(combinations(range(width), count)) for count in range(fewest, most + 1)]
        speeds = [speed for speed in range(-top, top + 1) if speed]
        lanes = [(cells, speed) for group in groups for cells in group for speed in speeds]
        # The generator draws the number of vehicles first, and then their places.
        weights = [1 / len(group) for group in groups for _ in range(len(group) * len(speeds))]
        self.prior = np.array(weights, np.float32)
        self.traffic = np.zeros((len(lanes), horizon + 1, width), np.float32)
        """1 where there is a vehicle, by (candidate, turn from now, column)."""
        turns = np.arange(horizon + 1)[:, None]
        for index, (cells, speed) in enumerate(lanes):
            self.traffic[index, turns, (np.array(cells, int) + speed * turns) % width] = 1
        self.earlier = [
            lanes.index((tuple(sorted((cell - speed) % width for cell in cells)), speed))
            for cells, speed in lanes
        ]
        """For each candidate, the one that it was a turn ago."""

    def weights(self, sight: Sight) -> Floats:
        """The prior, or 0 where a cell in sight disagrees, by (player, lane, candidate)."""
        signs = 2 * self.traffic[:, : sight.cells.shape[1]] - 1
        agreement = np.tensordot(sight.cells.astype(np.float32), signs, ([1, 3], [1, 2]))
        return np.asarray(self.prior * (agreement == np.abs(sight.cells).sum((1, 3))[..., None]))

    def danger(self, weights: Floats) -> Floats:
        """The chance of a vehicle, by (player, lane, turn from now, column)."""
        return np.tensordot(weights / weights.sum(axis=-1, keepdims=True), self.traffic, 1)


def read_board(observations: NDArray[Any], preset: Preset) -> Sight:
    """The sight in a batch of `board` observations."""
    shape = (len(observations), -1, preset.goal_row + 1, preset.width)
    planes = observations.reshape(shape).astype(np.int8)
    rows, columns = np.divmod(planes[:, 0].reshape(len(planes), -1).argmax(axis=1), preset.width)
    return Sight(rows, columns, 2 * planes[:, 2:, 1:-1] - 1)


def read_window(observations: NDArray[Any], preset: Preset, radius: int) -> Sight:
    """The sight in a batch of `local` ones. The board must be no larger than the window."""
    goal_row, width, side = preset.goal_row, preset.width, 2 * radius + 1
    planes = observations.reshape(len(observations), -1, side, side).astype(np.int8)
    rows = _place(planes[:, 0, :, radius], goal_row + 1)
    columns = _place(planes[:, 0, radius], width)
    traffic = 2 * planes[:, 1:] - 1
    cells = np.zeros((*traffic.shape[:2], goal_row + side, width + side - 1), np.int8)
    for player, (row, column) in enumerate(zip(rows, columns, strict=True)):
        cells[player, :, row : row + side, column : column + side] = traffic[player]
    return Sight(rows, columns, cells[..., radius + 1 : radius + goal_row, radius : radius + width])


def _place(off_board: NDArray[np.int8], size: int) -> NDArray[np.int64]:
    """Where the middle of each line of cells lies on a board of this size, judged by its ends."""
    radius = off_board.shape[1] // 2
    before, after = off_board[:, :radius].sum(axis=1), off_board[:, radius:].sum(axis=1)
    return np.asarray(np.where(before > 0, radius - before, size - 1 - radius + after), np.int64)
