"""The `rgb` observation's picture.

It is part of every `-v0` id, so it is plain rectangles in whole pixels, the same on any machine,
and apart from the sprites, which may be redrawn at will.
"""

import numpy as np
from numpy.typing import NDArray

from crossing_env.levels import Level
from crossing_env.model import TurnResult
from crossing_env.views.ground import row_kinds
from crossing_env.views.scene import Scene, heading
from crossing_env.views.themes import Theme, blend, rgb


def draw_thumbnail(level: Level, result: TurnResult, side: int, theme: Theme) -> NDArray[np.uint8]:
    """The board, stretched to a square.

    A vehicle's colour gives its speed on the next turn, and a light nose its way.
    """
    pixels, rows = np.empty((side, side, 3), np.uint8), level.goal_row + 1
    across = [_span(column, level.width, side) for column in range(level.width)]
    down = [_span(level.goal_row - row, rows, side) for row in range(rows)]
    grounds = {"road": theme.road, "rail": theme.ballast, "shelter": theme.shelter}
    grounds |= {"verge": theme.verge, "finish": blend(theme.verge, theme.light, 0.6)}
    for (top, bottom), kind in zip(down, row_kinds(level), strict=True):
        pixels[top:bottom] = rgb(grounds[kind])

    for lane, columns in Scene(level, result).lanes():
        (top, bottom), speed = down[lane.row], lane.speed_on(result.turn + 1)
        inset, forward = (bottom - top) // 6, heading(lane, result.turn) > 0
        colors = (theme.vehicle(speed) if speed else theme.marking, theme.light)
        if lane.row in level.shelter_rows:
            colors = (blend(theme.shelter, colors[0], 0.25), blend(theme.shelter, colors[1], 0.25))
        strip, (body, lamp) = pixels[top + inset : bottom - inset], map(rgb, colors)
        for left, right in (across[column] for column in columns):
            nose = (right - left + 1) // 4
            strip[:, left:right] = body
            strip[:, slice(right - nose, right) if forward else slice(left, left + nose)] = lamp

    (top, bottom), (left, right) = down[result.player.row], across[result.player.column]
    pixels[top:bottom, left:right] = rgb(theme.bad if result.status == "lost" else theme.player)
    return pixels


def _span(index: int, count: int, side: int) -> tuple[int, int]:
    start = index * side // count
    return start, max((index + 1) * side // count, start + 1)
