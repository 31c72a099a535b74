"""The settings that decide what a step does and gives, whatever the level and the observation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

from crossing_env._support import validation as check
from crossing_env.exact.table import LevelTable, check_exact_within
from crossing_env.kernels.rewards import pack_rewards
from crossing_env.levels import Level
from crossing_env.registration import id_options
from crossing_env.rewards import STEPS_PER_ROW, Rewards, parse_rewards


@dataclass(frozen=True)
class Dynamics:
    """Each field is the option of that name. Exact answers, results and kernels read them here."""

    rewards: Rewards = field(default_factory=Rewards)
    slip: float = 0.0
    max_steps: int | None = None

    def __post_init__(self) -> None:
        vars(self)["slip"] = check.number("slip", self.slip, 0, 1)
        if self.max_steps is not None:
            limit = check.integer("max_steps", self.max_steps, 1, check.LARGEST_INTEGER)
            vars(self)["max_steps"] = limit

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Dynamics":
        """The dynamics for a full set of environment options."""
        scheme = id_options(options["base_preset"]).get("rewards", "progress")
        own = {option.name: options[option.name] for option in fields(cls)}
        own["rewards"] = parse_rewards(own["rewards"], scheme)
        return cls(**own)

    def as_keywords(self) -> dict[str, Any]:
        """The options that `from_options` reads back as these."""
        return asdict(self)

    @property
    def kernel_fields(self) -> dict[str, Any]:
        """Its part of the kernels' settings."""
        return vars(self) | {
            "rewards": pack_rewards(self.rewards),
            "max_steps": self.max_steps or 0,
        }

    def with_time_limit(self, max_episode_steps: Any) -> "Dynamics":
        """These under Gymnasium's name for `max_steps`. If both are set, the lower holds."""
        if max_episode_steps in (None, -1):  # -1 is how gymnasium.make spells "no TimeLimit".
            return self
        limit = check.integer("max_episode_steps", max_episode_steps, 1, check.LARGEST_INTEGER)
        return replace(self, max_steps=min(limit, self.max_steps or limit))

    def step_limit(self, goal_row: int) -> int:
        """The steps after which an episode on a level with this goal row is truncated."""
        return self.max_steps or STEPS_PER_ROW * goal_row

    def best_return(self, level: Level, par: int, max_steps: int) -> float:
        """The best expected return of an episode on this level, within that step limit."""
        best = self._best_by_par(level, par, max_steps)
        return _best_by_table(self, level, max_steps) if best is None else best

    def check_best_return(self, level: Level, par: int) -> None:
        """Raise ValueError, at once, if `best_return` would be too much work."""
        limit = self.step_limit(level.goal_row)
        if self._best_by_par(level, par, limit) is None:
            check_exact_within(level, limit)

    def _best_by_par(self, level: Level, par: int, max_steps: int) -> float | None:
        return None if self.slip else self.rewards.best_by_par(level.goal_row, par, max_steps)

    def table(self, level: Level) -> LevelTable:
        """The level as a Markov decision process."""
        return LevelTable(level, self.rewards, self.slip)


@lru_cache(maxsize=16_384)
def _best_by_table(dynamics: Dynamics, level: Level, max_steps: int) -> float:
    return dynamics.table(level).best_return(max_steps)
