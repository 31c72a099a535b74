import copy
from functools import partial

import gymnasium
import numpy as np
import pytest

from crossing_env import CrossingVectorEnv, GameEnv, checks
from tests.crossing_env.test_game_env import random_game
from tests.helpers import env_id, python

make = partial(gymnasium.make, env_id("easy"))


def make_game_env():
    return GameEnv(random_game)


class Noisy(gymnasium.RewardWrapper):
    def reward(self, reward):
        return reward + np.random.default_rng().random()


class Drifting(gymnasium.RewardWrapper):
    """Keeps a count that seeding does not clear."""

    calls = 0

    def reward(self, reward):
        self.calls += 1
        return reward + self.calls


class ForgetfulCopy(gymnasium.Wrapper):
    def __deepcopy__(self, memo):
        twin = copy.deepcopy(self.env)
        twin.reset(seed=0)
        return twin


class SharedCopy(gymnasium.Wrapper):
    def __deepcopy__(self, memo):
        return gymnasium.Wrapper(self.env)


class OneBuffer(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.buffer = np.zeros(245, env.observation_space.dtype)

    def observation(self, observation):
        self.buffer[:] = observation
        return self.buffer


class RemembersWhatItReturned(gymnasium.ObservationWrapper):
    def reset(self, **arguments):
        self.last = 0
        return super().reset(**arguments)

    def observation(self, observation):
        self.last = np.abs(observation - self.last)
        return self.last


class SwappedActions(gymnasium.ActionWrapper):
    def action(self, action):
        return [1, 0, 2, 3][action]


class AllowsEverything(gymnasium.Wrapper):
    def action_masks(self):
        return np.ones(4, bool)


class WrongType(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation.astype(np.float64)


@pytest.mark.parametrize(
    ("check", "broken", "words"),
    [
        (checks.check_determinism, Noisy, "one seed"),
        (checks.check_determinism, Drifting, "seeding again"),
        (checks.check_copies, ForgetfulCopy, "deep copy"),
        (checks.check_copies, SharedCopy, "deep copy"),
        (checks.check_fresh_arrays, OneBuffer, "must not change"),
        (checks.check_fresh_arrays, RemembersWhatItReturned, "editing"),
        (checks.check_masks, SwappedActions, "the mask was"),
        (checks.check_masks, AllowsEverything, "both masks"),
        (checks.check_gymnasium, WrongType, "observation space"),
    ],
)
def test_each_check_catches_a_broken_environment(check, broken, words):
    check(make)
    with pytest.raises(AssertionError, match=words):
        check(lambda: broken(make()))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_batch_check_catches_a_batch_that_differs(mode):
    batch = partial(CrossingVectorEnv, preset="easy", autoreset_mode=mode)
    checks.check_batch(make, batch)
    with pytest.raises(AssertionError, match="at step"):
        checks.check_batch(make, partial(batch, rewards={"crash": -1}))


def test_a_sound_wrapper_passes():
    wrappers = gymnasium.wrappers
    sound = checks.run_checks(lambda: wrappers.FrameStackObservation(make(), 2))
    assert [result.fault for result in sound] == [None] * 12


def test_a_result_pickled_under_its_earlier_module_loads():
    code = "import pickle; print(pickle.loads(b'ccrossing_env.checks.suite\\nCheckResult\\n.'))"
    assert "CheckResult" in python(code)
