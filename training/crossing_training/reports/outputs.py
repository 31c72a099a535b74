"""Files that a user asks for, and users' text on its way into them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from crossing_env._support.writing import replacing

PathLike = str | os.PathLike[str]
STANDARD_OUTPUT = "-"
_STORED_FILES = (
    *("policy.json", "weights.npz", "policy.pickle", "model.zip", "run.json", "recipe.toml"),
    *("progress.csv", "result.json", "sweep.json"),
)


def check_outputs(*paths: PathLike | None, overwrite: bool, inputs: Any = ()) -> None:
    """Refuse, before any long work, files that cannot or may not be written.

    `inputs` holds the command's other arguments, in any lists and mappings.
    """
    given = [os.fspath(path) for path in paths if path is not None]
    places = [
        name if name == STANDARD_OUTPUT else Path(name).expanduser().resolve() for name in given
    ]
    for name, place in zip(given, places, strict=True):
        if places.count(place) > 1:
            raise ValueError(f"two outputs cannot both go to {name}")
        if isinstance(place, str):
            continue
        if place.is_dir() or name.endswith(("/", os.sep)):
            raise ValueError(f"{name} is a folder: give a file's name")
        if place.is_file() and any(map(place.samefile, _files_read(inputs))):
            raise ValueError(f"{name} is an input of this command: write to another file")
        if place.is_file() and not overwrite:
            raise ValueError(f"{name} exists already: pass overwrite=True to replace it")
        folder = next(parent for parent in place.parents if parent.exists())
        if not place.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"{name} cannot be written: {folder} is not a writable folder")


def _files_read(argument: Any) -> Iterator[Path]:
    """The files that an argument may name: itself, a module, or what is read from a folder."""
    if isinstance(argument, Mapping | list | tuple):
        for part in argument.values() if isinstance(argument, Mapping) else argument:
            yield from _files_read(part)
    elif isinstance(argument, str | os.PathLike) and (text := os.fspath(argument)):
        source = text.rpartition(":")[0]
        names = [os.path.expanduser(file) for file in (text, source)]  # noqa: PTH111
        if os.path.basename(text) == "policy.json":  # noqa: PTH119 - it stands for its folder
            names[0] = os.path.dirname(names[0]) or os.curdir  # noqa: PTH120
        names.append(source.replace(".", os.sep) + ".py")
        yield from (Path(file) for file in names if os.path.isfile(file))  # noqa: PTH113
        if os.path.isdir(names[0]):  # noqa: PTH112 - os.path never raises on an odd name
            folder = Path(names[0])
            yield from (file for file in folder.glob("*.[tT][xX][tT]") if file.is_file())
            yield from (file for file in folder.rglob("*") if file.name in _STORED_FILES)


def write_output(path: PathLike, content: str | bytes | Iterable[str], overwrite: bool) -> None:
    """Write to standard output, or to a file that appears once it is whole. Text is UTF-8."""
    check_outputs(path, overwrite=overwrite)
    parts = [content] if isinstance(content, str | bytes) else content
    encoded = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    if os.fspath(path) == STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.buffer.flush()
    else:
        with replacing(Path(path).expanduser()) as file:
            file.writelines(encoded)


def write_reports(
    writers: Mapping[Callable[..., None], str | None],
    found: Any,
    show: Callable[[Any], None],
    overwrite: bool,
) -> None:
    """Call `write(found, path, overwrite=)` for each path that is given, and `show(found)`.

    Files come first, since printing fails once a reader such as `head` has left.
    """
    given = {write: path for write, path in writers.items() if path is not None}
    files = {write: path for write, path in given.items() if path != STANDARD_OUTPUT}
    try:
        for write, path in files.items():
            write(found, path, overwrite=overwrite)
    finally:  # A file that fails must not take the figures with it.
        with standard_output_reserved(*given.values()):
            show(found)
    for write in given.keys() - files.keys():
        write(found, STANDARD_OUTPUT, overwrite=overwrite)
    for path in files.values():
        print(f"Wrote {printable(path)}", file=sys.stderr)


@contextmanager
def standard_output_reserved(*paths: PathLike | None) -> Iterator[None]:
    """Keep these outputs safe from a user's code that runs inside.

    If one is standard output, all else that is printed goes to standard error. The current folder
    is put back, so that a relative path still names the file that was checked.
    """
    with chdir(os.curdir), _printing_to_stderr() if STANDARD_OUTPUT in paths else nullcontext():
        yield


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)  # A policy's C libraries and child processes write here, past sys.stdout.
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out so that they control nothing."""
    return "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in text)
