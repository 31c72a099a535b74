"""The reporters that draw. They need the `report` extra, which is loaded only when they run."""

from crossing_env._support.extras import require_extra
from crossing_training.benchmark.results import Benchmark
from crossing_training.reports.files import figure_format
from crossing_training.reports.outputs import PathLike, write_output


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
