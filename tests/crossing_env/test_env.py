import copy
import pickle
import warnings
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given

import crossing_env
from crossing_env import ENV_IDS, Action, CrossingEnv, Level
from crossing_env.model import Game
from tests.helpers import HOPELESS, LEVELS, env_id, env_options, example, python
from tests.trajectories import record, require_same

UP, DOWN, LEFT, RIGHT = Action
ACTIONS = np.random.default_rng(0).choice(4, 120, p=[0.4, 0.1, 0.25, 0.25]).tolist()
OBSERVATIONS = [
    {},
    *({"obs_type": kind, "flatten": flat} for kind in ("local", "board") for flat in (True, False)),
    {"obs_type": "state", "num_levels": 1},
    {"obs_type": "rgb"},
]


def on_first_road(**options):
    env = CrossingEnv(levels=[example("first_road")], **options)
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", OBSERVATIONS, ids=str)
@pytest.mark.parametrize("name", ENV_IDS)
def test_gymnasiums_checker_is_silent(name, options):
    check_env(gymnasium.make(name, **options).unwrapped)


def test_every_step_is_a_step_of_the_real_game():
    env = on_first_road()
    assert type(env.game) is Game
    assert env.step(LEFT)[4]["turn"] == env.game.turn == 1


def test_rewards_for_a_win_a_crash_and_a_rejected_move():
    env, step = on_first_road(), -1 / 24
    rewards = [env.step(action)[1] for action in (LEFT, UP, UP, UP)]
    assert rewards == pytest.approx([step, step + 1 / 3, step + 1 / 3, step + 4 / 3])
    assert sum(rewards) == pytest.approx(2 - 4 / 24)
    assert on_first_road().step(UP)[1:4] == (step, True, False)
    assert on_first_road(rewards={"crash": -2, "step": -0.5}).step(UP)[1] == -2.5
    sparse = on_first_road(rewards="sparse")
    assert [sparse.step(action)[1] for action in (LEFT, UP, UP, UP)] == [0, 0, 0, 1]


def test_a_rejected_move_costs_a_step_and_nothing_moves():
    env = on_first_road(max_steps=4)
    before = env.game.snapshot()
    steps = [env.step(DOWN) for _ in range(4)]
    assert env.game.snapshot() == before
    assert [step[1:4] for step in steps] == [(-1 / 24, False, False)] * 3 + [(-1 / 24, False, True)]
    assert (steps[0][4]["rejected"], steps[0][4]["turn"]) == (True, 0)


def test_a_win_on_the_very_last_step_is_a_win():
    env = on_first_road(max_steps=4)
    *_, terminated, truncated, info = [env.step(action) for action in (LEFT, UP, UP, UP)][-1]
    assert (terminated, truncated, info["is_success"]) == (True, False, True)


def test_info_has_one_set_of_keys_and_types():
    env = gymnasium.make(env_id("medium"))
    types = {"level": int, "par": int, "turn": int, "rejected": bool, "is_success": bool}
    for info in (env.reset(seed=0)[1], env.step(DOWN)[4]):
        assert {key: type(value) for key, value in info.items()} == types | {
            "action_mask": np.ndarray
        }
        assert info["action_mask"].dtype == np.int8


@pytest.mark.parametrize("action", [2, np.int8(2), np.uint64(2), np.array(2), LEFT])
def test_actions_that_are_taken(action):
    assert on_first_road().step(action)[4]["turn"] == 1


@pytest.mark.parametrize("action", [-1, 4, 1.5, 1.0, None, True, "up", [0], np.array([0]), 2**64])
def test_a_bad_action_changes_nothing(action):
    env = on_first_road(slip=0.5)
    before = env.get_state(include_rng=True)
    with pytest.raises(ValueError, match=r"action must be 0 \(up\)"):
        env.step(action)
    assert env.get_state(include_rng=True) == before


def test_stepping_before_reset_or_after_the_end():
    with pytest.raises(gymnasium.error.ResetNeeded, match="call reset"):
        CrossingEnv().step(UP)
    for last in (UP, DOWN):
        env = on_first_road(max_steps=4)
        while not any(env.step(last)[2:4]):
            pass
        before = env.get_state()
        with pytest.raises(gymnasium.error.ResetNeeded, match="episode is over"):
            env.step(LEFT)
        assert env.get_state() == before


@pytest.mark.parametrize("make", [CrossingEnv, crossing_env.CrossingVectorEnv])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"view_raduis": 2}, "did you mean 'view_radius'"),
        ({"num_levels": 0}, "None"),
        ({"num_levels": -1}, "num_levels"),
        ({"start_level": 2**63}, "start_level"),
        ({"start_level": 2**63 - 1, "num_levels": 2}, "num_levels"),
        ({"preset": "classic", "num_levels": 6}, "num_levels"),
        ({"split": "dev"}, "split"),
        ({"level_order": "shuffled"}, "level_order"),
        ({"obs_type": "pixels"}, "obs_type"),
        ({"obs_type": "state"}, "exactly one level"),
        ({"obs_type": "board", "levels": LEVELS}, "one size"),
        ({"view_radius": 32}, "view_radius"),
        ({"lookahead": -1}, "lookahead"),
        ({"flatten": "no"}, "flatten"),
        ({"slip": float("nan")}, "slip"),
        ({"slip": 1.1}, "slip"),
        ({"max_steps": 0}, "max_steps"),
        ({"max_steps": 2**63}, "max_steps"),
        ({"rewards": {"win": float("inf")}}, "win reward"),
        ({"rewards": {"lose": 1}}, "unknown reward"),
        ({"rewards": "dense"}, "rewards"),
        ({"render_mode": "video"}, "render_mode"),
        ({"theme": "dark"}, "theme"),
        ({"preset": "easy", "levels": LEVELS}, "not both"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(make, options, cause):
    with pytest.raises(ValueError, match=cause):
        make(**options)


@pytest.mark.parametrize("options", [{"level": -1}, {"level": 1}, {"level": 0.0}, {"lvl": 0}, 3])
def test_a_bad_reset_changes_nothing(options):
    env = on_first_road()
    before = env.get_state(include_rng=True)
    with pytest.raises(ValueError, match=r"level|options"):
        env.reset(seed=5, options=options)
    assert env.get_state(include_rng=True) == before


def test_levels_that_cannot_be_won_give_one_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env = CrossingEnv(levels=LEVELS, max_steps=9)
        pars = [env.reset(options={"level": number})[1]["par"] for number in range(5)]
    assert pars == [4, 8, -1, -1, 10]
    assert len(caught) == 1
    assert "level 2 has no crossing" in str(caught[0].message)
    assert "level 4 has par 10" in str(caught[0].message)


def levels_met(env, choose, count=100):
    met = [env.reset(seed=7)[1]["level"]]
    while len(met) < count:
        if any(env.step(choose(env))[2:4]):
            met.append(env.reset()[1]["level"])
    return met


def test_the_levels_depend_on_the_seed_alone():
    met = levels_met(CrossingEnv(), lambda env: env.optimal_actions().argmax())
    assert met == levels_met(CrossingEnv(slip=0.5), lambda env: UP)
    assert len(set(met)) == 100


def test_a_requested_level_uses_up_no_draw():
    env = CrossingEnv()
    expected = levels_met(env, lambda env: UP, 2)
    env.reset(seed=7)
    assert env.reset(options={"level": 2**63 - 1})[1]["level"] == 2**63 - 1
    assert env.reset()[1]["level"] == expected[1]


def test_ranges_and_their_order():
    ranged = {"start_level": 10, "num_levels": 3}
    assert set(levels_met(CrossingEnv(**ranged), lambda env: UP)) == {10, 11, 12}
    in_order = CrossingEnv(level_order="sequential", **ranged)
    for _ in range(2):
        assert levels_met(in_order, lambda env: UP, 5) == [10, 11, 12, 10, 11]


def test_slip_replaces_the_action_as_often_as_it_should():
    env = CrossingEnv(levels=["...\n" * 3 + ".@."], slip=0.4)
    env.reset(seed=0)
    middle, ends = replace(env.get_state(), row=1), []
    for _ in range(4000):
        env.set_state(middle)
        env.step(UP)
        ends.append((env.game.player.position.row, env.game.player.position.column))
    shares = [ends.count(end) / 4000 for end in ((2, 1), (0, 1), (1, 0), (1, 2))]
    assert shares == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.025)


SEEDED = """
import gymnasium, crossing_env
for seed in (0, 2**64 - 1, 2**70):
    env = gymnasium.make("Crossing/Hard-v0", slip=0.5)
    print(env.reset(seed=seed)[1]["level"], env.step(2)[0].tobytes().hex())
"""


def test_seeds_reproduce_in_a_fresh_process(capsys):
    exec(SEEDED)
    lines = capsys.readouterr().out
    assert python(SEEDED) == lines
    assert len(set(lines.splitlines())) == 3


def test_global_random_state_and_thread_settings_are_untouched():
    code = """
import os, random, threading, numba, numpy, gymnasium
def look():
    return (random.getstate(), numpy.random.get_state()[1].tobytes(), numpy.random.get_state()[2],
            dict(os.environ), numba.config.NUMBA_NUM_THREADS, numba.config.THREADING_LAYER)
before = look()
env = gymnasium.make("crossing_env:Crossing/Easy-v0", slip=0.5); env.reset(); env.step(0)
envs = gymnasium.make_vec("Crossing/Easy-v0", 600, num_threads=2)
envs.reset(); envs.step([0] * 600)
print(look() == before)
"""
    assert python(code) == "True\n"


def test_assigning_np_random_decides_the_episodes():
    met = []
    for seed in (1, 1, 2):
        env = CrossingEnv()
        env.np_random = np.random.default_rng(seed)
        met.append([env.reset()[1]["level"] for _ in range(3)])
    assert met[0] == met[1] != met[2]


@pytest.mark.filterwarnings(HOPELESS)
@given(env_options())
def test_copies_and_full_states_continue_identically_and_independently(options):
    env = CrossingEnv(**options)
    env.reset(seed=3)
    record(env, ACTIONS[:7])
    restored = CrossingEnv(**env.options)
    restored.set_state(pickle.loads(pickle.dumps(env.get_state(include_rng=True))))
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), restored]
    expected = record(env, ACTIONS[:40])
    for twin in twins:
        require_same(expected, record(twin, ACTIONS[:40]), "a twin must agree")


def test_a_plain_state_is_a_value_that_gives_fresh_slips():
    env = on_first_road(slip=0.5)
    state, afters = env.get_state(), set()
    for _ in range(60):
        env.set_state(state)
        assert hash(env.get_state()) == hash(state)
        env.step(LEFT)
        afters.add(env.get_state())
    assert state.rng is None
    assert len(afters) == 4


@pytest.mark.parametrize("changes", [{"row": 4}, {"column": -1}, {"turn": -1}, {"level": None}])
def test_a_state_cannot_leave_the_board(changes):
    with pytest.raises(ValueError, match=r"a state's|plain Level"):
        replace(on_first_road().get_state(), **changes)


def test_a_state_must_fit_the_space():
    env = CrossingEnv(obs_type="board")
    for state in (on_first_road().get_state(), (0, 0, 0)):
        with pytest.raises(ValueError, match=r"one size|expected a State"):
            env.set_state(state)


def test_set_levels_applies_from_the_next_episode():
    env = gymnasium.make(env_id("easy"), num_levels=50).unwrapped
    env.reset(seed=0)
    env.set_levels(preset="hard", split="test")
    assert env.step(DOWN)[1] == -1 / 40
    number = env.reset()[1]["level"]
    assert number < 50
    assert (env.level, env.max_steps) == (crossing_env.generate_level("hard", number, "test"), 104)
    env.set_levels(levels=[example("first_road")])
    assert env.reset()[1]["par"] == 4
    env.set_levels(levels=None)
    assert env.reset()[1]["level"] > 50
    assert env.level.width == 7


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"obs_type": "board"}, {"preset": "hard"}),
        ({"obs_type": "board", "levels": ["..\n.. 1\n@."]}, {"levels": ["..\n.. 1 0\n@."]}),
        ({"obs_type": "state", "preset": "tabular"}, {"levels": [Level(2, 1, 0)]}),
    ],
)
def test_set_levels_is_refused_if_the_space_would_change(options, changes):
    env = CrossingEnv(**options)
    before = env.options
    with pytest.raises(ValueError, match="would change the observation space"):
        env.set_levels(**changes)
    assert env.options == before


@pytest.mark.parametrize("name", ENV_IDS)
def test_a_spec_survives_json(name):
    options = {"slip": 0.1, "rewards": {"crash": -1}, "obs_type": "local", "view_radius": 2}
    if name == "Crossing/Hard-v0":
        options["preset"] = {"vehicles": (5, 6)}
    env = gymnasium.make(name, **options)
    twin = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    plays = [[one.reset(seed=1), *record(one, ACTIONS)] for one in (env, twin)]
    require_same(*plays, "a spec must rebuild its environment")


def test_gymnasiums_wrappers():
    wrappers = gymnasium.wrappers
    env = wrappers.FrameStackObservation(
        wrappers.NormalizeObservation(gymnasium.make(env_id("easy"))), 3
    )
    env = wrappers.RecordEpisodeStatistics(env)
    _, info = env.reset(seed=0)
    for action in crossing_env.solve(env.unwrapped.level).plan:
        observation, *_, last = env.step(action)
    assert observation.shape == (3, 245)
    assert last["episode"]["l"] == info["par"]
    assert last["episode"]["r"] == pytest.approx(2 - info["par"] / 40)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_with_levels_and_paths_survives_json(make):
    env = make(env_id("easy"), levels=[example("level_crossing"), LEVELS / "first_road.txt"])
    twin = make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert twin.unwrapped.options == env.unwrapped.options


def test_a_mapping_of_rewards_overrides_the_ids_own():
    rewards = gymnasium.make(env_id("tabular"), rewards={"crash": -1}).unwrapped.options["rewards"]
    assert rewards == {"win": 1, "crash": -1, "step": 0, "progress": 0}


def test_state_numbers_are_never_those_of_another_level():
    first, second = ".....\n.X... +1\n..@..", ".....\n..X.. -1\n@...."
    env, other = (CrossingEnv(levels=[text], obs_type="state") for text in (first, second))
    observation, _ = env.reset(seed=0)
    other.reset(seed=0)
    with pytest.raises(ValueError, match="this is another"):
        env.set_state(other.get_state())
    env.set_levels(levels=[second])
    assert (env.s, env.level) == (observation, Level.from_text(first))
    env.s = other.s
    assert env.get_state() == other.get_state()


def test_a_spec_is_json_whatever_its_options_were_given_as():
    preset = crossing_env.Preset(5, 3, (1, 2), top_speed=1)
    options = {"slip": np.float32(0.5), "rewards": {"win": np.int64(2)}, "preset": preset}
    env = gymnasium.make(env_id("classic"), **options)
    twin = gymnasium.make(type(env.spec).from_json(env.spec.to_json()))
    assert twin.unwrapped.options == env.unwrapped.options
    assert CrossingEnv(base_preset="EASY", preset={"width": 8}).options["preset"].goal_row == 5
