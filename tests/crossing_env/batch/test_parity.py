from collections import Counter
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import ENV_IDS, CrossingEnv, CrossingVectorEnv
from crossing_env.settings import DEFAULTS
from tests.helpers import HOPELESS, PRESETS, env_options, example, levels, mixed_actions
from tests.trajectories import require_same

pytestmark = pytest.mark.filterwarnings(HOPELESS)
METHODS = ("action_masks", "optimal_actions", "steps_to_goal")


def pair(count, mode, **options):
    singles = SyncVectorEnv([partial(CrossingEnv, **options)] * count, autoreset_mode=mode)
    return singles, CrossingVectorEnv(count, autoreset_mode=mode, **options)


def both(envs, method, *arguments, **keywords):
    # SyncVectorEnv pops reset_mask from the options that it is given.
    copies = [
        {
            name: dict(value) if isinstance(value, dict) else value
            for name, value in keywords.items()
        }
        for _ in envs
    ]
    outputs = [
        getattr(env, method)(*arguments, **own) for env, own in zip(envs, copies, strict=True)
    ]
    require_same(*outputs, f"{method} must agree")
    return outputs[0]


@pytest.mark.parametrize("name", ENV_IDS)
def test_the_batch_equals_single_environments_through_every_ending(name):
    envs = [gymnasium.make_vec(name, 6, vectorization_mode=mode) for mode in ("sync", None)]
    assert type(envs[1]) is CrossingVectorEnv
    both(envs, "reset", seed=11)
    rng, seen = np.random.default_rng(0), Counter()
    for step in range(450):
        actions = mixed_actions(envs[1].optimal_actions(), rng, step)
        _, _, terminated, truncated, info = both(envs, "step", actions)
        crashes = terminated & ~info["is_success"]
        seen.update(win=info["is_success"].sum(), crash=crashes.sum())
        seen.update(timeout=truncated.sum(), rejected=info["rejected"].sum())
    assert min(seen.values()) > 0, seen


@pytest.mark.parametrize("mode", AutoresetMode)
@given(env_options(), st.integers(0, 2**64), st.lists(st.integers(0, 5), min_size=45, max_size=45))
def test_each_autoreset_mode_equals_sync_vector_env(mode, options, seed, choices):
    envs = singles, batch = pair(3, mode, **options)
    both(envs, "reset", seed=seed)
    for chosen in np.reshape(choices, (-1, 3)):
        # 4 and 5 stand for a move on a shortest crossing.
        best = batch.steps_to_goal().astype(np.uint64).argmin(axis=1)
        _, _, terminated, truncated, _ = both(envs, "step", np.where(chosen > 3, best, chosen))
        assert not (terminated & truncated).any()
        if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            both(envs, "reset", options={"reset_mask": terminated | truncated})
    for method in METHODS:
        both(envs, "call", method)
    for attribute in ("level", "max_steps"):
        assert singles.get_attr(attribute) == batch.get_attr(attribute)
    assert singles.call("get_state", include_rng=True) == batch.get_state(include_rng=True)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_partial_resets_lists_of_seeds_and_set_levels(mode):
    envs = pair(3, mode, preset="easy", slip=0.2)
    both(envs, "reset", seed=[5, 2**64 + 9, 5])
    both(envs, "step", [2, 3, 2])
    both(envs, "reset", seed=[None, 1, 2], options={"reset_mask": np.array([True, True, False])})
    both(envs, "reset", options={"level": 77, "reset_mask": np.array([False, False, True])})
    own = [example("level_crossing"), example("step_back")]
    for changes in ({"preset": "expert"}, {"levels": own}, {"preset": {"top_speed": 5}}):
        both(envs, "call", "set_levels", **changes)
        for _ in range(25):
            _, _, terminated, truncated, _ = both(envs, "step", [0, 0, 3])
            if mode is AutoresetMode.DISABLED and (terminated | truncated).any():
                both(envs, "reset", options={"reset_mask": terminated | truncated})


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_win_on_the_very_last_step_is_a_win(mode):
    batch = CrossingVectorEnv(
        1, levels=[example("first_road")], max_episode_steps=4, autoreset_mode=mode
    )
    batch.reset(seed=0)
    *_, terminated, truncated, info = [batch.step([action]) for action in (2, 0, 0, 0)][-1]
    assert (terminated[0], truncated[0]) == (True, False)
    assert info.get("final_info", info)["is_success"][0]


def test_pictures_and_values_agree():
    envs = pair(2, AutoresetMode.SAME_STEP, obs_type="rgb", render_mode="rgb_array", slip=0.1)
    both(envs, "reset", seed=0)
    for _ in range(12):
        both(envs, "step", [0, 2])
        both(envs, "render")
        both(envs, "call", "q_values", 0.9)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@given(
    # Over 84 rows, several share a line of pixels.
    st.lists(levels(most_speeds=12, goal_rows=(1, 2)) | levels(widths=(2, 60)), min_size=1),
    st.sampled_from([*PRESETS, {"width": 60, "goal_row": 127, "shelter": True, "railways": 9}]),
    st.sampled_from(["color", "mono", {"vehicles": ["#010203", "#040506"]}]),
)
def test_the_batch_paints_what_the_single_environment_draws(mode, own, preset, theme):
    envs = pair(2, mode, obs_type="rgb", levels=own[:3], theme=theme, max_steps=6)
    both(envs, "reset", seed=0)
    for step in range(16):
        if step == 6:
            both(envs, "call", "set_levels", preset=preset)
        both(envs, "step", [0, step % 4])


@pytest.mark.parametrize("obs_type", ["local", "rgb"])
def test_episodes_longer_than_the_table_of_shifts(obs_type):
    envs = pair(1, AutoresetMode.NEXT_STEP, preset="hard", max_steps=2000, obs_type=obs_type)
    both(envs, "reset", seed=0)
    for step in range(760):
        info = both(envs, "step", [2 + step % 2])[4]
    both(envs, "call", "steps_to_goal")
    assert info["turn"][0] > 750


def test_the_parity_tests_vary_every_option_that_can_change_an_episode():
    varied = set()

    @given(env_options())
    def note(options):
        varied.update(options)

    note()
    # Themes and rendering have tests of their own above, and the two orders differ by design.
    assert DEFAULTS.keys() - varied == {"theme", "render_mode", "level_order", "base_preset"}
