"""Which levels an environment plays, and in what order."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossing_env._support import validation as check
from crossing_env.generation.presets import SPLITS, resolve_preset
from crossing_env.generation.sources import FixedLevels, GeneratedLevels, LevelSource, level_source
from crossing_env.kernels.packing import OwnArrays
from crossing_env.kernels.randomness import level_offset, weighted_offset
from crossing_env.levels import Level, load_levels
from crossing_env.registration import short_name

CHANGEABLE = ("preset", "split", "start_level", "num_levels", "levels")


@dataclass(frozen=True)
class Playlist(OwnArrays):
    """A range of level numbers from one source."""

    source: LevelSource
    base_preset: str
    split: str
    start_level: int
    num_levels: int | None
    sequential: bool
    weight_totals: NDArray[np.float64] | None = field(default=None, compare=False)
    """The running totals of the levels' weights, ending at 1. None draws uniformly."""

    def __post_init__(self) -> None:
        last = self.source.last_number
        start = check.integer("start_level", self.start_level, 0, last)
        count = self.num_levels
        if count is not None:
            if check.integer("num_levels", count) == 0:
                raise ValueError("num_levels cannot be 0: for unlimited levels use num_levels=None")
            count = check.integer(f"num_levels from level {start}", count, 1, last - start + 1)
        vars(self).update(start_level=start, num_levels=count)
        if isinstance(self.source, GeneratedLevels):
            self.source.check_variety(self.count)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Playlist":
        """The playlist for a full set of environment options."""
        base, split = short_name(options["base_preset"]), options["split"]
        order = check.choice("level_order", options["level_order"], ("random", "sequential"))
        source = _source(options["preset"], options["levels"], base, split)
        start, count = options["start_level"], options["num_levels"]
        return cls(source, base, split, start, count, order == "sequential")

    def as_keywords(self) -> dict[str, Any]:
        """The options that `from_options` reads back as this playlist."""
        return {
            "preset": getattr(self.source, "preset", None),
            "levels": self.fixed_levels,
            "split": self.split,
            "start_level": self.start_level,
            "num_levels": self.num_levels,
            "level_order": "sequential" if self.sequential else "random",
            "base_preset": self.base_preset,
        }

    def changed(self, changes: Mapping[str, Any]) -> "Playlist":
        """The playlist after `set_levels(**changes)`.

        What is not named stays, except that a range is not carried to or from a fixed list.
        """
        check.known_keys("set_levels argument", changes, CHANGEABLE)
        split = check.choice("split", changes.get("split", self.split), SPLITS)
        preset, levels = changes.get("preset"), changes.get("levels")
        source, start, count = self.source, self.start_level, self.num_levels
        back_to_preset = "levels" in changes and isinstance(source, FixedLevels)
        if preset is not None or levels is not None or back_to_preset:
            source = _source(preset, levels, self.base_preset, split)
            if FixedLevels in (type(source), type(self.source)):
                start, count = 0, None
        elif isinstance(source, GeneratedLevels):
            source = level_source(source.preset, split)
        start, count = changes.get("start_level", start), changes.get("num_levels", count)
        return Playlist(source, self.base_preset, split, start, count, self.sequential)

    def weighted(self, weights: ArrayLike | None) -> "Playlist":
        """The playlist after `set_level_weights(weights)`."""
        twin = copy.copy(self)
        vars(twin)["weight_totals"] = None if weights is None else self._totals(weights)
        return twin

    def replaced(self, number: Any, level: Any) -> "Playlist":
        """The playlist after `replace_level(number, level)`."""
        if not isinstance(self.source, FixedLevels):
            raise ValueError("only a level of a list can be replaced: give the list in levels=")
        if not isinstance(level, Level):
            raise ValueError(f"the new level must be a Level, not {type(level).__name__}")
        number = check.integer("the level number", number, 0, self.source.last_number)
        return replace(self, source=self.source.replaced(number, level))

    def _totals(self, weights: Any) -> NDArray[np.float64]:
        if self.num_levels is None and self.fixed_levels is None:
            raise ValueError("an unlimited range of levels cannot have weights: set num_levels")
        if self.sequential:
            raise ValueError('levels in order cannot have weights: use level_order="random"')
        array = np.asarray(weights)
        if array.dtype.kind not in "biuf" or array.shape != (self.count,):
            raise ValueError(
                f"expected {self.count:,} weights, a number for each level, "
                f"not {array.dtype} of shape {array.shape}"
            )
        array = array.astype(np.float64)
        if not (valid := np.isfinite(array) & (array >= 0)).all():
            at = valid.argmin()
            raise ValueError(f"weight {at} is {array[at]}: each must be finite, and not negative")
        if not array.any():
            raise ValueError("the weights are all zero: at least one level must be drawn")
        totals = np.cumsum(array / array.max())
        return np.asarray(totals / totals[-1])

    @property
    def count(self) -> int:
        """How many level numbers the range holds."""
        return self.num_levels or self.source.last_number - self.start_level + 1

    @property
    def fixed_levels(self) -> tuple[Level, ...] | None:
        """The whole list, or None for generated levels."""
        return self.source.levels if isinstance(self.source, FixedLevels) else None

    @cached_property
    def only_level(self) -> Level | None:
        """The level, if the range holds exactly one."""
        return self.source.solved(self.start_level)[0] if self.count == 1 else None

    def number_for(self, key: int, draws: int) -> int:
        """The level number of a single environment's next episode."""
        if self.sequential:
            return self.start_level + draws % self.count
        if self.weight_totals is not None:
            return self.start_level + int(weighted_offset(key, draws, self.weight_totals))
        return self.start_level + int(level_offset(key, draws, self.count - 1))


def _source(preset: Any, levels: Any, base: str, split: str) -> LevelSource:
    if levels is None:
        return level_source(resolve_preset(base if preset is None else preset, base), split)
    if preset is not None:
        raise ValueError("give either preset or levels, not both")
    return level_source(load_levels(levels), split)
