import pytest
from crossing_training.play.rounds import Round
from crossing_training.play.sheets import round_picture, sheet_lines
from crossing_training.scoring.replays import replay_actions
from crossing_training.scoring.task import Task
from PIL import Image

from crossing_env import CrossingEnv
from crossing_env.views import THEMES
from crossing_env.views.text import TextStyle
from tests.helpers import HOPELESS, LEVELS, example

PAR = ["left", "up", "w", "up"]


def played(*keys, length=10):
    game = Round(CrossingEnv(levels=[example("first_road")]), length, seed=0)
    for key in keys:
        game.press(key)
    return game


def test_the_sheet_fills_as_the_round_goes():
    game = played(
        *PAR,
        "return",
        "up",
        "up",
        "space",
        "s",
        "s",
        *PAR,
        "n",
        *["s"] * 24,
        "n",
        "h",
        *PAR,
        length=6,
    )
    assert sheet_lines(game, TextStyle(color=False, unicode=False))[1:4] == [
        "| 4/4  | 1/4  | 6/4  | 24/4 | 4/4  |      |",
        "| PAR  |  X   |  +2  |  T   | PAR* |      |",
        "|  10  |  10  |  18  |  18  |  28  |      |",
    ]


def test_hint_undo_and_restart():
    assert played("h").message == "Hint: go left"
    undone = played("left", "up", "right", "u")
    assert undone.env.get_state() == played("left", "up").env.get_state()
    restarted = played("up", "r")
    assert (restarted.env.get_state(), restarted.totals) == (played().env.get_state(), [])
    assert played("u", "r", "return", "?").boxes == played().boxes


def test_no_hint_is_given_for_a_crossing_that_would_be_too_late():
    assert played(*["s"] * 20, "h").message == "Hint: go left"
    late = played(*["s"] * 21, "h")
    assert (late.hint, late.message) == (None, "No crossing is left in time: undo or restart")


def test_a_caption_counts_turns_as_its_picture_does():
    replay = replay_actions(Task(LEVELS / "first_road.txt"), 0, 0, [1, 1, 1, 0])
    assert replay.story == (
        "crash after 4 steps (3 rejected, so at turn 1), par 4; "
        "the deciding move was at turn 0: up, where left was best"
    )
    assert replay.scenes[replay.deciding_move].score == "turn 0   par 4"


def test_a_round_ends_after_its_last_level_and_starts_again():
    game = played(*[*PAR, "n"] * 9, *PAR)
    assert (game.is_over, game.totals[-1]) == (True, 100)
    for key in ("return", "space", "r", "u"):
        game.press(key)
    assert game.totals[-1] == 100
    game.press("g")
    assert (len(game.boxes), game.totals) == (1, [])


@pytest.mark.parametrize("size", [(640, 760), (200, 900), (1500, 200)])
def test_the_picture_fills_any_window(size):
    assert round_picture(played(*PAR, "n", "h"), THEMES["color"], size, 1.0).size == size


def test_watching_into_a_gif_side_by_side(crossing):
    words = (
        "watch",
        LEVELS / "first_road.txt",
        "--policy",
        "oracle",
        "--policy",
        "forward",
        "--gif",
        "a.gif",
    )
    status, output, _ = crossing(*words, "--overlay", "path", "--overlay", "values", "--cell", 30)
    assert status == 0
    assert "oracle (privileged): won after 4 steps, par 4" in output
    assert "forward: crash after 1 step, par 4; the deciding move was at turn 0: up," in output
    animation = Image.open("a.gif")
    assert (animation.size, animation.n_frames) == ((2 * 150 + 10, 180), 1 + 4 * 4)
    assert crossing(*words)[0] == 2


@pytest.mark.filterwarnings(HOPELESS)
def test_watching_falls_back_to_the_terminal(crossing):
    status, output, error = crossing(
        "watch", LEVELS, "--policy", "forward", "--policy", "oracle", "--episodes", 3
    )
    assert (status, output.count("forward: crash"), output.count("deciding move: up")) == (
        0,
        2 + 1,
        2,
    )
    assert "Using the terminal, since there is no display" in error
