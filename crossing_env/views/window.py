"""A resizable pygame window that shows pictures and reports keys."""

import os
import sys
import warnings
from typing import Any

from PIL import Image

from crossing_env._support.extras import require_extra

_NO_SCREEN_DRIVERS = ("dummy", "offscreen")


class NoWindowError(RuntimeError):
    """There is no pygame, or no display. The message says which."""


class Window:
    """pygame's one window. Raises NoWindowError where there cannot be one."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self._pygame = pygame = _load_pygame()
        try:
            pygame.display.init()
            fell_back = "SDL_VIDEODRIVER" not in os.environ
            if fell_back and pygame.display.get_driver() in _NO_SCREEN_DRIVERS:
                raise pygame.error("no video driver found a screen")
            pygame.display.set_mode(size, pygame.RESIZABLE)
        except pygame.error as error:
            pygame.display.quit()
            raise NoWindowError(f"there is no display ({error})") from None
        pygame.display.set_caption(title)

    @property
    def is_open(self) -> bool:
        """False once it has been closed, by this object or another."""
        return bool(self._pygame.display.get_init() and self._pygame.display.get_surface())

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height now."""
        width, height = self._pygame.display.get_surface().get_size()
        return width, height

    def show(self, image: Image.Image, background: str) -> None:
        """Show a picture in the middle, shrunk if it does not fit."""
        pygame, (width, height) = self._pygame, self.size
        if image.width > width or image.height > height:
            image = image.copy()
            image.thumbnail((max(width, 1), max(height, 1)))
        screen = pygame.display.get_surface()
        screen.fill(background)
        corner = ((width - image.width) // 2, (height - image.height) // 2)
        screen.blit(pygame.image.frombuffer(image.tobytes(), image.size, "RGB"), corner)
        pygame.display.flip()

    def events(self, wait_seconds: float = 0.0) -> list[str]:
        """Each event, as a pressed key's name, `quit` or `redraw`. A held key counts once."""
        pygame, names = self._pygame, []
        first = [pygame.event.wait(max(1, round(wait_seconds * 1000)))] if wait_seconds else []
        for event in (*first, *pygame.event.get()):
            if event.type == pygame.QUIT:
                names.append("quit")
            elif event.type == pygame.KEYDOWN:
                names.append(pygame.key.name(event.key))
            elif event.type in (pygame.VIDEORESIZE, pygame.VIDEOEXPOSE):
                names.append("redraw")
        return names

    def close(self) -> None:
        """Close it. Closing twice is harmless."""
        self._pygame.display.quit()


def _load_pygame() -> Any:
    desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")))
    if sys.platform not in ("win32", "darwin") and not desktop:
        raise NoWindowError("there is no display")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Else SDL swallows SIGTERM.
    try:
        require_extra("window", "a window")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import pygame
    except ImportError as error:
        raise NoWindowError(str(error)) from None
    return pygame
