"""A pickle names the module of each class, so a module that moves keeps its old name too."""

import importlib
import sys
from types import ModuleType
from typing import Any


def keep_old_module(old: str, new: str) -> None:
    """Let `pickle` find the classes of `new` under `old`. Nothing loads until it asks for one."""

    def find(name: str) -> Any:
        if not name[:1].isupper():  # Tools that look through every module must not load it.
            raise AttributeError(name)
        return getattr(importlib.import_module(new), name)

    vars(sys.modules.setdefault(old, ModuleType(old)))["__getattr__"] = find


def keep_old_modules(package: str, moved: dict[str, str]) -> None:
    """`keep_old_module` for each old name in a package, given without the package's own."""
    for old, new in moved.items():
        keep_old_module(f"{package}.{old}", f"{package}.{new}")
