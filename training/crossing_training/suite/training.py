"""One run of the suite: a learner trained on one task with one seed, and scored."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from crossing_agents import Policy
from crossing_agents.adapters import FAULTS

from crossing_env.registration.suite import SuiteTask
from crossing_training.learners.protocol import Learner, checkpoints
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.values import value_errors
from crossing_training.suite.monitor import Monitor
from crossing_training.suite.scoring import check_fair, held_out, score

_MOST_CURVE_POINTS = 20


@dataclass(frozen=True)
class Measurements:
    """What one run gave."""

    score: float
    win_rate: float
    steps: int | None
    """The more of the steps counted and those that the learner reports. None if both are 0."""
    seconds: float | None
    """Wall-clock time in the learner, without the scoring. None where it would mislead."""
    cpu_seconds: float
    """The same in CPU time, of this process alone."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """(steps, score on validation levels). Empty unless the learner yields as it goes."""
    marks: tuple[str, ...] = ()
    """What the monitor noticed."""
    value_errors: list[tuple[int, float | None, float | None]] = field(default_factory=list)
    """(steps, error on best moves, error on losing moves), for a policy that offers values."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"value_errors": []} | state)  # Format 1 had none.


def train_and_score(
    learner: Learner, task: SuiteTask, seed: int, split: str = "test"
) -> Measurements:
    """Train in this process, and score the last policy. What the learner raises passes through."""
    result: Any = None

    def watched(*arguments: Any) -> Any:
        nonlocal result
        result = learner(*arguments)
        return result

    curve: list[tuple[int, float]] = []
    errors: list[tuple[int, float | None, float | None]] = []

    def examine(steps: int, policy: Policy) -> None:
        check_fair(policy, task)
        if isinstance(result, Iterator):
            curve.append((steps, round(score(policy, task, "validation").score, 3)))
        # Values that cannot be read or have diverged leave a gap, and cost the run no score.
        with suppress(*FAULTS), seeded_globals(seed):
            if found := value_errors(policy, held_out(task, "validation"), task.gamma):
                best, losing = (None if one is None else round(one, 3) for one in found)
                errors.append((steps, best, losing))

    seconds, cpu_seconds = -time.perf_counter(), -time.process_time()
    monitor = Monitor(split)
    with seeded_globals(seed), monitor.watching():
        for steps, policy in checkpoints(watched, task.env_id, task.steps, task.gamma, seed):
            due = (curve[-1][0] if curve else 0) + task.steps / _MOST_CURVE_POINTS
            if isinstance(result, Iterator) and steps >= due:
                began, cpu_began = time.perf_counter(), time.process_time()
                with monitor.paused():
                    examine(steps, policy)
                seconds -= time.perf_counter() - began
                cpu_seconds -= time.process_time() - cpu_began
    seconds, cpu_seconds = seconds + time.perf_counter(), cpu_seconds + time.process_time()

    if not curve or curve[-1][0] < steps:
        examine(steps, policy)
    check_fair(policy, task)
    # An SB3 model keeps count of its steps, those of its worker processes too.
    said = steps if isinstance(result, Iterator) else int(getattr(result, "num_timesteps", 0))
    final = score(policy, task, split)
    return Measurements(
        round(final.score, 4),
        final.win_rate,
        max(said, monitor.steps) or None,
        round(seconds, 2),
        round(cpu_seconds, 2),
        curve,
        tuple(sorted(monitor.marks)),
        errors,
    )
