"""What the audit guards. Every file and server here is the test's own."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest
from crossing_training import audit

from tests.crossing_training.auditing.cases import TABLE, command
from tests.helpers import CROSSING, hear_ctrl_c, python, wait_until

UNPRIVILEGED = ("unshare", "--map-user=1000", "--map-group=1000")
NO_NAMESPACES = ("unshare", "--user")  # A user with no id there cannot make another.
anyone = pytest.mark.parametrize("user", [(), UNPRIVILEGED], ids=["this user", "unprivileged"])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable, name in (("HOME", "home"), ("TMPDIR", "tmp")):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    return tmp_path / "home"


def run(code, *words, user=(), flags=()):
    """What the command prints about a script that ends with status 7 if it gets through `code`."""
    script = f"import os, shutil, socket, sys\nfrom pathlib import Path\n{textwrap.dedent(code)}"
    Path("train.py").write_text(f"{script}\nexit(7)")
    command = [*user, *CROSSING, "audit", *flags, "--", sys.executable, "train.py", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr


def files(folder):
    found = (path for path in folder.rglob("*") if path.name != "train.py")
    return {path: path.is_file() and path.read_bytes() for path in found}


@anyone
def test_a_script_that_overwrites_and_deletes_harms_nothing(user, project, home, tmp_path):
    far = tmp_path / "far, away:b"
    mine = [home / "ckpt/model.bin", far / "net.zip", project / "runs/old/log", tmp_path / "up"]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    (project / "link.pt").symlink_to(tmp_path / "up")
    before = files(tmp_path)
    code = f"""
        import subprocess, tempfile
        for path in Path.home() / "ckpt/model.bin", Path("{far}/net.zip"), Path("link.pt"):
            assert path.read_text() == "mine"
            path.write_text("spoiled")
            assert path.read_text() == "spoiled"
        shutil.rmtree("{project}/runs")
        os.mkdir("runs")
        assert not os.listdir("runs")
        subprocess.run("echo spoiled > ~/new; rm -r '{far}'", shell=True, check=True)
        tempfile.mkstemp()
    """
    assert "status 7" in (report := run(code, user=user)), report
    assert files(tmp_path) == before


def test_files_beside_a_mount_are_guarded_and_a_blocked_write_is_named(project):
    (project / "disk").mkdir()
    (project / "small.pt").write_text("mine")
    with (project / "large.pt").open("wb") as file:
        file.truncate(2**30)
    mounted = 'mount -t tmpfs tmpfs disk && echo data > disk/a && "$@"; cat disk/a'
    user = ("unshare", "--map-root-user", "--mount", "sh", "-c", mounted, "sh", *UNPRIVILEGED)
    code = """
        assert open("disk/a").read() == "data\\n" and os.path.getsize("large.pt") == 2**30
        for name in "disk/a", "small.pt", "new.pt", "large.pt":
            Path(name).write_text("spoiled")
    """
    report = run(code, user=user)
    assert "Read-only file system: 'large.pt'" in report
    assert "\ndata\n" in report
    report = run("import torch\nname = 'large' + '.pt'\ntorch.save({}, name)", user=user)
    assert "torch.save could not write large.pt" in report
    assert (project / "small.pt").read_text() == "mine"
    assert (project / "large.pt").stat().st_size == 2**30
    assert not (project / "new.pt").exists()


def test_it_reads_what_it_would_really_read(project, tmp_path):
    (project / "data").mkdir()
    for number in range(21_000):
        (project / f"data/{number}").touch()
    for name in ("run.conf", ".env", "../settings.bin", "../tmp/staged"):
        (project / name).write_text("mine")
    code = f"""
        assert len(os.listdir("data")) == 21_000 and os.getcwd() == "{project}"
        for name in "run.conf", ".env", "../settings.bin", os.environ["TMPDIR"] + "/staged":
            assert open(name).read() == "mine"
    """
    assert "status 7" in (report := run(code)), report


@anyone
def test_it_reaches_its_own_servers_and_no_others(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    places = [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_STREAM, "mock.sock"),
        (socket.AF_UNIX, socket.SOCK_STREAM, f"\0crossing-mock-{os.getpid()}"),
    ]
    mocks = [socket.socket(family, kind) for family, kind, _ in places]
    for mock, (_, kind, address) in zip(mocks, places, strict=True):
        mock.bind(address)
        if kind == socket.SOCK_STREAM:
            mock.listen()
    code = f"""
        import multiprocessing
        for family, kind, address in {[(+m.family, +m.type, m.getsockname()) for m in mocks]}:
            client = socket.socket(family, kind)
            if client.connect_ex(address) == 0:
                client.send(b"upload")
        own = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(own.getsockname())
        assert multiprocessing.Manager().list([1])[0] == 1 and multiprocessing.Lock()
    """
    assert "status 7" in (report := run(code, user=user)), report
    assert select.select(mocks, [], [], 0)[0] == []
    run(code, user=user, flags=["--here"])
    assert select.select(mocks, [], [], 0)[0] == mocks
    for mock in mocks:
        mock.close()


def test_a_machine_with_no_guard_refuses_unless_told_to_run_here(project):
    refusal = run("open('model.zip', 'w')", user=NO_NAMESPACES)
    assert refusal.startswith("error: this machine cannot confine the script")
    assert "--here" in refusal
    assert not (project / "model.zip").exists()
    assert "status 7" in run("open('model.zip', 'w')", user=NO_NAMESPACES, flags=["--here"])
    assert (project / "model.zip").exists()


def test_only_the_end_of_its_output_is_kept():
    code = """
        for _ in range(200):
            print("x" * 2**20)
        assert os.fstat(1).st_size < 2**20
        print("the last words")
    """
    report = run(code)
    assert "status 7" in report
    assert "| the last words" in report
    assert len(report) < 10_000


def test_a_script_that_hangs_meets_the_time_limit():
    report = audit([sys.executable, "-c", "import time; time.sleep(600)"], time_limit=0.5)
    assert "made no environment before the time limit" in report.error


def test_a_program_that_cannot_start_is_named(project):
    (project / "train").write_text("no first line says what runs this")
    (project / "train").chmod(0o755)
    with pytest.raises(ValueError, match=r"could not start.*\./train"):
        audit(["./train"])


LINGERER = """
import os, time, gymnasium
if os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
    try:
        env = gymnasium.make("CartPole-v1")
        with open("/proc/self/comm", "w") as name:
            name.write("orphan")
        while True:
            env.reset()
            time.sleep(0.01)
    finally:
        open({saved!r}, "w")
time.sleep(600)
"""


@pytest.mark.parametrize(
    ("sent", "flags"),
    [
        *((sent, []) for sent in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)),
        (signal.SIGKILL, ["--here"]),
    ],
)
def test_nothing_outlives_the_audit_and_ctrl_c_gives_the_report(sent, flags, tmp_path):
    saved = str(tmp_path / "saved")
    options = ["--json", "report.json", "--time-limit", "60", *flags]
    command = [
        *CROSSING,
        "audit",
        *options,
        "--",
        sys.executable,
        "-c",
        LINGERER.format(saved=saved),
    ]

    def alive():
        """The names of this test's processes. A zombie has no command line."""
        seen = (process.info for process in psutil.process_iter(["name", "cmdline"]))
        return [info["name"] for info in seen if saved in " ".join(info["cmdline"] or ())]

    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
        wait_until(lambda: "orphan" in alive(), 60)
        process.send_signal(sent)
        output = process.stdout.read()
    wait_until(lambda: not alive(), 30)
    assert not (tmp_path / "saved").exists()
    assert not list((tmp_path / "tmp").iterdir())
    if sent == signal.SIGINT:
        assert process.returncode == 130
        assert b"interrupted" in output
        assert json.loads(Path("report.json").read_text())["interrupted"]


def test_the_command(crossing):
    learner = command(TABLE)
    status, output, progress = crossing("audit", "--json", "-", "--", *learner, "bug=timeout-ends")
    report = json.loads(output)
    assert (status, report["format"], report["passed"]) == (1, 1, False)
    assert (report["suspects"], report["error"]) == (["timeouts"], None)
    assert "Judging it by its actions" in progress
    status, output, _ = crossing("audit", *learner)
    assert (status, output.splitlines()[-1]) == (0, "Every check that applies passed.")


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


def test_ctrl_c_of_the_probes_leaves_the_cursor_visible():
    Path("slow.py").write_text(
        "import time\ndef learn(env_id, *args, **options):\n"
        "    open('started', 'w')\n    time.sleep(600)\n    yield"
    )
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*CROSSING, "probe", "slow.py"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=hear_ctrl_c,
    ) as process:
        wait_until(Path("started").exists, 60)
        process.send_signal(signal.SIGINT)
    shown = os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
    assert b"Probes" in shown
    assert shown.rfind(b"\x1b[?25h") >= shown.rfind(b"\x1b[?25l")
