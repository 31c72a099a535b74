"""The process of one job: `python -P -m crossing_training.jobs.child FOLDER`.

Its order is one line of JSON on standard input. The parent holds that pipe open, and the job stops
when the parent closes it or dies.
"""

import importlib
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path


def _stop_with_parent(pipe: int, scratch: Path | None) -> None:
    os.read(pipe, 1)
    if scratch is None:
        signal.raise_signal(signal.SIGTERM)  # A training run saves itself on this.
    else:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def _main(folder: Path) -> None:
    order = json.loads(sys.stdin.buffer.readline())
    # On Windows, loading NumPy hangs while a thread waits on standard input itself.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    scratch = folder if order["scratch"] else None
    threading.Thread(target=_stop_with_parent, args=(pipe, scratch), daemon=True).start()
    module, _, function = order["target"].partition(":")
    getattr(importlib.import_module(module), function)(folder, order["settings"])


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
