"""Orders come from the audit in a file. Events go back through a pipe, one line each."""

import functools
import json
import os
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent.parent


@functools.cache
def orders() -> Any:
    return json.loads((FOLDER / "orders.json").read_text(encoding="utf-8"))


@functools.cache
def _pipe() -> int:
    return os.open(FOLDER / "events", os.O_WRONLY)


def tell(who: object, kind: str, value: object = "") -> None:
    line = f"{os.getpid()}.{id(who)} {kind} {value}".replace("\n", " ")
    os.write(_pipe(), line.encode(errors="replace")[:4095] + b"\n")  # Up to 4 KiB is atomic.


def refuse(reason: str) -> Exception:
    tell(None, "refused", reason)
    return RuntimeError(f"crossing audit: {reason}")
