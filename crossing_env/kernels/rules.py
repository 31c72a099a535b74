"""The rules over bitboards. The batch, the solver and the tables all use this one form.

They use arithmetic in place of branches: a crash is hard to predict, and a wrong guess costs the
processor as much as the rest of the step.
"""

from typing import Any

import numpy as np

from crossing_env.kernels.compiler import inlined, opaque
from crossing_env.kernels.layout import CRASHED, LONGEST_PERIOD, WON, Record, Records
from crossing_env.kernels.vectors import high_product
from crossing_env.model import DIRECTION_CHANGES

_ROW_CHANGES, _COLUMN_CHANGES = np.array(list(DIRECTION_CHANGES.values())).T.copy()


@inlined
def whole_row(width: int) -> int:
    """The bitboard of every column."""
    return (1 << width) - 1


@inlined
def hazards(lane: Record) -> int:
    """The lane's vehicles at turn 0, if they can hit the player."""
    return lane.vehicles & opaque(lane.shelter - 1)  # type: ignore[no-any-return]


@inlined
def phase(motion: Record, turn: int) -> np.uint64:
    """Where a turn is in the motion's table. Few games are long enough to need the division."""
    return np.uint64(turn) if turn < LONGEST_PERIOD else np.uint64(turn) % np.uint64(motion.period)


@inlined
def rotated(vehicles: int, shift: int, width: int) -> int:
    """The vehicles `shift` columns on. Bits beyond the width are left for the caller to mask."""
    return (vehicles << shift) | (vehicles >> (width - shift))


@inlined
def rotated_rows(vehicles: Any, powers: Any, width: int) -> Any:
    """`rotated` for a vector, given 2**shift. AVX2 can multiply item by item, but not shift so."""
    return vehicles * powers | high_product(vehicles << (16 - width), powers)


@inlined
def traffic(lane: Record, motions: Records, turn: int, width: int) -> int:
    """The cells of a row that are fatal after `turn`, unmasked as in `rotated`."""
    motion = motions[lane.motion]
    return rotated(hazards(lane), motion.shifts[phase(motion, turn)], width)


@inlined
def status_at(
    header: Record, lanes: Records, motions: Records, turn: int, row: int, column: int
) -> int:
    """How the game stands for a player on this cell after `turn`."""
    hit = (traffic(lanes[np.uint64(row)], motions, turn, header.width) >> column) & 1
    return CRASHED * hit + WON * (row == header.goal_row)  # type: ignore[no-any-return]


@inlined
def moves_on_board(header: Record, row: int, column: int) -> int:
    """A bit for each action that stays on the board from this cell."""
    upright = (row < header.goal_row) + 2 * (row > 0)
    return int(upright + 4 * (column > 0) + 8 * (column < header.width - 1))


@inlined
def moved(on_board: int, turn: int, row: int, column: int, action: int) -> tuple[int, int, int]:
    """The turn, row and column after an action. One that is not `on_board` changes none of them."""
    allowed = opaque(on_board >> action & 1)
    up, right = _ROW_CHANGES[np.uint64(action)], _COLUMN_CHANGES[np.uint64(action)]
    return turn + allowed, row + up * allowed, column + right * allowed
