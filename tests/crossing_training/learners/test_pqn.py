import ast
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from crossing_training import probe
from crossing_training.learners import pqn
from crossing_training.learners.protocol import load_learner


def test_a_copy_needs_only_torch_numpy_and_gymnasium():
    nodes = list(ast.walk(ast.parse(Path(pqn.__file__).read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert packages == {"gymnasium", "numpy", "torch"}


def test_its_targets_are_lambda_returns_that_stop_at_each_ending():
    settings = pqn.Settings(num_envs=64, rollout_steps=6, gamma=0.9, q_lambda=0.5)
    envs, twin = (gymnasium.make_vec("Crossing/Easy-v0", 64, max_steps=3) for _ in range(2))
    agent = pqn.Agent(envs, settings)
    torch.nn.init.normal_(agent.layers[-1].weight)
    rollout = next(pqn.collect(envs, agent, settings))
    twin.reset(seed=0)
    steps = [twin.step(actions) for actions in rollout.actions]
    observations, rewards, terminated, truncated = (
        np.array([step[part] for step in steps]) for part in range(4)
    )
    values, ended = agent.q_values(observations).max(-1), terminated | truncated

    def target(step, env):
        later = 0 if terminated[step, env] else values[step, env]
        if step < 5 and not ended[step, env]:
            later = 0.5 * later + 0.5 * target(step + 1, env)
        return rewards[step, env] + 0.9 * later

    assert terminated.any()
    assert truncated.any()
    assert (rollout.real[1:] == ~ended[:-1]).all()
    expected = [target(*place) for place in np.argwhere(rollout.real)]
    assert rollout.targets[rollout.real] == pytest.approx(expected, abs=1e-4)


def test_it_runs_on_another_environment_within_its_budget_and_takes_settings():
    steps, agents = zip(*pqn.learn("CartPole-v1", 3000, 0.99, 0, hidden_size=9), strict=True)
    assert len(steps) == 10
    assert 2900 < steps[-1] <= 3000
    assert agents[-1].layers[0].out_features == 9


def test_the_built_in_learner_gives_the_weights_that_a_copy_of_the_file_does():
    learned = [
        list(learn("Crossing/Suite-Basic-v0", 3000, 0.97, 4, hidden_size=32))[-1]
        for learn in (pqn.learn, load_learner("pqn"))
    ]
    copy, built_in = ((steps, agent.q_values(np.eye(245)).tolist()) for steps, agent in learned)
    assert copy == built_in


def test_a_seed_decides_the_run():
    def values(seed):
        agent = list(pqn.learn("Crossing/Easy-v0", 500, 0.9, seed))[-1][1]
        return agent.q_values(np.eye(245)).tolist()

    assert values(1) == values(1) != values(2)


@pytest.mark.parametrize(
    "setting", [{"rollout_steps": 0}, {"num_envs": -1}, {"minibatches": 1.5}, {"learning_rate": -1}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        pqn.Settings(**setting)


@pytest.mark.slow
def test_it_passes_every_probe():
    report = probe("pqn")
    assert report.passed, report
