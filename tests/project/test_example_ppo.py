import re
import runpy
import sys

import gymnasium
import pytest
from crossing_training import probe

from tests.helpers import ROOT

FILE = ROOT / "examples" / "ppo.py"


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(FILE))


def test_the_single_file_ppo_learns(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["ppo.py", "150000"])
    runpy.run_path(str(FILE), run_name="__main__")
    assert float(re.search(r"^ppo +([\d.]+)%", capsys.readouterr().out, re.M)[1]) > 70


def test_it_bootstraps_a_truncation_from_its_final_observation_and_skips_the_filler(example):
    envs, twin = (gymnasium.make_vec("Crossing/Easy-v0", 32, max_steps=1) for _ in range(2))
    agent, settings = example["Agent"](envs, 0), example["Settings"]()
    rollout = next(example["collect"](envs, agent, settings))
    twin.reset(seed=0)
    last, rewards, _, truncated, _ = twin.step(rollout.actions[0].numpy())
    expected = rewards + settings.gamma * truncated * agent.values(last)
    assert 0 < truncated.sum() < 32
    assert (rollout.advantages + rollout.values)[0].tolist() == pytest.approx(expected, abs=1e-6)
    assert rollout.real.sum(1).tolist() == [32, 0, 32, 0]


def test_it_runs_on_another_environment_within_its_budget(example):
    steps = [done for done, _ in example["learn"]("CartPole-v1", 3000, 0.99, 0)]
    assert len(steps) == 10
    assert 2800 < steps[-1] <= 3000


def test_a_budget_of_few_rollouts_gives_no_checkpoint_twice(example):
    steps = [done for done, _ in example["learn"]("CartPole-v1", 300, 0.99, 0)]
    assert steps == sorted(set(steps))


@pytest.mark.slow
def test_it_passes_every_probe():
    report = probe(f"{FILE}:learn")
    assert report.passed, report
