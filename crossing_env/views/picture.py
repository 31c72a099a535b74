"""A scene as a picture: the ground, the traffic, the player and a strip of text."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from PIL import Image

from crossing_env.levels import LaneSpec
from crossing_env.views import sprites
from crossing_env.views.ground import ground
from crossing_env.views.scene import Scene, heading, row_kinds
from crossing_env.views.themes import Theme, blend

CELL = 32
_LONGEST_SIDE = 1280


def cell_for(shapes: Iterable[tuple[int, int]], largest: int = CELL) -> int:
    """The cell size, in pixels, for boards of these (rows, width). Even, as video codecs want."""
    return max(8, min(largest, _LONGEST_SIDE // max(max(shape) for shape in shapes) // 2 * 2))


def centre(scene: Scene, cell: int, row: float, column: float) -> tuple[float, float]:
    """Where a cell's middle is in the picture."""
    return (column + 0.5) * cell, (scene.level.goal_row - row + 0.5) * cell


def draw_scene(scene: Scene, theme: Theme, cell: int) -> Image.Image:
    """A fresh RGB image, one cell higher than the board."""
    image = draw_traffic(scene, theme, cell)
    draw_player(image, scene, theme, cell)
    verdict_color = theme.light if scene.status == "lost" else theme.player
    draw_strip(image, image.height - cell, cell, theme, scene.score, scene.verdict, verdict_color)
    return image


def draw_traffic(scene: Scene, theme: Theme, cell: int) -> Image.Image:
    """The board with its vehicles, but no player."""
    level, turn = scene.level, scene.result.turn
    image = ground(tuple(row_kinds(level)), level.width, theme, cell).copy()
    moving = scene.before is not None and scene.before.turn != turn and scene.progress < 1
    for lane, columns in scene.lanes():
        behind = lane.speed_on(turn) * (1 - scene.progress) if moving else 0
        top, sheltered = (level.goal_row - lane.row) * cell, lane.row in level.shelter_rows
        looks = lane_sprites(lane, turn - moving, columns, level.width, sheltered, theme, cell)
        for column, sprite in zip(columns, looks, strict=True):
            left = round((column - behind) % level.width * cell)
            image.paste(sprite, (left, top), sprite)
            if left > (level.width - 1) * cell:
                image.paste(sprite, (left - image.width, top), sprite)
    return image


def lane_sprites(
    lane: LaneSpec, turn: int, columns: list[int], width: int, faded: bool, theme: Theme, cell: int
) -> list[Image.Image]:
    """A sprite for each of the lane's vehicles."""

    def sprite(draw: Any, *arguments: Any) -> Any:
        return (
            sprites.faded(draw, theme, cell, *arguments) if faded else draw(theme, cell, *arguments)
        )

    speed, way = abs(lane.speed_on(turn + 1)), heading(lane.speeds, turn)
    if not lane.rail:
        color = theme.vehicle(max(map(abs, lane.speeds)))
        return [sprite(sprites.car, color, speed, way)] * len(columns)
    ends = ([(column + side) % width not in columns for side in (way, -way)] for column in columns)
    return [sprite(sprites.carriage, speed, way, front, back) for front, back in ends]


def draw_player(image: Image.Image, scene: Scene, theme: Theme, cell: int) -> None:
    """Add the player, hopping if it is between cells."""
    now, progress = scene.result.player, scene.progress
    was = scene.before.player if scene.before else now
    hop = 0.15 * math.sin(math.pi * progress) if progress < 1 else 0
    row = was.row + (now.row - was.row) * progress + hop
    column = was.column + (now.column - was.column) * progress
    size = cell * 5 // 4 if scene.status == "lost" else cell
    sprite = sprites.chick(theme, size, now.column - was.column, scene.status)
    sprites.stamp(image, sprite, *centre(scene, cell, row, column))


def draw_strip(
    image: Image.Image, top: int, height: int, theme: Theme, left: str, right: str, color: str
) -> None:
    """Write two texts at the ends of a strip, as large as will fit."""
    image.paste(theme.dark, (0, top, image.width, top + height))
    margin, size = height // 4, height // 2
    while True:
        first = sprites.label(left, size, blend(theme.light, theme.dark, 0.1))
        second = sprites.label(right, size, color)
        if first.width + second.width + 3 * margin <= image.width or size <= 6:
            break
        size -= 1
    middle = top + height / 2
    sprites.stamp(image, first, margin + first.width / 2, middle)
    sprites.stamp(image, second, image.width - margin - second.width / 2, middle)


def arrange(images: Sequence[Image.Image], across: int, gap: int, color: str) -> Image.Image:
    """Pictures in a grid, each at the foot of its place."""
    lines = [images[start : start + across] for start in range(0, len(images), across)]
    heights = [max(image.height for image in line) for line in lines]
    width = max(sum(image.width + gap for image in line) for line in lines) - gap
    sheet = Image.new("RGB", (width, sum(heights) + gap * (len(lines) - 1)), color)
    foot = -gap
    for line, height in zip(lines, heights, strict=True):
        left, foot = 0, foot + gap + height
        for image in line:
            sheet.paste(image, (left, foot - image.height))
            left += image.width + gap
    return sheet


def padded(image: Image.Image, size: tuple[int, int], color: str) -> Image.Image:
    """The image, centred at the foot of a larger one."""
    if image.size == size:
        return image
    sheet = Image.new("RGB", size, color)
    sheet.paste(image, ((size[0] - image.width) // 2, size[1] - image.height))
    return sheet
