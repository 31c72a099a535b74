"""The page in a real browser, by real key and touch events, read as a player reads it."""

import re

import numpy as np
import pytest
from crossing_training.play.rounds import Round
from crossing_training.scoring.replays import replay_actions
from crossing_training.scoring.task import Task

from crossing_env import Action, CrossingEnv, solve
from crossing_env.views import THEMES
from crossing_env.views.picture import draw_scene
from tests.crossing_training.play.web.player import (
    FIRST_ROAD,
    PHONE,
    board_picture,
    has_touch,
    press,
    settle,
    stop_the_clock,
)
from tests.helpers import HOPELESS, example


def assert_same(seen, game):
    """The page shows the player, the traffic near it and the score sheet of the terminal's game."""
    result, totals = game.env.game.snapshot(), [*map(str, game.totals), ""]
    row, column = result.player.row, result.player.column
    assert seen["description"].startswith(f"You are on row {row}, column {column}.")
    lanes = re.findall(r"Row (\d+): \w+, vehicles at ([\d ]+)", seen["description"])
    shown = {(int(lane), int(at)) for lane, columns in lanes for at in columns.split()}
    assert shown == {(one.row, one.column) for one in result.traffic if abs(one.row - row) <= 1}
    assert seen["sheet"] == [[box.tally, box.mark, totals[at]] for at, box in enumerate(game.boxes)]


def script(game, rng):
    """A round, played in turn at par, carelessly, with help, and against the edge."""
    for level in range(game.length):
        style = level % 5
        while not game.box.ending:
            best = Action(int(game.env.optimal_actions().argmax()))
            if style == 3 and level < 5:
                yield "down"
            elif style == 0 or rng.random() < 0.6:
                yield best.direction if level % 2 else "wsad"[best]
            else:
                yield rng.choice(
                    ["h", "u", "z", "backspace", "r", "n"] if style == 2 else [*"wsad"]
                )
        yield from ("w", "h")
        if not game.is_over:
            yield ["return", "space", "n"][level % 3]


def test_a_scripted_round_equals_the_rule_model_move_for_move(open_game):
    options = {"preset": {"goal_row": 5, "railways": 1}, "max_steps": 16}
    page, game = open_game("medium", options=options, seed=3), Round(CrossingEnv(**options), 10, 3)
    for key in script(game, np.random.default_rng(0)):
        steps, values = game.env.steps_to_goal(), game.env.q_values()
        moved, seen = game.press(key), press(page, key)
        assert_same(seen, game)
        if moved and game.box.ending in ("", "won"):
            counts = [int(re.match(r"\d*", words)[0] or -1) for words, _ in seen["answers"]]
            assert counts == steps.tolist()
            assert [float(value) for _, value in seen["answers"]] == pytest.approx(values, abs=5e-4)
        if key == "h" and not game.box.ending:
            assert seen["message"] == game.message + "."
    assert f"The round is over: {game.totals[-1]} of 100" in seen["message"]
    page.click("#again")
    page.click("#clear")
    assert_same(press(page), Round(CrossingEnv(**options), 10, 3))
    marks = {box.mark for box in game.boxes}
    assert {"PAR", "X", "T"} < marks
    assert all(any(sign in mark for mark in marks) for sign in "+*")


def test_after_a_loss_it_shows_the_move_that_threw_the_game_away(open_game):
    # The step limit makes the blunder come well before the end.
    options, keys = {"max_steps": 5}, ["left", "down", "down", "up", "up"]
    page = open_game(FIRST_ROAD, options=options)
    replay = replay_actions(Task(FIRST_ROAD, options), 0, 0, [Action[key.upper()] for key in keys])
    assert (replay.ending, replay.deciding_move) == ("time-out", 2)
    story = f"Step {replay.deciding_move + 1} threw it away: down, where up was best."
    assert press(page, *keys)["message"].startswith(f"Out of steps. {story}")
    seen = press(page, "m")
    assert (seen["message"], seen["sheet"]) == (story, [["5/4", "T", "0"]])
    assert seen["description"].startswith("You are on row 0, column 1.")
    assert [words for words, _ in seen["answers"][:2]] == ["3 steps, best", "4 steps, too late"]
    assert press(page, "m", "up", "up", "up")["sheet"] == [["5/4", "+1*", "9"]]


@pytest.mark.filterwarnings(HOPELESS)
def test_values_come_before_the_move_and_count_as_help(open_game):
    page = open_game(options={"levels": [example("first_road"), example("no_way")]})
    assert press(page)["answers"] == [["?", "?"]] * 4
    outlooks = [words for words, _ in press(page, "v")["answers"]]
    assert outlooks[:3] == ["crash", "5 steps, edge", "4 steps, best"]
    assert press(page, "v", "left", "up", "up", "up")["sheet"] == [["4/4", "PAR*", "10"]]
    assert press(page, "n", "h")["message"] == "No crossing is left: undo or restart."
    assert "This level has no crossing" in press(page, "up", "up")["message"]


def test_by_touch_on_a_phone(open_game):
    page, game = open_game(FIRST_ROAD, device=PHONE), Round(CrossingEnv(levels=FIRST_ROAD), 1, 0)
    if not has_touch(page):
        pytest.skip("Playwright sends no touches to Firefox")
    touch, box = page.context.new_cdp_session(page), page.locator("#board").bounding_box()
    x, y, cell = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, box["height"] / 4

    def swipe(across, down):
        for kind, share in (("touchStart", [0]), ("touchMove", [0.5]), ("touchMove", [1])):
            points = [{"x": x + across * part, "y": y + down * part} for part in share]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def tap(name):
        page.get_by_role("button", name=name, exact=True).tap()

    for key, gesture in (
        ("right", lambda: tap("Right")),
        ("u", lambda: tap("Undo")),
        ("left", lambda: swipe(-60, 10)),
        ("down", lambda: swipe(5, 60)),
        ("right", lambda: page.touchscreen.tap(x + cell, y + 1.5 * cell)),
        ("r", lambda: tap("Restart")),
        ("left", lambda: tap("Left")),
        ("up", lambda: swipe(0, -60)),
        ("up", lambda: page.touchscreen.tap(x - cell, y - cell)),
        ("up", lambda: tap("Up")),
    ):
        game.press(key)
        gesture()
        assert_same(press(page), game)
    settle(page)
    tap("New round")
    tap("Clear them")
    assert press(page)["sheet"] == [["0/4", "", ""]]
    assert page.evaluate("[document.documentElement.scrollWidth, scrollY]") == [360, 0]
    for button in page.locator(".controls button:visible").all():
        place = button.bounding_box()
        assert min(place["width"], place["height"]) >= 44
        assert place["y"] + place["height"] <= 640


def test_buttons_work_by_keyboard_and_a_held_key_is_one_turn(open_game):
    page = open_game(options={"levels": [FIRST_ROAD] * 2})
    assert press(page, "Tab", "Tab", "return")["message"] == "Hint: go left."
    for _ in range(3):
        page.keyboard.down("ArrowLeft")
    page.keyboard.up("ArrowLeft")
    assert press(page, "Control+z", "Alt+w")["sheet"] == [["1/4", "", ""]]
    assert press(page, "up", "up", "W", "return")["sheet"][1] == ["0/4", "", ""]


def test_the_board_moves_and_comes_to_rest_on_the_picture_that_python_draws(open_game):
    level = example("level_crossing")
    page = open_game(options={"levels": level}, motion="no-preference")
    stop_the_clock(page)
    game = Round(CrossingEnv(levels=level), 1, 0)

    def error(progress):
        found = board_picture(page)
        drawn = draw_scene(game.scene(progress), THEMES["color"], found.width // level.width)
        difference = np.asarray(found, int) - np.asarray(drawn.crop((0, 0, *found.size)), int)
        return (np.abs(difference).max(axis=2) > 60).mean()

    for action in solve(level).plan[:3]:
        game.press(action.direction)
        press(page, action.direction)
        page.clock.run_for(100)
        assert error(0.5) < min(error(0), error(1))
        page.clock.run_for(200)
        assert error(1) < 0.005 < error(0)


def test_an_agent_plays_the_same_level_and_names_stay_text(open_game, tmp_path):
    name = "<img src=x onerror=alert(1)>$game &amp;<!--"
    (tmp_path / f"{name}.txt").write_text(FIRST_ROAD.read_text())
    (tmp_path / f"{name}.py").write_text("def rash(observation):\n    return 0\n")
    rash = f"{tmp_path / name}.py:rash"
    page = open_game(tmp_path / f"{name}.txt", policies=["oracle", rash])
    stop_the_clock(page)
    assert (page.title(), page.locator("main img").count()) == (f"Crossing: {name}", 0)
    before = press(page, "left")["description"]
    press(page, "p")
    page.clock.run_for(5000)
    assert press(page)["message"] == "oracle (privileged): Across in 4 steps, at par!"
    page.locator("#agents button").last.click()
    page.clock.run_for(5000)
    story = "Crash. Step 1 threw it away: up, where left was best."
    assert press(page)["message"] == f"{name}.py:rash: {story}"
    assert press(page, "Escape")["description"] == before
    assert press(page, "up", "up", "up")["sheet"] == [["4/4", "PAR*", "10"]]
