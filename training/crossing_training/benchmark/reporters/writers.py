"""The built-in reporters. Those that draw load the `report` extra only when they run."""

from collections.abc import Iterator
from itertools import chain, count, repeat
from typing import IO

from crossing_env import __version__
from crossing_env._support.extras import require_extra
from crossing_env._support.writing import json_text
from crossing_training.benchmark.results import Benchmark, tables_of
from crossing_training.reports.files import csv_lines, csv_name, figure_format
from crossing_training.reports.outputs import PathLike, write_output
from crossing_training.reports.tables import markdown, print_tables
from crossing_training.scoring.episodes import OUTCOMES
from crossing_training.scoring.results import Result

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
    heading = csv_lines([("policy", "env", "privileged", "run", "episode", *_ARRAYS)])
    write_output(path, chain([heading], *map(_episode_lines, benchmark.results)), overwrite)


def _episode_lines(result: Result) -> Iterator[str]:
    names = (csv_name(result.policy), csv_name(result.env), int(result.privileged))
    unknown = [] if result.exact_regret else ["regret"]
    unknown += [] if result.task.has_answer_key else ["par", "optimal_moves", "blunders"]
    for index, run in enumerate(result.runs):
        for start in range(0, len(run), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            columns = {name: getattr(run, field)[part].tolist() for name, field in _ARRAYS.items()}
            columns["outcome"] = [OUTCOMES[code] for code in columns["outcome"]]
            columns |= dict.fromkeys(unknown, repeat(""))
            rows = zip(count(start), *columns.values(), strict=False)
            yield csv_lines((*names, index, *row) for row in rows)


def write_markdown(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the `benchmark`'s tables to `path` in Markdown. `overwrite` lets it replace a file."""
    acted = "by sampling" if benchmark.stochastic else "greedily"
    closing = f"Networks acted {acted}. Seed {benchmark.seed}, crossing-env {__version__}."
    write_output(path, f"{markdown(tables_of(benchmark))}\n{closing}\n", overwrite)


def print_table(benchmark: Benchmark, file: IO[str] | None = None) -> None:
    """Print the `benchmark`'s tables, to standard output unless `file` is given."""
    print_tables(tables_of(benchmark, brief=True), file)


def write_figure(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Draw the `benchmark` in `path`: a .png, .pdf or .svg. `overwrite` may replace a file."""
    kind = figure_format(path)
    from crossing_training.benchmark.reporters.plots import paper_figure

    write_output(path, paper_figure(benchmark, kind), overwrite)


def write_curves(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Draw the `benchmark`'s learning curves, with `path` and `overwrite` as in `write_figure`."""
    kind = figure_format(path)
    if not any(result.curves for result in benchmark.results):
        raise ValueError("there are no learning curves to draw: no policy is a run folder")
    from crossing_training.benchmark.reporters.plots import curves_figure

    write_output(path, curves_figure(benchmark, kind), overwrite)


def write_html(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the `benchmark` to `path` as a page with replays. `overwrite` may replace a file."""
    require_extra("report", "the HTML report")
    from crossing_training.benchmark.reporters.html import page

    write_output(path, page(benchmark), overwrite)
