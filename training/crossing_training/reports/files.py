"""The formats of report files. Checking a file's name loads no extra."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossing_env._support.extras import require_extra
from crossing_training.reports.outputs import STANDARD_OUTPUT, PathLike, printable, write_output
from crossing_training.reports.tables import Table, markdown

_TEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    # After the end of a row, either would be read as an option of that.
    "[": "{[}",
    "*": "{*}",
}


def figure_format(path: PathLike) -> str:
    """The format that a figure's file name asks for. Standard output gets SVG."""
    require_extra("report", "a figure")
    return _format("figure", path, ("png", "pdf", "svg"), "svg")


def table_format(path: PathLike) -> str:
    """The format that a table's file name asks for. Standard output gets Markdown."""
    return _format("table", path, ("csv", "md", "tex"), "md")


def write_table(
    tables: Table | Sequence[Table], path: PathLike, *, overwrite: bool = False
) -> None:
    """Write tables as CSV, Markdown or LaTeX, by the file's name. CSV has no title or notes."""
    tables, kind = [tables] if isinstance(tables, Table) else tables, table_format(path)
    if kind == "md":
        text = markdown(tables)
    else:
        text = "\n".join(map(_csv if kind == "csv" else _tex, tables))
    write_output(path, text, overwrite)


def _format(what: str, path: PathLike, kinds: Sequence[str], usual: str) -> str:
    kind = usual if os.fspath(path) == STANDARD_OUTPUT else Path(path).suffix.lower().lstrip(".")
    if kind not in kinds:
        endings = f".{', .'.join(kinds[:-1])} or .{kinds[-1]}"
        raise ValueError(f"a {what}'s name must end in {endings}, not {os.fspath(path)}")
    return kind


def _csv(table: Table) -> str:
    return csv_lines([table.headings, *([csv_name(row[0]), *row[1:]] for row in table.rows)])


def _tex(table: Table) -> str:
    head, *body = (
        " & ".join(cell.translate(str.maketrans(_TEX)) for cell in row) + r" \\"
        for row in (table.headings, *table.rows)
    )
    lines = [f"% {text}" for text in (table.title, *table.notes)]
    lines.append(rf"\begin{{tabular}}{{l{'r' * (len(table.headings) - 1)}}}")
    return "\n".join([*lines, r"\hline", head, r"\hline", *body, r"\hline", "\\end{tabular}\n"])


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Rows as CSV."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def csv_name(name: str) -> str:
    """A name that no spreadsheet will run as a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
