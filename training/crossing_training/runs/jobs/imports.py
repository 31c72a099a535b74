"""Where this process finds its modules, so that a job finds the same ones."""

import site
import sys
import sysconfig
from itertools import takewhile
from pathlib import Path

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_PACKAGES = [Path(one).resolve() for one in (*site.getsitepackages(), site.getusersitepackages())]


def search_path() -> list[str]:
    """`sys.path` in its order, as absolute paths, and then the current folder."""
    return list(dict.fromkeys(str(Path(folder).resolve()) for folder in (*sys.path, "")))


def is_installed(path: str | Path) -> bool:
    """Whether a file or folder belongs to Python or to an installed package."""
    return any(map(Path(path).resolve().is_relative_to, (_STANDARD_LIBRARY, *_PACKAGES)))


def own_folders() -> tuple[list[str], list[str]]:
    """The user's folders that come before the installed packages, and those that come after."""
    folders = search_path()
    before = list(takewhile(lambda folder: Path(folder) not in _PACKAGES, folders))
    own = [folder for folder in folders if not is_installed(folder)]
    return [one for one in own if one in before], [one for one in own if one not in before]
