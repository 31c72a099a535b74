"""The environment that a built-in learner trains on: one of ours, or a user's GameEnv."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import gymnasium
from crossing_agents.policy import observation_part, options_of

from crossing_env import CrossingEnv, CrossingVectorEnv
from crossing_env.registration import short_name
from crossing_env.registration.ids import register
from crossing_env.settings import Settings
from crossing_training.scoring.environments import full_options, without_observation
from crossing_training.scoring.game_task import GameTask

_MOST_LEVELS_WITH_TABLES = 1000


def is_own_game(env_id: str) -> bool:
    """Whether a run's id is that of a user's GameEnv. Ours are stored without their module."""
    return not env_id.startswith("Crossing/")


def folder_name(env_id: str) -> str:
    """`medium` for `Crossing/Medium-v0`, and `patrol-v0` for `own_game:Patrol-v0`."""
    return re.split("[:/]", env_id)[-1].lower() if is_own_game(env_id) else short_name(env_id)


def register_with_options(new_id: str, env_id: str, options: Mapping[str, Any]) -> None:
    """Make a new id stand for another one with these options."""
    if is_own_game(env_id):
        spec: Any = TrainingEnv(env_id, options).single().spec
        gymnasium.registry[new_id] = replace(spec, id=new_id)
    else:
        register(new_id, **full_options(env_id, options))


@dataclass(frozen=True)
class TrainingEnv:
    """An id with options. Both engines give the same episodes."""

    env_id: str
    options: Mapping[str, Any]
    engine: str = "compiled"

    @cached_property
    def settings(self) -> Settings | None:
        """The options, checked. None for a GameEnv."""
        if is_own_game(self.env_id):
            return None
        return Settings.parse(full_options(self.env_id, self.options))

    def reporting_regret(self, needed: bool) -> Any:
        """The same environment, which reports regret if that is needed or costs little."""
        if (parsed := self.settings) is None:
            return self
        first, count = parsed.playlist.start_level, parsed.playlist.count
        # With slip each new level takes a table, which would slow training by half.
        cheap = not parsed.dynamics.slip or count <= _MOST_LEVELS_WITH_TABLES
        if needed or (cheap and not parsed.hard_to_solve(range(first, first + count))):
            return replace(self, options={"report_regret": True, **self.options})
        return self

    @property
    def is_compiled(self) -> bool:
        """Whether one compiled call steps its whole batch."""
        return self.settings is not None and self.engine == "compiled"

    @cached_property
    def observation(self) -> dict[str, Any]:
        """Its observation options. There are none where a user's function makes observations."""
        known = self.settings.encoder.options if self.settings else options_of(self.single())
        return observation_part(known)

    @cached_property
    def space(self) -> gymnasium.Space[Any]:
        """Its observation space."""
        return self.settings.encoder.space() if self.settings else self.single().observation_space

    def trained_on(self, gamma: float) -> dict[str, Any]:
        """What a policy says of its training."""
        options = full_options(self.env_id, self.options) if self.settings else {}
        return {"options": without_observation(options), "gamma": gamma}

    @cached_property
    def _game(self) -> GameTask:
        return GameTask(self.env_id, self.options)

    def single(self) -> gymnasium.Env[Any, Any]:
        """One environment, on the rule model."""
        if self.settings is None:
            return self._game.environment({})
        return CrossingEnv(_parsed=replace(self.settings, engine="model"))

    def batch(self, count: int) -> Any:
        """A Gymnasium batch."""
        if self.is_compiled:
            return CrossingVectorEnv(count, _parsed=self.settings)
        return gymnasium.vector.SyncVectorEnv([self.single] * count)
