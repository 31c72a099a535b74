"""Pictures for notebooks, papers and courses."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np
from PIL import Image

from crossing_env._support import validation as check
from crossing_env.exact.plans import solve
from crossing_env.levels import Level
from crossing_env.levels.numbering import state_count
from crossing_env.model import TurnResult
from crossing_env.views import sprites
from crossing_env.views.overlays import Overlays
from crossing_env.views.picture import cell_for, centre, draw_scene, draw_strip, draw_traffic
from crossing_env.views.scene import Scene
from crossing_env.views.themes import ThemeLike, blend, resolve_theme

_SMALLEST_CELL, _LARGEST_CELL = 8, 256


def draw(
    level: Level,
    result: TurnResult | None = None,
    *,
    overlays: Collection[str] = (),
    view_radius: int = 3,
    theme: ThemeLike = "color",
    cell: int | None = None,
) -> Image.Image:
    """A picture of a level.

    >>> draw(Level.from_text("...\\nX.. +1\\n@.."), overlays=["path"], cell=20).size
    (60, 80)

    Args:
        level: The level to draw.
        result: The turn to show. None is the start.
        overlays: Any of `view` (what a `local` observation covers), `path` (a shortest crossing),
            `next` (where vehicles will be next turn) and `values` (each move's Q* under default
            rewards).
        view_radius: The radius for `view`.
        theme: A theme's name, a TOML file or a mapping of colours.
        cell: A cell's size in pixels, 8 to 256.
    """
    par, size, colors = solve(level).par, _cell(level, cell, 32), resolve_theme(theme)
    scene = Scene(level, result or level.new_game().snapshot(), -1 if par is None else par)
    image = draw_scene(scene, colors, size)
    names = [overlays] if isinstance(overlays, str) else overlays
    Overlays(names, check.integer("view_radius", view_radius, 0)).draw(image, scene, colors, size)
    return image


def draw_values(
    level: Level, table: Any, turn: int = 0, *, theme: ThemeLike = "color", cell: int | None = None
) -> Image.Image:
    """A table laid over its board.

    Args:
        level: The level that the table is of.
        table: A row for each state: floats give values, integers give a policy's actions, and shape
            (states, 4), or a `TabularPolicy`, gives both.
        turn: The turn at which to show it.
        theme: A theme's name, a TOML file or a mapping of colours.
        cell: A cell's size in pixels, 8 to 256.
    """
    array, count = np.asarray(getattr(table, "q", table)), state_count(level)
    if array.shape not in ((count,), (count, 4)):
        raise ValueError(f"the table must have shape ({count},) or ({count}, 4), not {array.shape}")
    size, colors = _cell(level, cell, 56), resolve_theme(theme)
    turn = check.integer("turn", turn, 0)
    now = array.reshape(*level.state_shape, -1)[turn % level.period]
    is_policy = array.ndim == 1 and array.dtype.kind in "iu"
    if is_policy and not 0 <= array.min() <= array.max() <= 3:
        raise ValueError("a table of integers must hold actions, 0 to 3")
    scene = Scene(level, level.game_at(turn, 0, level.start_column).snapshot())
    hit = {(at.row, at.column) for at in scene.result.traffic if at.row not in level.shelter_rows}
    free = [at for at in np.ndindex(level.goal_row, level.width) if at not in hit]
    low, high = (extreme([now[at].max() for at in free]) for extreme in (min, max))
    image = draw_traffic(scene, colors, size)
    for at in free:
        (x, y), value = centre(scene, size, at[0], at[1]), float(now[at].max())
        if is_policy:
            sprites.stamp(image, sprites.arrow(colors, size, int(value), colors.light), x, y)
            continue
        if array.ndim == 2:
            best = sprites.arrow(colors, size, int(now[at].argmax()), colors.light, 0.65)
            sprites.stamp(image, best, x, y - size * 0.19)
            y += size * 0.25
        share = (value - low) / (high - low) if high > low else 1.0
        plate = blend(colors.dark, colors.good, float(np.clip(np.nan_to_num(share), 0, 1)))
        ink = colors.dark if share > 0.6 else colors.light
        sprites.stamp(image, sprites.label(f"{value:.2f}", size * 2 // 7, ink, plate), x, y)
    draw_strip(image, image.height - size, size, colors, scene.score, "", colors.light)
    return image


def png_bytes(image: Image.Image) -> bytes:
    """The image as a PNG file's content."""
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()


def _cell(level: Level, cell: int | None, largest: int) -> int:
    if cell is None:
        return cell_for([level.state_shape[1:]], largest)
    return check.integer("cell", cell, _SMALLEST_CELL, _LARGEST_CELL)
