"""The level generator. Any change to what it makes needs new environment ids."""

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels.compiler import indices, inlined, kernel, opaque
from crossing_env.kernels.layout import MAX_PATTERNS, NO_LANE, Record, Records
from crossing_env.kernels.randomness import STRIDE, halves, mix, take
from crossing_env.kernels.rules import rotated, whole_row
from crossing_env.kernels.solver import narrow_par, par_within
from crossing_env.kernels.vectors import NARROW_ROWS, NARROW_WIDTH

TRAIN, VALIDATION, TEST = range(3)
MOST_PAR_PER_ROW = 4
MOST_ATTEMPTS = 200_000
_GENERATOR_STREAM = np.uint64(0x726F616473000003)


def motion_speeds(top_speed: int) -> list[tuple[int, ...]]:
    """Every cycle of speeds that a preset can use, in the order that the generator numbers them."""
    cycles: list[tuple[int, ...]] = [(0, 0, 3, 3), (0, 0, -3, -3)]
    for first in range(1, top_speed + 1):
        for sign in (1, -1):
            cycles.append((sign * first,))
            others = (second for second in range(top_speed + 1) if second != first)
            cycles.extend((sign * first, sign * second) for second in others)
    return cycles


_FIRST_RAIL_MOTION = NO_LANE + 1
_FIRST_ROAD_MOTION = NO_LANE + 3


@kernel
def fill_patterns(patterns: NDArray[np.int64], width: int, vehicles: int, count: int) -> None:
    """List ways to place vehicles in a lane: all `count` of them, or a sample of MAX_PATTERNS."""
    pattern = whole_row(vehicles)
    for index in range(count):
        if count < MAX_PATTERNS:
            patterns[index] = pattern
            # The next larger number with as many bits set.
            lowest = pattern & -pattern
            carried = pattern + lowest
            pattern = carried | ((pattern ^ carried) >> 2) // max(lowest, 1)
            continue
        state = mix(np.uint64((vehicles * 64 + width) * MAX_PATTERNS + index))
        pattern, left = 0, vehicles
        for column in range(width):
            state += STRIDE
            if take(halves(mix(state))[0], width - column)[0] < left:
                pattern |= 1 << column
                left -= 1
        patterns[index] = pattern


@inlined
def _draw_roads(lanes: Records, preset: Record, patterns: Records, state: np.uint64) -> np.uint64:
    # Read once, since LLVM cannot tell that writing a lane leaves the preset as it is.
    sizes = preset.most_vehicles - preset.fewest_vehicles + 1
    top_speed, alternating = preset.top_speed, preset.alternating
    for row in indices(1, preset.goal_row):
        state += STRIDE
        for_speed, for_vehicles = halves(mix(state))
        size, for_vehicles = take(for_vehicles, sizes)
        pattern, _ = take(for_vehicles, preset.pattern_counts[np.uint64(size)])
        heading, for_speed = take(for_speed, 2 * top_speed)
        second, for_speed = take(for_speed, top_speed)
        variant = (second + 1) & opaque((for_speed - alternating) >> 63)
        lane = lanes[row]
        lane.vehicles = patterns[np.uint64(size), np.uint64(pattern)]
        lane.motion = _FIRST_ROAD_MOTION + heading * (top_speed + 1) + variant
        lane.shelter = lane.rail = False
    return state


@inlined
def _draw_candidate(
    header: Record, lanes: Records, preset: Record, patterns: Records, state: np.uint64
) -> np.uint64:
    width, goal_row = preset.width, preset.goal_row
    state += STRIDE
    header.start_column = take(halves(mix(state))[0], width)[0]
    state = _draw_roads(lanes, preset, patterns, state)
    if preset.shelter_row:
        lanes[preset.shelter_row].shelter = True
    # Preset checks that there are rows enough, so the draws that hit a taken row are few.
    railways = preset.railways
    while railways:
        state += STRIDE
        for_row, for_train = halves(mix(state))
        lane = lanes[1 + take(for_row, goal_row - 1)[0]]
        if not (lane.shelter or lane.rail):
            shift, for_train = take(for_train, width)
            lane.vehicles = rotated(whole_row(preset.train_length), shift, width) & whole_row(width)
            lane.motion = _FIRST_RAIL_MOTION + take(for_train, 2)[0]
            lane.rail = True
            railways -= 1
    return state


@inlined
def _content_hash(header: Record, lanes: Records, motions: Records) -> np.uint64:
    """A hash of the level alone, so no choice of preset puts one level in two splits."""
    content = np.uint64((header.goal_row * 64 + header.width) * 64 + header.start_column)
    for row in indices(1, header.goal_row):
        lane = lanes[row]
        part = np.uint64(lane.vehicles) + motions[lane.motion].signature
        content = (content ^ (content >> np.uint64(29))) * STRIDE
        content += np.uint64(0) if lane.shelter else part
    return mix(content)


@inlined
def _split_of(content: np.uint64) -> int:
    sixteenth = halves(content)[0] >> 28
    return TRAIN if sixteenth < 14 else VALIDATION if sixteenth == 14 else TEST


@kernel
def split_number(headers: Records, lanes: Records, motions: Records) -> int:
    """The split of the first level."""
    return _split_of(_content_hash(headers[0], lanes[0], motions))


@inlined
def _par(header: Record, lanes: Records, motions: Records) -> int:
    longest = MOST_PAR_PER_ROW * header.goal_row
    if header.width <= NARROW_WIDTH and header.goal_row < NARROW_ROWS:
        return narrow_par(header, lanes, motions, longest)
    return par_within(header, lanes, motions, longest)


@inlined
def generate(
    header: Record,
    lanes: Records,
    preset: Record,
    patterns: Records,
    motions: Records,
    number: int,
    most_attempts: int,
) -> int:
    """Write level `number` of the preset's split, with its par.

    Returns the candidates that it drew, or 0 if `most_attempts` of them held no level.
    """
    goal_row = preset.goal_row
    header.width, header.goal_row = preset.width, goal_row
    header.period = 4 * preset.width  # A multiple of the true period, which is all a search needs.
    for row in (0, goal_row):
        verge = lanes[row]
        verge.vehicles, verge.motion, verge.shelter, verge.rail = 0, NO_LANE, False, False
    state = mix(mix(np.uint64(number) ^ _GENERATOR_STREAM) + np.uint64(preset.split))
    for attempt in range(most_attempts):
        state = _draw_candidate(header, lanes, preset, patterns, state)
        if _split_of(_content_hash(header, lanes, motions)) == preset.split:
            header.par = _par(header, lanes, motions)
            if header.par > goal_row:
                return attempt + 1
    return 0


@kernel
def generate_range(
    headers: Records,
    lanes: Records,
    presets: Records,
    patterns: Records,
    motions: Records,
    first_number: int,
    budget: int,
) -> tuple[int, int]:
    """Write consecutive levels until `budget` candidates are spent. Returns (levels, spent)."""
    spent = 0
    for index in range(len(headers)):
        allowed = min(budget - spent, MOST_ATTEMPTS)
        number = first_number + index
        attempts = generate(
            headers[index], lanes[index], presets[0], patterns, motions, number, allowed
        )
        if not attempts:
            return index, spent + allowed
        spent += attempts
    return len(headers), spent
