"""The suite's plots, in the benchmark's style."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from crossing_training._support.plot_style import COLORS, figure_bytes, short_label, styled
from crossing_training.benchmark.reporters.tables import spread
from crossing_training.suite.findings import Findings
from crossing_training.suite.summary import LearnerSummary
from crossing_training.suite.tasks import TASKS

_SCRIPT: dict[str, Any] = {"color": "#555555", "linestyle": (0, (1, 1.5)), "linewidth": 1}
_OWN_COLORS = ("#1e222a", "#882255", "#56b4e9", "#999933", "#332288")
_MARKERS = "osD^vP<X"
_COLUMNS = 3


def color_of(found: Findings, learner: LearnerSummary) -> str:
    """A learner's colour. The published ones keep theirs, whoever stands beside them."""
    if learner.published:
        return COLORS[_rank(found, learner)]
    return _OWN_COLORS[found.learners.index(learner) % len(_OWN_COLORS)]


def score_range(found: Findings) -> tuple[float, float]:
    """The ends of a score axis: 0 and 1, and lower if a seed is."""
    scores = [
        min(one.score_by_seed) for learner in found.learners for one in learner.tasks.values()
    ]
    return min(0, math.floor(4 * min(scores, default=0) + 0.1) / 4), 1


def paper_figure(found: Findings, kind: str) -> bytes:
    """Scores by task, the overall figures, and then each task's learning curves."""
    rows, columns = math.ceil(len(found.tasks) / _COLUMNS), min(len(found.tasks), _COLUMNS)
    heights = [2.3, 1.9, 1.75 * rows + 0.3]
    with styled():
        figure = Figure(figsize=(7, sum(heights) + 0.6), layout="constrained")
        top, middle, bottom = figure.subfigures(3, squeeze=False, height_ratios=heights)[:, 0]
        axes = top.subplots()
        task_scores(axes, found)
        _title(axes, "(a) Score on test levels: mean, 95% interval or seeds' range, and each seed")
        left, right = middle.subplots(1, 2)
        overall_scores(left, found)
        _title(left, "(b) Interquartile mean")
        profiles(right, found)
        _title(right, "(c) Performance profile")
        bottom.suptitle("(d) Score on validation levels", x=0.07, ha="left", fontsize=10)
        grid = bottom.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for index, axes in enumerate(grid):
            if index >= len(found.tasks):
                axes.remove()
                continue
            curves(axes, found, found.tasks[index])
            axes.set_title(found.tasks[index], fontsize=9)
            axes.set_ylabel("" if index % columns else "score")
            axes.set_xlabel("steps" if index + columns >= len(found.tasks) else "")
        _legend(figure, found)
        return figure_bytes(figure, kind)


def task_scores(axes: Axes, found: Findings) -> None:
    """Each learner's mean and interval on each task, under a line for each script."""
    for place, task in enumerate(found.tasks):
        present = [learner for learner in found.learners if task in learner.tasks]
        offsets = np.linspace(-0.42, 0.42, len(present) + 2)[1:-1]
        for learner, offset in zip(present, offsets, strict=True):
            score, look = learner.tasks[task].score, _point(found, learner)
            seeds = learner.tasks[task].score_by_seed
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
            _band(axes, learner.profile["thresholds"], learner.profile, _line(found, learner))
    axes.set(xlabel="score", ylabel="runs that reach it", xlim=(0, 1), ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def curves(axes: Axes, found: Findings, task: str) -> None:
    """Each learner's mean validation score through training."""
    last = TASKS[task].steps
    for learner, curve in _curves(found, task):
        _band(axes, curve["steps"], curve, _line(found, learner))
        last = max(last, curve["steps"][-1])
    for script in found.references[task]:
        axes.axhline(script["score"], **_SCRIPT)
    axes.set(xlabel="steps", ylabel="validation score", xlim=(0, last), ylim=_padded(found))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _curves(found: Findings, task: str) -> Iterator[tuple[LearnerSummary, dict[str, Any]]]:
    for learner in found.learners:
        if task in learner.tasks and (curve := learner.tasks[task].curve):
            yield learner, curve


def _band(axes: Axes, across: Any, estimate: dict[str, Any], look: dict[str, Any]) -> None:
    axes.plot(across, estimate["value"], **look)
    if ends := spread(estimate):
        axes.fill_between(across, *ends, color=look["color"], alpha=0.12, lw=0)


def _legend(figure: Figure, found: Findings) -> None:
    marks = [Line2D([], [], **_line(found, one) | _point(found, one)) for one in found.learners]
    # A leading space, since matplotlib hides a label that begins with an underscore.
    names = [f" {found.label(learner, short_label)}" for learner in found.learners]
    figure.legend(
        [*marks, Line2D([], [], **_SCRIPT)],
        [*names, " script with the same view"],
        loc="outside upper center",
        ncols=_COLUMNS,
        fontsize=8,
    )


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
    low, high = score_range(found)
    return low - 0.04, high + 0.04


def _title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10)
