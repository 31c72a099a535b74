"""Training and benchmarking for crossing-env, and its command line.

>>> from crossing_training import evaluate
>>> evaluate("oracle", "easy", episodes=100).results[0].figures["win_rate"]
1.0
"""

import importlib.util

import lazy_loader

from crossing_training import migrations  # noqa: F401

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)

# help() and `import *` load every listed name, and this one cannot load without SB3.
if importlib.util.find_spec("stable_baselines3") is None:
    __all__.remove("LevelReplayCallback")


def __dir__() -> list[str]:
    return list(__all__)
