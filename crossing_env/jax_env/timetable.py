"""Traffic as a timetable, from which crashes and observations are only looked up.

A timetable is a uint32 array of (level, page, row, column). Bit k of a cell on page p is set if a
vehicle that can hit stands there after turn p x `turns_a_page` + k. Pages overlap by the lookahead,
so one observation never needs two. The top bit is the cell's own mark: off the board for `local`,
whose boards lie in a margin of such cells, and shelter for `board`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.typing import NDArray

from crossing_env.levels import LaneSpec, Level

_TURN_BITS = 31
_MARK = np.uint32(1 << _TURN_BITS)
_MOST_BYTES = 2**30

LONGEST_LOOKAHEAD = _TURN_BITS - 1

Place = tuple[jax.Array, jax.Array, jax.Array, jax.Array]
"""(the level's index, the turn modulo its period, row, column)."""


@dataclass(frozen=True)
class View:
    """One kind of observation, and the timetables that serve it. `radius` is None for `board`."""

    shape: tuple[int, ...]
    dtype: str
    lookahead: int
    radius: int | None

    @property
    def turns_a_page(self) -> int:
        """The turns that are looked up on one page."""
        return _TURN_BITS - self.lookahead

    @property
    def layout(self) -> str:
        """The options that decide where things are in a timetable."""
        window = 'obs_type="board"' if self.radius is None else f"view_radius={self.radius}"
        return f"{window}, lookahead={self.lookahead}"

    @property
    def margin(self) -> int:
        """The cells on each side of a board."""
        return self.radius or 0

    def timetable(self, levels: Sequence[Level]) -> NDArray[np.uint32]:
        """The timetable of these levels. Raises ValueError if it would be too large."""
        period, rows, width = map(max, zip(*(level.state_shape for level in levels), strict=True))
        pages, margin = -(-period // self.turns_a_page), self.margin
        shape = (len(levels), pages, rows + 2 * margin, width + 2 * margin)
        if (size := 4 * np.prod(shape, dtype=float)) > _MOST_BYTES:
            raise ValueError(
                f"{len(levels):,} levels of up to {rows}x{width} cells, whose traffic repeats "
                f"within {period:,} turns, would take {size / 2**30:.1f} GiB, and a pool takes "
                "1 GiB at most: lower num_levels"
            )
        turns = np.arange(pages)[:, None] * self.turns_a_page + np.arange(_TURN_BITS)
        visits = cache(lambda speeds, width: _visits(speeds, width, turns))
        lane_cells = cache(lambda columns, *motion: visits(*motion)[list(columns)].sum(axis=0))
        table = np.full(shape, _MARK, np.uint32)
        for cells, level in zip(table, levels, strict=True):
            board = cells[:, margin : margin + level.goal_row + 1, margin : margin + level.width]
            board[:] = 0
            for lane in level.lanes:
                board[:, lane.row] = lane_cells(lane.columns, lane.speeds, level.width)
            for row in level.shelter_rows:
                board[:, row] = _MARK if self.radius is None else 0
        return table

    def is_hit(self, table: jax.Array, place: Place) -> jax.Array:
        """Whether a vehicle that can hit stands on this place."""
        index, turn, row, column = place
        page, bit = self._page_and_bit(turn)
        return table[index, page, self.margin + row, self.margin + column] >> bit & 1 == 1

    def observe(self, table: jax.Array, place: Place) -> jax.Array:
        """What a player on this place sees."""
        index, turn, row, column = place
        page, bit = self._page_and_bit(turn)
        if self.radius is None:
            cells = table[index, page].ravel()
            planes = [jnp.arange(cells.size) == row * table.shape[3] + column]
        else:
            window = (1, 1, 2 * self.radius + 1, 2 * self.radius + 1)
            cells = lax.dynamic_slice(table, (index, page, row, column), window).ravel()
            planes = []
        planes.append(cells >= _MARK)
        planes += [cells >> bit & 1 << ahead != 0 for ahead in range(self.lookahead + 1)]
        # Flat planes joined end to end compile to vector loops. One broadcast is ten times slower.
        one, zero = jnp.ones((), self.dtype), jnp.zeros((), self.dtype)
        return jnp.concatenate([jnp.where(on, one, zero) for on in planes]).reshape(self.shape)

    def _page_and_bit(self, turn: jax.Array) -> tuple[jax.Array, jax.Array]:
        page, bit = jnp.divmod(turn.astype(jnp.uint32), self.turns_a_page)
        return page.astype(jnp.int32), bit


def _visits(speeds: tuple[int, ...], width: int, turns: NDArray[np.int_]) -> NDArray[np.int_]:
    """`visits[start, page, column]`: the timetable of a lane's one vehicle, by where it starts."""
    lane, columns = LaneSpec(1, (), speeds), np.arange(width)
    shifts = np.array([[lane.travelled(turn) % width for turn in page] for page in turns.tolist()])
    from_first = (1 << np.arange(_TURN_BITS)) @ (shifts[..., None] == columns)
    return np.stack([np.roll(from_first, start, axis=1) for start in range(width)])
