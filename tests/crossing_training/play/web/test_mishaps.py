"""A stray key or a hurried tap loses nothing, and the page's words mislead nobody."""

import itertools
import re
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from crossing_training.play.web.export import write_game

from crossing_env import Level
from tests.crossing_training.play.web.player import (
    AT_PAR,
    FIRST_ROAD,
    PHONE,
    board_picture,
    middle,
    press,
    settle,
    stop_the_clock,
    tap,
)

TWO_LEVELS = {"levels": [FIRST_ROAD] * 2}
WON = ["4/4", "PAR", "10"]


@pytest.mark.parametrize("moves", [AT_PAR, ["up"], ["left"]], ids=["won", "lost", "in play"])
def test_no_control_changes_the_players_game_while_an_agent_is_on_screen(moves, open_game):
    page = open_game(options=TWO_LEVELS, policies=["oracle"])
    before = press(page, *moves)
    press(page, "p")
    for key in ["r", "u", "z", "backspace", "h", "m", "m", "n", "return", "up", "down", *"wsad"]:
        assert press(page, key)["message"].startswith("oracle")
    for selector in ("#restart", "#undo", "#hint", "#board"):
        page.mouse.click(*middle(page, selector))
        assert press(page)["message"].startswith("oracle")
    assert press(page, "Escape") == before


def test_a_replay_can_be_paused_and_stepped(open_game):
    page = open_game(FIRST_ROAD, policies=["oracle"])
    stop_the_clock(page)

    def steps_shown(milliseconds=5000):
        page.clock.run_for(milliseconds)
        return page.locator("#trail li").count()

    press(page, "p")
    assert steps_shown(500) == 1
    after_one = press(page, "space")
    assert steps_shown() == 1
    press(page, "right")
    assert steps_shown() == 2
    assert press(page, "left") == after_one
    for name, steps in [("Step back", 0), ("Step forward", 1), ("Play", 4), ("Step back", 3)]:
        page.get_by_role("button", name=name, exact=True).click()
        assert steps_shown() == steps
    press(page, "right", "right", "p")
    assert steps_shown(500) == 1


@pytest.mark.parametrize(
    ("keys", "button", "tally"),
    [
        (AT_PAR, "#next", "0/4"),
        (["left", "p"], "#back", "1/4"),
        (["up"], "#mistake", "1/4"),
        (["up", "m"], "#mistake", "0/4"),
    ],
    ids=["Next level", "Back to my game", "Show mistake", "Retry here"],
)
def test_a_double_tap_is_one_tap(keys, button, tally, open_game):
    page = open_game(options=TWO_LEVELS, policies=["oracle"], device=PHONE)
    press(page, *keys)
    settle(page)
    place = middle(page, button)
    tap(page, place)
    # However slow the machine is, the second tap comes 300 ms after the first.
    page.evaluate("document.getAnimations().forEach((one) => (one.pause(), one.currentTime = 300))")
    once = press(page)
    tap(page, place)
    assert press(page) == once
    assert once["sheet"][-1][0] == tally
    page.evaluate("document.getAnimations().forEach((one) => one.play())")
    press(page, "r")
    page.click("#left")
    assert press(page)["message"] == "Left was a best move. 3 to go."


def test_a_new_round_asks_before_it_clears_the_scores(open_game):
    page = open_game(options=TWO_LEVELS)
    over = press(page, *AT_PAR, "return", "up")
    assert over["sheet"] == [WON, ["1/4", "X", "10"]]
    assert press(page, "return", "space", "n", "return") == over
    assert press(page, "Tab", "return") == over
    assert page.inner_text("dialog[open] h2") == "Clear these scores and start a new round?"
    assert press(page, "r", "return") == over
    page.get_by_role("button", name="New round").click()
    page.get_by_role("button", name="Clear them").click()
    assert press(page)["sheet"] == [["0/4", "", ""]]


@pytest.mark.parametrize("before", [[], ["up", "n"]], ids=["first level", "last level"])
def test_one_more_tap_to_move_gives_nothing_away(before, open_game):
    page = open_game(options=TWO_LEVELS, device=PHONE)
    crashed = press(page, *before, "up")
    settle(page)
    for selector in ("#board", "#pad"):
        box = page.locator(selector).bounding_box()
        for across, down in itertools.product((0.2, 0.5, 0.8), (0.05, 0.2, 0.5, 0.8)):
            tap(page, (box["x"] + across * box["width"], box["y"] + down * box["height"]))
            assert press(page) == crashed


@pytest.mark.parametrize("opener", ["p", "?"], ids=["Back to my game", "Close the rules"])
def test_a_double_enter_is_one_enter(opener, open_game):
    page = open_game(options=TWO_LEVELS, policies=["oracle"])
    crashed = press(page, "up")
    press(page, opener)
    if opener == "p":
        page.focus("#back")
    assert press(page, "return") == crashed
    assert press(page, "return") == crashed
    assert len(press(page, "Tab", "return")["sheet"]) == 2


def test_a_reload_or_back_keeps_the_round(open_game):
    page = open_game("easy", seed=1, options={"num_levels": 3})
    address = page.url

    def reopened(*actions):
        for action in actions:
            action()
        page.wait_for_selector("main:not([aria-busy])")
        return press(page)

    for _ in range(2):
        while not press(page, "h")["sheet"][-1][1]:
            press(page, re.search(r"go (\w+)", press(page)["message"])[1])
        press(page, "n")
    before = press(page, "down")
    assert [mark for _, mark, _ in before["sheet"]] == ["PAR*", "PAR*", ""]
    assert reopened(page.reload) == before
    assert reopened(lambda: page.goto("about:blank"), page.go_back) == before
    write_game(url2pathname(urlsplit(address).path), FIRST_ROAD, overwrite=True)
    assert reopened(page.reload)["sheet"] == [["0/4", "", ""]]


def test_a_later_round_is_kept_too_and_the_game_plays_without_storage(open_game):
    page = open_game(options={"levels": [FIRST_ROAD] * 10 + [Level(3, 7, 0)]})
    press(page, *["up", "n"] * 10)
    page.click("#again")
    page.click("#clear")
    press(page, "up")
    page.reload()
    page.wait_for_selector("main:not([aria-busy])")
    assert press(page)["sheet"] == [["1/7", "", ""]]
    page.add_init_script("Object.defineProperty(window, 'sessionStorage', { get() { throw 1; } })")
    page.reload()
    page.wait_for_selector("main:not([aria-busy])")
    assert press(page, "left")["sheet"] == [["1/4", "", ""]]


def test_an_upright_phone_shows_that_there_is_more_below(open_game):
    page = open_game(FIRST_ROAD, policies=["oracle"], device=PHONE)
    height = PHONE["viewport"]["height"]
    assert middle(page, "text=Agents and answer key")[1] < height < middle(page, "#answers")[1]
    tap(page, middle(page, "#more"))
    assert 0 < middle(page, "#agents")[1] < middle(page, "#answers")[1] < height


def test_restart_says_so(open_game):
    page = open_game(FIRST_ROAD)
    assert press(page, "left", "up", "r")["message"].startswith("Restarted.")
    assert press(page, "left")["message"] == "Left was a best move. 3 to go."


def test_a_bump_into_the_edge_says_when_no_crossing_is_left(open_game):
    page, bump = (
        open_game(FIRST_ROAD, options={"max_steps": 5}),
        "That is the edge, and it cost a step.",
    )
    assert press(page, "down")["message"] == bump
    assert press(page, "down")["message"] == f"{bump} No crossing is left in time."


def test_the_deciding_moves_ring_shows_round_its_label_on_a_small_board(open_game):
    size = 17
    level = "\n".join(["." * size] * (size - 2) + [f"{'X':.^{size}} +0", f"{'@':.^{size}}"])
    page = open_game(options={"levels": level}, device=PHONE)
    press(page, "up", "m")
    pixels = np.asarray(board_picture(page), int)
    cell = len(pixels) / size
    rows, columns = np.nonzero(np.abs(pixels - (0xFF, 0x9D, 0x73)).max(axis=2) < 30)
    distances = np.hypot(rows + 0.5 - (size - 1.5) * cell, columns + 0.5 - size / 2 * cell)
    assert (distances > 0.55 * cell).sum() > 3 * cell


def test_a_win_is_final(open_game):
    page = open_game(options=TWO_LEVELS)
    press(page, *AT_PAR, "r", "u")
    for selector in ("#restart", "#undo"):
        assert page.get_attribute(selector, "aria-disabled") == "true"
        page.mouse.click(*middle(page, selector))
    assert press(page)["sheet"] == [WON]


def test_values_that_were_left_on_do_not_star_the_next_level(open_game):
    page = open_game(options=TWO_LEVELS)
    assert press(page, "v", *AT_PAR, "return")["answers"] == [["?", "?"]] * 4
    assert [mark for _, mark, _ in press(page, *AT_PAR)["sheet"]] == ["PAR*", "PAR"]


def test_a_hint_heeds_the_step_limit(open_game):
    page = open_game(FIRST_ROAD, options={"max_steps": 5})
    assert press(page, "down", "h")["message"] == "Hint: go left."
    assert press(page, "down", "h")["message"] == "No crossing is left in time: undo or restart."


def test_going_back_speaks_of_the_move_that_was_taken_back(open_game):
    page = open_game(options={"levels": ".....\n.X... +0\n.....\n.@..."})
    assert press(page, "up")["message"].startswith("Up was a best move")
    seen = press(page, "up", "m", "m")
    assert seen["message"] == "Step 2 again. Up threw it away, so try another move."
    assert seen["answers"] == [["?", "?"]] * 4
    assert press(page, "left", "u")["message"] == "Step 2 again. Left is taken back."
    assert press(page, "left")["message"].startswith("Left was a best move")


def test_the_rules_open_from_the_first_screen_and_give_this_pages_rewards(open_game):
    page = open_game(FIRST_ROAD, options={"rewards": {"crash": -2, "win": 5}}, device=PHONE)
    assert middle(page, "#rules")[1] < PHONE["viewport"]["height"]
    page.click("#rules")
    rules = page.inner_text("dialog[open]")
    assert "each step earns -0.0417, each row gained 0.333, a win 5 and a crash -2" in rules
    assert all(words in rules for words in ("Two bars", "change speed", "colour", "Green"))
    cars = page.evaluate(
        "[...document.images].filter((one) => one.naturalWidth).map((one) => one.src)"
    )
    assert len(set(cars)) == 4
    assert press(page, "down", "Escape", "left")["sheet"] == [["1/4", "", ""]]


def test_long_tallies_keep_apart_on_a_phone(open_game):
    page = open_game(options={"levels": [Level(3, 15, 0)] * 10}, device=PHONE)
    page.evaluate(  # All at once, since the browser would paint after each real key.
        "(keys) => [...keys].map((key) => dispatchEvent(new KeyboardEvent('keydown', { key })))",
        "h" + "s" * 100 + "w" * 15,
    )
    assert press(page)["sheet"] == [["115/15", "+100*", "1"]]
    margins = page.locator("#sheet [aria-current] [aria-hidden]").evaluate_all(
        """(lines) => lines.map((one) => {
          const [range, box] = [new Range(), one.parentElement.getBoundingClientRect()];
          range.selectNodeContents(one);
          const text = range.getBoundingClientRect();
          return Math.min(text.left - box.left, box.right - text.right);
        })"""
    )
    assert min(margins) >= 1.5
