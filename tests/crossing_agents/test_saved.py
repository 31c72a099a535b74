import json
import pickle
import shutil

import gymnasium
import numpy as np
import pytest
from crossing_agents import NetworkPolicy, load_policy, save_policy, value_iteration
from crossing_agents.names import PRETRAINED_FOLDER
from crossing_training import evaluate
from stable_baselines3 import PPO

from crossing_env import exact_outcome, generate_level
from tests.helpers import PRESETS, env_id


def observations_for(policy):
    return gymnasium.make_vec(env_id("easy"), 200, **policy.observation_options).reset(seed=0)[0]


@pytest.fixture
def no_unpickling(monkeypatch):
    import cloudpickle
    import torch

    def refuse(*arguments, **keywords):
        raise AssertionError("something was unpickled")

    for module, name in ((cloudpickle, "loads"), (pickle, "load"), (torch, "load")):
        monkeypatch.setattr(module, name, refuse)


def test_the_saved_policy_is_the_network_in_model_zip(trained_run):
    policy, model = load_policy(trained_run), PPO.load(trained_run / "model.zip")
    observations = observations_for(policy)
    assert len(set(model.predict(observations, deterministic=True)[0])) > 1
    np.testing.assert_array_equal(
        policy.values(observations), NetworkPolicy(model).values(observations)
    )


def test_a_moved_run_loads_without_unpickling(trained_run, tmp_path, no_unpickling):
    moved = shutil.copytree(trained_run, tmp_path / "a new: name")
    (moved / "model.zip").unlink()
    for folder in (moved, moved / "best", moved / "policy.json"):
        policy = load_policy(str(folder))
        assert policy.predict(observations_for(policy))[0].shape == (200,)


def test_a_bare_zip_needs_the_flag(trained_run):
    with pytest.raises(ValueError, match="--allow-pickle"):
        load_policy(trained_run / "model.zip")
    bare, saved = (
        load_policy(trained_run / "model.zip", allow_pickle=True),
        load_policy(trained_run),
    )
    assert bare.observation_options == saved.observation_options
    observations = observations_for(saved)
    np.testing.assert_array_equal(bare.values(observations), saved.values(observations))


def change(folder, **changes):
    path = folder / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (
            lambda run: (run / "weights.npz").write_bytes((run / "weights.npz").read_bytes()[:900]),
            "damaged",
        ),
        (lambda run: (run / "weights.npz").write_bytes(b""), "damaged"),
        (lambda run: (run / "weights.npz").unlink(), "missing"),
        (lambda run: np.savez(run / "weights.npz", evil=np.array([{}])), "plain arrays"),
        (lambda run: (run / "policy.json").write_text("{"), "damaged"),
        (lambda run: (run / "policy.json").write_text("[]"), "no format number"),
        (lambda run: change(run, format=2), "upgrade crossing-env"),
        (lambda run: change(run, algorithm="os.system"), "unknown algorithm"),
        (lambda run: change(run, network={"kind": "mlp"}), "damaged"),
        (lambda run: change(run, observation=None), "damaged"),
    ],
)
def test_damage_gets_one_clear_line(trained_run, tmp_path, damage, words):
    run = shutil.copytree(trained_run, tmp_path / "run")
    damage(run)
    with pytest.raises(ValueError, match=words) as caught:
        load_policy(run)
    assert "\n" not in str(caught.value)


def test_a_mismatched_observation_is_named(trained_run):
    with pytest.raises(ValueError, match=r"shape \(245,\), but was given \(125,\)"):
        load_policy(trained_run).predict(np.zeros(125, np.int8))


def test_a_tabular_policy_is_saved_with_its_level(tmp_path):
    policy = value_iteration(gymnasium.make(env_id("tabular")))
    save_policy(policy, tmp_path)
    loaded = load_policy(tmp_path)
    assert (loaded.level, loaded.q.tolist()) == (policy.level, policy.q.tolist())
    with pytest.raises(ValueError, match="overwrite"):
        save_policy(policy, tmp_path)
    other = evaluate(loaded, "easy", env_options={"num_levels": 1}, episodes=2).results[0]
    assert "another level" in other.error


def test_exact_evaluation_of_a_network_matches_its_play(trained_run):
    policy, options = load_policy(trained_run), {"num_levels": 1, "start_level": 1}
    policy.stochastic = True
    exact = exact_outcome(generate_level("easy", 1, "test"), policy).win
    played = evaluate(policy, "easy", env_options=options, episodes=8000, stochastic=True)
    assert 0.02 < exact < 1
    assert played.results[0].figures["win_rate"] == pytest.approx(exact, abs=0.025)


@pytest.mark.parametrize(
    ("name", "floor"), list(zip(PRESETS, (0.97, 0.97, 0.93, 0.5), strict=True))
)
def test_the_pretrained_agents(name, floor, no_unpickling):
    folder = PRETRAINED_FOLDER / name
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1_000_000
    assert (
        evaluate("ppo", name, split="validation", episodes=150).results[0].figures["win_rate"]
        >= floor
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("orcale", "did you mean 'oracle'"),
        ("lookahead-0", "depth"),
        ("lookahead-32", "depth"),
        ("ppo", "say which"),
        ("no_such_module:policy", "cannot import"),
        ("json:no_such_name", "nothing named"),
        ("json:__name__", "no policy"),
        ("gone.py:policy", "no file"),
        ("mine.py", "mine.py:my_policy"),
        (".", "no policy.json"),
    ],
)
def test_a_wrong_name_is_explained(name, words):
    with pytest.raises(ValueError, match=words):
        load_policy(name)
