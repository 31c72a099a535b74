"""A level as a table of states, and dynamic programming over it.

`next_states[s, move]` and `rewards[s, move]` describe the move really made, after any slip. A won
or crashed state leads to itself with reward 0.
"""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import inlined, kernel
from crossing_env.kernels.layout import RUNNING, Records
from crossing_env.kernels.rewards import rates, reward_for
from crossing_env.kernels.rules import moved, moves_on_board, status_at

Floats = NDArray[np.float64]
States = NDArray[np.uint32]
Statuses = NDArray[np.int8]


@kernel
def fill_table(
    headers: Records,
    lanes: Records,
    motions: Records,
    worth: Records,
    statuses: Statuses,
    next_states: States,
    rewards: Floats,
) -> None:
    """Describe every state of the first level, under the rewards that `worth` holds."""
    step, per_row = rates(worth[0], headers[0].goal_row)
    header, level = headers[0], lanes[0]
    rows, width = header.goal_row + 1, header.width
    for turn in range(header.period):
        for row in range(rows):
            for column in range(width):
                state = (turn * rows + row) * width + column
                statuses[state] = status_at(header, level, motions, turn, row, column)
    for turn in range(header.period):
        for row in range(rows):
            for column in range(width):
                state = (turn * rows + row) * width + column
                on_board = moves_on_board(header, row, column)
                for move in range(4):
                    next_states[state, move], rewards[state, move] = state, 0.0
                    if statuses[state] == RUNNING:
                        new_turn, new_row, new_column = moved(on_board, turn, row, column, move)
                        new_turn = 0 if new_turn == header.period else new_turn
                        target = (new_turn * rows + new_row) * width + new_column
                        next_states[state, move] = target
                        rewards[state, move] = reward_for(
                            worth[0], statuses[target], new_row - row, step, per_row
                        )


@inlined
def _best_value(
    next_states: States, rewards: Floats, values: Floats, state: int, gamma: float, slip: float
) -> float:
    best, total = -np.inf, 0.0
    for move in range(4):
        value = rewards[state, move] + gamma * values[next_states[state, move]]
        best, total = max(best, value), total + value
    return (1 - slip) * best + slip * total / 4


@kernel
def sweep_values(
    statuses: Statuses,
    next_states: States,
    rewards: Floats,
    values: Floats,
    gamma: float,
    slip: float,
    unit: float,
    most_sweeps: int,
) -> bool:
    """Value iteration in place. Returns whether each value settled, to within its own rounding.

    A value near 0 is held to the rounding of `unit`. Going backward through time carries each value
    round a whole period in one sweep.
    """
    for _ in range(most_sweeps):
        settled = True
        for state in range(len(values) - 1, -1, -1):
            if statuses[state] == RUNNING:
                value = _best_value(next_states, rewards, values, state, gamma, slip)
                settled &= abs(value - values[state]) <= 1e-14 * max(abs(value), unit)
                values[state] = value
        if settled:
            return True
    return False


@kernel
def best_within(
    next_states: States, rewards: Floats, values: Floats, spare: Floats, slip: float, steps: int
) -> None:
    """Turn zeroed `values` into the best expected returns with `steps` steps left."""
    for _ in range(steps):
        change = 0.0
        for state in range(len(values)):
            spare[state] = _best_value(next_states, rewards, values, state, 1.0, slip)
        for state in range(len(values)):
            change = max(change, abs(spare[state] - values[state]))
            values[state] = spare[state]
        if change == 0:
            return


@kernel
def spread_chances(
    statuses: Statuses,
    next_states: States,
    rewards: Floats,
    moves: Floats,
    chances: Floats,
    spare: Floats,
    steps: int,
) -> float:
    """Carry the chance of each state `steps` steps on, in place. Returns the expected return.

    `moves[s, move]` is the chance that the move is really made.
    """
    expected = 0.0
    for _ in range(steps):
        running = 0.0
        for state in range(len(chances)):
            spare[state] = 0.0 if statuses[state] == RUNNING else chances[state]
        for state in range(len(chances)):
            if chances[state] > 0 and statuses[state] == RUNNING:
                running += chances[state]
                for move in range(4):
                    chance = chances[state] * moves[state, move]
                    spare[next_states[state, move]] += chance
                    expected += chance * rewards[state, move]
        for state in range(len(chances)):
            chances[state] = spare[state]
        if running < 1e-30:
            break
    return expected


@kernel
def mark_reachable(
    next_states: States, start: int, marks: NDArray[np.bool_], queue: States
) -> None:
    """Mark, in marks that start out false, the states that play from `start` can come to."""
    marks[start], queue[0], found = True, start, 1
    for index in range(len(queue)):
        if index == found:
            return
        for move in range(4):
            target = next_states[queue[index], move]
            if not marks[target]:
                marks[target], queue[found] = True, target
                found += 1


@kernel
def walk_up(
    next_states: States, rewards: Floats, values: Floats, rows: int, width: int, gamma: float
) -> float:
    """Write the values of walking straight up. Returns the size of the least reward, 1 at most."""
    for row in range(rows - 2, -1, -1):
        for first in range(row * width, len(values), rows * width):
            for state in range(first, first + width):
                values[state] = rewards[state, 0] + gamma * values[next_states[state, 0]]
    least = 1.0
    for state in range(len(values)):
        for move in range(4):
            size = abs(rewards[state, move])
            least = size if 0 < size < least else least
    return least


@kernel
def back_up(
    next_states: States, rewards: Floats, values: Floats, gamma: float, slip: float, q: Floats
) -> None:
    """Write the value of each action, given the values of the states that it may lead to."""
    for state in range(len(values)):
        total = 0.0
        for move in range(4):
            q[state, move] = rewards[state, move] + gamma * values[next_states[state, move]]
            total += q[state, move]
        for move in range(4 if slip else 0):
            q[state, move] = (1 - slip) * q[state, move] + slip * (total / 4)
