"""The reporters that draw. They need the `report` extra, which is loaded only when they run."""

import os
from pathlib import Path

from crossing_env._support.extras import require_extra
from crossing_training._support.outputs import STANDARD_OUTPUT, PathLike, write_output
from crossing_training.benchmark.results import Benchmark

FIGURE_FORMATS = ("png", "pdf", "svg")


def figure_format(path: PathLike) -> str:
    """The format that a figure's file name asks for. Standard output gets SVG."""
    require_extra("report", "a figure")
    kind = "svg" if os.fspath(path) == STANDARD_OUTPUT else Path(path).suffix.lower().lstrip(".")
    if kind not in FIGURE_FORMATS:
        raise ValueError(f"a figure's name must end in .png, .pdf or .svg, not {os.fspath(path)}")
    return kind


def write_figure(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a figure for a paper, as PNG, PDF or SVG by the file's name."""
    kind = figure_format(path)
    from crossing_training.benchmark.reporters.plots import paper_figure

    write_output(path, paper_figure(benchmark, kind), overwrite)


def write_curves(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write the run folders' learning curves for a paper, as PNG, PDF or SVG by the file's name."""
    kind = figure_format(path)
    if not any(result.curves for result in benchmark.results):
        raise ValueError("there are no learning curves to draw: no policy is a run folder")
    from crossing_training.benchmark.reporters.plots import curves_figure

    write_output(path, curves_figure(benchmark, kind), overwrite)


def write_html(benchmark: Benchmark, path: PathLike, *, overwrite: bool = False) -> None:
    """Write one page that needs no network: tables, plots, and replays of the worst failures."""
    require_extra("report", "the HTML report")
    from crossing_training.benchmark.reporters.html import page

    write_output(path, page(benchmark), overwrite)
