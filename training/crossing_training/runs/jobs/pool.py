"""Where jobs run: on this machine's cores, or on a Dask cluster."""

import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossing_env._support.extras import require_extra
from crossing_training.runs.jobs.imports import own_folders
from crossing_training.runs.jobs.launch import Launch, run_jobs

Files = Mapping[str, bytes]

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class JobPool:
    """Get one from `job_pool`."""

    launch: Launch
    cluster: Any = None
    """A Dask executor, or None for this machine."""

    def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function where the jobs will run."""
        if self.cluster is None:
            return function(*arguments)
        return self.cluster.submit(function, *arguments).result()

    def run(
        self, jobs: Mapping[Path, bytes], prepare: bytes, store: Callable[[Path, Files], None]
    ) -> Generator[tuple[Path, str | None]]:
        """As `run_jobs`. On a cluster a job has an empty folder, and `store` gets its files."""
        if self.cluster is None:
            with tempfile.TemporaryDirectory(prefix="crossing-") as scratch:
                yield from run_jobs(jobs, self.launch, Path(scratch), prepare)
            return
        pending = {
            self.cluster.submit(_run_on_worker, job, self.launch, own_folders()): folder
            for folder, job in jobs.items()
        }
        for done in as_completed(pending):
            folder = pending.pop(done)
            try:
                files, failure = done.result()
                store(folder, files)
            except Exception as error:
                failure = " ".join(str(error).split()) or type(error).__name__
            yield folder, failure


@contextmanager
def job_pool(scheduler: str | None, launch: Launch) -> Iterator[JobPool]:
    """This machine, or the cluster at an address. Leaving it stops a cluster's jobs."""
    if scheduler is None:
        yield JobPool(launch)
        return
    require_extra("cluster", "a scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield JobPool(launch, client.get_executor(pure=False))


def _run_on_worker(
    job: bytes, launch: Launch, folders: tuple[list[str], list[str]]
) -> tuple[Files, str | None]:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    launch = replace(launch, search_path=[*folders[0], *filter(None, sys.path), *folders[1]])
    with tempfile.TemporaryDirectory(prefix="crossing-") as scratch:
        folder = Path(scratch, "run")
        # Dask lets a cancelled task run on, and only marks it.
        [(_, failure)] = run_jobs(
            {folder: job}, launch, Path(scratch), cancelled=lambda: task.state == "cancelled"
        )
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}, failure
