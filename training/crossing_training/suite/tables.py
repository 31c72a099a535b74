"""The suite as tables of plain text, which the terminal, the page and the docs each lay out."""

from collections import Counter
from collections.abc import Sequence

from crossing_training.reports.estimates import ENOUGH_SEEDS, NOTHING, SPREADS, number, shown
from crossing_training.reports.tables import Table
from crossing_training.suite.findings import Findings
from crossing_training.suite.monitor import MARKS
from crossing_training.suite.summary import LearnerSummary, TaskSummary
from crossing_training.suite.tasks import TASKS

_SIGNS = {"†": "provisional", "*": "failed"}
_MOST_FAILURES = 5


def task_table(found: Findings, task: str) -> Table:
    """Every learner and reference on one task."""
    rows = []
    for learner, one in found.on(task):
        cells = [shown(one.score), f"{one.win_rate:.0%}", str(one.seeds)]
        cells += [number(one.steps, "{:,.0f}"), f"{one.cpu_seconds:,.1f}"]
        rows.append([_marked(found, learner, [one]), *cells])
    for script in found.references[task]:
        name = f"{script['name']} ({'ceiling' if script['ceiling'] else 'reference'})"
        rows.append([name, f"{script['score']:.2f}", f"{script['win_rate']:.0%}", *[NOTHING] * 3])
    title = f"{task}: {TASKS[task].description} ({TASKS[task].steps:,} steps)"
    return Table(title, ("learner", "score", "wins", "seeds", "steps", "CPU s"), rows)


def overall_table(found: Findings) -> Table:
    """Each learner over the whole set, and what one seed of all its tasks cost."""
    rows = [
        [
            _marked(found, learner),
            shown(learner.interquartile_mean),
            number(learner.mean["value"] if learner.mean else None, "{:z.2f}"),
            str(sum(one.learned_nothing for one in learner.tasks.values())),
            learner.weakest_task or NOTHING,
            *(_total(found, learner, name) for name in ("cpu_seconds", "seconds")),
        ]
        for learner in found.learners
        if learner.interquartile_mean or not learner.published
    ]
    headings = ["learner", "IQM", "mean", "learned nothing", "weakest task", "CPU s", "wall s"]
    if found.all_published:
        headings, rows = headings[:-1], [row[:-1] for row in rows]
    tasks = found.tasks[0] if len(found.tasks) == 1 else f"{len(found.tasks)} tasks"
    notes = [
        f"Scores run from the random policy (0) to the best possible (1), on {found.split} levels.",
        "IQM is the interquartile mean of all runs. Seconds are for one seed.",
        "A run learned nothing if it scored no more than always walking up does, which is 0.10.",
        f"Published seconds are CPU time on one core of {found.processor}.",
        *remarks(found),
    ]
    return Table(f"Overall, on {tasks} ({found.task_set})", headings, rows, notes)


def score_table(found: Findings) -> Table:
    """A row for each learner and a column for each task, with the best reference last."""
    rows = [
        [
            _marked(found, learner),
            shown(learner.interquartile_mean),
            *(shown(getattr(learner.tasks.get(task), "score", None)) for task in found.tasks),
        ]
        for learner in found.learners
    ]
    scripts = ([one["score"] for one in found.references[task]] for task in found.tasks)
    best = [number(max(scores, default=None), "{:.2f}") for scores in scripts]
    if any(found.references.values()):
        rows.append(["script with the same view", NOTHING, *best])
    headings = ("learner", "overall", *found.tasks)
    title = f"Scores on the {found.task_set} tasks' {found.split} levels"
    note = (
        "A task's score is the mean over seeds, and overall is the interquartile mean of all runs."
    )
    return Table(title, headings, rows, [note, *remarks(found)])


def number_table(sets: Sequence[Findings]) -> Table:
    """The scores of every set as bare numbers, for a spreadsheet."""
    rows: dict[tuple[str, bool], dict[str, str]] = {}
    marks: dict[tuple[str, bool], set[str]] = {}
    headings = []
    for found in sets:
        overall = "overall" if len(sets) == 1 else f"overall ({found.task_set})"
        headings += [*found.tasks, overall]
        for one in found.learners:
            key, scores = (one.learner, one.published), {t: s.score for t, s in one.tasks.items()}
            estimates = scores | {overall: one.interquartile_mean}
            cells = {name: f"{each['value']:z.4f}" for name, each in estimates.items() if each}
            rows.setdefault(key, {}).update(cells)
            marks.setdefault(key, set()).update(*(task.marks for task in one.tasks.values()))
    lines = []
    for (name, published), cells in rows.items():
        numbers = (cells.get(heading, "") for heading in headings)
        lines.append(
            [name, *numbers, str(int(published)), " ".join(sorted(marks[name, published]))]
        )
    return Table("Scores", ["learner", *headings, "published", "marks"], lines)


def difference_table(found: Findings) -> Table:
    """Each learner's scores less the baseline's."""
    rows = [
        [f"{_marked(found, learner)}: {task}", shown(gap, "{:+z.2f}")]
        for learner, gaps in found.differences
        for task, gap in (*gaps["tasks"].items(), ("mean", gaps["mean"]))
        if gap
    ]
    baseline = found.label(found.baseline) if found.baseline else ""
    note = "Each run is paired with the baseline's run of the same task and seed."
    return Table(
        f"Scores less those of {baseline}", ("learner and task", "difference"), rows, [note]
    )


def summary_tables(found: Findings) -> list[Table]:
    """The paired differences, if there are any, and then the overall scores."""
    paired = difference_table(found)
    return [paired, overall_table(found)] if paired.rows else [overall_table(found)]


def remarks(found: Findings) -> list[str]:
    """What the marks beside the scores mean, and which runs failed."""
    cells = [one for learner in found.learners for one in learner.tasks.values()]
    notes = [SPREADS]
    if any(one.provisional for one in cells):
        notes.append(f"† Fewer than {ENOUGH_SEEDS} seeds, so provisional.")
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
        more = f" and {count - 1} more" if count > 1 else ""
        notes.append(f"* {name} failed on {runs[0].task} seed {runs[0].seed}{more}: {cause}")
    if len(causes) > _MOST_FAILURES:
        notes.append(f"* {len(found.failures)} runs failed in all. The JSON lists them.")
    return notes


def _marked(found: Findings, learner: LearnerSummary, cells: Sequence[TaskSummary] = ()) -> str:
    """A learner's name, with the marks of these tasks, or of all of them."""
    cells = cells or list(learner.tasks.values())
    marks = (mark for mark, name in _SIGNS.items() if any(getattr(one, name) for one in cells))
    return f"{found.label(learner)} {''.join(marks)}".rstrip()


def _total(found: Findings, learner: LearnerSummary, name: str) -> str:
    values = [getattr(learner.tasks.get(task), name, None) for task in found.tasks]
    return NOTHING if None in values else f"{sum(filter(None, values)):,.0f}"
