"""What people do with other environments works here too, or says why not."""

import inspect
from functools import partial

import gymnasium
import numpy as np
import pytest

import crossing_env
from crossing_env import CrossingEnv, CrossingVectorEnv, Level, LevelError, LevelTable, load_levels
from crossing_env.settings import DEFAULTS
from tests.helpers import python

ROWS = [".....", ".X... +1", "..@.."]
BOTH = [CrossingEnv, partial(CrossingVectorEnv, 2)]


def test_a_list_of_rows_is_one_level(tmp_path, monkeypatch):
    level = Level.from_text("\n".join(ROWS))
    assert CrossingEnv(levels=ROWS).options["levels"] == load_levels(np.array(ROWS)) == (level,)
    assert load_levels([ROWS, ["..", "@."]]) == (level, Level(2, 1, 0))
    with pytest.raises(LevelError, match="line 2: there is no player"):
        load_levels([".....", "....."])
    monkeypatch.chdir(tmp_path)
    for name in ("x.txt", "xx"):
        (tmp_path / name).write_text(level.to_text())
    assert load_levels(["x.txt", "xx"]) == (level, level)


def test_a_tensor_is_an_action():
    torch, env = pytest.importorskip("torch"), CrossingEnv()
    env.reset(seed=0, options={"level": torch.tensor(3)})
    assert env.step(torch.tensor(1))[4]["rejected"]
    for bad in (1.0, True, 4):
        with pytest.raises(ValueError, match="an action must be"):
            env.step(torch.tensor(bad))


@pytest.mark.parametrize("make", BOTH)
def test_rendering_with_no_mode_warns(make):
    env = make()
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        env.render()


@pytest.mark.parametrize("kind", [list, np.array])
def test_placeholders_are_ignored_where_nothing_is_reset(kind):
    envs = CrossingVectorEnv(2)
    first = envs.reset(seed=0)[1]["level"][0]
    options = {"level": kind([-1, 5]), "reset_mask": np.array([False, True])}
    envs.reset(seed=kind([-1, 3]), options=options)
    assert [state.number for state in envs.get_state()] == [first, 5]
    with pytest.raises(ValueError, match="level number"):
        envs.reset(options=options | {"reset_mask": np.array([True, False])})


def test_each_environment_of_a_batch_has_its_own_seed():
    envs = CrossingVectorEnv(3)
    envs.reset(seed=5)
    assert envs.get_attr("np_random_seed") == (5, 6, 7)
    envs.reset(seed=[None, 2**70, 2**64 - 1])
    assert envs.get_attr("np_random_seed") == (5, 2**70, 2**64 - 1)


def test_an_unknown_option_is_refused_in_the_words_that_torchrl_looks_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make("Crossing/Easy-v0", frameskip=1)


@pytest.mark.parametrize("make", BOTH)
@pytest.mark.parametrize("options", [{}, {"obs_type": "board", "flatten": False}])
def test_float32_planes_are_a_box_with_the_same_values(make, options):
    plain, floats = (make(dtype=dtype, **options) for dtype in ("int8", np.float32))
    observation = floats.reset(seed=0)[0]
    assert isinstance(floats.observation_space, gymnasium.spaces.Box)
    assert observation.dtype == floats.observation_space.dtype == np.float32
    np.testing.assert_array_equal(observation, plain.reset(seed=0)[0])


@pytest.mark.parametrize(
    "options",
    [{"obs_type": "rgb"}, {"obs_type": "state", "num_levels": 1}, {"dtype": "float64"}],
)
def test_a_dtype_with_no_meaning_is_refused(options):
    with pytest.raises(ValueError, match="dtype"):
        CrossingEnv(**{"dtype": "float32", **options})


@pytest.mark.parametrize("win", [1e9, 1e12])
@pytest.mark.parametrize("lanes", ["XXX +1\nX.. +1", "...\nXXXX +1\nX.X. +1 0\n.X.. -1"])
def test_a_reward_out_of_reach_does_not_move_the_values(win, lanes):
    width = len(lanes.split("\n")[-1].split()[0])
    lanes = lanes.replace("...\n", "....\n")
    level = Level.from_text(f"{'.' * width}\n{lanes}\n@{'.' * (width - 1)}")
    for rewards in ({"step": 0, "progress": 0, "crash": -1}, {"crash": -1000}, {"step": 1e-4}):
        plain, huge = (LevelTable(level, rewards | {"win": one}, 0.001) for one in (0, win))
        found, expected = (one.values(0.99999)[plain.reachable] for one in (huge, plain))
        np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize("kind", [CrossingEnv, CrossingVectorEnv])
def test_help_shows_every_option_and_dir_every_export(kind):
    parameters = inspect.signature(kind).parameters
    assert {name: parameters[name].default for name in DEFAULTS} == DEFAULTS
    assert kind.__name__ in dir(crossing_env)


def test_help_and_a_star_import_need_no_extra():
    code = """
import pydoc, sys
for name in ("torch", "stable_baselines3", "sb3_contrib", "scipy", "matplotlib", "jinja2"):
    sys.modules[name] = None
import crossing_agents, crossing_training
from crossing_agents import *
from crossing_training import *
print("evaluate(" in pydoc.plain(pydoc.render_doc(crossing_training)))
print("load_policy(" in pydoc.plain(pydoc.render_doc(crossing_agents)))
"""
    assert python(code) == "True\nTrue\n"
