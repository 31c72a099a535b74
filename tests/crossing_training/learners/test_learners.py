import tempfile

import gymnasium
import numpy as np
import pytest
from crossing_training import probe, run_suite
from crossing_training.learners.protocol import BUILT_IN, checkpoints, load_learner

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


def test_sb3s_schedules_span_the_whole_budget():
    overrides = {"exploration_fraction": 1.0, "learning_starts": 0, "learning_rate": 0.5}
    rates = {
        done: policy.network.optimizer.param_groups[0]["lr"]
        for done, policy in load_learner("dqn")(ID, 320, 0.9, 0, **overrides)
    }
    assert rates == pytest.approx({done: 0.5 * (1 - done / 320) for done in range(16, 321, 16)})


def test_keyword_settings_reach_the_learner():
    steps, policy = next(load_learner("ppo")(ID, 400, 0.9, 0, n_envs=64, network={"net_arch": [5]}))
    assert (steps, policy.network.net_arch) == (64 * 4, [5])
    *_, (_, table) = load_learner("q-learning")(ID, 400, 0.9, 0, learning_rate=0)
    assert not np.any(list(table.rows.values()))


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("ppo", {"learning_rat": 0.1}, "did you mean 'learning_rate'"),
        ("ppo", {"gamma": 0.1}, "each task fixes its own"),
        ("ppo", {"view_radius": 5}, "unknown ppo setting"),
        ("dqn", {"learning_rate": "fast"}, "learning_rate must be"),
        ("a2c", {"network": {"lstm_hidden_size": 8}}, "unknown mlp network setting"),
        ("a2c", {"network": {"net_arch": 8}}, "list of layer sizes"),
        ("a2c", {"network": {"net_arch": [16000, 16000]}}, "the limit is 64,000,000"),
        ("q-learning", {"n_steps": 3}, "unknown q-learning setting"),
        ("pqn", {"learning_rate": -1}, "learning_rate must be"),
        ("pqn", {"hidden_size": 1_000_000}, "a hidden layer's size must be"),
        ("pqn", {"hidden_size": 16_000}, "the limit is 64,000,000"),
        ("pqn", {"hidden_layers": 10**9}, "hidden_layers must be"),
        ("pqn", {"num_envs": 10**10}, "GiB of memory"),
        ("pqn", {"minibatches": 10_000}, "minibatches must be"),
    ],
)
def test_a_bad_setting_is_named_before_any_run(name, changes, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        run_suite(name, tmp_path / "suite", settings=changes)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_learner_passes_every_probe(name):
    report = probe(name)
    assert report.passed, report


def test_sb3s_learners_leave_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    list(checkpoints(load_learner("a2c"), ID, 200, 0.9, 0))
    assert list(tmp_path.glob("SB3*")) == []
