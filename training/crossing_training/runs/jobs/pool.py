"""Many jobs at once, where one that fails loses no other."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossing_env._support import validation as check
from crossing_env._support.extras import require_extra
from crossing_env._support.writing import replacing
from crossing_training.runs.jobs.imports import own_folders, search_path
from crossing_training.runs.jobs.launch import JobProcess, run_on_worker

_CONNECT_SECONDS = 10
_LAST_FILE = "result.json"
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroups 2 and 1


def store_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a worker's files into a folder. `result.json` goes last: it marks a job finished."""
    for name in sorted(files, key=lambda name: name == _LAST_FILE):
        target = (folder / name).resolve()
        if not target.is_relative_to(folder.resolve()):
            raise ValueError(f"the worker sent a file from outside its folder: {name}")
        with replacing(target) as file:
            file.write(files[name])


def usable_cores(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or fewer under a container's quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            quota, period = " ".join((groups / name).read_text() for name in names).split()
            if int(quota) > 0:
                return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


@dataclass(frozen=True)
class JobPool:
    """This machine's cores, or a cluster. Get one from `job_pool`."""

    executor: Executor
    threads: int
    stop: threading.Event | None
    """What stops local jobs. None on a cluster."""
    idle: list[JobProcess] = field(default_factory=list)

    def run(
        self,
        target: str,
        jobs: Mapping[Path, dict[str, Any]],
        store: Callable[[Path, Mapping[str, bytes]], None] = store_files,
        *,
        foreign: bool = False,
        time_limit: float | None = None,
        prepare: str | None = None,
    ) -> Iterator[tuple[Path, str | None]]:
        """Call `target(folder, settings)` for each job, and yield (folder, why it failed or None).

        `target` is `module:function`, and the settings are JSON. A local job works in its own
        folder, which may not exist yet. On a cluster it works in an empty one, and `store` is
        given its files.

        A `foreign` job runs a user's code. It imports what this process would, and is killed where
        another would be asked to stop. `time_limit` is in seconds, for each job.

        On Linux, `prepare(settings)` is called first in a process that lasts, and the job is a fork
        of it. What it loads is then loaded only once. It must start no thread.
        """
        pending = {}
        for folder, settings in jobs.items():
            order = {"target": target, "settings": settings, "threads": self.threads}
            order |= {"foreign": foreign, "time_limit": time_limit}
            if self.stop is None:
                order["search_path"] = own_folders()
                pending[self.executor.submit(run_on_worker, order)] = folder
            else:
                order["folder"] = str(folder.absolute())
                order["prepare"] = prepare if sys.platform == "linux" else None
                job: Any = self.executor.submit(self._run_here, order, self.stop)
                pending[job] = folder
        for done in as_completed(pending):
            folder, failure = pending.pop(done), None
            try:
                if (files := done.result()) is not None:
                    store(folder, files)
            except Exception as error:
                failure = " ".join(str(error).split()) or type(error).__name__
            yield folder, failure

    def _run_here(self, order: dict[str, Any], stop: threading.Event) -> None:
        try:
            process = self.idle.pop()
        except IndexError:
            process = JobProcess(self.threads, search_path() if order["foreign"] else ())
        try:
            process.run(order, stop.is_set)
        finally:
            if process.ready:
                self.idle.append(process)
            else:
                process.close()


@contextmanager
def job_pool(scheduler: str | None, workers: int | None, threads: int = 1) -> Iterator[JobPool]:
    """A pool for jobs of this many threads each. Leaving it stops those that are still running."""
    if scheduler is None:
        count = max(1, usable_cores() // threads) if workers is None else workers
        executor, stop = ThreadPoolExecutor(check.integer("workers", count, 1)), threading.Event()
        pool = JobPool(executor, threads, stop)
        try:
            yield pool
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            stop.set()
            executor.shutdown()
            for process in pool.idle:
                process.close()
        return
    require_extra("cluster", "a scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield JobPool(client.get_executor(pure=False), threads, None)
