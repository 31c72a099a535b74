"""The process that does jobs.

Each order is one line of JSON on standard input. The parent holds that pipe open, and a job stops
when the parent closes it or dies. Standard output carries STARTED, and after a fork its status.
"""

import gc
import json
import os
import pkgutil
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any

STARTED = b"started\n"
_EXIT_SECONDS = 3


def serve() -> None:
    """Do one job, or fork for each."""
    # On Windows, loading NumPy hangs while a thread waits on standard input itself.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in orders:
        order = json.loads(line)
        if order.get("prepare"):
            pkgutil.resolve_name(order["prepare"])(order["settings"])
            gc.freeze()  # Or each fork would copy all that is loaded, as it collects its garbage.
        replies.write(STARTED)
        if not order.get("prepare") or (fork := os.fork()) == 0:
            replies.close()
            _do(order, orders.fileno())
            return
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
        _end_leftovers()
        replies.write(b"%d\n" % status)


def _do(order: dict[str, Any], pipe: int) -> None:
    folder = Path(order["folder"])
    scratch = folder if order.get("scratch") else None
    threading.Thread(target=_stop_with_parent, args=(pipe, scratch), daemon=True).start()
    status = 1
    try:
        pkgutil.resolve_name(order["target"])(folder, order["settings"])
        status = 0
    finally:
        # Python waits for every thread before it exits, and a user's may never end.
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, [status])
        deadline.daemon = True
        deadline.start()


def _stop_with_parent(pipe: int, scratch: Path | None) -> None:
    os.read(pipe, 1)
    if scratch is None:
        signal.raise_signal(signal.SIGTERM)  # A training run saves itself on this.
    else:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def _end_leftovers() -> None:
    """End the processes that a job left behind. They are in the group that this one leads."""
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    signal.signal(signal.SIGTERM, before)


def printed() -> str:
    """In a job: all that it and its own processes have printed so far."""
    sys.stderr.flush()
    with open(2, "rb", closefd=False) as log:
        log.seek(0)
        return log.read().decode(errors="replace")
