"""The tables, in Markdown."""

import re
from collections.abc import Sequence

from crossing_env import __version__
from crossing_training._support.outputs import PathLike, write_output
from crossing_training.benchmark.reporters.tables import tables_of
from crossing_training.benchmark.results import Benchmark

_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
# Marks of emphasis, code, tables and maths; brackets that could make a link; a line's own marks.
_MARKS = re.compile(
    r"[\\`*_|~$#!@]|\](?=[(\[:])|\[(?=[^\]]*[^-+0-9.,% \]])|^[-+=](?![0-9.]|$)|:(?=//)"
)


def write_markdown(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the tables, each under its title."""
    parts = []
    for table in tables_of(benchmark):
        parts += [f"### {_escaped(table.title)}", markdown_table(table.headings, table.rows)]
        parts += map(_escaped, table.notes)
    acted = "by sampling" if benchmark.stochastic else "greedily"
    parts.append(f"Networks acted {acted}. Seed {benchmark.seed}, crossing-env {__version__}.")
    write_output(path, "\n\n".join(parts) + "\n", overwrite)


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """One table, with every column but the first set to the right."""
    head, *body = ("| " + " | ".join(map(_escaped, row)) + " |" for row in (headings, *rows))
    return "\n".join([head, "|---" + "|--:" * (len(headings) - 1) + "|", *body])


def _escaped(text: str) -> str:
    return _MARKS.sub(lambda mark: "\\" + mark[0], text).translate(_ENTITIES)
