"""The records that Python and the kernels share.

A row of the board is a bitboard: an int64 in which bit c is column c.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = Any
Records = NDArray[Any]

MAX_ROWS = 128
LONGEST_PERIOD = 720  # One lane's: 12 speeds at width 60.
LOOKAHEAD_ROOM = 32
MAX_PATTERNS = 8192

NO_LANE = 0  # The motion of a row without a lane.
NO_CROSSING = -1
DRAW = -1  # In place of a requested level number.

RUNNING, WON, CRASHED, TIMED_OUT = range(4)
NO_PLANES, LOCAL, BOARD = range(3)


def _record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


# One cycle of speeds at one width. shifts[t] is how far right its lane stands after turn t.
# For narrow boards, `powers` holds 2**shifts, and `nibbles` the distances of turns 1 to 4.
_TURNS = LONGEST_PERIOD + LOOKAHEAD_ROOM
MOTION = _record(
    signature="u8", period="i4", nibbles="u4", shifts=("u1", _TURNS), powers=("u2", _TURNS)
)

# One row of a level, with its vehicles at turn 0.
LANE = _record(vehicles="i8", motion="u4", shelter="?", rail="?")

# The rest of a level.
HEADER = _record(par="i8", period="i8", width="i2", goal_row="i2", start_column="i2")

# What the generator needs of a preset and a split. `alternating` is a fraction of 2**32.
GENERATOR = _record(
    pattern_counts=("i8", 61),
    width="i8",
    goal_row="i8",
    fewest_vehicles="i8",
    most_vehicles="i8",
    top_speed="i8",
    alternating="i8",
    railways="i8",
    train_length="i8",
    shelter_row="i8",
    split="i8",
)

# One environment of a batch. It begins a new episode, on level `requested`, if it is `due`.
# `on_board` holds the action mask of its last report, which always comes before its next move.
ENV = _record(
    header=HEADER,
    key="i8",
    draws="i8",
    slips="i8",
    number="i8",
    requested="i8",
    turn="i8",
    steps="i8",
    max_steps="i8",
    step_reward="f8",
    row_reward="f8",
    episode_return="f8",
    row="i2",
    column="i2",
    on_board="u1",
    status="i1",
    rejected="?",
    due="?",
)

# `bonuses` holds the reward for each status, and a `step` of NaN means "by the goal row".
REWARDS = _record(bonuses=("f8", 3), step="f8", progress="f8", steps_per_row="i8")

# What all environments of a batch share. A `max_steps` of 0 means "by the goal row".
SETTINGS = _record(
    first_number="i8",
    last_offset="i8",
    pool_start="i8",
    max_steps="i8",
    observation="i8",
    view_radius="i8",
    lookahead="i8",
    slip="f8",
    rewards=REWARDS,
    sequential="?",
)


def settings_record(**fields: Any) -> Records:
    """One SETTINGS record, with 0 in the fields that are not given."""
    record = np.zeros(1, SETTINGS)
    for name, value in fields.items():
        record[name] = value
    return record


# The colours of the `rgb` observation, and a vehicle's look on one of the `turns` of its cycle.
_COLOR = ("u1", 3)
PALETTE = _record(
    **dict.fromkeys(("verge", "road", "rail", "shelter", "finish", "player", "crash"), _COLOR)
)
LOOK = _record(body=_COLOR, lamp=_COLOR, rightward="?", turns="u1")

# The rows of the two blocks in which a batch reports. The flags end with Gymnasium's info masks.
LEVEL, PAR, TURN, COUNT_ROWS = range(4)
TERMINATED, TRUNCATED, REJECTED, SUCCESS, FIRST_MASK = range(5)
FLAG_ROWS = FIRST_MASK + 6
