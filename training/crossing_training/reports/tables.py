"""Tables of plain text, and their layouts. What a user wrote stays text in each."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import IO

from crossing_training.reports.console import print_grid
from crossing_training.reports.estimates import NOTHING
from crossing_training.reports.outputs import printable

_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
# Marks of emphasis, code, tables and maths; brackets that could make a link; a line's own marks.
_MARKDOWN_MARKS = re.compile(
    r"[\\`*_|~$#!@]|\](?=[(\[:])|\[(?=[^\]]*[^-+0-9.,% \]])|^[-+=](?![0-9.]|$)|:(?=//)"
)


@dataclass
class Table:
    """Headings and rows. The first column names the row."""

    title: str
    headings: Sequence[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.title, self.notes = printable(self.title), list(map(printable, self.notes))
        self.rows = [list(map(printable, row)) for row in self.rows]

    def without_empty_columns(self) -> "Table":
        """The table, less each column in which no row has a value."""
        columns = zip(self.headings, *self.rows, strict=True)
        kept = [column for column in columns if set(column[1:]) != {NOTHING}]
        headings, *rows = map(list, zip(*kept, strict=True))
        return Table(self.title, headings, rows, self.notes)


def print_tables(tables: Iterable[Table], file: IO[str] | None = None) -> None:
    """Print tables, to standard output unless `file` is given."""
    for table in tables:
        print_grid(table.title, table.headings, table.rows, table.notes, file=file)


def plain_text(tables: Iterable[Table]) -> str:
    """What `print_tables` prints."""
    text = io.StringIO()
    print_tables(tables, text)
    return text.getvalue().rstrip()


def markdown(tables: Iterable[Table]) -> str:
    """Tables in Markdown, each under its title."""
    parts = []
    for table in tables:
        parts += [f"### {_escaped(table.title)}", markdown_table(table.headings, table.rows)]
        parts += map(_escaped, table.notes)
    return "\n\n".join(parts) + "\n"


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """One table, with every column but the first set to the right."""
    head, *body = ("| " + " | ".join(map(_escaped, row)) + " |" for row in (headings, *rows))
    return "\n".join([head, "|---" + "|--:" * (len(headings) - 1) + "|", *body])


def _escaped(text: str) -> str:
    return _MARKDOWN_MARKS.sub(lambda mark: "\\" + mark[0], text).translate(_ENTITIES)
