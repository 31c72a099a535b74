"""The suite's HTML report. Everything is inside the one file, and it holds no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from crossing_training.reports.pages import render_page
from crossing_training.suite import plots, tables
from crossing_training.suite.findings import Findings
from crossing_training.suite.scoring import LEVELS
from crossing_training.suite.tasks import TASKS


def page(sets: Sequence[Findings]) -> str:
    """The whole page."""
    template = Path(__file__).with_name("suite.html.jinja")
    return render_page(template, levels=LEVELS, split=sets[0].split, sets=list(map(_set, sets)))


def _set(found: Findings) -> dict[str, Any]:
    several = len(found.tasks) > 1  # A single task's own table says it all.
    return {
        "lowest": plots.lowest_score(found),
        "tables": [*[tables.score_table(found)] * several, *tables.summary_tables(found)],
        "overall": plots.series(found, "interquartile_mean") if several else [],
        "charts": {"Performance profiles": partial(plots.profiles, found=found)},
        "tasks": [_task(found, task) for task in found.tasks],
    }


def _task(found: Findings, task: str) -> dict[str, Any]:
    charts = plots.task_plots(found)
    return {
        "record": TASKS[task],
        "table": tables.task_table(found, task),
        "scores": plots.series(found, "score", task),
        "scripts": [script["score"] for script in found.references[task]],
        "charts": {title: partial(charts[title], found=found, task=task) for title in charts},
    }
