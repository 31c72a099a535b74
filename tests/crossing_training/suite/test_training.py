import random

import gymnasium
import pytest
from crossing_agents import ForwardPolicy, LookaheadPolicy
from crossing_training.suite import scoring
from crossing_training.suite.entries import entries
from crossing_training.suite.tasks import TASKS
from crossing_training.suite.training import train_and_score

BASIC = TASKS["Basic"]


def test_a_learner_gets_the_tasks_settings_and_its_last_policy_is_scored():
    given = []

    def learn(env_id, steps, gamma, seed):
        given.extend([env_id, steps, gamma, seed])
        yield steps // 2, LookaheadPolicy(3)
        yield steps // 2 + 1, ForwardPolicy()

    found = train_and_score(learn, BASIC, 7)
    assert given == ["crossing_env:Crossing/Suite-Basic-v0", BASIC.steps, BASIC.gamma, 7]
    assert found.score == round(scoring.score(ForwardPolicy(), BASIC, "test").score, 4)
    assert found.steps == BASIC.steps // 2 + 1
    (_, first), (_, last) = found.curve
    assert first == round(scoring.score(LookaheadPolicy(3), BASIC, "validation").score, 3)
    assert last < 0.1


def test_a_learner_that_yields_often_is_scored_seldom():
    def learn(env_id, steps, gamma, seed):
        return ((done, "forward") for done in range(0, steps + 1, 100))

    steps = [done for done, _ in train_and_score(learn, BASIC, 0).curve]
    assert steps == list(range(BASIC.steps // 20, BASIC.steps + 1, BASIC.steps // 20))


def test_scoring_leaves_the_learners_generator_alone():
    draws = {}

    def learn(env_id, steps, gamma, seed):
        for done in stops:
            yield done, lambda observation: random.choice([0, 0, 2])
        draws[len(stops)] = random.random()

    for stops in ([1], [1, BASIC.steps]):  # noqa: B007
        train_and_score(learn, BASIC, 0)
    assert draws[1] == draws[2]


def test_steps_are_unknown_unless_the_learner_says():
    found = train_and_score(lambda *arguments: "forward", BASIC, 0)
    assert (found.steps, found.curve) == (None, [])


@pytest.mark.slow
def test_an_sb3_model_counts_its_own_steps():
    from stable_baselines3 import A2C

    def learn(env_id, steps, gamma, seed):
        return A2C("MlpPolicy", gymnasium.make(env_id), seed=seed, device="cpu").learn(10)

    assert train_and_score(learn, BASIC, 0).steps == 10


@pytest.mark.parametrize(("policy", "cause"), [("oracle", "reads"), ("lookahead-6", "view_radius")])
def test_a_policy_that_sees_more_is_refused(policy, cause):
    with pytest.raises(ValueError, match=cause):
        train_and_score(lambda *arguments: policy, BASIC, 0)


def test_callables_are_told_apart_by_their_code_and_what_they_close_over():
    def make(rate):
        return lambda env_id, steps, gamma, seed: rate

    same, again, other, recoded = (
        entries(learner)[0].settings
        for learner in (make(0.1), make(0.1), make(0.2), lambda *arguments: 0.1)
    )
    assert same == again
    assert other != same != recoded
    with pytest.raises(ValueError, match="two learners are called '<lambda>'"):
        entries([make(0.1), make(0.2)])
