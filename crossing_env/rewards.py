"""Rewards, in Python. `kernels/rewards.py` is their one compiled form."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from crossing_env._support import validation as check

STEPS_PER_ROW = 8
"""The default step limit, and the default cost of a step, are scaled by this times the goal row."""

ROUNDING = 1e-12
"""A regret nearer to 0 than this is the rounding of a sum, and is reported as 0."""

_LARGEST_REWARD = 1e12


@dataclass(frozen=True)
class Rewards:
    """What each event is worth. The defaults are the `progress` scheme.

    Every step gives `step`; None means -1 / (8 x goal_row). A move that the player survives adds
    `progress` x its row change / goal_row. A win adds `win`, and a crash adds `crash`.
    """

    win: float = 1.0
    crash: float = 0.0
    step: float | None = None
    progress: float = 1.0

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None or field.name != "step":
                name = f"the {field.name} reward"
                checked = check.number(name, value, -_LARGEST_REWARD, _LARGEST_REWARD)
                object.__setattr__(self, field.name, checked)

    def per_step(self, goal_row: Any) -> Any:
        """What every step gives on a level with this goal row."""
        return -1 / (STEPS_PER_ROW * goal_row) if self.step is None else self.step

    def per_row(self, goal_row: int) -> float:
        """What each row gained gives on such a level."""
        return self.progress / goal_row

    def for_step(self, goal_row: int, row_change: int, status: str) -> float:
        """The reward of a step that changed the player's row so, and left the game so."""
        reward: float = self.per_step(goal_row)
        if status == "lost":
            return reward + self.crash
        reward += row_change * self.per_row(goal_row)
        return reward + self.win if status == "won" else reward

    def total(self, goal_row: Any, steps: Any, row: Any, won: Any, crashed: Any = False) -> Any:
        """The return after `steps`, where `row` is the last one survived. Takes arrays too."""
        bonus = self.win * won + self.crash * crashed
        return bonus + self.progress * (row / goal_row) + self.per_step(goal_row) * steps

    def so_far(self, goal_row: int, steps: int, row: int) -> float:
        """The return of an episode that is set down on this row, having survived every step."""
        return float(steps * self.per_step(goal_row) + row * self.per_row(goal_row))

    def best_by_par(self, goal_row: int, par: int, max_steps: int) -> float | None:
        """The return of a shortest crossing, if without slip no episode can do better."""
        step, per_row = self.per_step(goal_row), self.per_row(goal_row)
        best: float = self.total(goal_row, par, goal_row, won=True)
        without_a_win = max(self.crash, 0.0) + self.progress - per_row + step
        sure = step <= 0 <= per_row and 0 <= par <= max_steps and best >= without_a_win
        return best if sure else None


RewardsLike = str | Mapping[str, Any] | Rewards

_SCHEMES = {"progress": Rewards(), "sparse": Rewards(step=0.0, progress=0.0)}


def parse_rewards(value: RewardsLike, base: RewardsLike = "progress") -> Rewards:
    """Rewards from a scheme's name, or from a mapping that overrides `base`."""
    if isinstance(value, Rewards) or callable(value):
        return check.no_subclass(value, Rewards)
    if isinstance(value, Mapping):
        check.known_keys("reward", value, [field.name for field in fields(Rewards)])
        return replace(parse_rewards(base), **value)
    return _SCHEMES[check.choice("rewards", value, _SCHEMES)]
