import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from crossing_training import audit

from scripts.audit_benchmark import LEARNER
from tests.helpers import CROSSING, hear_ctrl_c, python, wait_until

SAVER = """
import os, pathlib, sys
import helper, common
assert open("settings.yaml").read() == "rate" and os.environ["WANDB_MODE"] == "disabled"
named = [word.removeprefix("--load=") for word in sys.argv[1:]]
named[-1] += ".zip"
assert [open(name).read() for name in named] == ["mine"] * len(named)
beside = pathlib.Path(__file__).with_name("model.zip")
for name in "model.zip", "models/best.pt", "../model.zip", beside, *named:
    open(name, "w").write("spoiled")
exit(7)
"""


def files(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.is_file() and path.read_text() for path in found}


def test_a_script_that_overwrites_files_harms_none(project, tmp_path):
    (project / "models").mkdir()
    (tmp_path / "far away").mkdir()
    for name in ("model.zip", "models/best.pt", "../model.zip", "a=b.bin", "../far away/net.zip"):
        (project / name).write_text("mine")
    (project / "link.pt").symlink_to(tmp_path / "model.zip")
    (project / "settings.yaml").write_text("rate")
    (project / "helper.py").write_text("import sys; sys.path.append('..')")
    (tmp_path / "common.py").touch()
    (project / "train.py").write_text(SAVER)
    before = files(tmp_path)
    words = ["link.pt", "a=b.bin", f"--load={tmp_path}/model.zip", tmp_path / "far away/net"]
    for start in (["train.py"], [project / "train.py"], ["-m", "train"]):
        report = audit([sys.executable, *start, *words])
        assert "status 7" in report.error, report.error
        assert files(tmp_path) == before


def test_here_runs_in_place(project):
    audit([sys.executable, "-c", "open('model.zip', 'w')"], here=True)
    assert (project / "model.zip").exists()


def test_a_named_file_that_is_too_large_to_copy_is_refused(project):
    with (project / "huge.pt").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match="try --here"):
        audit([sys.executable, "-V", "huge.pt"])


def test_a_script_that_hangs_meets_the_time_limit():
    report = audit([sys.executable, "-c", "import time; time.sleep(600)"], time_limit=0.5)
    assert "made no environment before the time limit" in report.error


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_audit_and_ctrl_c_gives_the_report(sent, tmp_path):
    learner = [sys.executable, LEARNER, "algorithm=q-table", "loop=workers", "bug=myopic"]
    with subprocess.Popen(
        [*CROSSING, "audit", "--json", "report.json", "--", *learner],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=hear_ctrl_c,
    ) as process:
        assert process.stderr.readline().startswith("rewards: pass, at step")
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sent)
        output = process.stdout.read()

    def alive():
        zombie = psutil.STATUS_ZOMBIE
        running = psutil.process_iter(["status"])
        return [one for one in running if one in children and one.info["status"] != zombie]

    assert len(children) == 3
    wait_until(lambda: not alive(), 30)
    assert sent == signal.SIGKILL or not list(tmp_path.glob("crossing-audit-*"))
    if sent == signal.SIGINT:
        assert process.returncode == 130
        assert "It was interrupted" in output
        assert json.loads(Path("report.json").read_text())["interrupted"]


def test_the_command(crossing):
    learner = [sys.executable, LEARNER, "algorithm=q-table"]
    status, output, progress = crossing("audit", "--json", "-", "--", *learner, "bug=timeout-ends")
    report = json.loads(output)
    assert (status, report["format"], report["passed"]) == (1, 1, False)
    assert (report["suspects"], report["error"]) == (["timeouts"], None)
    assert "timeouts: fault, at step" in progress
    status, output, _ = crossing("audit", *learner)
    assert (status, output.splitlines()[-1]) == (0, "Every check passed.")


@pytest.mark.parametrize("words", [[], ["no-such-program"], ["--steps", "0", sys.executable]])
def test_a_mistake_in_the_command(crossing, words):
    status, output, message = crossing("audit", *words)
    assert (status, output) == (2, "")
    assert message.startswith("error: ")


def test_it_is_the_function_and_needs_no_extra():
    code = """
import sys, crossing_training.diagnosis.audit.command
from crossing_training import audit
print(audit.__name__, {"torch", "numba", "scipy", "jinja2", "matplotlib"} & set(sys.modules))
"""
    assert python(code) == "audit set()\n"
