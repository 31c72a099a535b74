"""Starting one job's process, and waiting for it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_POLL_SECONDS = 0.2


def run_in(folder: Path, order: dict[str, Any], cancelled: Callable[[], bool]) -> None:
    """Do a job in this folder. Raises RuntimeError, with its last words, if it fails."""
    limits = dict.fromkeys(_THREAD_LIMITS, str(order["threads"]))
    # Without -P, a user's random.py in the current folder would replace Python's own.
    command = [sys.executable, "-P", "-m", "crossing_training.jobs.child", str(folder)]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ | limits
        ) as child:
            assert child.stdin is not None
            child.stdin.write(json.dumps({"scratch": False, **order}).encode() + b"\n")
            child.stdin.flush()
            while child.returncode is None and not cancelled():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
        if child.returncode:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            raise RuntimeError(f"it ended with status {child.returncode}: {''.join(lines[-1:])}")


def run_on_worker(order: dict[str, Any]) -> dict[str, bytes]:
    """Do a job in a scratch folder of a Dask worker. Returns each file by its relative path."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory(prefix="crossing-") as scratch:
        # Dask lets a cancelled task run on, and only marks it.
        run_in(Path(scratch), {**order, "scratch": True}, lambda: task.state == "cancelled")
        files = (path for path in Path(scratch).rglob("[!.]*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in files}
