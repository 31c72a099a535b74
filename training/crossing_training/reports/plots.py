"""The look of every plot. None uses pyplot, so none touches global state or needs a display."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, PercentFormatter

from crossing_training.reports.estimates import Estimate, spread
from crossing_training.reports.outputs import printable

Curves = Mapping[str, Sequence[Sequence[tuple[int, float]]]]

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#999933")
_STYLE: Any = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "crossing",
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save a figure inside this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def small_plot(draw: Callable[[Axes], None], kind: str = "svg") -> bytes:
    """One plot, small enough to read on a phone."""
    with styled():
        figure = Figure(figsize=(4.2, 3.1), layout="constrained")
        draw(figure.subplots())
        return figure_bytes(figure, kind)


def band(axes: Axes, across: Any, estimate: Estimate, **look: Any) -> Any:
    """Draw a line of estimates over a band for their spread, and return the line."""
    (line,) = axes.plot(across, estimate["value"], **look)
    if ends := spread(estimate):
        axes.fill_between(across, *ends, color=line.get_color(), alpha=0.15, linewidth=0)
    return line


def learning_curves(axes: Axes, curves: Curves) -> None:
    """Validation win rate through training: a colour for each method, and a line for each seed."""
    lines = []
    for index, seeds in enumerate(curves.values()):
        look: Any = {"color": f"C{index}", "alpha": 1 if len(seeds) == 1 else 0.55, "marker": "."}
        drawn = [axes.plot(*np.transpose(one), **look)[0] for one in seeds]
        lines.append(drawn[0])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    label_rates(axes, "training steps", "validation win rate", lines, list(curves))


def label_rates(axes: Axes, across: str, up: str, lines: list[Any], names: list[str]) -> None:
    """Label a plot of rates, and name its lines in a legend."""
    axes.set(xlabel=across, ylabel=up, ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(lines, [legend_label(short_label(name)) for name in names], fontsize=8)


def legend_label(name: str) -> str:
    """With a leading space, since matplotlib hides a label that begins with an underscore."""
    return f" {name}"


def short_label(name: str, longest: int = 40) -> str:
    """A name that can be drawn, with its beginning cut off if it is too long."""
    name = printable(name)
    return name if len(name) <= longest else f"...{name[3 - longest :]}"


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """The figure as a file of this kind. It holds no date, so equal figures give equal files."""
    content = io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(content, format=kind, dpi=200, metadata=undated)
    return content.getvalue()
