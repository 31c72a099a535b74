"""The tasks are frozen. If a fingerprint fails, the change needs a new -vN."""

import json

import gymnasium
import numpy as np
import pytest
from crossing_agents import LookaheadPolicy, OraclePolicy, RandomPolicy, load_policy
from crossing_training.scoring.rollout import PolicyError, play
from crossing_training.suite import scoring
from crossing_training.suite.tasks import TASKS, find_tasks

from crossing_env import ENV_IDS, SUITE_IDS
from scripts.references import reference_policy
from tests.crossing_env.generation.test_fingerprints import digest, trajectory_fingerprint
from tests.helpers import DATA, python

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
    core = ("Basic", "Planning", "Generalisation", "Memory", "Exploration", "Board")
    assert [task.name for task in find_tasks(None)] == list(core)
    assert [f"Crossing/Suite-{name}-v0" for name in core] == list(SUITE_IDS)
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
    for reference in task.references:
        scoring.check_fair(reference_policy(reference, task), task)
    with pytest.raises(ValueError, match="asks for"):
        scoring.check_fair(LookaheadPolicy(4), task)
    with pytest.raises(ValueError, match="reads the environment"):
        scoring.check_fair(OraclePolicy(), task)


def test_finding_tasks():
    found = find_tasks(["board", "crossing_env:Crossing/Suite-Basic-v0", "Generalization", "BOARD"])
    assert [task.name for task in found] == ["Basic", "Generalisation", "Board"]
    with pytest.raises(ValueError, match="did you mean 'memory'"):
        find_tasks("memry")


def test_a_new_version_stands_beside_the_old_and_leaves_the_core_scores_alone():
    code = """
from crossing_env.registration import suite
trial = suite._task("Basic", "A trial", "easy", task_set="trial", version=1, steps=10)
suite.SUITE_TASKS += (trial,)
from crossing_agents import ForwardPolicy
from crossing_training import SuiteReport
from crossing_training.suite import results, scoring, tasks
scoring.LEVELS["test"] = 20
found = scoring.score(ForwardPolicy(), trial, "test")
run = results.Run("m", trial.name, 0, {}, results.Measurements(*found, 10, 1.0, 1.0))
core = [task.name for task in tasks.find_tasks(None)]
before, after = (SuiteReport(runs, core).to_dict()["learners"] for runs in ([], [run]))
assert after[:-1] == before and before[0]["interquartile_mean"]
assert after[-1]["interquartile_mean"]["value"] == run.measured.score
assert "Basic-v1: A trial" in str(SuiteReport([run], core))
print([task.env_id for task in tasks.find_tasks(["basic", "basic-v1"])])
"""
    assert python(code) == "['Crossing/Suite-Basic-v0', 'Crossing/Suite-Basic-v1']\n"


@pytest.mark.parametrize("name", ["Planning", "Exploration"])
def test_the_score_is_that_of_the_benchmarks_episodes(name):
    def wanders(observation):
        return int(observation.sum()) % 5 % 4 * (observation[2 * 49 + 4 * 7 + 3] > 0)

    task, policy = TASKS[name], load_policy(wanders)
    episodes = play(policy, scoring.held_out(task, "validation"))
    ends = scoring.anchors(task, "validation")
    expected = (episodes.returns.mean() - ends["random"]) / (ends["best"] - ends["random"])
    assert len(set(episodes.outcome)) > 1
    assert scoring.score(policy, task, "validation") == pytest.approx(
        (expected, episodes.won.mean())
    )
    with pytest.raises(PolicyError, match="on level 0: ZeroDivisionError"):
        scoring.score(load_policy(lambda observation: 1 // 0), task, "validation")
