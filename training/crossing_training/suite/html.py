"""The suite's HTML report. Everything is inside the one file, and it holds no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from crossing_training.reports.pages import embedded_plot, render_page
from crossing_training.suite import plots, tables
from crossing_training.suite.findings import Findings
from crossing_training.suite.scoring import LEVELS
from crossing_training.suite.tasks import TASKS


def page(sets: Sequence[Findings]) -> str:
    """The whole page."""
    template = Path(__file__).with_name("suite.html.jinja")
    return render_page(template, levels=LEVELS, split=sets[0].split, sets=list(map(_set, sets)))


def _set(found: Findings) -> dict[str, Any]:
    return {
        "lowest": plots.lowest_score(found),
        "colors": {found.label(one): plots.color_of(found, one) for one in found.learners},
        "tables": [tables.score_table(found), *tables.summary_tables(found)],
        "tracks": [
            (found.label(learner), plots.color_of(found, learner), learner.interquartile_mean)
            for learner in found.learners
            if learner.interquartile_mean
        ],
        "charts": [("Performance profiles", embedded_plot(partial(plots.profiles, found=found)))],
        "tasks": [_task(found, task) for task in found.tasks],
    }


def _task(found: Findings, task: str) -> dict[str, Any]:
    charts = {"Learning curves": partial(plots.curves, found=found, task=task)}
    if any(one.best_move_error for _, one in found.on(task)):
        charts[plots.ERRORS_TITLE] = partial(plots.value_errors, found=found, task=task)
    return {
        "record": TASKS[task],
        "table": tables.task_table(found, task),
        "tracks": [
            (found.label(learner), plots.color_of(found, learner), one.score)
            for learner, one in found.on(task)
        ],
        "scripts": [script["score"] for script in found.references[task]],
        "charts": [(title, embedded_plot(draw)) for title, draw in charts.items()],
    }
