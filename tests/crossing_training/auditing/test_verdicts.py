import itertools
import sys

import numpy as np
import pytest
from crossing_training import audit
from crossing_training.diagnosis.audit.table import ASKED, table

from scripts.audit_benchmark import LEARNER, PLANTED


def audit_learner(words, **options):
    return audit([sys.executable, LEARNER, *words.split()], **options)


@pytest.mark.parametrize(("gamma", "bonus"), list(itertools.product((0.7, 0.99), (0, 5))))
def test_the_right_arm_is_the_best_at_any_gamma_and_with_any_bonus(gamma, bonus):
    orders = table(0.5)
    q = np.zeros((len(orders["moves"]), 2))
    for _ in range(60):
        values = q.max(axis=1)
        onward = (values[orders["idle"]] + values[orders["questions"]].mean()) / 2
        for state, arm in np.ndindex(q.shape):
            returns = [
                reward + gamma * (ending != "terminated") * (onward if to is None else values[to])
                for reward, to, ending, _ in orders["moves"][state][arm]
            ]
            q[state, arm] = bonus + sum(returns) / len(returns)
    assert q[: len(ASKED)].argmax(axis=1).tolist() == [0, 1] * (len(ASKED) // 2)


QUICK = ("ppo bug=sign", "no-mask", "ppo bug=timeout-ends", "reset-observation", "ppo bug=filler")
QUICK += ("no-reset", "reseed", "shared-seed", "action-range")


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(words, marks=() if any(one in words for one in QUICK) else pytest.mark.slow)
        for words in list(PLANTED)[:-2]
    ],
)
def test_a_planted_bug_is_named_and_no_other(words):
    report = audit_learner(words)
    assert report.suspects == [PLANTED[words]], str(report)
    assert str(report).endswith(f"Suspects: {PLANTED[words]}")


@pytest.mark.parametrize(
    "words",
    [
        "algorithm=q-table loop=workers",
        "algorithm=soft-q entropy=0.2 loop=next-step",
        # It prefers the immediate reward until its target network has been copied twice.
        "algorithm=dqn target_period=10000 scale=0.3",
        # Most of its steps are greedy ones, from one seed, on another environment.
        "algorithm=q-table evaluation=400",
    ],
)
def test_a_right_learner_passes(words):
    report = audit_learner(words)
    assert report.passed, str(report)


def test_a_limit_in_the_slow_phase_blames_nobody_and_says_what_would_settle_it():
    report = audit_learner("algorithm=dqn target_period=10000 scale=0.1", steps=9000)
    text = " ".join(str(report).split())
    assert (report.steps, report.passed, report.suspects) == (9000, False, [])
    assert "as a right learner may for a while" in text
    assert "Try --steps 36000" in text
    assert "Not passed. Undecided: credit" in text


def test_a_slow_critic_gets_time_before_it_is_blamed_for_time_outs():
    report = audit_learner("algorithm=ppo critic_rate=0.02 seed=1000", steps=20_000)
    assert report.suspects == [], str(report)


def test_a_script_that_counts_episodes_runs_again_with_longer_ones():
    report = audit_learner("algorithm=dqn loop=single episodes=600 exploration=2000")
    assert report.steps > 5000
    assert {check.name: check.verdict for check in report.checks}["rewards"] == "pass"


def test_sb3_passes_through_make_vec_env(audit_code):
    report = audit_code("""
        from stable_baselines3 import A2C
        from stable_baselines3.common.env_util import make_vec_env
        A2C("MlpPolicy", make_vec_env("CartPole-v1", 8, seed=0), seed=0).learn(100_000)
    """)
    assert report.passed, str(report)
