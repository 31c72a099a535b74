"""A scene as text, in colour where that is wanted, and in ASCII where it must be."""

import os
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TextIO

from rich.color import Color, ColorSystem

from crossing_env.levels.text import format_speeds
from crossing_env.views.scene import Scene, heading, row_kinds
from crossing_env.views.themes import Theme, blend

_NAMES = ("right", "left", "standing", "train", "player", "crash")
_GROUNDS = ("verge", "road", "rail", "shelter", "finish")
_UNICODE = dict(zip(_NAMES + _GROUNDS, '►◄■█@*"·═░▚', strict=True))
_ASCII = dict(zip(_NAMES + _GROUNDS, '><X#@*".=:^', strict=True))


@dataclass(frozen=True)
class TextStyle:
    """What the text may use."""

    color: bool
    unicode: bool

    @classmethod
    def detect(cls, stream: TextIO | None = None, *, terminal_only: bool = True) -> "TextStyle":
        """The style for a stream, standard output by default. NO_COLOR turns colour off."""
        stream = stream or sys.stdout
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        if sys.platform == "win32":
            _enable_escapes()
        try:
            "".join(_UNICODE.values()).encode(getattr(stream, "encoding", None) or "ascii")
            unicode = True
        except (LookupError, UnicodeEncodeError):
            unicode = False
        return cls(wanted and (not terminal_only or bool(stream and stream.isatty())), unicode)


@cache
def _enable_escapes() -> None:
    os.system("")  # Windows' old console prints escapes raw until its shell has run once.


def scene_lines(scene: Scene, theme: Theme, style: TextStyle) -> list[str]:
    """The rows from the goal down, with each lane's next speeds beside it; then the score."""
    level, result, marks = scene.level, scene.result, _UNICODE if style.unicode else _ASCII
    kinds, notes = row_kinds(level), [""] * (level.goal_row + 1)
    grounds = {"road": theme.road, "rail": theme.road, "shelter": theme.ballast}
    backs = [grounds.get(kind, blend(theme.verge, theme.dark, 0.5)) for kind in kinds]
    cells = [[(marks[kind], theme.marking)] * level.width for kind in kinds]
    for lane, columns in scene.lanes():
        coming = tuple(lane.speed_on(result.turn + 1 + ahead) for ahead in range(len(lane.speeds)))
        moving = "right" if heading(lane.speeds, result.turn) > 0 else "left"
        name = "train" if lane.rail else moving if coming[0] else "standing"
        color = theme.rail if lane.rail else theme.vehicle(max(map(abs, coming)))
        for column in columns:
            cells[lane.row][column] = (marks[name], color)
        notes[lane.row] = f" {format_speeds(coming)}"
    for row in level.shelter_rows:
        notes[row] += " shelter"
    crashed = result.status == "lost"
    player = (marks["crash"], theme.light) if crashed else (marks["player"], theme.player)
    cells[result.player.row][result.player.column] = player

    lines = []
    for row_cells, back, note in zip(cells, backs, notes, strict=True):
        painted = (
            _paint(f"{mark} ", ink, back) if style.color else f"{mark} " for mark, ink in row_cells
        )
        lines.append(("".join(painted) + note).rstrip())
    return [*reversed(lines), f"{scene.score}   {scene.verdict}".rstrip()]


def scene_text(scene: Scene, theme: Theme, style: TextStyle) -> str:
    """`scene_lines` as one string that ends in a newline."""
    return "\n".join(scene_lines(scene, theme, style)) + "\n"


@lru_cache(maxsize=256)
def _paint(text: str, ink: str, back: str) -> str:
    codes = [
        code
        for color, foreground in ((ink, True), (back, False))
        for code in Color.parse(color).downgrade(ColorSystem.EIGHT_BIT).get_ansi_codes(foreground)
    ]
    return f"\x1b[1;{';'.join(codes)}m{text}\x1b[0m"
