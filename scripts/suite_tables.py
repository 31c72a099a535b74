"""The tables and the figure of docs/suite.md, from the stored results."""

from statistics import mean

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


def headline():
    return scores(CORE_TASKS)


def cost_table():
    rows = [
        [
            learner.learner,
            shown(learner.mean),
            str(sum(one.learned_nothing for one in learner.tasks.values())),
            f"{sum(one.cpu_seconds for one in learner.tasks.values()):.0f} s",
        ]
        for learner in findings([], CORE_TASKS)[0].learners
        if learner.mean
    ]
    return markdown_table(
        ["learner", "mean on core", "runs that learned nothing", "CPU time"], rows
    )


def task_table():
    def cell(scores):
        return shown(mean_over_seeds(scores, mixed=learned_nothing(scores) > 0))

    lines = ["| task | what it is | remedy | without | with |", "|---|---|---|--:|--:|"]
    for row in stored("suite_remedies")["remedies"]:
        words = row["task"], TASKS[row["task"]].description, row["remedy"]
        lines.append(f"| {' | '.join([*words, cell(row['plain']), cell(row['remedied'])])} |")
    return "\n".join(lines)


def tuning_table():
    tried = {}
    for row in stored("suite_tuning")["tried"]:
        score = mean(map(mean, row["scores"].values()))
        cell = f"{row['learning_rate']:g}: {score:.2f}"
        tried.setdefault(row["learner"], []).append(f"**{cell}**" if row["best"] else cell)
    lines = [f"| {learner} | {', '.join(cells)} |" for learner, cells in tried.items()]
    return "\n".join(["| learner | rate: score |", "|---|---|", *lines])


def tables():
    return {
        "scores": scores(list(TASKS)),
        "costs": cost_table(),
        "tasks": task_table(),
        "tuning": tuning_table(),
    }


def write_figure():
    SuiteReport([], CORE_TASKS).write_figure(FIGURE, overwrite=True)
