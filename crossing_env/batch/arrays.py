"""The arrays of a batch, and the calls into the kernels that work on them."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env import migrations
from crossing_env._support import validation as check
from crossing_env.actions import checked_actions
from crossing_env.batch.capacity import check_capacity, keep_freed_memory
from crossing_env.batch.report import Report
from crossing_env.batch.threads import Threads, locked
from crossing_env.kernels import batch as kernels
from crossing_env.kernels import layout
from crossing_env.kernels.compiler import without_dispatch
from crossing_env.kernels.packing import OwnArrays, PackedLevels, pack_levels
from crossing_env.kernels.regret import write_regrets
from crossing_env.levels import Level
from crossing_env.levels.state import State
from crossing_env.observations import Boards
from crossing_env.settings import Settings

_INT64, _INT8, _BOOL = np.dtype(np.int64), np.dtype(np.int8), np.dtype(np.bool_)
MAX_THREADS = 1024


class BatchArrays(OwnArrays):
    """Many environments as arrays.

    Kernels run without the GIL and check nothing, so whoever hands them the arrays holds `lock`.
    """

    def __init__(
        self,
        settings: Settings,
        num_envs: int,
        *,
        num_threads: int = 1,
        autoreset: bool = False,
    ) -> None:
        self.num_envs = check.integer("the number of environments", num_envs, 1)
        self._autoreset, self.lock = autoreset, threading.RLock()
        self._long_seeds: dict[int, int] = {}
        threads = check.integer("num_threads", num_threads, 1, MAX_THREADS)
        rows = max(rows for rows, _ in settings.playlist.source.shapes)
        space: Any = settings.encoder.space()
        output_bytes = math.prod(space.shape) * space.dtype.itemsize + 64
        # A caller still holds one step's outputs while the next are written.
        each = layout.ENV.itemsize + rows * layout.LANE.itemsize + 2 * output_bytes
        check_capacity(self.num_envs, each)
        keep_freed_memory(self.num_envs * output_bytes)
        self.threads = Threads(threads, self.num_envs)
        self.envs = np.zeros(self.num_envs, layout.ENV)
        self.lanes = np.zeros((self.num_envs, rows), layout.LANE)
        self.motions = settings.playlist.source.motions
        self.begun = False
        self._best_returns = np.full(self.num_envs * settings.report_regret, np.nan)
        self._prepare(settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrations.batch(state))
        self.lock = threading.RLock()
        self._prepare(self.settings)

    @locked
    def use(self, settings: Settings, from_the_start: bool) -> None:
        """Play by these settings from each environment's next episode."""
        same_levels = settings.playlist == self.settings.playlist  # Weights aside.
        self._prepare(
            settings, (self._record["pool_start"][0], self._pool) if same_levels else None
        )
        if from_the_start:
            self.envs["draws"] = 0

    def _prepare(self, settings: Settings, ready: tuple[int, PackedLevels] | None = None) -> None:
        playlist, encoder = settings.playlist, settings.encoder
        pool_start, pool = ready or playlist.source.pool(playlist.start_level, playlist.count)
        self.settings: Settings = settings
        self._record = layout.settings_record(
            first_number=playlist.start_level,
            last_offset=playlist.count - 1,
            sequential=playlist.sequential,
            pool_start=pool_start,
            **encoder.kernel_fields,
            **settings.dynamics.kernel_fields,
        )
        self._cells = math.prod(encoder.shape) if encoder.kernel_fields else 0
        self._dtype = np.dtype(encoder.options.get("dtype", np.int8))
        # Whether the kernel's cells are the observations already.
        self.direct = encoder.shape == (self._cells,)
        self._pool: PackedLevels = pool
        totals = np.zeros(0) if playlist.weight_totals is None else playlist.weight_totals
        tables = (playlist.source.presets, playlist.source.patterns, pool.headers, pool.lanes)
        self._supply = (*tables, totals, self._best_returns)
        self._make_room(pool)
        self.motions = pool.motions.adopt(self.lanes, self.motions)

    def load_levels(self, indices: Sequence[int], levels: Sequence[Level]) -> None:
        """Give these environments these levels. `place` must follow, under the same lock."""
        packed = pack_levels(levels, solve=False)
        self._make_room(packed)
        in_use = self._pool.motions.adopt(self.lanes, self.motions)
        self.motions = in_use.adopt(packed.lanes, packed.motions)
        self.lanes[list(indices), : packed.lanes.shape[1]] = packed.lanes
        self.envs["header"][list(indices)] = packed.headers

    def place(self, index: int, state: State) -> None:
        """Put an environment, which holds the state's level already, in that state."""
        counts = (index, state.turn, state.row, state.column, state.steps, state.number, state.par)
        arguments = (*counts, self._record, self.envs, self.lanes, self.motions.array)
        without_dispatch(kernels.place, arguments)(*arguments)
        if self.settings.report_regret:
            self._best_returns[index] = np.nan

    def regrets(self) -> NDArray[np.float64]:
        """A row of best returns and a row of regrets. The caller holds the lock."""
        envs, bests, outputs = self.envs, self._best_returns, np.empty((2, self.num_envs))
        arguments = (self._record, envs, bests, outputs)
        write = without_dispatch(write_regrets, arguments)
        if write(*arguments):
            levels = PackedLevels(envs["header"], self.lanes, self.motions)
            for at in np.flatnonzero(np.isnan(bests)).tolist():
                par, limit = int(levels.headers["par"][at]), int(envs["max_steps"][at])
                bests[at] = self.settings.dynamics.best_return(levels.level(at), par, limit)
            write(*arguments)
        return outputs

    def _make_room(self, levels: PackedLevels) -> None:
        extra = levels.lanes.shape[1] - self.lanes.shape[1]
        if extra > 0:
            lanes = np.zeros((self.num_envs, levels.lanes.shape[1]), layout.LANE)
            lanes[:, :-extra] = self.lanes
            self.lanes = lanes

    def blank_report(self, cells: NDArray[Any] | None = None) -> Report:
        """Arrays for the kernel to write."""
        count = self.num_envs
        outputs = (
            np.empty((count, self._cells), self._dtype) if cells is None else cells,
            np.empty(count),
            np.empty((layout.COUNT_ROWS, count), _INT64),
            np.empty((layout.FLAG_ROWS, count), _BOOL),
            np.empty((count, 4), _INT8),
            None,
        )
        return tuple.__new__(Report, outputs)  # Report(*outputs), at a third of the cost.

    def bound_kernel(self, actions: NDArray[np.int64], report: Report) -> Callable[[], int]:
        """The step kernel with all its arguments fixed, until the levels next change."""
        state = (self._record, self.envs, self.lanes, self.motions.array)
        arguments = (0, self.num_envs, False, actions, *state, *self._supply, *report[:5])
        return partial(without_dispatch(kernels.advance, arguments, self._dtype), *arguments)

    def check_outcome(self, outcome: int) -> None:
        """Raise if the step kernel could not begin an episode."""
        if outcome == kernels.NO_LEVEL:
            self.begun = False
            raise ValueError("the generator found no winnable level for this preset")

    def _run(self, actions: NDArray[np.int64], cells: NDArray[Any] | None = None) -> Report:
        report = self.blank_report(cells)
        state = (0, self.num_envs, cells is not None, actions, self._record, self.envs, self.lanes)
        arguments = (*state, self.motions.array, *self._supply, *report[:5])
        advance = without_dispatch(kernels.advance, arguments, self._dtype)
        if self.threads.count == 1:  # A small batch would feel the cost of sharing.
            outcome = advance(*arguments)
        else:
            outcome = self.threads.run(advance, arguments[2:])
        if outcome == kernels.BAD_ACTION:
            checked_actions(actions, self.num_envs)
        elif outcome:
            self.check_outcome(outcome)
        if self.settings.report_regret:
            return tuple.__new__(Report, (*report[:5], self.regrets()))
        return report

    def observed(self, report: Report) -> Report:
        """The report, with its observations in the form that the space has."""
        boards = Boards(self.envs, self.lanes, self.motions, report.observations, self.threads.run)
        return report._replace(observations=self.settings.encoder.encode_batch(boards))
