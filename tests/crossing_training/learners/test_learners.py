import tempfile

import gymnasium
import numpy as np
import pytest
from crossing_training import probe
from crossing_training.learners.protocol import BUILT_IN, checkpoints, load_learner
from crossing_training.learners.sb3.learner import learn_sb3
from crossing_training.learners.settings import settings_for, tenths

ID = "Crossing/Probe-Credit-v0"


def up(observation):
    return 0


def test_a_learner_that_returns_has_one_checkpoint_and_gets_its_arguments_in_order():
    calls = []
    learner = load_learner(lambda *arguments: calls.append(arguments) or up)
    [(steps, policy)] = checkpoints(learner, ID, 50, 0.5, 7)
    assert calls == [(f"crossing_env:{ID}", 50, 0.5, 7)]
    assert (steps, policy.predict(np.zeros((2, 3)))[0].tolist()) == (50, [0, 0])


@pytest.mark.parametrize(
    ("item", "cause"),
    [(up, r"yield \(steps_done, policy\)"), ((up, 1), "whole number"), ((1, None), "nothing")],
)
def test_a_generator_must_yield_steps_and_a_policy(item, cause):
    with pytest.raises(ValueError, match=cause):
        list(checkpoints(lambda *_: iter([item]), ID, 50, 0.5, 0))


@pytest.mark.parametrize(
    "learner",
    [
        lambda env: up,
        lambda env_id, steps, seed, gamma: up,
        lambda env_id, steps, gamma, seed, rate: up,
        lambda env_id, steps, *, gamma, seed: up,
        3,
    ],
)
def test_a_wrong_signature_is_shown_the_right_one(learner):
    with pytest.raises(ValueError, match=r"learn\(env_id: str, steps: int, gamma: float, seed"):
        load_learner(learner)


def test_other_names_and_further_defaults_are_allowed():
    def learn(name, budget, discount, key, rate=0.1):
        return up

    assert load_learner(learn) is learn


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_learner_repeats_and_keeps_its_budget(name):
    observations, _ = gymnasium.make_vec(ID, 4).reset(seed=0)

    def trained(seed):
        steps, policies = zip(*checkpoints(load_learner(name), ID, 400, 0.9, seed), strict=True)
        assert list(steps) == sorted(set(steps))
        assert 300 < steps[-1] <= 400
        assert policies[-1].predict(observations)[0].shape == (4,)
        if name in ("q-learning", "pqn"):
            return policies[-1].q_values(observations).tolist()
        return policies[-1].network.parameters_to_vector().tolist()

    assert trained(0) == trained(0) != trained(1)
    if name != "pqn":  # Its batch grows with the budget, so it has one set of settings.
        assert settings_for(name)["n_envs"] > settings_for(name, ID)["n_envs"]


def test_sb3s_schedules_span_the_whole_budget():
    overrides = {"exploration_fraction": 1.0, "exploration_final_eps": 0.0, "learning_starts": 0}
    for done, model in learn_sb3("dqn", ID, 320, 0.9, 0, **overrides):
        rate = (
            model.policy.optimizer.param_groups[0]["lr"] / settings_for("dqn", ID)["learning_rate"]
        )
        assert [model.exploration_rate, rate] == pytest.approx([1 - done / 320] * 2)


def test_a_probes_settings_do_not_change_with_the_budget():
    for steps in (1280, 200_000):
        _, model = next(learn_sb3("a2c", ID, steps, 0.9, 0, n_steps=steps // 320))
        assert model.n_envs == settings_for("a2c", ID)["n_envs"]


def test_keyword_settings_reach_the_learner():
    _, model = next(load_learner("ppo")(ID, 400, 0.9, 0, n_envs=64, network={"net_arch": [5]}))
    assert (model.n_envs, model.policy.net_arch) == (64, [5])
    *_, (_, table) = load_learner("q-learning")(ID, 400, 0.9, 0, learning_rate=0)
    assert not np.any(list(table.rows.values()))


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("ppo", {"learning_rat": 0.1}, "did you mean 'learning_rate'"),
        ("ppo", {"gamma": 0.1}, "unknown ppo setting"),
        ("dqn", {"learning_rate": "fast"}, "learning_rate must be"),
        ("a2c", {"network": {"lstm_hidden_size": 8}}, "unknown network setting"),
        ("a2c", {"network": {"net_arch": 8}}, "list of layer sizes"),
        ("q-learning", {"n_steps": 3}, "unknown q-learning setting"),
    ],
)
def test_a_bad_setting_is_named(name, changes, cause):
    with pytest.raises(ValueError, match=cause):
        settings_for(name, ID, changes)


def test_tenths():
    assert tenths(1050, 100) == list(range(100, 1001, 100))
    assert tenths(250, 100) == [100, 200]
    assert tenths(1, 100) == [100]


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_learner_passes_every_probe(name):
    report = probe(name)
    assert report.passed, report


def test_sb3s_learners_leave_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    list(checkpoints(load_learner("a2c"), ID, 200, 0.9, 0))
    assert list(tmp_path.glob("SB3*")) == []
