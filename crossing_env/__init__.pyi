from .actions import Action as Action
from .batch.vector import CrossingVectorEnv as CrossingVectorEnv
from .env import CrossingEnv as CrossingEnv
from .env.game_env import GameEnv as GameEnv
from .exact.plans import Solution as Solution
from .exact.plans import solve as solve
from .exact.table import LevelTable as LevelTable
from .exact.table import Outcome as Outcome
from .generation.presets import PRESETS as PRESETS
from .generation.presets import Preset as Preset
from .generation.sources import generate_level as generate_level
from .levels import LaneSpec as LaneSpec
from .levels import Level as Level
from .levels import LevelError as LevelError
from .levels import load_levels as load_levels
from .levels.state import State as State
from .outcomes import exact_outcome as exact_outcome
from .registration import ENV_IDS as ENV_IDS
from .registration import PROBE_IDS as PROBE_IDS
from .registration import SUITE_IDS as SUITE_IDS

__version__: str

from .generation.variation import mutate as mutate
from .generation.variation import split_of as split_of
from .labels import q_values as q_values
