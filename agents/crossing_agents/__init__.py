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

from typing import TYPE_CHECKING

from crossing_env._lazy import lazy_exports

if TYPE_CHECKING:
    from crossing_agents.adapters import observes, planner
    from crossing_agents.blind import BlindPolicy
    from crossing_agents.lookahead import LookaheadPolicy
    from crossing_agents.names import load_policy
    from crossing_agents.network_policy import NetworkPolicy
    from crossing_agents.policy import Policy
    from crossing_agents.saved import save_policy
    from crossing_agents.scripted import ForwardPolicy, OraclePolicy, RandomPolicy
    from crossing_agents.tabular import TabularPolicy, q_learning, sarsa, value_iteration

__all__ = [
    "BlindPolicy",
    "ForwardPolicy",
    "LookaheadPolicy",
    "NetworkPolicy",
    "OraclePolicy",
    "Policy",
    "RandomPolicy",
    "TabularPolicy",
    "load_policy",
    "observes",
    "planner",
    "q_learning",
    "sarsa",
    "save_policy",
    "value_iteration",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "adapters": ["observes", "planner"],
        "blind": ["BlindPolicy"],
        "lookahead": ["LookaheadPolicy"],
        "names": ["load_policy"],
        "network_policy": ["NetworkPolicy"],
        "policy": ["Policy"],
        "saved": ["save_policy"],
        "scripted": ["ForwardPolicy", "OraclePolicy", "RandomPolicy"],
        "tabular": ["TabularPolicy", "q_learning", "sarsa", "value_iteration"],
    },
)
