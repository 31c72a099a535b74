"""The `rgb` observation from bitboards. The colours are handed in."""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import indices, inlined, kernel
from crossing_env.kernels.layout import CRASHED, NO_LANE, Record, Records
from crossing_env.kernels.rules import phase, rotated

Pixels = NDArray[np.uint8]
"""A square picture, with each line's red, green and blue on one axis."""


@inlined
def _span(index: int, count: int, side: int) -> tuple[int, int]:
    start = index * side // count
    return start, max((index + 1) * side // count, start + 1)


@inlined
def _fill(line: Pixels, left: int, right: int, color: Pixels) -> None:
    red, green, blue = color[0], color[1], color[2]
    for at in indices(left, right):
        start = np.uint64(3) * at
        line[start], line[start + np.uint64(1)], line[start + np.uint64(2)] = red, green, blue


@inlined
def _repeat_line(pixels: Pixels, top: int, bottom: int) -> None:
    source = pixels[top]
    for below in indices(top + 1, bottom):
        line = pixels[below]
        for at in indices(0, len(line)):
            line[at] = source[at]


@inlined
def _paint_ground(pixels: Pixels, goal_row: int, lanes: Records, palette: Record) -> None:
    side = len(pixels)
    for row in range(goal_row + 1):
        lane, color = lanes[row], palette.road
        if row == goal_row:
            color = palette.finish
        elif lane.shelter:
            color = palette.shelter
        elif lane.motion == NO_LANE:
            color = palette.verge
        elif lane.rail:
            color = palette.rail
        top, bottom = _span(goal_row - row, goal_row + 1, side)
        _fill(pixels[top], 0, side, color)
        _repeat_line(pixels, top, bottom)


@inlined
def _paint_lane(line: Pixels, vehicles: int, width: int, look: Record) -> None:
    side = len(line) // 3
    for column in range(width):
        if vehicles >> column & 1:
            left, right = _span(column, width, side)
            nose = (right - left + 1) // 4
            start = right - nose if look.rightward else left
            _fill(line, left, right, look.body)
            _fill(line, start, start + nose, look.lamp)


@kernel
def paint(
    first: int,
    last: int,
    envs: Records,
    lanes: Records,
    motions: Records,
    palettes: Records,
    looks: Records,
    pictures: Pixels,
) -> int:
    """Paint environments first..last-1. `looks` is [motion, sheltered, turn]."""
    palette = palettes[0]
    for index in indices(first, last):
        env, pixels = envs[index], pictures[index]
        width, goal_row, side = env.header.width, env.header.goal_row, len(pixels)
        _paint_ground(pixels, goal_row, lanes[index], palette)
        for row in range(1, goal_row):
            lane = lanes[index, row]
            motion, cycle = motions[lane.motion], looks[lane.motion, int(lane.shelter)]
            vehicles = rotated(lane.vehicles, motion.shifts[phase(motion, env.turn)], width)
            top, bottom = _span(goal_row - row, goal_row + 1, side)
            inset = (bottom - top) // 6
            _paint_lane(pixels[top + inset], vehicles, width, cycle[env.turn % cycle[0].turns])
            _repeat_line(pixels, top + inset, bottom - inset)
        top, bottom = _span(goal_row - env.row, goal_row + 1, side)
        left, right = _span(env.column, width, side)
        color = palette.crash if env.status == CRASHED else palette.player
        for line in range(top, bottom):
            _fill(pixels[line], left, right, color)
    return 0
