"""Par, and a plan that reaches it."""

from dataclasses import dataclass

import numpy as np

from crossing_env.actions import Action
from crossing_env.kernels import layout
from crossing_env.kernels.packing import pack_levels
from crossing_env.kernels.solver import write_plan
from crossing_env.levels import Level


@dataclass(frozen=True)
class Solution:
    """A level's fewest steps, `par`, and a `plan` that takes them. Both None with no crossing."""

    par: int | None
    plan: tuple[Action, ...] | None


def solve(level: Level) -> Solution:
    """A shortest crossing. Of equally good moves it takes the first, as the oracle does.

    >>> solution = solve(Level.from_text(".....\\n.....\\n.X... +1\\n..@.."))
    >>> solution.par, [action.direction for action in solution.plan]
    (4, ['left', 'up', 'up', 'up'])
    """
    if not isinstance(level, Level):
        raise ValueError(f"solve takes a Level, not {type(level).__name__}: see Level.from_file")
    packed = pack_levels([level])
    par = int(packed.headers["par"][0])
    if par == layout.NO_CROSSING:
        return Solution(None, None)
    plan = np.zeros(par, np.int8)
    write_plan(packed.headers, packed.lanes, packed.motions.array, plan)
    return Solution(par, tuple(map(Action, plan.tolist())))
