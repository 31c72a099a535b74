"""The `rgb` observation's picture, from a `TurnResult` or for a whole batch.

It is part of every `-v0` id, so it is plain rectangles in whole pixels, the same on any machine,
and apart from the sprites, which may be redrawn at will.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels import layout
from crossing_env.kernels.packing import MotionTable
from crossing_env.levels import Level
from crossing_env.model import TurnResult
from crossing_env.views.scene import Scene, heading, row_kinds
from crossing_env.views.themes import Color, Theme, blend, rgb


def draw_thumbnail(level: Level, result: TurnResult, side: int, theme: Theme) -> NDArray[np.uint8]:
    """The board, stretched to a square.

    A vehicle's colour gives its speed on the next turn, and a light nose its way.
    """
    pixels, rows = np.empty((side, side, 3), np.uint8), level.goal_row + 1
    across = [_span(column, level.width, side) for column in range(level.width)]
    down = [_span(level.goal_row - row, rows, side) for row in range(rows)]
    colors = _colors(theme)
    for (top, bottom), kind in zip(down, row_kinds(level), strict=True):
        pixels[top:bottom] = colors[kind]

    for lane, columns in Scene(level, result).lanes():
        top, bottom = down[lane.row]
        inset, sheltered = (bottom - top) // 6, lane.row in level.shelter_rows
        body, lamp, rightward = _look(lane.speeds, result.turn % len(lane.speeds), sheltered, theme)
        strip = pixels[top + inset : bottom - inset]
        for left, right in (across[column] for column in columns):
            nose = (right - left + 1) // 4
            start = right - nose if rightward else left
            strip[:, left:right] = body
            strip[:, start : start + nose] = lamp

    (top, bottom), (left, right) = down[result.player.row], across[result.player.column]
    pixels[top:bottom, left:right] = colors["crash" if result.status == "lost" else "player"]
    return pixels


@lru_cache(maxsize=16)
def painter_colors(motions: MotionTable, theme: Theme) -> tuple[layout.Records, layout.Records]:
    """The palette and the looks with which `kernels.painter` draws the same picture."""
    palette: Any = np.zeros(1, layout.PALETTE)
    for name, color in _colors(theme).items():
        palette[name] = color
    cycles = [speeds for _, speeds in motions.motions]
    looks: Any = np.zeros((len(cycles), 2, max(map(len, cycles))), layout.LOOK)
    for by_shelter, speeds in zip(looks, cycles, strict=True):
        for sheltered, turn in np.ndindex(2, len(speeds)):
            look = _look(speeds, turn, bool(sheltered), theme)
            by_shelter[sheltered, turn] = (*look, len(speeds))
    return palette, looks


@lru_cache(maxsize=16)
def _colors(theme: Theme) -> dict[str, Color]:
    colors = {"road": theme.road, "rail": theme.ballast, "shelter": theme.shelter}
    colors |= {"verge": theme.verge, "finish": blend(theme.verge, theme.light, 0.6)}
    colors |= {"player": theme.player, "crash": theme.bad}
    return {name: rgb(color) for name, color in colors.items()}


@lru_cache(maxsize=4096)
def _look(
    speeds: tuple[int, ...], turn: int, sheltered: bool, theme: Theme
) -> tuple[Color, Color, bool]:
    """A vehicle's body and lamp after this turn of its cycle, and whether it faces right."""
    body, lamp = theme.vehicle(speeds[turn]) if speeds[turn] else theme.marking, theme.light
    if sheltered:
        body, lamp = blend(theme.shelter, body, 0.25), blend(theme.shelter, lamp, 0.25)
    return rgb(body), rgb(lamp), heading(speeds, turn) > 0


def _span(index: int, count: int, side: int) -> tuple[int, int]:
    start = index * side // count
    return start, max((index + 1) * side // count, start + 1)
