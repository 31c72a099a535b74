"""Tuning on validation levels, tables for a paper, and why a learner fails."""

import csv
import json
import os

import numpy as np
import pytest
from crossing_agents import Policy
from crossing_training import SuiteReport, run_suite
from crossing_training.suite.folder import SuiteFolder
from crossing_training.suite.results import Run, published
from scipy import stats

ONE = ("--task", "basic", "--seeds", "0")


def test_settings_reach_the_learner_and_never_mix_nor_do_splits(crossing, tmp_path):
    (tmp_path / "m.py").write_text(
        "def learn(env_id, steps, gamma, seed, depth=0):\n"
        "    yield steps, 'lookahead-3' if depth else 'forward'"
    )
    tuning = ("suite", "m.py:learn", *ONE, "--split", "validation", "--json", "-")
    crossing(*tuning)
    report = json.loads(crossing(*tuning, "--set", "depth=3")[1])
    deep, plain = report["scores"]
    assert (deep["learner"], deep["keywords"]) == ("m.py:learn depth=3", {"depth": 3})
    assert deep["score"] == pytest.approx(deep["curve"][-1][1], abs=0.001)
    assert deep["score"] > plain["score"] + 0.1
    assert (report["split"], report["published"], run_suite().scores) == ("validation", [], [])
    (paired,) = report["differences"]
    assert paired["mean"]["value"] == pytest.approx(plain["score"] - deep["score"])

    assert crossing("suite", "a=m.py:learn", *ONE, "--set", "depth=2")[0] == 0
    status, _, error = crossing("suite", "a=m.py:learn", *ONE, "--set", "depth=3")
    assert (status, "other code or settings" in error) == (2, True)
    for words, cause in [
        (["m.py:learn", "--set", "dept=3"], "cannot take these settings"),
        (["m.py:learn", "--set", "gamma=0.5"], "cannot take these settings"),
        (["pqn", "--set", "learning_rat=0.1"], "did you mean 'learning_rate'"),
        (["ppo", "--set", "learning_rate=-1"], "learning_rate"),
        (["ppo", "--split", "train"], "split"),
        (["ppo", "--baseline", "nobody"], "baseline"),
        (["ppo", "--table", "scores.xlsx"], "must end in .csv, .md or .tex"),
    ]:
        status, _, error = crossing("suite", *words)
        assert (status, cause in error) == (2, True), error


def test_a_built_in_learners_runs_from_other_settings_open_and_then_make_way(tmp_path, make_run):
    folder, measured = SuiteFolder(tmp_path), make_run("q-learning", "Basic", 5, 0.5).measured
    folder.create()
    old = Run("q-learning", "Basic", 5, {"learning_rate": 0.123}, measured)
    old.write(folder.place(old))
    assert run_suite(out=tmp_path).scores == [old.to_row()]
    with pytest.warns(UserWarning, match="set_aside"):
        report = run_suite("q-learning", tmp_path, tasks="basic", seeds=[0])
    assert [(row["seed"], row["marks"]) for row in report.scores] == [(0, [])]
    assert run_suite(out=tmp_path / "set_aside" / "1").scores == [old.to_row()]


def test_runs_that_share_a_loaded_process_share_no_state(tmp_path):
    def learn(env_id, steps, gamma, seed):
        assert "RAN" not in os.environ
        os.environ["RAN"] = "yes"
        return "forward"

    report = run_suite(learn, tmp_path, tasks="basic", seeds=range(3), workers=1)
    assert (len(report.scores), report.failures) == (3, [])


def test_the_weakest_task_and_the_paired_difference(make_run):
    rng = np.random.default_rng(0)
    theirs = rng.uniform(0.3, 0.9, 10)
    ours = theirs + rng.normal(0.05, 0.01, 10)
    runs = [make_run("mine", "Basic", seed, ours[seed]) for seed in reversed(range(10))]
    runs += [make_run("theirs", "Basic", seed, score) for seed, score in enumerate(theirs)]
    runs += [make_run("mine", "Board", 0, 0.2)]
    report = SuiteReport(runs, [], baseline="theirs")
    found = report.to_dict()
    (paired,) = found["differences"]
    interval = stats.ttest_rel(ours, theirs).confidence_interval()
    assert paired["tasks"]["Basic"]["interval"] == pytest.approx(list(interval))
    assert (paired["baseline"], paired["mean"]) == ("theirs", None)
    assert found["learners"][0]["weakest_task"] == "Board"
    assert "Scores minus those of theirs" in str(report)

    (paired,) = SuiteReport(runs[:10], [], baseline="ppo").to_dict()["differences"]
    ppo = [run for run in published()["runs"] if (run.learner, run.task) == ("ppo", "Basic")]
    expected = ours.mean() - np.mean([run.measured.score for run in ppo])
    assert paired["mean"]["value"] == pytest.approx(expected)


def test_tables_for_a_paper_keep_names_as_text(make_run, tmp_path):
    name = "=a_b&c|\\d"
    report = SuiteReport([make_run(name, "Basic", seed, -0.25, 2) for seed in range(2)], [])
    for kind in ("csv", "md", "tex"):
        report.write_table(tmp_path / f"scores.{kind}")
    with (tmp_path / "scores.csv").open() as file:
        mine, *others = csv.DictReader(file)
    assert list(mine.values()) == [f"'{name}", "-0.2500", "-0.2500", "0", "over-budget"]
    assert "ppo" in [row["learner"] for row in others]
    tex, markdown = ((tmp_path / f"scores.{kind}").read_text("utf-8") for kind in ("tex", "md"))
    assert r"=a\_b\&c\textbar{}\textbackslash{}d (over-budget) \dag{} & -0.25 (" in tex
    assert r"| \=a\_b&amp;c\|\\d (over-budget) † | -0.25 (" in markdown


class Constant(Policy):
    def __init__(self, value):
        super().__init__()
        self.value = value

    def q_values(self, observations):
        return np.full((len(observations), 4), self.value)

    def act(self, observations):
        return np.zeros(len(observations), int)


def test_value_errors_are_kept_at_each_checkpoint_and_drawn(tmp_path):
    def learn(env_id, steps, gamma, seed):
        yield steps // 4, Constant(0.0)
        yield steps // 2, Constant(np.nan)
        yield steps, Constant(2.0)

    (row,) = run_suite(learn, tmp_path / "suite", tasks="basic", seeds=[0]).scores
    measured = Run.from_row(row, {}).measured
    (_, best, losing), (steps, *later) = measured.value_errors
    assert best < -1 < -0.5 < losing
    assert (steps, later) == (100_000, pytest.approx([best + 2, losing + 2], abs=0.002))
    assert measured.marks == ()

    run = Run("mine", "Basic", 0, {}, measured)
    assert Run.from_row(json.loads(json.dumps(run.to_row())), {}) == run
    report = SuiteReport([run], [])
    drawn = report.to_dict()["learners"][0]["tasks"]["Basic"]["losing_move_error"]["value"]
    assert [drawn[0], drawn[-1]] == [losing, later[1]]
    report.write_figure(tmp_path / "figure.svg")
    assert "losing moves" in (tmp_path / "figure.svg").read_text("utf-8")
