"""The shipped results belong to today's tasks and learners, and bear out what the docs claim."""

import json
from collections import Counter
from itertools import permutations

import pytest
from crossing_training import SuiteReport
from crossing_training.learners.protocol import BUILT_IN
from crossing_training.suite import scoring
from crossing_training.suite.entries import entries
from crossing_training.suite.results import published, task_settings
from crossing_training.suite.summary import mean_with_interval
from crossing_training.suite.tasks import REFERENCES, TASKS

from tests.helpers import ROOT


def stored(name):
    return json.loads((ROOT / "results" / f"suite_{name}.json").read_bytes())


def test_the_runs_are_whole_and_were_made_with_todays_settings():
    shipped = published()
    assert shipped["tasks"] == {name: task_settings(task) for name, task in TASKS.items()}
    for entry in entries([name for name in shipped["learners"] if name in BUILT_IN]):
        assert shipped["learners"][entry.name] == entry.settings
    counts = Counter((run.learner, run.task) for run in shipped["runs"])
    assert min(counts.values()) >= 5
    for run in shipped["runs"]:
        assert run.measured
        assert not run.overran
        assert run.seed < counts[run.learner, run.task]


def test_each_built_in_learner_has_the_rate_that_did_best_in_tuning():
    tried, learners = stored("tuning")["tried"], published()["learners"]
    assert set(Counter(row["learner"] for row in tried).items()) == {(one, 3) for one in learners}
    for name in learners.keys() & BUILT_IN:
        rows = [row for row in tried if row["learner"] == name]
        best = max(rows, key=lambda row: sum(row["scores"].values()))
        assert learners[name]["learning_rate"] == best["learning_rate"]


@pytest.mark.parametrize("name", TASKS)
def test_the_references_score_as_published(name):
    for reference, row in zip(REFERENCES[name], published()["references"][name], strict=True):
        found = scoring.score(reference.make(), TASKS[name], "test").score
        assert found == pytest.approx(row["score"], abs=0.03)  # Ties are broken at random.
        assert row["ceiling"] == reference.ceiling == (found == pytest.approx(1))


def test_the_tasks_have_room_and_tell_learners_apart():
    learners = SuiteReport([], list(TASKS)).to_dict()["learners"]
    scores = [
        [one["tasks"][task]["score"] for one in learners if task in one["tasks"]] for task in TASKS
    ]
    assert sum(0.2 < max(one["value"] for one in task) < 0.9 for task in scores) >= 5
    apart = [
        any(low["interval"][1] < high["interval"][0] for low, high in permutations(task, 2))
        for task in scores
    ]
    assert sum(apart) >= 4


def test_every_task_has_a_remedy_that_clearly_helps():
    rows = stored("remedies")["remedies"]
    assert [row["task"] for row in rows] == list(TASKS)
    for row in rows:
        plain, remedied = (
            mean_with_interval(row[arm])["interval"] for arm in ("plain", "remedied")
        )
        assert plain[1] < remedied[0], row["task"]
