"""Reading text, JSON, TOML and zip files, within limits that keep a refusal quick and small."""

import json
import math
import re
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check

MAX_FILE_BYTES = 1_000_000
MAX_JSON_BYTES = 64_000_000
# The decoder scores text as prose, which a level is not. So it is offered UTF-16 only for a file
# with zero bytes, and otherwise scores one character, which lets valid UTF-8 always win.
_WIDE: dict[str, Any] = {"cp_isolation": ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_8"]}
_NARROW: dict[str, Any] = {"cp_isolation": ["utf_8", "cp1252"], "steps": 1, "chunk_size": 1}
_MOST_JSON_VALUES = 1_000_000
_MOST_MEMBERS = 10_000

# tomllib takes time and memory by the square of a key's parts. A level's row is no key, though it
# can look like one of 30 parts.
_KEY_PART = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""
_LONG_KEY = re.compile(rf"{_KEY_PART}{{8}}(?:[=\]]|{_KEY_PART}{{24}})")


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content. Raises a ValueError with the cause, less the path."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise ValueError(f"cannot be read: it is larger than the limit of {limit / 1e6:g} MB")
    return data


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text, however an editor saved it, with plain newlines."""
    from charset_normalizer import from_bytes

    data = read_bytes(path, limit)
    reading = from_bytes(data, threshold=math.inf, **(_WIDE if b"\0" in data else _NARROW)).best()
    if reading is None:
        raise ValueError("this is not a text file")
    text = str(reading).lstrip("\ufeff").rstrip("\x1a")  # Old Windows tools end a file with 0x1a.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(data: bytes) -> Any:
    """The value in some JSON. Raises ValueError with the cause."""
    if sum(map(data.count, b",[{")) > _MOST_JSON_VALUES:
        raise ValueError(f"it holds more than the limit of {_MOST_JSON_VALUES:,} values")
    try:
        return check.shallow(json.loads(data))
    except RecursionError:
        raise ValueError(check.TOO_DEEP) from None


def parse_toml(text: str) -> dict[str, Any]:
    """The tables in some TOML. Raises ValueError with the cause."""
    if _LONG_KEY.search(text):
        raise ValueError("a key has more than the limit of 8 dotted parts")
    try:
        return check.shallow(tomllib.loads(text))
    except RecursionError:
        raise ValueError(check.TOO_DEEP) from None


def read_versioned_json(path: Path, newest_format: int, keys: tuple[str, ...]) -> dict[str, Any]:
    """A JSON object with a `format` number and these keys. Raises ValueError with the cause."""
    try:
        data = read_bytes(path, MAX_JSON_BYTES)
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None
    try:
        value = parse_json(data)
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


def check_archive(archive: zipfile.ZipFile, most_bytes: int, ignoring: str = "") -> None:
    """Refuse a zip file that would unpack to more than this, one member aside."""
    members = [member for member in archive.infolist() if member.filename != ignoring]
    if len(members) > _MOST_MEMBERS or sum(member.file_size for member in members) > most_bytes:
        raise ValueError(
            f"it unpacks to more than the limit of {most_bytes / 1e6:,.0f} MB "
            f"in {_MOST_MEMBERS:,} members"
        )
