"""Ordinary habits and accidents, none of which may lose a run or mix two versions."""

import json
import subprocess
import sys
import textwrap

import psutil
import pytest
from crossing_training import run_suite

from tests.helpers import CROSSING, python, wait_until

FORWARD = 'def learn(env_id, steps, gamma, seed):\n    return "forward"\n'
BASIC = ("--task", "basic", "--seeds")
WAITS = """
import os, pathlib, time

def learn(env_id, steps, gamma, seed):
    pathlib.Path("began").touch()
    while not os.path.exists("go"):
        time.sleep(0.02)
    return "forward"
"""


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(text))


def test_finished_runs_are_set_aside_and_the_first_refusal_says_so(crossing, tmp_path):
    write(tmp_path / "m.py", FORWARD)
    assert crossing("suite", "m.py:learn", *BASIC, "0-1", "--json", "r.json")[0] == 0
    before = run_suite().scores
    write(tmp_path / "m.py", FORWARD + "# A comment.\n")
    words = ("suite", "m.py:learn", *BASIC, "2", "--json", "r.json")
    status, _, error = crossing(*words)
    aside = str(tmp_path / "runs/suite/set_aside/1")
    assert status == 2
    assert all(part in error for part in ("r.json exists", "--overwrite", "sets aside"))
    with pytest.raises(ValueError, match=f"2 in all: .* the file m.py.*overwrite=True.*{aside}"):
        run_suite("m.py:learn")

    status, _, error = crossing(*words, "--overwrite")
    assert (status, aside in error) == (0, True)
    assert run_suite(out=aside).scores == before
    assert [row["seed"] for row in run_suite().scores] == [2]


def test_a_learner_may_change_folder(crossing, tmp_path):
    text = "import os\nos.chdir('logs')\n" + FORWARD.replace("return", "os.chdir('/'); return")
    write(tmp_path / "m.py", text)
    write(tmp_path / "logs" / "r.json", "unrelated")
    assert crossing("suite", "m.py:learn", *BASIC, "0", "--json", "r.json", "--overwrite")[0] == 0
    assert len(json.loads((tmp_path / "r.json").read_text())["scores"]) == 1
    assert [path.read_text() for path in (tmp_path / "logs").iterdir()] == ["unrelated"]


def test_an_edit_or_a_second_suite_cannot_pool_two_versions(crossing, tmp_path):
    write(tmp_path / "m.py", WAITS)
    words = ("suite", "m.py:learn", "--workers", "1", *BASIC)
    with subprocess.Popen([*CROSSING, *words, "0-1"], stdout=subprocess.DEVNULL) as first:
        try:
            wait_until((tmp_path / "began").exists)
            write(tmp_path / "m.py", FORWARD.replace("forward", "lookahead-3"))
            status, out, _ = crossing(*words, "0")
            assert (status, "being written by another process" in out) == (1, True)
            assert crossing("suite", "other=m.py:learn", *BASIC, "0")[0] == 0
        finally:
            (tmp_path / "go").touch()
    report = run_suite()
    assert first.returncode == 1
    assert [(row["learner"], row["score"] < 0.2) for row in report.scores] == [
        ("m.py:learn", True),
        ("other", False),
    ]
    assert "m.py was edited after the command began" in report.failures[0]["error"]


def test_a_job_sees_the_scripts_modules_and_their_globals_as_the_script_does(tmp_path):
    write(tmp_path / "script" / "joblib.py", "POLICY = 'forward'")  # One is installed too.
    write(tmp_path / "script" / "method.py", "import joblib\nlearn = lambda *_: joblib.POLICY")
    code = """
import sys
sys.path.insert(0, "script")
import method, joblib
from crossing_training import run_suite
def score(**options):
    return run_suite({"m": method.learn}, tasks="basic", seeds=[0], **options).scores[0]["score"]
first = score()
joblib.POLICY = "lookahead-3"
print(first < 0.2, score(resume=True) == first, score() > 0.9)
"""
    assert python(code, cwd=tmp_path) == "True True True\n"


def test_hangs_and_crashes_are_named_and_leave_nothing_running(crossing, tmp_path):
    text = """
    import os, pathlib, signal, subprocess, sys, threading

    def learn(env_id, steps, gamma, seed):
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        pathlib.Path(f"pid-{seed}").write_text(str(helper.pid))
        if seed == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            threading.Event().wait()
        if seed == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        threading.Thread(target=threading.Event().wait).start()
        return "forward"
    """
    write(tmp_path / "m.py", text)
    assert crossing("suite", "m.py:learn", *BASIC, "0", "--time-limit", "3")[0] == 1
    assert crossing("suite", "m.py:learn", *BASIC, "1-2")[0] == 1
    report = run_suite()
    causes = [row["error"] for row in report.failures]
    assert causes == ["it passed the time limit of 3 s", "it was killed by SIGKILL"]
    assert [row["seed"] for row in report.scores] == [2]

    def has_ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    pids = [int(path.read_text()) for path in tmp_path.glob("pid-*")]
    assert len(pids) >= 2
    wait_until(lambda: all(map(has_ended, pids)), 20)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no forkserver")
def test_a_files_own_wrapper_reaches_worker_processes_and_their_errors_come_back(
    crossing, tmp_path
):
    text = """
    import gymnasium

    class Own(gymnasium.Wrapper):
        pass

    def learn(env_id, steps, gamma, seed):
        import os

        def make():
            if seed and os.getpid() != parent:
                raise KeyError("only in a worker")
            return Own(gymnasium.make("CartPole-v1"))

        parent = os.getpid()
        gymnasium.vector.AsyncVectorEnv([make], context="forkserver").reset()
        return "forward"
    """
    write(tmp_path / "m.py", text)
    crossing("suite", "m.py:learn", *BASIC, "0-1")
    report = run_suite()
    assert [row["seed"] for row in report.scores] == [0]
    assert "KeyError: 'only in a worker'" in report.failures[0]["error"]


def test_a_report_in_a_new_folder_does_not_block_the_next_call(crossing):
    assert crossing("suite", "--task", "basic", "--out", "s", "--json", "s/report.json")[0] == 0
    assert crossing("suite", "--task", "basic", "--out", "s")[0] == 0
