import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, sweep, train
from crossing_training.runs.checkpoints import read_checkpoint
from crossing_training.runs.folder import RunFolder
from distributed import Client

from tests.helpers import CROSSING, LEVELS, SMALL_RUN, hear_ctrl_c, wait_until

TINY = {"steps": 512, "settings": SMALL_RUN | {"validations": 1}}


def weights_of(run):
    return {name: array.tolist() for name, array in load_policy(run).weights().items()}


@pytest.mark.slow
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
    with pytest.raises(ValueError, match="seed-0 differs in its settings"):
        sweep(["classic"], out, seeds=[0], **TINY | {"steps": 600})
    (runs[0] / "result.json").unlink()  # As when a run was lengthened, and then interrupted.
    with pytest.raises(ValueError, match="seed-0 differs in its settings"):
        sweep(["classic"], out, seeds=[0], **TINY | {"steps": 600})
    with pytest.raises(ValueError, match="no sweep folder"):
        sweep(["classic"], tmp_path, **TINY)


@pytest.mark.slow
def test_runs_on_own_levels_are_not_taken_for_runs_on_medium(tmp_path):
    level = LEVELS / "first_road.txt"
    assert sweep([level], tmp_path, seeds=[0], **TINY) == {tmp_path / "levels/ppo/seed-0": None}
    assert len(evaluate(tmp_path, level, episodes=1).results[0].runs) == 1
    with pytest.raises(ValueError, match="no finished run on Crossing/Medium-v0"):
        evaluate(tmp_path, "medium")


@pytest.mark.slow
def test_unlike_runs_are_not_pooled_and_a_users_random_py_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random.py").write_text("raise ImportError('the wrong random')")
    settings = {"n_envs": 32, "validations": 1, "validation_episodes": 5}
    how = {"steps": 512, "settings": settings}
    first = sweep(["classic"], "out", seeds=[0], env_options={"view_radius": 1}, **how)
    second = sweep(["classic"], "out", seeds=[1], env_options={"view_radius": 2}, **how)
    assert [*first.values(), *second.values()] == [None, None]
    results = evaluate("out", "classic", episodes=5).results
    assert [(one.policy, len(one.runs)) for one in results] == [
        ("out/ppo (view_radius=1, lookahead=1)", 1),
        ("out/ppo (view_radius=2, lookahead=2)", 1),
    ]


LONG = (
    "classic",
    "--seeds=0",
    "--steps=20000",
    "--set=validation_episodes=5",
    "-e",
    "view_radius=2",
)


@contextmanager
def interruptible(command):
    """A process that Ctrl-C must end by the time the block is left."""
    process = subprocess.Popen(command, preexec_fn=hear_ctrl_c)
    try:
        yield process
        assert process.wait(120) == 130
    finally:
        process.kill()


@pytest.mark.slow
def test_an_interrupted_sweep_resumes_its_run(tmp_path):
    run = tmp_path / "classic/ppo/seed-0"
    command = [*CROSSING, "sweep", *LONG, "--out", tmp_path]
    with interruptible(command) as process:
        wait_until(lambda: len(RunFolder(run).curve_points()) > 0 or process.poll() is not None)
        process.send_signal(signal.SIGINT)
    stopped = read_checkpoint(run / "model.zip")
    subprocess.run(command, check=True)
    finished = read_checkpoint(run / "model.zip")
    assert (finished.times_resumed, finished.rows[0]) == (1, stopped.rows[0])


def job_of(worker):
    children = psutil.Process(worker.pid).children()
    return [child for child in children if "crossing_training" in " ".join(child.cmdline())]


def test_ctrl_c_stops_the_runs_on_a_cluster(cluster, tmp_path):
    address, workers = cluster
    command = [*CROSSING, "sweep", "classic", "--seeds", "0", "--steps", "1000000000"]
    with interruptible([*command, "--out", tmp_path / "out", "--scheduler", address]) as process:
        (job,) = wait_until(lambda: job_of(workers[0]) + job_of(workers[1]))
        process.send_signal(signal.SIGINT)
    wait_until(lambda: not job.is_running(), 60)
    assert [worker.poll() for worker in workers] == [None, None]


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


@pytest.mark.slow
def test_a_sweep_on_a_cluster_survives_a_killed_worker(cluster, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    address, workers = cluster
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            sweep, ["classic"], tmp_path / "out", seeds=[0, 1], scheduler=address, **TINY
        )
        (job,) = wait_until(lambda: job_of(workers[0]))
        assert job.environ()["OMP_NUM_THREADS"] == job.environ()["MKL_NUM_THREADS"] == "1"
        workers[0].kill()
        assert list(running.result(timeout=240).values()) == [None, None]
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE
    assert len(evaluate(tmp_path / "out", "classic", episodes=5).results[0].runs) == 2


def test_a_grid_is_decided_on_validation(crossing, tmp_path):
    words = [
        "sweep",
        "classic",
        "--seeds",
        0,
        "--steps",
        4096,
        "--out",
        "out",
        "--set",
        "n_envs=32",
    ]
    status, output, _ = crossing(*words, "--set", "validations=1", "--grid", "learning_rate=0,1e-2")
    assert status == 0
    assert [line.split()[2] for line in output.splitlines() if "chosen" in line] == [
        "learning_rate=0.01"
    ]
    (result,) = evaluate("out", "classic", episodes=5).results
    assert (result.policy, result.figures["win_rate"]) == ("out/ppo tuned", 1)

    log = tmp_path / "out/classic/ppo/learning_rate=0/seed-0/progress.csv"
    log.write_text("steps,validation_win_rate,validation_regret\n7,1,-1\n")
    assert evaluate("out", "classic", episodes=5).results[0].curves == [[(7, 1)]]
    assert "cannot vary the game" in crossing(*words, "--grid", "slip=0,0.1")[2]
