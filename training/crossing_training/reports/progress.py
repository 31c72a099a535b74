"""Progress of long work: a bar on a terminal, and plain lines elsewhere. Always on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Advance = Callable[[int, str], None]
"""Takes how much is done so far, and a note."""

_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def progress(title: str, total: int, *, shown: bool = True) -> Iterator[Advance]:
    """Show how far the work inside has come. Work that ends quickly prints nothing."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not shown:
        yield lambda done, note: None
    elif console.is_terminal:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.fields[note]}", markup=False),
        )
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            console.show_cursor()  # Rich hides it, and a process that is killed cannot undo that.
            task = bar.add_task(title, total=total, note="")
            yield lambda done, note: bar.update(task, completed=done, note=note)
    else:
        last_line = time.monotonic()

        def advance(done: int, note: str) -> None:
            nonlocal last_line
            if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                line = f"{title}: {min(done, total):,} of {total:,}  {note}".rstrip()
                with suppress(BrokenPipeError):  # A reader that has left must not stop the work.
                    print(line, file=sys.stderr, flush=True)

        yield advance
