"""Levels from files and folders."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crossing_env._support.reading import read_text
from crossing_env._support.validation import USE_GAME_ENV
from crossing_env.levels.level import Level
from crossing_env.levels.text import LevelError, parse_level
from crossing_env.model import Game

LevelLike = Level | str | os.PathLike[str]
LevelsLike = LevelLike | Iterable[LevelLike | Sequence[str]]

_ROW = re.compile(r"\s*[.xX@][.xX@ ]+(\s*$|\s*[-+#]|(?<= )[0-9rs])")


def read_level(path: str | os.PathLike[str]) -> Level:
    """The level in one file."""
    try:
        text = read_text(Path(os.path.expanduser(path)))  # noqa: PTH111 - this one never raises
    except ValueError as error:
        raise LevelError(f"{os.fspath(path)}: {error}") from None
    return parse_level(text, os.fspath(path))


def load_levels(levels: LevelsLike) -> tuple[Level, ...]:
    """The levels in a Level, a level's text or list of rows, a file, a folder, or a list of those.

    A folder gives its `.txt` files in natural order, so `2.txt` comes before `10.txt`.
    """
    return tuple(
        read_level(source) if isinstance(source, str | os.PathLike) else source
        for source in level_sources(levels)
    )


def level_sources(levels: LevelsLike) -> list[LevelLike]:
    """For each level that `load_levels` gives, its file if it has one, and else the level."""
    if isinstance(levels, Level | str | bytes | os.PathLike) or not isinstance(levels, Iterable):
        levels = [levels]
    elif isinstance(levels, set | frozenset):
        raise ValueError("levels must be a list: a set has no order to number them by")
    items = list(levels)
    found = [
        source for item in ([items] if _are_rows(items) else items) for source in _sources_in(item)
    ]
    if not found:
        raise ValueError("levels is empty: give at least one level")
    return found


def _are_rows(items: object) -> bool:
    """Whether these are one level's rows, as FrozenLake's maps are typed, and not files' names."""
    if not isinstance(items, list | tuple) or len(items) < 2:
        return False
    if not all(isinstance(item, str) and len(item.strip().splitlines()) < 2 for item in items):
        return False
    rows = [item for item in items if _ROW.match(item)]
    return any("@" in row for row in rows) or (bool(rows) and not any(map(os.path.exists, items)))


def _sources_in(item: Any) -> list[LevelLike]:
    if isinstance(item, Level):
        return [item]
    if _are_rows(item):
        return [parse_level(item)]
    if isinstance(item, str) and ("\n" in item or "\r" in item):
        return [parse_level(item)]
    if not isinstance(item, str | os.PathLike) or item == "":
        advice = f"; {USE_GAME_ENV}" if callable(item) or isinstance(item, Game) else ""
        raise ValueError(f"levels must be Levels, texts, files or folders, not {item!r}{advice}")
    folder = os.path.expanduser(item)  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on an overlong name
        return [item]
    files = [
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() == ".txt" and not path.name.startswith((".", "~$"))
    ]
    if not files:
        raise LevelError(f"{os.fspath(item)}: the folder holds no .txt level files")
    return [*sorted(files, key=_natural_order)]


def _natural_order(path: Path) -> tuple[list[str], str]:
    parts = re.split("([0-9]+)", path.stem.lower())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], path.name
