"""The tables, in a terminal."""

import io
from typing import IO

from crossing_training._support.console import print_grid
from crossing_training.benchmark.reporters.tables import tables_of
from crossing_training.benchmark.results import Benchmark


def print_table(benchmark: Benchmark, file: IO[str] | None = None) -> None:
    """Print the tables, to standard output unless `file` is given."""
    for table in tables_of(benchmark, brief=True):
        print_grid(table.title, table.headings, table.rows, table.notes, file=file)


def plain_text(benchmark: Benchmark) -> str:
    """The tables as a string."""
    text = io.StringIO()
    print_table(benchmark, text)
    return text.getvalue().rstrip()
