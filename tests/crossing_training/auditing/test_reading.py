"""Torch scripts, whose updates are read from their gradients."""

import json

import pytest

from tests.crossing_training.auditing.cases import PLANTED, RIGHT, TORCH_DQN, audit_learner

QUICK = ("ppo bug=wrong-clip log", "ppo bug=zero-after", "n-step bug=undetached")
QUICK += ("n-step bug=broadcast", "dueling", "normalise=by-hand")


def torch_cases(cases):
    return [
        pytest.param(words, marks=() if any(part in words for part in QUICK) else pytest.mark.slow)
        for words in cases
        if words.startswith("torch")
    ]


@pytest.mark.parametrize("words", torch_cases(PLANTED))
def test_a_planted_bug_is_named_and_no_other(words):
    report = audit_learner(words)
    assert (report.method, report.suspects) == ("gradients", PLANTED[words].split()), str(report)


@pytest.mark.parametrize("words", torch_cases(words for group in RIGHT.values() for words in group))
def test_a_right_learner_passes(words):
    report = audit_learner(words)
    assert (report.method, report.passed) == ("gradients", True), str(report)


def test_a_few_noisy_endings_are_not_fitted_by_chance():
    assert audit_learner("torch algorithm=ppo cut_off=50 seed=3001").passed


def test_the_report_shows_the_equation_beside_the_right_one():
    report = audit_learner(f"{TORCH_DQN} gamma=0.9 bug=discounted-once")
    assert (
        "  mid-episode  1.000 r[t] + 0.900 r[t+1] + 0.810 r[t+2] + 0.900 V[t+3]\n"
        "    should be  1.000 r[t] + 0.900 r[t+1] + 0.810 r[t+2] + 0.729 V[t+3]\n"
        "  termination  1.000 r[t]\n"
        "  truncation   1.000 r[t] + 0.900 V[t+1]\n"
    ) in str(report)
    equation = json.loads(json.dumps(report.to_dict()))["equation"]
    assert (equation["gamma"], equation["n_steps"]) == (0.9, 3)


def test_sb3_is_read_through_workers_and_its_normaliser(audit_code):
    report = audit_code("""
        from stable_baselines3 import A2C
        from stable_baselines3.common.env_util import make_vec_env
        from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize
        forked = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}
        envs = VecNormalize(make_vec_env("Pendulum-v1", 2, seed=0, **forked))
        A2C("MlpPolicy", envs, gamma=0.9, gae_lambda=0.8, seed=0).learn(100_000)
    """)
    assert [check.verdict for check in report.checks] == ["pass"] * 12, str(report)
    assert (report.equation["gamma"], report.equation["lambda"]) == (0.9, 0.8)


ONLINE = """
import torch
env = gym.make("CartPole-v1")
body, head = torch.nn.Linear(4, 8), torch.nn.Linear(8, 2)
optimiser = torch.optim.SGD([*body.parameters(), *head.parameters()], 0.01)
def q(x):
    return head(body(torch.tensor(x)))
for episode in range(70):
    (x, _), over = env.reset(), False
    while not over:
        action, reward = env.action_space.sample(), 0
        for _ in range({repeats}):
            after, paid, terminated, truncated, _ = env.step(action)
            reward, over = reward + paid, terminated or truncated
            if over:
                break
        {change}
        loss = (q(x)[action] - reward - 0.9 * (not {mask}) * q(after).max().detach()) ** 2
        loss.backward()
        optimiser.step()
        {clear}
        x = after
"""
USUAL = {"repeats": 1, "change": "", "mask": "terminated", "clear": "optimiser.zero_grad()"}


def test_every_fault_is_named_in_one_run_even_with_rewards_of_its_own(audit_code):
    report = audit_code(
        ONLINE.format(**USUAL | {"change": "reward = 1", "mask": "over", "clear": ""})
    )
    assert report.suspects == ["timeouts", "optimiser"], str(report)
    assert report.checks[3].verdict == "skipped"


@pytest.mark.slow
@pytest.mark.parametrize("odd", [{"repeats": 2}, {"change": "reward = float(after[0] * after[1])"}])
def test_what_no_formula_explains_is_not_guessed(audit_code, odd):
    report = audit_code(ONLINE.format(**USUAL | odd), steps=1500)
    assert (report.equation, report.suspects) == (None, []), str(report)
