"""One run of a sweep, as any worker does it: settings in, the run folder's files out.

Each run has a process of its own. SB3 seeds global generators, so runs in two threads of one
worker would disturb each other; and a run that crashes then takes no other with it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_children: set[subprocess.Popen[bytes]] = set()


def run_job(settings: dict[str, Any]) -> dict[str, bytes]:
    """Train in a scratch folder. Returns each file by its path within the run folder."""
    limits = dict.fromkeys(_THREAD_LIMITS, str(settings["recipe"]["threads"]))
    with (
        tempfile.TemporaryDirectory(prefix="crossing-") as scratch,
        tempfile.TemporaryFile() as log,
    ):
        Path(scratch, "run.json").write_text(json.dumps(settings), encoding="utf-8")
        command = [sys.executable, "-m", __name__, scratch]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ | limits
        ) as child:
            _children.add(child)
            child.wait()
        _children.discard(child)
        if child.returncode:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            raise RuntimeError(f"it ended with status {child.returncode}: {''.join(lines[-1:])}")
        files = (path for path in Path(scratch).rglob("[!.]*") if path.is_file())
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in files}


def end_jobs() -> None:
    """End the runs that this process started."""
    for child in list(_children):
        child.kill()


def _end_with_worker(scratch: str) -> None:
    os.read(0, 1)  # The worker holds this pipe open, so it returns only when the worker is gone.
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _train(scratch: str) -> None:
    threading.Thread(target=_end_with_worker, args=(scratch,), daemon=True).start()
    from crossing_training.runs.folder import RunFolder
    from crossing_training.runs.training import resume

    folder = RunFolder(scratch)
    folder.write_settings(folder.settings())  # So that it records this machine's versions.
    resume(scratch)


if __name__ == "__main__":
    _train(sys.argv[1])
