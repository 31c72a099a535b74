"""The reporters that write text."""

from typing import IO

import numpy as np

from crossing_env import __version__
from crossing_env._support.writing import json_text
from crossing_training.benchmark.results import Benchmark, tables_of
from crossing_training.reports.files import csv_lines, csv_name
from crossing_training.reports.outputs import PathLike, opened, write_output
from crossing_training.reports.tables import markdown, print_tables
from crossing_training.scoring.episodes import OUTCOMES

_ARRAYS = {
    "level": "level",
    "par": "par",
    "outcome": "outcome",
    "steps": "steps",
    "return": "returns",
    "regret": "regret",
    "optimal_moves": "optimal_moves",
    "blunders": "blunders",
    "rejected_moves": "rejected_moves",
}
_ROWS_AT_ONCE = 50_000


def write_json(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the `benchmark`'s `to_dict()` to `path`. `overwrite` lets it replace a file."""
    write_output(path, json_text(benchmark.to_dict()), overwrite)


def write_csv(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write each of the `benchmark`'s episodes to `path`. `overwrite` lets it replace a file."""
    with opened(path, overwrite) as file:
        headings = ("policy", "env", "privileged", "run", "episode", *_ARRAYS)
        file.write(csv_lines([headings]).encode())
        for result in benchmark.results:
            names = (csv_name(result.policy), csv_name(result.env), int(result.privileged))
            unknown = [] if result.exact_regret else ["regret"]
            unknown += [] if result.task.has_answer_key else ["par", "optimal_moves", "blunders"]
            for index, run in enumerate(result.runs):
                for start in range(0, len(run), _ROWS_AT_ONCE):
                    part = slice(start, start + _ROWS_AT_ONCE)
                    arrays = {name: getattr(run, field)[part] for name, field in _ARRAYS.items()}
                    arrays |= dict.fromkeys(unknown, np.full(len(arrays["level"]), ""))
                    arrays["outcome"] = np.array(OUTCOMES)[arrays["outcome"]]
                    rows = enumerate(
                        zip(*(one.tolist() for one in arrays.values()), strict=True), start
                    )
                    lines = csv_lines((*names, index, episode, *row) for episode, row in rows)
                    file.write(lines.encode())


def write_markdown(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the `benchmark`'s tables to `path` in Markdown. `overwrite` lets it replace a file."""
    acted = "by sampling" if benchmark.stochastic else "greedily"
    closing = f"Networks acted {acted}. Seed {benchmark.seed}, crossing-env {__version__}."
    write_output(path, f"{markdown(tables_of(benchmark))}\n{closing}\n", overwrite)


def print_table(benchmark: Benchmark, file: IO[str] | None = None) -> None:
    """Print the `benchmark`'s tables, to standard output unless `file` is given."""
    print_tables(tables_of(benchmark, brief=True), file)
