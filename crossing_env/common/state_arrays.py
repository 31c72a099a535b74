"""States as one plain NumPy array, each with its whole level, as a replay buffer can hold them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_env.kernels import layout
from crossing_env.kernels.packing import MotionTable, PackedLevels
from crossing_env.levels.level import MAX_GOAL_ROW, MAX_SPEEDS, MAX_WIDTH, MIN_WIDTH
from crossing_env.rewards import Rewards
from crossing_env.settings import Dynamics, Settings

StateArray = NDArray[np.void]

# `turn` is taken modulo the period. Lane i is row i + 1, and repeats its first `cycle` speeds.
_PLACE = [("turn", "<u4"), ("row", "u1"), ("column", "u1")]
# What a step gives and does in the environment that the state came from. A `step` of NaN is None.
_GAME = ("game", [(name, "<f8") for name in ("win", "crash", "step", "progress", "slip")])


def _fields(lanes: int, width: int, speeds: int) -> list[Any]:
    lane = [
        ("vehicles", "<u2" if width <= 16 else "<u8"),
        ("cycle", "u1"),
        ("speeds", "u1", (speeds,)),
    ]
    return [*_PLACE, ("level", [("width", "u1"), ("goal_row", "u1"), ("lanes", lane, (lanes,))])]


def to_array(envs: layout.Records, levels: PackedLevels, settings: Settings) -> StateArray:
    """The states of these environments, with room for any level of the playlist."""
    playlist, rewards = settings.playlist, settings.dynamics.rewards
    headers, motions = levels.with_true_periods().headers, levels.motions.motions
    cycles = np.array([len(speeds) for _, speeds in motions])
    in_play = (headers["goal_row"].max() + 1, headers["width"].max())
    rows, width = np.max([in_play, *playlist.source.shapes], axis=0).tolist()
    longest = max(cycles.max(), *(len(speeds) for _, speeds in playlist.source.motions.motions))
    speeds = np.zeros((len(motions), longest), np.uint8)
    for row, (own_width, cycle) in zip(speeds, motions, strict=True):
        row[: len(cycle)] = [speed % own_width for speed in cycle]
    states: Any = np.zeros(len(envs), [*_fields(max(rows - 2, 1), width, longest), _GAME])
    step = math.nan if rewards.step is None else rewards.step
    states["game"] = rewards.win, rewards.crash, step, rewards.progress, settings.dynamics.slip
    states["turn"], states["row"], states["column"] = (
        envs["turn"] % headers["period"],
        envs["row"],
        envs["column"],
    )
    level, lanes = states["level"], levels.lanes[:, 1 : rows - 1]
    level["width"], level["goal_row"] = headers["width"], headers["goal_row"]
    # Rows above the goal may hold an earlier level's lanes, and sheltered traffic changes no value.
    counts = (np.arange(1, lanes.shape[1] + 1) < headers["goal_row"][:, None]) & ~lanes["shelter"]
    stored, motion = level["lanes"][:, : lanes.shape[1]], lanes["motion"] * counts
    level["lanes"]["cycle"] = 1
    stored["vehicles"], stored["cycle"], stored["speeds"] = (
        lanes["vehicles"] * counts,
        cycles[motion],
        speeds[motion],
    )
    return states  # type: ignore[no-any-return]


def check_array(states: Any) -> None:
    """Refuse an array that `to_array` could not have made. The kernels would index with it."""
    try:
        level, lanes = states["level"], states["level"]["lanes"]
        width = 8 * lanes["vehicles"].itemsize
        fields = _fields(lanes.shape[1], width, lanes["speeds"].shape[2])
        sound = states.dtype in (np.dtype([*fields, _GAME]), np.dtype(fields))
    except (IndexError, KeyError, ValueError):
        sound = False
    if not sound:
        raise ValueError(f"expected States, or an array from get_state_array(), not {states.dtype}")
    valid = (level["width"] >= MIN_WIDTH) & (level["width"] <= MAX_WIDTH)
    valid &= (level["goal_row"] >= 1) & (level["goal_row"] <= min(lanes.shape[1] + 1, MAX_GOAL_ROW))
    valid &= (states["row"] <= level["goal_row"]) & (states["column"] < level["width"])
    valid &= (
        (lanes["cycle"] >= 1) & (lanes["cycle"] <= min(lanes["speeds"].shape[2], MAX_SPEEDS))
    ).all(axis=1)
    if not valid.all():
        raise ValueError(
            f"state {valid.argmin()} is blank or damaged: leave out a buffer's unused rows, "
            "and store each environment's states in an array of their own dtype"
        )
    if (cut := level["width"] > width).any():  # NumPy drops the high bits without a word.
        raise ValueError(
            f"state {cut.argmax()} is of a board {level['width'][cut.argmax()]} wide, but this "
            f"array's dtype holds {width} columns, so vehicles were lost: store each "
            "environment's states in an array of their own dtype"
        )


def games(states: NDArray[Any]) -> tuple[list[Dynamics], NDArray[np.intp]]:
    """The rewards and slips that occur in checked states, and each state's place among them."""
    if "game" not in (states.dtype.names or ()):  # It was stored before states recorded theirs.
        return [Dynamics()], np.zeros(len(states), np.intp)
    records, places = distinct(states["game"])
    found = [
        Dynamics(Rewards(win, crash, None if math.isnan(step) else step, progress), slip)
        for win, crash, step, progress, slip in records.tolist()
    ]
    return found, places


def distinct(records: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct records of a flat array, and each record's place among them."""
    as_bytes = np.ascontiguousarray(records).view(f"V{records.itemsize}")
    found, places = np.unique(as_bytes, return_inverse=True)
    return found.view(records.dtype), places


def packed_levels(levels: NDArray[Any]) -> PackedLevels:
    """The `level` fields of checked states, as the kernels hold levels."""
    lanes = levels["lanes"]
    cycles = np.zeros(
        lanes.shape, [("width", "u1"), ("cycle", "u1"), ("speeds", lanes.dtype["speeds"])]
    )
    cycles["width"], cycles["cycle"], cycles["speeds"] = (
        levels["width"][:, None],
        lanes["cycle"],
        lanes["speeds"],
    )
    kinds, places = distinct(cycles.ravel())
    motions = [(width, tuple(speeds[:cycle].tolist())) for width, cycle, speeds in kinds.tolist()]
    packed = PackedLevels.empty(len(levels), lanes.shape[1] + 2, MotionTable(motions))
    packed.headers["width"], packed.headers["goal_row"] = levels["width"], levels["goal_row"]
    numbers = np.array([packed.motions.numbers[motion] for motion in motions])
    below_goal = np.arange(1, lanes.shape[1] + 1) < levels["goal_row"][:, None]
    whole_rows = (1 << levels["width"].astype(np.int64)[:, None]) - 1
    packed.lanes["motion"][:, 1:-1] = numbers[places].reshape(lanes.shape)
    packed.lanes["vehicles"][:, 1:-1] = lanes["vehicles"].astype(np.int64) & whole_rows * below_goal
    return packed.with_true_periods()
