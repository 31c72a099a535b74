"""The suite as tables of plain text, which the terminal, the page and the docs each lay out."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from crossing_training.reports.estimates import ENOUGH_SEEDS, NOTHING, SPREADS, number, shown
from crossing_training.reports.tables import Table
from crossing_training.suite.findings import Findings
from crossing_training.suite.monitor import MARKS
from crossing_training.suite.summary import LearnerSummary
from crossing_training.suite.tasks import TASKS

_MOST_FAILURES = 5


def task_table(found: Findings, task: str) -> Table:
    """Every learner and reference on one task. A set's only task carries the set's notes."""
    rows = []
    for learner in found.learners:
        name, failed = _marked(found, learner, [task]), found.failed(learner, task)
        if summary := learner.tasks.get(task):
            seeds = f"{summary.seeds} of {summary.seeds + failed}" if failed else str(summary.seeds)
            cells = [shown(summary.score), f"{summary.win_rate:.0%}", seeds]
            cells += [str(summary.learned_nothing or NOTHING), number(summary.steps, "{:,.0f}")]
            rows.append([name, *cells, f"{summary.cpu_seconds:,.1f}"])
        elif failed:
            rows.append([name, "failed", NOTHING, f"0 of {failed}", *[NOTHING] * 3])
    for script in found.references[task]:
        name = f"{script['name']} ({'ceiling' if script['ceiling'] else 'reference'})"
        rows.append([name, f"{script['score']:.2f}", f"{script['win_rate']:.0%}", *[NOTHING] * 4])
    title = f"{task}: {TASKS[task].description} ({TASKS[task].steps:,} steps)"
    headings = ("learner", "score", "wins", "seeds", "learned nothing", "steps", "CPU s")
    notes = _legend(found) if len(found.tasks) == 1 else []
    return Table(title, headings, rows, notes).without_empty_columns()


def overall_table(found: Findings) -> Table:
    """Each learner over the whole set, and what one seed of all its tasks cost."""
    learners = [each for each in found.learners if each.interquartile_mean or not each.published]
    rows, notes = [], ["IQM is the interquartile mean of all runs. Seconds are for one seed."]
    for learner in learners:
        mean = number(learner.mean["value"] if learner.mean else None, "{:z.2f}")
        seconds = (_total(found, learner, name) for name in ("cpu_seconds", "seconds"))
        cells = [shown(learner.interquartile_mean), mean, learner.weakest_task or NOTHING, *seconds]
        rows.append([_marked(found, learner), *cells])
        notes += [
            f"{found.label(learner)} learned nothing in {stuck} of {summary.seeds} runs on {task}."
            for task, summary in learner.tasks.items()
            if (stuck := summary.learned_nothing)
        ]
    title = f"Overall, on {len(found.tasks)} tasks ({found.task_set})"
    headings = ("learner", "IQM", "mean", "weakest task", "CPU s", "wall s")
    return Table(title, headings, rows, notes + _legend(found)).without_empty_columns()


def score_table(found: Findings) -> Table:
    """A row for each learner and a column for each task, with the best reference last."""

    def cell(learner: LearnerSummary, task: str) -> str:
        score = getattr(learner.tasks.get(task), "score", None)
        if found.failed(learner, task):
            return f"{shown(score) if score else 'failed'} *"
        return shown(score)

    rows = []
    for learner in found.learners:
        cells = [cell(learner, task) for task in found.tasks]
        rows.append([_marked(found, learner), shown(learner.interquartile_mean), *cells])
    scripts = ([script["score"] for script in found.references[task]] for task in found.tasks)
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
    cells: dict[tuple[str, bool], dict[str, str]] = defaultdict(dict)
    marks: dict[tuple[str, bool], set[str]] = defaultdict(set)
    headings = []
    for found in sets:
        overall = "overall" if len(sets) == 1 else f"overall ({found.task_set})"
        headings += [*found.tasks, overall]
        for learner in found.learners:
            key = (learner.learner, learner.published)
            scores = {task: summary.score for task, summary in learner.tasks.items()}
            estimates = scores | {overall: learner.interquartile_mean}
            cells[key] |= {
                name: f"{each['value']:z.4f}" for name, each in estimates.items() if each
            }
            marks[key].update(*(summary.marks for summary in learner.tasks.values()))
            marks[key] |= {f"failed:{task}" for task in found.tasks if found.failed(learner, task)}
    rows = []
    for (name, published), scored in cells.items():
        numbers = (scored.get(heading, "") for heading in headings)
        rows.append([name, *numbers, str(int(published)), " ".join(sorted(marks[name, published]))])
    return Table("Scores", ["learner", *headings, "published", "marks"], rows)


def difference_table(found: Findings) -> Table:
    """Each learner's scores minus the baseline's."""
    rows = [
        [f"{_marked(found, learner)}: {task}", shown(gap, "{:+z.2f}")]
        for learner, gaps in found.differences
        for task, gap in (*gaps["tasks"].items(), ("mean", gaps["mean"]))
        if gap and (task != "mean" or len(found.tasks) > 1)
    ]
    baseline = found.label(found.baseline) if found.baseline else ""
    note = "Each run is paired with the baseline's run of the same task and seed."
    title = f"Scores minus those of {baseline}"
    return Table(title, ("learner and task", "difference"), rows, [note])


def summary_tables(found: Findings) -> list[Table]:
    """The paired differences, if there are any, and the overall scores of several tasks."""
    tables = [difference_table(found), *([overall_table(found)] if len(found.tasks) > 1 else [])]
    return [table for table in tables if table.rows]


def _legend(found: Findings) -> list[str]:
    return [
        f"Scores run from the random policy (0) to the best possible (1), on {found.split} levels.",
        "A run learned nothing if it scored no more than always walking up does, which is 0.10.",
        f"Published seconds are CPU time on one core of {found.processor}.",
        *remarks(found),
    ]


def remarks(found: Findings) -> list[str]:
    """What the marks beside the scores mean, and which runs failed."""
    notes = [SPREADS]
    if any(summary.provisional for task in found.tasks for _, summary in found.on(task)):
        notes.append(f"† Fewer than {ENOUGH_SEEDS} seeds, so provisional.")
    for learner in found.learners:
        for mark, meaning in MARKS.items():
            if tasks := [task for task in learner.tasks if mark in learner.tasks[task].marks]:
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


def _marked(found: Findings, learner: LearnerSummary, tasks: Sequence[str] = ()) -> str:
    """A learner's name, with the marks of these tasks, or of all of them."""
    tasks = tasks or found.tasks
    few = any(learner.tasks[task].provisional for task in tasks if task in learner.tasks)
    failed = any(found.failed(learner, task) for task in tasks)
    return f"{found.label(learner)} {'†' * few}{'*' * failed}".rstrip()


def _total(found: Findings, learner: LearnerSummary, name: str) -> str:
    values = [getattr(learner.tasks.get(task), name, None) for task in found.tasks]
    return NOTHING if None in values else f"{sum(filter(None, values)):,.0f}"
