"""Everything that a report shows, gathered once for the tables, the plots and the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from crossing_agents.policy import marked

from crossing_training._support.outputs import printable
from crossing_training.suite.results import Run, published
from crossing_training.suite.summary import LearnerSummary, summarise


@dataclass(frozen=True)
class Findings:
    """The user's learners come first, and then the published ones."""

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

    def label(self, learner: LearnerSummary, shorten: Callable[[str], str] = printable) -> str:
        """A learner's name, with its marks, and told from the user's own if it is published."""
        marks = sorted({mark for one in learner.tasks.values() for mark in one.marks})
        if learner.published and not self.all_published:
            marks.append("published")
        return marked(shorten(learner.learner), False, *marks)


def findings(runs: Sequence[Run], tasks: Sequence[str]) -> Findings:
    """These runs on these tasks, beside the published results."""
    shipped = published()
    return Findings(
        tasks,
        summarise(runs, tasks, published=False) + summarise(shipped["runs"], tasks, published=True),
        shipped["references"],
        [run for run in runs if not run.measured],
        list(shipped["learners"]),
        shipped["processor"],
    )
