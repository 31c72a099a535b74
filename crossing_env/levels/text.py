"""The text format of a level: one line a row, the goal at the top."""

import re
import reprlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from crossing_env._support.reading import MAX_FILE_BYTES
from crossing_env.levels.level import (
    MAX_GOAL_ROW,
    MAX_SPEEDS,
    MAX_WIDTH,
    MIN_WIDTH,
    LaneSpec,
    Level,
)

# What word processors put in place of a minus, and the invisible marks that pasting brings along.
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060", "")
    | {",": " "}
)
_CELLS = re.compile(r"[.x@\s]*")
_SPEED = re.compile(r"[+-]?[0-9]{1,9}")
_WORDS = ("rail", "shelter")


class LevelError(ValueError):
    """A level's text cannot be read. The message gives the file, the line and the cause."""


@dataclass
class _Row:
    place: str
    cells: str
    speeds: list[int] = field(default_factory=list)
    words: set[str] = field(default_factory=set)

    def error(self, cause: str) -> LevelError:
        return LevelError(f"{self.place}: {cause}")


def parse_level(text: str | Sequence[str], source: str = "level text") -> Level:
    """The level that a text, or a list of its rows, describes. `source` names it in errors."""
    if isinstance(text, list | tuple) and all(isinstance(row, str) for row in text):
        text = "\n".join(row.rstrip() for row in text)
    if not isinstance(text, str):
        raise LevelError(
            f"{source}: expected a string or a list of strings, not {type(text).__name__}"
        )
    if len(text) > MAX_FILE_BYTES:
        raise LevelError(f"{source}: the text is larger than the limit of 1 MB")
    rows = _read_rows(text, source)
    _check_widths(rows)
    _check_ends(rows)
    rows.reverse()
    lanes = []
    for index, row in enumerate(rows):
        columns = tuple(column for column, cell in enumerate(row.cells) if cell == "x")
        if row.speeds:
            lanes.append(LaneSpec(index, columns, tuple(row.speeds), "rail" in row.words))
        elif columns or "rail" in row.words:
            subject = "vehicles need" if columns else "a railway needs"
            raise row.error(f"{subject} a speed after the cells, such as +1, or 0 to stand still")
    shelters = frozenset(index for index, row in enumerate(rows) if "shelter" in row.words)
    start = rows[0].cells
    return Level(len(start), len(rows) - 1, start.index("@"), tuple(lanes), shelters)


def format_level(level: Level) -> str:
    """The level in the text format."""
    lanes = {lane.row: lane for lane in level.lanes}
    lines = []
    for row in range(level.goal_row, -1, -1):
        cells = ["."] * level.width
        notes = []
        if row == 0:
            cells[level.start_column] = "@"
        if lane := lanes.get(row):
            for column in lane.columns:
                cells[column] = "X"
            notes.append(format_speeds(lane.speeds))
            if lane.rail:
                notes.append("rail")
        if row in level.shelter_rows:
            notes.append("shelter")
        lines.append("  ".join(["".join(cells), *notes]))
    return "\n".join(lines) + "\n"


def format_speeds(speeds: tuple[int, ...]) -> str:
    """A cycle of speeds as the text format writes it."""
    return " ".join(f"{speed:+d}" if speed else "0" for speed in speeds)


def _read_rows(text: str, source: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(re.split("\r\n|[\r\n\u2028\u2029]", text), start=1):
        content = _normalised(line).partition("#")[0].translate(_PLAIN).lower()
        if content.strip():
            rows.append(_read_row(content, f"{source}, line {number}"))
            if len(rows) > MAX_GOAL_ROW + 1:
                raise rows[-1].error(f"too many rows: the goal row can be {MAX_GOAL_ROW} at most")
    if len(rows) < 2:
        place = rows[0].place if rows else f"{source}, line 1"
        raise LevelError(f"{place}: a level needs at least two rows, the goal and the start")
    return rows


def _normalised(line: str) -> str:
    """With three dots for an ellipsis, and plain spaces. A raised or circled 2 is not made a 2."""
    return "".join(
        mark if unicodedata.category(mark) == "No" else unicodedata.normalize("NFKC", mark)
        for mark in line
    )


def _read_row(content: str, place: str) -> _Row:
    rest = _CELLS.sub("", content, count=1)
    cells = content[: len(content) - len(rest)]
    row = _Row(place, "".join(cells.split()))
    joined_to_cells = rest and not cells[-1:].isspace() and rest[0] not in "+-"
    # "X... .5" must not read as one more cell and a speed of 5.
    if not row.cells or (joined_to_cells and not (rest[0].isdigit() and len(cells.split()) == 1)):
        raise row.error(f"unknown cell {rest[0]!r}: a row is made of '.', 'X' and '@'")
    for word in re.sub(r"(?<=[+-])\s+", "", rest).split():
        if _SPEED.fullmatch(word):
            row.speeds.append(int(word))
        elif word in _WORDS:
            row.words.add(word)
        else:
            raise row.error(
                f"unknown word {reprlib.repr(word)}: after the cells come whole speeds "
                "such as +1 or -2, 'rail' and 'shelter'"
            )
    if len(row.speeds) > MAX_SPEEDS:
        raise row.error(f"a lane can have {MAX_SPEEDS} speeds at most, not {len(row.speeds)}")
    return row


def _check_widths(rows: list[_Row]) -> None:
    widths = [len(row.cells) for row in rows]
    usual = max(widths, key=widths.count)
    for row in rows:
        if len(row.cells) != usual:
            raise row.error(f"this row has {len(row.cells)} cells, but others have {usual}")
    if not MIN_WIDTH <= usual <= MAX_WIDTH:
        raise rows[0].error(f"the width must be from {MIN_WIDTH} to {MAX_WIDTH}, not {usual}")


def _check_ends(rows: list[_Row]) -> None:
    goal, start = rows[0], rows[-1]
    players = [row for row in rows for cell in row.cells if cell == "@"]
    if not players:
        raise start.error("there is no player: put one '@' on this, the bottom row")
    if len(players) > 1:
        raise players[1].error("there is more than one player '@'")
    if players[0] is not start:
        raise players[0].error("the player '@' must be on the bottom row")
    for name, row in (("goal", goal), ("start", start)):
        if "x" in row.cells:
            raise row.error(f"the {name} row cannot hold vehicles")
        if row.speeds or row.words:
            raise row.error(f"the {name} row cannot have speeds, 'rail' or 'shelter'")
