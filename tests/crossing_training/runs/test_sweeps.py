import json
import shutil
import subprocess
import sys

import psutil
import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, sweep, train
from distributed import Client

from tests.helpers import LEVELS, SMALL_RUN, wait_until

TINY = {"steps": 512, "settings": SMALL_RUN | {"validations": 1}}


def weights_of(run):
    return {name: array.tolist() for name, array in load_policy(run).weights().items()}


def test_a_local_sweep_loses_no_run_to_another_and_skips_finished_ones(tmp_path):
    out, runs = (
        tmp_path / "sweep",
        [tmp_path / f"sweep/classic/ppo/seed-{seed}" for seed in (0, 1, 2)],
    )
    out.mkdir()
    (out / "sweep.json").write_text('{"format": 1, "runs": []}')
    runs[1].parent.mkdir(parents=True)
    runs[1].write_text("a file where the run's folder should be")
    outcomes = sweep(["classic"], out, seeds=[0, 1, 2], workers=2, **TINY)
    assert [outcomes[run] is None for run in runs] == [True, False, True]
    with pytest.warns(UserWarning, match="left out: ppo seed 1"):
        result = evaluate(out, "classic", episodes=5).results[0]
    assert (result.policy, len(result.runs), len(result.curves)) == ("sweep/ppo", 2, 2)

    written = (runs[0] / "model.zip").stat().st_mtime_ns
    runs[1].unlink()
    shutil.copytree(train("classic", seed=1, out=tmp_path / "alone", **TINY), runs[1])
    assert sweep(["classic"], out, seeds=[0, 1, 2], **TINY) == dict.fromkeys(runs)
    assert (runs[0] / "model.zip").stat().st_mtime_ns == written
    assert weights_of(runs[2]) == weights_of(
        train("classic", seed=2, out=tmp_path / "again", **TINY)
    )
    with pytest.raises(ValueError, match="other settings"):
        sweep(["classic"], out, seeds=[0], **TINY | {"steps": 600})
    (runs[0] / "result.json").unlink()  # As when a run was lengthened, and then interrupted.
    with pytest.raises(ValueError, match="other settings"):
        sweep(["classic"], out, seeds=[0], **TINY | {"steps": 600})
    with pytest.raises(ValueError, match="no sweep folder"):
        sweep(["classic"], tmp_path, **TINY)


def test_runs_on_own_levels_are_not_taken_for_runs_on_medium(tmp_path):
    level = LEVELS / "first_road.txt"
    assert sweep([level], tmp_path, seeds=[0], **TINY) == {tmp_path / "levels/ppo/seed-0": None}
    assert len(evaluate(tmp_path, level, episodes=1).results[0].runs) == 1
    with pytest.raises(ValueError, match="no finished run on Crossing/Medium-v0"):
        evaluate(tmp_path, "medium")


def test_a_run_that_crashes_is_reported():
    from crossing_training.runs.job import run_job

    with pytest.raises(RuntimeError, match=r"status 1: .*damaged"):
        run_job({"format": 1, "recipe": {"threads": 1}})


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on 127.0.0.1, each with a folder of its own."""

    def launch(name, *words):
        (tmp_path / name).mkdir(exist_ok=True)
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += [
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            tmp_path / "scheduler.json",
        ]
        return subprocess.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL)

    processes = [launch("scheduler", "scheduler", "--port", "0")]
    try:
        processes += [launch(name, "worker", "--nthreads", "1", "--no-nanny") for name in "ab"]
        with Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_sweep_on_a_cluster_survives_a_killed_worker(cluster, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    address, workers = cluster
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            sweep, ["classic"], tmp_path / "out", seeds=[0, 1], scheduler=address, **TINY
        )
        victim = psutil.Process(workers[0].pid)
        (job,) = wait_until(
            lambda: [
                child
                for child in victim.children()
                if "crossing_training.runs.job" in child.cmdline()
            ]
        )
        assert job.environ()["OMP_NUM_THREADS"] == job.environ()["MKL_NUM_THREADS"] == "1"
        workers[0].kill()
        assert list(running.result(timeout=240).values()) == [None, None]
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE
    assert len(evaluate(tmp_path / "out", "classic", episodes=5).results[0].runs) == 2
