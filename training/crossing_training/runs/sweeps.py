"""Training environments x algorithms x seeds, on this machine or on a Dask cluster."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crossing_env import _validation as check
from crossing_env._extras import require_extra
from crossing_env._files import replacing
from crossing_training.progress import progress as show_progress
from crossing_training.runs.folder import RunFolder, holds_anything, locked
from crossing_training.runs.job import end_jobs, run_job
from crossing_training.runs.settings import RunSettings
from crossing_training.runs.sweep_folder import SweepFolder
from crossing_training.runs.training import PathLike, run_settings

_CONNECT_SECONDS = 10


def sweep(
    envs: Sequence[str],
    out: PathLike,
    *,
    algos: Sequence[str] = (),
    seeds: Sequence[int] = (0, 1, 2),
    steps: int | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    env_options: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[Path, str | None]:
    """Train every combination that `out` does not hold already, as `crossing sweep` does.

    Returns each run's folder, with None if it is finished, or else why it failed. `workers` is the
    runs at once on this machine; with `scheduler`, the cluster's threads decide that.
    """
    folder, plans = SweepFolder(out), dict[Path, RunSettings]()
    names: list[Any] = [[one] if isinstance(one, str) else one for one in (envs, algos)]
    for env, algo, seed in itertools.product(names[0], names[1] or [None], seeds):
        plan = run_settings(env, algo, seed, steps, "compiled", recipe, settings, env_options)
        if plans.setdefault(folder.run(plan).path, plan) != plan:
            raise ValueError(
                f"two different runs would share {folder.run(plan).path}: use two sweeps"
            )
    if not plans:
        raise ValueError("a sweep needs at least one environment and one seed")
    if holds_anything(folder.path) and not folder.manifest.exists():
        raise ValueError(
            f"{folder.path} is not empty, and is no sweep folder: choose another --out"
        )

    outcomes: dict[Path, str | None] = dict.fromkeys(plans)
    threads = max(plan.recipe.threads for plan in plans.values())
    with _executor(scheduler, workers, threads) as executor, locked(folder.path):
        pending = [path for path, plan in plans.items() if overwrite or not _is_done(path, plan)]
        with show_progress("Sweep", len(pending), shown=progress) as advance:
            folder.plan(plans.values())
            jobs = {executor.submit(run_job, plans[path].to_json()): path for path in pending}
            for done, job in enumerate(as_completed(jobs), start=1):
                path = jobs.pop(job)
                try:
                    _store(RunFolder(path), plans[path], job.result())
                except Exception as error:
                    outcomes[path] = " ".join(str(error).split()) or type(error).__name__
                advance(done, f"{str(path)!r} {'failed' if outcomes[path] else 'finished'}")
    return outcomes


def _is_done(path: Path, plan: RunSettings) -> bool:
    run = RunFolder(path)
    if not run.settings_file.exists():
        return False
    if run.settings() != plan:
        raise ValueError(
            f"{path} was trained with other settings: pass --overwrite, or another --out"
        )
    return run.result_file.exists()


def _store(run: RunFolder, plan: RunSettings, files: Mapping[str, bytes]) -> None:
    with locked(run.path):
        run.begin(plan, overwrite=True)
        # The result goes last, since it is what marks a run as finished.
        for name in sorted(files, key=lambda name: name == run.result_file.name):
            target = (run.path / name).resolve()
            if not target.is_relative_to(run.path.resolve()):
                raise ValueError(f"the worker sent a file from outside its run folder: {name}")
            with replacing(target) as file:
                file.write(files[name])


@contextmanager
def _executor(scheduler: str | None, workers: int | None, threads: int) -> Iterator[Executor]:
    if scheduler is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        count = max(1, (cores or 1) // threads) if workers is None else workers
        pool = ThreadPoolExecutor(check.integer("workers", count, 1))
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            end_jobs()
            raise
        finally:
            pool.shutdown()
        return
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
