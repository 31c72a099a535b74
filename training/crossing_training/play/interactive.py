"""`crossing play`: one turn for each key press, in a window or in the terminal."""

import sys
import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from crossing_env import CrossingEnv
from crossing_env.settings import Settings
from crossing_env.views.text import TextStyle
from crossing_env.views.themes import Theme
from crossing_env.views.window import Window
from crossing_training.play.rounds import LEVELS_IN_A_ROUND, QUIT_KEYS, Round
from crossing_training.play.screens import open_window, terminal_keys, terminal_screen
from crossing_training.play.sheets import round_picture, round_text, sheet_lines
from crossing_training.scoring.animations import eased
from crossing_training.scoring.environments import full_options, named_environment

_WINDOW_SIZE = (640, 760)
_MOVE_SECONDS = 0.16
_FRAME_SECONDS = 1 / 60
_IDLE_SECONDS = 0.2  # Python sees Ctrl-C only between waits.


def play_round(env: str, options: Mapping[str, Any], seed: int | None, terminal: bool) -> None:
    """Play until the player quits, then print the score sheet."""
    keywords = full_options(*named_environment(env, options))
    settings = Settings.parse(keywords)
    if settings.playlist.fixed_levels:
        keywords.setdefault("level_order", "sequential")
    length, theme = min(LEVELS_IN_A_ROUND, settings.playlist.count), settings.theme
    game = Round(CrossingEnv(**keywords), length, seed)
    window = None if terminal else open_window("crossing", _WINDOW_SIZE)
    try:
        if window is None:
            _in_terminal(game, theme)
        else:
            with closing(window):
                _in_window(game, theme, window)
    finally:
        print(*sheet_lines(game, TextStyle.detect()), game.summary, sep="\n")


def _in_terminal(game: Round, theme: Theme) -> None:
    style, home = TextStyle.detect(), "\x1b[H\x1b[J" if sys.stdout.isatty() else ""
    with terminal_screen():
        print(home + round_text(game, theme, style), flush=True)
        for key in terminal_keys():
            if key in QUIT_KEYS:
                return
            game.press(key)
            print(home + round_text(game, theme, style), flush=True)


def _in_window(game: Round, theme: Theme, window: Window) -> None:
    moved_at, stale = 0.0, True
    while True:
        progress = min(1.0, (time.monotonic() - moved_at) / _MOVE_SECONDS)
        if stale:
            window.show(round_picture(game, theme, window.size, eased(progress)), theme.dark)
        stale = progress < 1
        for key in window.events(_FRAME_SECONDS if stale else _IDLE_SECONDS):
            if key in QUIT_KEYS:
                return
            moved_at, stale = time.monotonic() if game.press(key) else 0.0, True
