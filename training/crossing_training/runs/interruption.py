"""Turning Ctrl-C and SIGTERM into a request to stop at a safe point."""

import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class TrainingStopped(KeyboardInterrupt):
    """A signal stopped the run, and it has been saved."""

    def __init__(self, command: str, steps: int, signal_number: int) -> None:
        super().__init__(f"Saved at step {steps:,}. To carry on: {command}")
        self.signal_number = signal_number


def resume_command(folder: Path) -> str:
    """The command that carries a run on, quoted for the shell."""
    words = ["crossing", "train", "--resume", str(folder)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


class StopRequest(threading.Event):
    """Set by a signal, whose number it keeps."""

    signal_number: int = signal.SIGINT


@contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    """Catch Ctrl-C and SIGTERM for the work inside. A second Ctrl-C interrupts at once."""
    request = StopRequest()
    if threading.current_thread() is not threading.main_thread():
        yield request  # Only the main thread can catch signals.
        return

    def note(number: int, frame: Any) -> None:
        if request.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        request.signal_number = number
        request.set()

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield request
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
