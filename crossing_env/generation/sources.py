"""The two sources of numbered levels: the generator, and a fixed list. Neither ever changes."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from crossing_env._support import validation as check
from crossing_env.generation.presets import SPLITS, Preset, PresetLike, resolve_preset
from crossing_env.kernels import generator, layout
from crossing_env.kernels.compiler import without_dispatch
from crossing_env.kernels.packing import MotionTable, OwnArrays, PackedLevels, pack_levels
from crossing_env.levels import Level

# A preset must give this many levels from this many candidates. At that rate the chance that any
# one number finds no level in generator.MOST_ATTEMPTS is below e**-100.
_SAMPLE_LEVELS = 32
_SAMPLE_ATTEMPTS = 64_000
_VARIETY_LEVELS = 512

# A range is generated once, and kept, if it is this small and takes this few lanes to draw.
_POOL_LEVELS = 16_384
_POOL_LANES = 20_000_000


class GeneratedLevels:
    """Every level of one preset and split. Build it with `generated_levels`."""

    last_number = check.LARGEST_INTEGER

    def __init__(self, preset: Preset, split: str) -> None:
        self.preset, self.split = preset, split
        self.shapes = {(preset.goal_row + 1, preset.width)}
        cycles = generator.motion_speeds(preset.top_speed)
        self.motions = MotionTable((preset.width, speeds) for speeds in cycles)
        self.presets, self.patterns = _generator_arrays(preset, split)
        _, made, spent = self._generate(0, _SAMPLE_LEVELS, _SAMPLE_ATTEMPTS)
        if made < _SAMPLE_LEVELS:
            raise ValueError(
                f"this preset yields {'too few winnable levels' if made else 'no winnable level'} "
                f"for the {split} split ({made} in {spent:,} tries). A level must be winnable "
                f"within {generator.MOST_PAR_PER_ROW} x goal_row steps, but not by walking "
                f"straight up; change the traffic or the size of {preset}"
            )
        self._attempts_per_level = spent / made

    def __reduce__(self) -> tuple[Any, ...]:
        return generated_levels, (self.preset, self.split)

    def solved(self, number: int) -> tuple[Level, int]:
        """Level `number` and its par."""
        return self.playable(number)[:2]

    def playable(self, number: int) -> tuple[Level, int, PackedLevels]:
        """Level `number`, its par and its arrays."""
        packed = self.packed(number, 1)
        return packed.level(0), packed.headers.item()[0], packed

    def packed(self, first: int, count: int) -> PackedLevels:
        """Consecutive levels as arrays."""
        packed, made, _ = self._generate(first, count, check.LARGEST_INTEGER)
        if made < count:
            raise ValueError(f"found no winnable level number {first + made} of {self.preset}")
        return packed

    def pool(self, first: int, count: int) -> tuple[int, PackedLevels]:
        """The first number and the arrays of the levels that a batch should keep ready."""
        work = count * self._attempts_per_level * self.preset.goal_row
        pool = self.packed(first, count if count <= _POOL_LEVELS and work <= _POOL_LANES else 0)
        return first, pool.with_true_periods() if count == 1 else pool  # For state numbers.

    def check_variety(self, count: int) -> None:
        """Refuse a split that is too small to fill a range of `count` level numbers."""
        wanted = min(count, _SAMPLE_LEVELS)
        for size in (wanted, _VARIETY_LEVELS):
            packed, made, _ = self._generate(0, size, _SAMPLE_ATTEMPTS)
            starts, lanes = packed.headers["start_column"], packed.lanes
            found = len({(starts[index], lanes[index].tobytes()) for index in range(made)})
            if found >= wanted:
                return
        raise ValueError(
            f"this preset has too few distinct levels to fill the {self.split} split: found "
            f"{found}. Make it larger, or set num_levels to {found} or less: {self.preset}"
        )

    def _generate(self, first: int, count: int, budget: int) -> tuple[PackedLevels, int, int]:
        packed = PackedLevels.empty(count, self.preset.goal_row + 1, self.motions)
        tables = (self.presets, self.patterns, self.motions.array)
        arguments = (packed.headers, packed.lanes, *tables, first, budget)
        made, spent = without_dispatch(generator.generate_range, arguments)(*arguments)
        return packed, made, spent


@lru_cache(maxsize=32)
def generated_levels(preset: Preset, split: str) -> GeneratedLevels:
    """The shared source for a preset and split."""
    return GeneratedLevels(preset, split)


class FixedLevels(OwnArrays):
    """A list of levels, numbered by position and the same in every split."""

    def __init__(self, levels: tuple[Level, ...], packed: PackedLevels | None = None) -> None:
        self.levels = levels
        self.last_number = len(levels) - 1
        self._packed = packed or pack_levels(levels)
        rows, widths = self._packed.headers["goal_row"] + 1, self._packed.headers["width"]
        self.shapes = {divmod(size, 64) for size in np.unique(rows * 64 + widths).tolist()}
        self.motions = self._packed.motions
        self.pars: list[int] = self._packed.headers["par"].tolist()
        # The kernel takes the generator's tables too, but every number here is in the pool.
        self.presets = np.zeros(1, layout.GENERATOR)
        self.patterns = np.zeros((1, 1), np.int64)

    def replaced(self, number: int, level: Level) -> "FixedLevels":
        """The list with this level in that place. Only the new one is packed and solved."""
        levels = (*self.levels[:number], level, *self.levels[number + 1 :])
        return FixedLevels(levels, self._packed.replaced(number, level))

    def solved(self, number: int) -> tuple[Level, int]:
        """Level `number` and its par, which is -1 if there is no crossing."""
        return self.levels[number], self.pars[number]

    def playable(self, number: int) -> tuple[Level, int, PackedLevels]:
        """Level `number`, its par and its arrays."""
        packed, own = self._packed, slice(number, number + 1)
        alone = PackedLevels(packed.headers[own], packed.lanes[own], packed.motions)
        return *self.solved(number), alone

    def pool(self, first: int, count: int) -> tuple[int, PackedLevels]:
        """The first number and the arrays of the levels that a batch should keep ready."""
        return 0, self._packed


LevelSource = GeneratedLevels | FixedLevels


def level_source(origin: Preset | tuple[Level, ...], split: str) -> LevelSource:
    """The source for a preset or a list."""
    check.choice("split", split, SPLITS)
    return generated_levels(origin, split) if isinstance(origin, Preset) else FixedLevels(origin)


def generate_level(preset: PresetLike, number: int, split: str = "train") -> Level:
    """Level `number` of a preset and split, as `reset(options={"level": number})` plays it.

    A mapping overrides fields of `medium`.

    >>> generate_level("easy", 0, split="test").width
    7
    """
    source = level_source(resolve_preset(preset, "medium"), split)
    return source.solved(check.integer("the level number", number, 0, source.last_number))[0]


def _generator_arrays(preset: Preset, split: str) -> tuple[layout.Records, layout.Records]:
    fewest, most = preset.vehicles
    sizes = range(fewest, most + 1)
    counts = [min(math.comb(preset.width, size), layout.MAX_PATTERNS) for size in sizes]
    patterns = np.zeros((len(counts), max(counts)), np.int64)
    for row, size, count in zip(patterns, sizes, counts, strict=True):
        generator.fill_patterns(row, preset.width, size, count)
    record = np.zeros(1, layout.GENERATOR)
    record["pattern_counts"][0, : len(counts)] = counts
    for name in ("width", "goal_row", "top_speed", "railways", "train_length"):
        record[name] = getattr(preset, name)
    record["fewest_vehicles"], record["most_vehicles"] = fewest, most
    record["alternating"] = round(preset.alternating * 2**32)
    record["shelter_row"] = preset.goal_row // 2 if preset.shelter else 0
    record["split"] = SPLITS.index(split)
    return record, patterns
