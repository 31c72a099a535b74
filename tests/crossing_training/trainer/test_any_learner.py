"""`pqn` and a user's function give ordinary run folders, which every command takes."""

import csv
import json
import signal
import subprocess
import textwrap

import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, resume, train
from crossing_training.runs.checkpoints import read_checkpoint
from crossing_training.runs.folder import RunFolder
from crossing_training.runs.loop import start_trainer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.helpers import CROSSING, LEVELS, ROOT, python, wait_until

QUICK = {"validations": 2, "validation_episodes": 20}
FILES = {"run.json", "recipe.toml", "policy.json", "best", "progress.csv", "tensorboard"}
FILES |= {"curve.png", "agent.gif", "result.json"}
MINE = """
import gymnasium
from part import action_for

def learn(env_id, steps, gamma, seed, action=2, view_radius="the function's own"):
    assert (steps, gamma) == (100, 0.5)
    envs = gymnasium.make_vec(env_id, 1, "async", vector_kwargs={"context": "spawn"})
    (options,) = envs.get_attr("options")
    envs.close()
    assert (options["lookahead"], options["slip"], len(options["levels"])) == (1, 0.01, 1)
    yield 50, lambda observation: 1
    yield 100, lambda observation: action_for(observation, action)
"""
PART = """
def action_for(observation, action):
    assert (observation.shape, observation.dtype) == ((3 * 7 * 7,), "float32")
    return action
"""


def names_in(run):
    return {path.name for path in run.glob("[!.]*")}


def result_of(run):
    return json.loads((run / "result.json").read_text())["results"][0]


def check_every_command_takes(crossing, run, env, *flags):
    for command, *words in [
        ("bench", "--episodes", 3),
        ("watch", "--gif", "agent.gif"),
        ("play", "--html", "game.html"),
        ("dataset", "--episodes", 2, "--out", "datasets", "--id", "mine-v0"),
    ]:
        if flags:
            status, _, error = crossing(command, env, "--policy", run, *words)
            assert (status, "--allow-pickle" in error) == (2, True)
        status, _, error = crossing(command, env, "--policy", run, *words, *flags)
        assert status == 0, error


def test_pqn_learns_without_sb3_and_its_folder_holds_no_pickle(crossing, tmp_path):
    code = """
import sys
from crossing_training import evaluate, train
run = train("easy", algo="pqn", out="run", steps=8000, settings={"view_radius": 3})
evaluate(run, "easy", episodes=3)
print(sorted({"stable_baselines3", "torch._dynamo", "scipy.stats"} & set(sys.modules)))
"""
    assert python(code, cwd=tmp_path) == "[]\n"
    run = tmp_path / "run"
    assert names_in(run) == FILES | {"weights.npz", "model.zip"}
    assert result_of(run)["win_rate"] > 0.85
    assert result_of(run)["win_rate"] == evaluate(run, "easy").results[0].figures["win_rate"]
    with (run / "progress.csv").open() as file:
        *_, last = csv.DictReader(file)
    assert 0.3 < float(last["train_win_rate"]) <= 1
    assert float(last["train_regret"]) > 0
    check_every_command_takes(crossing, run, "easy")


def test_pqn_survives_a_kill_and_resumes_with_its_optimiser(tmp_path):
    run = RunFolder(tmp_path / "run")
    words = ["train", "easy", "--algo", "pqn", "--out", run.path, "--steps", "40000"]
    words += ["--set", "validations=100", "--set", "validation_episodes=5", "-e", "view_radius=2"]
    with subprocess.Popen([*CROSSING, *words]) as process:
        wait_until(lambda: len(run.curve_points()) > 2 or process.poll() is not None)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    kept = read_checkpoint(run.checkpoint).rows
    resume(run.path)
    state = read_checkpoint(run.checkpoint, trainer := start_trainer(run.settings()))
    assert (state.times_resumed, state.rows[: len(kept)]) == (1, kept)
    assert 40_000 <= trainer.steps < 40_000 + 256
    # Each rollout has at most 256 real steps, and two updates.
    assert trainer._optimiser.state["state_steps"][0] >= 2 * 40_000 / 256
    assert result_of(run.path)["win_rate"] > 0.8


def test_pqn_follows_a_curriculum_and_replays_levels(tmp_path):
    def pqn_on(**settings):
        run = train(
            "easy",
            algo="pqn",
            out=tmp_path / str(len(settings)),
            steps=1,
            settings=QUICK | settings,
        )
        trainer = start_trainer(RunFolder(run).settings())
        return trainer, trainer._envs.unwrapped

    trainer, envs = pqn_on(curriculum=[{"preset": "medium", "until": 0.5}])
    vars(trainer.recipe)["steps"] = 2000
    widths = {
        steps > 1300: envs.options["preset"].width
        for steps, _ in trainer
        if not 900 < steps <= 1300
    }
    assert widths == {False: 9, True: 7}

    trainer, envs = pqn_on(num_levels=4, level_replay="regret")
    vars(trainer.recipe)["steps"] = 2000
    list(trainer)
    assert envs._settings.playlist.weight_totals.tolist() != pytest.approx([0.25, 0.5, 0.75, 1])
    with pytest.raises(ValueError, match="needs advantages"):
        pqn_on(num_levels=4, level_replay="value-loss", slip=0)


def test_a_function_gets_the_runs_options_in_its_workers_and_its_agent_is_kept(crossing, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/mine.py").write_text(MINE)
    (tmp_path / "code/part.py").write_text(PART)
    level = LEVELS / "first_road.txt"
    words = ["--algo", "code/mine.py:learn", "--steps", 100, "--set", "gamma=0.5"]
    words += ["-e", "slip=0.01", "--set", "lookahead=1", "--set", "view_radius=9"]
    status, _, error = crossing("train", level, *words, "--set", "action=0", "--out", "run")
    assert status == 0, error
    run = tmp_path / "run"
    assert names_in(run) == FILES | {"policy.pickle"}
    assert [steps for steps, _ in RunFolder(run).curve_points()] == [50, 100]
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("validation/win_rate")] == [50, 100]
    status, _, error = crossing("train", "--resume", run)
    assert (status, "ran there as a function" in error) == (2, True)

    status, out, error = crossing("sweep", level, *words, "--seeds", 0, "--grid", "action=0,1")
    assert (status, "chosen" in out) == (0, True), error
    for name in ("mine.py", "part.py"):
        (tmp_path / "code" / name).unlink()
    code = "import numpy, crossing_agents as a; p = a.load_policy('run', allow_pickle=True)\n"
    assert python(code + "print(p.predict(numpy.zeros(147, 'f'))[0])", cwd=tmp_path) == "0\n"
    check_every_command_takes(crossing, run, "easy", "--allow-pickle")


def test_an_agent_that_cannot_be_pickled_keeps_its_scores_and_says_so(tmp_path):
    def learn(env_id, steps, gamma, seed):
        actions = (0 for _ in iter(int, 1))
        return lambda observation: next(actions)

    with pytest.warns(UserWarning, match="has its scores, but no agent: it cannot be pickled"):
        run = train("easy", algo=learn, out=tmp_path, settings=QUICK)
    assert result_of(run)["win_rate"] == 0
    with pytest.raises(ValueError, match="holds scores, but no agent"):
        load_policy(run, allow_pickle=True)


def test_a_function_that_fails_is_named_with_its_line(crossing, tmp_path):
    (tmp_path / "mine.py").write_text("def learn(env_id, steps, gamma, seed):\n    exit(0)")
    status, _, error = crossing("train", "easy", "--algo", "mine.py:learn")
    assert (status, "mine.py:learn failed: SystemExit" in error) == (1, True)
    status, _, error = crossing("train", "easy", "--algo", "mine.py:learn", "--set", "rate=1")
    assert (status, "cannot take these settings" in error) == (2, True)


def test_the_built_in_table_learns_the_tabular_level(tmp_path):
    settings = QUICK | {"n_envs": 16}
    run = train("tabular", algo="q-learning", out=tmp_path, steps=30_000, settings=settings)
    assert result_of(run)["win_rate"] == 1


def test_a_closing_test_on_the_levels_that_it_trained_on_is_marked(crossing, tmp_path):
    words = ["train", "easy", "--algo", "pqn", "--steps", 256, "--out", "run", "-e", "split=test"]
    assert "on its own training levels" in crossing(*words)[1]
    assert result_of(tmp_path / "run")["trained_on_split"] is True


GAME = """
import gymnasium
import numpy as np
from crossing_env import generate_level

def make_game(rng):
    return generate_level("easy", int(rng.integers(1000))).new_game()

def place(result, game):
    return np.array([result.player.row, result.player.column], np.float32)

gymnasium.register("Planes-v0", "crossing_env:GameEnv", kwargs={"make_game": make_game})
own = {"observe": place, "observation_space": gymnasium.spaces.Box(0, 9, (2,))}
gymnasium.register("Place-v0", "crossing_env:GameEnv", kwargs={"make_game": make_game, **own})
"""


@pytest.mark.slow
def test_a_registered_game_trains_with_every_kind_of_learner(tmp_path):
    (tmp_path / "my_game.py").write_text(textwrap.dedent(GAME))
    copy = f"copy={ROOT}/training/crossing_training/learners/pqn.py:learn"
    words = ["sweep", "my_game:Planes-v0", "my_game:Place-v0", "--seeds", "0", "--steps", "2048"]
    words += ["--algo", "pqn", "--algo", "ppo", "--algo", copy, "--set", "validations=1"]
    words += ["-e", "max_steps=12", "--out", "out"]

    def crossing(*words):
        return subprocess.run([*CROSSING, *words], cwd=tmp_path, capture_output=True, text=True)

    assert "6 of 6 runs are finished" in (done := crossing(*words)).stdout, done.stderr
    kinds = [
        json.loads((tmp_path / f"out/{game}/pqn/seed-0/policy.json").read_text())["network"]["kind"]
        for game in ("planes-v0", "place-v0")
    ]
    assert kinds == ["planner", "mlp"]
    done = crossing("bench", "my_game:Place-v0", "--policy", "out", "--allow-pickle")
    assert all(f"out/{name}" in done.stdout for name in ("pqn", "ppo", "copy")), done.stderr
    done = crossing("train", "--resume", "out/place-v0/ppo/seed-0", "--steps", "2049")
    assert "no exact regret" in done.stdout, done.stderr
    (tmp_path / "my_game.py").write_text(GAME.replace("easy", "medium"))
    assert "differs in the file my_game.py" in crossing(*words).stderr
