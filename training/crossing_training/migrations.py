"""How pickles of earlier releases open. A pickle names the module of each class in it."""

import sys
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

MOVED = {
    # Python imports a module's package first.
    **dict.fromkeys(("auditing", "curriculum", "probes", "rollouts", "sb3"), "migrations"),
    "auditing.report": "diagnosis.audit.report",
    "benchmark.episodes": "scoring.episodes",
    "benchmark.task": "scoring.task",
    "curriculum.callback": "learners.curriculum.callback",
    "curriculum.level_replay": "learners.curriculum.level_replay",
    "probes.catalog": "diagnosis.probes.catalog",
    "probes.outcomes": "diagnosis.probes.outcomes",
    "probes.results": "diagnosis.probes.results",
    "probes.runs": "diagnosis.probes.trials",
    "probes.trials": "diagnosis.probes.trials",
    "rollouts.episodes": "scoring.episodes",
    "rollouts.task": "scoring.task",
    "rollouts.values": "scoring.values",
    "sb3.vec_env": "learners.sb3.vec_env",
    "suite.training": "suite.results",
    "vec_env": "learners.sb3.vec_env",
}
_RENAMED = {"diagnosis.probes.outcomes:Path": "Route", "diagnosis.probes.trials:Run": "Trial"}


def _moved_class(module: str, name: str) -> Any:
    if not name[:1].isupper():  # Tools that look through every module must not load it.
        raise AttributeError(name)
    name = _RENAMED.get(f"{module}:{name}", name)
    return resolve_name(f"crossing_training.{module}:{name}")


# crossing_env does the same for its modules, but `crossing --help` must not wait for its import.
for old, new in MOVED.items():
    module = sys.modules.setdefault(name := f"crossing_training.{old}", ModuleType(name))
    vars(module)["__getattr__"] = partial(_moved_class, new)

# For each class, the attributes that older pickles lack, and how each follows from the others.
_ADDED: dict[str, dict[str, Callable[[dict[str, Any]], Any]]] = {
    "Case": {"equation": lambda old: old.get("model") or "right"},
    "Measurements": {"value_errors": lambda old: []},
    "SuiteReport": {
        "_split": lambda old: "test",
        "_baseline": lambda old: None,
        "_asked": lambda old: old["_runs"],
    },
    "Task": {"settings": lambda old: old["setup"]},
    "Trial": {"routes": lambda old: old["paths"]},
}


def upgrade(unpickled: Any, state: dict[str, Any]) -> None:
    """The `__setstate__` of each class above."""
    added = _ADDED.get(type(unpickled).__name__, {})
    missing = {name: derive(state) for name, derive in added.items() if name not in state}
    vars(unpickled).update(state | missing)
