import tracemalloc
from collections import Counter
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import CrossingEnv, CrossingVectorEnv, LevelTable, generate_level, solve
from crossing_env.exact import cache
from tests.helpers import HOPELESS, env_id, example, levels

pytestmark = pytest.mark.filterwarnings(HOPELESS)
REWARDS = [
    "progress",
    "sparse",
    {"crash": -3, "win": 0.5},
    {"step": 0.2},
    {"progress": -1, "crash": 2},
]


def plain_value_iteration(transitions, gamma):
    """As courses write it, with no regard for `done`."""
    values, q, change = np.zeros(len(transitions)), np.zeros((len(transitions), 4)), 1
    while change > 1e-13:
        for state, by_action in transitions.items():
            for action, outcomes in by_action.items():
                q[state, action] = sum(p * (r + gamma * values[to]) for p, to, r, _ in outcomes)
        change, values = abs(q.max(axis=1) - values).max(), q.max(axis=1)
    return q


@pytest.mark.parametrize("slip", [0, 0.2])
@pytest.mark.parametrize(
    ("rewards", "gamma"), [*((one, 0.8) for one in REWARDS), ("progress", 1), ("sparse", 1)]
)
def test_q_agrees_with_a_plain_value_iteration(rewards, gamma, slip):
    table = LevelTable(example("step_back"), rewards, slip)
    np.testing.assert_allclose(
        table.q_values(gamma), plain_value_iteration(table.P, gamma), atol=1e-9
    )


@given(
    levels(widths=(2, 4), goal_rows=(1, 4), most_speeds=2),
    st.sampled_from(REWARDS),
    st.sampled_from([(0, 0.9), (0.3, 1), (0, 0.9999), (1, 0.5), (0.1, 0)]),
)
def test_q_satisfies_the_bellman_equation_against_the_real_step(level, rewards, settings):
    slip, gamma = settings
    slipping = CrossingEnv(levels=[level], rewards=rewards, slip=slip)
    sure = CrossingEnv(levels=[level], rewards=rewards)
    sure.reset()
    start, table = sure.get_state(), LevelTable(level)
    for index in np.flatnonzero(~table.terminal)[:40]:
        state = replace(
            start, **dict(zip(("turn", "row", "column"), table.decode(index), strict=True))
        )
        by_move = []
        for move in range(4):
            sure.set_state(state)
            _, reward, terminated, _, _ = sure.step(move)
            slipping.set_state(sure.get_state())
            later = slipping.q_values(gamma)
            assert not (terminated and later.any())
            by_move.append(reward + gamma * later.max())
        slipping.set_state(state)
        expected = (1 - slip) * np.array(by_move) + slip * np.mean(by_move)
        np.testing.assert_allclose(slipping.q_values(gamma), expected, rtol=1e-10, atol=1e-10)


def test_values_that_sweeps_alone_would_never_reach():
    table = LevelTable(example("first_road"), {"step": 1})
    assert table.values(1 - 1e-7)[table.start_state] == pytest.approx(1e7, rel=1e-6)
    slipping = LevelTable(example("level_crossing"), {"step": 1}, slip=0.001)
    q = slipping.q_values(1.0)
    transitions, rewards = slipping.dense()
    chosen = np.arange(slipping.nS), q.argmax(axis=1)
    system = np.eye(slipping.nS) - transitions[chosen] * ~slipping.terminal[:, None]
    assert q.max() > 1000
    np.testing.assert_allclose(
        q.max(axis=1), np.linalg.solve(system, rewards[chosen]), rtol=1e-6, atol=1e-4
    )


def test_idling_for_ever_counts_where_it_is_free():
    table = LevelTable(example("no_way"), {"step": 0, "crash": -1})
    assert table.q_values()[table.start_state].tolist() == [-1, 0, 0, 0]


@pytest.mark.parametrize("make", [CrossingEnv, CrossingVectorEnv])
def test_settings_with_no_finite_answer_are_refused(make):
    env = make(rewards={"step": 0.01})
    env.reset(seed=0)
    with pytest.raises(ValueError, match="profitable loop"):
        env.q_values()
    for gamma in (1.01, -0.1, float("nan"), "1"):
        with pytest.raises(ValueError, match="gamma"):
            env.q_values(gamma)


def test_with_slip_optimal_actions_follow_the_default_rewards():
    env, default = CrossingEnv(slip=0.2, rewards={"win": -9}), CrossingEnv(slip=0.2)
    for seed in range(10):
        env.reset(seed=seed)
        default.set_state(env.get_state())
        values = default.q_values()
        assert env.optimal_actions().tolist() == (values >= values.max() - 1e-9).tolist()


def test_rows_of_p_sum_to_one_and_match_sampled_frequencies():
    envs = gymnasium.make_vec(env_id("tabular"), 3000, slip=0.3, rewards="progress")
    envs.reset(seed=0)
    totals = [sum(entry[0] for entry in row) for rows in envs.P.values() for row in rows.values()]
    assert totals == pytest.approx([1] * 1200, abs=1e-12)
    start = envs.get_state()[0]
    for place, action in (((0, 0, 0), 2), ((3, 3, 2), 0), ((9, 4, 4), 0)):
        envs.set_state(replace(start, turn=place[0], row=place[1], column=place[2]))
        listed = {tuple(entry[1:]): entry[0] for entry in envs.P[envs.encode(*place)][action]}
        sampled = Counter(
            zip(*(part.tolist() for part in envs.step([action] * 3000)[:3]), strict=True)
        )
        assert {key: count / 3000 for key, count in sampled.items()} == pytest.approx(
            listed, abs=0.03
        )


def test_toy_text_attributes():
    env = gymnasium.make(env_id("tabular")).unwrapped
    state, _ = env.reset()
    assert (env.nS, env.nA, env.state_shape, env.s) == (300, 4, (10, 6, 5), state)
    assert env.initial_state_distrib.nonzero()[0].tolist() == [state]
    assert [env.encode(*env.decode(index)) for index in range(300)] == list(range(300))
    for index in np.flatnonzero(env.table.terminal).tolist():
        assert env.P[index] == {action: [(1.0, index, 0.0, True)] for action in range(4)}
    env.s = env.encode(3, 3, 1)
    assert env.step(2)[0] == env.encode(4, 3, 0)
    transitions, rewards = env.table.dense()
    q = env.table.q_values(0.9)
    np.testing.assert_allclose(rewards + 0.9 * transitions @ q.max(axis=1), q)
    assert not hasattr(CrossingEnv(), "P")


def test_policy_iteration_and_q_learning_as_courses_write_them():
    env = gymnasium.make(env_id("tabular"))
    model, count, gamma = env.unwrapped.P, env.observation_space.n, 0.95

    def backup(state, action, values):
        return sum(p * (r + gamma * values[to]) for p, to, r, _ in model[state][action])

    policy, values, stable = np.zeros(count, int), np.zeros(count), False
    while not stable:
        for _ in range(40):
            values = np.array([backup(state, policy[state], values) for state in range(count)])
        better = np.array(
            [np.argmax([backup(state, a, values) for a in range(4)]) for state in range(count)]
        )
        stable, policy = (better == policy).all(), better

    q, rng = np.zeros((count, 4)), np.random.default_rng(0)
    for episode in range(3000):
        state, over = env.reset()[0], False
        while not over:
            explore = rng.random() < max(0.05, 1 - episode / 2000)
            action = rng.integers(4) if explore else q[state].argmax()
            after, reward, terminated, truncated, _ = env.step(action)
            q[state, action] += 0.5 * (reward + gamma * q[after].max() - q[state, action])
            state, over = after, terminated or truncated

    for choices in (policy, q.argmax(axis=1)):
        state, info = env.reset()
        for _ in range(info["par"]):
            state, _, _, _, info = env.step(choices[state])
        assert info["is_success"]


@pytest.mark.parametrize("name", ["easy", "hard"])
def test_the_best_return_without_slip(name):
    level = generate_level(name, 1)
    best, table = 2 - solve(level).par / (8 * level.goal_row), LevelTable(level)
    assert table.best_return() == pytest.approx(best) == table.values()[table.start_state]
    assert table.best_return(solve(level).par - 1) < 1


def test_memory_stays_bounded_however_many_levels_are_met(monkeypatch):
    monkeypatch.setattr(cache, "CACHE_BYTES", 2**20)
    envs, held = CrossingVectorEnv(50), []
    tracemalloc.start()
    for seed in range(0, 600, 50):
        envs.reset(seed=seed)
        envs.q_values()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[2] < 2 * 2**20  # Keeping those 450 tables would take over 20 MB.
