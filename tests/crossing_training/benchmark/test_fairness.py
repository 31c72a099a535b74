"""A benchmark says whatever makes a figure mean less than it seems to."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, make_vec_env
from crossing_training.reports import statistics
from scipy import stats
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack

from crossing_env import CrossingEnv
from tests.helpers import DATA


def edit(path, change):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(DATA / "format_1/sweep/easy/dqn/seed-0", tmp_path / "run")


def test_a_policy_that_trained_on_the_test_split_is_marked(run):
    edit(run / "policy.json", lambda one: one["trained_on"]["options"].update(split="test"))
    with pytest.warns(UserWarning, match="trained on the test split"):
        benchmark = evaluate({"mine": run}, "easy", baselines="random", episodes=5)
    assert "mine (trained on test)" in str(benchmark)
    assert [one["trained_on_split"] for one in benchmark.to_dict()["results"]] == [True, False]


def test_a_group_of_runs_with_unlike_recipes_is_refused(run, tmp_path):
    other = shutil.copytree(run, tmp_path / "other")
    edit(other / "run.json", lambda one: one["recipe"]["hyperparameters"].update(gamma=0.5))
    with pytest.raises(ValueError, match=r"differ in their settings.*gamma=0\.5"):
        evaluate({"mine": [run, other]}, "easy", episodes=5)


def test_stored_weights_that_are_nan_are_refused(run):
    with np.load(run / "weights.npz") as weights:
        spoiled = {name: array * np.nan for name, array in weights.items()}
    np.savez(run / "weights.npz", **spoiled)
    with pytest.raises(ValueError, match="diverged"):
        load_policy(run)


@pytest.mark.parametrize("weight", [np.nan, 1e30])
def test_a_diverged_dqn_gets_no_score(weight):
    import torch

    model = DQN("MlpPolicy", make_vec_env("easy"), policy_kwargs={"activation_fn": torch.nn.ReLU})
    for weights in model.policy.parameters():
        weights.data.fill_(weight)
    stored = evaluate(model, "easy", episodes=5, diagnose=True).to_dict()
    json.dumps(stored, allow_nan=False)
    assert stored["results"][0]["win_rate"] is None
    assert "diverged" in stored["results"][0]["error"]


def test_a_wrapped_policy_is_marked():
    stacked = partial(VecFrameStack, n_stack=1)
    benchmark = evaluate("forward", "easy", baselines="random", wrapper=stacked, episodes=5)
    assert "forward (wrapped)" in str(benchmark)
    assert [one["wrapped"] for one in benchmark.to_dict()["results"]] == [True, False]


def test_diagnosing_a_plain_function_says_that_it_cannot():
    with pytest.warns(UserWarning, match="nothing to diagnose"):
        evaluate(lambda observation: 0, "easy", episodes=5, diagnose=True)


def test_the_interquartile_mean_weighs_environments_alike():
    found = statistics.interquartile_mean([np.ones(10), np.full(3, 0.5)], seed=0)
    assert found == {"value": pytest.approx(0.75), "interval": None, "range": [0.75, 0.75]}
    scores = np.random.default_rng(0).random((3, 5))
    expected = stats.trim_mean(scores.ravel(), 0.25)
    assert statistics.interquartile_mean(list(scores), seed=0)["value"] == pytest.approx(expected)


def test_a_degenerate_bootstrap_gives_no_interval():
    found = statistics.probability_of_improvement([np.array([3.0, 4])], [np.array([1.0, 2])], 0)
    assert found == {"value": 1, "interval": None}


def test_a_model_whose_worker_processes_are_closed():
    venv = SubprocVecEnv([CrossingEnv], start_method="fork")
    model = PPO("MlpPolicy", venv)
    venv.close()
    assert evaluate(model, "easy", episodes=5).results[0].error is None


def test_a_predict_like_d3rlpys():
    class Offline:
        def predict(self, x):
            assert x.ndim == 2
            return np.zeros(len(x), np.int64)

    results = evaluate([Offline(), "forward"], "classic", episodes=5).results
    assert results[0].figures["win_rate"] == results[1].figures["win_rate"] == 0.8
    assert load_policy(Offline()).predict(CrossingEnv().reset()[0])[0].shape == ()
