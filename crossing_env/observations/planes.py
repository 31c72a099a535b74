"""The `local` and `board` observations: planes of 0 and 1, which kernels/observer.py writes."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.generation.playlist import Playlist
from crossing_env.kernels import layout
from crossing_env.kernels.compiler import without_dispatch
from crossing_env.kernels.observer import observe, observe_place
from crossing_env.kernels.packing import PackedLevels
from crossing_env.levels import Level
from crossing_env.model import TurnResult
from crossing_env.observations.encoder import Boards, Encoder, Observer

MAX_VIEW = 31


def plane_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of planes among these, checked. A `lookahead` of None follows from the rest."""
    found = {}
    for name in options.keys() & {"view_radius", "lookahead"}:
        unset = name == "lookahead" and options[name] is None
        found[name] = None if unset else check.integer(name, options[name], 0, MAX_VIEW)
    dtype = "float32" if options.get("dtype") is None else options["dtype"]
    is_numpy = isinstance(dtype, np.dtype) or dtype is np.float32 or dtype is np.int8
    return found | {
        "flatten": check.boolean("flatten", options.get("flatten", True)),
        "dtype": check.choice(
            "dtype", np.dtype(dtype).name if is_numpy else dtype, ("int8", "float32")
        ),
    }


@dataclass(frozen=True)
class _Planes(Encoder):
    kernel_kind: ClassVar[int]

    lookahead: int
    flatten: bool
    dtype: str

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return (math.prod(self.planes_shape),) if self.flatten else self.planes_shape

    @property
    def kernel_fields(self) -> dict[str, int]:
        radius = self.options.get("view_radius", 0)
        return {"observation": self.kernel_kind, "lookahead": self.lookahead, "view_radius": radius}

    @staticmethod
    def space_of(shape: tuple[int, ...], options: Mapping[str, Any]) -> spaces.Space[Any]:
        """Unflattened int8 is MultiBinary, since checkers take such a Box for a faulty image."""
        # A network that was saved without its dtype dates from when planes were int8.
        dtype = np.dtype(options.get("dtype", "int8")).type
        if len(shape) == 1 or dtype != np.int8:
            return spaces.Box(0, 1, shape, dtype)
        return spaces.MultiBinary(shape)

    def observer(self) -> Observer:
        record, envs = layout.settings_record(**self.kernel_fields), np.zeros(1, layout.ENV)
        cells = np.empty((1, math.prod(self.shape)), self.dtype)
        planes, write = cells.reshape(self.shape), None

        def observation(level: Level, arrays: PackedLevels, result: TurnResult) -> NDArray[Any]:
            nonlocal write
            board = arrays.headers, arrays.lanes, arrays.motions.array
            place = result.turn, result.player.row, result.player.column
            arguments = record, envs, cells, *board, *place
            write = write or without_dispatch(observe_place, arguments, self.dtype)
            write(*arguments)
            return planes.copy()

        return observation

    def encode_batch(self, boards: Boards) -> NDArray[Any]:
        envs, lanes, motions, cells, _ = boards
        if cells is None:
            cells = np.empty((len(envs), math.prod(self.shape)), self.dtype)
            record = layout.settings_record(**self.kernel_fields)
            observe(0, len(envs), record, envs, lanes, motions.array, cells)
        return cells.reshape(-1, *self.shape)


@dataclass(frozen=True)
class LocalEncoder(_Planes):
    """A window centred on the player: off the board, then vehicles now and on the next turns."""

    obs_type, kernel_kind = "local", layout.LOCAL
    option_names = ("view_radius", "lookahead", "flatten", "dtype")

    view_radius: int

    @classmethod
    def from_options(cls, options: Mapping[str, Any], playlist: Playlist | None = None) -> Self:
        lookahead = 3 if options["lookahead"] is None else options["lookahead"]
        return cls(lookahead, options["flatten"], options["dtype"], options["view_radius"])

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        """(plane, row, column)."""
        side = 2 * self.view_radius + 1
        return self.lookahead + 2, side, side


@dataclass(frozen=True)
class BoardEncoder(_Planes):
    """The whole board: the player, shelter rows, then vehicles now and on the next turns."""

    obs_type, kernel_kind = "board", layout.BOARD
    option_names = ("lookahead", "flatten", "dtype")

    rows: int
    width: int
    markov: bool
    """Whether `lookahead` was left to follow from the levels."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any], playlist: Playlist) -> Self:
        markov = options["lookahead"] is None
        lookahead = _markov_lookahead(playlist.fixed_levels) if markov else options["lookahead"]
        rows, width = _one_shape(playlist.source.shapes)
        return cls(lookahead, options["flatten"], options["dtype"], rows, width, markov)

    def for_levels(self, playlist: Playlist) -> Self:
        needed = _markov_lookahead(playlist.fixed_levels) if self.markov else 0
        rows, width = _one_shape(playlist.source.shapes)
        return replace(self, lookahead=max(needed, self.lookahead), rows=rows, width=width)

    def check_level(self, level: Level) -> None:
        _one_shape({(self.rows, self.width), level.state_shape[1:]})

    @property
    def planes_shape(self) -> tuple[int, int, int]:
        """(plane, row, column)."""
        return self.lookahead + 3, self.rows, self.width


def _one_shape(shapes: Collection[tuple[int, int]]) -> tuple[int, int]:
    if len(shapes) > 1:
        sizes = ", ".join(f"{rows}x{width}" for rows, width in sorted(shapes))
        raise ValueError(
            f'obs_type="board" needs levels of one size, not {sizes}; "local" takes any mix'
        )
    return next(iter(shapes))


def _markov_lookahead(levels: Collection[Level] | None) -> int:
    """The lookahead that makes `board` Markov on these levels; None stands for any preset."""
    if levels is None:
        return 4
    # Two cycles of 12 speeds or fewer that agree for 22 turns agree for ever.
    return min(math.lcm(*{len(lane.speeds) for level in levels for lane in level.lanes}), 22)
