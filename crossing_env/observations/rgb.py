"""The `rgb` observation: the board's picture, at the size that SB3's CnnPolicy expects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env.generation.playlist import Playlist
from crossing_env.kernels.painter import paint
from crossing_env.levels import Level
from crossing_env.model import TurnResult
from crossing_env.observations.encoder import Boards, Encoder
from crossing_env.views.themes import Theme
from crossing_env.views.thumbnail import draw_thumbnail, painter_colors

SIDE = 84


@dataclass(frozen=True)
class RgbEncoder(Encoder):
    """A square picture, with the channels last."""

    obs_type = "rgb"
    shape = (SIDE, SIDE, 3)

    theme: Theme

    @classmethod
    def from_options(cls, options: Mapping[str, Any], playlist: Playlist) -> Self:
        return cls(options["theme"])

    @staticmethod
    def space_of(shape: tuple[int, ...], options: Mapping[str, Any]) -> spaces.Space[Any]:
        return spaces.Box(0, 255, shape, np.uint8)

    def encode(self, level: Level, result: TurnResult) -> NDArray[np.uint8]:
        return draw_thumbnail(level, result, SIDE, self.theme)

    def encode_batch(self, boards: Boards) -> NDArray[np.uint8]:
        envs, lanes, motions, _, share = boards
        lines = np.empty((len(envs), SIDE, SIDE * 3), np.uint8)
        arguments = (envs, lanes, motions.array, *painter_colors(motions, self.theme), lines)
        share(paint, arguments) if share else paint(0, len(envs), *arguments)
        return lines.reshape(-1, *self.shape)
