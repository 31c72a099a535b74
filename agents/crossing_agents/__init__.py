"""Policies for crossing-env. Each has SB3's `predict`, on one observation or a batch.

>>> import gymnasium
>>> from crossing_agents import load_policy
>>> policy = load_policy("lookahead-3")
>>> env = gymnasium.make("crossing_env:Crossing/Easy-v0", **policy.observation_options)
>>> observation, info = env.reset(seed=0)
>>> action, _ = policy.predict(observation)
>>> action in env.action_space
True
"""

import importlib.util

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)

# help() and `import *` load every listed name, and this one cannot load without SB3.
if importlib.util.find_spec("stable_baselines3") is None:
    __all__.remove("NetworkPolicy")


def __dir__() -> list[str]:
    return list(__all__)
