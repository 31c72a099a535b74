"""Everything that a report shows, gathered once for the tables, the plots and the page."""

from collections.abc import Sequence

from crossing_agents.policy import marked

from crossing_training.reports.outputs import printable
from crossing_training.suite.results import Run, published
from crossing_training.suite.summary import LearnerSummary, TaskSummary, differences, summarise
from crossing_training.suite.tasks import TASKS

_USUAL_BASELINE = "pqn"


class Findings:
    """One set of tasks. The user's learners come first, and then the published ones."""

    def __init__(
        self, runs: Sequence[Run], tasks: Sequence[str], split: str, baseline: str | None
    ) -> None:
        shipped = published()
        if split != "test":  # Published results are of test levels.
            shipped |= {"runs": [], "references": {}}
        self.task_set, self.tasks, self.split = TASKS[tasks[0]].task_set, tasks, split
        self.references = {task: shipped["references"].get(task, []) for task in tasks}
        """For each task, the `name`, `score`, `win_rate` and `ceiling` of its scripts."""
        self.published_names = list(shipped["learners"])
        """Every published learner, whether or not it has one of these tasks."""
        self.processor = shipped["processor"]
        self.failures = [run for run in runs if run.task in tasks and not run.measured]
        own, others = summarise(runs, tasks, False), summarise(shipped["runs"], tasks, True)
        self.learners = own + others

        def runs_of(learner: LearnerSummary) -> list[Run]:
            among = shipped["runs"] if learner.published else runs
            return [run for run in among if run.learner == learner.learner and run.task in tasks]

        if baseline is None:
            candidates = [other for other in others if other.learner == _USUAL_BASELINE] or own
        else:
            candidates = [learner for learner in self.learners if learner.learner == baseline]
        self.baseline = next(iter(candidates), None)
        self.differences = [
            (learner, differences(runs_of(learner), runs_of(self.baseline), tasks))
            for learner in own or others
            if self.baseline and learner is not self.baseline and (own or baseline)
        ]
        """Each other learner, with its scores less the baseline's."""

    def on(self, task: str) -> list[tuple[LearnerSummary, TaskSummary]]:
        """Each learner that has this task, with its figures there."""
        having = [learner for learner in self.learners if task in learner.tasks]
        return [(learner, learner.tasks[task]) for learner in having]

    def failed(self, learner: LearnerSummary, task: str) -> int:
        """How many of a learner's runs of this task failed."""
        failures = [] if learner.published else self.failures
        return sum((run.learner, run.task) == (learner.learner, task) for run in failures)

    def label(self, learner: LearnerSummary) -> str:
        """A learner's name, with its marks, and told from the user's own if it is published."""
        marks = sorted({mark for summary in learner.tasks.values() for mark in summary.marks})
        if learner.published and not all(other.published for other in self.learners):
            marks.append("published")
        return marked(printable(learner.learner), False, *marks)


def findings(
    runs: Sequence[Run], tasks: Sequence[str], split: str = "test", baseline: str | None = None
) -> list[Findings]:
    """These runs on these tasks, for each set of tasks."""
    sets: dict[str, list[str]] = {}
    for task in tasks:
        sets.setdefault(TASKS[task].task_set, []).append(task)
    return [Findings(runs, members, split, baseline) for members in sets.values()]
