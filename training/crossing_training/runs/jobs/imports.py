"""Telling the user's own modules from installed ones, so that a job finds the same ones."""

import os
import site
import sys
import sysconfig
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import ModuleType

import crossing_agents

import crossing_env
import crossing_training

_PACKAGES = [
    Path(folder).resolve() for folder in (*site.getsitepackages(), site.USER_SITE) if folder
]
_OURS = [Path(module.__path__[0]) for module in (crossing_env, crossing_agents, crossing_training)]


def search_path() -> list[str]:
    """`sys.path` in its order, as absolute paths, and then the current folder."""
    return list(dict.fromkeys(str(Path(folder).resolve()) for folder in (*sys.path, "")))


def is_installed(path: str) -> bool:
    """Whether a file or folder belongs to Python or to an installed package."""
    return f"{path}{os.sep}".startswith(_installed_folders(tuple(sys.path)))


@cache
def _installed_folders(searched: tuple[str, ...]) -> tuple[str, ...]:
    # A .pth file or PYTHONPATH can lead to more packages, each beside its NAME-VERSION.dist-info.
    records = [record for folder in searched for record in Path(folder).glob("*.dist-info")]
    elsewhere = [record.with_name(record.name.partition("-")[0]) for record in records]
    folders = [Path(sysconfig.get_path("stdlib")), *_PACKAGES, *_OURS, *records, *elsewhere]
    return tuple({f"{way}{os.sep}" for folder in folders for way in (folder, folder.resolve())})


def own_modules() -> dict[str, ModuleType]:
    """The user's modules that are loaded, by their files."""
    modules = [module for name, module in list(sys.modules.items()) if "main__" not in name]
    files = {getattr(module, "__dict__", {}).get("__file__"): module for module in modules}
    return {
        file: module
        for file, module in files.items()
        if isinstance(file, str) and Path(file).is_absolute() and not is_installed(file)
    }


def own_folders() -> tuple[list[str], list[str]]:
    """The user's folders that come before the installed packages, and those that come after."""
    folders = search_path()
    before = list(takewhile(lambda folder: Path(folder) not in _PACKAGES, folders))
    own = [folder for folder in folders if not is_installed(folder)]
    return [name for name in own if name in before], [name for name in own if name not in before]
