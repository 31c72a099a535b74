from functools import partial

import gymnasium
import numpy as np
import pytest
from crossing_agents import NetworkPolicy, OraclePolicy
from crossing_training import evaluate, make_vec_env
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

from crossing_env import ENV_IDS, CrossingEnv, exact_outcome
from tests.crossing_env.test_env import OBSERVATIONS
from tests.helpers import HOPELESS, env_id, env_options, example, mixed_actions
from tests.trajectories import require_same

pytestmark = pytest.mark.filterwarnings(HOPELESS)
MEDIUM = "Crossing/Medium-v0"


def pair(count, seed, **options):
    dummy = DummyVecEnv([lambda: Monitor(CrossingEnv(**options))] * count)
    dummy.seed(seed)
    return dummy, make_vec_env(MEDIUM, count, seed, **options)


def both(venvs, method, *arguments, **keywords):
    outputs = [getattr(venv, method)(*arguments, **keywords) for venv in venvs]
    require_same(*outputs, f"{method} must agree")
    return outputs[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", OBSERVATIONS, ids=str)
@pytest.mark.parametrize("name", ENV_IDS)
def test_sb3s_checker_is_silent(name, options):
    # SB3 takes any Box with three axes for a faulty image, and int8 planes are MultiBinary.
    dtype = None if options.get("flatten", True) else "int8"
    check_env(gymnasium.make(name, dtype=dtype, **options))


@given(env_options(), st.integers(0, 2**64), st.lists(st.integers(0, 3), min_size=45, max_size=45))
def test_it_equals_dummy_vec_env_with_monitor(options, seed, actions):
    venvs = pair(3, seed, **options)
    both(venvs, "reset")
    for chosen in np.reshape(actions, (-1, 3)):
        both(venvs, "step", chosen)
        require_same(*(venv.reset_infos for venv in venvs), "reset_infos must agree")
    both(venvs, "env_method", "action_masks")
    both(venvs, "get_attr", "max_steps", indices=[2, 0])


def test_it_equals_dummy_vec_env_through_every_ending():
    venvs, rng, endings = pair(6, 0, preset="easy"), np.random.default_rng(0), set()
    both(venvs, "reset")
    for step in range(300):
        actions = mixed_actions(np.array(both(venvs, "env_method", "optimal_actions")), rng, step)
        infos = both(venvs, "step", actions)[3]
        endings |= {
            (info["is_success"], info["TimeLimit.truncated"]) for info in infos if "episode" in info
        }
    assert endings == {(True, False), (False, True), (False, False)}


def test_a_win_on_the_very_last_step_is_a_win():
    venv = make_vec_env(MEDIUM, levels=[example("first_road")], max_episode_steps=4)
    venv.reset()
    info = [venv.step(np.array([action])) for action in (2, 0, 0, 0)][-1][3][0]
    assert (info["is_success"], info["TimeLimit.truncated"], info["episode"]["l"]) == (
        True,
        False,
        4,
    )


def test_options_states_and_indices():
    venvs = pair(3, 0, slip=0.2)
    for venv in venvs:
        venv.set_options([{"level": 5}, {}, {"level": 9}])
    both(venvs, "reset")
    state = venvs[1].env_method("get_state", indices=0)[0]
    both(venvs, "env_method", "set_state", state, indices=[1])
    assert venvs[0].get_attr("level") == venvs[1].get_attr("level")
    both(venvs, "reset")
    assert not venvs[1].has_attr("no_such_thing")
    with pytest.raises(ValueError, match="whole"):
        venvs[1].env_method("set_levels", preset="easy", indices=[0])
    with pytest.raises(ValueError, match="expected 3 actions"):
        venvs[1].step(np.array([0, 0]))


def test_make_vec_envs_own_arguments(tmp_path):
    venv = make_vec_env("classic", 2, 0, env_kwargs={"max_steps": 1}, monitor_dir=tmp_path / "logs")
    assert [spec.id for spec in venv.get_attr("spec")] == ["Crossing/Classic-v0"] * 2
    venv.reset()
    venv.step(np.array([1, 1]))
    venv.close()
    lines = (tmp_path / "logs" / "0.monitor.csv").read_text().splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [["r", "l"], *[["-0.041667", "1"]] * 2]
    for name in ("wrapper_class", "vec_env_cls"):
        with pytest.raises(ValueError, match=r"env_util\.make_vec_env"):
            make_vec_env(MEDIUM, **{name: Monitor})


@pytest.mark.filterwarnings("ignore:.*already wrapped")
@pytest.mark.parametrize("wrapper", [VecNormalize, VecMonitor, partial(VecFrameStack, n_stack=2)])
def test_sb3s_wrappers(wrapper):
    venvs = [wrapper(venv) for venv in pair(3, 0)]
    both(venvs, "reset")
    for _ in range(15):
        both(venvs, "step", np.array([0, 2, 0]))
    PPO("MlpPolicy", venvs[1], n_steps=8, batch_size=24, n_epochs=1).learn(24)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_set_levels_reaches_every_worker(method):
    workers = SubprocVecEnv([partial(gymnasium.make, env_id("medium"))] * 2, start_method=method)
    venvs = workers, make_vec_env(MEDIUM, 2)
    try:
        for venv in venvs:
            venv.seed(1)
            venv.env_method("set_levels", preset="easy")
        both(venvs, "reset")
        assert [level.width for level in workers.get_attr("level")] == [7, 7]
        # SubprocVecEnv leaves its rewards as float64, where DummyVecEnv makes them float32.
        steps = [venv.step(np.array([0, 2])) for venv in venvs]
        found = [(step[0], step[1].astype(np.float32), step[2]) for step in steps]
        require_same(*found, "step must agree")
    finally:
        workers.close()


def test_set_levels_through_env_method_is_refused_if_the_space_would_change():
    with pytest.raises(ValueError, match="observation space"):
        make_vec_env(MEDIUM, 2, obs_type="board").env_method("set_levels", preset="hard")


@pytest.mark.parametrize("compiled", [True, False])
def test_maskable_ppo_never_makes_a_rejected_move(compiled):
    venv, rejected = pair(4, 0)[compiled], []

    def note(variables, _):
        rejected.extend(info["rejected"] for info in variables["infos"])
        return True

    MaskablePPO("MlpPolicy", venv, n_steps=64, n_epochs=1).learn(256, callback=note)
    assert rejected == [False] * 256


@pytest.mark.parametrize(("count", "compiled"), [(1, False), (1, True), (4, True)])
def test_eval_callback_meets_the_same_levels_each_time(count, compiled):
    validation = pair(count, 0, split="validation", num_levels=8, level_order="sequential")[
        compiled
    ]
    met = []

    class Noting(EvalCallback):
        def _log_success_callback(self, variables, _):
            if variables["done"]:
                met.append(variables["info"]["level"])

    callback = Noting(validation, n_eval_episodes=8, eval_freq=8, deterministic=False, verbose=0)
    PPO("MlpPolicy", pair(2, 0)[compiled], n_steps=8, batch_size=16, n_epochs=1).learn(48, callback)
    assert [sorted(met[start : start + 8]) for start in (0, 8, 16)] == [list(range(8))] * 3


def test_sb3s_evaluate_policy_runs_our_policies():
    venv = make_vec_env("tabular", 2, seed=0)
    assert evaluate_policy(OraclePolicy(venv), venv, 4) == (1.0, 0.0)


@pytest.mark.slow
def test_cnn_policy_trains_on_rgb():
    venv = make_vec_env("classic", 8, seed=0, obs_type="rgb", render_mode="rgb_array")
    model = PPO("CnnPolicy", venv, n_steps=32, batch_size=64, n_epochs=2, seed=0)
    before = (
        evaluate(model, "classic", stochastic=True, episodes=300).results[0].figures["win_rate"]
    )
    after = (
        evaluate(model.learn(1500), "classic", stochastic=True, episodes=300)
        .results[0]
        .figures["win_rate"]
    )
    assert after > before + 0.15
    assert venv.render().ndim == 3


@pytest.mark.slow
def test_sb3s_untouched_defaults_learn_easy():
    model = PPO("MlpPolicy", gymnasium.make("Crossing/Easy-v0"), seed=0).learn(60_000)
    rate = evaluate(model, "easy").results[0].figures["win_rate"]
    print(f"default PPO wins {rate:.1%} of Easy")
    assert rate >= 0.85


def test_a_refused_reset_keeps_the_seed_which_start_index_moves():
    venv = make_vec_env(MEDIUM, 2, seed=1, start_index=4)
    venv.set_options({"levle": 1})
    with pytest.raises(ValueError, match="did you mean 'level'"):
        venv.reset()
    require_same(venv.reset(), make_vec_env(MEDIUM, 2, seed=5).reset(), "the seed must be kept")
    assert venv.env_method("get_wrapper_attr", name="max_steps") == [72, 72]
    assert venv.env_method("set_state", venv.get_state()[0], indices=[]) == []


def test_a_network_has_no_exact_outcome_on_the_states_of_another_level():
    venv = make_vec_env("tabular")
    with pytest.raises(ValueError, match="another level"):
        exact_outcome(example("first_road"), NetworkPolicy(PPO("MlpPolicy", venv)))
