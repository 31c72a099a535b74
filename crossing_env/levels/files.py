"""Levels from files and folders."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from crossing_env._text_files import read_text
from crossing_env.levels.level import Level
from crossing_env.levels.text import LevelError, parse_level

LevelLike = Level | str | os.PathLike[str]
LevelsLike = LevelLike | Iterable[LevelLike]


def read_level(path: str | os.PathLike[str]) -> Level:
    """The level in one file."""
    try:
        text = read_text(Path(os.path.expanduser(path)))  # noqa: PTH111 - this one never raises
    except ValueError as error:
        raise LevelError(f"{os.fspath(path)}: {error}") from None
    return parse_level(text, os.fspath(path))


def load_levels(levels: LevelsLike) -> tuple[Level, ...]:
    """The levels in a Level, a level's text, a file, a folder, or a list of any of those.

    A folder gives its `.txt` files in natural order, so `2.txt` comes before `10.txt`.
    """
    if isinstance(levels, Level | str | bytes | os.PathLike) or not isinstance(levels, Iterable):
        levels = [levels]
    elif isinstance(levels, set | frozenset):
        raise ValueError("levels must be a list: a set has no order to number them by")
    loaded = tuple(level for item in levels for level in _load_item(item))
    if not loaded:
        raise ValueError("levels is empty: give at least one level")
    return loaded


def _load_item(item: object) -> list[Level]:
    if isinstance(item, Level):
        return [item]
    if isinstance(item, str) and ("\n" in item or "\r" in item):
        return [parse_level(item)]
    if not isinstance(item, str | os.PathLike) or item == "":
        raise ValueError(f"levels must be Levels, level texts, files or folders, not {item!r}")
    folder = os.path.expanduser(item)  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on an overlong name
        return [read_level(item)]
    files = [
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() == ".txt" and not path.name.startswith((".", "~$"))
    ]
    if not files:
        raise LevelError(f"{os.fspath(item)}: the folder holds no .txt level files")
    return [read_level(path) for path in sorted(files, key=_natural_order)]


def _natural_order(path: Path) -> tuple[list[str], str]:
    parts = re.split("([0-9]+)", path.stem.lower())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], path.name
