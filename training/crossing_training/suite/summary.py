"""Each learner's figures over its seeds. This needs scipy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossing_training.reports import statistics
from crossing_training.reports.estimates import ENOUGH_SEEDS, Estimate, aligned
from crossing_training.suite.results import Run

_CURVE_POINTS = 10


@dataclass(frozen=True)
class TaskSummary:
    """One learner on one task. Steps and seconds are means, if every run has them."""

    seeds: int
    failed: int
    score: Estimate
    score_by_seed: list[float]
    win_rate: float
    steps: float | None
    seconds: float | None
    cpu_seconds: float
    overran: bool
    marks: list[str]
    learned_nothing: int
    """How many seeds did no better than always walking up."""
    curve: Estimate | None
    """The mean validation score at each of its `steps`."""
    best_move_error: Estimate | None
    losing_move_error: Estimate | None
    """Its values less the exact ones, as such curves."""

    @property
    def provisional(self) -> bool:
        """Whether it has too few seeds for a claim about the learner."""
        return self.seeds < ENOUGH_SEEDS


@dataclass(frozen=True)
class LearnerSummary:
    """One learner. The figures over tasks are None unless it has every task, with no failed run."""

    learner: str
    published: bool
    tasks: dict[str, TaskSummary]
    interquartile_mean: Estimate | None
    mean: Estimate | None
    profile: Estimate | None
    weakest_task: str | None
    """The task with its lowest mean score."""


def summarise(runs: Sequence[Run], tasks: Sequence[str], published: bool) -> list[LearnerSummary]:
    """A summary of these tasks for each learner that has a run of one, in the runs' order."""
    runs, summaries = [run for run in runs if run.task in tasks], []
    for learner in dict.fromkeys(run.learner for run in runs):
        own = {task: [r for r in runs if (r.learner, r.task) == (learner, task)] for task in tasks}
        scores = [[run.measured.score for run in own[task] if run.measured] for task in tasks]
        each = {task: _task(own[task]) for task, entry in zip(tasks, scores, strict=True) if entry}
        # Leaving out a task or a failed run would leave out what the learner found hardest.
        whole = len(each) == len(tasks) and not any(entry.failed for entry in each.values())
        overall: Any = dict.fromkeys(("interquartile_mean", "mean", "profile"))
        overall |= statistics.aggregate(list(map(np.array, scores)), seed=0) if whole else {}
        weakest = min(each, key=lambda task: each[task].score["value"], default=None)
        summaries.append(LearnerSummary(learner, published, each, weakest_task=weakest, **overall))
    return summaries


def _task(runs: Sequence[Run]) -> TaskSummary:
    finished = [run.measured for run in runs if run.measured]

    def mean(name: str) -> Any:
        values = [getattr(entry, name) for entry in finished]
        return None if None in values else float(np.mean(values))

    scores = [entry.score for entry in finished]
    stuck = statistics.learned_nothing(scores)
    return TaskSummary(
        seeds=len(finished),
        failed=len(runs) - len(finished),
        score=statistics.mean_over_seeds(scores, mixed=stuck > 0),
        score_by_seed=scores,
        **{name: mean(name) for name in ("win_rate", "steps", "seconds", "cpu_seconds")},
        overran=any(run.overran for run in runs),
        marks=sorted({mark for run in runs for mark in run.marks}),
        learned_nothing=stuck,
        curve=_curve([entry.curve for entry in finished], 1, stuck > 0, fewest=2),
        best_move_error=_curve([entry.value_errors for entry in finished], 1, stuck > 0),
        losing_move_error=_curve([entry.value_errors for entry in finished], 2, stuck > 0),
    )


def _curve(
    seeds: Sequence[Sequence[Any]], column: int, mixed: bool, fewest: int = 1
) -> Estimate | None:
    """The mean of one column of (steps, ...) rows, over the steps that every seed covers."""
    points = [[(row[0], row[column]) for row in rows if row[column] is not None] for rows in seeds]
    found = aligned(points, _CURVE_POINTS)
    if found is None or len(found[0]) < fewest:
        return None
    return {"steps": found[0], **statistics.mean_over_seeds(found[1], mixed=mixed)}


def differences(runs: Sequence[Run], others: Sequence[Run], tasks: Sequence[str]) -> dict[str, Any]:
    """One learner's scores less another's, on the seeds that both have: by task, and the mean."""
    theirs = {(run.task, run.seed): run.measured.score for run in others if run.measured}
    pairs: dict[str, list[tuple[float, float]]] = {task: [] for task in tasks}
    for run in runs:
        if run.measured and run.task in tasks and (run.task, run.seed) in theirs:
            pairs[run.task].append((run.measured.score, theirs[run.task, run.seed]))
    gaps = {task: np.subtract(*np.transpose(both)) for task, both in pairs.items() if both}
    each = {
        task: statistics.mean_over_seeds(gap, mixed=statistics.learned_nothing(pairs[task]) > 0)
        for task, gap in gaps.items()
    }
    whole = len(gaps) == len(tasks) and all(run.measured for run in (*runs, *others))
    mean = statistics.overall_mean(list(gaps.values()), seed=0) if whole else None
    return {"tasks": each, "mean": mean}
