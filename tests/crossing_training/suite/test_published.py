"""The shipped results belong to today's tasks and learners, and bear out what the docs claim."""

from collections import Counter, defaultdict
from functools import cache
from statistics import mean, median

import pytest
from crossing_training import evaluate, run_suite
from crossing_training.learners import pqn
from crossing_training.learners.protocol import load_learner
from crossing_training.learners.recipes import plain_recipe
from crossing_training.suite import scoring
from crossing_training.suite.results import published, task_settings
from crossing_training.suite.tasks import TASKS, find_tasks

from scripts import suite_experiments
from scripts.provenance import stored
from scripts.references import reference_policy
from scripts.suite_experiments import EXAMPLE
from tests.helpers import ROOT

CORE, ADVANCED = ([task.name for task in find_tasks(name)] for name in ("core", "advanced"))


@cache
def runs():
    """The measurements of each (learner, task), in the order of their seeds."""
    found = defaultdict(list)
    for run in published()["runs"]:
        found[run.learner, run.task].append(run.measured)
    return dict(found)


def mean_score(learner, task):
    return mean(run.score for run in runs()[learner, task])


def test_the_runs_are_whole_and_were_made_with_todays_settings():
    shipped = published()
    assert shipped["tasks"] == {name: task_settings(task) for name, task in TASKS.items()}
    counts = Counter((run.learner, run.task) for run in shipped["runs"])
    assert {count for (_, task), count in counts.items() if task in CORE} == {10}
    for run in shipped["runs"]:
        assert run.measured
        assert not run.marks
        assert run.seed < counts[run.learner, run.task]


@pytest.mark.parametrize(
    ("learners", "task"),
    [
        (["pqn", EXAMPLE, "ppo", "dqn", "a2c"], "Basic"),
        pytest.param(["recurrent-ppo"], "Memory", marks=pytest.mark.slow),
    ],
)
def test_live_runs_score_as_the_published_ones_do(learners, task, tmp_path, monkeypatch):
    """Another processor rounds differently, which is like another seed."""
    monkeypatch.chdir(ROOT)
    report = run_suite(learners, tmp_path, tasks=task, seeds=[0], workers=1)
    assert [live["learner"] for live in report.scores] == learners
    for live in report.scores:
        scores = sorted(run.score for run in runs()[live["learner"], task])
        assert scores[0] - 0.05 < live["score"] < scores[-1] + 0.05
        assert live["steps"] == pytest.approx(TASKS[task].steps, rel=0.2)
        assert live["marks"] == []
    for run in tmp_path.glob("*/*/seed-0"):
        own = "examples" in run.parts[-3]
        assert (run / "policy.pickle").exists() == own
        assert evaluate(run, "medium", episodes=5, allow_pickle=own).results[0].error is None


def test_tuning_goes_on_until_the_best_rate_is_not_at_an_edge(monkeypatch):
    for peak, tried in ((8, [0.5, 1, 2, 4, 8, 16]), (1, [0.5, 1, 2]), (0.5, [0.25, 0.5, 1, 2])):

        def scores(*_, settings, peak=peak):
            return [-abs(settings["learning_rate"] - peak)]

        monkeypatch.setattr(suite_experiments, "scores", scores)
        found, best = suite_experiments.ladder("pqn", 1)
        assert (list(found), best) == (tried, peak)


def test_each_learner_has_the_rate_that_did_best_in_tuning():
    rates = {
        name: plain_recipe(name, "", 1, 1, {}).hyperparameters["learning_rate"]
        for name in ("ppo", "a2c", "dqn", "recurrent-ppo")
    }
    rates["pqn"] = pqn.Settings.learning_rate
    rates[EXAMPLE] = load_learner(str(ROOT / EXAMPLE)).__globals__["Settings"].learning_rate
    for name, rate in rates.items():
        rows = [row for row in stored("suite_tuning")["tried"] if row["learner"] == name]
        best = max(rows[1:-1], key=lambda row: mean(map(mean, row["scores"].values())))
        assert (best["learning_rate"], best["best"]) == (rate, True)


@pytest.mark.parametrize("name", TASKS)
def test_the_references_score_as_published(name):
    task = TASKS[name]
    for reference, row in zip(task.references, published()["references"][name], strict=True):
        found = scoring.score(reference_policy(reference, task), task, "test").score
        assert found == pytest.approx(row["score"], abs=0.03)  # Ties are broken at random.
        assert row["ceiling"] == (found == pytest.approx(1))


def test_pqn_is_strong_and_no_single_file_learner_collapses():
    assert mean(mean_score("pqn", task) for task in CORE) >= 0.8
    for learner in ("pqn", EXAMPLE):
        for task in ("Basic", "Planning"):
            scores = [run.score for run in runs()[learner, task]]
            assert min(scores) > median(scores) / 2 > 0.15


@pytest.mark.parametrize("task", ADVANCED)
def test_an_advanced_task_has_room_at_the_top_and_a_remedy(task):
    assert 0.15 <= max(mean_score(*key) for key in runs() if key[1] == task) <= 0.65
    (row,) = (row for row in stored("suite_remedies")["remedies"] if row["task"] == task)
    assert mean(row["remedied"]) - mean(row["plain"]) >= 0.15
