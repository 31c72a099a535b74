"""The options of the three environments, as typed and frozen values that are passed whole."""

from crossing_env.settings.dynamics import Dynamics
from crossing_env.settings.keywords import DEFAULTS, EnvOptions, spells_out_options
from crossing_env.settings.settings import ENGINES, Settings

__all__ = ["DEFAULTS", "ENGINES", "Dynamics", "EnvOptions", "Settings", "spells_out_options"]
