"""A finished run is reused, or pooled with others, only while what it used is the same."""

import csv
import json
import shutil
import sys

import pytest
from crossing_training import evaluate, run_suite, sweep

LEARNER = """
import importlib, json, os, pathlib
import numpy as np
from numpy.random import default_rng

import tiny_library

def learn(env_id, steps, gamma, seed):
    default_rng(seed)
    importlib.import_module("late" + "_part")
    os.environ.get("MY_RATE")
    pathlib.Path("extra.txt").exists()
    with open("log.txt", "a") as log:
        log.write("What a run writes is none of its inputs.")
    np.save(f"weights.npy", np.random.rand(3))
    np.load("weights.npy")
    action = json.loads(pathlib.Path("config.json").read_text())
    return lambda observation: action
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    (record := tmp_path / "packages/tiny_library-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: tiny-library\nVersion: 1\n")
    (record / "top_level.txt").write_text("tiny_library")
    (record.parent / "tiny_library").mkdir()
    (record.parent / "tiny_library/__init__.py").touch()
    for name, text in {"m.py": LEARNER, "late_part.py": "", "config.json": "0"}.items():
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setenv("MY_RATE", "a secret")
    yield folder
    sys.modules.pop("tiny_library", None)


def suite(seeds, learner="m.py:learn", **options):
    return run_suite(learner, tasks="basic", seeds=seeds, workers=1, **options)


def test_each_thing_that_a_run_used_is_noticed_and_nothing_else(project, monkeypatch):
    first = suite([0]).scores
    (result,) = project.glob("runs/suite/*/*/*/result.json")
    assert "a secret" not in result.read_text()
    metadata = project.parent / "packages/tiny_library-1.dist-info/METADATA"
    for file, text, cause in [
        (project / "config.json", "1", "the file config.json"),
        (project / "late_part.py", "RATE = 2", "the file late_part.py"),
        (project / "m.py", LEARNER + "\n", "the file m.py"),
        (metadata, "Name: tiny-library\nVersion: 2\n", "the library tiny-library"),
        (project / "extra.txt", "", "the file extra.txt"),
    ]:
        before = file.read_text() if file.exists() else None
        file.write_text(text)
        with pytest.raises(ValueError, match=f"differs in {cause}\\."):
            suite([0, 1])
        file.unlink() if before is None else file.write_text(before)
    with monkeypatch.context() as changed:
        changed.setenv("MY_RATE", "another")
        with pytest.raises(ValueError, match="differs in the variable MY_RATE"):
            suite([0, 1])

    (project / "unused.py").write_text("RATE = 3")
    monkeypatch.setenv("UNREAD", "1")
    monkeypatch.chdir(shutil.copytree(project, project.with_name("moved")))
    assert suite([0, 1]).scores[:1] == first

    (project.with_name("moved") / "config.json").write_text("1")
    with pytest.warns(UserWarning, match="2 in all, to .*set_aside"):
        scores = [row["score"] for row in suite([0, 1], overwrite=True).scores]
    assert scores == pytest.approx([-0.53] * 2, abs=0.01)


def test_a_sweep_neither_reuses_nor_pools_runs_of_other_data(project):
    how = {"algos": ["m.py:learn"], "settings": {"validation_episodes": 5}, "workers": 1}
    sweep(["classic"], "out", seeds=[0], **how)
    (project / "config.json").write_text("1")
    with pytest.raises(ValueError, match=r"differs in the file config\.json"):
        sweep(["classic"], "out", seeds=[0, 1], **how)
    assert list(sweep(["classic"], "out", seeds=[1], **how).values()) == [None]
    results = evaluate("out", "classic", episodes=5, allow_pickle=True).results
    assert [len(result.runs) for result in results] == [1, 1]
    assert all("config.json" in result.policy for result in results)


def test_a_callables_runs_are_reused_only_when_asked_and_scores_hold_this_calls_alone(project):
    import numba
    from numpy.random import default_rng

    helper = numba.njit(lambda depth: depth)

    def learn(env_id, steps, gamma, seed, good=False):
        default_rng(helper is None)
        return "lookahead-3" if good else "forward"

    (good,) = suite([0], learn, settings={"good": True}).scores
    report = suite([0], learn)
    (bad,) = report.scores
    assert bad["score"] < 0.2 < 0.9 < good["score"]
    assert len(report.to_dict()["scores"]) == 2

    assert suite([0], learn, resume=True).scores == [bad]
    assert not (project / "runs/suite/set_aside").exists()
    with pytest.warns(UserWarning, match="1 in all.*resume=True"):
        suite([1], learn)
    kept = [(row["learner"], row["seed"]) for row in run_suite().scores]
    assert kept == [("learn", 1), ("learn good=True", 0)]
    assert run_suite(out="runs/suite/set_aside/1").scores == [bad]


def test_a_mistyped_setting_spoils_no_later_call_and_failed_seeds_show_in_the_csv(
    crossing, project
):
    (project / "open.py").write_text(
        "def learn(env_id, steps, gamma, seed, **settings):\n"
        "    assert not settings and seed != 1\n"
        "    return 'forward'"
    )
    words = ("suite", "open.py:learn", "--task", "basic", "--workers", 1, "--seeds")
    assert crossing(*words, 0, "--set", "rat=1")[0] == 1
    assert crossing(*words, 0)[0] == 0
    assert crossing("suite", "--task", "basic")[0] == 0
    assert crossing(*words, "0-1", "--table", "scores.csv")[0] == 1
    with (project / "scores.csv").open() as file:
        (row,) = (row for row in csv.DictReader(file) if row["learner"] == "open.py:learn")
    assert "fail" in json.dumps(row)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("size=1,000", "could be one number or several"),
        ("size=12,500", "could be one number or several"),
        ("size=0,5", "could be one number or several"),
        (f"size={'[' * 20}{']' * 20}", "nested deeper"),
        (f"size={'[' * 13}{']' * 13}", "nested deeper"),
        ("size=NaN", "plain values"),
    ],
)
def test_a_setting_that_would_be_misread_or_not_stored_is_refused(
    crossing, project, setting, cause
):
    (project / "open.py").write_text("learn = lambda *given, **settings: 'forward'")
    for command in (["suite"], ["train", "easy", "--algo"], ["sweep", "easy", "--algo"]):
        status, _, error = crossing(*command, "open.py:learn", "--set", setting)
        assert (status, cause in error) == (2, True)
    assert not (project / "runs").exists()
