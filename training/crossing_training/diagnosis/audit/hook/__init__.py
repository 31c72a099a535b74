"""The package that goes into the script's processes, where it patches libraries as they load.

It must run on Python 3.9, with only NumPy and what the script itself imports.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from typing import Any

from .events import FOLDER, orders, tell

# For each library's module, the module and function of ours that patch it.
_ALWAYS = {
    "gymnasium.envs.registration": "making.patch_registration",
    "gym.envs.registration": "making.patch_registration",
    "gymnasium.wrappers.common": "making.patch_time_limit",
    "gymnasium.wrappers.time_limit": "making.patch_time_limit",
    "gym.wrappers.time_limit": "making.patch_time_limit",
    "wandb": "trackers.silence_wandb",
    "mlflow": "trackers.silence_mlflow",
}
_ON_THE_TAPE = {
    "torch": "gradients.patch_torch",
    "gymnasium.wrappers.utils": "making.freeze_normalisers",
    "gymnasium.wrappers.normalize": "making.freeze_normalisers",
    "gym.wrappers.normalize": "making.freeze_normalisers",
    "stable_baselines3.common.running_mean_std": "making.freeze_normalisers",
}


class _Patcher:
    """Patches a module as it is defined, before any other can take a reference to its names."""

    def __init__(self, patches: dict[str, str]) -> None:
        self._patches = patches

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in self._patches else None
        if spec is None or spec.origin is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            ours, function = self._patches[name].split(".")
            getattr(importlib.import_module(f".{ours}", __name__), function)(module)

        spec.loader.exec_module = exec_module
        return spec


def install() -> None:
    """Put the hooks in place, and then run the `sitecustomize` that ours has hidden."""
    tell(None, "python")
    sys.meta_path.insert(0, _Patcher(_ALWAYS if "moves" in orders() else _ALWAYS | _ON_THE_TAPE))
    sys.path.remove(str(FOLDER))
    ours = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", ours)
