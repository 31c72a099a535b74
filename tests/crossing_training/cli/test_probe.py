import csv
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from crossing_training import PROBES

from tests.helpers import CROSSING, hear_ctrl_c, wait_until

LEARNERS = """
import ctypes, os, pathlib, time
import gymnasium
from crossing_training.learners.tabular import learn_table

def lazy(env_id, steps, gamma, seed):
    print("chatter")
    ctypes.CDLL(None).printf(b"from C\\n")
    os.chdir("logs" if os.path.isdir("logs") else ".")
    return lambda observation: 0

def broken(env_id, steps, gamma, seed):
    raise RuntimeError("no\\x1b[2Jidea")

def quits(env_id, steps, gamma, seed):
    os._exit(0)

def hangs(env_id, steps, gamma, seed):
    if "Credit" in env_id:
        pathlib.Path("pid").write_text(str(os.getpid()))
        time.sleep(600)
    return learn_table(env_id, steps, gamma, seed)

class Mine(gymnasium.Wrapper):
    pass

def with_workers(env_id, steps, gamma, seed):
    make = lambda: Mine(gymnasium.make(env_id))
    envs = gymnasium.vector.AsyncVectorEnv([make], context="forkserver")
    envs.reset(seed=seed)
    envs.close()
    return learn_table(env_id, steps, gamma, seed)

def with_sb3s_workers(env_id, steps, gamma, seed):
    from stable_baselines3.common.vec_env import SubprocVecEnv
    venv = SubprocVecEnv([lambda: Mine(gymnasium.make(env_id))])
    venv.reset()
    venv.close()
    return learn_table(env_id, steps, gamma, seed)

def short(env):
    pass
"""


@pytest.fixture
def crossing(crossing):
    Path("mine.py").write_text(LEARNERS)
    return crossing


def test_a_right_learner_exits_with_0_and_writes_json(crossing):
    words = "--only timeouts --only rewards --seeds 0-1 --steps-scale 0.5 --json out.json"
    status, printed, said = crossing("probe", "q-learning", *words.split())
    stored = json.loads(Path("out.json").read_text())
    assert (status, stored["format"], stored["passed"], stored["suspects"]) == (0, 1, True, [])
    assert [(one["name"], one["verdict"]) for one in stored["probes"]] == [
        ("rewards", "pass"),
        ("timeouts", "pass"),
    ]
    runs = stored["probes"][1]["runs"]
    assert [(run["seed"], run["steps"]) for run in runs] == [(0, 1500), (1, 1500)]
    assert "Every probe passed." in printed
    assert "rewards: pass" in said


def test_a_learners_printing_and_folder_leave_the_outputs_alone(crossing):
    Path("logs").mkdir()
    Path("logs/table.md").write_text("unrelated")
    words = "mine.py:lazy --only rewards --json - --table table.md --overwrite"
    status, printed, said = crossing("probe", *words.split())
    assert (status, json.loads(printed)["suspects"]) == (1, ["rewards"])
    assert all(words in said for words in ("chatter", "from C", "Suspects: rewards"))
    assert "inconclusive" in Path("table.md").read_text()
    assert Path("logs/table.md").read_text() == "unrelated"


def test_several_learners_get_a_row_each_whatever_becomes_of_one(crossing):
    Path("=ann.py").write_text(
        "from crossing_training.learners.tabular import learn_table as learn"
    )
    Path("bob.py").write_text("def learn(")
    words = "mine:broken mine.py:quits bob.py =ann.py --only rewards --table t.csv --json t.json"
    status, printed, _ = crossing("probe", *words.split())
    broken, quits, bob, ann = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert (status, ann["rewards"], ann["error"], quits["rewards"]) == (
        1,
        "pass",
        "",
        "inconclusive",
    )
    assert not ann["learner"].startswith("=")
    assert r"no\x1b[2Jidea" in broken["error"]
    assert printed.count(r"no\x1b[2Jidea") == 1
    assert "it exited while on Crossing/Probe-Rewards-v0" in quits["error"]
    assert "SyntaxError" in bob["error"]
    stored = json.loads(Path("t.json").read_text())
    assert [one["passed"] for one in stored] == [False, False, False, True]


def test_a_learner_that_hangs_is_stopped(crossing, monkeypatch):
    # On a busy machine the kill comes late, and the child must not clear its verdicts away first.
    kill = os.killpg
    monkeypatch.setattr(os, "killpg", lambda *words: (time.sleep(0.2), kill(*words)))
    words = "mine.py:hangs --only credit --time-limit 0.5 --json -"
    status, printed, _ = crossing("probe", *words.split())
    assert status == 1
    assert "time limit of 0.5 s" in json.loads(printed)["error"]


def test_ctrl_c_keeps_the_verdicts_so_far(crossing):
    command = [*CROSSING, "probe", "mine.py:hangs", "q-learning", "--json", "-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, preexec_fn=hear_ctrl_c, **pipes) as process:
        child = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        assert "rewards: pass" in next(line for line in process.stderr if "rewards" in line)
        process.send_signal(signal.SIGINT)
        first, second = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, psutil.pid_exists(child)) == (130, False)
    assert [one["verdict"] for one in first["probes"][:3]] == ["pass", "pass", "inconclusive"]
    assert "interrupted" in first["error"]
    assert "did not run" in second["error"]


@pytest.mark.parametrize(
    "name", ["with_workers", pytest.param("with_sb3s_workers", marks=pytest.mark.slow)]
)
def test_a_learners_own_wrapper_works_in_worker_processes(crossing, name):
    assert crossing("probe", f"mine.py:{name}", "--only", "timeouts")[0] == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mine.py:short", "takes (env), but a learner is def learn(env_id: str, steps: int"),
        ("mine.py", "nothing named 'learn' (a file is read as in mine.py:learn)"),
        ("pop", "unknown learner"),
        ("q-learning --only timeout", "did you mean 'timeouts'"),
        ("q-learning --steps-scale 0", "steps_scale must be"),
        ("q-learning --seeds 3-1", "seeds are written"),
        ("q-learning --time-limit 0", "time limit must be"),
        ("q-learning --table t.xlsx", "must end in .csv, .md or .tex"),
        ("q-learning mine.py --json mine.py --overwrite", "is an input"),
    ],
)
def test_a_mistake_gets_one_line(crossing, line, cause):
    status, printed, said = crossing("probe", *line.split())
    assert (status, printed, said.count("\n")) == (2, "", 1)
    assert cause in said


def test_the_help_names_every_probe(crossing):
    words = "".join(crossing("probe", "--help")[1].split())
    assert all(name in words for name in PROBES)
