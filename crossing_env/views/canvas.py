"""Smooth-edged shapes on one tile, in coordinates from 0 to 1, so that any cell size will do."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crossing_env.views.themes import rgb

Point = tuple[float, float]


class Tile:
    """A transparent square. Each shape is a distance from its edge, which fades over one pixel."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._y, self._x = (np.indices((size, size)) + 0.5) / size
        self._paint = np.zeros((size, size, 4))  # Colours times alpha, then alpha.

    def fill(self, color: str, alpha: float = 1.0) -> None:
        """Cover the whole tile."""
        self._cover(np.full_like(self._x, -1), color, alpha)

    def box(
        self,
        corners: tuple[float, float, float, float],
        color: str,
        radius: float = 0.0,
        alpha: float = 1.0,
        outline: float | None = None,
    ) -> None:
        """A rectangle (left, top, right, bottom) with round corners, or just its outline."""
        left, top, right, bottom = corners
        across = np.abs(self._x - (left + right) / 2) - (right - left) / 2 + radius
        down = np.abs(self._y - (top + bottom) / 2) - (bottom - top) / 2 + radius
        outside = np.hypot(np.maximum(across, 0), np.maximum(down, 0))
        distance = outside + np.minimum(np.maximum(across, down), 0) - radius
        self._cover(distance if outline is None else np.abs(distance) - outline / 2, color, alpha)

    def disc(self, centre: Point, radius: float, color: str, alpha: float = 1.0) -> None:
        """A filled circle."""
        self._cover(np.hypot(self._x - centre[0], self._y - centre[1]) - radius, color, alpha)

    def line(self, points: list[Point], width: float, color: str, alpha: float = 1.0) -> None:
        """Joined segments with round ends."""
        self._cover(self._distance_to(points) - width / 2, color, alpha)

    def polygon(self, points: list[Point], color: str, grow: float = 0.0) -> None:
        """A filled polygon, made larger all round by `grow`."""
        closed, inside = [*points, points[0]], np.zeros_like(self._x, np.bool_)
        for (x0, y0), (x1, y1) in pairwise(closed):
            if y0 != y1:
                crossing = x0 + (self._y - y0) * (x1 - x0) / (y1 - y0)
                inside ^= ((y0 > self._y) != (y1 > self._y)) & (self._x < crossing)
        self._cover(np.where(inside, -1, 1) * self._distance_to(closed) - grow, color, 1.0)

    def image(self) -> Image.Image:
        """The tile in RGBA."""
        alpha = self._paint[..., 3:]
        pixels = np.concatenate(
            [self._paint[..., :3] / np.maximum(alpha, 1e-9), alpha * 255], axis=2
        )
        return Image.fromarray(pixels.round().astype(np.uint8))

    def _distance_to(self, points: list[Point]) -> NDArray[Any]:
        nearest: NDArray[Any] = np.full_like(self._x, np.inf)
        for (x0, y0), (x1, y1) in pairwise(points):
            x, y, across, down = self._x - x0, self._y - y0, x1 - x0, y1 - y0
            along = np.clip((x * across + y * down) / (across**2 + down**2), 0, 1)
            nearest = np.minimum(nearest, np.hypot(x - along * across, y - along * down))
        return nearest

    def _cover(self, distance: NDArray[Any], color: str, alpha: float) -> None:
        share = np.clip(0.5 - distance * self._size, 0, 1)[..., None] * alpha
        self._paint = self._paint * (1 - share) + np.array([*rgb(color), 1]) * share
