"""What `gymnasium.make` asks for, and what the spec records."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

MEDIUM = "crossing_env:Crossing/Medium-v0"
DOWN = 1  # It is rejected on the start row, so only the limit ends the episode.


def ending(env):
    """The steps until an idle episode is truncated, and its last info."""
    env.reset(seed=0)
    batch = isinstance(env, gymnasium.vector.VectorEnv)
    for step in range(1, 1000):
        *_, truncated, info = env.step([DOWN] if batch else DOWN)
        if np.all(truncated):
            return step, info
    raise AssertionError("it was never truncated")


def make_sync(env_id, **options):
    return gymnasium.make_vec(env_id, vectorization_mode="sync", **options)


def make_compiled(env_id, **options):
    return gymnasium.make(env_id, engine="compiled", **options)


MAKERS = [gymnasium.make, make_compiled, gymnasium.make_vec, make_sync]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({}, 72),
        ({"max_episode_steps": -1}, 72),
        ({"max_episode_steps": 5}, 5),
        ({"max_episode_steps": 73}, 73),
        ({"max_episode_steps": 500}, 500),
        ({"max_episode_steps": 500, "max_steps": 10}, 10),
        ({"max_episode_steps": 11, "max_steps": 10}, 10),
        ({"max_episode_steps": 10, "max_steps": 500}, 10),
    ],
)
def test_max_episode_steps_sets_the_limit_and_the_spec_keeps_it(make, options, limit):
    env = make(MEDIUM, **options)
    assert ending(env)[0] == limit
    if isinstance(env, gymnasium.Env):
        for spec in (env.spec, env.unwrapped.spec, EnvSpec.from_json(env.spec.to_json())):
            assert ending(spec.make())[0] == limit
    else:
        assert ending(gymnasium.make_vec(env.spec))[0] == limit


def test_a_spec_can_be_made_with_another_limit():
    spec = gymnasium.make(MEDIUM, max_episode_steps=5).spec
    assert ending(spec.make(max_episode_steps=100))[0] == 100


def test_a_limit_that_is_registered_with_an_id_holds():
    spec = EnvSpec("Mine-v0", "crossing_env:CrossingEnv", max_episode_steps=200)
    env = gymnasium.make(spec)
    assert (ending(env)[0], env.observation_space.dtype) == (200, np.float32)


@pytest.mark.parametrize("make", MAKERS)
def test_regret_is_of_the_limit_that_was_asked_for(make):
    _, info = ending(make(MEDIUM, max_episode_steps=5, report_regret=True))
    _, expected = ending(gymnasium.make(MEDIUM, max_steps=5, report_regret=True))
    assert info["regret"] == pytest.approx(expected["regret"])
    assert expected["regret"] > 0.3


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("options", [{}, {"flatten": False}, {"obs_type": "board"}])
def test_planes_are_a_float32_box_by_default(make, options):
    env = make(MEDIUM, **options)
    assert isinstance(env.observation_space, gymnasium.spaces.Box)
    assert env.observation_space.dtype == env.reset(seed=0)[0].dtype == np.float32


def test_a_spec_records_its_dtype_and_a_stored_one_without_it_is_int8():
    spec = gymnasium.make(MEDIUM).spec
    assert spec.kwargs.pop("dtype") == "float32"
    stored = EnvSpec.from_json(spec.to_json()).make()
    assert stored.observation_space.dtype == stored.reset(seed=0)[0].dtype == np.int8
    assert stored.spec.kwargs["dtype"] == "int8"
