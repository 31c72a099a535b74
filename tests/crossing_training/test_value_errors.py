"""A policy's errors on the best moves and on the losing moves."""

import gymnasium
import numpy as np
import pytest
from crossing_agents import Policy, value_iteration
from crossing_training import evaluate
from crossing_training.scoring.task import Task
from crossing_training.scoring.values import value_errors


class Constant(Policy):
    def __init__(self, value):
        super().__init__()
        self.values = lambda observations: np.full(len(observations), value)


def test_each_kind_of_move_gets_its_own_error_and_the_benchmark_gives_the_same():
    policy = value_iteration(gymnasium.make("Crossing/Tabular-v0"), gamma=0.9)
    task = Task("tabular")
    assert value_errors(policy, task, 0.9) == pytest.approx((0, 0), abs=1e-9)
    # Under sparse rewards, only a move that leaves no crossing is worth nothing or less.
    best, losing = policy.q >= policy.q.max(axis=1, keepdims=True) - 1e-9, policy.q <= 0
    policy.q += np.select([losing, best], [0.25, -0.125], -5)
    assert value_errors(policy, task, 0.9) == pytest.approx((-0.125, 0.25))
    critic = evaluate(policy, "tabular", diagnose=True, gamma=0.9).results[0].diagnostics["critic"]
    assert (critic["best_move_error"], critic["losing_move_error"]) == pytest.approx((-0.125, 0.25))


@pytest.mark.parametrize("env", ["easy", "classic", "Crossing/Suite-Board-v0"])
def test_a_critic_has_the_first_figure_alone(env):
    low, high = (value_errors(Constant(value), Task(env), 0.97) for value in (0, 1))
    assert -2 < low.best_move_error < -0.5
    assert high == (pytest.approx(low.best_move_error + 1), None)


def test_what_has_no_figures():
    assert value_errors(Policy(), Task("easy"), 0.9) is None
    assert value_errors(Constant(0), Task("easy", {"max_steps": 1}), 0.9) == (None, None)
    with pytest.raises(ValueError, match="finite"):
        value_errors(Constant(np.nan), Task("easy"), 0.9)
