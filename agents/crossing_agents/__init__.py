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

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
