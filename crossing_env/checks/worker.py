"""A process for the environment, so that its crashes, hangs and windows do not reach the caller."""

import faulthandler
import gc
import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

IS_WORKER = "CROSSING_CHECK_WORKER"
_NO_WINDOWS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "MPLBACKEND": "Agg"}
_NO_WINDOWS |= {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
_START = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as worker; worker.serve()"


class WorkerDiedError(Exception):
    """The process crashed or hung. The message says which, and where."""

    @property
    def hung(self) -> bool:
        return str(self).startswith("it hung")


class Worker:
    """Calls functions in a process of its own, which starts when it is first needed."""

    def __init__(self, folder: Path, hash_seed: int) -> None:
        self.hash_seed = hash_seed
        self._stack_file = folder / f"stack-{hash_seed}"
        self._process: Any = None

    def call(self, setup: bytes, function: Callable[[Any], Any], seconds: float) -> Any:
        """`function(load())`, where `setup` is the pickle of `load`, which a process runs once."""
        request = pickle.dumps((setup, cloudpickle.dumps(function), seconds))
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, self._stack_file, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _NO_WINDOWS | {IS_WORKER: "1", "PYTHONHASHSEED": str(self.hash_seed)},
            start_new_session=True,
        )
        process: Any = self._process
        try:
            process.stdin.write(request)
            process.stdin.flush()
            error, answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status = process.wait()
            self.close()
            raise WorkerDiedError(self._last_words(status, seconds)) from None
        if error is not None:
            raise ValueError(error)
        return answer

    def close(self) -> None:
        """End the process, and any that the environment started. The next call starts another."""
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)

    def _last_words(self, status: int, seconds: float) -> str:
        stack = self._stack_file.read_text(errors="replace")
        # The main thread is listed last, with its innermost call first.
        frame = re.search(r'File "(.*)", (line \d+ in \S+)', stack.rpartition("hread 0x")[2])
        where = f" ({Path(frame[1]).name}, {frame[2]})" if frame else ""
        if stack.startswith("Timeout"):
            return f"it hung, and was stopped after {seconds:.0f} seconds{where}"
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"the process crashed: {ending}{where}"


def serve() -> None:
    """Answer calls until the caller leaves. What the environment prints is dropped."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    if sys.platform != "win32":  # A child that kept the pipe open would hide this process's end.
        os.register_at_fork(after_in_child=answers.close)
    stack = Path(sys.argv[1]).open("w")  # noqa: SIM115 - it is written as the process dies
    del sys.argv[1:]
    gc.set_threshold(100_000)  # Collections take a fifth of the time of importing torch.
    faulthandler.enable(stack, all_threads=False)
    load = cache(lambda setup: pickle.loads(setup)())
    while True:
        setup, function, seconds = pickle.load(requests)
        faulthandler.dump_traceback_later(seconds, file=stack, exit=True)
        try:
            answer = cloudpickle.dumps((None, pickle.loads(function)(load(setup))))
        except (Exception, SystemExit) as error:
            answer = pickle.dumps((f"{type(error).__name__}: {error}", None))
        faulthandler.cancel_dump_traceback_later()
        answers.write(answer)
        answers.flush()
