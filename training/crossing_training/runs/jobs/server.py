"""The process that starts jobs, watches them, and ends them with all that they started.

Its parent holds standard input open. A byte there stops the jobs, and so does the parent's death.
Standard output carries a line for each job that ends: its number, and its exit status.
"""

import gc
import json
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

TOO_SLOW = 1000
"""The status of a job that passed its time limit."""

_POLL_SECONDS = 0.05
_SAVING_SECONDS = 10
_EXIT_SECONDS = 3


def serve(scratch: Path, number: int | None = None) -> None:
    """Do the jobs whose files are in this folder, or just be one of them."""
    order = json.loads((scratch / "order.json").read_bytes())
    gc.set_threshold(50_000)  # Loading torch makes a million objects, and none is garbage.
    sys.path[:] = order["search_path"]
    if number is None:
        number = _supervise(scratch, order)
    _do(scratch, number, order)


def _supervise(scratch: Path, order: dict[str, Any]) -> int:
    """Returns only in a fork, with the number of its job."""
    # On Windows, loading NumPy hangs while a thread waits on standard input itself.
    commands, replies, heard = os.dup(0), os.dup(1), list[bytes]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=lambda: heard.append(os.read(commands, 1)), daemon=True).start()
    if forking := sys.platform == "linux" and (scratch / "prepare").exists():
        pickle.loads((scratch / "prepare").read_bytes())()
        gc.freeze()  # Or each fork would copy all that is loaded, as it collects its garbage.
    waiting, running = list(enumerate(order["folders"])), dict[int, _Job]()
    while running or (waiting and not heard):
        if waiting and not heard and len(running) < order["workers"]:
            number, _ = waiting.pop(0)
            if (pid := os.fork() if forking else None) == 0:
                os.close(replies)
                os.setpgid(0, 0)
                return number
            running[number] = _Job(pid, scratch, number, order["time_limit"] or math.inf)
            continue
        time.sleep(_POLL_SECONDS)
        line = "\n"  # Even an empty one lets the parent see whether it should go on waiting.
        for number, job in list(running.items()):
            if (status := job.poll(stop=bool(heard))) is not None:
                line += f"{number} {status}\n"
                del running[number]
        with suppress(OSError):
            os.write(replies, line.encode())
    if heard == [b""]:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


class _Job:
    """A fork with this `pid`, or else a new process. It leads a process group of its own."""

    def __init__(self, pid: int | None, scratch: Path, number: int, time_limit: float) -> None:
        command = [*server_command(scratch), str(number)]
        self._process = None if pid else subprocess.Popen(command, process_group=0)
        self._pid = pid or (self._process.pid if self._process else 0)
        self._deadline, self._stopping = time.monotonic() + time_limit, False

    def poll(self, stop: bool) -> int | None:
        """Its exit status, once it has ended."""
        if stop and not self._stopping:
            self._deadline, self._stopping = time.monotonic() + _SAVING_SECONDS, True
            os.kill(self._pid, signal.SIGTERM)  # A run that can resume saves itself on this.
        if too_slow := time.monotonic() > self._deadline:
            os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        if self._process:
            status = self._process.wait() if too_slow else self._process.poll()
        else:
            ended, code = os.waitpid(self._pid, 0 if too_slow else os.WNOHANG)
            status = os.waitstatus_to_exitcode(code) if ended else None
        if status is not None and sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
        return TOO_SLOW if too_slow else status


def server_command(scratch: Path) -> list[str]:
    """The command that runs `serve`. Without -P, a user's random.py would replace Python's own."""
    return [sys.executable, "-P", __file__, str(scratch)]


def _do(scratch: Path, number: int, order: dict[str, Any]) -> None:
    if order["quiet"]:
        os.dup2(os.open(scratch / f"{number}.log", os.O_RDWR | os.O_CREAT | os.O_APPEND), 2)
    os.dup2(2, 1)
    status, sys.argv[1:] = 1, []
    try:
        job = pickle.loads((scratch / f"{number}.job").read_bytes())
        if failure := job(Path(order["folders"][number])):
            (scratch / f"{number}.failure").write_text(failure, "utf-8", "replace")
        status = 0
    finally:
        # Python waits for every thread before it exits, and a user's may never end.
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, [status])
        deadline.daemon = True
        deadline.start()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), *map(int, sys.argv[2:]))
