"""Levels to the kernels' arrays, and back."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from crossing_env._support import validation as check
from crossing_env.kernels import layout
from crossing_env.kernels.layout import Records
from crossing_env.kernels.solver import find_pars
from crossing_env.levels.level import LaneSpec, Level, cycle_period

Value = TypeVar("Value")

Motion = tuple[int, tuple[int, ...]]
"""A width and a cycle of signed speeds."""


class OwnArrays:
    """Copies its arrays when it is unpickled.

    joblib, Dask and Ray hand over read-only arrays, which would crash a kernel's raw entry point.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = np.array(value) if isinstance(value, np.ndarray) else value


class MotionTable(OwnArrays):
    """The motions that some lanes use, numbered in the order given after NO_LANE. Never changed."""

    def __init__(self, motions: Iterable[Motion]) -> None:
        self.motions = list(dict.fromkeys([(1, (0,)), *motions]))
        self.numbers = {motion: number for number, motion in enumerate(self.motions)}
        records = bytearray().join([_motion_record(*motion) for motion in self.motions])
        self.array = np.frombuffer(records, layout.MOTION)

    def adopt(self, lanes: Records, other: "MotionTable") -> "MotionTable":
        """Renumber, in place, lanes that use `other`. Returns this table plus what they need."""
        if self.motions[: len(other.motions)] == other.motions:
            return self
        used = np.unique(lanes["motion"]).tolist()
        added = [
            other.motions[number] for number in used if other.motions[number] not in self.numbers
        ]
        table = MotionTable([*self.motions, *added]) if added else self
        numbers = np.array([table.numbers.get(motion, 0) for motion in other.motions])
        lanes["motion"] = numbers[lanes["motion"]]
        return table


@lru_cache(maxsize=1024)
def _motion_record(width: int, speeds: tuple[int, ...]) -> bytes:
    record = np.zeros(1, layout.MOTION)
    shifts = record["shifts"][0]
    distances = np.resize([speed % width for speed in speeds], len(shifts) - 1)
    shifts[1:] = np.cumsum(distances) % width
    record["powers"] = 1 << (shifts & 15).astype(np.uint16)
    record["period"] = cycle_period(speeds, width)
    record["nibbles"] = sum(int(distances[turn] & 15) << 4 * turn for turn in range(4))
    # Cycles that move a lane alike get one signature, however they are written.
    digest = hashlib.blake2b(shifts[: layout.LONGEST_PERIOD].tobytes(), digest_size=8).digest()
    record["signature"] = int.from_bytes(digest, "little")
    return record.tobytes()


@dataclass(frozen=True)
class PackedLevels(OwnArrays):
    """Levels as arrays: `headers[i]`, and `lanes[i, row]` numbered by `motions`."""

    headers: Records
    lanes: Records
    motions: MotionTable

    @classmethod
    def empty(cls, count: int, rows: int, motions: MotionTable) -> "PackedLevels":
        """Room for `count` levels."""
        return cls(np.zeros(count, layout.HEADER), np.zeros((count, rows), layout.LANE), motions)

    @property
    def state_shape(self) -> tuple[int, int, int]:
        """That of the first level."""
        _, period, width, goal_row, _ = self.headers[0].item()
        return period, goal_row + 1, width

    def with_true_periods(self) -> "PackedLevels":
        """The same levels. The generator leaves a multiple of each period, and this finds it."""
        in_use = np.arange(self.lanes.shape[1]) < self.headers["goal_row"][:, None]
        periods = np.where(in_use, self.motions.array["period"][self.lanes["motion"]], 1)
        headers = self.headers.copy()
        headers["period"] = np.lcm.reduce(periods.astype(np.int64), axis=1)
        return PackedLevels(headers, self.lanes, self.motions)

    def replaced(self, index: int, level: Level) -> "PackedLevels":
        """A copy with this level, solved, at that place."""
        new = pack_levels([level])
        motions, rows = self.motions.adopt(new.lanes, new.motions), new.lanes.shape[1]
        lanes = np.zeros((len(self.lanes), max(rows, self.lanes.shape[1])), layout.LANE)
        # As bytes, since NumPy copies records field by field.
        lanes.view(np.uint8)[:, : self.lanes[0].nbytes] = self.lanes.view(np.uint8)
        headers = self.headers.copy()
        headers[index], lanes[index, :rows] = new.headers[0], new.lanes[0]
        return PackedLevels(headers, lanes, motions)

    def level(self, index: int) -> Level:
        """The level at this place."""
        _, _, width, goal_row, start_column = self.headers[index].item()
        lanes, shelters = [], []
        for row, lane in enumerate(self.lanes[index, :goal_row].tolist()):
            vehicles, motion, shelter, rail = lane
            if motion != layout.NO_LANE:
                columns, speeds = _columns(vehicles), self.motions.motions[motion][1]
                lanes.append(
                    unchecked(LaneSpec, row=row, columns=columns, speeds=speeds, rail=rail)
                )
            if shelter:
                shelters.append(row)
        return unchecked(
            Level,
            width=width,
            goal_row=goal_row,
            start_column=start_column,
            lanes=tuple(lanes),
            shelter_rows=frozenset(shelters),
        )


@lru_cache(maxsize=8192)
def _columns(vehicles: int) -> tuple[int, ...]:
    return tuple(column for column in range(vehicles.bit_length()) if vehicles >> column & 1)


def unchecked(kind: type[Value], **fields: Any) -> Value:
    """A frozen value from fields that are clean: checking them would double the cost of a reset."""
    value = object.__new__(kind)
    object.__setattr__(value, "__dict__", fields)
    return value


def pack_levels(levels: Sequence[Level], *, solve: bool = True) -> PackedLevels:
    """The levels as arrays. Without `solve`, their pars are left at 0."""
    for level in levels:
        check.no_subclass(level, Level)
    motions = MotionTable((level.width, lane.speeds) for level in levels for lane in level.lanes)
    packed = PackedLevels.empty(len(levels), max(level.goal_row for level in levels) + 1, motions)
    for index, level in enumerate(levels):
        packed.headers[index] = (0, level.period, level.width, level.goal_row, level.start_column)
        rows = packed.lanes[index]
        for lane in level.lanes:
            vehicles = sum(1 << column for column in lane.columns)
            rows[lane.row] = (vehicles, motions.numbers[level.width, lane.speeds], False, lane.rail)
        for row in level.shelter_rows:
            rows["shelter"][row] = True
    if solve:
        find_pars(packed.headers, packed.lanes, motions.array)
    return packed


def place_players(packed: PackedLevels, places: Sequence[tuple[int, int, int]]) -> Records:
    """Environment records that stand at each (turn, row, column): a level each, or all on one."""
    envs = np.zeros(len(places), layout.ENV)
    envs["header"] = packed.headers
    envs["turn"], envs["row"], envs["column"] = np.asarray(places).T
    return envs
