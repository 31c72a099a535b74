"""Getting hold of a window, or of the terminal's keys and screen."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from crossing_env.views.window import NoWindowError, Window

_ENTER_SCREEN, _LEAVE_SCREEN = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
_KEY = re.compile(r"\x1b\[[0-9;]*.|\x1bO.|.", re.DOTALL)
_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_WINDOWS_ARROWS = {"H": "up", "P": "down", "M": "right", "K": "left"}
_NAMES = {"\n": "return", "\r": "return", " ": "space", "\x1b": "escape", "\x04": "quit"}
_NAMES |= {"\x7f": "backspace", "\x08": "backspace"}
_ESCAPE_SECONDS = 0.05


def open_window(title: str, size: tuple[int, int]) -> Window | None:
    """A window, or None and a notice that says why the terminal must do."""
    try:
        return Window(title, size)
    except NoWindowError as error:
        print(f"Using the terminal, since {error}.", file=sys.stderr)
        return None


@contextmanager
def terminal_screen() -> Iterator[None]:
    """Take the whole screen and read keys as they come. It is put back however the game ends."""
    with _keys_unbuffered():
        try:
            print(_ENTER_SCREEN if sys.stdout.isatty() else "", end="", flush=True)
            yield
        finally:
            print(_LEAVE_SCREEN if sys.stdout.isatty() else "", end="", flush=True)


def terminal_keys() -> Iterator[str]:
    """Each key's name, as pygame names it, until input ends."""
    if sys.platform == "win32":
        import msvcrt

        while (key := msvcrt.getwch()) != "\x03":
            arrow = _WINDOWS_ARROWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else None
            yield _NAMES.get(key, key.lower()) if arrow is None else arrow
        raise KeyboardInterrupt
    import select

    source = sys.stdin.fileno()
    while data := os.read(source, 1024):
        # An arrow key is Escape and two more bytes, which a slow link may deliver apart.
        while re.search(rb"\x1b(\[[0-9;]*|O)?\Z", data):
            ready = select.select([source], [], [], _ESCAPE_SECONDS)[0]
            if not ready or not (more := os.read(source, 1024)):
                break
            data += more
        for key in _KEY.findall(data.decode("latin-1")):
            yield _ARROWS.get(key[-1], "") if len(key) > 1 else _NAMES.get(key, key.lower())


@contextmanager
def _keys_unbuffered() -> Iterator[None]:
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    settings = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
