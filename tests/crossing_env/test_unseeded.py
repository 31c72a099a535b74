import copy
from functools import partial

import numpy as np
import pytest

from crossing_env import CrossingEnv, CrossingVectorEnv

pytestmark = pytest.mark.parametrize("make", [CrossingEnv, partial(CrossingVectorEnv, 2)])


def levels_of(env, **first):
    return np.ravel([env.reset(**first)[1]["level"], env.reset()[1]["level"]]).tolist()


def test_copies_of_a_new_environment_play_different_levels(make):
    prototype = make()
    assert not set(levels_of(copy.deepcopy(prototype))) & set(levels_of(copy.deepcopy(prototype)))


def test_copies_that_are_first_given_a_state_go_different_ways(make):
    source = CrossingEnv()
    source.reset(seed=0)
    copies = [copy.deepcopy(one) for one in [make()] * 2]
    for env in copies:
        env.set_state(source.get_state())
    assert not set(levels_of(copies[0])) & set(levels_of(copies[1]))


@pytest.mark.parametrize("read_first", [False, True])
def test_np_random_seed_repeats_an_unseeded_run(make, read_first):
    env = make()
    early = env.np_random_seed if read_first else None
    played = levels_of(env)
    assert levels_of(make(), seed=early or env.np_random_seed) == played


def test_an_assigned_generator_decides_the_levels(make):
    envs = [make() for _ in range(3)]
    for env, seed in zip(envs, (0, 0, 1), strict=True):
        env.np_random = np.random.default_rng(seed)
    first, same, other = map(levels_of, envs)
    assert first == same != other
    assert len(set(first)) == len(first)
