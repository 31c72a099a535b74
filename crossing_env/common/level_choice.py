"""Choosing the levels of coming episodes, in any of the three environments."""

import threading
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from crossing_env import migrations
from crossing_env.levels import Level
from crossing_env.settings import Settings

_changing = threading.Lock()  # Else two threads could leave the engine with the other's settings.


class LevelChoice:
    """Each change holds from the next episode. One that is refused changes nothing."""

    _settings: Settings
    _engine: Any

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.environment(state))

    def set_levels(self, **changes: Any) -> None:
        """Change `preset`, `split`, `start_level`, `num_levels` or `levels`, and drop any weights.

        Refused if the observation space would differ.
        """
        self._change(lambda settings: settings.with_levels(changes), restart_order=True)

    def set_level_weights(self, weights: ArrayLike | None) -> None:
        """Draw each level of the range or list in proportion to its weight; None is uniform."""
        self._change(lambda settings: settings.with_weights(weights), restart_order=False)

    def replace_level(self, number: int, level: Level) -> None:
        """Put a level in place of one in the list. Its weight, and episodes under way, stay."""
        self._change(lambda settings: settings.with_level_replaced(number, level), False)

    def _change(self, changed: Callable[[Settings], Settings], restart_order: bool) -> None:
        with _changing:
            settings = changed(self._settings)
            self._engine.use(settings, restart_order and settings.playlist.sequential)
            self._settings = settings
