"""Everything that a report shows, gathered once for the tables, the plots and the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crossing_agents.policy import marked

from crossing_training.reports.outputs import printable
from crossing_training.suite.results import Run, published
from crossing_training.suite.summary import LearnerSummary, TaskSummary, differences, summarise
from crossing_training.suite.tasks import TASKS

_USUAL_BASELINE = "pqn"


@dataclass(frozen=True)
class Findings:
    """One set of tasks. The user's learners come first, and then the published ones."""

    task_set: str
    tasks: Sequence[str]
    learners: Sequence[LearnerSummary]
    references: dict[str, list[dict[str, Any]]]
    """For each task, the `name`, `score`, `win_rate` and `ceiling` of its scripts."""
    failures: Sequence[Run]
    published_names: list[str]
    """Every published learner, whether or not it has one of these tasks."""
    processor: str
    """What the published runs were made on."""
    split: str
    baseline: LearnerSummary | None
    differences: list[tuple[LearnerSummary, dict[str, Any]]]
    """Each other learner, with its scores less the baseline's."""

    @property
    def all_published(self) -> bool:
        """Whether the user has no learner here."""
        return all(learner.published for learner in self.learners)

    def on(self, task: str) -> list[tuple[LearnerSummary, TaskSummary]]:
        """Each learner that has this task, with its figures there."""
        return [
            (summary, summary.tasks[task]) for summary in self.learners if task in summary.tasks
        ]

    def failed(self, learner: LearnerSummary, task: str) -> int:
        """How many of a learner's runs of this task failed."""
        failures = [] if learner.published else self.failures
        return sum((run.learner, run.task) == (learner.learner, task) for run in failures)

    def label(self, learner: LearnerSummary) -> str:
        """A learner's name, with its marks, and told from the user's own if it is published."""
        marks = sorted({mark for summary in learner.tasks.values() for mark in summary.marks})
        if learner.published and not self.all_published:
            marks.append("published")
        return marked(printable(learner.learner), False, *marks)


def findings(
    runs: Sequence[Run], tasks: Sequence[str], split: str = "test", baseline: str | None = None
) -> list[Findings]:
    """These runs on these tasks, for each set of tasks. Published results are of test levels."""
    shipped = published()
    if split != "test":
        shipped |= {"runs": [], "references": {}}
    sets: dict[str, list[str]] = {}
    for task in tasks:
        sets.setdefault(TASKS[task].task_set, []).append(task)
    return [
        _of_set(name, members, runs, shipped, split, baseline) for name, members in sets.items()
    ]


def _of_set(
    task_set: str,
    tasks: list[str],
    runs: Sequence[Run],
    shipped: dict[str, Any],
    split: str,
    baseline: str | None,
) -> Findings:
    def runs_of(learner: LearnerSummary) -> list[Run]:
        among = shipped["runs"] if learner.published else runs
        return [run for run in among if run.learner == learner.learner and run.task in tasks]

    own, others = summarise(runs, tasks, False), summarise(shipped["runs"], tasks, True)
    if baseline is None:
        candidates = [summary for summary in others if summary.learner == _USUAL_BASELINE] or own
    else:
        candidates = [summary for summary in (*own, *others) if summary.learner == baseline]
    chosen = next(iter(candidates), None)
    return Findings(
        task_set,
        tasks,
        own + others,
        {task: shipped["references"].get(task, []) for task in tasks},
        [run for run in runs if run.task in tasks and not run.measured],
        list(shipped["learners"]),
        shipped["processor"],
        split,
        chosen,
        [
            (summary, differences(runs_of(summary), runs_of(chosen), tasks))
            for summary in own or others
            if chosen and summary is not chosen and (own or baseline)
        ],
    )
