"""A benchmark's plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from crossing_training.benchmark.results import Benchmark
from crossing_training.benchmark.tables import marked_name, win_estimate
from crossing_training.reports.estimates import spread
from crossing_training.reports.plots import (
    COLORS,
    band,
    figure_bytes,
    label_rates,
    learning_curves,  # noqa: F401
    short_label,
    styled,
)
from crossing_training.scoring.results import Result


def paper_figure(benchmark: Benchmark, kind: str) -> bytes:
    """Win rates with their intervals and regrets for each environment, then any profiles."""
    groups = [[one for one in results if one.runs] for results in benchmark.by_environment]
    groups = [results for results in groups if results]
    heights = [0.85 + 0.24 * len(results) for results in groups]
    heights += [2.6] if benchmark.across_seeds else []
    with styled():
        figure = Figure(figsize=(7, sum(heights) or 1), layout="constrained")
        panels = figure.subfigures(len(heights) or 1, squeeze=False, height_ratios=heights or None)
        for panel, results in zip(panels[:, 0], groups, strict=False):
            panel.suptitle(short_label(results[0].task.title, 90), fontsize=10)
            wins, regrets = panel.subplots(1, 2, sharey=True)
            _outcomes(wins, regrets, results)
        if benchmark.across_seeds:
            profiles(panels[-1, 0].subplots(), benchmark.across_seeds["methods"])
        return figure_bytes(figure, kind)


def curves_figure(benchmark: Benchmark, kind: str) -> bytes:
    """A panel for each environment, with each method's mean learning curve and its seeds' range."""
    groups = [[one for one in results if one.curves] for results in benchmark.by_environment]
    groups = [results for results in groups if results]
    colors = {one.policy: None for results in groups for one in results}
    across = min(len(groups), 2)
    down = -(-len(groups) // across)
    with styled():
        figure = Figure(figsize=(3.5 * across, 2.7 * down), layout="constrained")
        for place, results in enumerate(groups, start=1):
            axes = figure.add_subplot(down, across, place, title=short_label(results[0].env))
            lines = [
                _mean_curve(axes, one, f"C{list(colors).index(one.policy)}") for one in results
            ]
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            names = list(map(marked_name, results))
            label_rates(axes, "training steps", "validation win rate", lines, names)
        return figure_bytes(figure, kind)


def _mean_curve(axes: Axes, result: Result, color: str) -> Any:
    # Seeds validate at different steps after a resume, so all are read at the shortest one's.
    steps = np.array([step for step, _ in min(result.curves, key=lambda curve: curve[-1][0])])
    rates = np.array([np.interp(steps, *np.transpose(curve)) for curve in result.curves])
    curve = {"value": rates.mean(axis=0), "interval": None, "range": [rates.min(0), rates.max(0)]}
    return band(axes, steps, curve, color=color, marker="." if len(steps) < 3 else "")


def wins_by_par(axes: Axes, results: Sequence[Result]) -> None:
    """Win rate against par, for the pars of five episodes or more."""
    lines = []
    for result in results:
        rows = result.figures["win_rate_by_par"]
        rows = [row for row in rows if row["episodes"] >= 5 and row["par"] > 0] or rows
        lines += axes.plot([row["par"] for row in rows], [row["win_rate"] for row in rows], ".-")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    label_rates(axes, "par", "win rate", lines, [result.label for result in results])


def critic_values(axes: Axes, points: Sequence[Sequence[float]]) -> None:
    """A critic's values against the exact ones."""
    exact, learned = np.transpose(points)
    axes.scatter(exact, learned, s=7, alpha=0.45, linewidths=0)
    axes.axline((exact.mean(),) * 2, slope=1, color="#555555", linewidth=0.8)
    axes.set(xlabel="exact value V*", ylabel="critic's value")


def profiles(axes: Axes, methods: Sequence[Mapping[str, Any]]) -> None:
    """The share of runs that reach each share of regret saved."""
    lines = [band(axes, one["profile"]["thresholds"], one["profile"]) for one in methods]
    names = [method["policy"] for method in methods]
    label_rates(axes, "regret saved, from random (0) to optimal (1)", "share of runs", lines, names)


def _outcomes(wins: Axes, regrets: Axes, results: Sequence[Result]) -> None:
    metric = "mean_regret" if any(result.exact_regret for result in results) else "mean_return"
    for place, result in enumerate(results):
        figures, color = result.figures, COLORS[6 if result.baseline else 0]
        wins.plot(spread(win_estimate(result)), [place, place], "|-", color=color)
        for axes, name in ((wins, "win_rate"), (regrets, metric)):
            if figures[name] is None:
                continue
            seeds = figures[f"{name}_by_seed"]
            axes.plot(seeds, [place] * len(seeds), ".", color=color, alpha=0.3)
            axes.plot(figures[name], place, "o", color=color, markersize=4)
    wins.set_yticks(
        range(len(results)), [short_label(marked_name(result), 60) for result in results]
    )
    wins.set(
        xlabel="win rate, with 95% interval or seeds' range",
        xlim=(-0.03, 1.03),
        ylim=(len(results) - 0.5, -0.5),
    )
    wins.xaxis.set_major_formatter(PercentFormatter(1))
    regrets.set(xlabel=metric.replace("_", " "))
