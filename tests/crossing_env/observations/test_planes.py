import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossing_env import CrossingEnv, CrossingVectorEnv, LaneSpec, Level, LevelTable, State
from tests.helpers import HOPELESS, env_id, example, levels

pytestmark = pytest.mark.filterwarnings(HOPELESS)


def traffic_plane(level, turn):
    plane = np.zeros(level.state_shape[1:], np.int8)
    for vehicle in level.game_at(turn, 0, 0).snapshot().traffic:
        plane[vehicle.row, vehicle.column] = vehicle.row not in level.shelter_rows
    return plane


def expected(level, place, obs_type, view_radius, lookahead):
    """The planes, cell by cell, from the model's own traffic."""
    turn, row, column = place
    traffic = np.array([traffic_plane(level, turn + ahead) for ahead in range(lookahead + 1)])
    if obs_type == "board":
        first = np.zeros((2, *traffic.shape[1:]), np.int8)
        first[0, row, column] = first[1, list(level.shelter_rows)] = 1
        return np.concatenate([first, traffic])
    off_board = np.pad(0 * traffic[0], view_radius, constant_values=1)
    planes = np.array([off_board, *(np.pad(plane, view_radius) for plane in traffic)])
    side = 2 * view_radius + 1
    return planes[:, row : row + side, column : column + side]


def both_observe(level, place, **options):
    state = State(level, 0, 0, *place, steps=0)
    single = CrossingEnv(levels=[level], flatten=False, **options)
    batch = CrossingVectorEnv(2, levels=[level], flatten=False, **options)
    for observation in (single.set_state(state), *batch.set_state(state)):
        assert observation in single.observation_space
        np.testing.assert_array_equal(observation, expected(level, place, **options))


@given(levels(widths=(2, 20), goal_rows=(1, 9), most_speeds=5), st.data())
def test_planes_hold_what_the_model_says(level, data):
    bounds = (2000, level.goal_row, level.width - 1)
    place = data.draw(st.tuples(*(st.integers(0, most) for most in bounds)))
    sizes = {"view_radius": data.draw(st.integers(0, 6)), "lookahead": data.draw(st.integers(0, 6))}
    both_observe(level, place, obs_type="local", view_radius=3, lookahead=3)
    both_observe(level, place, obs_type="local", **sizes)
    both_observe(level, place, obs_type="board", **sizes)


@pytest.mark.parametrize("width", [15, 16, 60])
@pytest.mark.parametrize("turn", [0, 717, 719, 720, 10**12])
def test_the_corners(width, turn):
    speeds = (1, -2, 3, 0, 59, 7, -11, 0, 0, 4, 9, 1)
    lanes = [LaneSpec(row, (0, row % width, width - 1), speeds[row % 3 :]) for row in range(1, 127)]
    level = Level(width, 127, 0, lanes, {64})
    for row, column in ((0, 0), (63, width // 2), (127, width - 1)):
        both_observe(level, (turn, row, column), obs_type="local", view_radius=3, lookahead=3)
    both_observe(level, (turn, 63, width - 1), obs_type="local", view_radius=31, lookahead=31)
    both_observe(level, (turn, 5, 0), obs_type="board", view_radius=31, lookahead=31)


def test_default_shapes():
    def space(name, **options):
        return gymnasium.make(env_id(name), **options).observation_space

    assert space("expert") == space("easy") == gymnasium.spaces.Box(0, 1, (245,), np.float32)
    assert space("medium", flatten=False, dtype="int8") == gymnasium.spaces.MultiBinary((5, 7, 7))
    assert space("medium", obs_type="board", flatten=False).shape == (7, 10, 9)
    assert space("classic", obs_type="board", flatten=False).shape == (4, 4, 5)
    long_cycles = Level(5, 3, 0, [LaneSpec(1, (0,), (1,) * 11), LaneSpec(2, (0,), (1,) * 12)])
    assert space("easy", obs_type="board", flatten=False, levels=[long_cycles]).shape[0] == 25
    assert space("tabular") == gymnasium.spaces.Discrete(300)


def outcomes_by_observation(own_levels, **options):
    """What follows each observation and action, over every live state of the levels."""
    env, found = CrossingEnv(levels=own_levels, obs_type="board", max_steps=99, **options), {}
    for level in own_levels:
        table = LevelTable(level)
        for index in np.flatnonzero(~table.terminal):
            for action in range(4):
                seen = env.set_state(State(level, 0, 0, *table.decode(index), steps=0))
                after, reward, terminated, _, _ = env.step(action)
                found.setdefault((seen.tobytes(), action), set()).add(
                    (after.tobytes(), reward, terminated)
                )
    return found.values()


def test_board_is_markov_and_would_not_be_with_less_lookahead():
    cycles = [(1,), (1, 1, 2), (1, 2), (1, 1, 1, 0), (0, 0, 3, 3), (0,)]
    own = [Level(5, 2, 0, [LaneSpec(1, (0, 2), speeds)]) for speeds in cycles]
    assert all(len(outcomes) == 1 for outcomes in outcomes_by_observation(own))
    assert any(len(outcomes) > 1 for outcomes in outcomes_by_observation(own, lookahead=2))


def test_board_is_markov_for_every_cycle_that_a_preset_can_draw():
    from crossing_env.kernels.generator import motion_speeds

    own = [Level(7, 2, 0, [LaneSpec(1, (0, 1), speeds)]) for speeds in motion_speeds(3)]
    assert all(len(outcomes) == 1 for outcomes in outcomes_by_observation(own, lookahead=4))


def test_the_state_number_follows_its_formula():
    env = CrossingEnv(levels=[example("step_back")], obs_type="state")
    assert (
        env.set_state(State(example("step_back"), 0, 10, 13, 0, 4, 13)) == (13 % 5 * 6 + 0) * 5 + 4
    )


def test_a_table_too_large_is_refused():
    lanes = [LaneSpec(row, (0,), (1,) + (0,) * row) for row in range(1, 12)]
    with pytest.raises(ValueError, match="5,000,000 at most"):
        CrossingEnv(levels=[Level(7, 12, 0, lanes)], obs_type="state")
