"""Scripts that are judged by their actions."""

import itertools
import pickle

import numpy as np
import pytest
from crossing_training.diagnosis.audit.table import ASKED, table

from tests.crossing_training.auditing.cases import DQN, PLANTED, PPO, SOFT, TABLE, audit_learner
from tests.helpers import ROOT


@pytest.mark.parametrize(("gamma", "bonus"), list(itertools.product((0.7, 0.99), (0, 5))))
def test_the_right_arm_is_the_best_at_any_gamma_and_with_any_bonus(gamma, bonus):
    orders = table()
    q = np.zeros((len(orders["moves"]), 2))
    for _ in range(60):
        values = q.max(axis=1)[orders["looks"]]
        onward = (values[orders["idle"]] + values[orders["fitting"][-1]].mean()) / 2
        for state, arm in np.ndindex(q.shape):
            returns = [
                reward + gamma * (ending != "terminated") * (onward if to is None else values[to])
                for reward, to, ending, _ in orders["moves"][state][arm]
            ]
            q[state, arm] = bonus + sum(returns) / len(returns)
    assert q[: len(ASKED)].argmax(axis=1).tolist() == [0, 1] * (len(ASKED) // 2)


QUICK = ("no-mask", "ppo bug=timeout-ends", "cut-off-ends", "reset-observation", "filler")
QUICK += ("no-reset", "reseed", "shared-seed", "action-range")


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(words, marks=() if any(bug in words for bug in QUICK) else pytest.mark.slow)
        for words in PLANTED
        if words.startswith("numpy") and "advantages-leak" not in words
    ],
)
def test_a_planted_bug_is_named_and_no_other(words):
    report = audit_learner(words)
    assert report.suspects == [PLANTED[words]], str(report)
    assert str(report).endswith(f"Suspects: {PLANTED[words]}")


@pytest.mark.parametrize(
    "words",
    [
        f"{TABLE} loop=workers",
        f"{SOFT} entropy=0.2 loop=next-step",
        # It prefers the immediate reward until its target network has been copied twice.
        f"{DQN} target_period=10000 scale=0.3",
        # Most of its steps are greedy ones, from one seed, on another environment.
        f"{TABLE} evaluation=400",
        f"{TABLE} loop=single counts_steps=1",
        f"{TABLE} loop=single cut_off=50",
        f"{TABLE} loop=single penalty=1",
        f"{TABLE} loop=autoreset",
    ],
)
def test_a_right_learner_passes(words):
    report = audit_learner(words)
    assert report.passed, str(report)
    assert (report.method, report.equation) == ("actions", None)


def test_a_limit_in_the_slow_phase_blames_nobody_and_says_what_would_settle_it():
    report = audit_learner(f"{DQN} target_period=10000 scale=0.1", steps=9000)
    text = " ".join(str(report).split())
    assert (report.steps, report.passed, report.suspects) == (9000, False, [])
    assert "Try --steps 36000" in text
    assert "Not passed. Undecided: credit" in text


def test_a_slow_critic_is_not_blamed_for_time_outs():
    report = audit_learner(f"{PPO} critic_rate=0.02", steps=60_000)
    assert report.suspects == [], str(report)


def test_a_script_that_counts_episodes_runs_again_with_longer_ones():
    report = audit_learner(f"{DQN} loop=single episodes=600 exploration=2000")
    assert report.steps > 5000


def test_a_script_with_rewards_of_its_own_is_not_told_to_train_for_longer(audit_code):
    report = audit_code("""
        env = gym.make("FrozenLake-v1")
        env.reset()
        for _ in range(31_000):
            if any(env.step(env.action_space.sample())[2:4]):
                env.reset()
    """)
    assert "computes rewards of its own" in report.checks[3].reason
    assert (report.remarks, report.checks[1].verdict) == ((), "pass")


def test_a_report_of_the_first_release_opens_and_its_json_only_gains_keys():
    stored = ROOT / "tests" / "data" / "format_1" / "audit_report.pickle"
    report, plain = pickle.loads(stored.read_bytes())
    assert report.to_dict() == plain | {"method": "actions", "equation": None}
    assert str(report).endswith("Suspects: timeouts")
