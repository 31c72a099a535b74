"""Everything that a report shows, gathered once for the tables, the plots and the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from crossing_agents.policy import marked

from crossing_training._support.outputs import printable
from crossing_training.suite.results import Run, published
from crossing_training.suite.summary import LearnerSummary, TaskSummary, summarise
from crossing_training.suite.tasks import TASKS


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

    @property
    def all_published(self) -> bool:
        """Whether the user has no learner here."""
        return all(learner.published for learner in self.learners)

    def on(self, task: str) -> list[tuple[LearnerSummary, TaskSummary]]:
        """Each learner that has this task, with its figures there."""
        return [(one, one.tasks[task]) for one in self.learners if task in one.tasks]

    def label(self, learner: LearnerSummary, shorten: Callable[[str], str] = printable) -> str:
        """A learner's name, with its marks, and told from the user's own if it is published."""
        marks = sorted({mark for one in learner.tasks.values() for mark in one.marks})
        if learner.published and not self.all_published:
            marks.append("published")
        return marked(shorten(learner.learner), False, *marks)


def findings(runs: Sequence[Run], tasks: Sequence[str]) -> list[Findings]:
    """These runs on these tasks, beside the published results, for each set of tasks."""
    shipped, sets = published(), []
    for task_set in dict.fromkeys(TASKS[task].task_set for task in tasks):
        members = [task for task in tasks if TASKS[task].task_set == task_set]
        found = Findings(
            task_set,
            members,
            [*summarise(runs, members, False), *summarise(shipped["runs"], members, True)],
            {task: shipped["references"].get(task, []) for task in members},
            [run for run in runs if run.task in members and not run.measured],
            list(shipped["learners"]),
            shipped["processor"],
        )
        sets.append(found)
    return sets
