import gymnasium
import numpy as np
import pytest

from crossing_env import PRESETS, CrossingEnv, generate_level, solve
from crossing_env.generation.sources import generated_levels
from tests.helpers import env_id, plain_par


def solver_plan_wins(name, count, searched):
    env = gymnasium.make(env_id(name))
    for number in range(count):
        _, info = env.reset(options={"level": number})
        level = env.unwrapped.level
        solution = solve(level)
        assert level.goal_row < info["par"] == solution.par <= 4 * level.goal_row
        endings = [env.step(action)[2:] for action in solution.plan]
        assert [ended for ended, _, _ in endings] == [False] * (solution.par - 1) + [True]
        assert endings[-1][2]["is_success"]
        if number < searched:
            assert model_par(level) == solution.par


def model_par(level):
    """Par by a plain search. The traffic comes from the model, a turn at a time."""
    game, places = level.new_game(), {(0, level.start_column)}
    for turn in range(1, 4 * level.goal_row + 1):
        traffic = game.step("left" if game.player.position.column else "right").traffic
        hit = {(at.row, at.column) for at in traffic if at.row not in level.shelter_rows}
        moves = ((1, 0), (-1, 0), (0, 1), (0, -1))
        places = {(row + up, column + right) for row, column in places for up, right in moves}
        places = {at for at in places - hit if at[0] >= 0 and 0 <= at[1] < level.width}
        if any(row == level.goal_row for row, _ in places):
            return turn
    return None


@pytest.mark.parametrize("name", PRESETS)
def test_the_plan_wins_in_par_and_nothing_is_shorter(name):
    solver_plan_wins(name, 150, searched=150)
    level = generate_level(name, 0)
    assert plain_par(level, 4 * level.goal_row) == solve(level).par


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_the_plan_wins_in_par_on_ten_thousand_levels(name):
    solver_plan_wins(name, 10_000, searched=10_000)


@pytest.mark.parametrize(
    "changes",
    [
        {"width": 15, "goal_row": 31},
        {"width": 16},
        {"goal_row": 32},
        {"width": 60, "vehicles": [25, 30], "top_speed": 9},
        {"width": 3, "vehicles": 1, "top_speed": 7},
    ],
    ids=str,
)
def test_both_solvers_agree_with_the_model_at_the_edge_of_a_vector(changes):
    env = CrossingEnv(preset=changes)
    for number in range(25):
        _, info = env.reset(options={"level": number})
        assert info["par"] == model_par(env.level) > env.level.goal_row


@pytest.mark.parametrize("name", PRESETS)
def test_levels_are_what_the_preset_says(name):
    preset, roads = PRESETS[name], []
    made = [generate_level(name, number) for number in range(400)]
    for level in made:
        assert (level.width, level.goal_row) == (preset.width, preset.goal_row)
        assert [lane.row for lane in level.lanes] == list(range(1, level.goal_row))
        assert level.shelter_rows == ({level.goal_row // 2} if preset.shelter else set())
        rails = [lane for lane in level.lanes if lane.rail]
        assert len(rails) == preset.railways
        for lane in rails:
            assert lane.speeds in ((0, 0, 3, 3), (0, 0, -3, -3))
            assert len(lane.columns) == preset.train_length
            assert sum((at + 1) % level.width not in lane.columns for at in lane.columns) == 1
            assert lane.row not in level.shelter_rows
        roads += [lane for lane in level.lanes if not lane.rail]
    top, (fewest, most) = preset.top_speed, preset.vehicles
    assert {len(lane.columns) for lane in roads} == set(range(fewest, most + 1))
    assert {lane.speeds[0] for lane in roads} == set(range(-top, top + 1)) - {0}
    assert all(lane.speeds[0] * lane.speeds[-1] >= 0 for lane in roads)
    assert np.mean([len(lane.speeds) == 2 for lane in roads]) == pytest.approx(
        preset.alternating, abs=0.04
    )
    assert {level.start_column for level in made} == set(range(preset.width))


def contents(split, count, preset=PRESETS["easy"]):
    packed = generated_levels(preset, split).packed(0, count)
    parts = [packed.headers["start_column"], packed.lanes["vehicles"], packed.lanes["motion"]]
    return set(map(bytes, np.column_stack(parts)))


def test_the_splits_share_no_level():
    train, test = contents("train", 100_000), contents("test", 10_000)
    assert len(train) > 99_000
    assert not train & test
    assert not (train | test) & contents("validation", 10_000)


def test_the_splits_hold_across_presets_that_overlap():
    small = {"width": 5, "goal_row": 3, "vehicles": [1, 2], "top_speed": 1, "shelter": False}

    def made(split, **changes):
        return {generate_level(small | changes, number, split) for number in range(1500)}

    test = made("test", alternating=0)
    assert test & made("test", alternating=0.3)
    assert not test & made("train", alternating=0.3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"vehicles": 0}, "no winnable level"),
        ({"width": 60, "goal_row": 127, "vehicles": 59}, "no winnable level"),
        (
            {"width": 3, "goal_row": 2, "vehicles": 1, "top_speed": 1, "shelter": False},
            "too few distinct levels",
        ),
        ({"vehicles": [3, 9]}, "vehicles at width 9"),
        ({"vehicles": [5, 3]}, "vehicles"),
        ({"railways": 8}, "railways"),
        ({"railways": 1, "train_length": 9}, "train_length"),
        ({"alternating": float("nan")}, "alternating"),
        ({"width": 61}, "width"),
        ({"goal_row": 128}, "goal_row"),
        ({"widht": 9}, "did you mean 'width'"),
    ],
    ids=str,
)
def test_an_impossible_preset_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        CrossingEnv(preset=changes)


def test_a_mapping_overrides_the_ids_own_preset():
    env = gymnasium.make(env_id("hard"), preset={"width": 14})
    env.reset(seed=0)
    assert (env.unwrapped.level.width, env.unwrapped.level.goal_row) == (14, 13)


def test_classic_level_k_has_its_vehicle_in_column_k():
    for split in ("train", "test"):
        texts = [generate_level("classic", number, split).to_text() for number in range(5)]
        assert [text.splitlines()[2].index("X") for text in texts] == list(range(5))
