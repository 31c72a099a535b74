"""Tables of Q*, found by a level's content and kept within a memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import numpy as np

from crossing_env.exact.values import optimal_q, tabulate
from crossing_env.kernels.packing import PackedLevels
from crossing_env.kernels.tables import Floats
from crossing_env.rewards import Rewards

Terms = tuple[Rewards, float, float]
"""The rewards, the slip and the gamma that values are under."""

CACHE_BYTES = 32 * 2**20
_CACHE_TABLES = 1024


class _Recent:
    def __init__(self) -> None:
        self._tables: OrderedDict[Any, Floats] = OrderedDict()
        self._bytes, self._lock = 0, threading.Lock()

    def take(self, key: Any) -> Floats | None:
        with self._lock:
            if key in self._tables:
                self._tables.move_to_end(key)
            return self._tables.get(key)

    def keep(self, key: Any, table: Floats) -> None:
        with self._lock:
            tables = self._tables
            if tables.setdefault(key, table) is table:
                self._bytes += table.nbytes
            while len(tables) > 1 and (self._bytes > CACHE_BYTES or len(tables) > _CACHE_TABLES):
                self._bytes -= tables.popitem(last=False)[1].nbytes


_recent = _Recent()


def solved_q(levels: PackedLevels, index: int, terms: Terms) -> Floats:
    """One level's Q*, with shape (period, rows, width, 4)."""
    (rewards, slip, gamma), own = terms, slice(index, index + 1)
    level = PackedLevels(levels.headers[own], levels.lanes[own], levels.motions)
    shape = level.state_shape
    q = optimal_q(shape, *tabulate(level, rewards), rewards.per_step(shape[1] - 1), gamma, slip)
    return q.reshape(*shape, 4)


class TablesInPlay:
    """Also holds the tables of its last levels, which together may exceed the shared budget."""

    def __init__(self) -> None:
        self._terms: Terms | None = None
        self._tables: dict[bytes, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TablesInPlay, ()

    def q_tables(self, levels: PackedLevels, terms: Terms) -> list[Floats]:
        """`solved_q` for each level. They are shared, so copy before handing one out."""
        levels, found = levels.with_true_periods(), []
        held, tables = self._tables if terms == self._terms else {}, dict[bytes, Floats]()
        for index, key in enumerate(_contents(levels)):
            table = tables.get(key, held.get(key))
            if table is None and (table := _recent.take((key, terms))) is None:
                _recent.keep((key, terms), table := solved_q(levels, index, terms))
            tables[key] = table
            found.append(table)
        self._terms, self._tables = terms, tables
        return found


def _contents(levels: PackedLevels) -> Iterator[bytes]:
    """What decides each level's values, whichever table numbers its motions."""
    lanes, headers = levels.lanes, levels.headers
    signatures = levels.motions.array["signature"][lanes["motion"]].view(np.int64)
    rows = np.stack([np.where(lanes["shelter"], 0, lanes["vehicles"]), signatures], axis=2)
    rows[:, 0, 0], rows[:, 0, 1] = headers["width"], headers["period"]  # The start row is empty.
    for level, goal_row in zip(rows, headers["goal_row"].tolist(), strict=True):
        yield level[:goal_row].tobytes()
