"""A road-crossing environment for Gymnasium, with an exact answer key for every level.

Importing this package registers the `Crossing/...` ids.

>>> import gymnasium
>>> import crossing_env
>>> env = gymnasium.make("Crossing/Medium-v0")
>>> observation, info = env.reset(seed=0)
>>> len(crossing_env.solve(env.unwrapped.level).plan) == info["par"]
True
"""

from typing import TYPE_CHECKING

from crossing_env._lazy import lazy_exports
from crossing_env.registration import ENV_IDS

if TYPE_CHECKING:
    from crossing_env.actions import Action
    from crossing_env.batch.vector import CrossingVectorEnv
    from crossing_env.env import CrossingEnv
    from crossing_env.exact.plans import Solution, solve
    from crossing_env.exact.table import LevelTable, Outcome
    from crossing_env.generation.presets import PRESETS, Preset
    from crossing_env.generation.sources import generate_level
    from crossing_env.levels import LaneSpec, Level, LevelError, load_levels
    from crossing_env.outcomes import exact_outcome
    from crossing_env.state import State

__version__ = "0.1.0"

__all__ = [
    "ENV_IDS",
    "PRESETS",
    "Action",
    "CrossingEnv",
    "CrossingVectorEnv",
    "LaneSpec",
    "Level",
    "LevelError",
    "LevelTable",
    "Outcome",
    "Preset",
    "Solution",
    "State",
    "exact_outcome",
    "generate_level",
    "load_levels",
    "solve",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "actions": ["Action"],
        "batch.vector": ["CrossingVectorEnv"],
        "env": ["CrossingEnv"],
        "exact.plans": ["Solution", "solve"],
        "exact.table": ["LevelTable", "Outcome"],
        "generation.presets": ["PRESETS", "Preset"],
        "generation.sources": ["generate_level"],
        "levels": ["LaneSpec", "Level", "LevelError", "load_levels"],
        "outcomes": ["exact_outcome"],
        "state": ["State"],
    },
)
