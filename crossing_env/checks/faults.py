"""A fault: its explanation from faults.toml, and the program that reproduces it."""

import re
import textwrap
import tomllib
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KINDS: dict[str, dict[str, Any]] = _TABLES["faults"]
HELPERS: dict[str, str] = _TABLES["helpers"]
IMPORTS = {
    **{
        f"{name}.": f"import {name}"
        for name in ("copy", "os", "pickle", "random", "subprocess", "sys", "importlib")
    },
    "deepcopy(": "from copy import deepcopy",
    "partial(": "from functools import partial",
    **{"gymnasium.": "import gymnasium", "np.": "import numpy as np"},
}


@dataclass(frozen=True)
class Fault:
    """What was observed. `values` are the variables and the blanks of its kind's lines."""

    kind: str
    observed: str
    values: dict[str, Any] = field(default_factory=dict)
    assertion: str = ""

    def explanation(self) -> str:
        """What was observed and where, the likely cause and the usual fix."""
        kind = KINDS[self.kind]
        return f"{self.observed}.\nLikely cause: {kind['cause']}\nUsual fix: {kind['fix']}"

    def reproduction(self, source: str) -> str:
        """A program that fails while the fault is there. `source` defines `make_env`."""
        lines = lines_of(self.kind, self.values) + self.assertion
        if KINDS[self.kind].get("repeat"):
            lines = "for attempt in range(100):  # It may show only by chance.\n" + _indented(lines)
        if self.kind == "process":
            printing = "print('', pickle.dumps([output[:-1] for output in outputs]).hex())"
            inner = self._program(
                source, f"outputs = record(make_env(), seed, actions)\n{printing}"
            )
            return f'program = r"""\n{inner}"""\n{self._program("", lines)}'
        if "make_batch" not in lines:
            source = re.sub("\nmake_batch = .*", "", source)
        if "torch." in lines:
            source += "\nimport torch"
        return self._program(source, lines)

    def _program(self, source: str, lines: str) -> str:
        """The lines, after only those imports, values and helpers that they use."""
        variables = [
            f"{name} = {literal(value)}"
            for name, value in self.values.items()
            if re.search(rf"\b{name}\b", lines) and f"{{{name}}}" not in KINDS[self.kind]["lines"]
        ]
        for name, helper in reversed(HELPERS.items()):
            lines = f"{helper}\n{lines}" if re.search(rf"\b{name}\(", lines) else lines
        body = "\n\n".join(filter(None, [source.strip(), "\n".join(variables), lines.strip()]))
        used = [line for use, line in IMPORTS.items() if re.search(rf"\b{re.escape(use)}", body)]
        return "\n".join([*used, "", body, ""])


def lines_of(kind: str, values: dict[str, Any]) -> str:
    """A kind's lines, with their blanks filled."""
    return str(KINDS[kind]["lines"].format_map(values))


def literal(value: Any) -> str:
    """Python for an action or a list of them. A run of one action is written once."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()}, {str(value.dtype)!r})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(part)}" for key, part in value.items()) + "}"
    if isinstance(value, tuple):
        named = "" if type(value) is tuple else f"gymnasium.spaces.{type(value).__name__}"
        return named + "(" + "".join(f"{literal(part)}, " for part in value) + ")"
    if isinstance(value, list):
        runs = [(text, len(list(run))) for text, run in groupby(map(literal, value))]
        parts = [f"*[{text}] * {n}" if n > 3 else ", ".join([text] * n) for text, n in runs]
        return f"[{', '.join(parts)}]"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _indented(lines: str) -> str:
    return textwrap.indent(lines, "    ")
