"""Learners as the suite lists them: a name, a way to reach another process, and an identity."""

import base64
import importlib
import json
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cloudpickle

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_training.learners import protocol
from crossing_training.learners.protocol import (
    BUILT_IN,
    Learner,
    learner_name,
    load_learner,
    with_settings,
)
from crossing_training.learners.settings import settings_for
from crossing_training.runs.jobs.imports import own_folders
from crossing_training.suite.identity import Description, digest, own_files, source_of

_SLOW_TO_IMPORT = ("torch", "stable_baselines3", "sb3_contrib")


@dataclass(frozen=True)
class Entry:
    """One learner."""

    name: str
    source: dict[str, Any]
    """JSON from which `revive` gets the learner back."""
    settings: dict[str, Any]
    """A built-in learner's settings or digests of the user's code, and any `keywords`."""


def entries(learners: Any, keywords: Mapping[str, Any] | None = None) -> list[Entry]:
    """An entry for one learner, for each in a list, or for each in a mapping from names.

    Each learner will be called with the `keywords`, which become part of a name that was not given.
    """
    found: dict[str, Entry] = {}
    try:
        keywords = json.loads(json.dumps(dict(keywords or {}), sort_keys=True, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ValueError(f"settings must be plain values that JSON can hold: {error}") from None
    for name, learner in _named(learners):
        with chdir(os.curdir):  # A learner's file may change folder as it is imported.
            entry = _entry(name, learner, keywords)
        if keywords:
            words = [f"{key}={value}" for key, value in keywords.items()]
            name = " ".join([entry.name, *words]) if name is None else name
            entry = Entry(name, entry.source, entry.settings | {"keywords": keywords})
        if not entry.name.strip():
            raise ValueError("a learner's name cannot be empty")
        if found.setdefault(entry.name, entry).settings != entry.settings:
            raise ValueError(f"two learners are called {entry.name!r}: give each its own name")
    return list(found.values())


def revive(source: Mapping[str, Any]) -> Learner:
    """The learner, in a job's process. Raises ValueError if its files have been edited since."""
    try:
        if "name" in source:
            return load_learner(source["name"])
        learner, constants = pickle.loads(base64.b64decode(source["pickle"]))
        for (module, name), value in constants.items():
            if module in sys.modules:
                setattr(sys.modules[module], name, value)
        return load_learner(learner)
    finally:  # Not before, or an edit could slip in between.
        check_unedited(source["files"])


def check_unedited(files: Mapping[str, str]) -> None:
    """Raise ValueError unless these files, of those that this machine has, have these digests."""
    for file, wanted in files.items():
        if Path(file).exists() and digest(source_of(file)) != wanted:
            raise ValueError(f"{file} was edited while the suite ran: undo that, and run it again")


def _named(learners: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(learners, Mapping):
        yield from ((str(name), learner) for name, learner in learners.items())
    elif isinstance(learners, list | tuple):
        for learner in learners:
            yield from _named(learner)
    else:
        yield None, learners


def _entry(name: str | None, learner: Any, keywords: Mapping[str, Any]) -> Entry:
    text = os.fspath(learner) if isinstance(learner, str | os.PathLike) else None
    if text is not None and (word := text.strip().lower()) in BUILT_IN:
        return _built_in(word if name is None else name, word, keywords)

    name = learner_name(learner) if name is None else name
    if text is None:
        described = Description(load_learner(learner))
        with_settings(learner, keywords, name)
        try:
            sent = cloudpickle.dumps((learner, described.constants))
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"{name} cannot be sent to another process: {error}") from error
        source, texts = {"pickle": base64.b64encode(sent).decode()}, _texts(described.files)
        settings = {"callable": digest(described.text + "".join(texts.values()))}
    else:
        module, _, attribute = text.rpartition(":")
        file = Path(module).expanduser().resolve()  # Before the import, which may change folder.
        with_settings(load_learner(text), keywords, name)
        if module.endswith(".py"):
            module = str(file)
        else:
            file = Path(str(importlib.import_module(module).__file__))
        source, texts = {"name": f"{module}:{attribute}"}, _texts([file])
        own, *imports = texts.values()
        settings = {"code": digest(attribute + own)}
        if imports:
            settings["imports"] = digest("".join(sorted(imports)))
    files = {file: digest(text) for file, text in texts.items()}
    loaded = [module for module in _SLOW_TO_IMPORT if module in sys.modules]
    return Entry(name, {**source, "files": files, "preload": loaded}, settings)


def _built_in(name: str, word: str, keywords: Mapping[str, Any]) -> Entry:
    """It is not loaded here, where that would import torch for nothing."""
    source = {"name": word, "files": {}, "preload": []}
    if word != "q-learning":
        require_extra("train", f"the learner {word}")
        source["preload"] = ["torch"] if word == "pqn" else _SLOW_TO_IMPORT
    if word != "pqn":
        return Entry(name, source, settings_for(word, changes=keywords))
    if keywords:
        from crossing_training.learners.pqn import Settings

        known = {field.name for field in fields(Settings)} - {"steps", "gamma", "seed"}
        check.known_keys("pqn setting", keywords, sorted(known))
    file = Path(protocol.__file__).with_name("pqn.py")
    return Entry(name, source, {"file": digest(source_of(file))})


def _texts(files: list[Path]) -> dict[str, str]:
    folders = [Path(folder) for part in own_folders() for folder in part]
    return {str(file): source_of(file) for file in own_files(files, folders)}
