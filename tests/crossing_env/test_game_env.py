"""A user's own game, rewards and observations."""

import copy
import pickle
import re
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import CrossingEnv, CrossingVectorEnv, GameEnv, LaneSpec, Level, generate_level
from crossing_env.model import Game, Lane, Player, Position, Vehicle
from crossing_env.rewards import Rewards
from tests.helpers import HOPELESS, PRESETS, ROOT, example, levels, python

UP, DOWN, LEFT, RIGHT = range(4)
ROAD = example("first_road")
PLACE = gymnasium.spaces.Box(0, 4, (2,), np.float32)


class Dice:
    def __init__(self, rng):
        self.rng = rng

    def distance_for(self, turn):
        return int(self.rng.integers(3))


class Faulty:
    def distance_for(self, turn):
        return int("fast")


def game_with(policy, rng):
    lanes = [Lane(row, 5, [Vehicle(Position(row, 0))], policy(rng)) for row in (3, 1)]
    return Game(Player("you", Position(0, 2), width=5, goal_row=4), lanes, goal_row=4)


random_game = partial(game_with, Dice)


def place(result, game):
    return np.float32([result.player.row, result.player.column])


def made(**options):
    spec = EnvSpec("Mine-v0", "crossing_env:GameEnv", kwargs={"make_game": random_game})
    return gymnasium.make(spec, **options)


def played(env, actions=(LEFT, RIGHT, UP) * 12, watch=lambda: None):
    outputs = []
    for action in actions:
        observation, *rest, _ = env.step(action)
        outputs.append((observation.tolist(), *rest))
        watch()
        if rest[1] or rest[2]:
            env.reset()
    return outputs


PLANES = st.fixed_dictionaries(
    {},
    optional={
        "view_radius": st.integers(0, 9),
        "lookahead": st.integers(0, 5),
        "flatten": st.booleans(),
        "dtype": st.sampled_from(["int8", "float32"]),
        "max_steps": st.integers(1, 9),
    },
)


@pytest.mark.filterwarnings(HOPELESS)
@pytest.mark.parametrize("source", [*PRESETS, "written"])
@given(data=st.data(), options=PLANES, rng=st.randoms(use_true_random=False))
def test_on_a_level_it_equals_crossing_env(source, data, options, rng):
    generated = st.integers(0, 2**62).map(partial(generate_level, source))
    level = data.draw(levels() if source == "written" else generated)
    ours, mine = (
        CrossingEnv(levels=level, **options),
        GameEnv(lambda _: level.new_game(), **options),
    )
    assert ours.observation_space == mine.observation_space
    outputs, care = [env.reset() for env in (ours, mine)], rng.choice([0, 0.8, 1])
    while True:
        (expected, *rest, info), (observation, *own_rest, own_info) = outputs
        np.testing.assert_array_equal(observation, expected, strict=True)
        np.testing.assert_equal(own_info, {name: info[name] for name in own_info})
        assert own_rest == rest
        if any(rest[1:]):
            break
        action = ours.optimal_actions().argmax() if rng.random() < care else rng.randrange(4)
        outputs = [env.step(action) for env in (ours, mine)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        mine.step(UP)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"observe": place, "observation_space": PLACE}])
def test_both_checkers_are_silent(options):
    check_env(made(**options).unwrapped)
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(made(**options))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_its_original(clone):
    env = made(render_mode="ansi")
    env.reset(seed=3)
    env.step(LEFT)
    env.render()
    twin = clone(env)
    assert played(twin) == played(env)


def test_neither_the_forecast_nor_rendering_changes_play():
    outcomes = []
    for options in ({"lookahead": 0}, {"render_mode": "rgb_array"}, {"render_mode": "ansi"}):
        env = GameEnv(random_game, **options)
        env.reset(seed=0)
        steps = played(env, watch=env.render if env.render_mode else lambda: None)
        outcomes.append([step[1:] for step in steps])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_the_forecast_of_random_traffic_comes_true():
    env = GameEnv(random_game, flatten=False, view_radius=5)
    forecast = env.reset(seed=1)[0][3]
    env.step(LEFT)
    np.testing.assert_array_equal(env.step(RIGHT)[0][1], forecast)


def test_the_picture_shows_the_game(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    mine = GameEnv(lambda _: ROAD.new_game(), render_mode="ansi")
    ours = CrossingEnv(levels=ROAD, render_mode="ansi")
    for env in (mine, ours):
        env.reset()
        played(env, [LEFT, DOWN])
    assert mine.render().splitlines()[:-1] == ours.render().splitlines()[:-1]


def test_own_rewards_and_observations():
    def sideways(before, after):
        return np.int64(after.player.column - before.player.column)

    env = GameEnv(random_game, observe=place, observation_space=PLACE, reward=sideways, max_steps=3)
    env.reset()
    assert played(env, [LEFT, DOWN, RIGHT]) == [
        ([0, 1], -1.0, False, False),
        ([0, 1], 0.0, False, False),
        ([0, 2], 1.0, False, True),
    ]


@pytest.mark.parametrize(("limit", "steps"), [(None, 32), (5, 5), (100, 100)])
def test_max_episode_steps_sets_the_limit(limit, steps):
    env = made(max_episode_steps=limit, lookahead=0).spec.make()
    env.reset()
    assert [step[3] for step in played(env, [DOWN] * steps)] == [False] * (steps - 1) + [True]


@pytest.mark.parametrize("action", [UP, LEFT])
def test_a_mistake_in_a_speed_policy_is_not_a_rejected_move(action):
    env = GameEnv(partial(game_with, lambda _: Faulty()), lookahead=0)
    env.reset()
    assert env.step(DOWN)[4]["rejected"]
    with pytest.raises(ValueError, match="fast"):
        env.step(action)


def closing_over(rng):
    class Hidden:
        def distance_for(self, turn):
            return int(rng.integers(3))

    return Hidden()


SHARED = ROAD.new_game()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"make_game": SHARED}, "must be a function"),
        ({"make_game": lambda _: ROAD}, "must return a Game"),
        ({"make_game": lambda _: SHARED}, "used game"),
        ({"make_game": lambda _: ROAD.game_at(1, 0, 0)}, "used game"),
        ({"make_game": lambda _: Game(ROAD.new_game().player, SHARED.lanes, goal_row=9)}, "used"),
        ({"make_game": partial(game_with, closing_over)}, "attribute"),
        ({"observe": place}, "together"),
        ({"observation_space": PLACE}, "together"),
        ({"observe": place, "observation_space": PLACE, "lookahead": 0}, "lookahead cannot"),
        ({"observe": lambda *_: np.zeros(2), "observation_space": PLACE}, "float64.*outside"),
        ({"reward": lambda *_: None}, "reward must be a number"),
        ({"reward": lambda *_: np.nan}, "finite"),
        ({"reward": "sparse"}, "must be a function"),
        ({"slip": 0.1}, "unexpected keyword argument 'slip'"),
        ({"obs_type": "board"}, "obs_type"),
        ({"max_steps": 0}, "max_steps"),
        ({"render_mode": "video"}, "render_mode"),
    ],
)
def test_a_bad_part_gets_a_clear_error(options, cause):
    def use():
        env = GameEnv(**{"make_game": random_game, **options})
        env.reset()
        env.reset()
        env.step(LEFT)

    with pytest.raises(ValueError, match=cause):
        use()


class Generous(Rewards):
    def for_step(self, goal_row, row_change, status):
        return 42


class Special(Level):
    pass


@pytest.mark.parametrize("make", [CrossingEnv, CrossingVectorEnv])
@pytest.mark.parametrize(
    "use",
    [
        lambda make: make(ROAD.new_game()) if make is CrossingEnv else make(game=ROAD.new_game()),
        lambda make: make(levels=ROAD.new_game()),
        lambda make: make(levels=[random_game]),
        lambda make: make(rewards=lambda *_: 1),
        lambda make: make(obs_type=place),
        lambda make: make(rewards=Generous()),
        lambda make: make(levels=Special(3, 2, 0)),
        lambda make: make().reset(options={"level": Special(3, 2, 0)}),
        lambda make: make(levels=ROAD).replace_level(0, Special(3, 2, 0)),
        lambda make: LaneSpec(1, [0], Faulty()),
    ],
)
def test_what_only_game_env_can_play_is_refused_with_its_name(make, use):
    with pytest.raises(ValueError, match="GameEnv"):
        use(make)


def test_the_tutorial_shows_the_example_file():
    code = (ROOT / "examples" / "own_game.py").read_text().split('"""\n\n', 1)[1]
    assert code in (ROOT / "docs" / "tutorial-own-game.md").read_text()


@pytest.mark.slow
def test_the_tutorials_agents_win_far_more_often_than_random_play(tmp_path):
    page = (ROOT / "docs" / "tutorial-own-game.md").read_text()
    game, ppo, _ = re.findall("^```python\n(.*?)^```", page, re.S | re.M)
    (tmp_path / "mine.py").write_text(game)
    comparison = """
from crossing_training import train
policies = {"ppo": model, "pqn": train("mine:Rush-v0", algo="pqn", out="run"), "random": "random"}
print(*(evaluate(agent, "Rush-v0", episodes=200).results[0].figures["win_rate"]
        for agent in policies.values()))
"""
    last_line = python(f"import mine\n{ppo}{comparison}", cwd=tmp_path).splitlines()[-1]
    ppo_wins, pqn_wins, random_wins = map(float, last_line.split())
    assert min(ppo_wins, pqn_wins) > 0.3 > 0.02 > random_wins
