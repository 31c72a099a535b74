"""Real training, with and without planted bugs. results/probes.json has the full counts."""

import pytest
from crossing_training import PROBES, probe

from tests.crossing_training.probes import small_learners
from tests.crossing_training.probes.scripted import verdicts

QUICK = {"done-one-step-late", "filler-steps", "critic-not-in-optimiser", "value-loss-broadcast"}
"""The bugs that `make test` plants in the PPO. The slow tests plant the rest."""

PLANTED = [
    pytest.param(
        getattr(small_learners, name).planted(bug),
        suspect,
        id=f"{name}-{bug}",
        marks=() if name == "ppo" and bug in QUICK else pytest.mark.slow,
    )
    for listed in (small_learners.BUGS, small_learners.VALUE_BUGS)
    for name, bugs in listed.items()
    for bug, suspect in bugs.items()
]


@pytest.mark.parametrize("learner", [small_learners.ppo, small_learners.dqn, "q-learning"])
def test_a_right_learner_passes(learner):
    report = probe(learner)
    assert (verdicts(report), report.suspects) == (dict.fromkeys(PROBES, "pass"), [])
    assert "crossing suite" in str(report).splitlines()[-3]


@pytest.mark.slow
@pytest.mark.parametrize("name", small_learners.VARIANTS)
def test_a_right_learner_of_another_kind_passes(name):
    assert probe(small_learners.VARIANTS[name]).passed


@pytest.mark.parametrize(("learner", "suspect"), PLANTED)
def test_a_planted_bug_is_named(learner, suspect):
    assert probe(learner).suspects == [suspect]
