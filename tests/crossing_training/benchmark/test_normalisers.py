"""A model that learned inside VecNormalize plays with its statistics, or not at all."""

import copy

import gymnasium
import numpy as np
import pytest
from crossing_agents import load_policy
from crossing_training import evaluate, make_vec_env
from gymnasium.wrappers import NormalizeObservation
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

SMALL = {PPO: {"n_steps": 16, "n_epochs": 1}, DQN: {"buffer_size": 500, "learning_starts": 64}}


def learned(env, algorithm=PPO):
    return algorithm("MlpPolicy", env, seed=0, **SMALL[algorithm]).learn(256)


def planes():
    return make_vec_env("easy", 8, seed=0, dtype="float32")


def moves(policy, **how):
    (result,) = evaluate(policy, "easy", episodes=40, **how).results
    run = result.runs[0]
    return np.stack([run.steps, run.rejected_moves, run.optimal_moves]).tolist()


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_live_models_statistics_are_applied_once_and_a_loaded_one_is_refused(algorithm, tmp_path):
    venv = VecNormalize(planes())
    model, seen = learned(venv, algorithm), copy.deepcopy(venv.obs_rms)
    model.save(tmp_path / "model.zip")
    venv.save(tmp_path / "statistics")

    def wrapper(inner):
        return VecNormalize.load(tmp_path / "statistics", inner)

    right = moves(lambda row: model.predict(venv.normalize_obs(row), deterministic=True)[0])
    assert right != moves(lambda row: model.predict(row, deterministic=True)[0])
    assert moves(model) == moves(model, wrapper=wrapper) == right
    assert moves(algorithm.load(tmp_path / "model.zip", env=wrapper(planes()))) == right
    assert (venv.obs_rms.mean == seen.mean).all()
    for loaded in (algorithm.load(tmp_path / "model.zip"), tmp_path / "model.zip"):
        assert moves(loaded, wrapper=wrapper, allow_pickle=True) == right
        with pytest.raises(ValueError, match="learned from normalised observations"):
            moves(loaded, allow_pickle=True)
        others = {"env_wrapper": gymnasium.Wrapper, "allow_pickle": True}
        assert "normalised" in evaluate(loaded, "easy", episodes=2, **others).results[0].error


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_loaded_model_that_saw_raw_observations_plays(algorithm, tmp_path):
    for env in (planes(), VecNormalize(planes(), norm_obs=False)):
        (model := learned(env, algorithm)).save(tmp_path / "model.zip")
        assert moves(algorithm.load(tmp_path / "model.zip")) == moves(model)


def test_normalisers_that_cannot_be_taken_over_are_refused():
    single = NormalizeObservation(gymnasium.make("Crossing/Easy-v0"))
    for env in (VecFrameStack(VecNormalize(planes()), 2), single):
        model = PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(64)
        with pytest.raises(ValueError, match="learned from normalised observations"):
            moves(model)


def test_values_are_in_the_environments_rewards():
    venv = VecNormalize(planes())
    model, raw = learned(venv), venv.get_original_obs()
    scaled = model.policy.predict_values(model.policy.obs_to_tensor(venv.normalize_obs(raw))[0])
    expected = venv.unnormalize_reward(scaled.detach().numpy().ravel())
    np.testing.assert_allclose(load_policy(model).values(raw), expected, rtol=1e-5)


def test_values_of_an_unknown_scale_are_not_diagnosed(tmp_path):
    learned(VecNormalize(planes(), norm_obs=False)).save(tmp_path / "model.zip")
    with pytest.warns(UserWarning, match="nothing to diagnose"):
        evaluate(PPO.load(tmp_path / "model.zip"), "easy", episodes=2, diagnose=True)
