import base64
import gzip
import json
import re

import pytest
from crossing_training.play.rounds import Round
from crossing_training.play.web import export

from crossing_env import CrossingEnv, LaneSpec, Level, generate_level, solve
from crossing_env.rewards import Rewards
from tests.helpers import LEVELS, example

FIRST_ROAD = LEVELS / "first_road.txt"
SLOW_TO_REPEAT = Level(13, 12, 0, [LaneSpec(n, (0,), (1,) + (0,) * n) for n in (4, 6, 10)])


def game_in(page):
    packed = re.search(r'<script id="game"[^>]*>([^<]*)', page)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def test_the_largest_preset_fits_and_has_the_terminal_games_levels(crossing, tmp_path):
    assert crossing("play", "expert", "--seed", 5, "--html", "game.html")[0] == 0
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    game = Round(CrossingEnv(preset="expert"), 10, 5)
    dealt = [game.box.par, *(game.env.reset()[1]["par"] for _ in range(9))]
    assert [level["par"] for level in game_in(page)["levels"]] == dealt
    assert len(page.encode()) < 2_000_000
    assert not re.search("https?:", page)


def test_agents_play_the_levels_that_the_page_holds(crossing):
    status, page, _ = crossing("play", "--level", 7, "--policy", "oracle", "--html", "-")
    levels = game_in(page)["levels"]
    plans = [list(solve(generate_level("easy", number)).plan) for number in range(7, 17)]
    assert status == 0
    assert [len(level["agents"][0]["actions"]) for level in levels] == list(map(len, plans))
    for level in levels:
        state = level["start"]
        for action in level["agents"][0]["actions"]:
            state += level["jumps"][4 * state + action]
        assert level["endings"][state] == "won"


def test_a_long_list_is_kept_whole_and_its_path_is_left_out(tmp_path):
    (folder := tmp_path / "week 1").mkdir()
    for number in range(12):
        (folder / f"{number}.txt").write_text(Level(3, number + 1, 0).to_text())
    export.write_game(tmp_path / "game.html", folder)
    game = game_in((tmp_path / "game.html").read_text(encoding="utf-8"))
    assert [level["par"] for level in game["levels"]] == list(range(1, 13))
    assert (game["title"], game["roundLength"]) == ("week 1", 10)


@pytest.mark.parametrize(
    ("level", "cause"),
    [(Level(41, 2, 0), "3 rows and 41 columns"), (SLOW_TO_REPEAT, "repeats only every 5,005")],
)
def test_a_level_too_large_is_refused_with_the_cause(level, cause, tmp_path):
    with pytest.raises(ValueError, match=f"level 1 is too large for the page: .*{cause}"):
        export.write_game(tmp_path / "game", options={"levels": [example("first_road"), level]})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("count", "last", "cause"),
    [
        (1000, example("first_road"), "these 1,001 levels make a page of about"),
        (3, Level(41, 2, 0), "level 3 is too large"),
    ],
)
def test_what_cannot_fit_is_refused_before_any_level_is_played(count, last, cause, tmp_path):
    (tmp_path / "mine.py").write_text("def act(observation):\n    raise SystemExit('played')\n")
    options = {"levels": [*(generate_level("medium", number) for number in range(count)), last]}
    with pytest.raises(ValueError, match=cause):
        export.write_game(tmp_path / "game", options=options, policies=[f"{tmp_path}/mine.py:act"])


@pytest.mark.parametrize("preset", ["easy", "medium"])
def test_the_early_estimate_lets_through_a_page_that_just_fits(preset, monkeypatch, tmp_path):
    options = {"levels": [generate_level(preset, number) for number in range(12)]}
    export.write_game(tmp_path / "game.html", options=options)
    tables = export._packed(game_in((tmp_path / "game.html").read_text("utf-8"))["levels"])
    monkeypatch.setattr(export, "_MOST_BYTES", len(tables))
    export._check_room(dict(enumerate(options["levels"])), Rewards())
    monkeypatch.setattr(export, "_MOST_BYTES", len(tables) // 3)
    with pytest.raises(ValueError, match="these 12 levels make a page of about"):
        export._check_room(dict(enumerate(options["levels"])), Rewards())


def test_a_page_too_large_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(export, "_MOST_BYTES", 10_000)
    with pytest.raises(ValueError, match="these 5 levels make a page of"):
        export.write_game(tmp_path / "game.html", "classic")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--html", "new.html", "-e", "slip=0.1"], "the page has no slip"),
        (["--html", "new.html", "--policy", "nobody"], "nobody"),
        (["--html", "new.html", "--terminal"], "not both"),
        (["--policy", "oracle"], "add --html"),
        (["--html", "old.html"], "pass --overwrite"),
        (["--html", "level.txt", "--overwrite"], "is an input"),
    ],
)
def test_mistakes_lose_nothing(words, cause, crossing, tmp_path):
    files = {"old.html": "old", "level.txt": FIRST_ROAD.read_text()}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    status, _, error = crossing("play", "level.txt", *words)
    assert (status, cause in error) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_overwrite_replaces_a_page_and_a_seed_gives_the_same_bytes(crossing, tmp_path):
    (tmp_path / "game.html").write_text("old")
    assert crossing("play", "--seed", 1, "--html", "game.html", "--overwrite")[0] == 0
    page = (tmp_path / "game.html").read_text(encoding="utf-8")
    assert page == crossing("play", "--seed", 1, "--html", "-")[1]


def test_a_policy_that_changes_folder_does_not_move_the_page(crossing, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "level.txt").write_text(FIRST_ROAD.read_text())
    (tmp_path / "mine.py").write_text("import os\nos.chdir('logs')\nact = lambda observation: 0\n")
    assert crossing("play", "level.txt", "--policy", "mine.py:act", "--html", "game.html")[0] == 0
    assert list(tmp_path.rglob("*.html")) == [tmp_path / "game.html"]
