"""The split of any level, and nearby levels that stay in it."""

from dataclasses import replace

import numpy as np

from crossing_env._support import validation as check
from crossing_env.generation.presets import SPLITS
from crossing_env.kernels.generator import split_number
from crossing_env.kernels.packing import pack_levels
from crossing_env.levels import LaneSpec, Level
from crossing_env.rewards import STEPS_PER_ROW

# A held-out split takes one level in 16, so this many tries fail only where there is no neighbour.
_TRIES_FOR_EACH_DISTANCE = 400
_MOST_EDITS = 4


def split_of(level: Level) -> str:
    """`train`, `validation` or `test`: the one split in which a preset could generate this level.

    >>> from crossing_env import generate_level
    >>> split_of(generate_level("hard", 3, split="test"))
    'test'
    """
    if not isinstance(level, Level):
        raise ValueError(f"expected a Level, not {type(level).__name__}: see Level.from_file")
    packed = pack_levels([level], solve=False)
    return SPLITS[split_number(packed.headers, packed.lanes, packed.motions.array)]


def mutate(level: Level, seed: int | np.random.Generator) -> Level:
    """A nearby level of the same size and split, which can be won within the default step limit.

    It differs by one edit, or by up to four where one will not do. An edit moves the start, adds,
    removes or moves a vehicle, turns a lane round, or gives it another lane's speeds.
    `seed`, a number or a generator, picks the edits. Raises ValueError if there is no such level.
    """
    split = split_of(level)
    is_generator = isinstance(seed, np.random.Generator)
    rng = np.random.default_rng(seed if is_generator else check.integer("seed", seed, 0))
    for attempt in range(_MOST_EDITS * _TRIES_FOR_EACH_DISTANCE):
        found = level
        for _ in range(1 + attempt // _TRIES_FOR_EACH_DISTANCE):
            found = _edited(found, rng)
        if found != level and split_of(found) == split:
            par = pack_levels([found]).headers["par"][0]
            if 0 < par <= STEPS_PER_ROW * level.goal_row:
                return found
    raise ValueError(f"found no nearby level that can be won and lies in the {split} split")


def _edited(level: Level, rng: np.random.Generator) -> Level:
    dangerous = [lane for lane in level.lanes if lane.row not in level.shelter_rows]
    choice, column = int(rng.integers(len(dangerous) + 1)), int(rng.integers(level.width))
    if choice == len(dangerous):
        return replace(level, start_column=column)
    lane, other = dangerous[choice], dangerous[rng.integers(len(dangerous))]
    edits: list[LaneSpec] = [replace(lane, speeds=tuple(-speed for speed in lane.speeds))]
    if not lane.rail:  # A train stays in one piece.
        toggled = {*lane.columns} ^ {column}
        edits += [replace(lane, columns=tuple(toggled))] * 2
        if lane.columns and column not in lane.columns:
            edits.append(replace(lane, columns=tuple(toggled - {rng.choice(lane.columns)})))
        if not other.rail:
            edits.append(replace(lane, speeds=other.speeds))
    edited = edits[rng.integers(len(edits))]
    return replace(level, lanes=tuple(edited if old is lane else old for old in level.lanes))
