"""The suite as tables of plain text, which the terminal, the page and the docs each lay out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from crossing_training.benchmark.metrics import ENOUGH_SEEDS
from crossing_training.benchmark.reporters.tables import NOTHING, SPREADS, Table, shown
from crossing_training.suite.findings import Findings
from crossing_training.suite.monitor import MARKS
from crossing_training.suite.summary import LearnerSummary, TaskSummary
from crossing_training.suite.tasks import DESCRIPTIONS, TASKS

SIGNS = {"†": "provisional", "*": "failed"}
_MOST_FAILURES = 5


def terminal_tables(found: Findings) -> list[Table]:
    """A table for each task, then the overall one."""
    return [*(task_table(found, task) for task in found.tasks), overall_table(found)]


def task_table(found: Findings, task: str) -> Table:
    """Every learner and reference on one task."""
    rows = []
    for learner in found.learners:
        if one := learner.tasks.get(task):
            cells = [_score(one), f"{one.win_rate:.0%}", str(one.seeds)]
            cells += [_number(one.steps, ",.0f"), _number(one.cpu_seconds, ",.1f")]
            rows.append([_marked(found, learner, [one]), *cells])
    for script in found.references[task]:
        cells = [f"{script['score']:.2f}", f"{script['win_rate']:.0%}", *[NOTHING] * 3]
        rows.append([reference_name(script), *cells])
    title = f"{task}: {DESCRIPTIONS[task]} ({TASKS[task].steps:,} steps)"
    return Table(title, ("learner", "score", "wins", "seeds", "steps", "CPU s"), rows)


def overall_table(found: Findings) -> Table:
    """Each learner's interquartile mean, and what one seed of all the tasks cost."""
    rows = []
    for learner in found.learners:
        if learner.interquartile_mean or not learner.published:
            costs = (_total(found, learner, name) for name in ("steps", "cpu_seconds", "seconds"))
            stuck = sum(one.learned_nothing for one in learner.tasks.values())
            figures = shown(learner.interquartile_mean), shown(learner.mean), str(stuck)
            rows.append([_marked(found, learner), *figures, *costs])
    headings = ["learner", "IQM", "mean", "learned nothing", "steps", "CPU s", "wall s"]
    if found.all_published:
        headings, rows = headings[:-1], [row[:-1] for row in rows]
    tasks = found.tasks[0] if len(found.tasks) == 1 else f"{len(found.tasks)} tasks"
    notes = [
        "Scores run from the random policy (0) to the best possible (1), on unseen levels.",
        "IQM is the interquartile mean of all runs. Steps and seconds are for one seed.",
        "A run learned nothing if it scored no more than always walking up does, which is 0.10.",
        SPREADS,
        f"Published seconds are CPU time on one core of {found.processor}.",
        *remarks(found),
    ]
    return Table(f"Overall, on {tasks}", headings, rows, notes)


def score_table(found: Findings) -> Table:
    """A row for each learner and a column for each task, with the best reference last."""
    rows = [
        [
            _marked(found, learner),
            *(_score(learner.tasks.get(task)) for task in found.tasks),
            shown(learner.interquartile_mean),
        ]
        for learner in found.learners
    ]
    best = (max(one["score"] for one in found.references[task]) for task in found.tasks)
    rows.append(["script with the same view", *(f"{score:.2f}" for score in best), NOTHING])
    return Table("Scores", ("learner", *found.tasks, "overall"), rows, remarks(found))


def remarks(found: Findings) -> list[str]:
    """What the marks beside the scores mean, and which runs failed."""
    cells = [one for learner in found.learners for one in learner.tasks.values()]
    notes = [f"† Fewer than {ENOUGH_SEEDS} seeds, so provisional."] * any(
        one.provisional for one in cells
    )
    for learner in found.learners:
        for mark, meaning in MARKS.items():
            if tasks := [task for task, one in learner.tasks.items() if mark in one.marks]:
                notes.append(f"{mark}: {learner.learner} {meaning}, on {', '.join(tasks)}.")
        missing = [task for task in found.tasks if task not in learner.tasks]
        if not learner.published and missing:
            notes.append(f"{learner.learner} has no overall score without {', '.join(missing)}.")
    causes = Counter((run.learner, run.error) for run in found.failures)
    for (name, cause), count in causes.most_common(_MOST_FAILURES):
        runs = [run for run in found.failures if (run.learner, run.error) == (name, cause)]
        first = f"{runs[0].task} seed {runs[0].seed}" + f" and {count - 1} more" * (count > 1)
        notes.append(f"* {name} failed on {first}: {cause}")
    if len(causes) > _MOST_FAILURES:
        notes.append(f"* {len(found.failures)} runs failed in all. The JSON lists them.")
    return notes


def reference_name(script: Mapping[str, Any]) -> str:
    """A reference's name, marked as needing no training."""
    return f"{script['name']} ({'ceiling' if script['ceiling'] else 'reference'})"


def _score(one: TaskSummary | None) -> str:
    return shown(one and one.score)


def _marked(found: Findings, learner: LearnerSummary, cells: Sequence[TaskSummary] = ()) -> str:
    """A learner's name, with the marks of these tasks, or of all of them."""
    cells = cells or list(learner.tasks.values())
    marks = (mark for mark, name in SIGNS.items() if any(getattr(one, name) for one in cells))
    return f"{found.label(learner)} {''.join(marks)}".rstrip()


def _total(found: Findings, learner: LearnerSummary, name: str) -> str:
    values = [getattr(learner.tasks.get(task), name, None) for task in found.tasks]
    return NOTHING if None in values else f"{sum(filter(None, values)):,.0f}"


def _number(value: float | None, form: str) -> str:
    return NOTHING if value is None else format(value, form)
