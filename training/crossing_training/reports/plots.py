"""The plots that reports share. None uses pyplot, so none needs a display or has global state."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from crossing_training.reports.estimates import Curve, Estimate, aligned, ranged, spread
from crossing_training.reports.outputs import printable

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#999933")
_STYLE: Any = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.grid": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
    "svg.hashsalt": "crossing",
}
_LETTERS_PER_INCH = 12


class Series(NamedTuple):
    """A method's estimate, and matplotlib's keywords for how it looks."""

    name: str
    estimate: Estimate
    look: Mapping[str, Any]


def drawn(
    draw: Callable[[Figure], None], size: tuple[float, float], kind: str, legend: str = "upper"
) -> bytes:
    """A figure with a legend, as a file. It holds no date, so equal figures give equal files."""
    content = io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        _add_legend(figure, f"outside {legend} center")
        figure.savefig(content, format=kind, dpi=200, metadata=undated)
    return content.getvalue()


def small_plot(draw: Callable[[Axes], None], kind: str = "svg") -> bytes:
    """One plot, small enough to read on a phone."""
    return drawn(lambda figure: draw(figure.subplots()), (4.2, 2.9), kind)


def line(axes: Axes, across: Any, series: Series) -> None:
    """Draw estimates over a band for their spread, and name them in the legend."""
    label = f" {short_label(series.name, 200)}"  # matplotlib hides one that begins with `_`.
    (artist,) = axes.plot(across, series.estimate["value"], label=label, **series.look)
    if ends := spread(series.estimate):
        axes.fill_between(across, *ends, color=artist.get_color(), alpha=0.15, linewidth=0)


def through_training(axes: Axes, curves: Iterable[Series], measure: str) -> None:
    """A line for each estimate, along its `steps`."""
    for series in curves:
        line(axes, series.estimate["steps"], series)
    axes.set(xlabel="training steps", ylabel=measure, xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def learning_curves(axes: Axes, curves: Mapping[str, Sequence[Curve]]) -> None:
    """Each method's validation win rate through training: its seeds' mean, and their range."""
    means = []
    for index, (name, seeds) in enumerate(curves.items()):
        if found := aligned(seeds):
            steps, rates = found
            mean = ranged(rates.mean(axis=0), rates.min(axis=0), rates.max(axis=0), len(rates))
            look = {"color": f"C{index}", "marker": "."}
            means.append(Series(name, {"steps": steps, **mean}, look))
    through_training(axes, means, "validation win rate")
    show_rates(axes)


def profiles(axes: Axes, methods: Iterable[Series], measure: str) -> None:
    """The share of each method's runs that score above each threshold."""
    for series in methods:
        line(axes, series.estimate["thresholds"], series)
    axes.set(xlabel=measure, ylabel="runs above it", xlim=(0, 1))
    show_rates(axes)


def dots(axes: Axes, rows: Sequence[Series], longest_name: int) -> None:
    """A row for each estimate: a dot, on a bar for its spread."""
    for place, (_, estimate, look) in enumerate(rows):
        if ends := spread(estimate):
            axes.hlines(place, *ends, color=look["color"], linewidth=6, alpha=0.35)
        axes.plot(estimate["value"], place, **look)
    axes.set_yticks(range(len(rows)), [short_label(row.name, longest_name) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def show_rates(axes: Axes) -> None:
    """Have the vertical axis run from 0% to 100%."""
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def short_label(name: str, longest: int) -> str:
    """A name that can be drawn, with its middle cut out if it is too long."""
    name, half = printable(name), longest // 2 - 1
    return name if len(name) <= longest else f"{name[:half]}...{name[-half:]}"


def _add_legend(figure: Figure, place: Any) -> None:
    """Name each `line` outside the plots, in as many columns as fit, and make room for that."""
    named: dict[Any, Any] = {}
    for axes in figure.axes:
        for artist, label in zip(*axes.get_legend_handles_labels(), strict=True):
            named.setdefault((label, artist.get_color()), artist)  # type: ignore[attr-defined]
    if not named:
        return
    width, height = figure.get_size_inches()
    letters = int(width * _LETTERS_PER_INCH)
    for columns, longest in ((3, letters), (2, letters), (1, letters), (1, letters // 2)):
        figure.legends.clear()
        names = [textwrap.fill(label, longest, subsequent_indent=" ") for label, _ in named]
        legend = figure.legend(named.values(), names, loc=place, ncols=columns)
        figure.set_figheight(height + legend.get_window_extent().height / figure.dpi)
        if legend.get_window_extent().width <= figure.bbox.width:
            return
