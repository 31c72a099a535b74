"""A benchmark's plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crossing_training.benchmark.results import Benchmark
from crossing_training.benchmark.tables import estimate_of, marked_name
from crossing_training.reports import plots
from crossing_training.reports.plots import COLORS, Series, learning_curves
from crossing_training.scoring.results import Result


def paper_figure(benchmark: Benchmark, kind: str) -> bytes:
    """Win rates with their intervals and regrets for each environment, then any profiles."""
    groups = [[result for result in group if result.runs] for group in benchmark.by_environment]
    groups = list(filter(None, groups))
    heights = [0.85 + 0.24 * len(results) for results in groups]
    heights += [2.6] if benchmark.across_seeds else []

    def draw(figure: Figure) -> None:
        panels = figure.subfigures(len(heights) or 1, squeeze=False, height_ratios=heights or None)
        for panel, results in zip(panels[:, 0], groups, strict=False):
            panel.suptitle(plots.short_label(results[0].task.title, 90), fontsize=10)
            _outcomes(panel.subplots(1, 2, sharey=True), results)
        if benchmark.across_seeds:
            profiles(panels[-1, 0].subplots(), benchmark.across_seeds["methods"])

    return plots.drawn(draw, (7, sum(heights) or 1), kind, legend="lower")  # Beside the profiles.


def curves_figure(benchmark: Benchmark, kind: str) -> bytes:
    """A panel for each environment, with each method's mean learning curve and its seeds' range."""
    groups = [group for group in benchmark.by_environment if any(result.curves for result in group)]
    # Every panel lists every method, so that each keeps its colour.
    methods: dict[str, Any] = {result.policy: [] for result in benchmark.results if result.curves}
    across = min(len(groups), 2)
    down = -(-len(groups) // across)

    def draw(figure: Figure) -> None:
        for place, results in enumerate(groups, start=1):
            axes = figure.add_subplot(down, across, place)
            axes.set_title(plots.short_label(results[0].env, 36))
            learning_curves(axes, methods | {result.policy: result.curves for result in results})

    return plots.drawn(draw, (3.5 * across, 2.7 * down), kind)


def wins_by_par(axes: Axes, results: Sequence[Result]) -> None:
    """Win rate against par, for the pars of five episodes or more."""
    for result in results:
        rows = result.figures["win_rate_by_par"]
        rows = [row for row in rows if row["episodes"] >= 5 and row["par"] > 0] or rows
        rates = {"value": [row["win_rate"] for row in rows]}
        plots.line(axes, [row["par"] for row in rows], Series(result.label, rates, {"marker": "."}))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="par", ylabel="win rate")
    plots.show_rates(axes)


def critic_values(axes: Axes, points: Sequence[Sequence[float]]) -> None:
    """A critic's values against the exact ones."""
    exact, learned = np.transpose(points)
    axes.scatter(exact, learned, s=7, alpha=0.45, linewidths=0)
    axes.axline((exact.mean(),) * 2, slope=1, color="#555555", linewidth=0.8)
    axes.set(xlabel="exact value V*", ylabel="critic's value")


def profiles(axes: Axes, methods: Sequence[dict[str, Any]]) -> None:
    """The performance profile of each method in `across_seeds`."""
    series = [Series(method["policy"], method["profile"], {}) for method in methods]
    plots.profiles(axes, series, "regret saved, from random (0) to optimal (1)")


def outcome_rows(results: Sequence[Result], metric: str) -> list[Series]:
    """Each result's estimate of a metric. Baselines are grey."""
    looks = [{"color": COLORS[6 if result.baseline else 0], "marker": "o"} for result in results]
    return [
        Series(marked_name(result), estimate_of(result, metric), look)
        for result, look in zip(results, looks, strict=True)
    ]


def _outcomes(pair: Any, results: Sequence[Result]) -> None:
    cost = "mean_regret" if all(result.exact_regret for result in results) else "mean_return"
    for axes, metric in zip(pair, ("win_rate", cost), strict=True):
        plots.dots(axes, outcome_rows(results, metric), longest_name=44)
    pair[0].set(xlabel="win rate (95% interval or seeds' range)", xlim=(-0.03, 1.03))
    pair[0].xaxis.set_major_formatter(PercentFormatter(1))
    pair[1].set_xlabel(cost.replace("_", " "))
