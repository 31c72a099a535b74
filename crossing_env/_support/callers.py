"""Looking up the call stack, for two mistakes that the calling libraries tell us nothing of."""

import inspect
from collections.abc import Iterator
from typing import Any


def callers_variables(module: str, function: str) -> Iterator[dict[str, Any]]:
    """The local variables of each call of that function which is under way. For warnings only."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
            yield dict(frame.f_locals)
