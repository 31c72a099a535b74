"""What a learner converges to on a case, if it is right and if it has a fault.

Each fault is a small change to the Bellman equation, solved on the level's exact table.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env import Level, LevelTable
from crossing_env.registration import id_options
from crossing_training.diagnosis.probes.catalog import EQUATIONS, Case

Floats = NDArray[np.float64]

RIGHT = "right"


@cache
def tables_of(case: Case) -> tuple[LevelTable, ...]:
    """A table for each of the case's levels."""
    options = id_options(case.env_id)
    levels = map(Level.from_text, options["levels"])
    return tuple(LevelTable(level, options["rewards"], options.get("slip", 0)) for level in levels)


@cache
def q_values(case: Case, equation: str) -> tuple[Floats, ...]:
    """For each of the case's levels, the action values that a learner with this fault ends at."""
    terms = EQUATIONS[RIGHT] | EQUATIONS[equation]
    solved = tuple(_solve(table, case, terms) for table in tables_of(case))
    return (np.mean(solved, axis=0),) * len(solved) if terms["blind"] else solved


def _solve(table: LevelTable, case: Case, terms: dict[str, Any]) -> Floats:
    gamma = terms.get("gamma", case.gamma) ** terms["power"]
    # A player who has gone straight up is on this row when the episode's last step begins.
    last_row = id_options(case.env_id)["max_steps"] - 1
    last = np.indices(table.state_shape)[1].reshape(-1, 1) == last_row
    q = np.zeros((table.nS, 4))
    while True:
        values = q.max(axis=1)
        worth = {"none": 0, "start": values[table.start_state], "next": values[table.next_states]}
        later = np.where(last, worth[terms["truncated"]], worth["next"])
        later = np.where(table.terminal[table.next_states], worth[terms["terminated"]], later)
        new: Floats = (terms["sign"] * table.move_rewards + gamma * later) @ table.move_chances.T
        if terms["filler"]:  # While it waits there, an autoreset step follows each real one.
            new = np.where(last, (new + gamma * worth["start"]) / 2, new)
        if np.abs(new - q).max() < 1e-9:
            return new
        q = new
