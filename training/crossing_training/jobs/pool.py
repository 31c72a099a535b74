"""Many jobs at once, where one that fails loses no other."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env._support.writing import replacing
from crossing_training.jobs.launch import run_in, run_on_worker

_CONNECT_SECONDS = 10
_LAST_FILE = "result.json"


def store_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a worker's files into a folder. `result.json` goes last: it marks a job finished."""
    for name in sorted(files, key=lambda name: name == _LAST_FILE):
        target = (folder / name).resolve()
        if not target.is_relative_to(folder.resolve()):
            raise ValueError(f"the worker sent a file from outside its folder: {name}")
        with replacing(target) as file:
            file.write(files[name])


@dataclass(frozen=True)
class JobPool:
    """This machine's cores, or a cluster. Get one from `job_pool`."""

    executor: Executor
    threads: int
    stop: threading.Event | None
    """What stops local jobs. None on a cluster."""

    def run(
        self,
        target: str,
        jobs: Mapping[Path, dict[str, Any]],
        store: Callable[[Path, Mapping[str, bytes]], None] = store_files,
    ) -> Iterator[tuple[Path, str | None]]:
        """Call `target(folder, settings)` for each job, and yield (folder, why it failed or None).

        `target` is `module:function`, and the settings are JSON. A local job works in its own
        folder, which may not exist yet. On a cluster it works in an empty one, and `store` is
        given its files.
        """
        pending = {}
        for folder, settings in jobs.items():
            order = {"target": target, "settings": settings, "threads": self.threads}
            if self.stop is None:
                pending[self.executor.submit(run_on_worker, order)] = folder
            else:
                job: Any = self.executor.submit(run_in, folder, order, self.stop.is_set)
                pending[job] = folder
        for done in as_completed(pending):
            folder, failure = pending.pop(done), None
            try:
                if (files := done.result()) is not None:
                    store(folder, files)
            except Exception as error:
                failure = " ".join(str(error).split()) or type(error).__name__
            yield folder, failure


@contextmanager
def job_pool(scheduler: str | None, workers: int | None, threads: int = 1) -> Iterator[JobPool]:
    """A pool for jobs of this many threads each. Leaving it stops those that are still running."""
    if scheduler is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        count = max(1, (cores or 1) // threads) if workers is None else workers
        executor, stop = ThreadPoolExecutor(check.integer("workers", count, 1)), threading.Event()
        try:
            yield JobPool(executor, threads, stop)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            stop.set()
            executor.shutdown()
        return
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield JobPool(client.get_executor(pure=False), threads, None)
