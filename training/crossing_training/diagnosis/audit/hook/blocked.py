"""Names the file when `torch.save` stops the script, since torch's own error leaves it out."""

import sys
import traceback
from typing import Any


def install() -> None:
    show_error = sys.excepthook

    def show_error_and_file(kind: Any, error: BaseException, trace: Any) -> None:
        show_error(kind, error, trace)
        for frame, _ in traceback.walk_tb(trace):
            module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
            if (module, function) == ("torch.serialization", "save"):
                print(f"torch.save could not write {frame.f_locals.get('f')}", file=sys.stderr)

    sys.excepthook = show_error_and_file
