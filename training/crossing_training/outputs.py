"""Files that a user asks for, and users' text on its way into them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import IO

from crossing_env._files import replacing

PathLike = str | os.PathLike[str]
STANDARD_OUTPUT = "-"


def check_outputs(*paths: PathLike | None, overwrite: bool) -> None:
    """Refuse, before any long work, files that cannot or may not be written."""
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
        if place.is_file() and not overwrite:
            raise ValueError(f"{name} exists already: pass --overwrite to replace it")
        folder = next(parent for parent in place.parents if parent.exists())
        if not place.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"{name} cannot be written: {folder} is not a writable folder")


@contextmanager
def opened(path: PathLike, overwrite: bool) -> Iterator[IO[bytes]]:
    """A binary stream to a file that appears only once it is whole, or to standard output."""
    check_outputs(path, overwrite=overwrite)
    if os.fspath(path) != STANDARD_OUTPUT:
        with replacing(Path(path).expanduser()) as file:
            yield file
        return
    sys.stdout.flush()
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


def write_output(path: PathLike, content: str | bytes, overwrite: bool) -> None:
    """Write a whole output. Text is written in UTF-8."""
    with opened(path, overwrite) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def standard_output_reserved(*paths: PathLike | None) -> Iterator[None]:
    """If one of these is standard output, send all else that is printed to standard error."""
    if STANDARD_OUTPUT not in paths:
        yield
        return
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
