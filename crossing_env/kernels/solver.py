"""Shortest crossings, by a breadth-first search over whole rows at once.

The search goes by *slack*: the steps taken beyond one for each row gained. A move up adds none,
a move sideways 1, and a move down 2. So one sweep up the board finds every cell that can be
reached with a given slack, and a level whose par is goal_row + 3 is solved in four sweeps.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import indices, inlined, kernel
from crossing_env.kernels.layout import NO_CROSSING, RUNNING, Record, Records
from crossing_env.kernels.memory import stack_rows
from crossing_env.kernels.rules import (
    hazards,
    moved,
    moves_on_board,
    rotated_rows,
    status_at,
    traffic,
    whole_row,
)
from crossing_env.kernels.vectors import any_bit, rows_beside, with_row, zeros

UNLIMITED = 2**62


@kernel
def steps_to_goal(
    header: Record,
    lanes: Records,
    motions: Records,
    turn: int,
    row: int,
    column: int,
    most_steps: int,
) -> int:
    """The fewest steps from a cell to the goal, or NO_CROSSING if `most_steps` are too few."""
    width, goal_row = header.width, header.goal_row
    if row == goal_row:
        return 0
    # The cells reached with the last slack and the one before, and all such at whole periods.
    newer, older = stack_rows(), stack_rows()
    seen_newer, seen_older = stack_rows(), stack_rows()
    for index in range(goal_row + 1):
        newer[index] = older[index] = 0
    older[row + 1] = 1 << column  # The first sweep then begins at the player's cell.
    checkpoint, highest = header.period, row + 1

    for slack in range(most_steps - (goal_row - row) + 1):
        reached = alive = 0
        for index in range(max(0, row - (slack >> 1)), goal_row):
            beside = newer[index]
            free = ~traffic(lanes[np.uint64(index)], motions, turn + slack + index - row, width)
            arrivals = (beside << 1) | (beside >> 1) | older[index + 1]
            reached = (reached | arrivals) & (free & whole_row(width))
            newer[index], older[index] = reached, beside
            alive |= reached | beside
            if index >= highest:  # Nothing has been above here, so only a move up can go on.
                if not reached:
                    break
                highest = index + 1
        if reached:
            return goal_row - row + slack  # type: ignore[no-any-return]
        if not alive:
            break
        older[goal_row] = 0

        if slack == checkpoint:
            # Traffic has come round. If the search has found nothing new since, it never will.
            news = 0
            for index in range(goal_row):
                if slack == header.period:
                    seen_newer[index] = seen_older[index] = 0
                news |= newer[index] & ~seen_newer[index] | older[index] & ~seen_older[index]
                seen_newer[index] |= newer[index]
                seen_older[index] |= older[index]
            if not news:
                break
            checkpoint += header.period
    return NO_CROSSING


@inlined
def par_within(header: Record, lanes: Records, motions: Records, most_steps: int) -> int:
    """The steps from the start to the goal, or NO_CROSSING if `most_steps` are too few."""
    # Plain int64 arguments: a constant or an int16 would have numba compile the search again.
    zero: Any = np.int64(0)
    return steps_to_goal(
        header, lanes, motions, zero, zero, zero + header.start_column, zero + most_steps
    )


@inlined
def narrow_par(header: Record, lanes: Records, motions: Records, most_steps: int) -> int:
    """Par as `steps_to_goal` finds it, for a board that fits one vector, a turn at a time.

    The board has NARROW_WIDTH columns and NARROW_ROWS rows at most, and cycles of 1, 2 or 4 speeds.
    """
    width, goal_row = header.width, header.goal_row
    vehicles = speeds = nothing = zeros()
    for row in indices(1, goal_row):
        vehicles = with_row(vehicles, row, hazards(lanes[row]))
        speeds = with_row(speeds, row, motions[lanes[row].motion].nibbles)
    reached = with_row(nothing, 0, 1 << header.start_column)
    last_lane = with_row(nothing, goal_row - 1, -1)
    now, second = 1 << (speeds & 15), 1 << (speeds >> 4 & 15)
    third, fourth = 1 << (speeds >> 8 & 15), 1 << (speeds >> 12)
    for turn in range(1, most_steps):
        vehicles = rotated_rows(vehicles, now, width) & whole_row(width)
        now, second, third, fourth = second, third, fourth, now
        arrivals = rows_beside(reached) | (reached << 1) | (reached >> 1)
        reached = arrivals & (vehicles ^ whole_row(width))
        if any_bit(reached & last_lane):
            return turn + 1
    return NO_CROSSING


@kernel
def find_pars(headers: Records, lanes: Records, motions: Records) -> None:
    """Fill in each level's par."""
    for index in range(len(headers)):
        headers[index].par = par_within(headers[index], lanes[index], motions, UNLIMITED)


@kernel
def measure_moves(
    envs: Records, lanes: Records, motions: Records, steps: NDArray[np.int64]
) -> None:
    """For each environment and move, the fewest steps to the goal that begin with that move."""
    most: Any = np.int64(UNLIMITED)
    for index in indices(0, len(envs)):
        env, level = envs[index], lanes[index]
        header, best = env.header, UNLIMITED
        on_board = moves_on_board(header, env.row, env.column)
        running = status_at(header, level, motions, env.turn, env.row, env.column) == RUNNING
        for action in range(4):
            turn, row, column = moved(on_board, env.turn, env.row, env.column, action)
            steps[index, action] = 0
            if running and turn != env.turn:
                rest = steps_to_goal(header, level, motions, turn, row, column, most)
                steps[index, action] = NO_CROSSING if rest == NO_CROSSING else rest + 1
                best = best if rest == NO_CROSSING else min(best, rest + 1)
        for action in range(4):
            if steps[index, action] == 0:  # A rejected move only wastes a step.
                steps[index, action] = NO_CROSSING if best == UNLIMITED else best + 1


@kernel
def write_plan(headers: Records, lanes: Records, motions: Records, plan: NDArray[np.int8]) -> None:
    """Write a shortest crossing of the first level. `plan` is as long as its par."""
    header = headers[0]
    turn, row, column = 0, 0, header.start_column + 0
    for step in range(len(plan)):
        left, on_board = len(plan) - step - 1, moves_on_board(header, row, column)
        for action in range(4):
            new_turn, new_row, new_column = moved(on_board, turn, row, column, action)
            if new_turn != turn and (
                steps_to_goal(header, lanes[0], motions, new_turn, new_row, new_column, left)
                == left
            ):
                plan[step], turn, row, column = action, new_turn, new_row, new_column
                break
