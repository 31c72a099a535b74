"""A policy or wrapper that calls `os.chdir` moves none of a command's own files."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, LEVELS

AT_IMPORT = """
import os
os.chdir("logs")
def act(observation):
    return int(open("move").read())
def wrap(env):
    open("move").close()
    return env
"""
IN_PLAY = """
import os
def act(observation):
    if os.path.isdir("logs"):
        os.chdir("logs")
    return int(open("move").read())
def wrap(env):
    act(None)
    return env
"""


@pytest.fixture(params=[AT_IMPORT, IN_PLAY], ids=["at import", "in play"])
def logs(request, crossing, tmp_path):
    """The folder that mine.py moves into. Nothing in it may change."""
    (tmp_path / "mine.py").write_text(request.param)
    shutil.copy(LEVELS / "first_road.txt", tmp_path / "level.txt")
    (folder := tmp_path / "logs").mkdir()
    files = {"move": "0", "out.json": "unrelated", "out.gif": "unrelated"}
    for name, text in files.items():
        (folder / name).write_text(text)
    yield folder
    assert Path.cwd() == tmp_path
    assert {path.name: path.read_text() for path in folder.iterdir()} == files


@pytest.mark.parametrize(
    "words", [("--policy", "mine.py:act"), ("--policy", "oracle", "--env-wrapper", "mine.py:wrap")]
)
def test_bench(crossing, logs, words):
    shutil.copytree(DATA / "format_1/run", "run")
    more = ("--baseline", "run", "--episodes", 2, "--json", "out.json", "--overwrite")
    assert crossing("bench", "level.txt", "easy", *words, *more)[0] == 0
    assert len(json.loads((logs.parent / "out.json").read_text())["results"]) == 4


def test_watch(crossing, logs):
    words = ("--policy", "mine.py:act", "--episodes", 2, "--gif", "out.gif", "--overwrite")
    assert crossing("watch", "level.txt", *words, "--frames", 1, "--cell", 8)[0] == 0
    assert (logs.parent / "out.gif").read_bytes().startswith(b"GIF")


def test_dataset(crossing, logs):
    words = ("--policy", "mine.py:act", "--episodes", 2, "--out", "sets", "--id", "mine-v0")
    assert crossing("dataset", "level.txt", *words)[0] == 0
    assert (logs.parent / "sets/mine-v0/data/metadata.json").exists()


def test_check(crossing, logs):
    assert crossing("check", "level.txt", "--wrapper", "mine.py:wrap")[0] == 0
