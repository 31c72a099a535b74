"""One step of a batch: move the players, begin the episodes that are due, and report."""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels import layout
from crossing_env.kernels.compiler import indices, inlined, kernel, opaque
from crossing_env.kernels.generator import MOST_ATTEMPTS, generate
from crossing_env.kernels.layout import CRASHED, DRAW, RUNNING, TIMED_OUT, WON, Record, Records
from crossing_env.kernels.memory import prefetch, stack_rows, store_four_cells
from crossing_env.kernels.observer import Cells, observe
from crossing_env.kernels.randomness import level_offset, slipped, weighted_offset
from crossing_env.kernels.rewards import rates, return_so_far, reward_for
from crossing_env.kernels.rules import moved, moves_on_board, status_at

DONE, BAD_ACTION, NO_LEVEL = range(3)

_BLOCK = 32  # Environments whose levels and float planes fit the first cache together.
_BEYOND_CACHE = 20_000  # Environments.
_CACHE_LINE = 64


@inlined
def _prefetch_rows(array: Records, first: int, last: int) -> None:
    for offset in range(first * array.strides[0], last * array.strides[0], _CACHE_LINE):
        prefetch(array, offset)


@inlined
def _play(env: Record, lanes: Records, motions: Records, settings: Record, action: int) -> float:
    if settings.slip > 0:
        action = slipped(env.key, env.slips, settings.slip, action)  # type: ignore[assignment]
        env.slips += env.status == RUNNING
    turn, row, column = moved(env.on_board, env.turn, env.row, env.column, action)
    status = status_at(env.header, lanes, motions, turn, row, column)
    reward = reward_for(settings.rewards, status, row - env.row, env.step_reward, env.row_reward)
    env.rejected = turn == env.turn
    env.turn, env.row, env.column = turn, row, column
    env.steps += 1
    env.episode_return += reward
    env.status = status + TIMED_OUT * opaque((status == RUNNING) & (env.steps >= env.max_steps))
    return reward


@inlined
def _next_number(env: Record, settings: Record, totals: Records, index: int, count: int) -> int:
    if env.requested != DRAW:
        return env.requested  # type: ignore[no-any-return]
    if settings.sequential:
        size = np.uint64(settings.last_offset) + np.uint64(1)
        offset = np.int64(np.uint64(index + env.draws * count) % size)
    elif len(totals):
        offset = weighted_offset(env.key, env.draws, totals)
    else:
        offset = level_offset(env.key, env.draws, settings.last_offset)
    env.draws += 1
    return settings.first_number + offset  # type: ignore[no-any-return]


@inlined
def _begin(env: Record, settings: Record) -> None:
    goal_row = env.header.goal_row
    usual_limit = settings.rewards.steps_per_row * goal_row
    env.max_steps = settings.max_steps or usual_limit
    env.step_reward, env.row_reward = rates(settings.rewards, goal_row)
    env.turn = env.steps = env.row = 0
    env.column = env.header.start_column
    env.episode_return = 0.0
    env.status, env.requested = RUNNING, DRAW
    env.rejected = env.due = False


@inlined
def _report(
    env: Record,
    index: int,
    counts: NDArray[np.int64],
    flags: NDArray[np.bool_],
    action_masks: NDArray[np.int8],
) -> None:
    status = env.status
    counts[layout.LEVEL, index] = env.number
    counts[layout.PAR, index] = env.header.par
    counts[layout.TURN, index] = env.turn
    flags[layout.TERMINATED, index] = (status == WON) | (status == CRASHED)
    flags[layout.TRUNCATED, index] = status == TIMED_OUT
    flags[layout.REJECTED, index] = env.rejected
    flags[layout.SUCCESS, index] = status == WON
    env.on_board = on_board = moves_on_board(env.header, env.row, env.column)
    store_four_cells(action_masks, 4 * np.int64(index), on_board)


@kernel
def place(
    index: int,
    turn: int,
    row: int,
    column: int,
    steps: int,
    number: int,
    par: int,
    settings: Records,
    envs: Records,
    lanes: Records,
    motions: Records,
) -> None:
    """Put an environment, which holds its level already, in the middle of an episode."""
    env = envs[index]
    _begin(env, settings[0])
    env.turn, env.row, env.column, env.steps = turn, row, column, steps
    env.number, env.header.par = number, par
    env.episode_return = return_so_far(steps, row, env.step_reward, env.row_reward)
    status = status_at(env.header, lanes[index], motions, turn, row, column)
    env.status = TIMED_OUT if status == RUNNING and steps >= env.max_steps else status


@kernel
def advance(
    first: int,
    last: int,
    observed: bool,
    actions: NDArray[np.int64],
    settings_array: Records,
    envs: Records,
    lanes: Records,
    motions: Records,
    presets: Records,
    patterns: Records,
    pool_headers: Records,
    pool_lanes: Records,
    weight_totals: NDArray[np.float64],
    best_returns: NDArray[np.float64],
    observations: Cells,
    rewards: NDArray[np.float64],
    counts: NDArray[np.int64],
    flags: NDArray[np.bool_],
    action_masks: NDArray[np.int8],
) -> int:
    """Advance environments first..last-1 and write all their outputs. No actions, no moves.

    An environment whose episode is over ignores its action, and begins the next one. If
    `observed`, the observations are current already, but for the episodes that begin.
    Every piece of a batch checks all the actions, so that a bad one stops each before any change.
    """
    all_bits = 0
    for index in range(len(actions)):
        all_bits |= actions[index]
    if all_bits & ~3:
        return BAD_ACTION

    settings, due = settings_array[0], stack_rows()
    # Blocks keep each environment in the cache between passes, and the list of due ones short.
    for start in range(first, last, _BLOCK):
        stop, waiting = min(start + _BLOCK, last), 0
        for index in indices(start, stop):
            env, due[waiting] = envs[index], index
            if len(actions):
                # A finished episode is played too, then replaced: that costs less than a branch.
                waiting += env.status != RUNNING
                rewards[index] = _play(env, lanes[index], motions, settings, actions[index] & 3)
            else:
                waiting += env.due
                rewards[index] = 0.0

        for entry in range(waiting):
            slot = np.uint64(due[entry])
            env, level = envs[slot], lanes[slot]
            if len(envs) > _BEYOND_CACHE:
                # Making a level takes no memory traffic, so what comes next can load meanwhile.
                share, end = entry * _BLOCK // waiting, (entry + 1) * _BLOCK // waiting
                _prefetch_rows(observations, start + share, start + end)
                _prefetch_rows(envs, stop + share, stop + end)
                _prefetch_rows(lanes, stop + share, stop + end)
            if len(best_returns):
                best_returns[slot] = np.nan
            env.number = _next_number(env, settings, weight_totals, due[entry], len(envs))
            place = np.uint64(env.number - settings.pool_start)
            if place < np.uint64(len(pool_headers)):
                env.header = pool_headers[place]
                for row in indices(0, pool_lanes.shape[1]):
                    level[row] = pool_lanes[place, row]
            else:
                most: Record = np.int64(MOST_ATTEMPTS)
                if not generate(env.header, level, presets[0], patterns, motions, env.number, most):
                    return NO_LEVEL
            _begin(env, settings)
            rewards[slot] = 0.0

        for index in indices(start, stop):
            _report(envs[index], index, counts, flags, action_masks)
        if not observed:
            observe(start, stop, settings_array, envs, lanes, motions, observations)
        for entry in range(waiting if observed else 0):
            observe(due[entry], due[entry] + 1, settings_array, envs, lanes, motions, observations)

    for mask in range(layout.FIRST_MASK, layout.FLAG_ROWS):
        for index in indices(first, last):
            flags[mask, index] = True
    return DONE
