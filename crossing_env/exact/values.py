"""Optimal values of a table: by sweeps, or by policy iteration where sweeps would take too long."""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.layout import RUNNING
from crossing_env.kernels.packing import PackedLevels
from crossing_env.kernels.rewards import pack_rewards
from crossing_env.kernels.tables import (
    Floats,
    States,
    Statuses,
    back_up,
    fill_table,
    sweep_values,
    walk_up,
)
from crossing_env.levels.numbering import checked_state_count
from crossing_env.rewards import Rewards

_QUICK_SWEEPS = 400
_MOST_BACKUPS = 3_000_000_000
_MOST_CELLS_TO_SOLVE = 1024
_MOST_POLICIES = 200


def tabulate(level: PackedLevels, rewards: Rewards) -> tuple[Statuses, States, Floats]:
    """Each state's status, and each move's next state and reward, for the first of the levels."""
    count = checked_state_count(level.state_shape)
    arrays = np.empty(count, np.int8), np.empty((count, 4), np.uint32), np.empty((count, 4))
    fill_table(level.headers, level.lanes, level.motions.array, pack_rewards(rewards), *arrays)
    return arrays


def optimal_q(
    shape: tuple[int, int, int],
    statuses: Statuses,
    next_states: States,
    rewards: Floats,
    step_reward: float,
    gamma: float,
    slip: float,
) -> Floats:
    """Q*, with shape (states, 4). Raises ValueError where there is no finite answer."""
    endless = gamma == 1 and slip == 0
    if endless and step_reward > 0:
        raise ValueError(
            "values are infinite: with gamma 1 and a positive step reward, a rejected move is a "
            "profitable loop. Use a gamma below 1"
        )
    # Walking straight up always ends, so sweeps that start from its values rise in few steps.
    values = np.zeros(len(statuses))
    # Tolerances go by each state's own size, or a huge reward out of reach would blur the rest.
    unit = walk_up(next_states, rewards, values, shape[1], shape[2], gamma)
    if endless and step_reward == 0:
        values = np.where(_can_idle(next_states, rewards), np.maximum(values, 0), values)

    # Under any other setting every policy has a finite value, which is what solving needs.
    can_solve = not endless and shape[1] * shape[2] <= _MOST_CELLS_TO_SOLVE
    sweeps = _QUICK_SWEEPS if can_solve else _MOST_BACKUPS // len(statuses)
    if not sweep_values(statuses, next_states, rewards, values, gamma, slip, unit, sweeps):
        if not can_solve:
            raise ValueError("values settle too slowly on a level this large: use a lower gamma")
        values = _iterate_policies(shape, statuses, next_states, rewards, values, gamma, slip)
    return backed_up(next_states, rewards, values, gamma, slip)


def backed_up(
    next_states: States, rewards: Floats, values: Floats, gamma: float, slip: float
) -> Floats:
    """The value of each action, given the values of the states that it may lead to."""
    q = np.empty(rewards.shape)
    back_up(next_states, rewards, values, gamma, slip, q)
    return q


def _can_idle(next_states: States, rewards: Floats) -> NDArray[np.bool_]:
    """The states from which play can go on for ever, or end, with every reward 0."""
    idle, free = np.ones(len(rewards), np.bool_), rewards == 0
    while not np.array_equal(idle, still := (free & idle[next_states]).any(axis=1)):
        idle = still
    return idle


def _iterate_policies(
    shape: tuple[int, int, int],
    statuses: Statuses,
    next_states: States,
    rewards: Floats,
    values: Floats,
    gamma: float,
    slip: float,
) -> Floats:
    every = np.arange(len(values))
    policy = backed_up(next_states, rewards, values, gamma, slip).argmax(axis=1)
    for _ in range(_MOST_POLICIES):
        moves = np.full(rewards.shape, slip / 4)
        moves[every, policy] += 1 - slip
        moves[statuses != RUNNING] = 0
        try:
            values = _evaluate(shape, next_states, rewards, moves, gamma)
        except np.linalg.LinAlgError:
            break
        q = backed_up(next_states, rewards, values, gamma, slip)
        sizes = (np.abs(rewards) + np.abs(values)[next_states]).max(axis=1)
        better = q.max(axis=1) > q[every, policy] + 1e-13 * sizes
        if not better.any():
            return values
        policy = np.where(better, q.argmax(axis=1), policy)
    raise ValueError("episodes last so long that floats cannot hold their values: lower gamma")


def _evaluate(
    shape: tuple[int, int, int], next_states: States, rewards: Floats, moves: Floats, gamma: float
) -> Floats:
    """A policy's values, by one linear system the size of the board.

    Each turn's values are an affine map of the next turn's. Composed round the period, the maps
    give turn 0's values in terms of themselves.
    """
    period, cells = shape[0], shape[1] * shape[2]
    rejected = next_states == np.arange(len(moves))[:, None]
    onward = np.where(rejected, 0, moves)
    # A rejected move repeats its state, so it only scales what the other moves give.
    leaving = np.where(moves.any(axis=1), 1 - gamma + gamma * onward.sum(axis=1), 1)
    weights = (gamma * onward / leaving[:, None]).reshape(period, cells, 4)
    constants = ((moves * rewards).sum(axis=1) / leaving).reshape(period, cells)
    targets = (next_states % cells).reshape(period, cells, 4)

    affine = np.eye(cells, cells + 1)
    for turn in reversed(range(period)):
        affine = np.einsum("cm,cmk->ck", weights[turn], affine[targets[turn]])
        affine[:, -1] += constants[turn]
    later = np.linalg.solve(np.eye(cells) - affine[:, :-1], affine[:, -1])
    values = np.empty((period, cells))
    for turn in reversed(range(period)):
        later = values[turn] = constants[turn] + (weights[turn] * later[targets[turn]]).sum(axis=1)
    return values.ravel()
