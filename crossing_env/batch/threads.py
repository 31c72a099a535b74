"""Sharing one kernel call between threads.

These are plain threads over kernels that release the GIL. numba's own thread pools can kill a
forked child, and would change settings for the whole process.
"""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from functools import wraps
from queue import SimpleQueue
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

_Piece = tuple[int, int]
_Job = tuple[Callable[..., int], tuple[Any, ...], "SimpleQueue[int | BaseException]"]

# Below this many environments a thread, waking it costs more than it saves.
_SMALLEST_SHARE = 256
# Each piece is one more call, for which the threads must take turns at the GIL.
_SMALLEST_PIECE = 512
_MOST_PIECES = 5


def locked(method: Method) -> Method:
    """Have a method hold its object's `lock`."""

    @wraps(method)
    def holding(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with self.lock:
            return method(self, *arguments, **keywords)

    return cast(Method, holding)


class Threads:
    """Runs `kernel(first, last, *arguments)` over a batch, each environment once.

    Cores differ in speed, so a thread that has done its own share helps with the others'.
    """

    def __init__(self, num_threads: int, num_envs: int) -> None:
        self._sizes = num_threads, num_envs
        self.count = count = max(1, min(num_threads, num_envs // _SMALLEST_SHARE))
        self._shares = [
            _pieces(num_envs * share // count, num_envs * (share + 1) // count)
            for share in range(count)
        ]
        self._inboxes: list[SimpleQueue[_Job | None]] = []
        self._process: int | None = None
        weakref.finalize(self, _dismiss, self._inboxes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, self._sizes

    def run(self, kernel: Callable[..., int], arguments: tuple[Any, ...]) -> int:
        """The largest of the pieces' results."""
        if self._process != os.getpid():  # A forked child has none of its parent's threads.
            self._start()
        results: SimpleQueue[int | BaseException] = SimpleQueue()
        shares = [deque(share) for share in self._shares]
        for own, inbox in enumerate(self._inboxes, 1):
            inbox.put((_drain, (shares, own, kernel, arguments), results))
        try:
            worst = _drain(shares, 0, kernel, arguments)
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


def _pieces(first: int, last: int) -> list[_Piece]:
    """A half, a quarter and so on: the small ones come last, where they even out the finish."""
    pieces: list[_Piece] = []
    while last - first >= 2 * _SMALLEST_PIECE and len(pieces) < _MOST_PIECES - 1:
        middle = (first + last) // 2
        pieces.append((first, middle))
        first = middle
    return [*pieces, (first, last)]


def _drain(
    shares: list[deque[_Piece]], own: int, kernel: Callable[..., int], arguments: tuple[Any, ...]
) -> int:
    """Work through one share from its front, then through the others from their backs."""
    worst = 0
    for share in shares[own:] + shares[:own]:
        take = share.popleft if share is shares[own] else share.pop
        while share:
            try:
                piece = take()
            except IndexError:  # Another thread took the last one.
                break
            worst = max(worst, kernel(*piece, *arguments))
    return worst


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
