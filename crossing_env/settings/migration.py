"""Reading the settings inside an environment or a benchmark that was pickled in format 1."""

from typing import Any

from crossing_env.observations import OBSERVATION_OPTIONS, make_encoder
from crossing_env.settings import DEFAULTS, Dynamics, Settings


class Options:
    """Their class at that time. It turns into `Settings` as it is unpickled."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        playlist, theme, stored = old["playlist"], old["theme"], vars(old["encoder"])
        options = {name: stored.get(name, DEFAULTS[name]) for name in OBSERVATION_OPTIONS}
        options |= {"obs_type": old["encoder"].obs_type, "theme": theme, "dtype": "int8"}
        dynamics = Dynamics(old["rewards"], old["slip"], old["max_steps"])
        new = Settings(
            playlist, make_encoder(options, playlist), dynamics, old["render_mode"], theme
        )
        vars(self).update(vars(new))
        self.__class__ = Settings  # type: ignore[assignment]
