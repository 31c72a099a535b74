"""What a user's learner really used: their files, the variables that they read, and libraries.

A record maps each of these to a digest or a version, or to None if it was looked for and missing.
Its keys are `source:` for a file in the learner's folder, `file:` for any other, `variable:` and
`library:`. Variables are stored as digests, since they may hold secrets.
"""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from crossing_training.runs.jobs.imports import is_installed, own_modules
from crossing_training.runs.jobs.launch import THREAD_LIMITS

Record = dict[str, str | None]

_NO_INPUTS = ("/proc/", "/sys/", "/dev/")
_CACHES = (".nbi", ".nbc")
_EXISTENCE_TESTS = ((os.path, "exists"), (os.path, "isfile"), (Path, "exists"), (Path, "is_file"))
_GO_BETWEENS = {"get", "getenv", "__contains__"}  # Between a user's line and a variable.
_recording: list["Usage"] = []

distributions_of = cache(metadata.packages_distributions)


class Usage:
    """Notes what this process uses while it is `recording`. `home` is the learner's folder."""

    def __init__(self, home: Path) -> None:
        self.home, self._began, self._start = home, time.time(), Path.cwd()
        self._variables = dict(os.environ)
        self._used: Record = {}
        self._files: dict[Path, str | None] = {}
        """The key of each file that was read first, or None if it was written."""

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Watch the work inside. Python announces each file that it opens, but nothing else."""
        _listen_for_files()
        with ExitStack() as stack:
            _recording.append(self)
            stack.callback(_recording.remove, self)
            stack.enter_context(_noting(type(os.environ), "__getitem__", self._variable_read))
            for owner, name in _EXISTENCE_TESTS:
                stack.enter_context(_noting(owner, name, self._looked_for))
            yield

    def _variable_read(self, variables: Any, name: Any) -> None:
        if isinstance(name, str) and name not in THREAD_LIMITS:
            self._used[f"variable:{name}"] = _digest(self._variables.get(name))

    def _looked_for(self, path: Any) -> None:
        if isinstance(path, str | os.PathLike) and not os.path.lexists(path):
            self.opened(path, os.O_RDONLY)

    def opened(self, given: Any, flags: int) -> None:
        """Note a file as it is now, unless this run made it."""
        name = os.fsdecode(given)
        if name.endswith(".pyc"):
            with suppress(ValueError):
                name = source_from_cache(name)
        path = Path(os.path.abspath(name))  # noqa: PTH100 - this one asks the disk nothing
        is_input = not (str(path).startswith(_NO_INPUTS) or name.endswith(_CACHES))
        if not is_input or name in sys.path or is_installed(str(path)):
            return
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._files[path] = None
        elif path not in self._files:
            self._files[path] = None
            # torch.save, for one, writes without Python's `open`.
            made = path.suffix != ".py" and path.exists() and path.stat().st_mtime > self._began
            if not made and not path.is_dir():
                self._files[path] = key = self._key(path, name)
                self._used[key] = _file_digest(path)

    def record(self) -> Record:
        """All that was used so far, less the files that the run itself has made or removed."""
        for file in own_modules():
            self.opened(file, os.O_RDONLY)
        record = {key: value for key, value in self._used.items() if key.startswith("variable:")}
        for path, key in list(self._files.items()):
            if key and (self._used[key] is not None) == path.exists():
                record[key] = self._used[key]
        loaded = distributions_of().keys() & sys.modules.keys()
        libraries = {f"library:{name}" for module in loaded for name in distributions_of()[module]}
        return dict(sorted((record | present(libraries, self.home, self._start)).items()))

    def _key(self, path: Path, name: str) -> str:
        """Relative where it can be, so that a project can be moved or copied with its runs."""
        if path == Path(os.path.normpath(self._start / name)) and not Path(name).is_absolute():
            return f"file:{name}"
        if path.is_relative_to(self.home):
            return f"source:{path.relative_to(self.home).as_posix()}"
        return f"file:{path}"


def present(keys: Iterable[str], home: Path, start: Path = Path()) -> Record:
    """The record that these keys would have now."""
    readers = {
        "source": lambda name: _file_digest(home / name),
        "file": lambda name: _file_digest(start / name),
        "variable": lambda name: _digest(os.environ.get(name)),
        "library": _version,
    }
    parts = {key: key.partition(":") for key in keys}
    return {key: readers[kind](name) for key, (kind, _, name) in parts.items() if kind in readers}


def conflicts(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """The keys that both records have, with other values."""
    return [key for key in first if key in second and first[key] != second[key]]


@cache
def _listen_for_files() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _recording and not isinstance(arguments[0], int):
            _recording[-1].opened(arguments[0], arguments[2])

    sys.addaudithook(hear)  # It cannot be removed again.


def _noting(owner: Any, name: str, note: Callable[..., None]) -> Any:
    """A patch that calls `note` whenever the user's own code calls this function."""
    function = getattr(owner, name)

    def noted(*arguments: Any, **keywords: Any) -> Any:
        frame: Any = sys._getframe(1)
        while frame.f_code.co_name in _GO_BETWEENS and not _is_users(frame):
            frame = frame.f_back
        if arguments and _is_users(frame):
            note(*arguments)
        return function(*arguments, **keywords)

    return patch.object(owner, name, noted)


def _is_users(frame: Any) -> bool:
    file = frame.f_code.co_filename
    return not (file.startswith("<frozen") or is_installed(file))


def _digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _file_digest(path: Path) -> str | None:
    if not path.is_file():
        return "no file" if path.exists() else None
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return "unreadable"


def _version(library: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=library)), None)
