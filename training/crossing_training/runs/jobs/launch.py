"""Handing jobs to the process that runs them, and hearing how each one ended."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crossing_training.runs.jobs.imports import search_path
from crossing_training.runs.jobs.server import TOO_SLOW, server_command

THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass(frozen=True)
class Launch:
    """How jobs are run."""

    workers: int = 1
    threads: int = 1
    time_limit: float | None = None
    """In seconds, for each job."""
    quiet: bool = True
    """False lets what they print through, to this process's standard error."""
    search_path: list[str] = field(default_factory=search_path)


def run_jobs(
    jobs: Mapping[Path, bytes],
    launch: Launch,
    scratch: Path,
    prepare: bytes | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Iterator[tuple[Path, str | None]]:
    """Run each job, and yield (its folder, why it failed or None). Closing this stops the rest.

    A job is a pickled function of its folder, which may return why it failed. `scratch` is an empty
    folder, which is deleted if this process is killed. On Linux, the pickled function `prepare` is
    called once, and each job is a fork that finds its modules loaded. It must start no thread.
    """
    order = {**asdict(launch), "folders": [str(folder.absolute()) for folder in jobs]}
    (scratch / "order.json").write_text(json.dumps(order))
    for number, job in enumerate(jobs.values()):
        (scratch / f"{number}.job").write_bytes(job)
    if prepare:
        (scratch / "prepare").write_bytes(prepare)
    variables = dict.fromkeys(THREAD_LIMITS, str(launch.threads))
    variables["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # The usual check spoils CUDA for forks.
    waiting = dict(enumerate(jobs))
    with (
        (scratch / "server.log").open("wb") as log,
        subprocess.Popen(
            server_command(scratch),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log if launch.quiet else None,
            env=os.environ | variables,
            process_group=0,
        ) as server,
    ):
        assert server.stdin and server.stdout  # noqa: PT018
        try:
            for line in server.stdout:
                if cancelled():
                    raise RuntimeError("it was stopped")
                if line.strip():
                    number, status = map(int, line.split())
                    yield waiting.pop(number), _failure(scratch / str(number), status, launch)
        finally:
            with suppress(OSError):
                server.stdin.write(b"x")
            server.wait()
    for folder in waiting.values():
        yield folder, _failure(scratch / "server", server.returncode or 1, launch)


def _failure(stem: Path, status: int, launch: Launch) -> str | None:
    if status == TOO_SLOW:
        return f"it passed the time limit of {launch.time_limit:g} s"
    if status == 0:
        return _last_line(stem.with_suffix(".failure")) or None
    return ": ".join(filter(None, [f"it {ending(status)}", _last_line(stem.with_suffix(".log"))]))


def _last_line(file: Path) -> str:
    text = file.read_text("utf-8", "replace") if file.exists() else ""
    return text.strip().rpartition("\n")[2]


def ending(status: int) -> str:
    """How a process ended, in words: `ended with status 3`, or `was killed by SIGSEGV`."""
    if status >= 0:
        return f"ended with status {status}"
    names = {known.value: known.name for known in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


def printed() -> str:
    """In a quiet job: all that it and its own processes have printed so far."""
    sys.stdout.flush()
    with open(2, "rb", closefd=False) as log:
        log.seek(0)
        return log.read().decode(errors="replace")
