"""The formats of report files. Checking a file's name loads no extra."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossing_env._support.extras import require_extra
from crossing_training._support.outputs import STANDARD_OUTPUT, PathLike, printable


def figure_format(path: PathLike) -> str:
    """The format that a figure's file name asks for. Standard output gets SVG."""
    require_extra("report", "a figure")
    kind = "svg" if os.fspath(path) == STANDARD_OUTPUT else Path(path).suffix.lower().lstrip(".")
    if kind not in ("png", "pdf", "svg"):
        raise ValueError(f"a figure's name must end in .png, .pdf or .svg, not {os.fspath(path)}")
    return kind


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Rows as CSV."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def csv_name(name: str) -> str:
    """A name that no spreadsheet will run as a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
