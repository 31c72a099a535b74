"""A run's learner: its name, the way to it from another process, and what tells it from others."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossing_training.learners.protocol import BUILT_IN, built_in_name, learner_name, load_learner
from crossing_training.runs.jobs.imports import own_modules
from crossing_training.runs.usage import Usage, conflicts

_PLAIN = (str, bytes, int, float, type(None))


@dataclass(frozen=True)
class RunLearner:
    """A built-in learner, a function in a file or module, or a callable."""

    name: str
    identity: Mapping[str, Any]
    """What is stored of it: its `source`, with a built-in's `version` or the record of what a file
    `used`. Nothing tells two callables apart, so a callable's source is None."""
    target: Any = field(default=None, compare=False)
    """What `load_learner` takes. A learner that was read from a run folder has none."""
    function: Any = field(default=None, compare=False)
    """A user's function, where it is loaded."""
    home: Path = field(default=Path(), compare=False)
    """The folder of its file."""

    @classmethod
    def of(cls, learner: Any, name: str | None = None) -> "RunLearner":
        """Raises ValueError unless this is a learner. A built-in one is not loaded."""
        if name is not None and not name.strip():
            raise ValueError("a learner's name cannot be empty")
        if word := built_in_name(learner):
            return cls(name or word, {"source": word, "version": BUILT_IN[word].version}, word)
        name = name or learner_name(learner)
        if not isinstance(learner, str | os.PathLike):
            return cls(name, {"source": None}, learner, load_learner(learner))
        module, _, attribute = os.fspath(learner).rpartition(":")
        file, is_file = Path(module).expanduser().resolve(), module.endswith(".py")
        usage = Usage(file.parent if is_file else Path.cwd())
        with chdir(os.curdir), usage.recording():  # A file may change folder as it is imported.
            function = load_learner(learner)
        source = f"{file.name if is_file else module}:{attribute}"
        target = f"{file}:{attribute}" if is_file else source
        return cls(name, {"source": source, "used": usage.record()}, target, function, usage.home)

    @property
    def built_in(self) -> str | None:
        """Its name as a built-in learner, if it is one."""
        return self.identity["source"] if "version" in self.identity else None

    def __reduce__(self) -> tuple[Any, ...]:
        # A job imports the user's modules afresh, and the caller may have changed their constants.
        modules = own_modules().values() if callable(self.target) else ()
        constants = {
            (module.__name__, name): value
            for module in modules
            for name, value in vars(module).items()
            if not name.startswith("__") and _is_plain(value)
        }
        return _received, (self.name, self.identity, self.target, self.home, constants)


def _received(
    name: str, identity: Any, target: Any, home: Path, constants: Mapping[tuple[str, str], Any]
) -> RunLearner:
    for (module, constant), value in constants.items():
        if module in sys.modules:
            setattr(sys.modules[module], constant, value)
    return RunLearner(name, identity, target, home=home)


def _is_plain(value: Any, depth: int = 8) -> bool:
    if type(value) in (list, tuple, dict) and depth:
        parts = value.items() if isinstance(value, dict) else value
        return all(_is_plain(part, depth - 1) for part in parts)
    return isinstance(value, _PLAIN)


def named_learners(learners: Any) -> Iterator[tuple[str | None, Any]]:
    """(given name, learner) for one learner, each in a list, or each in a mapping from names."""
    if isinstance(learners, Mapping):
        yield from ((str(name), learner) for name, learner in learners.items())
    elif isinstance(learners, list | tuple):
        for learner in learners:
            yield from named_learners(learner)
    else:
        yield None, learners


def disagreements(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """What the first of two identities has, wherever the second has something else."""
    own, other = ({**both, **both.get("used", {}), "used": None} for both in (first, second))
    return {key: own[key] for key in conflicts(own, other)}
