"""Running the user's command with the stand-in in it, and ending it."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from crossing_training.diagnosis.audit.scratch import SCRATCH_PREFIX, mirror_command

_POLL_SECONDS, _BATCH_SECONDS = 0.1, 0.01
_LAST_LINES, _LAST_BYTES = 12, 4000
_QUIET = {
    "WANDB_MODE": "disabled",
    "NEPTUNE_MODE": "debug",
    "CLEARML_OFFLINE_MODE": "1",
    "COMET_START_ONLINE": "0",
    "HF_HUB_OFFLINE": "1",
    "MPLBACKEND": "Agg",
    "SDL_VIDEODRIVER": "dummy",
    "UV_NO_SYNC": "1",  # Or `uv run` would install the scratch copy into the user's environment.
    "PYTHONUNBUFFERED": "1",
}


class Script:
    """A running command, and the events that its stand-ins send."""

    def __init__(self, process: subprocess.Popen[bytes], pipe: int, output: Path) -> None:
        self._process, self._pipe, self._output = process, pipe, output
        self._unfinished = b""
        self.status: int | None = None
        """Its exit status, once it has ended and all its events have been read."""

    def events(self) -> list[str]:
        """The lines that have arrived, after a short wait."""
        time.sleep(_BATCH_SECONDS)  # Waking for each line would cost as much as the script does.
        status = self._process.poll()
        if not select.select([self._pipe], [], [], _POLL_SECONDS if status is None else 0)[0]:
            self.status = status
            return []
        text, _, self._unfinished = (self._unfinished + os.read(self._pipe, 2**20)).rpartition(
            b"\n"
        )
        return text.decode(errors="replace").split("\n") if text else []

    def last_lines(self) -> list[str]:
        """The end of what it printed."""
        with self._output.open("rb") as file:
            file.seek(max(self._output.stat().st_size - _LAST_BYTES, 0))
            text = file.read(_LAST_BYTES).decode(errors="replace")
        return text.replace(str(self._output.with_name("mirror")), "").splitlines()[-_LAST_LINES:]


@contextmanager
def running(command: Sequence[str], orders: dict[str, Any], here: bool) -> Iterator[Script]:
    """Start the command. On leaving, end it and its children, and delete the scratch folder."""
    with ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch)).resolve()
        hook, mirror, output = folder / "hook", folder / "mirror", folder / "output"
        words, place = (command, Path.cwd()) if here else mirror_command(command, mirror)
        hook.mkdir()
        shutil.copytree(Path(__file__).with_name("hook"), hook / "crossing_stand_in")
        (hook / "sitecustomize.py").write_text("__import__('crossing_stand_in').install()\n")
        (hook / "orders.json").write_text(json.dumps({**orders, "mirror": str(mirror)}))
        os.mkfifo(hook / "events")
        pipe = os.open(hook / "events", os.O_RDWR)  # With a writer of our own, it never ends.
        stack.callback(os.close, pipe)
        changes = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(hook), os.environ.get("PYTHONPATH")])),
            "MLFLOW_TRACKING_URI": (folder / "mlruns").as_uri(),
            "PWD": str(place),
        }
        process = subprocess.Popen(
            words,
            cwd=place,
            env={**os.environ, **_QUIET, **changes},
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(output.open("wb")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        stack.callback(_end, process)
        yield Script(process, pipe, output)


def _end(process: subprocess.Popen[bytes]) -> None:
    # A gentler signal would let the script save what it learned from the stand-in.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
