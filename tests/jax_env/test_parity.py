"""The JAX environment against the single one, whose every step is the rule model's."""

from collections import Counter

import gymnasium
import jax
import numpy as np
import pytest

from crossing_env import LaneSpec, Level, LevelTable, jax_env
from tests.helpers import HOPELESS, LEVELS, env_id, example, mixed_actions

WIDE = Level(60, 3, 59, [LaneSpec(1, range(0, 60, 3), (7, -2)), LaneSpec(2, (31, 32, 59), (-1,))])
SLOW_TO_REPEAT = Level(
    5, 4, 0, [LaneSpec(1, (1, 2), (1, 0, 2)), LaneSpec(3, (0, 4), (-1, 0, 0, 2, -2, 1, 1))], {2}
)
ODD_REWARDS = {"crash": -1.5, "step": -0.1, "win": 3, "progress": 0.5}
CASES = {
    "easy": ("easy", {"num_levels": 30}),
    "medium board": ("medium", {"num_levels": 30, "obs_type": "board", "split": "test"}),
    "hard planes": ("hard", {"num_levels": 9, "start_level": 2**31 - 10, "flatten": False}),
    "expert": ("expert", {"num_levels": 9, "view_radius": 9, "lookahead": 7, "rewards": "sparse"}),
    "classic": ("classic", {"view_radius": 0, "lookahead": 0, "max_steps": 3, "dtype": "int8"}),
    "a folder of mixed sizes": ("medium", {"levels": LEVELS, "rewards": ODD_REWARDS}),
    "wide": ("easy", {"levels": [WIDE, SLOW_TO_REPEAT], "lookahead": 30, "max_steps": 60}),
    "long cycles": ("easy", {"levels": SLOW_TO_REPEAT, "obs_type": "board", "flatten": False}),
}
COUNT, STEPS = 6, 200
INFO = ("level", "par", "turn", "rejected", "is_success")


def on_the_model(single, action, next_level):
    """A step as gymnax reports it: with a reset, to the level that JAX drew, after an ending."""
    final, reward, terminated, truncated, info = single.step(action)
    seen = single.reset(options={"level": next_level})[0] if terminated or truncated else final
    return seen, final, reward, terminated, truncated, *map(info.get, INFO)


@pytest.mark.filterwarnings(HOPELESS)
@pytest.mark.parametrize("case", CASES)
def test_a_batch_equals_the_model_step_for_step(case):
    name, options = CASES[case]
    env, params = jax_env.make(name, **options)
    singles = [gymnasium.make(env_id(name), **options).unwrapped for _ in range(COUNT)]
    rng, played = np.random.default_rng(0), []
    keys = rng.integers(2**32, size=(STEPS + 1, COUNT, 2), dtype=np.uint32)

    @jax.jit
    def step(state, inputs):
        seen, state, *outcome, info = jax.vmap(env.step)(inputs[0], state, inputs[1])
        return state, (seen, info["final_observation"], *outcome, *map(info.get, INFO))

    first, start = jax.device_get(jax.vmap(env.reset)(keys[-1]))
    for single, level, seen in zip(singles, start.level, first, strict=True):
        np.testing.assert_array_equal(seen, single.reset(options={"level": level})[0])
    state = start
    for number in range(STEPS):
        actions = mixed_actions(np.array([one.optimal_actions() for one in singles]), rng, number)
        state, found = jax.device_get(step(state, (keys[number], actions)))
        expected = zip(*map(on_the_model, singles, actions, state.level), strict=True)
        for values, wanted in zip(found, expected, strict=True):
            assert np.abs(np.subtract(values, wanted, dtype=float)).max() < 1e-6
        played.append((actions, *found))
    actions, *found = map(np.array, zip(*played, strict=True))
    seen, _, _, terminated, truncated, _, _, _, rejected, won = found
    space = env.observation_space(params)
    assert (seen.shape[2:], seen.dtype) == (space.shape, space.dtype)
    assert all(kind.any() for kind in (won, terminated & ~won, truncated, rejected))
    if case in ("medium board", "a folder of mixed sizes"):  # Each scan is one more compilation.
        _, scanned = jax.lax.scan(step, start, (keys[:-1], actions))
        jax.tree.map(np.testing.assert_array_equal, list(scanned), found)


def test_every_turn_of_a_long_period_shows_the_models_traffic():
    env, params = jax_env.make("easy", levels=SLOW_TO_REPEAT, obs_type="board")
    single = gymnasium.make(env_id("easy"), levels=SLOW_TO_REPEAT, obs_type="board", max_steps=999)
    single.reset(seed=0)
    state = env.reset(jax.random.key(0))[1]
    params = params.replace(max_steps_in_episode=999)
    assert params.pool.timetable.shape[1] > 5
    for turn in range(2 * SLOW_TO_REPEAT.period + 3):
        seen, state, *_ = env.step(jax.random.key(0), state, 3 - turn % 2, params)
        np.testing.assert_array_equal(seen, single.step(3 - turn % 2)[0])


def test_with_slip_the_endings_have_their_exact_chances():
    slip = 0.3
    level, games, policy = example("level_crossing"), 20_000, np.array([0.7, 0.0, 0.2, 0.1])
    env, _ = jax_env.make("easy", levels=level, slip=slip, max_steps=12)

    def game(key):
        def step(state, key):
            choosing, stepping = jax.random.split(key)
            action = jax.random.choice(choosing, 4, p=policy)
            _, state, reward, terminated, truncated, info = env.step(stepping, state, action)
            return state, (reward, terminated | truncated, truncated, info["is_success"])

        start = env.reset(key)[1]
        _, (rewards, over, truncated, won) = jax.lax.scan(step, start, jax.random.split(key, 12))
        last = over.argmax()
        return won[last], truncated[last], rewards.cumsum()[last]

    played = jax.jit(lambda key: jax.vmap(game)(jax.random.split(key, games)))
    won, late, returns = jax.device_get(played(jax.random.key(0)))
    exact = LevelTable(level, slip=slip).outcome(policy, max_steps=12)
    for found, chance in ((won, exact.win), (late, exact.timeout)):
        assert abs(found.mean() - chance) <= 4 * (chance * (1 - chance) / games) ** 0.5
    assert abs(returns.mean() - exact.expected_return) <= 4 * returns.std() / games**0.5


@pytest.mark.filterwarnings(HOPELESS)
def test_a_slip_goes_each_way_alike_and_whatever_level_comes_next():
    env, params = jax_env.make("easy", levels=[Level(3, 2, 1)] * 4, max_steps=1)
    keys, start = jax.random.split(jax.random.key(0), 40_000), env.reset(jax.random.key(0))[1]
    step = jax.jit(jax.vmap(lambda key: env.step(key, start, 0, params.replace(slip=0.4))))
    _, after, *_, info = step(keys)
    views = map(bytes, np.asarray(info["final_observation"], np.int8))
    counts = Counter(zip(views, after.level.tolist(), strict=True))
    shares = np.sort(list(counts.values())) / len(keys)
    assert shares == pytest.approx([0.1 / 4] * 12 + [0.7 / 4] * 4, rel=0.12)
