"""A run's result, and the published ones that ship in the package."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.writing import write_json
from crossing_env.registration.suite import SuiteTask
from crossing_training import migrations
from crossing_training.runs.settings import RunSettings
from crossing_training.suite.monitor import MARKS, OVER_BUDGET
from crossing_training.suite.scoring import LEVELS
from crossing_training.suite.tasks import TASKS, find_tasks

FORMAT = 1
RESULT_FILE = "result.json"
PUBLISHED_FILE = Path(__file__).with_name("published.json")
_NUMBERS = ("score", "win_rate", "steps", "seconds", "cpu_seconds")
_OVERRUN = 1.05  # A learner may finish the rollout in which its budget runs out.


def task_settings(task: SuiteTask) -> dict[str, Any]:
    """What a learner is given on a task."""
    return {"env": task.env_id, "steps": task.steps, "gamma": task.gamma}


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

    __setstate__ = migrations.upgrade


@dataclass(frozen=True)
class Run:
    """One learner on one task with one seed. It has measurements, or else an error."""

    learner: str
    task: str
    seed: int
    learner_settings: Mapping[str, Any]
    """What tells this learner from another of the same name."""
    measured: Measurements | None = None
    error: str | None = None
    split: str = "test"
    """The levels that it is scored on."""

    @classmethod
    def of(cls, plan: RunSettings, split: str) -> "Run":
        """The run that these settings ask for, with no result yet."""
        identity = {**plan.learner.identity, "keywords": plan.keywords}
        return cls(
            plan.learner.name, find_tasks(plan.env_id)[0].name, plan.seed, identity, split=split
        )

    @property
    def keywords(self) -> dict[str, Any]:
        """The keyword arguments that the learner was called with."""
        return dict(self.learner_settings.get("keywords", {}))

    @property
    def overran(self) -> bool:
        """Whether the learner took more steps than the budget allows."""
        steps = self.measured and self.measured.steps
        return (steps or 0) > _OVERRUN * TASKS[self.task].steps

    @property
    def marks(self) -> list[str]:
        """Which of the suite's rules the learner broke."""
        noticed = list(self.measured.marks) if self.measured else []
        return [*noticed, OVER_BUDGET] if self.overran else noticed

    def to_row(self) -> dict[str, Any]:
        """Its entry in a report's JSON."""
        row = {"learner": self.learner, "task": self.task, "seed": self.seed}
        row |= {"split": self.split, "keywords": self.keywords}
        if self.measured is None:
            return row | {"error": self.error}
        return row | asdict(self.measured) | {"overran": self.overran, "marks": self.marks}

    @classmethod
    def from_row(cls, row: Mapping[str, Any], learner_settings: Mapping[str, Any]) -> "Run":
        """The run that `to_row` wrote. A damaged row raises KeyError, TypeError or ValueError."""
        name, task = str(row["learner"]), check.choice("task", row["task"], TASKS)
        seed, settings = check.integer("seed", row["seed"], 0), dict(learner_settings)
        split = check.choice("split", row.get("split", "test"), LEVELS)
        if "error" in row:
            return cls(name, task, seed, settings, error=str(row["error"]), split=split)
        values = {name: row[name] for name in _NUMBERS}
        for key, value in values.items():
            if value is not None or key not in ("steps", "seconds"):
                check.number(key, value, -math.inf, math.inf)
        values["curve"] = [(int(steps), float(score)) for steps, score in row["curve"]]
        values["value_errors"] = [
            (int(steps), *(None if one is None else float(one) for one in (best, losing)))
            for steps, best, losing in row.get("value_errors", ())
        ]
        marks = [check.choice("mark", mark, MARKS) for mark in row.get("marks", ())]
        values["marks"] = tuple(mark for mark in marks if mark != OVER_BUDGET)
        return cls(name, task, seed, settings, Measurements(**values), split=split)

    def write(self, folder: Path) -> None:
        """Write its `result.json`."""
        settings = {"task": task_settings(TASKS[self.task]), "learner": self.learner_settings}
        write_json(folder / RESULT_FILE, {"format": FORMAT, **self.to_row(), "settings": settings})


def published() -> dict[str, Any]:
    """The shipped results: their `runs`, the `references` of each task, and the `processor`."""
    stored: dict[str, Any] = json.loads(PUBLISHED_FILE.read_bytes())
    runs = [Run.from_row(row, {}) for row in stored["runs"]]
    return stored | {"runs": runs}
