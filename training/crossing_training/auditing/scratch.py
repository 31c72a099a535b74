"""A scratch copy of what a command needs, so that what it saves replaces nothing.

Each path is copied to the same place under a mirror of the root, so `..` stays inside it too.
"""

import glob
import os
import shutil
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_SOURCES = {".py", ".sh", ".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".gin", ".txt", ".xml"}
_MOST_ENTRIES = 20_000
_MOST_BYTES = 500 * 2**20
_LARGEST_SOURCE = 2**20


def mirror_command(command: Sequence[str], mirror: Path) -> tuple[list[str], Path]:
    """Copy what the command needs. Returns the command to run in its place, and where to."""
    here = Path.cwd()
    words = [_mirror_word(word, mirror) for word in command]
    _copy_folder(here, mirror, everything=False)
    return words, _twin(here, mirror)


def _mirror_word(word: str, mirror: Path) -> str:
    value = word if os.path.exists(word) else word.partition("=")[2] or word  # noqa: PTH110
    path = Path(os.path.abspath(os.path.expanduser(value)))  # noqa: PTH100, PTH111 - keeps links
    try:
        if path.parent == path.parent.parent or not path.parent.is_dir():
            return word
        if path.parent.name == "bin" and path.is_file():  # A program, which needs its own folder.
            return word.removesuffix(value) + str(path)
        if path.exists() and not (path.is_file() or path.is_dir()):  # Such as /dev/null.
            return word
    except (OSError, ValueError):  # No path: the code after `python -c` may be too long for one.
        return word
    _twin(path.parent, mirror).mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        _copy_folder(path, mirror, everything=True)
    # SB3, for one, reads `model` as model.zip.
    for file in filter(Path.is_file, [path, *path.parent.glob(f"{glob.escape(path.name)}.*")]):
        if file.stat().st_size > _MOST_BYTES:
            raise ValueError(f"{file} is over the limit of 500 MiB for a scratch copy: try --here")
        _copy(file, mirror)
    if path.suffix in (".py", ".sh") and path.is_file():
        _copy_folder(path.parent, mirror, everything=False)
    if not value.startswith(("/", "~")):
        return word
    return word.removesuffix(value) + str(_twin(path, mirror)) + ("/" if value[-1] == "/" else "")


def _copy_folder(top: Path, mirror: Path, *, everything: bool) -> None:
    """Copy a folder's layout and its sources, or everything: the nearest first, up to the limits."""
    _twin(top, mirror).mkdir(parents=True, exist_ok=True)
    waiting, room = deque([top]), _MOST_BYTES
    for _ in range(_MOST_ENTRIES):
        if not waiting:
            return
        path = waiting.popleft()
        with suppress(OSError):  # What cannot be read is left out.
            if path.is_file():
                size = path.stat().st_size
                source = path.suffix in _SOURCES and size <= _LARGEST_SOURCE
                if (everything or source) and size <= room:
                    room -= size
                    _copy(path, mirror)
            elif path != top and any(
                (path / mark).exists() for mark in ("pyvenv.cfg", "conda-meta")
            ):
                _twin(path, mirror).symlink_to(path)
            elif path == top or not (
                path.name.startswith((".", "__pycache__")) or path in mirror.parents[:1]
            ):
                entries = sorted(path.iterdir())
                _twin(path, mirror).mkdir(exist_ok=True)
                waiting += entries


def _copy(file: Path, mirror: Path) -> None:
    if not (twin := _twin(file, mirror)).exists():
        shutil.copy(file, twin)


def _twin(path: Path, mirror: Path) -> Path:
    return mirror / path.relative_to(path.anchor)
