"""What gymnax's users, their wrappers and their mistakes meet."""

import copy
import re
import runpy
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from crossing_training.speed import jax_rows
from gymnax.environments.environment import Environment
from gymnax.wrappers import FlattenObservationWrapper, LogWrapper

from crossing_env import LaneSpec, Level, generate_level, jax_env, solve
from tests.helpers import ROOT, python

KEY = jax.random.key(0)
NEVER_REPEATS = Level(59, 99, 0, [LaneSpec(n, (0,), (1,) + (0,) * n) for n in (4, 6, 8, 10)])


@pytest.fixture(scope="module")
def easy():
    return jax_env.make("Crossing/Easy-v0", num_levels=8, start_level=100, split="validation")


def test_the_defaults():
    env, params = jax_env.make("easy")
    observation, state = env.reset(KEY, params)
    assert (env.name, env.num_actions, env.action_space(params).n) == ("Crossing/Easy-v0", 4, 4)
    assert (len(params.pool.par), params.max_steps_in_episode, params.slip) == (10_000, 40, 0)
    assert (observation.shape, observation.dtype) == ((245,), jnp.float32)
    assert env.observation_space(params).contains(observation)
    assert env.state_space(params).contains(state)
    assert not jax.config.jax_enable_x64


def test_a_chosen_level_is_won_in_par_steps_under_gymnaxs_wrappers(easy):
    env, params = easy
    wrapped = LogWrapper(FlattenObservationWrapper(env))
    plan = solve(generate_level("easy", 105, "validation")).plan
    state = wrapped.reset(KEY, params)[1].replace(env_state=env.reset_to_level(KEY, 105)[1])
    for action in plan:
        _, state, _, terminated, _, info = wrapped.step(KEY, state, int(action), params)
    assert (terminated, info["is_success"], info["level"], info["discount"]) == (True, True, 105, 0)
    assert info["returned_episode_lengths"] == info["par"] == params.pool.par[5] == len(plan)
    assert info["returned_episode_returns"] == pytest.approx(2 - len(plan) / 40)


def test_levels_can_be_chosen_inside_jit_and_a_plain_number_is_checked(easy):
    env, params = easy
    choose = jax.jit(jax.vmap(env.reset_to_level, (None, 0, None)))
    _, states = choose(KEY, jnp.array([107, 3, 101, 999]), params)
    assert states.level.tolist() == [107, 100, 101, 107]
    assert jax.jit(lambda: env.reset_to_level(KEY, 102)[1].level)() == 102
    for bad in (99, jnp.int32(108), 100.5):
        with pytest.raises(ValueError, match="a level number of this pool must be"):
            env.reset_to_level(KEY, bad, params)


def test_another_pools_params_work_with_the_same_environment(easy):
    other, params = jax_env.make("hard", num_levels=3, split="test")
    results = [env.step(KEY, env.reset(KEY, params)[1], 0, params) for env in (easy[0], other)]
    jax.tree.map(np.testing.assert_array_equal, *results)


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({}, {"view_radius": 2}),
        ({}, {"lookahead": 1}),
        ({}, {"obs_type": "board"}),
        (
            {"obs_type": "board", "preset": {"width": 7, "goal_row": 5}},
            {"obs_type": "board", "preset": {"width": 6, "goal_row": 6}},
        ),
    ],
)
def test_the_params_of_another_view_are_refused(own, other):
    (env, _), (_, params) = (jax_env.make("easy", 2, **options) for options in (own, other))
    state = env.reset(KEY)[1]
    for use in (
        lambda: env.reset(KEY, params),
        lambda: env.reset_to_level(KEY, 0, params),
        lambda: jax.jit(env.step)(KEY, state, 0, params),
        lambda: env.step_env(KEY, state, 0, params),
        lambda: env.is_terminated(state, params),
    ):
        with pytest.raises(ValueError, match="use the environment that came with them"):
            use()


def test_resets_are_uniform_over_the_pool(easy):
    env, _ = easy
    levels = jax.vmap(env.reset)(jax.random.split(KEY, 16_000))[1].level
    assert np.bincount(levels - 100).tolist() == pytest.approx([2000] * 8, rel=0.08)


def test_step_agrees_with_the_one_that_gymnax_builds_from_step_env():
    env, _ = jax_env.make("easy", num_levels=1, max_steps=4)
    env, state, endings = copy.deepcopy(env), env.reset(KEY)[1], set()
    for action in np.random.default_rng(0).choice([0, 0, 1, 2, 3], 60):
        ours, theirs = (kind.step(env, KEY, state, action) for kind in (type(env), Environment))
        jax.tree.map(np.testing.assert_array_equal, ours, theirs)
        state = ours[1]
        endings.add((bool(ours[3]), bool(ours[4])))
    assert endings == {(False, False), (True, False), (False, True)}


def test_an_action_out_of_range_is_a_rejected_move(easy):
    env, _ = easy
    start = env.reset(KEY)[1]
    for action in (-1, 4):
        _, state, *_, info = env.step(KEY, start, action)
        assert info["rejected"]
        assert state == start.replace(time=1)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mediun", {}, "did you mean 'medium'"),
        ("tabular", {}, 'no state observation: set obs_type="local"'),
        ("easy", {"obs_type": "rgb"}, "no rgb observation"),
        ("easy", {"level_order": "sequential"}, "unknown option of the JAX environment"),
        ("easy", {"dtype": "uint8"}, "unknown dtype"),
        ("easy", {"slip": 2}, "slip must be"),
        ("easy", {"lookahead": 31}, "lookahead of the JAX environment must be from 0 to 30"),
        ("easy", {"num_levels": 0}, "num_levels cannot be 0"),
        ("easy", {"num_levels": 10**9}, "num_levels of the JAX environment"),
        ("easy", {"start_level": 2**31}, "start_level of the JAX environment"),
        ("easy", {"levels": [NEVER_REPEATS] * 9}, "a pool takes 1 GiB at most"),
    ],
)
def test_refusals_name_their_cause(name, options, message):
    with pytest.raises(ValueError, match=message):
        jax_env.make(name, **options)


def test_the_timed_loop_gives_the_observations_of_its_last_states(easy):
    env, params = easy
    start = jax.vmap(env.reset, (0, None))(jax.random.split(KEY, 4), params)
    (seen, states, _), _ = jax_rows.rollout(env, params, (*start, KEY), jnp.full((3, 4), 2))
    np.testing.assert_array_equal(seen, jax.jit(jax.vmap(env.get_obs))(states))
    assert (seen != start[0]).any()


@pytest.mark.slow
def test_the_speed_row(crossing):
    status, output, _ = crossing("speed", "--only", "jax", "--seconds", 0.001, "--json", "-")
    assert status == 0
    assert '"peer": "gymnax Freeway-MinAtar"' in output


def test_the_manuals_examples_run():
    page = (ROOT / "docs" / "jax.md").read_text(encoding="utf-8")
    examples = re.findall("^```python untested\n(.*?)^```", page, re.S | re.M)
    assert len(examples) == 3
    exec("\n".join(examples), names := {})
    env, params = names["env"], names["env_params"]
    assert len(env.step(KEY, env.reset(KEY, params)[1], 0, params)) == 5


def test_a_gymnax_that_steps_to_five_values_is_refused(tmp_path):
    (old := tmp_path / "gymnax-0.0.9.dist-info").mkdir()
    (old / "METADATA").write_text("Name: gymnax\nVersion: 0.0.9\n")
    code = "try:\n import crossing_env.jax_env\nexcept ImportError as error:\n print(error)"
    assert "needs gymnax 1.1 or newer, but 0.0.9 is installed" in python(code, cwd=tmp_path)


def test_rejaxs_ppo_learns_easy(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["rejax_ppo.py", "200000"])
    jax.config.update("jax_disable_most_optimizations", False)
    runpy.run_path(str(ROOT / "examples" / "rejax_ppo.py"), run_name="__main__")
    assert float(re.search(r"^rejax-ppo +([\d.]+)%", capsys.readouterr().out, re.M)[1]) >= 85
