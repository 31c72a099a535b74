"""Pictures and text. A view reads a `TurnResult` and its `Level`, and changes nothing."""

from typing import TYPE_CHECKING

from crossing_env._lazy import lazy_exports

if TYPE_CHECKING:
    from crossing_env.views.figures import draw, draw_values
    from crossing_env.views.themes import THEMES, Theme

__all__ = ["THEMES", "Theme", "draw", "draw_values"]

__getattr__ = lazy_exports(
    __name__, {"figures": ["draw", "draw_values"], "themes": ["THEMES", "Theme"]}
)
