"""Writing a file so that a crash or a full disk leaves the old one whole."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place once it has been written in full."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # A device or a pipe must be written, not replaced.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace a file with this text, in UTF-8."""
    with replacing(path) as file:
        file.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    """Replace a file with this value, as indented JSON."""
    write_text(path, json.dumps(value, indent=2) + "\n")


def read_versioned_json(path: Path, newest_format: int, keys: tuple[str, ...]) -> dict[str, Any]:
    """A JSON object with a `format` number and these keys. Raises ValueError with the cause."""
    try:
        value = json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(value, dict) or type(value.get("format")) is not int:
        raise ValueError(f"{path} is damaged: it has no format number")
    if value["format"] > newest_format:
        raise ValueError(
            f"{path} has format {value['format']}, and this version reads up to {newest_format}: "
            "upgrade crossing-env"
        )
    for key in keys:
        if key not in value:
            raise ValueError(f"{path} is damaged: it has no {key!r}")
    return value
