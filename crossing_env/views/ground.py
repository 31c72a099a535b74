"""The ground of a level: verges, asphalt, shelters, rails and the finish line."""

from functools import lru_cache

from PIL import Image

from crossing_env.views.canvas import Tile
from crossing_env.views.themes import Theme, blend

_TUFTS = ((0.22, 0.38), (0.7, 0.72), (0.48, 0.3), None, (0.3, 0.76))


@lru_cache(maxsize=8)
def ground(kinds: tuple[str, ...], width: int, theme: Theme, cell: int) -> Image.Image:
    """The board with nothing on it, and a row of room below for the strip. It is shared."""
    image = Image.new("RGB", (width * cell, (len(kinds) + 1) * cell), theme.dark)
    for row, kind in enumerate(kinds):
        below, above = (
            kinds[row + side] if 0 <= row + side < len(kinds) else "" for side in (-1, 1)
        )
        for column in range(width):
            look = (column * 3 + row) % len(_TUFTS) if kind == "verge" else 0
            tile = _tile(kind, below == "road", above == "road", look, theme, cell)
            image.paste(tile, (column * cell, (len(kinds) - 1 - row) * cell))
    return image


@lru_cache(maxsize=256)
def _tile(
    kind: str, road_below: bool, road_above: bool, look: int, theme: Theme, cell: int
) -> Image.Image:
    tile = Tile(cell)
    if kind == "road":
        tile.fill(theme.road)
        for edge, inward, dashed in ((0.0, 1, road_above), (1.0, -1, road_below)):
            if dashed:
                tile.box((0.25, edge - 0.03, 0.75, edge + 0.03), theme.marking)
            else:
                tile.line(
                    [(-1, edge + inward * 0.05), (2, edge + inward * 0.05)], 0.04, theme.marking
                )
    elif kind == "rail":
        tile.fill(theme.ballast)
        for middle in (1 / 6, 1 / 2, 5 / 6):
            sleeper = (middle - 0.07, 0.14, middle + 0.07, 0.86)
            tile.box(sleeper, blend(theme.ballast, theme.dark, 0.5), 0.02)
        for height in (0.3, 0.7):
            tile.line([(-1, height), (2, height)], 0.06, theme.rail)
    elif kind == "shelter":
        tile.fill(theme.shelter)
        trim = blend(theme.shelter, theme.dark, 0.35)
        tile.line([(0, 0), (0, 1)], 0.05, trim, 0.35)
        for edge in (0.05, 0.95):
            tile.line([(-1, edge), (2, edge)], 0.1, trim)
            tile.box((0.42, edge - 0.06, 0.58, edge + 0.06), theme.light, 0.03)
    else:
        tile.fill(theme.verge)
        _decorate_verge(tile, kind, look, theme)
    return tile.image().convert("RGB")


def _decorate_verge(tile: Tile, kind: str, look: int, theme: Theme) -> None:
    if kind == "finish":
        for line in range(2):
            for square in range(4):
                left, top = square / 4, 0.5 + line / 4
                color = theme.light if (line + square) % 2 else theme.dark
                tile.box((left, top, left + 0.25, top + 0.25), color)
    elif tuft := _TUFTS[look]:
        x, y = tuft
        blades = [(x - 0.08, y - 0.09), (x, y), (x, y - 0.13), (x, y), (x + 0.08, y - 0.09)]
        tile.line(blades, 0.035, blend(theme.verge, theme.dark, 0.25))
