"""How a run of the suite is watched and scored."""

import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from crossing_agents import Policy
from crossing_agents.adapters import FAULTS

from crossing_training.runs.assessment import Assessment, Row
from crossing_training.runs.checkpoints import RunState
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.settings import RunSettings
from crossing_training.scoring.seeding import seeded_globals
from crossing_training.scoring.values import value_errors
from crossing_training.suite.monitor import Monitor
from crossing_training.suite.results import Measurements, Run
from crossing_training.suite.scoring import check_fair, held_out, score
from crossing_training.suite.tasks import find_tasks


class SuiteAssessment(Assessment):
    """It keeps the last policy, but nothing to look at, which would cost as much as the run."""

    def __init__(self, split: str, folder: RunFolder, settings: RunSettings, trainer: Any) -> None:
        super().__init__(folder, settings, trainer)
        self._split, [self._task] = split, find_tasks(settings.env_id)
        self._notes = tempfile.TemporaryDirectory(prefix="crossing-")
        self._monitor = Monitor.start(self._notes.name, settings.env_id, split)
        self._spent = np.zeros(2)
        self._curve: list[tuple[int, float]] = []
        self._errors: list[tuple[int, float | None, float | None]] = []

    def watching(self, training: Iterable[tuple[int, Policy]]) -> Iterator[tuple[int, Policy]]:
        """The clocks and the monitor stand still whenever the learner does."""
        policies = iter(training)
        while True:
            self._monitor.paused, began = False, _clocks()
            pair = next(policies, None)
            self._monitor.paused = True
            self._spent += _clocks() - began
            if pair is None:
                return
            yield pair

    def validate(self, row: Row, earlier: Sequence[Row]) -> Row:
        policy, task, steps = self.trainer.policy, self._task, row["steps"]
        check_fair(policy, task)
        found = score(policy, task, "validation")
        if self.trainer.yields:
            self._curve.append((steps, round(found.score, 3)))
        # Values that cannot be read or have diverged leave a gap, and cost the run no score.
        with suppress(*FAULTS), seeded_globals(self.settings.seed):
            if errors := value_errors(policy, held_out(task, "validation"), task.gamma):
                best, losing = (None if error is None else round(error, 3) for error in errors)
                self._errors.append((steps, best, losing))
        return row | {"validation_win_rate": found.win_rate}

    def save(self, state: RunState) -> None:
        """A run that is stopped begins afresh, so that its score follows from its seed."""

    def finish(self, state: RunState) -> None:
        check_fair(self.trainer.policy, self._task)
        final = score(self.trainer.policy, self._task, self._split)
        steps = max(self.trainer.reported_steps, self._monitor.steps) or None
        seconds, cpu_seconds = self._spent.round(2).tolist()
        measured = Measurements(
            round(final.score, 4),
            final.win_rate,
            steps,
            seconds,
            cpu_seconds,
            self._curve,
            self._monitor.marks,
            self._errors,
        )
        super().save(state)
        replace(Run.of(self.settings, self._split), measured=measured).write(self.folder.path)

    def close(self) -> None:
        self._notes.cleanup()


def _clocks() -> Any:
    return np.array([time.perf_counter(), time.process_time()])
