"""The folder that holds a suite's runs, which several suites may write at once."""

import hashlib
import itertools
import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from crossing_env._support.reading import read_versioned_json
from crossing_env._support.writing import write_json
from crossing_training.reports.outputs import PathLike
from crossing_training.suite.identity import digest
from crossing_training.suite.results import FORMAT, RESULT_FILE, Run, task_settings
from crossing_training.suite.tasks import TASKS

TRACEBACK_FILE = "traceback.txt"
_MANIFEST = "suite.json"
_REPORTS = (".json", ".html", ".png", ".pdf", ".svg", ".csv", ".md", ".tex")


class SuiteFolder:
    """Holds LEARNER/TASK/seed-N/result.json and no index, so two can be copied into one."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()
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

    def clear(self, run: Run) -> None:
        """Delete a failed run's files, and leave any that the user keeps beside them."""
        for name in (RESULT_FILE, TRACEBACK_FILE):
            (self.place(run) / name).unlink(missing_ok=True)

    def spare_path(self) -> Path:
        """Where `set_aside` will next move runs to."""
        paths = (self.path / "set_aside" / str(number) for number in itertools.count(1))
        return next(path for path in paths if not path.exists())

    def set_aside(self, runs: Sequence[Run]) -> Path:
        """Move finished runs to a suite folder of their own, and return it."""
        spare = SuiteFolder(self.spare_path())
        spare.create()
        for run in runs:
            spare.place(run).mkdir(parents=True)
            (self.place(run) / RESULT_FILE).rename(spare.place(run) / RESULT_FILE)
        return spare.path

    @contextmanager
    def claimed(self, versions: Mapping[str, Any]) -> Iterator[None]:
        """Hold these learners' names, so that no other suite runs other code under one of them.

        Each claim is a lock, which the system frees if this process is killed.
        """
        claims = self.path / ".claims"
        claims.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            with FileLock(claims / "all"):
                for name, settings in versions.items():
                    learner, version = digest(name), digest(json.dumps(settings, sort_keys=True))
                    others = filter(_is_held, claims.glob(f"{learner}-*"))
                    if any(version not in other.name for other in others):
                        raise ValueError(
                            f"another suite is running {name} in {self.path} with other code or "
                            "settings: wait for it, or give this version another name"
                        )
                    claim = claims / f"{learner}-{version}-{secrets.token_hex(4)}"
                    held.callback(claim.unlink, missing_ok=True)
                    held.enter_context(FileLock(claim))
            yield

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


def _is_held(claim: Path) -> bool:
    try:
        with FileLock(claim, timeout=0):
            return False
    except Timeout:
        return True
