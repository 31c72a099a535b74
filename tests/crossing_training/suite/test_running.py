import json
import shutil

import pytest
from crossing_training import run_suite
from crossing_training.suite.folder import SuiteFolder

LEARNERS = """
import os

def learn(env_id, steps, gamma, seed):
    print("noise on standard output")
    yield steps // 2, "random"
    yield steps, "lookahead-3"

def flaky(env_id, steps, gamma, seed):
    if seed == 1 and not os.path.exists("mended"):
        os._exit(3)
    if seed == 2 and not os.path.exists("mended"):
        raise RuntimeError("diverged")
    return "forward"
"""
ONE = ("--task", "basic", "--seeds", "0")


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(LEARNERS)
    return tmp_path / "mine.py"


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("result.json")}


def test_calls_combine_finished_runs_are_skipped_and_a_changed_learner_is_refused(crossing, mine):
    status, out, _ = crossing("suite", "mine.py:learn", *ONE, "--json", "-")
    report, folder = json.loads(out), mine.parent / "runs" / "suite"
    assert (status, report["format"]) == (0, 1)
    (row,) = report["scores"]
    assert (row["learner"], row["task"], row["seed"]) == ("mine.py:learn", "Basic", 0)
    assert row["score"] == pytest.approx(report["tasks"][0]["references"][0]["score"], abs=0.01)
    assert {one["learner"] for one in report["published"]} >= {"ppo", "dqn"}

    before = stamps(folder)
    status, out, _ = crossing("suite", "mine.py:learn", "other=mine:flaky", *ONE)
    assert status == 0
    assert all(name in out for name in ("mine.py:learn", "other", "ppo (published)"))
    assert before.items() < stamps(folder).items()

    mine.write_text(LEARNERS.replace("lookahead-3", "forward"))
    before = stamps(folder)
    status, _, error = crossing("suite", "mine.py:learn", "--task", "basic", "--seeds", "1")
    assert (status, stamps(folder)) == (2, before)
    assert "other code or settings" in error
    notes = [path.with_name("NOTES.md") for path in before]
    for path in notes:
        path.touch()
    assert crossing("suite", "mine.py:learn", *ONE[:3], "1", "--overwrite")[0] == 0
    assert [path.exists() for path in notes] == [True, True]
    kept = [(row["learner"], row["seed"]) for row in run_suite().scores]
    assert kept == [("mine.py:learn", 1), ("other", 0)]


def test_a_failure_loses_no_other_run_and_is_tried_again(crossing, mine):
    words = ("suite", "mine.py:flaky", "--task", "basic", "--seeds", "0-2")
    status, out, _ = crossing(*words)
    report = run_suite()
    assert (status, len(report.scores)) == (1, 1)
    assert "status 3" in out
    assert report.failures[1]["error"] == "RuntimeError: diverged"
    assert report.to_dict()["learners"][0]["interquartile_mean"] is None
    (trace,) = mine.parent.rglob("traceback.txt")
    assert "in flaky" in trace.read_text()

    (mine.parent / "mended").touch()
    assert crossing(*words)[0] == 0
    assert (len(run_suite().scores), trace.exists()) == (3, False)


@pytest.mark.slow
def test_a_closure_runs_on_a_cluster_and_scores_as_it_does_on_this_machine(tmp_path):
    from distributed import LocalCluster

    def learn(env_id, steps, gamma, seed):
        import random

        choice = random.randrange(2, 4)
        return lambda observation: choice if observation[2 * 49 + 4 * 7 + 3] else up

    up = 0
    options = {"processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=1, threads_per_worker=1, protocol="tcp", **options) as cluster:
        address = cluster.scheduler_address
        report = run_suite(
            {"a/b": learn}, tmp_path / "there", tasks="basic", seeds=[5], scheduler=address
        )
    (row,) = report.scores
    assert row["learner"] == "a/b"
    assert (
        row["score"]
        == run_suite(learn, tmp_path / "here", tasks="basic", seeds=[5]).scores[0]["score"]
    )
    assert row["win_rate"] > 0


@pytest.mark.slow
def test_a_built_in_learner_learns(tmp_path):
    assert run_suite("a2c", tmp_path, tasks="memory", seeds=[0]).scores[0]["score"] > 0.4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pp0"], "did you mean 'ppo'"),
        (["ppo", "--task", "noise"], "unknown task"),
        (["ppo", "--seeds", str(2**32)], "a seed must be"),
        (["mine.py:nothing"], "nothing named"),
        (["=ppo"], "cannot be empty"),
        (["a=ppo", "a=dqn"], "two learners"),
        (["ppo", "--out", "."], "no suite folder"),
        (["ppo", "--plot", "figure.bmp"], "must end in"),
        (["ppo", "--time-limit", "0"], "time limit"),
        (["ppo", "--out", "runs", "--json", "runs/suite.json", "--overwrite"], "its own runs"),
        (["ppo", "--out", "runs/a.json", "--json", "runs/a.json"], "its own runs"),
        (["ppo", "--workers", "0"], "workers"),
        (["a=mine.py:learn", "--html", "mine.py", "--overwrite"], "an input"),
    ],
)
def test_mistakes_stop_it_before_any_run(crossing, mine, words, cause):
    status, _, error = crossing("suite", *words)
    assert status == 2
    assert cause in error
    assert not (mine.parent / "runs").exists()


def test_stored_runs_that_would_mislead_are_refused(tmp_path, make_run):
    folder = SuiteFolder(tmp_path)
    folder.create()
    run = make_run("mine", "Basic", 0, 0.5)
    run.write(place := folder.place(run))
    stored = json.loads((place / "result.json").read_text())

    def refused(cause, **changes):
        (place / "result.json").write_text(json.dumps(stored | changes))
        with pytest.raises(ValueError, match=cause):
            run_suite(out=tmp_path)

    task = stored["settings"]["task"] | {"steps": 10**6}
    refused("was run with", settings=stored["settings"] | {"task": task})
    refused("damaged", score="high")
    refused("upgrade", format=2)
    copy = shutil.copytree(place, place.with_name("seed-1"))
    (copy / "result.json").write_text(json.dumps(stored))
    refused("is a copy")
    unlike = stored | {"seed": 1, "settings": stored["settings"] | {"learner": {"code": "other"}}}
    (copy / "result.json").write_text(json.dumps(unlike))
    refused("other code or settings")
