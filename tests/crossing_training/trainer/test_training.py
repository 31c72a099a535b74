import csv
import json
import resource
import shlex
import shutil
import signal
import subprocess
import zipfile

import numpy as np
import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, resume, train
from crossing_training.learners.sb3.vec_env import CrossingVecEnv
from crossing_training.runs.checkpoints import read_checkpoint
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.loop import start_trainer
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.helpers import CROSSING, LEVELS, SMALL_RUN, wait_until


def rows_of(run):
    path = run / "progress.csv"
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def weights_of(run):
    return {name: array.tolist() for name, array in load_policy(run).weights().items()}


def test_what_a_run_folder_holds(trained_run):
    stored = json.loads((trained_run / "run.json").read_text())
    assert (stored["format"], stored["env"], stored["engine"]) == (
        1,
        "Crossing/Easy-v0",
        "compiled",
    )
    assert {"torch", "gymnasium", "crossing-env"} <= stored["versions"].keys()
    rows = rows_of(trained_run)
    assert len(rows) == 4
    events = EventAccumulator(str(trained_run / "tensorboard")).Reload()
    for tag in ("win_rate", "regret"):
        logged = [event.value for event in events.Scalars(f"validation/{tag}")]
        assert logged == pytest.approx([float(row[f"validation_{tag}"]) for row in rows])
    best = evaluate(trained_run / "best", "easy", split="validation", episodes=50).results[0]
    assert best.figures["mean_regret"] == pytest.approx(
        min(float(row["validation_regret"]) for row in rows), abs=1e-6
    )
    closing = json.loads((trained_run / "result.json").read_text())["results"][0]
    assert closing["win_rate"] == evaluate(trained_run, "easy").results[0].figures["win_rate"]
    assert Image.open(trained_run / "agent.gif").n_frames > 5
    assert Image.open(trained_run / "curve.png").width > 400


@pytest.mark.parametrize("algo", ["ppo", "pqn"])
def test_one_seed_gives_one_set_of_weights_on_either_engine(algo, tmp_path):
    def trained(name, **options):
        options["algo"] = algo
        return weights_of(
            train("classic", out=tmp_path / name, steps=1000, settings=SMALL_RUN, **options)
        )

    assert trained("a", seed=1) == trained("b", seed=1, engine="model") != trained("c", seed=2)


def test_neighbouring_seeds_and_resumed_runs_meet_other_levels(trained_run):
    from dataclasses import replace

    def first_levels(seed, times_resumed):
        settings = replace(RunFolder(trained_run).settings(), seed=seed)
        venv = start_trainer(settings, times_resumed).model.env
        venv.reset()
        return {info["level"] for info in venv.reset_infos}

    assert len(first_levels(0, 0) | first_levels(1, 0) | first_levels(0, 1)) == 3 * 32


def test_the_curriculum_goes_through_its_presets(tmp_path, monkeypatch):
    widths, step = [], CrossingVecEnv.step_wait

    def noting(venv):
        widths.append(venv.options["preset"].width)
        return step(venv)

    monkeypatch.setattr(CrossingVecEnv, "step_wait", noting)
    stages = [{"preset": "medium", "until": 0.25}, {"preset": {"width": 8}, "until": 0.5}]
    train(
        "easy", out=tmp_path, steps=2048, settings=SMALL_RUN | {"curriculum": stages, "n_steps": 16}
    )
    assert widths == [9] * 16 + [8] * 16 + [7] * 32


@pytest.mark.parametrize(
    "obs_type", ["board", "state", pytest.param("rgb", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(("algo", "own"), [("ppo", {"batch_size": 64}), ("pqn", {})])
def test_other_observations_train_on_own_levels_that_travel_with_the_run(
    obs_type, algo, own, tmp_path
):
    level = shutil.copy(LEVELS / "first_road.txt", tmp_path)
    settings = {"n_envs": 4, "validations": 1, "validation_episodes": 2, "obs_type": obs_type}
    run = train(level, algo=algo, out=tmp_path / "run", steps=64, settings=settings | own)
    (tmp_path / "first_road.txt").unlink()
    moved = resume(run.rename(tmp_path / "moved"), steps=128)
    assert [int(row["steps"]) // 64 for row in rows_of(moved)] == [1, 2]
    assert (
        evaluate(moved, LEVELS / "first_road.txt", episodes=2, diagnose=True).results[0].error
        is None
    )


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_resuming_restores_the_optimiser_and_the_replay_buffer(dtype, tmp_path):
    settings = SMALL_RUN | {"dtype": dtype, "learning_starts": 64, "buffer_size": 3200}
    run = RunFolder(train("classic", algo="dqn", out=tmp_path, steps=640, settings=settings))

    def restored():
        read_checkpoint(run.checkpoint, trainer := start_trainer(run.settings()))
        model = trainer.model
        updates = next(iter(model.policy.optimizer.state.values()))["step"].item()
        return model, updates

    before, updates = restored()
    resume(run.path, steps=1280)
    after, later_updates = restored()
    assert (before.replay_buffer.pos, after.replay_buffer.pos, after.num_timesteps) == (
        20,
        40,
        1280,
    )
    assert later_updates == updates + 20 > 20
    assert before.replay_buffer.observations[:20].any()
    for name in ("observations", "next_observations", "actions", "rewards"):
        np.testing.assert_array_equal(
            *(getattr(one.replay_buffer, name)[:20] for one in (before, after))
        )
    assert read_checkpoint(run.checkpoint).times_resumed == 1


def test_resuming_never_reads_sb3s_pickles(trained_run, tmp_path):
    run = shutil.copytree(trained_run, tmp_path / "run")
    with (
        zipfile.ZipFile(trained_run / "model.zip") as whole,
        zipfile.ZipFile(run / "model.zip", "w") as cut,
    ):
        for name in set(whole.namelist()) - {"data"}:
            cut.writestr(name, whole.read(name))
    assert int(rows_of(resume(run, steps=31_000))[-1]["steps"]) >= 31_000


def start(*words, **options):
    return subprocess.Popen(
        [*CROSSING, "train", *map(str, words)], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.slow
def test_a_run_survives_ctrl_c_sigterm_a_full_disk_and_sigkill(tmp_path):
    run = tmp_path / "my run; $HOME"
    settings = SMALL_RUN | {"validations": 60, "validation_episodes": 5, "learning_rate": 0.01}
    words = [
        "easy",
        "--out",
        run,
        "--steps",
        30_720,
        *(f"--set={key}={value}" for key, value in settings.items()),
    ]

    def once_under_way(process):
        known = len(rows_of(run))
        wait_until(lambda: len(rows_of(run)) >= known + 2 or process.poll() is not None)
        return process

    for number in (signal.SIGINT, signal.SIGTERM):
        process = once_under_way(start(*words))
        with pytest.raises(ValueError, match="another process"):
            resume(run)
        process.send_signal(number)
        command = shlex.split(process.communicate()[1].rpartition("To carry on: ")[2])
        assert (process.returncode, command) == (
            128 + number,
            ["crossing", "train", "--resume", str(run)],
        )
        words = command[2:]

    # A limit on file size fails a write half-way, as a full disk does.
    whole = (run / "model.zip").read_bytes()
    process = start(
        *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2,) * 2)
    )
    error = process.communicate()[1].splitlines()[-1]
    assert (process.returncode, (run / "model.zip").read_bytes()) == (1, whole)
    assert "The last checkpoint is whole" in error

    process = once_under_way(start(*words))
    while not list(run.glob(".*.partial")) and process.poll() is None:
        pass  # A write is over in a moment, and the kill should fall inside one.
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL

    kept = read_checkpoint(run / "model.zip").rows
    rows = rows_of(resume(run))
    steps = [int(row["steps"]) for row in rows]
    assert steps[: len(kept)] == [row["steps"] for row in kept]
    assert steps == sorted(set(steps))
    assert steps[-1] >= 30_720
    # A row written straight after one of the four restarts has no update to give a rate for.
    rated = [row for row in rows[:-1] if row["learning_rate"]]
    assert len(rated) >= len(rows[:-1]) - 4
    assert [float(row["learning_rate"]) for row in rated] == pytest.approx(
        [0.01 * (1 - int(row["steps"]) / 30_720) for row in rated]
    )
    assert read_checkpoint(run / "model.zip").times_resumed == 3


@pytest.mark.slow
def test_sigkill_at_many_moments(tmp_path):
    import time

    run, rng = tmp_path / "run", np.random.default_rng(0)
    settings = SMALL_RUN | {"validations": 10**6, "validation_episodes": 1}
    words = [
        "easy",
        "--algo",
        "dqn",
        "--out",
        run,
        *(f"--set={key}={value}" for key, value in settings.items()),
    ]
    for _ in range(12):
        process, known = start(*words), len(rows_of(run))
        wait_until(lambda known=known: len(rows_of(run)) > known + 1)
        time.sleep(rng.random() * 0.3)
        process.kill()
        process.communicate()
        read_checkpoint(run / "model.zip", start_trainer(RunFolder(run).settings()))
        assert weights_of(run)
        words = ["--resume", run]


def test_a_network_on_state_numbers_refuses_another_level(tmp_path):
    run = train("tabular", out=tmp_path, steps=64, settings={"n_envs": 16, "validations": 1})
    assert evaluate(run, "tabular", episodes=1).results[0].error is None
    assert "another level" in evaluate(run, LEVELS / "first_road.txt", episodes=1).results[0].error
