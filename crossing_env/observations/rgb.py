"""The `rgb` observation: the board's picture, at the size that SB3's CnnPolicy expects."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env.levels import Level
from crossing_env.model import TurnResult

SIDE = 84


@dataclass(frozen=True)
class RgbEncoder:
    """A square picture. The drawing is handed in, since views are a higher layer."""

    obs_type = "rgb"
    shape = (SIDE, SIDE, 3)
    draw: Callable[[Level, TurnResult, int], NDArray[np.uint8]]

    def space(self) -> spaces.Space[Any]:
        """An image Box, with the channels last."""
        return spaces.Box(0, 255, self.shape, np.uint8)

    def encode(self, level: Level, result: TurnResult) -> NDArray[np.uint8]:
        """A fresh uint8 array."""
        return self.draw(level, result, SIDE)
