"""What made a results file, so that one which the code has outgrown is noticed.

A script stores `made_by(...)` under the key "made_by". tests/project/test_results.py then fails
once any of those sources changes.
"""

import ast
import hashlib
import json
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def stored(name):
    """What results/NAME.json holds."""
    return json.loads((ROOT / "results" / f"{name}.json").read_bytes())


def made_by(command, *sources):
    """The command that measures again, and a digest of each file that decides the figures.

    Sources are patterns from the project's root, such as "examples/*.toml".
    """
    found = {pattern: sorted(ROOT.glob(pattern)) for pattern in sources}
    if missing := [pattern for pattern, paths in found.items() if not paths]:
        raise ValueError(f"no file matches {missing}")
    paths = [path for paths in found.values() for path in paths]
    return {
        "command": command,
        "sources": {path.relative_to(ROOT).as_posix(): digest(path) for path in paths},
    }


def changed(record):
    """The sources of a `made_by` record that are no longer as they were."""
    return [
        name
        for name, recorded in record["sources"].items()
        if not (ROOT / name).exists() or digest(ROOT / name) != recorded
    ]


def digest(path):
    """A file's digest. Comments, docstrings, imports and layout change no figure, so not this."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        text = " ".join(_words(ast.parse(text)))
    elif path.suffix == ".toml":
        text = repr(tomllib.loads(text))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _words(node):
    # ast.dump would do, but its text differs from one Python to the next.
    if isinstance(node, list):
        for part in node:
            yield from _words(part)
    elif not isinstance(node, ast.AST):
        yield from () if node is None else [repr(node)]
    elif not _changes_no_figure(node):
        yield type(node).__name__
        for _, value in ast.iter_fields(node):
            yield from _words(value)
        yield ")"


def _changes_no_figure(node):
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Import | ast.ImportFrom)
