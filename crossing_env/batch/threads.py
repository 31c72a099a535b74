"""Sharing one kernel call between threads.

These are plain threads over kernels that release the GIL. numba's own thread pools can kill a
forked child, and would change settings for the whole process.
"""

import os
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

_Job = tuple[Callable[..., int], tuple[Any, ...], "SimpleQueue[int | BaseException]"]

# Below this many environments a thread, waking it costs more than it saves.
_SMALLEST_SHARE = 256


class Threads:
    """Runs `kernel(first, last, *arguments)` over even shares of a batch."""

    def __init__(self, num_threads: int, num_envs: int) -> None:
        self._sizes = num_threads, num_envs
        self.count = count = max(1, min(num_threads, num_envs // _SMALLEST_SHARE))
        self._shares = [
            (num_envs * share // count, num_envs * (share + 1) // count) for share in range(count)
        ]
        self._inboxes: list[SimpleQueue[_Job | None]] = []
        self._process: int | None = None
        weakref.finalize(self, _dismiss, self._inboxes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, self._sizes

    def run(self, kernel: Callable[..., int], arguments: tuple[Any, ...]) -> int:
        """The largest of the shares' results."""
        own = self._shares[0]
        if self._process != os.getpid():  # A forked child has none of its parent's threads.
            self._start()
        results: SimpleQueue[int | BaseException] = SimpleQueue()
        for inbox, share in zip(self._inboxes, self._shares[1:], strict=True):
            inbox.put((kernel, share + arguments, results))
        try:
            worst = kernel(*own, *arguments)
        finally:
            others = [results.get() for _ in self._inboxes]
        for result in others:
            if isinstance(result, BaseException):
                raise result
            worst = max(worst, result)
        return worst

    def close(self) -> None:
        """End the threads. A later `run` starts new ones."""
        _dismiss(self._inboxes)
        self._process = None

    def _start(self) -> None:
        self._inboxes[:] = [SimpleQueue() for _ in self._shares[1:]]
        for inbox in self._inboxes:
            threading.Thread(target=_work, args=(inbox,), name="crossing", daemon=True).start()
        self._process = os.getpid()


def _work(inbox: "SimpleQueue[_Job | None]") -> None:
    while (job := inbox.get()) is not None:
        kernel, arguments, results = job
        try:
            result: int | BaseException = kernel(*arguments)
        except Exception as error:
            result = error
        del job, arguments  # Else an idle thread would keep a step's outputs alive.
        results.put(result)


def _dismiss(inboxes: "list[SimpleQueue[_Job | None]]") -> None:
    while inboxes:
        inboxes.pop().put(None)
