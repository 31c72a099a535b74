"""The suite's plots, in the benchmark's style."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from crossing_training.reports.estimates import spread
from crossing_training.reports.plots import (
    COLORS,
    band,
    figure_bytes,
    legend_label,
    short_label,
    styled,
)
from crossing_training.suite.findings import Findings
from crossing_training.suite.summary import LearnerSummary
from crossing_training.suite.tasks import TASKS

_SCRIPT: dict[str, Any] = {"color": "#555555", "linestyle": (0, (1, 1.5)), "linewidth": 1}
_OWN_COLORS = ("#1e222a", "#882255", "#56b4e9", "#999933", "#332288")
_MARKERS = "osD^vP<X"
_COLUMNS = 3
ERRORS_TITLE = "Value errors: best moves (line or dot), losing moves (dashes or cross)"


def color_of(found: Findings, learner: LearnerSummary) -> str:
    """A learner's colour. The published ones keep theirs, whoever stands beside them."""
    if learner.published:
        return COLORS[_rank(found, learner) % len(COLORS)]
    return _OWN_COLORS[found.learners.index(learner) % len(_OWN_COLORS)]


def lowest_score(found: Findings) -> float:
    """Where a score axis begins: at 0, or lower if a seed is."""
    seeds = [min(one.score_by_seed) for task in found.tasks for _, one in found.on(task)]
    return min(0, math.floor(4 * min(seeds, default=0) + 0.1) / 4)


def paper_figure(sets: Sequence[Findings], kind: str) -> bytes:
    """For each set: scores by task, the overall ones, and then each task's learning curves."""
    heights = [sum(_heights(found)) for found in sets]
    with styled():
        figure = Figure(figsize=(7, sum(heights)), layout="constrained")
        panels = figure.subfigures(len(sets), squeeze=False, height_ratios=heights)[:, 0]
        for panel, found in zip(panels, sets, strict=True):
            _draw_set(panel, found)
        return figure_bytes(figure, kind)


def _by_task(found: Findings) -> dict[str, Callable[[Axes, Findings, str], None]]:
    """The plots that are drawn once for each task, by their titles."""
    valued = any(one.best_move_error for task in found.tasks for _, one in found.on(task))
    errors = {f"(e) {ERRORS_TITLE}": value_errors} if valued else {}
    return {"(d) Score on validation levels": curves, **errors}


def _heights(found: Findings) -> list[float]:
    legend = 0.22 * (len(found.learners) // _COLUMNS + 1)
    grid = 1.6 * math.ceil(len(found.tasks) / _COLUMNS) + 0.3
    return [legend, 2.3, 1.9, *(grid for _ in _by_task(found))]


def _draw_set(panel: SubFigure, found: Findings) -> None:
    heights = _heights(found)
    parts = panel.subfigures(len(heights), squeeze=False, height_ratios=heights)
    legend, top, middle, *grids = parts[:, 0]
    _legend(legend, found)
    axes = top.subplots()
    task_scores(axes, found)
    _title(
        axes,
        f"(a) Score on {found.split} levels: mean, 95% interval or seeds' range, and each seed",
    )
    left, right = middle.subplots(1, 2)
    overall_scores(left, found)
    _title(left, "(b) Interquartile mean")
    profiles(right, found)
    _title(right, "(c) Performance profile")
    rows, columns = math.ceil(len(found.tasks) / _COLUMNS), min(len(found.tasks), _COLUMNS)
    for grid, (title, draw) in zip(grids, _by_task(found).items(), strict=True):
        grid.suptitle(title, x=0.07, ha="left", fontsize=10)
        for index, task in enumerate(found.tasks):
            axes = grid.add_subplot(rows, columns, index + 1)
            draw(axes, found, task)
            axes.set_title(task, fontsize=9)
            if index % columns:
                axes.set_ylabel("")
            if index + columns < len(found.tasks):
                axes.set_xlabel("")


def task_scores(axes: Axes, found: Findings) -> None:
    """Each learner's mean and interval on each task, under a line for each script."""
    for place, task in enumerate(found.tasks):
        present = found.on(task)
        offsets = np.linspace(-0.42, 0.42, len(present) + 2)[1:-1]
        for (learner, one), offset in zip(present, offsets, strict=True):
            score, seeds, look = one.score, one.score_by_seed, _point(found, learner)
            beside = [place + offset + 0.0075 * len(found.tasks)] * len(seeds)
            axes.scatter(beside, seeds, 4, look["color"], alpha=0.45, linewidths=0)
            if ends := spread(score):
                axes.vlines(place + offset, *ends, color=look["color"], linewidth=1.2)
            axes.plot(place + offset, score["value"], **look)
        for script in found.references[task]:
            axes.plot([place - 0.42, place + 0.42], [script["score"]] * 2, **_SCRIPT)
    axes.set_xticks(range(len(found.tasks)), found.tasks)
    axes.set(ylabel="score", xlim=(-0.5, len(found.tasks) - 0.5), ylim=_padded(found))
    axes.grid(False, axis="x")
    axes.vlines(np.arange(1, len(found.tasks)) - 0.5, *_padded(found), "#d5d8de", linewidth=0.8)


def overall_scores(axes: Axes, found: Findings) -> None:
    """The interquartile mean of each learner that has one."""
    whole = [(one, one.interquartile_mean) for one in found.learners if one.interquartile_mean]
    for place, (learner, estimate) in enumerate(whole):
        look = _point(found, learner)
        if ends := spread(estimate):
            axes.hlines(place, *ends, color=look["color"], linewidth=6, alpha=0.35)
        axes.plot(estimate["value"], place, **look)
    axes.set_yticks(
        range(len(whole)), [found.label(one, partial(short_label, longest=22)) for one, _ in whole]
    )
    axes.set(xlabel="score", xlim=_padded(found), ylim=(len(whole) - 0.5, -0.5))


def profiles(axes: Axes, found: Findings) -> None:
    """The share of each learner's runs that reach each score."""
    for learner in found.learners:
        if learner.profile:
            band(axes, learner.profile["thresholds"], learner.profile, **_line(found, learner))
    axes.set(xlabel="score", ylabel="runs that reach it", xlim=(0, 1), ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def curves(axes: Axes, found: Findings, task: str) -> None:
    """Each learner's mean validation score through training."""
    last = TASKS[task].steps
    for learner, one in found.on(task):
        if one.curve:
            band(axes, one.curve["steps"], one.curve, **_line(found, learner))
            last = max(last, one.curve["steps"][-1])
    for script in found.references[task]:
        axes.axhline(script["score"], **_SCRIPT)
    axes.set(ylabel="validation score", ylim=_padded(found))
    _along_training(axes, last)


def value_errors(axes: Axes, found: Findings, task: str) -> None:
    """Each learner's values less the exact ones, through training."""
    for learner, one in found.on(task):
        for errors, style in ((one.best_move_error, "-"), (one.losing_move_error, "--")):
            if errors:
                form = style if len(errors["steps"]) > 1 else "o" if style == "-" else "x"
                axes.plot(errors["steps"], errors["value"], form, **_line(found, learner))
    axes.axhline(0, color=_SCRIPT["color"], linewidth=0.8)
    axes.set_ylabel("value less exact")
    _along_training(axes, 1.02 * TASKS[task].steps)


def _along_training(axes: Axes, last: float) -> None:
    axes.set(xlabel="steps", xlim=(0, last))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _legend(panel: SubFigure, found: Findings) -> None:
    marks = [Line2D([], [], **_line(found, one) | _point(found, one)) for one in found.learners]
    names = [found.label(learner, short_label) for learner in found.learners]
    if any(found.references.values()):
        marks.append(Line2D([], [], **_SCRIPT))
        names.append("script with the same view")
    panel.legend(marks, list(map(legend_label, names)), loc="center", ncols=_COLUMNS, fontsize=8)


def _rank(found: Findings, learner: LearnerSummary) -> int:
    if learner.published:
        return found.published_names.index(learner.learner)
    return len(found.published_names) + found.learners.index(learner)


def _point(found: Findings, learner: LearnerSummary) -> dict[str, Any]:
    marker = _MARKERS[_rank(found, learner) % len(_MARKERS)]
    size = 4 if learner.published else 6
    return {"color": color_of(found, learner), "marker": marker, "markersize": size}


def _line(found: Findings, learner: LearnerSummary) -> dict[str, Any]:
    return {"color": color_of(found, learner), "linewidth": 1.2 if learner.published else 2.2}


def _padded(found: Findings) -> tuple[float, float]:
    return lowest_score(found) - 0.04, 1.04


def _title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10)
