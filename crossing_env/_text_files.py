"""Reading small text files, however an editor saved them."""

import codecs
from pathlib import Path

MAX_FILE_BYTES = 1_000_000

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    """The file's text, with plain newlines. Raises a ValueError with the cause, less the path."""
    data = read_bytes(path, limit)
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        # 0x1a is the end-of-file mark that old Windows tools append.
        return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    raise ValueError("this is not a text file")


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    if b"\0" in data:
        zeros_come_first = data[0::2].count(0) > data[1::2].count(0)
        return ("utf-16-be" if zeros_come_first else "utf-16-le",)
    return ("utf-8", "cp1252")
