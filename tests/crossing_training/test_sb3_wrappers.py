import warnings

from crossing_training import evaluate, make_vec_env
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import VecNormalize, VecVideoRecorder


def test_ppo_learns_inside_vec_normalize():
    with warnings.catch_warnings(action="error", category=UserWarning):
        venv = VecNormalize(make_vec_env("medium", 64, seed=0))
        settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "gae_lambda": 0.8}
        model = PPO("MlpPolicy", venv, learning_rate=2e-3, seed=0, **settings).learn(150_000)
        benchmark = evaluate(model)
    assert benchmark.results[0].figures["win_rate"] > 0.7


def test_ppo_stores_what_vec_normalize_gives_with_sb3s_own_factory():
    venv = VecNormalize(env_util.make_vec_env("Crossing/Easy-v0", 4, seed=0))
    model = PPO("MlpPolicy", venv, n_steps=16, n_epochs=1).learn(64)
    assert (model.rollout_buffer.observations % 1 != 0).any()


def test_vec_video_recorder(tmp_path):
    venv = VecVideoRecorder(make_vec_env("easy", 2), str(tmp_path), lambda step: step == 0, 3)
    venv.reset()
    for _ in range(5):
        venv.step([2, 3])
    venv.close()
    assert [path.stat().st_size > 1000 for path in tmp_path.glob("*.mp4")] == [True]


def test_methods_and_seeds_are_each_environments_own():
    venv = make_vec_env("easy", 3, seed=7)
    venv.reset()
    venv.step([2, 0, 3])
    masks = [method().tolist() for method in venv.get_attr("action_masks", [2, 1])]
    assert masks == venv.action_masks()[[2, 1]].tolist()
    assert venv.get_attr("np_random_seed") == [7, 8, 9]
