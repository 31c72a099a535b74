import csv

import numpy as np
import pytest
from crossing_training import LevelReplay, LevelReplayCallback, learnability, make_vec_env, train
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.env_util import make_vec_env as sb3_vec_env

from tests.helpers import SMALL_RUN

# The first is won by any move up, and the second only by a few exact moves.
TRIVIAL, TRICKY = "..\n@.", ".....\nXX.XX +1\nXX.XX -1\nXX.XX +1\n@...."


def test_weights_follow_the_running_means_and_the_wait():
    replay = LevelReplay(4, start_level=10, staleness=0.5)
    assert replay.weights().tolist() == [0.25] * 4
    replay.update([10, 11, 11], [0, 3, 3])
    assert replay.scores().tolist() == [1, 2.75, 2, 2]
    assert replay.weights() == pytest.approx(replay.scores() / 7.75 / 2 + [0, 0, 0.25, 0.25])
    half = LevelReplay(3, learnability, staleness=0, rate=1)
    half.update([0, 1, 2, 2], [True, False, True, False])
    assert half.weights().tolist() == [0, 0, 1]


def test_rank_weights_follow_the_order_of_the_scores_and_not_their_sizes():
    replay = LevelReplay(4, staleness=0, rate=1, rank_temperature=0.5)
    assert replay.weights().tolist() == [0.25] * 4
    replay.update([0, 1, 2], [1.01, 1.03, 1.02])
    by_rank = np.array([1 / 9, 1, 1 / 4])
    assert replay.weights() == pytest.approx([*0.75 * by_rank / by_rank.sum(), 0.25])
    replay.update([0, 2, 3], [7, 7, 0])
    tied = np.array([5 / 8, 1 / 9, 5 / 8, 1 / 16])
    assert replay.weights() == pytest.approx(tied / tied.sum())


def test_rank_weights_leave_a_share_to_the_level_that_has_waited():
    replay = LevelReplay(2, rank_temperature=0.1, staleness=0.1, rate=1)
    replay.update([0], [1])
    replay.update([1], [2])
    assert replay.weights() == pytest.approx([0.9 / 1025 + 0.1, 0.9 * 1024 / 1025])


@pytest.mark.parametrize("temperature", [0, -1, np.nan, "hot"])
def test_a_bad_temperature_is_refused(temperature):
    with pytest.raises((ValueError, TypeError), match="rank_temperature"):
        LevelReplay(2, rank_temperature=temperature)


@pytest.mark.parametrize("episodes", [([4], [1]), ([0], [np.nan]), ([0, 1], [1]), ([0.5], [1])])
def test_bad_episodes_change_nothing(episodes):
    replay = LevelReplay(4)
    with pytest.raises(ValueError, match="level number"):
        replay.update(*episodes)
    assert not replay.scores().any()


@pytest.mark.parametrize("make", [make_vec_env, sb3_vec_env])
@pytest.mark.parametrize("score", ["regret", lambda info: float(not info["is_success"])])
def test_the_callback_turns_training_to_the_level_that_is_lost(make, score):
    options = {"levels": [TRIVIAL, TRICKY], "report_regret": True}
    venv = make("Crossing/Easy-v0", 16, seed=0, env_kwargs=options)
    model = PPO("MlpPolicy", venv, n_steps=16, batch_size=256, n_epochs=1, seed=0)
    model.learn(2048, LevelReplayCallback(score, staleness=0))
    drawn = [info["level"] for _ in range(10) for _, info in venv.env_method("reset")]
    assert np.mean(drawn) > 0.7


def test_value_loss_is_the_mean_size_of_a_levels_advantages():
    venv, callback = (
        make_vec_env("easy", 4, seed=0, num_levels=1),
        LevelReplayCallback("value-loss"),
    )
    model = PPO("MlpPolicy", venv, n_steps=16, seed=0).learn(64, callback)
    assert callback.replay.scores() == pytest.approx(
        [np.abs(model.rollout_buffer.advantages).mean()]
    )


def test_value_loss_forgets_a_rollout_that_another_callback_stopped():
    callback = LevelReplayCallback("value-loss")
    model = PPO("MlpPolicy", make_vec_env("easy", 4, seed=0, num_levels=1), n_steps=16, seed=0)
    model.learn(64, [callback, ConvertCallback(lambda *_: model.num_timesteps < 20)])
    assert model.num_timesteps == 20
    model.learn(64, callback)
    sizes = np.abs(model.rollout_buffer.advantages)
    assert callback.replay.scores() == pytest.approx([sizes.mean()])


@pytest.mark.parametrize(
    ("score", "options", "cause"),
    [
        ("learnability", {}, "set num_levels"),
        ("regret", {"num_levels": 5}, "report_regret=True"),
        ("value-loss", {"num_levels": 5}, "needs advantages"),
    ],
)
def test_what_the_callback_refuses(score, options, cause):
    with pytest.raises(ValueError, match=cause):
        DQN("MlpPolicy", make_vec_env("easy", **options), buffer_size=9).learn(
            9, LevelReplayCallback(score)
        )


def test_a_recipe_with_level_replay_logs_the_training_regret(tmp_path):
    def last_row(name, **settings):
        options = {"levels": [TRIVIAL, TRICKY]}
        run = train(
            out=tmp_path / name, steps=2048, settings=SMALL_RUN | settings, env_options=options
        )
        with (run / "progress.csv").open() as file:
            return {key: float(value) for key, value in list(csv.DictReader(file))[-1].items()}

    plain, replayed = last_row("plain"), last_row("replayed", level_replay="regret")
    assert 1.7 < plain["train_regret"] + plain["train_return"] < 1.9  # The levels' best returns.
    assert replayed["train_regret"] > plain["train_regret"] + 0.1
    with pytest.raises(ValueError, match="set num_levels"):
        train("easy", out=tmp_path / "no", settings={"level_replay": "regret"})
