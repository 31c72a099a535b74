"""What a learner converges to on a case, if it is right and if it has a fault.

Each fault is a small change to the Bellman equation, solved on the level's exact table.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from crossing_env import Level, LevelTable
from crossing_env.registration import id_options
from crossing_training.probes.catalog import Case

Floats = NDArray[np.float64]

RIGHT = "right"
_USUAL_GAMMA = 0.99


@cache
def tables_of(case: Case) -> tuple[LevelTable, ...]:
    """A table for each of the case's levels."""
    options = id_options(case.env_id)
    return tuple(
        LevelTable(Level.from_text(text), options["rewards"]) for text in options["levels"]
    )


@cache
def q_values(case: Case, model: str) -> tuple[Floats, ...]:
    """For each of the case's levels, the action values that a learner with this fault ends at."""
    if model == "blind":
        right = q_values(case, RIGHT)
        return (np.mean(right, axis=0),) * len(right)
    return tuple(_solve(table, case, model) for table in tables_of(case))


def _solve(table: LevelTable, case: Case, model: str) -> Floats:
    gammas = {"myopic": 0.0, "patient": _USUAL_GAMMA, "impatient": case.gamma**2}
    gamma = gammas.get(model, case.gamma)
    rewards = -table.move_rewards if model == "negated" else table.move_rewards
    terminal = table.terminal[table.next_states]
    # A player who has gone straight up is on this row when the episode's last step begins.
    last_row = id_options(case.env_id)["max_steps"] - 1
    last = np.indices(table.state_shape)[1].reshape(-1, 1) == last_row
    q = np.zeros((table.nS, 4))
    while True:
        values = q.max(axis=1)
        start = values[table.start_state]
        later = values[table.next_states]
        if model in ("cut", "restarted"):
            later = np.where(last, 0 if model == "cut" else start, later)
        later = np.where(terminal, start if model == "endless" else 0, later)
        new: Floats = rewards + gamma * later
        if model == "filler":  # While it waits there, a filler step follows each real one.
            new = np.where(last, (new + gamma * start) / 2, new)
        if np.abs(new - q).max() < 1e-9:
            return new
        q = new
