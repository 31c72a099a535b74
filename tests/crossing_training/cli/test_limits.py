"""A file past a limit, or of the wrong shape, is refused in one line and in little memory."""

import json
import resource
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import DATA, SLOW_TO_REPEAT

STORED = DATA / "format_1"
# Loading torch takes over a second, so a quick refusal must come before it.
WITHOUT_TORCH = """
import atexit, sys
from crossing_training.cli import main
atexit.register(lambda: print("torch" in sys.modules))
main()
"""


def edited(name, **changes):
    return json.dumps(json.loads((STORED / "run" / name).read_text()) | changes)


WIDE = {"kind": "mlp", "hidden": [16384] * 8}
BENCH, TRAIN = "bench easy --policy run", "train easy --recipe mine.toml"
WALLED = SLOW_TO_REPEAT.replace("X" + "." * 19, "X" * 20, 1)


@pytest.mark.parametrize(
    ("command", "file", "content", "cause"),
    [
        (BENCH, "run/policy.json", "[" * 100_000, "nested deeper"),
        (BENCH, "run/policy.json", "[" + "[]," * 2_000_000, "limit of 1,000,000 values"),
        (BENCH, "run/policy.json", edited("policy.json", network=WIDE), "limit is 64,000,000"),
        (BENCH, "run/policy.json", edited("policy.json", trained_on={"options": 3}), "mapping"),
        (BENCH, "run/sweep.json", '{"format": 1, "runs": [{"env": []}]}', "damaged"),
        ("train --resume run", "run/run.json", '{"a":' * 50_000, "nested deeper"),
        (TRAIN, "mine.toml", "a." * 30_000 + "b = 1", "dotted parts"),
        (TRAIN, "mine.toml", "[" + "'a'." * 200_000, "dotted parts"),
        (TRAIN, "mine.toml", f"network.hidden = {WIDE['hidden']}", "limit is 64,000,000"),
        ("solve easy -e theme=mine.toml", "mine.toml", "a." * 30_000 + "b = 1", "dotted parts"),
        ("solve easy -e theme=mine.toml", "mine.toml", "a = " + "[" * 50_000, "nested deeper"),
        ("bench . --policy random", "walled.txt", WALLED, "walled.txt has no exact regret"),
    ],
    ids=lambda value: value[:20],
)
def test_a_quick_refusal(command, file, content, cause, tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    (tmp_path / file).write_text(content)
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, *command.split()],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "False\n"), done.stderr
    assert cause in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("file", "command"),
    [("weights.npz", BENCH), ("model.zip", "train --resume run --steps 999999")],
)
def test_an_archive_that_would_unpack_to_too_much(file, command, crossing, tmp_path):
    shutil.copytree(STORED / "run", tmp_path / "run")
    with zipfile.ZipFile(tmp_path / "run" / file, "a") as archive:
        archive.writestr("more.npy", b"")
        archive.getinfo("more.npy").file_size = 2**31 - 1
    status, _, error = crossing(*command.split())
    assert (status, "more than the limit" in error) == (2, True)
