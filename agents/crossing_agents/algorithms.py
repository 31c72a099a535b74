"""The SB3 algorithms that have a name here. Importing this loads neither torch nor Gymnasium."""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple


class Algorithm(NamedTuple):
    """Where an algorithm's class is, and the family whose hyperparameters it takes."""

    module: str
    class_name: str
    family: str
    recurrent: bool = False

    def load(self) -> Any:
        """SB3's class."""
        return getattr(importlib.import_module(self.module), self.class_name)

    def policy_class(self) -> Any:
        """SB3's class of network for it."""
        return self.load().policy_aliases["MlpLstmPolicy" if self.recurrent else "MlpPolicy"]


ALGORITHMS: Mapping[str, Algorithm] = {
    "ppo": Algorithm("stable_baselines3", "PPO", "ppo"),
    "a2c": Algorithm("stable_baselines3", "A2C", "a2c"),
    "dqn": Algorithm("stable_baselines3", "DQN", "dqn"),
    "maskable-ppo": Algorithm("sb3_contrib", "MaskablePPO", "ppo"),
    "recurrent-ppo": Algorithm("sb3_contrib", "RecurrentPPO", "ppo", recurrent=True),
}
