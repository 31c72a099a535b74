"""Learners as the suite lists them: a name, a way to reach another process, and an identity."""

import base64
import hashlib
import inspect
import os
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from crossing_env._support.extras import require_extra
from crossing_training.learners.protocol import BUILT_IN, Learner, learner_name, load_learner
from crossing_training.learners.settings import LARGE_BUDGET, settings_for


@dataclass(frozen=True)
class Entry:
    """One learner."""

    name: str
    source: dict[str, Any]
    """JSON from which `revive` gets the learner back."""
    settings: dict[str, Any]
    """A built-in learner's settings, or a digest of the user's code."""


def entries(learners: Any) -> list[Entry]:
    """An entry for one learner, for each in a list, or for each in a mapping from names."""
    found: dict[str, Entry] = {}
    for name, learner in _named(learners):
        entry = _entry(name, learner)
        if not entry.name.strip():
            raise ValueError("a learner's name cannot be empty")
        if found.setdefault(entry.name, entry) != entry:
            raise ValueError(f"two learners are called {entry.name!r}: give each its own name")
    return list(found.values())


def revive(source: Mapping[str, Any]) -> Learner:
    """The learner, in a job's process."""
    sys.path += [folder for folder in source["path"] if folder not in sys.path]
    if "name" in source:
        return load_learner(source["name"])
    return load_learner(pickle.loads(base64.b64decode(source["pickle"])))


def _named(learners: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(learners, Mapping):
        yield from ((str(name), learner) for name, learner in learners.items())
    elif isinstance(learners, list | tuple):
        for learner in learners:
            yield from _named(learner)
    else:
        yield None, learners


def _entry(name: str | None, learner: Any) -> Entry:
    text = os.fspath(learner) if isinstance(learner, str | os.PathLike) else None
    if text is not None and (word := text.strip().lower()) in BUILT_IN:
        if word != "q-learning":  # Loading it here would import torch for nothing.
            require_extra("train", f"the learner {word}")
        settings = settings_for(word, LARGE_BUDGET)
        return Entry(word if name is None else name, {"name": word, "path": []}, settings)

    search_path = [os.path.abspath(folder) for folder in ("", *sys.path)]  # noqa: PTH100
    loaded, name = load_learner(learner), learner_name(learner) if name is None else name
    if text is None:
        code = _description(loaded)
        try:
            source = {"pickle": base64.b64encode(cloudpickle.dumps(loaded)).decode()}
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"{name} cannot be sent to another process: {error}") from error
    else:
        module, _, attribute = text.rpartition(":")
        if module.endswith(".py"):
            module = file = str(Path(module).expanduser().resolve())
        else:
            file = str(sys.modules[module].__file__)
        source = {"name": f"{module}:{attribute}"}
        code = attribute + Path(file).read_text("utf-8", errors="replace")
    digest = hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]
    return Entry(name, {**source, "path": search_path}, {"code": digest})


def _description(value: Any, seen: tuple[int, ...] = ()) -> str:
    """A callable's code, with the values that it is bound to or closes over."""
    if id(value) in seen:
        return ""
    if isinstance(value, partial):
        parts = [value.func, *value.args, *sorted(value.keywords.items())]
    elif inspect.ismethod(value):
        parts = [value.__func__, value.__self__]
    elif inspect.isfunction(value):
        around = inspect.getclosurevars(value).nonlocals
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, *around.values()]
    elif inspect.iscode(value):
        parts = [value.co_code, value.co_names, *value.co_consts]
    elif isinstance(value, set | frozenset):  # Their order differs from process to process.
        parts = sorted(value, key=repr)
    elif callable(value) and not isinstance(value, type) and hasattr(value, "__dict__"):
        parts = [type(value).__call__, *sorted(vars(value).items())]
    else:
        return re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))
    return ",".join(_description(part, (*seen, id(value))) for part in parts)
