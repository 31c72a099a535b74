"""Gymnasium's render modes, for one board or a batch."""

import math
import sys
import time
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
    """Draws scenes in one mode. A copy starts without a window."""

    def __init__(self, mode: str | None, theme: Theme) -> None:
        self._mode, self._theme = mode, theme
        self._window: Window | None = None
        self._in_terminal = self._dismissed = False
        self._next_frame = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._mode, self._theme)

    def render(self, scenes: Sequence[Scene], shapes: Collection[tuple[int, int]]) -> list[Any]:
        """A frame for each scene. Pictures have room for every shape, so a video keeps its size."""
        if self._mode is None or self._dismissed:
            return [None] * len(scenes)
        if self._mode == "ansi":
            return self._texts(scenes, terminal_only=False)
        if self._mode == "rgb_array":
            return [np.array(picture) for picture in self._pictures(scenes, shapes)]
        if not self._in_terminal:
            self._show_in_window(scenes, shapes)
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

    def _pictures(self, scenes: Sequence[Scene], shapes: Collection[tuple[int, int]]) -> list[Any]:
        from crossing_env.views.picture import cell_for, draw_scene, padded

        every = {*shapes, *((scene.level.goal_row + 1, scene.level.width) for scene in scenes)}
        cell, (rows, width) = cell_for(every), map(max, zip(*every, strict=True))
        size, theme = (width * cell, (rows + 1) * cell), self._theme
        return [padded(draw_scene(scene, theme, cell), size, theme.dark) for scene in scenes]

    def _show_in_window(self, scenes: Sequence[Scene], shapes: Collection[tuple[int, int]]) -> None:
        from crossing_env.views.picture import arrange
        from crossing_env.views.window import NoWindowError, Window

        across = math.ceil(math.sqrt(len(scenes)))
        picture = arrange(self._pictures(scenes, shapes), across, 8, self._theme.dark)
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
