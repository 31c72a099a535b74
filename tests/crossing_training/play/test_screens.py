import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest
from PIL import ImageGrab

from crossing_env.views import THEMES
from crossing_env.views.themes import rgb
from tests.helpers import CROSSING, LEVELS, hear_ctrl_c, wait_until

PLAY = (*CROSSING, "play", str(LEVELS / "first_road.txt"))


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("ending", "status"), [(b"q", 0), (b"\x1b", 0), (b"\x03", 130), (signal.SIGTERM, 143)]
)
def test_the_terminal_game_through_a_pseudo_terminal(ending, status):
    ours, theirs = pty.openpty()
    before, shown = termios.tcgetattr(theirs), bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 65536))
        return text in shown

    def listen_to_the_terminal():
        # Opening the terminal in a new session makes it the one that Ctrl-C comes from.
        os.close(os.open(os.ttyname(0), os.O_RDWR))
        hear_ctrl_c()

    attach = {"start_new_session": True, "preexec_fn": listen_to_the_terminal}
    with running(PLAY, stdin=theirs, stdout=theirs, stderr=theirs, **attach) as game:
        wait_until(lambda: shows(b"Q quit"))
        assert termios.tcgetattr(theirs) != before
        os.write(ours, b"\x1b[Au\x1bODW\x1b[A\x1b[1;5A")
        wait_until(lambda: shows(b"Across!"))
        os.write(ours, ending) if isinstance(ending, bytes) else game.send_signal(ending)
        wait_until(lambda: shows(b"\x1b[?25h\x1b[?1049l") and game.poll() is not None)
    assert game.returncode == status
    assert termios.tcgetattr(theirs) == before
    assert shows(b"PAR*")
    assert b"Traceback" not in shown


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1100x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def xdotool(display, *words):
    return subprocess.run(
        ["xdotool", *map(str, words)], env=display, capture_output=True, text=True
    ).stdout


def pixels_of(display, color):
    counts = ImageGrab.grab(xdisplay=display["DISPLAY"]).getcolors(2**24)
    return sum(count for count, found in counts if found == rgb(color))


def test_the_window_game_through_real_key_events(display):
    theme = THEMES["color"]
    with running(PLAY, env=display, stdout=subprocess.PIPE, text=True) as game:
        road = wait_until(lambda: pixels_of(display, theme.road))
        window = xdotool(display, "search", "--onlyvisible", "--pid", game.pid).split()[0]
        xdotool(display, "windowsize", window, 400, 420, "windowfocus", "--sync", window)
        wait_until(lambda: 0 < pixels_of(display, theme.road) < road / 2)
        xdotool(display, "key", "h")
        wait_until(lambda: pixels_of(display, theme.good))
        # A key that is held past the repeat delay is still one turn.
        xdotool(
            display, "keydown", "Left", "sleep", 1, "keyup", "Left", "key", "Up", "w", "Up", "q"
        )
        output = game.communicate(timeout=60)[0]
    assert game.returncode == 0
    assert "4/4" in output
    assert "10 of 10 points" in output


@pytest.mark.parametrize(
    "command",
    [
        (*CROSSING, "watch", "easy"),
        (
            sys.executable,
            "-c",
            "import copy, gymnasium\n"
            "env = gymnasium.make_vec('crossing_env:Crossing/Easy-v0', 2, render_mode='human')\n"
            "env.reset()\nfor _ in range(8): env.step([0, 2])\n"
            "copy.deepcopy(env).step([0, 0]); env.close(); env.close()",
        ),
    ],
    ids=["watch", "human"],
)
def test_a_window_shows_the_road(display, command):
    wait_until(lambda: not pixels_of(display, THEMES["color"].road))
    with running(command, env=display, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: pixels_of(display, THEMES["color"].road) > 1000)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
