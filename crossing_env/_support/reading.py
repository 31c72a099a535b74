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
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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

    readings = from_bytes(read_bytes(path, limit), cp_isolation=_ENCODINGS, threshold=math.inf)
    # The library's own ranking is for prose, and misreads one short level in forty.
    text = max(map(str, readings), key=_share_of_ascii, default=None)
    if text is None:
        raise ValueError("this is not a text file")
    # 0x1a is the end-of-file mark that old Windows tools append.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _share_of_ascii(text: str) -> float:
    return (len(text.encode("ascii", "ignore")) - text.count("\0")) / max(len(text), 1)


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
    members = [one for one in archive.infolist() if one.filename != ignoring]
    if len(members) > _MOST_MEMBERS or sum(one.file_size for one in members) > most_bytes:
        raise ValueError(
            f"it unpacks to more than the limit of {most_bytes / 1e6:,.0f} MB "
            f"in {_MOST_MEMBERS:,} members"
        )
