"""Starting the process that does jobs, and waiting for each job."""

import json
import math
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from crossing_training.runs.jobs.child import STARTED

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_POLL_SECONDS = 0.05
_START = """
import sys
sys.path[:], sys.argv[1:] = sys.argv[1:] or sys.path, []
from crossing_training.runs.jobs.child import serve
serve()
"""


def ending(status: int) -> str:
    """How a process ended, in words: `ended with status 3`, or `was killed by SIGSEGV`."""
    if status >= 0:
        return f"ended with status {status}"
    names = {one.value: one.name for one in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


class JobProcess:
    """A process that does one job, or forks for each of several if their orders say `prepare`."""

    def __init__(self, threads: int, search_path: Sequence[str] = (), quiet: bool = True) -> None:
        """Unless it is `quiet`, what its jobs print goes to this process's standard error."""
        variables = dict.fromkeys(_THREAD_LIMITS, str(threads))
        variables["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # The usual check spoils CUDA for forks.
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - `close` closes it
        self._child: Any = subprocess.Popen(
            # Without -P, a user's random.py in the current folder would replace Python's own.
            [sys.executable, "-P", "-c", _START, *search_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log if quiet else None,
            env=os.environ | variables,
            process_group=0,
        )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def ready(self) -> bool:
        """Whether it can take another order."""
        return self._child.poll() is None

    def run(self, order: dict[str, Any], cancelled: Callable[[], bool]) -> None:
        """Do a job. Raises RuntimeError, with its last words, if it fails or outlasts its limit."""
        self._log.seek(0)
        self._log.truncate()
        with suppress(BrokenPipeError):  # It could not start, as its status and log will say.
            self._child.stdin.write(json.dumps(order).encode() + b"\n")
            self._child.stdin.flush()
        limit, deadline = order.get("time_limit") or math.inf, math.inf
        while (status := self._child.poll()) is None:
            if cancelled() or time.monotonic() > deadline:
                self._stop(patiently=not order.get("foreign"))
                raise RuntimeError(
                    "it was stopped" if cancelled() else f"it passed the time limit of {limit:g} s"
                )
            with suppress(queue.Empty):
                if (reply := self._replies.get(timeout=_POLL_SECONDS)) != STARTED:
                    status = int(reply)
                    break
                deadline = time.monotonic() + limit
        if status:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
            raise RuntimeError(": ".join([f"it {ending(status)}", *last_words]))

    def close(self) -> None:
        """End it, and every process that it started."""
        self._stop(patiently=False)
        self._log.close()

    def _listen(self) -> None:
        with self._child.stdout as replies:
            for line in replies:
                self._replies.put(line)

    def _stop(self, patiently: bool) -> None:
        if patiently:
            self._hang_up()
        # The kill comes first: a job that sees the pipe close removes its scratch folder.
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()
        self._hang_up()

    def _hang_up(self) -> None:
        with suppress(BrokenPipeError):
            self._child.stdin.close()
        self._child.wait()


def run_on_worker(order: dict[str, Any]) -> dict[str, bytes]:
    """Do a job in a scratch folder of a Dask worker. Returns each file by its relative path."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    first, last = order["search_path"]
    search_path = [*first, *filter(None, sys.path), *last] if order["foreign"] else []
    with (
        tempfile.TemporaryDirectory(prefix="crossing-") as scratch,
        closing(JobProcess(order["threads"], search_path)) as job,
    ):
        # Dask lets a cancelled task run on, and only marks it.
        job.run({**order, "folder": scratch, "scratch": True}, lambda: task.state == "cancelled")
        files = (path for path in Path(scratch).rglob("[!.]*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in files}
