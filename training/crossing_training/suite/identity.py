"""What tells one version of a user's learner from another: its files, and the values it reads."""

import ast
import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from crossing_training.runs.jobs.imports import is_installed

_OUR_PACKAGES = ("crossing_env", "crossing_agents", "crossing_training")
_PLAIN = (bool, int, float, complex, str, bytes, type(None))


def digest(text: str) -> str:
    """A short digest of some text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def source_of(file: str | Path) -> str:
    """A Python file's text."""
    return Path(file).read_text("utf-8", errors="replace")


def own_files(files: Sequence[Path], folders: Sequence[Path]) -> list[Path]:
    """These files, then those in the user's folders that they import, directly or not."""
    found = list(files)
    for file in found:
        for path in _imported_paths(file, folders):
            for candidate in (path.with_suffix(".py"), path / "__init__.py"):
                if candidate not in found and candidate.is_file():
                    found.append(candidate)
    return found


def _imported_paths(file: Path, folders: Sequence[Path]) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError):  # It is compiled, or Python itself will refuse it.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
                roots = file.parents[level - 1 : level] if level else folders
                for alias in node.names:
                    parts = f"{module}.{alias.name}".strip(".").split(".")
                    ends = () if parts[0] in _OUR_PACKAGES else range(1, len(parts) + 1)
                    yield from (Path(root, *parts[:end]) for root in roots for end in ends)


class Description:
    """A callable's code, with all that it is bound to, closes over or reads as a global.

    Installed code is known by its name alone.
    """

    def __init__(self, learner: Any) -> None:
        self.files: list[Path] = []
        """The user's modules that a job imports afresh."""
        self.constants: dict[tuple[str, str], Any] = {}
        """The plain globals of those modules, which may have been changed since the import."""
        self._seen: dict[int, Any] = {}
        self.text = self._describe(learner)

    def _describe(self, value: Any) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._seen:
            return ""
        self._seen[id(value)] = value  # Kept, so that no other value takes its id.
        return f"({','.join(map(self._describe, self._parts(value)))})"

    def _parts(self, value: Any) -> Sequence[Any]:
        if inspect.ismodule(value):
            return [value.__name__]
        if isinstance(value, type | FunctionType) and not self._is_own(value.__module__):
            return [value.__module__, value.__qualname__, *_enclosed(value)]
        if isinstance(value, FunctionType):
            defaults = value.__defaults__, value.__kwdefaults__
            return [value.__code__, defaults, _enclosed(value), list(self._globals(value))]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, type):
            members = vars(value).items()
            return [value.__bases__, [one for one in members if not _is_bookkeeping(*one)]]
        return self._contents(value)

    def _contents(self, value: Any) -> Sequence[Any]:
        if isinstance(value, partial):
            return [value.func, value.args, sorted(value.keywords.items())]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, list | tuple):
            return value
        if isinstance(value, set | frozenset):  # Their order differs from process to process.
            return sorted(value, key=repr)
        if hasattr(type(value), "tolist"):  # An array of any library, whose repr is cut short.
            return [digest(repr(value.tolist()))]
        inner = [getattr(value, name, None) for name in ("__wrapped__", "fget")]
        # A library's object, such as a logger, holds much that says nothing of the learner.
        opened = self._is_own(type(value).__module__) or callable(value)
        shown = re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))
        return [type(value), shown, inner, getattr(value, "__dict__", None) if opened else None]

    def _globals(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        reads, spaces = list(_reads(function.__code__)), [function.__globals__]
        for space in spaces:
            # The function's own globals, and then those of a module, as in `config.RATE`.
            names = {name for name, is_global in reads if is_global == (space is spaces[0])}
            for name in sorted(names & space.keys()):
                value = space[name]
                module = space.get("__name__", "__main__")
                if _is_plain(value) and module != "__main__" and not name.startswith("__"):
                    self.constants[module, name] = value
                if inspect.ismodule(value) and self._is_own(value.__name__):
                    spaces += [] if any(vars(value) is one for one in spaces) else [vars(value)]
                yield name, value

    def _is_own(self, module: str | None) -> bool:
        if module in (None, "__main__") or module not in sys.modules:
            return True
        file = getattr(sys.modules[module], "__file__", None)
        if not file or module.partition(".")[0] in _OUR_PACKAGES or is_installed(file):
            return False
        if Path(file).is_file() and Path(file) not in self.files:
            self.files.append(Path(file))
        return True


def _reads(code: CodeType) -> Iterator[tuple[str, bool]]:
    """Each name in this code and the code inside it, and whether it is a global or an attribute."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _reads(step.argval)
        elif step.opcode in dis.hasname:
            yield step.argval, step.opname in ("LOAD_GLOBAL", "LOAD_NAME")


def _enclosed(function: Any) -> list[Any]:
    found = []
    for cell in getattr(function, "__closure__", None) or ():
        with suppress(ValueError):  # The variable has no value yet.
            found.append(cell.cell_contents)
    return found


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, _PLAIN)


def _is_bookkeeping(name: str, value: Any) -> bool:
    """Whether Python put this in a class, as it does `__slotnames__` when it first pickles one."""
    return name.startswith(("__", "_abc")) and not isinstance(value, FunctionType)
