"""Running the user's command with the stand-in in it, and ending it."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

_BATCH_SECONDS = 0.01
_LAST_LINES, _LAST_BYTES = 12, 4000
_SITECUSTOMIZE = "from crossing_stand_in import blocked, install; blocked.install(); install()"
_QUIET = {
    "WANDB_MODE": "disabled",
    "NEPTUNE_MODE": "debug",
    "CLEARML_OFFLINE_MODE": "1",
    "COMET_START_ONLINE": "0",
    "COMET_AUTO_LOG_DISABLE": "1",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # Or it would wait minutes for a server out of reach.
    "HF_HUB_OFFLINE": "1",
    "MPLBACKEND": "Agg",
    "SDL_VIDEODRIVER": "dummy",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "PYTHONUNBUFFERED": "1",
}


class Script:
    """A running command, and the events that its stand-ins send."""

    def __init__(self, guard: IO[bytes], pipe: int, output: int) -> None:
        self._guard, self._pipe, self._output = guard, pipe, output
        self._unfinished = self._tail = b""
        self.status: int | None = None
        """Its exit status, once it has ended and all its events have been read."""

    def events(self) -> list[str]:
        """The lines that have arrived, after a short wait."""
        ended = _readable(self._guard, 0)
        # Waking for each event would cost as much as the script does, so let some gather.
        deadline = time.monotonic() + _BATCH_SECONDS
        while _readable(self._output, _BATCH_SECONDS):
            self._tail = (self._tail + os.read(self._output, 2**20))[-_LAST_BYTES:]
            if time.monotonic() > deadline:
                break
        if not _readable(self._pipe, 0):
            if ended and self.status is None:
                self.status = int(self._guard.readline() or -signal.SIGKILL)
            return []
        text, _, self._unfinished = (self._unfinished + os.read(self._pipe, 2**20)).rpartition(
            b"\n"
        )
        return text.decode(errors="replace").split("\n") if text else []

    def last_lines(self) -> list[str]:
        """The end of what it printed. No more than that is kept."""
        return self._tail.decode(errors="replace").splitlines()[-_LAST_LINES:]


def _readable(source: IO[bytes] | int, seconds: float) -> bool:
    return bool(select.select([source], [], [], seconds)[0])


@contextmanager
def running(command: Sequence[str], orders: dict[str, Any], here: bool) -> Iterator[Script]:
    """Start the command, confined unless `here`. On leaving, end it and all that it started."""
    with ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix="crossing-audit-", ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch)).resolve()
        hook = folder / "hook"
        shutil.copytree(
            Path(__file__).with_name("hook"),
            hook / "crossing_stand_in",
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        (hook / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        (hook / "orders.json").write_text(json.dumps(orders))
        os.mkfifo(hook / "events")
        pipe = os.open(hook / "events", os.O_RDWR)  # With a writer of our own, it never ends.
        output, printed = os.pipe()
        for descriptor in (pipe, output, printed):
            stack.callback(os.close, descriptor)
        variables = _QUIET | {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(hook), os.environ.get("PYTHONPATH")])),
            "MLFLOW_TRACKING_URI": (folder / "mlruns").as_uri(),
        }
        job = json.dumps({"command": list(command), "variables": variables, "here": here})
        guard = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("guard.py"), folder, job],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=printed,
            pass_fds=(pipe, output),  # If we die, a broken pipe must not run `finally:` blocks.
            start_new_session=True,
        )
        stack.callback(guard.communicate, b"\n")
        assert guard.stdout
        if refusal := guard.stdout.readline().strip():
            raise ValueError(os.fsdecode(refusal))
        yield Script(guard.stdout, pipe, output)
