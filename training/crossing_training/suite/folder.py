"""The folder that holds a suite's runs, which several suites may write at once."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_training.reports.outputs import PathLike
from crossing_training.runs.folder import RunFolder, locked
from crossing_training.runs.learner import disagreements
from crossing_training.runs.scheduler import EarlierRun
from crossing_training.runs.settings import RunSettings
from crossing_training.suite.assessment import SuiteAssessment
from crossing_training.suite.results import FORMAT, RESULT_FILE, Run, task_settings
from crossing_training.suite.tasks import TASKS

_MANIFEST = "suite.json"
_REPORTS = (".json", ".html", ".png", ".pdf", ".svg", ".csv", ".md", ".tex")


class SuiteFolder:
    """Holds LEARNER/TASK/seed-N and no index, so two can be copied into one.

    As the scheduler's store, it scores new runs on the levels of `split`.
    """

    def __init__(self, path: PathLike, split: str = "test") -> None:
        self.path, self._split = Path(path).expanduser().absolute(), split
        self.assessment = partial(SuiteAssessment, split)
        self.remedy = f"move them to {self._spare_path()}"
        if (self.path / _MANIFEST).exists():
            read_versioned_json(self.path / _MANIFEST, FORMAT, ())
        elif self.path.is_file() or any(
            one.suffix.lower() not in _REPORTS for one in self.path.glob("[!.]*")
        ):
            raise ValueError(f"{path} is in use, and is no suite folder: choose another")

    def create(self) -> None:
        """Mark it as a suite folder."""
        write_json(self.path / _MANIFEST, {"format": FORMAT})

    def check_report(self, path: PathLike) -> None:
        """Raise ValueError if a report would take the place of something that the suite writes."""
        place, root = Path(path).expanduser().resolve(), self.path.resolve()
        inside = place.is_relative_to(root) and place.name.lower() in (_MANIFEST, RESULT_FILE)
        if inside or root.is_relative_to(place):
            raise ValueError(f"the suite keeps its own runs in {path}: write to another file")

    def place(self, run: Run) -> Path:
        """The folder of one run."""
        name = f"seed-{run.seed}" if run.split == "test" else f"{run.split}-seed-{run.seed}"
        return self.path / _folder_name(run.learner) / run.task.lower() / name

    def runs(self) -> list[Run]:
        """Every run, failed ones too. Raises ValueError for one that cannot stand in a report."""
        return [self._read(path) for path in sorted(self.path.glob(f"*/*/*seed-*/{RESULT_FILE}"))]

    def check_one_version_each(self, runs: Sequence[Run]) -> None:
        """Raise ValueError if one name stands for runs of different code or settings."""
        seen: dict[str, dict[str, Any]] = {}
        for run in (run for run in runs if run.measured):
            known = seen.setdefault(run.learner, {})
            identity = {**run.learner_settings, "keywords": run.keywords}
            if unlike := disagreements(identity, known):
                raise ValueError(
                    f"{self.path} holds runs of {run.learner} with other code or settings than its "
                    f"others ({', '.join(unlike)}): move one version out, or run it with "
                    "overwrite=True"
                )
            known |= identity | {"used": known.get("used", {}) | identity.get("used", {})}

    def earlier(self, plans: Mapping[Path, RunSettings]) -> Iterator[EarlierRun]:
        by_name = {plan.learner.name: plan for plan in plans.values()}
        for run in self.runs():
            if run.measured and (plan := by_name.get(run.learner)):
                other = run.keywords != plan.keywords
                yield EarlierRun(self.place(run), run.learner_settings, plan.learner, other)

    def set_aside(self, paths: Sequence[Path]) -> str:
        """Move finished runs to a suite folder of their own."""
        spare = SuiteFolder(self._spare_path())
        spare.create()
        for path in paths:
            with locked(path):
                RunFolder(path).set_aside(spare.path / path.relative_to(self.path))
        return str(spare.path)

    def to_train(self, plans: Mapping[Path, RunSettings]) -> list[Path]:
        """A run that failed is tried again."""
        finished = {self.place(run) for run in self.runs() if run.measured}
        if wanted := [path for path in plans if path not in finished]:
            self.create()
        for path in wanted:
            (path / RESULT_FILE).unlink(missing_ok=True)
        return wanted

    def failed(self, path: Path, plan: RunSettings, cause: str) -> None:
        replace(Run.of(plan, self._split), error=cause).write(path)

    def _spare_path(self) -> Path:
        paths = (self.path / "set_aside" / str(number) for number in itertools.count(1))
        return next(path for path in paths if not path.exists())

    def _read(self, path: Path) -> Run:
        stored = read_versioned_json(path, FORMAT, ("settings",))
        try:
            run = Run.from_row(stored, stored["settings"]["learner"])
            given = stored["settings"]["task"]
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from None
        if given != (wanted := task_settings(TASKS[run.task])):
            raise ValueError(f"{path} was run with {given}, but {run.task} is {wanted}")
        if path.parent != self.place(run):
            raise ValueError(f"{path} is a copy, or was moved: it belongs in {self.place(run)}")
        return run


def _folder_name(learner: str) -> str:
    plain = re.sub("[^a-z0-9]+", "-", learner.lower()).strip("-")[-40:]
    if plain == learner:
        return plain
    # The digest keeps apart names that differ only in case or marks.
    return f"{plain}_{hashlib.sha256(learner.encode(errors='replace')).hexdigest()[:8]}"
