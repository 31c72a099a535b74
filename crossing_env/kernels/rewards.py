"""Rewards, compiled. They are added up in the order of `Rewards.for_step`, so the floats agree."""

import math
from functools import lru_cache

import numpy as np

from crossing_env.kernels.compiler import inlined, opaque
from crossing_env.kernels.layout import CRASHED, REWARDS, WON, Record, Records
from crossing_env.rewards import STEPS_PER_ROW, Rewards


@lru_cache(maxsize=64)
def pack_rewards(rewards: Rewards) -> Records:
    """The rewards as one record."""
    step = math.nan if rewards.step is None else rewards.step
    bonuses = (0, rewards.win, rewards.crash)
    return np.array([(bonuses, step, rewards.progress, STEPS_PER_ROW)], REWARDS)


@inlined
def rates(rewards: Record, goal_row: int) -> tuple[float, float]:
    """What each step gives on a level with this goal row, and what each row gained does."""
    step = -1 / (rewards.steps_per_row * goal_row) if math.isnan(rewards.step) else rewards.step
    return step, rewards.progress / goal_row


@inlined
def reward_for(rewards: Record, status: int, row_change: int, step: float, per_row: float) -> float:
    """One step's reward, given the level's `rates`."""
    survived: int = opaque(status != CRASHED)
    bonus: float = rewards.bonuses[np.uint64(status)]
    return step + row_change * survived * per_row + bonus


@inlined
def return_so_far(steps: int, row: int, step: float, per_row: float) -> float:
    """The return of an episode in which every step was survived, and none has won."""
    return steps * step + row * per_row


@inlined
def best_by_par(rewards: Record, goal_row: int, par: int, max_steps: int) -> float:
    """`Rewards.best_by_par`, with NaN for None."""
    step, per_row = rates(rewards, goal_row)
    best: float = rewards.bonuses[WON] + rewards.progress + step * par
    without_a_win = max(rewards.bonuses[CRASHED], 0.0) + rewards.progress - per_row + step
    sure = step <= 0 <= per_row and 0 <= par <= max_steps and best >= without_a_win
    return best if sure else math.nan
