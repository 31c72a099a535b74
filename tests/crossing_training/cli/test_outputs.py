"""No command loses what a user has, or what it has itself worked out."""

import json
import os
import shutil
import subprocess
import threading

import pytest
from crossing_training import evaluate
from crossing_training.benchmark.reporters import write_json

from tests.helpers import CROSSING, DATA, LEVELS, SLOW_TO_REPEAT


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if path.suffix not in (".pyc", ".lock")}


@pytest.mark.parametrize(
    "command",
    [
        "solve roads/c.txt --json roads/c.txt",
        "solve roads --json link.json",
        "bench easy -e levels=roads --policy random --csv roads/c.txt",
        "bench easy --policy mine.py:act --markdown mine.py",
        "bench easy --policy random --baseline mine:act --json mine.py",
        "bench easy --policy seeds=run --json run/result.json",
        "bench easy --policy run/policy.json --json run/weights.npz",
        "watch roads/plain --gif roads/plain",
    ],
)
def test_an_output_cannot_be_an_input(command, crossing, tmp_path):
    shutil.copytree(DATA / "format_1/run", tmp_path / "run")
    (tmp_path / "roads").mkdir()
    for name in ("c.txt", "plain"):
        shutil.copy(LEVELS / "first_road.txt", tmp_path / "roads" / name)
    (tmp_path / "link.json").symlink_to("roads/c.txt")
    (tmp_path / "mine.py").write_text("act = lambda observation: 0")
    before = files_in(tmp_path)
    status, _, error = crossing(*command.split(), "--overwrite")
    assert (status, "is an input" in error, files_in(tmp_path)) == (2, True, before)


@pytest.mark.parametrize("words", [("easy", "-e", "max_steps=1000000000"), ("huge.txt",)])
def test_a_run_is_not_removed_for_one_that_will_be_refused(words, crossing, tmp_path):
    keep = shutil.copytree(DATA / "format_1/run", tmp_path / "keep")
    (tmp_path / "huge.txt").write_text(SLOW_TO_REPEAT)
    before = files_in(keep)
    status, _, error = crossing("train", *words, "-e", "slip=0.1", "--out", keep, "--overwrite")
    assert (status, "no exact regret" in error, files_in(keep)) == (2, True, before)


def test_two_writers_of_one_file_leave_one_whole_file(tmp_path, monkeypatch):
    benchmarks = [evaluate(names, "easy", episodes=2) for names in ("random", ["forward"] * 3)]
    both_written, sync, errors = threading.Barrier(2), os.fsync, []
    monkeypatch.setattr(os, "fsync", lambda file: (both_written.wait(60), sync(file)))
    monkeypatch.setattr(threading, "excepthook", errors.append)
    writers = [
        threading.Thread(target=lambda one=one: write_json(one, tmp_path / "a", overwrite=True))
        for one in benchmarks
    ]
    for action in ("start", "join"):
        for writer in writers:
            getattr(writer, action)()
    assert (errors, os.listdir(tmp_path)) == ([], ["a"])  # noqa: PTH208
    assert json.loads((tmp_path / "a").read_text()) in [one.to_dict() for one in benchmarks]


@pytest.mark.parametrize(
    "command", ["bench easy --policy random --csv -", "speed --only single --seconds 0.001"]
)
def test_files_are_written_though_the_reader_has_left(command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*CROSSING, *command.split(), "--json", tmp_path / "h.json"]
    subprocess.run(words, stdout=writer, stderr=writer)
    os.close(writer)
    assert json.loads((tmp_path / "h.json").read_text())["format"] == 1


@pytest.mark.parametrize(
    "words",
    [
        "--set learning_rate=0.1 --set learning_rate=0.2",
        "--set learning_rate=0.1 --set hyperparameters.learning_rate=0.2",
        "-e rewards.win=1 -e rewards.win=2",
    ],
)
def test_a_setting_that_is_given_twice_is_refused(words, crossing):
    status, _, error = crossing("train", "easy", "--steps", 1, *words.split())
    assert (status, "given twice" in error) == (2, True)
