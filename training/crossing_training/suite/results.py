"""A run's result, the folder that holds many, and the published ones that ship in the package."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_env.registration.suite import SuiteTask
from crossing_training._support.outputs import PathLike
from crossing_training.folders.run import holds_anything
from crossing_training.suite.tasks import TASKS
from crossing_training.suite.training import Measurements

FORMAT = 1
RESULT_FILE, TRACEBACK_FILE = "result.json", "traceback.txt"
PUBLISHED_FILE = Path(__file__).with_name("published.json")
_OVERRUN = 1.05  # A learner may finish the rollout in which its budget runs out.


def task_settings(task: SuiteTask) -> dict[str, Any]:
    """What a learner is given on a task."""
    return {"env": task.env_id, "steps": task.steps, "gamma": task.gamma}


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

    @property
    def overran(self) -> bool:
        """Whether the learner says that it took more steps than the budget allows."""
        steps = self.measured and self.measured.steps
        return (steps or 0) > _OVERRUN * TASKS[self.task].steps

    def to_row(self) -> dict[str, Any]:
        """Its entry in a report's JSON."""
        row = {"learner": self.learner, "task": self.task, "seed": self.seed}
        if self.measured is None:
            return row | {"error": self.error}
        return row | asdict(self.measured) | {"overran": self.overran}

    @classmethod
    def from_row(cls, row: Mapping[str, Any], learner_settings: Mapping[str, Any]) -> "Run":
        """The run that `to_row` wrote. A damaged row raises KeyError, TypeError or ValueError."""
        name, task = str(row["learner"]), check.choice("task", row["task"], TASKS)
        seed, settings = check.integer("seed", row["seed"], 0), dict(learner_settings)
        if "error" in row:
            return cls(name, task, seed, settings, error=str(row["error"]))
        values = {field.name: row[field.name] for field in fields(Measurements)}
        values["curve"] = [(int(steps), float(score)) for steps, score in values["curve"]]
        for key, value in values.items():
            if key != "curve" and (value is not None or key not in ("steps", "seconds")):
                check.number(key, value, -math.inf, math.inf)
        return cls(name, task, seed, settings, Measurements(**values))

    def write(self, folder: Path) -> None:
        """Write its `result.json`."""
        settings = {"task": task_settings(TASKS[self.task]), "learner": self.learner_settings}
        write_json(folder / RESULT_FILE, {"format": FORMAT, **self.to_row(), "settings": settings})


class SuiteFolder:
    """Holds LEARNER/TASK/seed-N/result.json and no index, so two can be copied into one."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self._manifest = self.path / "suite.json"
        if self._manifest.exists():
            read_versioned_json(self._manifest, FORMAT, ())
        elif self.path.is_file() or holds_anything(self.path):
            raise ValueError(f"{self.path} is in use, and is no suite folder: choose another --out")

    def create(self) -> None:
        """Mark it as a suite folder."""
        write_json(self._manifest, {"format": FORMAT})

    def place(self, learner: str, task: str, seed: int) -> Path:
        """The folder of one run."""
        plain = re.sub("[^a-z0-9]+", "-", learner.lower()).strip("-")[-40:]
        if plain != learner:  # The digest keeps apart names that differ only in case or marks.
            plain += f"_{hashlib.sha256(learner.encode(errors='replace')).hexdigest()[:8]}"
        return self.path / plain / task.lower() / f"seed-{seed}"

    def remove(self, run: Run) -> None:
        """Delete one run's files, and leave any that the user keeps beside them."""
        for name in (RESULT_FILE, TRACEBACK_FILE):
            (self.place(run.learner, run.task, run.seed) / name).unlink(missing_ok=True)

    def runs(self) -> list[Run]:
        """Every run, failed ones too. Raises ValueError for one that cannot stand in a report."""
        return [self._read(path) for path in sorted(self.path.glob(f"*/*/seed-*/{RESULT_FILE}"))]

    def _read(self, path: Path) -> Run:
        stored = read_versioned_json(path, FORMAT, ("settings",))
        try:
            run = Run.from_row(stored, stored["settings"]["learner"])
            given = stored["settings"]["task"]
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from None
        if given != (wanted := task_settings(TASKS[run.task])):
            raise ValueError(f"{path} was run with {given}, but {run.task} is {wanted}")
        if path.parent != (place := self.place(run.learner, run.task, run.seed)):
            raise ValueError(f"{path} is a copy, or was moved: it belongs in {place}")
        return run


def published() -> dict[str, Any]:
    """The shipped results: their `runs`, the `references` of each task, and the `processor`."""
    stored: dict[str, Any] = json.loads(PUBLISHED_FILE.read_bytes())
    runs = [Run.from_row(row, stored["learners"][row["learner"]]) for row in stored["runs"]]
    return stored | {"runs": runs}
