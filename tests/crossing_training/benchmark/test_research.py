"""A wrapper for each policy, Gymnasium's wrappers, curves, and any policy's values."""

import json
import shutil
from functools import partial

import gymnasium
import numpy as np
import pytest
from crossing_agents import LookaheadPolicy, value_iteration
from crossing_training import evaluate
from stable_baselines3.common.vec_env import VecFrameStack

from tests.helpers import DATA

STICKY = """
from gymnasium.wrappers import StickyAction
sticky = lambda env: StickyAction(env, 0.5)
"""


def test_a_stacked_and_a_plain_policy_are_paired_in_one_call():
    def plain(observation):
        return 2 * int(observation.reshape(5, 7, 7)[2, 4, 3])

    policies = {"plain": plain, "stacked": lambda frames: plain(frames[245:490].reshape(245))}
    wrapper = {"stacked": partial(VecFrameStack, n_stack=2)}
    benchmark = evaluate(policies, "easy", wrapper=wrapper, episodes=50)
    assert [(one.wrapped, one.error) for one in benchmark.results] == [(False, None), (True, None)]
    assert benchmark.comparisons[0]["regret"]["value"] == 0
    with pytest.raises(ValueError, match="did you mean 'plain'"):
        evaluate(policies, "easy", wrapper={"plane": VecFrameStack})


def test_sticky_actions_cost_wins_and_have_no_regret(crossing, tmp_path):
    (tmp_path / "mine.py").write_text(STICKY)
    words = ["bench", "easy", "--policy", "sticky=oracle", "--policy", "oracle", "--episodes", 60]
    words += ["--json", "a.json", "--csv", "a.csv", "--html", "a.html", "--plot", "a.svg"]
    status, output, _ = crossing(*words, "--env-wrapper", "sticky=mine.py:sticky")
    stored = json.loads((tmp_path / "a.json").read_text())
    sticky, plain = stored["results"]
    assert (status, "sticky (privileged, wrapped, no exact regret)" in output) == (0, True)
    assert (sticky["mean_regret"], sticky["exact_regret"], plain["mean_regret"]) == (None, False, 0)
    assert stored["comparisons"][0]["win_rate"]["interval"][1] < 0
    assert "nan" not in (tmp_path / "a.csv").read_text() + output


def test_a_gymnasium_wrapper_that_changes_nothing_changes_no_episode():
    how = {"episodes": 30, "env_options": {"slip": 0.2}}
    plain, wrapped = (
        evaluate("oracle", "easy", env_wrapper=one, **how).results[0].runs[0]
        for one in (None, gymnasium.Wrapper)
    )
    assert plain.steps.tolist() == wrapped.steps.tolist()
    np.testing.assert_allclose(plain.returns, wrapped.returns, atol=1e-12)
    with pytest.raises(ValueError, match="four actions"):
        evaluate("oracle", "easy", env_wrapper=str)


def test_learning_curves_as_a_figure(crossing, tmp_path):
    shutil.copytree(DATA / "format_1/sweep", tmp_path / "sweep")
    words = ("bench", "easy", "--episodes", 5, "--policy")
    assert crossing(*words, "sweep", "--curves", "a.svg")[0] == 0
    assert "sweep/dqn" in (tmp_path / "a.svg").read_text()
    status, output, error = crossing(*words, "random", "--curves", "b.svg")
    assert (status, "no learning curves" in error, "random" in output) == (2, True, True)


def test_the_overestimation_of_any_policys_q_values():
    policy = value_iteration(gymnasium.make("Crossing/Tabular-v0"), gamma=0.9)
    for bias in (0, 0.25):
        policy.q += bias
        critic = evaluate(policy, "tabular", diagnose=True).results[0].diagnostics["critic"]
        found = [
            critic[name] for name in ("mean_error", "q_overestimation", "q_mean_absolute_error")
        ]
        assert found == pytest.approx([bias] * 3, abs=1e-9)


def test_a_plain_object_with_values():
    class Hopeful:
        predict = LookaheadPolicy(3, seed=0).predict

        def values(self, observations):
            return np.full(len(observations), 5.0)

    with pytest.raises(ValueError, match="give it with --gamma"):
        evaluate(Hopeful, "easy", episodes=9, diagnose=True)
    benchmark = evaluate(Hopeful, "easy", episodes=9, diagnose=True, gamma=1)
    critic = benchmark.results[0].diagnostics["critic"]
    assert 3 < critic["mean_error"] < 4.2
    Hopeful.gamma = 0.5
    benchmark = evaluate(Hopeful, "easy", episodes=9, diagnose=True)
    assert benchmark.results[0].diagnostics["critic"]["mean_error"] > critic["mean_error"] + 0.5
