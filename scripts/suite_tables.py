"""The tables and the figure of docs/suite.md, from the stored results."""

import json
from pathlib import Path
from statistics import mean

from crossing_training import SuiteReport
from crossing_training.reporting.estimates import shown
from crossing_training.reporting.statistics import learned_nothing, mean_over_seeds
from crossing_training.reporting.tables import markdown_table
from crossing_training.suite.findings import findings
from crossing_training.suite.tables import score_table
from crossing_training.suite.tasks import TASKS

ROOT = Path(__file__).parent.parent
FIGURE = ROOT / "docs" / "images" / "suite.png"


def stored(name):
    return json.loads((ROOT / "results" / f"suite_{name}.json").read_bytes())


def headline():
    """The published scores in Markdown, for the README too."""
    table = score_table(findings([], list(TASKS))[0])
    return "\n\n".join([markdown_table(table.headings, table.rows), *table.notes])


def task_table():
    rows = [f"| {name} | {task.description} | {task.steps:,} |" for name, task in TASKS.items()]
    return "\n".join(["| task | what it is | steps |", "|---|---|--:|", *rows])


def cost_table(found):
    rows = [
        [
            learner.learner,
            str(min(one.seeds for one in learner.tasks.values())),
            str(len(learner.tasks)),
            f"{sum(one.cpu_seconds for one in learner.tasks.values()):.0f}",
        ]
        for learner in found.learners
    ]
    return markdown_table(["learner", "seeds", "tasks", "CPU seconds a seed"], rows)


def reference_table(found):
    def row(task, name, score, win_rate, ceiling):
        return [f"{task}: {name}", f"{score:.2f}", f"{win_rate:.1%}", "yes" if ceiling else "no"]

    rows = [row(task, **one) for task in TASKS for one in found.references[task]]
    return markdown_table(["reference", "score", "wins", "a ceiling"], rows)


def remedy_table():
    def cell(scores):
        return shown(mean_over_seeds(scores, mixed=learned_nothing(scores) > 0))

    rows = [
        [f"{row['task']}: {row['remedy']}", cell(row["plain"]), cell(row["remedied"])]
        for row in stored("remedies")["remedies"]
    ]
    return markdown_table(["task and remedy", "plain", "with the remedy"], rows)


def tuning_table():
    rows = {}
    for row in stored("tuning")["tried"]:
        cell = f"{row['learning_rate']}: {mean(row['scores'].values()):.3f}"
        rows.setdefault(row["learner"], [row["learner"]]).append(cell)
    return markdown_table(["learner", "low rate: score", "middle", "high"], list(rows.values()))


def tables():
    found = findings([], list(TASKS))[0]
    return {
        "tasks": task_table(),
        "scores": headline(),
        "costs": cost_table(found),
        "references": reference_table(found),
        "remedies": remedy_table(),
        "tuning": tuning_table(),
    }


def write_figure():
    SuiteReport([], list(TASKS)).write_figure(FIGURE, overwrite=True)
