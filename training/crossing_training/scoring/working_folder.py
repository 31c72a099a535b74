"""Keeping a user's `os.chdir` away from the paths that a command was given."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from crossing_agents.names import imported


class WorkingFolder:
    """The working folder of one policy or wrapper, which it may change and count on later."""

    def __init__(self) -> None:
        self._path = Path()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Run its code where it last was, and then go back."""
        with chdir(self._path if self._path.is_dir() else Path()):
            try:
                yield
            finally:
                with suppress(FileNotFoundError):  # It was a temporary folder, and is gone.
                    self._path = Path.cwd()


def imported_wrapper(name: str) -> Callable[[Any], Any]:
    """The wrapper `module:name` or `file.py:name`, which works in a folder of its own."""
    with (folder := WorkingFolder()).entered():
        wrap = imported(name)

    def wrapped(env: Any) -> Any:
        with folder.entered():
            return wrap(env)

    return wrapped
