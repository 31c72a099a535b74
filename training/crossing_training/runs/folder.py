"""A run folder: what it holds, and who may write to it."""

import csv
import io
import itertools
import os
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crossing_agents.saved import DESCRIPTION_FILE, WEIGHTS_FILE
from crossing_agents.saved.pickled import PICKLE_FILE

from crossing_env._support.reading import read_text, read_versioned_json
from crossing_env._support.writing import PARTIAL_SUFFIX, replacing, write_json, write_text
from crossing_training.runs.settings import FORMAT, RunSettings

LOCK_FILE = ".lock"
_MOST_PROGRESS_BYTES = 16_000_000
PROGRESS_COLUMNS = (
    *("steps", "seconds", "train_win_rate", "train_return"),
    *("validation_win_rate", "validation_regret", "learning_rate", "train_regret"),
    "validation_return",
)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the one process that writes to a folder. The system frees the lock if it is killed."""
    from filelock import FileLock, Timeout

    if folder.is_file():
        raise ValueError(f"{folder} is a file, and a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(f"{folder} is being written by another process") from None
    try:
        yield
    finally:
        lock.release()


def holds_anything(folder: Path) -> bool:
    """Whether there is more in a folder than its lock, and files that were never finished."""
    names = (path.name for path in folder.iterdir()) if folder.is_dir() else ()
    return any(name != LOCK_FILE and not name.endswith(PARTIAL_SUFFIX) for name in names)


class RunFolder:
    """The files of one run. Every path is relative to the folder, so it can be moved."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.settings_file = self.path / "run.json"
        self.recipe_file = self.path / "recipe.toml"
        self.checkpoint = self.path / "model.zip"
        self.best = self.path / "best"
        self.progress_file = self.path / "progress.csv"
        self.tensorboard = self.path / "tensorboard"
        self.curve = self.path / "curve.png"
        self.animation = self.path / "agent.gif"
        self.result_file = self.path / "result.json"
        self.traceback_file = self.path / "traceback.txt"
        self.replaced = self.path / "replaced"

    @property
    def holds_training(self) -> bool:
        """Whether a run has saved anything here that took training."""
        return bool(self._training_files())

    def check_free(self, *, overwrite: bool) -> None:
        """Raise ValueError unless a new run may begin here."""
        if not holds_anything(self.path):
            return
        try:
            self._stored_settings()
        except ValueError:
            raise ValueError(
                f"{self.path} is not empty, and is no run folder that this version reads: "
                "choose another folder"
            ) from None
        if not overwrite:
            raise ValueError(
                f"{self.path} holds a run: resume it, choose another folder, or pass "
                f"overwrite=True to train afresh and move that run into {self.replaced}"
            )

    def begin(self, settings: RunSettings, *, overwrite: bool, among_others: bool = False) -> None:
        """Make this the folder of a new run. An earlier run is set aside, with a warning.

        `among_others` is for a run of a sweep or suite, beside whose files a user may keep notes.
        """
        if not among_others or self.holds_training:
            self.check_free(overwrite=overwrite)
        if self.holds_training:
            warnings.warn(f"the earlier run is now in {self.set_aside()}", stacklevel=2)
        self.remove_partial_files()
        self.write_settings(settings)

    def set_aside(self, aside: Path | None = None) -> Path:
        """Move the run's own files, and no others, into a new folder, which is then that run's."""
        folders = (self.replaced / str(number) for number in itertools.count(1))
        aside = aside or next(folder for folder in folders if not folder.exists())
        aside.mkdir(parents=True)
        for file in filter(Path.exists, (self.settings_file, self.recipe_file)):
            shutil.copy(file, aside)  # This must stay a run folder, even if the process is killed.
        for file in self._training_files():
            target = aside / file.relative_to(self.path)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
        return aside

    def _training_files(self) -> list[Path]:
        """The checkpoint comes last, since a policy that is left without one cannot be resumed."""
        names = (DESCRIPTION_FILE, WEIGHTS_FILE, PICKLE_FILE)
        saved = [folder / name for folder in (self.path, self.best) for name in names]
        reports = [self.result_file, self.progress_file, self.curve, self.animation]
        events = self.tensorboard.glob("events.out.*")
        return list(filter(Path.exists, (*reports, *events, *saved, self.checkpoint)))

    def store(self, files: Mapping[str, bytes]) -> None:
        """Write a worker's files. `result.json` goes last, since it marks a run as finished."""
        for name in sorted(files, key=lambda name: name == self.result_file.name):
            target = (self.path / name).resolve()
            if not target.is_relative_to(self.path.resolve()):
                raise ValueError(f"the worker sent a file from outside its folder: {name}")
            with replacing(target) as file:
                file.write(files[name])

    def warn_if_not_kept(self) -> None:
        """Say so if the run has its scores, but could not keep its agent."""
        if cause := read_versioned_json(self.path / DESCRIPTION_FILE, FORMAT, ()).get("not_kept"):
            warnings.warn(f"{self.path} has its scores, but no agent: {cause}", stacklevel=3)

    def remove_partial_files(self) -> None:
        """Remove what a killed process was writing. The caller holds the folder's lock."""
        for folder in (self.path, self.best):
            for file in folder.glob(f".{'[0-9a-f]' * 16}{PARTIAL_SUFFIX}"):
                file.unlink()

    def write_settings(self, settings: RunSettings) -> None:
        """Write `run.json`, and the recipe in the form that `--recipe` takes."""
        import tomli_w

        write_json(self.settings_file, settings.to_json())
        self.recipe_file.unlink(missing_ok=True)
        with suppress(TypeError):  # TOML has no null, which a function's keyword may be.
            write_text(self.recipe_file, tomli_w.dumps(asdict(settings.recipe)))

    def settings(self) -> RunSettings:
        """What the run was started with."""
        if not self.settings_file.exists():
            raise ValueError(f"{self.path} is not a run folder: it has no run.json")
        stored = self._stored_settings()
        try:
            return RunSettings.from_json(stored)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{self.settings_file} is damaged: {error}") from None

    def _stored_settings(self) -> dict[str, Any]:
        return read_versioned_json(self.settings_file, FORMAT, ("env", "seed", "engine", "recipe"))

    def write_progress(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Replace `progress.csv`."""
        text = io.StringIO()
        writer = csv.DictWriter(text, PROGRESS_COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        try:
            write_text(self.progress_file, text.getvalue())
        except PermissionError:  # Windows, while a spreadsheet has it open. No row is lost.
            warnings.warn(f"{self.progress_file} is in use, so it is out of date", stacklevel=2)

    def curve_points(self, column: str = "validation_win_rate") -> list[tuple[int, float]]:
        """(steps, that column) for each validation; none if the log cannot be read."""
        try:
            rows = csv.DictReader(io.StringIO(read_text(self.progress_file, _MOST_PROGRESS_BYTES)))
            return [(int(row["steps"]), float(row[column])) for row in rows]
        except (KeyError, TypeError, ValueError, csv.Error):
            return []
