"""Printing for people. Nothing that is printed here is read as markup."""

from collections.abc import Sequence
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNLIMITED_WIDTH = 1000


def print_grid(
    title: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    notes: Sequence[str] = (),
    *,
    file: IO[str] | None = None,
    text_columns: int = 1,
) -> None:
    """Print a table. Its first columns hold text, and the rest are set to the right."""
    console = Console(file=file, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:  # A log has no edge to wrap at.
        console.width = _UNLIMITED_WIDTH
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        widest = max(len(row[index]) for row in rows)
        if index < text_columns:
            table.add_column(Text(heading), overflow="fold")
        else:  # A figure is never cut or wrapped, though its heading may be wrapped.
            longest_word = max(map(len, heading.split()), default=0)
            width = max(widest, longest_word if console.is_terminal else len(heading))
            table.add_column(Text(heading), justify="right", width=width, no_wrap=False)
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(Text(title, "bold"), soft_wrap=True)
    console.print(table)
    for note in notes:
        console.print(Text(note, "dim"), soft_wrap=True)
    console.print()
