"""Gymnasium's render modes, for one board or a batch."""

import math
import sys
import time
import warnings
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from crossing_env.views.scene import Scene
from crossing_env.views.themes import Theme

if TYPE_CHECKING:
    from crossing_env.views.window import Window

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4
MOST_BOARDS_SHOWN = 6


class Renderer:
    """Draws scenes in one mode. A copy starts without a window.

    Pictures have room for each of `shapes`, and keep that size whatever comes, as a video needs.
    """

    def __init__(self, mode: str | None, theme: Theme, shapes: Collection[tuple[int, int]]) -> None:
        self._mode, self._theme, self._shapes = mode, theme, shapes
        self._window: Window | None = None
        self._in_terminal = self._dismissed = False
        self._next_frame = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._mode, self._theme, self._shapes)

    def render(self, scenes: Sequence[Scene]) -> list[Any]:
        """A frame for each scene."""
        if self._mode is None:
            warnings.warn(
                'there is nothing to render: make the environment with render_mode="rgb_array", '
                '"ansi" or "human"',
                stacklevel=3,
            )
        if self._mode is None or self._dismissed:
            return [None] * len(scenes)
        if self._mode == "ansi":
            return self._texts(scenes, terminal_only=False)
        if self._mode == "rgb_array":
            return [np.array(picture) for picture in self._pictures(scenes)]
        if not self._in_terminal:
            self._show_in_window(scenes)
        if self._in_terminal:
            print("\n".join(self._texts(scenes, terminal_only=True)), flush=True)
        if not self._in_terminal or sys.stdout.isatty():
            time.sleep(max(0.0, self._next_frame - time.monotonic()))
            self._next_frame = time.monotonic() + 1 / RENDER_FPS
        return [None] * len(scenes)

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def _texts(self, scenes: Sequence[Scene], terminal_only: bool) -> list[str]:
        from crossing_env.views.text import TextStyle, scene_text

        style = TextStyle.detect(terminal_only=terminal_only)
        return [scene_text(scene, self._theme, style) for scene in scenes]

    def _pictures(self, scenes: Sequence[Scene]) -> list[Any]:
        from crossing_env.views.picture import cell_for, draw_scene, padded

        cell, (rows, width) = cell_for(self._shapes), map(max, zip(*self._shapes, strict=True))
        size, pictures = (width * cell, (rows + 1) * cell), []
        for scene in scenes:
            picture = draw_scene(scene, self._theme, cell)
            picture.thumbnail(size)  # A larger board can come from set_levels or set_state.
            pictures.append(padded(picture, size, self._theme.dark))
        return pictures

    def _show_in_window(self, scenes: Sequence[Scene]) -> None:
        from crossing_env.views.picture import arrange
        from crossing_env.views.window import NoWindowError, Window

        across = math.ceil(math.sqrt(len(scenes)))
        picture = arrange(self._pictures(scenes), across, 8, self._theme.dark)
        if self._window is None or not self._window.is_open:
            try:
                self._window = Window("crossing-env", picture.size)
            except NoWindowError as error:
                self._in_terminal = True
                _notify_once(str(error))
                return
        self._window.show(picture, self._theme.dark)
        if "quit" in self._window.events():
            self._dismissed = True
            self.close()


@cache
def _notify_once(reason: str) -> None:
    print(f"crossing-env: drawing in the terminal, since {reason}", file=sys.stderr)
