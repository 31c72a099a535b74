"""The tasks are frozen. If a fingerprint fails, the change needs a new -vN."""

import json

import gymnasium
import numpy as np
import pytest
from crossing_agents import LookaheadPolicy, OraclePolicy, RandomPolicy
from crossing_training.suite import scoring
from crossing_training.suite.tasks import DESCRIPTIONS, REFERENCES, TASKS, find_tasks

from crossing_env import ENV_IDS, SUITE_IDS
from tests.crossing_env.generation.test_fingerprints import digest, trajectory_fingerprint
from tests.helpers import DATA

each_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def fingerprint(task):
    found = {"steps": task.steps, "gamma": task.gamma, "play": trajectory_fingerprint(task.env_id)}
    for split in scoring.LEVELS:
        levels = scoring.held_out(task, split)
        numbers = levels.numbers(np.arange(levels.episodes)).tolist()
        found[split] = digest([levels.level(number).to_text() for number in numbers])
    return found


@each_task
def test_nothing_has_changed(task):
    recorded = json.loads((DATA / "suite_fingerprints.json").read_text())
    assert fingerprint(task) == recorded[task.env_id]


def test_the_lists_agree():
    assert list(TASKS) == list(DESCRIPTIONS) == list(REFERENCES)
    assert [f"Crossing/Suite-{name}-v0" for name in TASKS] == list(SUITE_IDS)
    assert not set(SUITE_IDS) & set(ENV_IDS)


@each_task
def test_an_id_needs_no_options_and_gives_flat_floats(task):
    single = gymnasium.make(f"crossing_env:{task.env_id}").reset(seed=0)[0]
    batch = gymnasium.make_vec(f"crossing_env:{task.env_id}", 2).reset(seed=0)[0]
    assert (single.ndim, single.dtype, batch.dtype) == (1, np.float32, np.float32)
    assert (batch[0] == single).all()


def test_generalisation_trains_on_few_levels_and_is_scored_on_many():
    task = TASKS["Generalisation"]
    assert set(gymnasium.make_vec(task.env_id, 2000).reset(seed=0)[1]["level"]) == set(range(30))
    assert scoring.held_out(task, "test").level_count == 1000


@each_task
def test_the_oracle_scores_one_and_the_random_policy_about_zero(task):
    assert scoring.score(OraclePolicy(), task, "test") == pytest.approx((1, 1))
    assert scoring.score(RandomPolicy(), task, "test").score == pytest.approx(0, abs=0.015)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        pytest.param(name, split, marks=[pytest.mark.slow] * (name != "Exploration"))
        for name in TASKS
        for split in scoring.LEVELS
    ],
)
def test_the_stored_anchors_are_the_exact_ones(name, split):
    task = TASKS[name]
    assert scoring.anchors(task, split) == pytest.approx(scoring.exact_anchors(task, split))


@each_task
def test_references_see_only_what_the_task_shows(task):
    for reference in REFERENCES[task.name]:
        scoring.check_fair(reference.make(), task)
    with pytest.raises(ValueError, match="asks for"):
        scoring.check_fair(LookaheadPolicy(4), task)
    with pytest.raises(ValueError, match="reads the environment"):
        scoring.check_fair(OraclePolicy(), task)


def test_finding_tasks():
    found = find_tasks(["board", "crossing_env:Crossing/Suite-Basic-v0", "Generalization", "BOARD"])
    assert [task.name for task in found] == ["Basic", "Generalisation", "Board"]
    with pytest.raises(ValueError, match="did you mean 'memory'"):
        find_tasks("memry")
