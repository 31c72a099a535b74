"""What every type of observation offers the three environments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env.generation.playlist import Playlist
from crossing_env.kernels.layout import Records
from crossing_env.kernels.packing import MotionTable, PackedLevels
from crossing_env.levels import Level
from crossing_env.model import TurnResult

Observer = Callable[[Level, PackedLevels, TurnResult], Any]


class Boards(NamedTuple):
    """Games to observe, as the kernels hold them."""

    envs: Records
    lanes: Records
    motions: MotionTable
    cells: NDArray[Any] | None = None
    """Their flat planes, if the step kernel has written them."""
    share: Callable[..., int] | None = None
    """`Threads.run`, where the work may be shared between threads."""


@dataclass(frozen=True)
class Encoder:
    """A subclass sets `obs_type`, and writes `from_options`, `shape`, `space_of` and `encode`."""

    obs_type: ClassVar[str]
    option_names: ClassVar[tuple[str, ...]] = ()
    """The environment options that it has as attributes."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any], playlist: Playlist) -> Self:
        """The encoder for a full set of environment options, on these levels."""
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one observation; for a Discrete space, its size."""
        raise NotImplementedError

    @staticmethod
    def space_of(shape: tuple[int, ...], options: Mapping[str, Any]) -> spaces.Space[Any]:
        """The space of such observations. A saved network knows only these two."""
        raise NotImplementedError

    def encode(self, level: Level, result: TurnResult) -> Any:
        """A fresh observation of one game."""
        raise NotImplementedError

    def observer(self) -> Observer:
        """`encode` for one environment. A subclass may give the level's arrays to a kernel."""
        return lambda level, arrays, result: self.encode(level, result)

    def encode_batch(self, boards: Boards) -> NDArray[Any]:
        """A row for each game. This one is slow, and a subclass may do the same in a kernel."""
        levels = PackedLevels(boards.envs["header"], boards.lanes, boards.motions)
        places: Any = boards.envs[["turn", "row", "column"]].tolist()
        games = zip(map(levels.level, range(len(places))), places, strict=True)
        return np.array([self.encode(level, level.game_at(*at).snapshot()) for level, at in games])

    def for_levels(self, playlist: Playlist) -> Self:
        """The encoder that these other levels would need."""
        return self

    def check_level(self, level: Level) -> None:
        """Refuse a level whose observations would not lie in the space."""

    @property
    def options(self) -> dict[str, Any]:
        """Its environment options."""
        return {name: getattr(self, name) for name in ("obs_type", *self.option_names)}

    @property
    def numbered_level(self) -> Level | None:
        """The one level whose states it numbers, if that is what it does."""
        return None

    @property
    def kernel_fields(self) -> dict[str, int]:
        """What has the step kernel write `Boards.cells`. Empty if it need not."""
        return {}

    def space(self) -> spaces.Space[Any]:
        """A fresh observation space."""
        return self.space_of(self.shape, self.options)
