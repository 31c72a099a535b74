"""Each learner's figures over its seeds. This needs scipy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossing_training.benchmark import statistics
from crossing_training.benchmark.metrics import ENOUGH_SEEDS
from crossing_training.benchmark.statistics import Estimate
from crossing_training.suite.results import Run
from crossing_training.suite.training import Measurements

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


def summarise(runs: Sequence[Run], tasks: Sequence[str], published: bool) -> list[LearnerSummary]:
    """A summary of these tasks for each learner that has a run of one, in the runs' order."""
    runs, summaries = [run for run in runs if run.task in tasks], []
    for learner in dict.fromkeys(run.learner for run in runs):
        own = {task: [r for r in runs if (r.learner, r.task) == (learner, task)] for task in tasks}
        scores = [[run.measured.score for run in own[task] if run.measured] for task in tasks]
        each = {task: _task(own[task]) for task, one in zip(tasks, scores, strict=True) if one}
        # Leaving out a task or a failed run would leave out what the learner found hardest.
        whole = len(each) == len(tasks) and not any(one.failed for one in each.values())
        arrays = [np.array(one) for one in scores]
        overall = [
            figure(arrays, seed=0) if whole else None
            for figure in (
                statistics.interquartile_mean,
                statistics.overall_mean,
                statistics.performance_profile,
            )
        ]
        summaries.append(LearnerSummary(learner, published, each, *overall))
    return summaries


def _task(runs: Sequence[Run]) -> TaskSummary:
    finished = [run.measured for run in runs if run.measured]

    def mean(name: str) -> Any:
        values = [getattr(one, name) for one in finished]
        return None if None in values else float(np.mean(values))

    scores = [one.score for one in finished]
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
        curve=_curve(finished, mixed=stuck > 0),
    )


def _curve(finished: Sequence[Measurements], mixed: bool) -> Estimate | None:
    """The mean curve, over the steps that every seed covers."""
    if any(len(one.curve) < 2 for one in finished):
        return None
    curves = [np.transpose(one.curve) for one in finished]
    first, last = max(one[0, 0] for one in curves), min(one[0, -1] for one in curves)
    if first >= last:
        return None
    steps = np.linspace(first, last, max(_CURVE_POINTS, *(one.shape[1] for one in curves))).round()
    scores = [np.interp(steps, *curve) for curve in curves]
    return {"steps": steps.astype(int).tolist(), **statistics.mean_over_seeds(scores, mixed=mixed)}
