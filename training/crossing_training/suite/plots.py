"""The suite's plots."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from crossing_training.reports import plots
from crossing_training.reports.estimates import spread
from crossing_training.reports.plots import COLORS, Series
from crossing_training.suite.findings import Findings
from crossing_training.suite.summary import LearnerSummary
from crossing_training.suite.tasks import TASKS

_SCRIPT: dict[str, Any] = {"color": "#555555", "linestyle": (0, (1, 1.5)), "linewidth": 1}
_OWN_COLORS = ("#1e222a", "#882255", "#56b4e9", "#999933", "#332288")
_MARKERS = "osD^vP<X"
_COLUMNS = 3


def look_of(found: Findings, learner: LearnerSummary) -> dict[str, Any]:
    """A learner's colour and marker. The published ones keep theirs, whoever stands beside them."""
    if learner.published:
        rank = found.published_names.index(learner.learner)
        look = {"color": COLORS[rank % len(COLORS)], "markersize": 4, "linewidth": 1.2}
    else:
        place = found.learners.index(learner)
        rank = len(found.published_names) + place
        look = {"color": _OWN_COLORS[place % len(_OWN_COLORS)], "markersize": 6, "linewidth": 2.2}
    return look | {"marker": _MARKERS[rank % len(_MARKERS)], "markevery": [-1]}


def series(found: Findings, name: str, task: str | None = None) -> list[Series]:
    """The estimate of this name for each learner that has it: on a task, or over all of them."""
    summaries = (
        [(learner, learner) for learner in found.learners] if task is None else found.on(task)
    )
    return [
        Series(found.label(learner), estimate, look_of(found, learner))
        for learner, summary in summaries
        if (estimate := getattr(summary, name))
    ]


def lowest_score(found: Findings) -> float:
    """Where a score axis begins: at 0, or lower if a seed is."""
    seeds = [min(summary.score_by_seed) for task in found.tasks for _, summary in found.on(task)]
    return min(0, math.floor(4 * min(seeds, default=0) + 0.1) / 4)


def task_plots(found: Findings) -> dict[str, Callable[..., None]]:
    """The plots that are drawn once for each task, by their titles."""
    valued = any(series(found, "best_move_error", task) for task in found.tasks)
    errors = {"Value errors on best moves (solid) and losing moves (dashed)": _value_errors}
    return {"Learning curves": _curves, **(errors if valued else {})}


def profiles(axes: Axes, found: Findings) -> None:
    """The performance profile of each learner that has one."""
    plots.profiles(axes, series(found, "profile"), "score")


def paper_figure(sets: Sequence[Findings], kind: str) -> bytes:
    """For each set: scores by task, the overall ones, and then each task's learning curves."""
    heights = [sum(_heights(found)) for found in sets]

    def draw(figure: Figure) -> None:
        panels = figure.subfigures(len(sets), squeeze=False, height_ratios=heights)[:, 0]
        for panel, found in zip(panels, sets, strict=True):
            _draw_set(panel, found)

    return plots.drawn(draw, (7, sum(heights)), kind)


def _heights(found: Findings) -> list[float]:
    grid = 1.6 * math.ceil(len(found.tasks) / _COLUMNS) + 0.3
    return [2.3, 1.9, *(grid for _ in task_plots(found))]


def _draw_set(panel: SubFigure, found: Findings) -> None:
    heights = _heights(found)
    top, middle, *grids = panel.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    title = f"(a) Score on {found.split} levels: mean, 95% interval or seeds' range, and each seed"
    task_scores(top.add_subplot(title=title), found)
    overall = middle.add_subplot(1, 2, 1, title="(b) Interquartile mean", xlabel="score")
    plots.dots(overall, series(found, "interquartile_mean"), longest_name=34)
    overall.set_xlim(lowest_score(found) - 0.04, 1.04)
    profiles(middle.add_subplot(1, 2, 2, title="(c) Performance profile"), found)
    rows, columns = math.ceil(len(found.tasks) / _COLUMNS), min(len(found.tasks), _COLUMNS)
    for letter, grid, (title, draw) in zip("de", grids, task_plots(found).items(), strict=False):
        grid.suptitle(f"({letter}) {title}", x=0.07, ha="left", fontsize=10)
        for index, task in enumerate(found.tasks):
            axes = grid.add_subplot(rows, columns, index + 1)
            draw(axes, found, task)
            axes.set_title(task, fontsize=9, loc="center")
            if index % columns:
                axes.set_ylabel("")
            if index + columns < len(found.tasks):
                axes.set_xlabel("")


def task_scores(axes: Axes, found: Findings) -> None:
    """Each learner's mean, interval and seeds on each task, under a line for each script."""
    for place, task in enumerate(found.tasks):
        scores = series(found, "score", task)
        places = place + np.linspace(-0.42, 0.42, len(scores) + 2)[1:-1]
        for (name, score, look), (_, summary), at in zip(
            scores, found.on(task), places, strict=True
        ):
            beside = [at + 0.0075 * len(found.tasks)] * summary.seeds
            axes.scatter(beside, summary.score_by_seed, 4, look["color"], alpha=0.45, linewidths=0)
            if ends := spread(score):
                axes.vlines(at, *ends, color=look["color"], linewidth=1.2)
            plots.line(axes, [at], Series(name, {"value": score["value"]}, look))
        _scripts(axes, found, task, [place - 0.42, place + 0.42])
    limits = (lowest_score(found) - 0.04, 1.04)
    axes.set_xticks(range(len(found.tasks)), found.tasks)
    axes.set(ylabel="score", xlim=(-0.5, len(found.tasks) - 0.5), ylim=limits)
    axes.grid(False, axis="x")
    axes.vlines(np.arange(1, len(found.tasks)) - 0.5, *limits, "#d5d8de", linewidth=0.8)


def _curves(axes: Axes, found: Findings, task: str) -> None:
    curves = series(found, "curve", task)
    _scripts(axes, found, task, [0, TASKS[task].steps])
    plots.through_training(axes, curves, "validation score")
    lowest = min([0, *(min(curve.estimate["value"]) for curve in curves)])
    axes.set_ylim(lowest - 0.04, 1.04)


def _value_errors(axes: Axes, found: Findings, task: str) -> None:
    errors = [
        Series(name, {"steps": error["steps"], "value": error["value"]}, {**look, **style})
        for kind, style in (("best", {}), ("losing", {"linestyle": "--", "marker": "x"}))
        for name, error, look in series(found, f"{kind}_move_error", task)
    ]
    plots.through_training(axes, errors, "value minus exact")
    axes.axhline(0, color=_SCRIPT["color"], linewidth=0.8)


def _scripts(axes: Axes, found: Findings, task: str, ends: list[float]) -> None:
    for script in found.references[task]:
        level = {"value": [script["score"]] * 2}
        plots.line(axes, ends, Series("script with the same view", level, _SCRIPT))
