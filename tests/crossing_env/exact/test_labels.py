"""True regret in info, and Q* of stored states."""

import io
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import CrossingEnv, CrossingVectorEnv, Level, LevelTable, generate_level, q_values
from tests.helpers import HOPELESS, SLOW_TO_REPEAT, levels

pytestmark = pytest.mark.filterwarnings(HOPELESS)
WORTH = st.sampled_from([-3, -0.1, 0, 0.05, 2])
REWARDS = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(("win", "crash", "step", "progress"), WORTH)
)


def test_the_best_return_honours_the_step_limit():
    env = CrossingEnv(split="test", max_steps=12, report_regret=True)
    info = env.reset(options={"level": 0})[1]
    assert (round(info["best_return"], 2), round(env.q_values().max(), 2)) == (0.56, 1.79)
    envs = CrossingVectorEnv(1, split="test", max_episode_steps=12, report_regret=True)
    assert envs.reset(options={"level": 0})[1]["best_return"][0] == info["best_return"]


@given(levels(), REWARDS, st.sampled_from([0, 0, 0.2]), st.sampled_from([None, 2, 7]), st.randoms())
def test_regret_is_the_tables_best_less_the_return(level, rewards, slip, limit, rng):
    best = LevelTable(level, rewards, slip).best_return(limit)
    for engine in ("model", "compiled"):
        options = {"rewards": rewards, "slip": slip, "max_steps": limit, "engine": engine}
        env, total, over = CrossingEnv(levels=level, report_regret=True, **options), 0, False
        info = env.reset(seed=0)[1]
        while not over:
            assert (info["best_return"], info["regret"]) == (pytest.approx(best), 0)
            env.set_state(env.get_state(include_rng=True))
            _, reward, terminated, truncated, info = env.step(rng.choice([0, 0, 1, 2, 3]))
            total, over = total + reward, terminated or truncated
        assert info["regret"] == pytest.approx(best - total, abs=1e-9)


def test_optimal_play_has_no_regret_at_all():
    envs = CrossingVectorEnv(50, report_regret=True)
    envs.reset(seed=0)
    infos = [envs.step(envs.optimal_actions().argmax(axis=1))[4] for _ in range(40)]
    assert sum(info["is_success"].sum() for info in infos) > 100
    assert not any(info["regret"].any() for info in infos)


def test_a_level_too_large_for_exact_regret_is_refused_before_play():
    huge, options = Level.from_text(SLOW_TO_REPEAT), {"slip": 0.1, "report_regret": True}
    env = CrossingEnv(preset="classic", **options)
    for use in (
        lambda: CrossingEnv(levels=huge, **options),
        lambda: env.set_levels(levels=huge),
        lambda: env.replace_level(0, huge),
        lambda: env.reset(options={"level": huge}),
    ):
        with pytest.raises(ValueError, match="5,000,000 at most"):
            use()


def from_tables(states, gamma, **dynamics):
    tables = {one.level: LevelTable(one.level, **dynamics) for one in states}
    solved = {level: table.q_values(gamma) for level, table in tables.items()}
    return [solved[s.level][tables[s.level].encode(s.turn, s.row, s.column)] for s in states]


@given(st.lists(levels() | levels(widths=(17, 20), most_speeds=1), min_size=1, max_size=3), REWARDS)
def test_stored_states_of_any_levels_get_their_tables_values(own, rewards):
    dynamics = {"rewards": rewards, "slip": 0.1}
    envs, env = CrossingVectorEnv(3, levels=own, **dynamics), CrossingEnv(levels=own, **dynamics)
    envs.reset(seed=0)
    states, rows, live = [], [], []
    for step in range(6):
        envs.step([step % 4, 0, 2])
        states += envs.get_state()
        rows.append(envs.get_state_array())
        live += list(envs.q_values(0.9))
    singles = [(env.set_state(state), env.get_state_array())[1] for state in states]
    expected = from_tables(states, 0.9, **dynamics)
    np.testing.assert_allclose(live, expected, atol=1e-9)
    for stored in (states, np.concatenate(rows), rows, singles):
        np.testing.assert_allclose(q_values(stored, gamma=0.9), expected, atol=1e-9)


@pytest.mark.parametrize("engine", ["model", "compiled"])
@pytest.mark.parametrize("form", ["get_state", "get_state_array"])
def test_each_state_gets_the_labels_of_its_own_game_unless_another_is_asked_for(engine, form):
    games = [{"rewards": "sparse"}, {"slip": 0.3}, {"rewards": {"crash": -1, "step": -0.1}}, {}]
    envs = [CrossingEnv(engine=engine, **game) for game in games]
    for env in envs:
        env.reset(seed=0)
    states = pickle.loads(pickle.dumps([getattr(env, form)() for env in envs]))
    expected = [env.q_values(0.9) for env in envs]
    np.testing.assert_allclose(q_values(states, gamma=0.9), expected)
    relabelled = q_values(states, gamma=0.9, rewards="sparse", slip=0)
    np.testing.assert_allclose(relabelled, [expected[0]] * 4)


def test_a_state_array_is_small_plain_data():
    envs, file = CrossingVectorEnv(40), io.BytesIO()
    observations, _ = envs.reset(seed=0)
    np.save(file, envs.get_state_array(), allow_pickle=False)
    file.seek(0)
    states = np.load(file)
    assert states.nbytes < observations.nbytes / 9
    np.testing.assert_allclose(q_values(states[::-2]), from_tables(envs.get_state()[::-2], 1))
    assert (q_values(states[0]).shape, q_values([]).shape) == ((1, 4), (0, 4))
    states["column"][7] = 200
    for bad, cause in (
        (states, "state 7"),
        (np.zeros_like(states), "blank"),
        (observations, "float32"),
    ):
        with pytest.raises(ValueError, match=cause):
            q_values(bad)
    with pytest.raises(ValueError, match="expected a State"):
        q_values([generate_level("easy", 0)])


def test_labelling_keeps_no_table():
    envs = CrossingVectorEnv(2000)
    envs.reset(seed=0)
    states = envs.get_state_array()
    q_values(states[:1])
    tracemalloc.start()
    q_values(states)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 2**20  # Their tables would take about 100 MB.


def test_wide_states_in_a_narrow_array_are_refused_and_the_reverse_is_exact():
    narrow, wide = CrossingVectorEnv(5), CrossingVectorEnv(5, preset={"width": 21})
    for envs in (narrow, wide):
        envs.reset(seed=0)
    small, large = narrow.get_state_array(), wide.get_state_array()
    small[:], large[:] = large.copy(), small.copy()
    with pytest.raises(ValueError, match="21 wide, but this array's dtype holds 16"):
        q_values(small)
    np.testing.assert_allclose(q_values(large), narrow.q_values())
