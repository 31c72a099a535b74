"""A scratch copy of what a command needs, so that what it saves replaces nothing.

Each path is copied to the same place under a mirror of the root, so `..` stays inside it too.
"""

# ruff: noqa: PTH100, PTH110, PTH111, PTH112, PTH113
import glob
import os
import shutil
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

SCRATCH_PREFIX = "crossing-audit-"

_SOURCES = {".py", ".sh", ".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".gin", ".txt", ".xml"}
_MOST_ENTRIES = 20_000
_MOST_BYTES = 500 * 2**20
_LARGEST_SOURCE = 2**20


def mirror_command(command: Sequence[str], mirror: Path) -> tuple[list[str], Path]:
    """Copy what the command needs. Returns the command to run in its place, and where to."""
    words = [_mirror_word(word, mirror, first=at == 0) for at, word in enumerate(command)]
    _copy_folder(Path.cwd(), mirror, everything=False)
    return words, _twin(Path.cwd(), mirror)


def _mirror_word(word: str, mirror: Path, *, first: bool) -> str:
    # os.path never raises on a word that is no path, such as the code after `python -c`.
    value = word if os.path.exists(word) else word.partition("=")[2] or word
    path = Path(os.path.abspath(os.path.expanduser(value)))
    is_script = path.suffix in (".py", ".sh") and os.path.isfile(path)
    if not is_script and (first or (path.parent.name == "bin" and os.path.isfile(path))):
        return word.removesuffix(value) + str(path) if os.sep in value else word  # A program.
    if os.path.exists(path):  # But not the root, or a device such as /dev/null.
        wanted = value.strip(os.sep) and (path.is_file() or path.is_dir())
    else:
        wanted = len(path.parts) > 2 and os.path.isdir(path.parent)
    if not wanted:
        return word
    _twin(path.parent, mirror).mkdir(parents=True, exist_ok=True)
    if os.path.isdir(path):
        _copy_folder(path, mirror, everything=True)
    elif is_script:
        _copy_folder(path.parent, mirror, everything=False)
    # SB3, for one, reads `model` as model.zip.
    for file in filter(os.path.isfile, [path, *path.parent.glob(f"{glob.escape(path.name)}.*")]):
        if file.stat().st_size > _MOST_BYTES:
            raise ValueError(f"{file} is over the limit of 500 MiB for a scratch copy: try --here")
        _copy(file, mirror)
    if not value.startswith((os.sep, "~")):
        return word
    slash = os.sep if value.endswith(os.sep) else ""
    return f"{word.removesuffix(value)}{_twin(path, mirror)}{slash}"


def _copy_folder(top: Path, mirror: Path, *, everything: bool) -> None:
    """Copy a folder's layout and its sources, or everything: nearest first, up to the limits."""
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
            elif path != top and (path / "bin" / "python").exists():  # A virtual environment.
                _twin(path, mirror).symlink_to(path)
            elif path == top or not path.name.startswith((".", "__pycache__", SCRATCH_PREFIX)):
                waiting += sorted(path.iterdir())
                _twin(path, mirror).mkdir(exist_ok=True)


def _copy(file: Path, mirror: Path) -> None:
    if not (twin := _twin(file, mirror)).exists():
        shutil.copy(file, twin)


def _twin(path: Path, mirror: Path) -> Path:
    return mirror / path.relative_to(path.anchor)
