import json
from dataclasses import astuple

import gymnasium
import numpy as np
import pytest
from hypothesis import given

from crossing_env import (
    CrossingEnv,
    LaneSpec,
    Level,
    LevelTable,
    exact_outcome,
    generate_level,
    solve,
)
from tests.helpers import HOPELESS, LEVELS, env_id, example, levels, plain_par

pytestmark = pytest.mark.filterwarnings(HOPELESS)
ANSWERS = json.loads((LEVELS / "answers.json").read_text())
CLASSIC = (0.303425381, 0.627448414, 0.069126205)


def uniform(observations):
    return np.full((len(observations), 4), 0.25)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_recorded_answers(name):
    level, answer = example(name), ANSWERS[name]
    solution = solve(level)
    assert solution.par == answer["par"]
    assert (solution.plan is None) == (answer["par"] is None)
    chances = tuple(answer["random_policy"][ending] for ending in ("win", "crash", "timeout"))
    assert astuple(exact_outcome(level, uniform))[:3] == pytest.approx(chances, abs=1e-9)


def test_classic_exactly():
    outcomes = [exact_outcome(generate_level("classic", number), uniform) for number in range(5)]
    assert np.mean([astuple(one)[:3] for one in outcomes], axis=0) == pytest.approx(
        CLASSIC, abs=1e-9
    )


def test_a_million_random_classic_games():
    # Each environment plays a fixed number of games, so short games are not favoured.
    envs, rng = gymnasium.make_vec(env_id("classic"), 2000), np.random.default_rng(0)
    envs.reset(seed=0)
    played, counts = np.zeros(2000, int), np.zeros(3)
    while played.min() < 500:
        _, _, terminated, truncated, info = envs.step(rng.integers(4, size=2000))
        endings = np.array([info["is_success"], terminated & ~info["is_success"], truncated])
        counts += (endings & (played < 500)).sum(axis=1)
        played += terminated | truncated
    errors = np.sqrt(np.multiply(CLASSIC, np.subtract(1, CLASSIC)) / 1e6)
    assert counts.sum() == 1_000_000
    assert (abs(counts / 1e6 - CLASSIC) < 4 * errors).all()


@given(levels(widths=(2, 5), goal_rows=(1, 4), most_speeds=2))
def test_par_equals_a_plain_search_and_the_table(level):
    table, par = LevelTable(level), solve(level).par
    won = np.flatnonzero(table.reachable.reshape(level.state_shape)[:, -1])
    assert (par is None) == (len(won) == 0)
    assert par == plain_par(level, par or 30)


def test_a_crossing_that_needs_a_long_wait_or_never_comes():
    def gate(row, turns):  # Its gap is over column 0 for just one turn in `turns`.
        return LaneSpec(row, (0, 1, 3), (1, -1) + (0,) * (turns - 2))

    waits = Level(4, 6, 0, [gate(1, 7), gate(3, 11), gate(5, 9)], {2, 4})
    assert solve(waits).par == plain_par(waits, 200)
    cycles = [LaneSpec(row, (), (1,) + (0,) * row) for row in range(2, 12)]
    walled = Level(60, 13, 0, [LaneSpec(1, tuple(range(60)), (0,)), *cycles])
    assert walled.period == 1_663_200
    assert solve(walled).par is None


def test_optimal_actions_are_the_moves_on_a_shortest_crossing():
    env = CrossingEnv(levels=[example("step_back")], rewards={"win": -5})
    env.reset()
    table = LevelTable(env.level, rewards={"step": -1, "win": 1000, "progress": 0})
    values, start = table.q_values(), env.get_state()
    for index in np.flatnonzero(table.reachable):
        env.set_state(type(start)(env.level, 0, 10, *table.decode(index), 0))
        steps = np.where(values[index] > 0, 1000 - values[index], -1)
        assert env.steps_to_goal().tolist() == steps.tolist()
        assert (
            env.optimal_actions().tolist()
            == ((steps > 0) & (values[index] == values[index].max())).tolist()
        )


def test_exact_evaluation_matches_real_play_of_a_policy_that_looks():
    def wary(observations, action_masks):
        weights = np.ones((len(observations), 4)) * action_masks
        weights[:, 0] *= np.where(observations[:, 2, 2, 1], 0.1, 8)
        return weights / weights.sum(axis=1, keepdims=True)

    options = {
        "view_radius": 1,
        "flatten": False,
        "slip": 0.1,
        "max_steps": 12,
        "rewards": {"crash": -1},
    }
    level, count, rng = example("level_crossing"), 40_000, np.random.default_rng(0)
    envs = gymnasium.make_vec(env_id("easy"), count, levels=[level], **options)
    observations, _ = envs.reset(seed=0)
    playing, totals = np.ones(count, bool), np.zeros((4, count))
    while playing.any():
        chances = wary(observations, envs.action_masks()).cumsum(axis=1)
        actions = (rng.random((count, 1)) > chances[:, :3]).sum(axis=1)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        won = info["is_success"]
        totals += np.array([won, terminated & ~won, truncated, rewards]) * playing
        playing &= ~(terminated | truncated)
    exact = astuple(exact_outcome(level, wary, **options))
    assert min(exact[:3]) > 0.01
    assert (abs(totals.mean(axis=1) - exact) < 4 * totals.std(axis=1) / count**0.5).all()


@pytest.mark.parametrize("obs_type", ["local", "board", "state", "rgb"])
def test_exact_evaluation_shows_the_policy_real_observations(obs_type):
    env = CrossingEnv(levels=[example("first_road")], obs_type=obs_type)
    shown = []

    def watcher(observations):
        shown.extend(np.asarray(one).tobytes() for one in observations)
        return uniform(observations)

    exact_outcome(example("first_road"), watcher, obs_type=obs_type)
    for observation in (env.reset()[0], env.step(2)[0], env.step(0)[0]):
        assert np.asarray(observation).tobytes() in shown


@pytest.mark.parametrize("answer", [[0.5] * 4, [2, -1, 0, 0], [float("nan")] * 4, [0.5, 0.5]])
def test_bad_probabilities_are_refused(answer):
    with pytest.raises(ValueError, match="probabilities"):
        exact_outcome(example("first_road"), lambda observations: [answer] * len(observations))


def test_a_policy_of_one_observation_is_told_that_it_got_a_batch():
    def one_at_a_time(observation):
        return [1, 0, 0, 0] if observation[0] else [0, 0, 1, 0]

    with pytest.raises(ValueError, match=r"a batch of observations, of shape \(\d+, 245\)"):
        exact_outcome(example("first_road"), one_at_a_time)
