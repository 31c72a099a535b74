"""The tables and the figure of docs/suite.md, from the stored results."""

from crossing_training import SuiteReport
from crossing_training.reports.estimates import shown
from crossing_training.reports.statistics import learned_nothing, mean_over_seeds
from crossing_training.reports.tables import markdown_table
from crossing_training.suite.findings import findings
from crossing_training.suite.tables import score_table
from crossing_training.suite.tasks import TASKS, find_tasks

from scripts.provenance import ROOT, stored

FIGURE = ROOT / "docs" / "images" / "suite.png"
CORE_TASKS = [task.name for task in find_tasks("core")]


def scores(tasks):
    """The published scores in Markdown, with a table for each set."""
    sets = list(map(score_table, findings([], tasks)))
    notes = dict.fromkeys(note for table in sets for note in table.notes)
    return "\n\n".join([*(markdown_table(one.headings, one.rows) for one in sets), " ".join(notes)])


def task_table():
    def cell(scores):
        return shown(mean_over_seeds(scores, mixed=learned_nothing(scores) > 0))

    lines = ["| task | what it is | remedy | without | with |", "|---|---|---|--:|--:|"]
    for row in stored("suite_remedies")["remedies"]:
        words = row["task"], TASKS[row["task"]].description, row["remedy"]
        lines.append(f"| {' | '.join([*words, cell(row['plain']), cell(row['remedied'])])} |")
    return "\n".join(lines)


def tables():
    return {"scores": scores(list(TASKS)), "tasks": task_table()}


def write_figure():
    SuiteReport([], CORE_TASKS).write_figure(FIGURE, overwrite=True)
