"""A road-crossing environment for Gymnasium, with an exact answer key for every level.

Importing this package registers the `Crossing/...` ids.

>>> import gymnasium
>>> import crossing_env
>>> env = gymnasium.make("Crossing/Medium-v0")
>>> observation, info = env.reset(seed=0)
>>> len(crossing_env.solve(env.unwrapped.level).plan) == info["par"]
True
"""

import os
import pkgutil

import lazy_loader

# These register the ids, and the old names that pickles use.
from crossing_env import migrations, registration  # noqa: F401

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The suite sets this, to count the steps that a learner takes in its worker processes.
if _hook := os.environ.get("CROSSING_ON_IMPORT"):
    pkgutil.resolve_name(_hook)()
