"""The suite's HTML report. Everything is inside the one file, and it holds no script."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from crossing_training._support.html_pages import embedded_plot, render_page
from crossing_training._support.outputs import printable
from crossing_training.benchmark.reporters.tables import spread
from crossing_training.suite import plots, tables
from crossing_training.suite.findings import Findings
from crossing_training.suite.scoring import LEVELS
from crossing_training.suite.summary import LearnerSummary
from crossing_training.suite.tasks import DESCRIPTIONS, TASKS


def page(found: Findings) -> str:
    """The whole page."""
    whole = [(one, one.interquartile_mean) for one in found.learners if one.interquartile_mean]
    marks = " " + "".join(tables.SIGNS)
    colors = {found.label(one).rstrip(marks): plots.color_of(found, one) for one in found.learners}
    return render_page(
        Path(__file__).with_name("suite.html.jinja"),
        levels=LEVELS,
        processor=found.processor,
        lowest=plots.score_range(found)[0],
        scores=tables.score_table(found),
        overall=tables.overall_table(found),
        tracks=[_track(found, learner, estimate) for learner, estimate in whole],
        profile=embedded_plot(partial(plots.profiles, found=found)),
        color_of=lambda name: colors.get(name.rstrip(marks)),
        tasks=[_section(found, task) for task in found.tasks],
    )


def _section(found: Findings, task: str) -> dict[str, Any]:
    learners = [learner for learner in found.learners if task in learner.tasks]
    return {
        "name": task,
        "description": printable(DESCRIPTIONS[task]),
        "settings": TASKS[task],
        "table": tables.task_table(found, task),
        "tracks": [_track(found, learner, learner.tasks[task].score) for learner in learners],
        "scripts": [_percent(found, script["score"]) for script in found.references[task]],
        "curves": embedded_plot(partial(plots.curves, found=found, task=task)),
    }


def _track(found: Findings, learner: LearnerSummary, estimate: Mapping[str, Any]) -> dict[str, Any]:
    value = estimate["value"]
    low, high = (_percent(found, end) for end in spread(estimate) or (value, value))
    return {
        "name": found.label(learner),
        "color": plots.color_of(found, learner),
        "value": f"{value:z.2f}",
        "place": _percent(found, value),
        "start": low,
        "width": round(high - low, 2),
    }


def _percent(found: Findings, score: float) -> float:
    """Where a score lies along a track."""
    low, high = plots.score_range(found)
    return round(100 * (min(max(score, low), high) - low) / (high - low), 2)
