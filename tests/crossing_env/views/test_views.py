import copy
import io
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from PIL import Image

from crossing_env import CrossingEnv, CrossingVectorEnv, LevelTable, generate_level, solve
from crossing_env.views import THEMES, draw, draw_values
from crossing_env.views.ground import ground
from crossing_env.views.picture import draw_scene
from crossing_env.views.scene import Scene, row_kinds
from crossing_env.views.themes import rgb
from tests.helpers import HOPELESS, LEVELS, PRESETS, env_id, example, python
from tests.trajectories import require_same

COLOR = THEMES["color"]


def cells_that_differ(picture, bare, level, cell):
    """The cells whose middle is not bare ground, as (row, column)."""
    changed = (np.asarray(picture) != np.asarray(bare)).any(axis=2)[
        cell // 2 :: cell, cell // 2 :: cell
    ]
    return set(map(tuple, np.argwhere(changed[level.goal_row :: -1]).tolist()))


@pytest.mark.parametrize("name", PRESETS)
def test_text_picture_observation_and_model_agree_on_every_vehicle(name, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    text = CrossingEnv(preset=name, render_mode="ansi", obs_type="board", flatten=False)
    picture = CrossingEnv(preset=name, render_mode="rgb_array", obs_type="rgb")
    text.reset(seed=1), picture.reset(seed=1)
    level = text.level
    rows, bare = level.goal_row + 1, ground(tuple(row_kinds(level)), level.width, COLOR, 32)
    for action in solve(level).plan:
        planes, thumbnail = text.step(action)[0], picture.step(action)[0]
        result = text.game.snapshot()
        player = {(result.player.row, result.player.column)}
        vehicles = {(vehicle.row, vehicle.column) for vehicle in result.traffic}
        lines = text.render().splitlines()[rows - 1 :: -1]
        marks = {at: lines[at[0]][2 * at[1]] for at in np.ndindex(rows, level.width)}
        assert {at for at, mark in marks.items() if mark in "►◄■█><X#"} == vehicles - player
        assert {at for at, mark in marks.items() if mark == "@"} == player
        assert cells_that_differ(picture.render(), bare, level, 32) == vehicles | player
        dangerous = {at for at in vehicles if at[0] not in level.shelter_rows}
        assert set(map(tuple, np.argwhere(planes[2]).tolist())) == dangerous
        middles = {
            at: tuple(
                thumbnail[
                    int((rows - at[0] - 0.5) * 84 / rows), int((at[1] + 0.4) * 84 / level.width)
                ]
            )
            for at in marks
            if 0 < at[0] < level.goal_row
        }
        grounds = {rgb(color) for color in (COLOR.road, COLOR.ballast, COLOR.shelter)}
        assert {at for at, color in middles.items() if color not in grounds} == (
            vehicles | player
        ) & middles.keys()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
@pytest.mark.parametrize("make", [CrossingEnv, CrossingVectorEnv])
def test_rendering_changes_no_trajectory_and_spoils_no_copy(make, mode):
    action = 2 if make is CrossingEnv else [2]
    plain, drawn = make(slip=0.5, max_steps=99), make(slip=0.5, max_steps=99, render_mode=mode)
    for seed in range(4):
        require_same(plain.reset(seed=seed), drawn.reset(seed=seed), "reset")
        frame = drawn.render()
        frame = frame if make is CrossingEnv else frame[0]
        assert type(frame) is {"ansi": str, "rgb_array": np.ndarray, "human": type(None)}[mode]
        twins = [drawn, copy.deepcopy(drawn), pickle.loads(pickle.dumps(drawn))]
        expected = plain.step(action)
        for twin in twins:
            require_same(expected, twin.step(action), "step")
    drawn.close()
    drawn.close()


def test_without_pygame_human_draws_in_the_terminal_with_one_notice():
    code = """
import contextlib, io, os, sys, warnings
os.environ["DISPLAY"] = ":99"
sys.modules["pygame"] = None
import gymnasium
from gymnasium.utils.env_checker import check_env
warnings.simplefilter("error")
with contextlib.redirect_stderr(io.StringIO()) as notices:
    check_env(gymnasium.make("crossing_env:Crossing/Easy-v0", render_mode="human").unwrapped)
print(notices.getvalue().count("\\n"), "window extra" in notices.getvalue())
"""
    output = python(code)
    assert "turn 0" in output
    assert output.endswith("1 True\n")


def test_text_honours_no_color_and_falls_back_to_ascii(monkeypatch):
    env = CrossingEnv(levels=[example("level_crossing")], render_mode="ansi")
    env.reset()
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[" in env.render()
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert env.render().splitlines() == [
        "^ ^ ^ ^ ^ ^ ^",
        "> . . > . . .  +1",
        ". < < . . < .  -2 -1",
        "= = # # # # =  0 0 +3 +3",
        "> : : : > : :  +1 shelter",
        "< . < . < . .  -1",
        '" " " @ " " "',
        "turn 0   par 8",
    ]


def test_themes_are_data_that_a_user_can_add_to(tmp_path):
    def frame(theme):
        env = CrossingEnv(render_mode="rgb_array", theme=theme)
        env.reset(seed=0)
        return env.render()

    (tmp_path / "night.toml").write_text('road = "#010203"', encoding="utf-16")
    assert (frame(tmp_path / "night.toml") == frame({"road": "#010203"})).all()
    assert (frame({"road": "#010203"}) == (1, 2, 3)).all(axis=2).mean() > 0.2
    assert not np.ptp(frame("mono"), axis=2).any()
    assert frame("low-contrast").std() < frame("color").std() / 2
    for bad in ({"road": "black"}, {"raod": "#000000"}, {"vehicles": []}, "gone.toml"):
        with pytest.raises(ValueError, match=r"theme|cannot be read"):
            frame(bad)


@pytest.mark.filterwarnings(HOPELESS)
def test_frames_keep_one_size_over_levels_of_several():
    env = CrossingEnv(levels=LEVELS, render_mode="rgb_array", level_order="sequential")
    assert {(env.reset(), env.render().shape)[1] for _ in range(5)} == {(8 * 32, 7 * 32, 3)}


def test_a_level_shows_itself_in_jupyter():
    assert Image.open(io.BytesIO(example("no_way")._repr_png_())).size == (128, 128)


def test_a_crash_is_visible():
    game = example("first_road").new_game()
    crash = np.asarray(draw(example("first_road"), game.step("up")))[64:96, 64:96]
    assert (crash == rgb(COLOR.bad)).all(axis=2).mean() > 0.1


def test_overlays_mark_the_right_cells():
    level = example("first_road")

    def changed(name):
        difference = np.asarray(draw(level, overlays=[name], view_radius=1)) != np.asarray(
            draw(level)
        )
        shares = difference.any(axis=2)[:128].reshape(4, 32, 5, 32).mean(axis=(1, 3))[::-1]
        return set(map(tuple, np.argwhere(shares > (0.5 if name == "view" else 0.08)).tolist()))

    assert changed("next") == {(1, 2)}
    assert changed("values") == {(1, 2), (0, 1), (0, 3)}
    assert changed("path") - {(0, 2)} == {(0, 1), (1, 1), (2, 1), (3, 1)}
    assert set(np.ndindex(4, 5)) - changed("view") == {
        (row, at) for row in (0, 1) for at in (1, 2, 3)
    }
    with pytest.raises(ValueError, match="unknown overlay"):
        draw(level, overlays=["sight"])


def test_tables_are_drawn_over_their_board():
    level = generate_level("tabular", 0)
    q = LevelTable(level, "sparse").q_values(0.9)
    pictures = [draw_values(level, table) for table in (q, q.max(axis=1), q.argmax(axis=1), q / 2)]
    assert len({picture.tobytes() for picture in [*pictures, draw_values(level, q, turn=1)]}) == 5
    with pytest.raises(ValueError, match="shape"):
        draw_values(level, q[1:])


def test_movement_is_eased_between_turns():
    level = example("first_road")
    game = level.new_game()
    before, after = game.snapshot(), game.step("left")

    def car_middle(progress):
        road = np.asarray(draw_scene(Scene(level, after, 4, before, progress), COLOR, 32))[64:90]
        return np.argwhere((road == rgb(COLOR.vehicles[0])).all(axis=2))[:, 1].mean()

    assert [car_middle(share) - car_middle(0) for share in (0.5, 1)] == pytest.approx(
        [16, 32], abs=1
    )


def test_record_video_makes_a_file_that_decodes(tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.wrappers.RecordVideo(
        gymnasium.make(env_id("easy"), render_mode="rgb_array"), str(tmp_path / "v")
    )
    env.reset(seed=0)
    first, plan = env.unwrapped.render(), solve(env.unwrapped.level).plan
    for action in plan:
        env.step(action)
    env.close()
    with VideoFileClip(next(tmp_path.rglob("*.mp4"))) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) == len(plan) + 1
    assert np.abs(frames[0].astype(int) - first).mean() < 10


def resident_bytes():
    import psutil

    return psutil.Process().memory_info().rss


def test_memory_stays_flat_over_two_hundred_rendered_episodes():
    env, held = gymnasium.make(env_id("hard"), render_mode="rgb_array_list"), []
    for episode in range(200):
        env.reset(seed=episode)
        while not any(env.step(0)[2:4]):
            pass
        assert len(env.render()) > 1
        held.append(resident_bytes())
    assert held[-1] - held[50] < 15 * 2**20  # One frame is 0.6 MB, and there are over 400.


@pytest.mark.slow
def test_memory_stays_flat_over_two_hundred_recorded_videos(tmp_path):
    env = gymnasium.make(env_id("medium"), render_mode="rgb_array")
    env, held = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "v"), lambda _: True), []
    for episode in range(200):
        env.reset(seed=episode)
        while not any(env.step(0)[2:4]):
            pass
        held.append(resident_bytes())
    env.close()
    assert len(list(tmp_path.rglob("*.mp4"))) == 200
    assert held[-1] - held[50] < 15 * 2**20


@pytest.mark.parametrize(("first", "later"), [("easy", "expert"), ("hard", "easy")])
def test_frames_keep_their_size_through_a_curriculum(first, later):
    for kind in (CrossingEnv, CrossingVectorEnv):
        env = kind(preset=first, render_mode="rgb_array")
        env.reset(seed=0)
        before = env.render()
        env.set_levels(preset=later)
        require_same(before, env.render(), "the episode in play must not change")
        env.reset()
        assert np.shape(env.render()) == np.shape(before)
