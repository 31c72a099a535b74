"""Observations from bitboards."""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import indices, inlined, kernel
from crossing_env.kernels.layout import BOARD, LOCAL, LONGEST_PERIOD, Record, Records
from crossing_env.kernels.memory import (
    VIEW_LOOKAHEAD,
    VIEW_RADIUS,
    load_view,
    store_four_cells,
    store_view,
)
from crossing_env.kernels.rules import hazards, phase, rotated, rotated_rows, whole_row
from crossing_env.kernels.vectors import NARROW_WIDTH

Cells = NDArray[np.int8 | np.float32]
"""Kernels that write planes are compiled for each of the two types."""


@inlined
def write_cells(cells: Cells, start: int, bits: int, count: int) -> None:
    """Write the lowest `count` bits from `cells[start]` on, and touch nothing else."""
    if count < 4:
        for bit in range(count):
            cells[start + bit] = (bits >> bit) & 1
        return
    for group in range((count - 1) // 4):
        store_four_cells(cells, start + 4 * group, bits >> 4 * group)
    # The last store overlaps the one before, so that it ends exactly at the row's end.
    store_four_cells(cells, start + count - 4, bits >> count - 4)


@inlined
def _fits_a_vector(env: Record) -> bool:
    return bool(env.header.width <= NARROW_WIDTH and env.turn < LONGEST_PERIOD)


@inlined
def _write_default(cells: Cells, env: Record, lanes: Records, motions: Records) -> None:
    """`_write_local` for the default view of a narrow board: all its rows and turns at once."""
    width, lowest = env.header.width, env.row - VIEW_RADIUS
    drop = max(env.column - VIEW_RADIUS, 0)
    pad = drop - env.column + VIEW_RADIUS
    on_board = (whole_row(width) >> drop) << pad
    vehicles, powers, rows = load_view(lanes, motions, lowest, env.header.goal_row, env.turn)
    traffic = rotated_rows(vehicles, powers, width)
    store_view(cells, (rows & on_board) ^ -1, ((traffic & whole_row(width)) >> drop) << pad)


@inlined
def _write_local(
    cells: Cells,
    env: Record,
    lanes: Records,
    motions: Records,
    radius: int,
    lookahead: int,
) -> None:
    side = 2 * radius + 1
    width, goal_row, turn, lowest = (
        env.header.width,
        env.header.goal_row,
        env.turn,
        env.row - radius,
    )
    # A row is cut to the window by dropping columns on the left, or by padding there.
    drop, pad = max(env.column - radius, 0), max(radius - env.column, 0)
    on_board = (whole_row(width) >> drop) << pad
    for line in range(side):
        # The start and goal rows are empty, so they stand in for the rows beyond them.
        row = min(max(lowest + line, 0), goal_row)
        write_cells(cells, line * side, ~on_board if row == lowest + line else -1, side)
        lane = lanes[np.uint64(row)]
        vehicles, motion = hazards(lane), motions[lane.motion]
        now = phase(motion, turn)
        for ahead in range(lookahead + 1):
            later = rotated(vehicles, motion.shifts[now + np.uint64(ahead)], width)
            start = ((1 + ahead) * side + line) * side
            write_cells(cells, start, ((later >> drop) << pad) & on_board, side)


@inlined
def _write_board(
    cells: Cells, env: Record, lanes: Records, motions: Records, lookahead: int
) -> None:
    width, rows = env.header.width, env.header.goal_row + 1
    for row in range(rows):
        lane = lanes[row]
        write_cells(cells, row * width, 1 << env.column if row == env.row else 0, width)
        write_cells(cells, (rows + row) * width, -1 if lane.shelter else 0, width)
        vehicles, motion = hazards(lane), motions[lane.motion]
        now = phase(motion, env.turn)
        for ahead in range(lookahead + 1):
            later = rotated(vehicles, motion.shifts[now + np.uint64(ahead)], width)
            write_cells(cells, ((2 + ahead) * rows + row) * width, later, width)


@kernel
def observe(
    first: int,
    last: int,
    settings: Records,
    envs: Records,
    lanes: Records,
    motions: Records,
    observations: Cells,
) -> None:
    """Write the flat planes of environments first..last-1."""
    setting = settings[0]
    kind, radius, lookahead = setting.observation, setting.view_radius, setting.lookahead
    default = kind == LOCAL and radius == VIEW_RADIUS and lookahead == VIEW_LOOKAHEAD
    if default:
        # A loop of its own keeps its constants in registers.
        written = 0
        for index in indices(first, last):
            if _fits_a_vector(envs[index]):
                _write_default(observations[index], envs[index], lanes[index], motions)
                written += 1
        if written == last - first:
            return
    for index in indices(first, last):
        cells, env = observations[index], envs[index]
        if kind == BOARD:
            _write_board(cells, env, lanes[index], motions, lookahead)
        elif kind == LOCAL and not (default and _fits_a_vector(env)):
            _write_local(cells, env, lanes[index], motions, radius, lookahead)


@kernel
def observe_place(
    settings: Records,
    envs: Records,
    observations: Cells,
    headers: Records,
    lanes: Records,
    motions: Records,
    turn: int,
    row: int,
    column: int,
) -> None:
    """`observe` for a player on one level. `envs` is room for one record."""
    env = envs[0]
    env.header, env.turn, env.row, env.column = headers[0], turn, row, column
    observe(np.int64(0), np.int64(1), settings, envs, lanes, motions, observations)  # type: ignore[arg-type]
