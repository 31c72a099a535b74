"""The things that move, and the marks laid over them. Every sprite is cached and shared."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from crossing_env.views.canvas import Tile
from crossing_env.views.themes import Theme, blend, rgb

_MOST_CHEVRONS = 3
_TURNS = {0: 90, 1: 270, 2: 180, 3: 0}  # Degrees that point a right arrow along each action.


def _facing(tile: Tile, way: int) -> Image.Image:
    image = tile.image()
    return image if way > 0 else image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)


def _speed_marks(tile: Tile, speed: int, middle: float, color: str) -> None:
    """A chevron for each cell that it moves next turn, or two bars if it will stand."""
    if speed == 0:
        for x in (middle - 0.06, middle + 0.06):
            tile.line([(x, 0.41), (x, 0.59)], 0.06, color)
    count = min(speed, _MOST_CHEVRONS)
    for index in range(count):
        x = middle + (index - (count - 1) / 2) * 0.125
        tile.line([(x - 0.04, 0.39), (x + 0.045, 0.5), (x - 0.04, 0.61)], 0.055, color)


@lru_cache(maxsize=512)
def car(theme: Theme, cell: int, color: str, speed: int, way: int) -> Image.Image:
    """A car that faces `way`, and will move `speed` cells next turn."""
    tile = Tile(cell)
    tile.box((0.05, 0.26, 0.96, 0.86), "#000000", 0.2, alpha=0.22)
    for x in (0.15, 0.64):
        tile.box((x, 0.165, x + 0.19, 0.835), theme.dark, 0.05)
    tile.box((0.04, 0.21, 0.96, 0.79), color, 0.17)
    tile.box((0.13, 0.29, 0.76, 0.71), blend(theme.dark, color, 0.2), 0.12)
    tile.box((0.19, 0.285, 0.62, 0.715), blend(color, theme.light, 0.3), 0.06)
    for y in (0.33, 0.67):
        tile.box((0.87, y - 0.055, 0.945, y + 0.055), theme.light, 0.035)
    _speed_marks(tile, speed, 0.405, theme.dark)
    return _facing(tile, way)


@lru_cache(maxsize=512)
def carriage(theme: Theme, cell: int, speed: int, way: int, front: bool, back: bool) -> Image.Image:
    """One cell of a train, joined to its neighbours except at the `front` and the `back`."""
    tile, glass = Tile(cell), blend(theme.train, theme.light, 0.65)
    tile.box((0.3 if back else -1, 0.36, 0.6 if front else 2, 0.64), theme.dark)
    tile.box((0.03, 0.2, 0.97, 0.9), "#000000", 0.3 if front else 0.08, alpha=0.22)
    tile.box((0.03, 0.15, 0.97, 0.85), theme.train, 0.33 if front else 0.07)
    tile.box((0.03, 0.15, 0.6, 0.85), theme.train, 0.07)
    if front:
        tile.line([(0.7, 0.3), (0.79, 0.4), (0.79, 0.6), (0.7, 0.7)], 0.11, glass)
    for x in (0.12, 0.4) if front else (0.12, 0.4, 0.68):
        for y in (0.2, 0.72):
            tile.box((x, y, x + 0.2, y + 0.08), glass, 0.03)
    _speed_marks(tile, speed, 0.38 if front else 0.5, theme.light)
    return _facing(tile, way)


@lru_cache(maxsize=128)
def chick(theme: Theme, cell: int, glance: int, status: str) -> Image.Image:
    """The player, looking left (-1), ahead or right (1). It is flattened if it has crashed."""
    tile, shift = Tile(cell), glance * 0.07
    if status == "lost":
        spikes = [(0.49 if step % 2 else 0.31, step * math.pi / 9) for step in range(18)]
        burst = [
            (0.5 + reach * math.sin(turn), 0.5 + reach * math.cos(turn)) for reach, turn in spikes
        ]
        tile.polygon(burst, theme.light, grow=0.03)
        tile.polygon(burst, theme.bad)
        tile.disc((0.5, 0.5), 0.25, theme.player)
        for x in (0.4, 0.6):
            tile.line([(x - 0.05, 0.4), (x + 0.05, 0.5)], 0.04, theme.dark)
            tile.line([(x - 0.05, 0.5), (x + 0.05, 0.4)], 0.04, theme.dark)
        tile.polygon([(0.44, 0.58), (0.56, 0.58), (0.5, 0.66)], theme.bad, grow=0.01)
        return tile.image()
    tile.box((0.24, 0.8, 0.76, 0.95), "#000000", 0.075, alpha=0.25)
    for x in (0.4, 0.6):
        tile.line([(x, 0.75), (x, 0.88)], 0.07, theme.bad)
    wing = 0.33 if status == "won" else 0.66
    for color, edge in ((theme.dark, 0.035), (theme.player, 0.0)):
        tile.line([(0.12, wing), (0.3, 0.55), (0.7, 0.55), (0.88, wing)], 0.12 + 2 * edge, color)
        tile.line([(0.43, 0.13), (0.5, 0.26), (0.56, 0.11)], 0.07 + 2 * edge, color)
        tile.disc((0.5, 0.52), 0.3 + edge, color)
    for x in (0.39 + shift, 0.61 + shift):
        tile.disc((x, 0.45), 0.052, theme.dark)
        tile.disc((x + 0.015, 0.433), 0.016, theme.light)
    beak = [(0.44 + shift, 0.55), (0.56 + shift, 0.55), (0.5 + shift * 1.4, 0.64)]
    tile.polygon(beak, theme.bad, grow=0.015)
    return tile.image()


@lru_cache(maxsize=128)
def faded(sprite: Callable[..., Image.Image], *arguments: Any) -> Image.Image:
    """`sprite(*arguments)`, seen through a shelter's deck."""
    image = sprite(*arguments).copy()
    image.putalpha(image.getchannel("A").point(lambda alpha: alpha * 3 // 10))
    return image


@lru_cache(maxsize=128)
def arrow(theme: Theme, cell: int, action: int, color: str, size: float = 1.0) -> Image.Image:
    """An arrow along an action."""
    outline = [(-0.3, -0.08), (0, -0.08), (0, -0.24), (0.3, 0), (0, 0.24), (0, 0.08), (-0.3, 0.08)]
    points, tile = [(0.5 + x * size, 0.5 + y * size) for x, y in outline], Tile(cell)
    tile.polygon(points, theme.light if sum(rgb(color)) < 350 else theme.dark, grow=0.05 * size)
    tile.polygon(points, color, grow=0.01)
    return tile.image().rotate(_TURNS[action])


@lru_cache(maxsize=16)
def cross(theme: Theme, cell: int) -> Image.Image:
    """A small cross, so that a wrong move does not differ from a right one by colour alone."""
    tile = Tile(cell)
    for color, width in ((theme.dark, 0.15), (theme.light, 0.08)):
        tile.line([(0.37, 0.37), (0.63, 0.63)], width, color)
        tile.line([(0.37, 0.63), (0.63, 0.37)], width, color)
    return tile.image()


@lru_cache(maxsize=64)
def ring(cell: int, color: str, width: float) -> Image.Image:
    """A rounded outline of a cell."""
    tile = Tile(cell)
    tile.box((0.08, 0.1, 0.92, 0.9), color, 0.18, outline=width)
    return tile.image()


@lru_cache(maxsize=16)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(maxsize=512)
def label(text: str, size: int, color: str, plate: str | None = None) -> Image.Image:
    """A line of text, `size` pixels high, on nothing or on a rounded plate."""
    font, margin = _font(max(size, 1)), size // 4 if plate else 0
    width, height = math.ceil(font.getlength(text)) + 2 * margin + 1, size * 13 // 10 + 1
    image = Image.new("RGBA", (width, height), (*rgb(plate or color), 0))
    pen = ImageDraw.Draw(image)
    if plate:
        pen.rounded_rectangle((0, 0, width - 1, height - 1), size // 3, plate)
    pen.text((margin, height / 2), text, color, font, anchor="lm")
    return image


def stamp(image: Image.Image, sprite: Image.Image, x: float, y: float) -> None:
    """Lay a sprite over an image, centred on (x, y)."""
    image.paste(sprite, (round(x - sprite.width / 2), round(y - sprite.height / 2)), sprite)
