"""The arrays of a batch, and the checked calls into the kernel that advances them."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.actions import checked_actions
from crossing_env.batch.capacity import check_capacity
from crossing_env.batch.report import Report
from crossing_env.batch.resets import requested_numbers, seed_keys, without_placeholders
from crossing_env.batch.threads import Threads, locked
from crossing_env.common.state import NoEpisodeError, ResetNeededError, State, checked_state
from crossing_env.kernels import batch as kernels
from crossing_env.kernels import layout
from crossing_env.kernels.compiler import without_dispatch
from crossing_env.kernels.packing import OwnArrays, PackedLevels, pack_levels
from crossing_env.levels import Level
from crossing_env.observations import Boards
from crossing_env.settings import Settings

_NO_ACTIONS = np.zeros(0, np.int64)
_INT64, _INT8, _BOOL = np.dtype(np.int64), np.dtype(np.int8), np.dtype(np.bool_)
_compiled: dict[Any, Callable[..., int]] = {}
MAX_THREADS = 1024


class Engine(OwnArrays):
    """Many environments as arrays. With `autoreset`, a step after an ending is a reset.

    Kernels run without the GIL and check nothing, so whoever hands them the arrays holds `lock`.
    """

    def __init__(
        self,
        settings: Settings,
        num_envs: int,
        *,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
        autoreset: bool = False,
    ) -> None:
        self.num_envs = check.integer("the number of environments", num_envs, 1)
        self._step_cap = check.LARGEST_INTEGER
        # -1 is how gymnasium.make spells "no limit".
        if max_episode_steps is not None and max_episode_steps != -1:
            self._step_cap = check.integer(
                "max_episode_steps", max_episode_steps, 1, self._step_cap
            )
            settings.warn_of_idle_time_limit(self._step_cap)
        self._autoreset, self.lock = autoreset, threading.RLock()
        self._long_seeds: dict[int, int] = {}
        threads = check.integer("num_threads", num_threads, 1, MAX_THREADS)
        rows = max(rows for rows, _ in settings.playlist.source.shapes)
        space: Any = settings.encoder.space()
        output_bytes = math.prod(space.shape) * space.dtype.itemsize + 64
        # A caller still holds one step's outputs while the next are written.
        each = layout.ENV.itemsize + rows * layout.LANE.itemsize + 2 * output_bytes
        check_capacity(self.num_envs, each)
        self.threads = Threads(threads, self.num_envs)
        self.envs = np.zeros(self.num_envs, layout.ENV)
        self.lanes = np.zeros((self.num_envs, rows), layout.LANE)
        self.motions = settings.playlist.source.motions
        self.begun = False
        self.use(settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_long_seeds": {}, **state})
        self.lock = threading.RLock()
        self._prepare(vars(self).pop("options", None) or self.settings)  # Its name in format 1.

    @locked
    def use(self, settings: Settings) -> None:
        """Play by these settings from each environment's next episode."""
        self._prepare(settings)
        if settings.playlist.sequential:
            self.envs["draws"] = 0

    def _prepare(self, settings: Settings) -> None:
        playlist, encoder = settings.playlist, settings.encoder
        pool_start, pool = playlist.source.pool(playlist.start_level, playlist.count)
        self.settings: Settings = settings
        self._record = layout.settings_record(
            first_number=playlist.start_level,
            last_offset=playlist.count - 1,
            sequential=playlist.sequential,
            pool_start=pool_start,
            step_cap=self._step_cap,
            **encoder.kernel_fields,
            **settings.dynamics.kernel_fields,
        )
        self._cells = math.prod(encoder.shape) if encoder.kernel_fields else 0
        # Whether the kernel's cells are the observations already.
        self.direct = encoder.shape == (self._cells,) and encoder.space().dtype == _INT8
        self._pool, source = pool, playlist.source
        self._supply = (source.presets, source.patterns, pool.headers, pool.lanes)
        self._make_room(pool)
        self.motions = pool.motions.adopt(self.lanes, self.motions)

    def require_episodes(self) -> None:
        """Raise unless every environment has begun an episode."""
        if not self.begun:
            raise NoEpisodeError

    def seeds(self) -> list[int]:
        """The seed that would start each environment's sequence of levels again."""
        self.require_episodes()
        return [self._long_seeds.get(key, key % 2**64) for key in self.envs["key"].tolist()]

    @locked
    def reset(
        self, seeds: Any = None, numbers: Any = None, chosen: NDArray[np.bool_] | None = None
    ) -> Report:
        """Begin episodes, in all environments or the chosen ones. None keeps a seed, or draws."""
        if chosen is None:
            chosen = np.ones(self.num_envs, np.bool_)
        elif not chosen.all():
            self.require_episodes()
            seeds, numbers = (without_placeholders(one, chosen) for one in (seeds, numbers))
        seeded, keys = seed_keys(seeds, self.num_envs, self._long_seeds)
        requested = requested_numbers(numbers, self.num_envs, self.settings)
        self._key_at_first()
        envs, keyed, places = self.envs, np.flatnonzero(seeded & chosen), np.flatnonzero(chosen)
        envs["key"][keyed] = keys[keyed]
        envs["draws"][keyed] = envs["slips"][keyed] = 0
        envs["requested"][places] = requested[places]
        envs["due"] = chosen
        self.begun = True
        return self.report()

    @locked
    def restart(self, finished: NDArray[np.bool_], observations: NDArray[Any]) -> Report:
        """Begin the next episode in these environments, and update the last step's observations."""
        self.envs["due"] = finished
        if self.direct:
            return self._run(_NO_ACTIONS, observations)
        report = self._run(_NO_ACTIONS, np.empty((self.num_envs, self._cells), _INT8))
        cells = report.observations[finished]
        boards = Boards(self.envs[finished], self.lanes[finished], self.motions, cells)
        observations[finished] = self.settings.encoder.encode_batch(boards)
        return report._replace(observations=observations)

    @locked
    def report(self) -> Report:
        """Begin the episodes that are due, and describe every environment."""
        return self.observed(self._run(_NO_ACTIONS))

    def step(self, actions: Any) -> Report:
        """Play one action in each environment. Bad actions change nothing."""
        if not self.begun:
            raise NoEpisodeError
        ready = (
            type(actions) is np.ndarray
            and actions.dtype is _INT64
            and actions.shape == (self.num_envs,)
            and actions.flags.carray
        )
        # The kernel checks the values of a ready array, for far less than NumPy would take.
        actions = actions if ready else checked_actions(actions, self.num_envs)
        if not self._autoreset and (statuses := self.envs["status"]).any():
            raise ResetNeededError(
                f"the episode of environment {np.flatnonzero(statuses)[0]} is over: "
                "reset it before the next step()"
            )
        with self.lock:
            report = self._run(actions)
            return report if self.direct else self.observed(report)

    def episode_totals(self, rows: Any) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The return and the steps so far in these environments."""
        return self.envs["episode_return"][rows], self.envs["steps"][rows]

    def levels(self) -> PackedLevels:
        """The level in play in each environment, as a view of the batch's own arrays."""
        self.require_episodes()
        return PackedLevels(self.envs["header"], self.lanes, self.motions)

    @locked
    def states(self, indices: Sequence[int], include_rng: bool = False) -> list[State]:
        """The states of these environments."""
        levels = self.levels()
        counts = ("turn", "row", "column", "steps")
        return [
            State(
                levels.level(at),
                env["number"],
                env["header"]["par"],
                **{name: env[name] for name in counts},
                rng=(env["key"], env["draws"], env["slips"]) if include_rng else None,
            )
            for at, env in zip(indices, self.envs[list(indices)], strict=True)
        ]

    @locked
    def restore(self, indices: Sequence[int], states: Sequence[State]) -> Report:
        """Put these environments in these states, and describe every environment."""
        if len(set(indices)) < self.num_envs:
            self.require_episodes()
        for state in states:
            self.settings.encoder.check_level(checked_state(state).level)
        self._key_at_first()
        self.load_levels(indices, [state.level for state in states])
        for index, state in zip(indices, states, strict=True):
            self.place(index, state)
            if state.rng is not None:
                self.envs[["key", "draws", "slips"]][index] = state.rng
        self.begun = True
        return self.report()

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
        _entry_point(kernels.place, arguments)(*arguments)

    def _key_at_first(self) -> None:
        # Not when the batch is made, or its unseeded copies would all play the same levels.
        if not self.begun:
            self.envs["key"] = np.random.default_rng().integers(2**63, size=self.num_envs)

    def _make_room(self, levels: PackedLevels) -> None:
        extra = levels.lanes.shape[1] - self.lanes.shape[1]
        if extra > 0:
            lanes = np.zeros((self.num_envs, levels.lanes.shape[1]), layout.LANE)
            lanes[:, :-extra] = self.lanes
            self.lanes = lanes

    def blank_report(self, cells: NDArray[np.int8] | None = None) -> Report:
        """Arrays for the kernel to write."""
        count = self.num_envs
        outputs = (
            np.empty((count, self._cells), _INT8) if cells is None else cells,
            np.empty(count),
            np.empty((layout.COUNT_ROWS, count), _INT64),
            np.empty((layout.FLAG_ROWS, count), _BOOL),
            np.empty((count, 4), _INT8),
        )
        return tuple.__new__(Report, outputs)  # Report(*outputs), at a third of the cost.

    def bound_kernel(self, actions: NDArray[np.int64], report: Report) -> Callable[[], int]:
        """The step kernel with all its arguments fixed, until the levels next change."""
        state = (self._record, self.envs, self.lanes, self.motions.array)
        arguments = (0, self.num_envs, False, actions, *state, *self._supply, *report)
        return partial(_entry_point(kernels.advance, arguments), *arguments)

    def check_outcome(self, outcome: int) -> None:
        """Raise if the step kernel could not begin an episode."""
        if outcome == kernels.NO_LEVEL:
            self.begun = False
            raise ValueError("the generator found no winnable level for this preset")

    def _run(self, actions: NDArray[np.int64], cells: NDArray[np.int8] | None = None) -> Report:
        report = self.blank_report(cells)
        state = (0, self.num_envs, cells is not None, actions, self._record, self.envs, self.lanes)
        arguments = (*state, self.motions.array, *self._supply, *report)
        advance = _compiled.get(kernels.advance) or _entry_point(kernels.advance, arguments)
        if self.threads.count == 1:  # A small batch would feel the cost of sharing.
            outcome = advance(*arguments)
        else:
            outcome = self.threads.run(advance, arguments[2:])
        if outcome == kernels.BAD_ACTION:
            checked_actions(actions, self.num_envs)
        elif outcome:
            self.check_outcome(outcome)
        return report

    def observed(self, report: Report) -> Report:
        """The report, with its observations in the form that the space has."""
        boards = Boards(self.envs, self.lanes, self.motions, report.observations, self.threads.run)
        return report._replace(observations=self.settings.encoder.encode_batch(boards))


def _entry_point(kernel: Any, arguments: tuple[Any, ...]) -> Callable[..., int]:
    if kernel not in _compiled:
        _compiled[kernel] = without_dispatch(kernel, *arguments)
    return _compiled[kernel]
