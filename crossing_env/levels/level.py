"""A level: everything that is needed to start a game, as one frozen value."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from crossing_env._support import validation as check
from crossing_env.model import FixedSpeed, Game, Lane, Player, Position, Vehicle
from crossing_env.model.traffic import vehicles_on_row

MIN_WIDTH = 2
MAX_WIDTH = 60
MAX_GOAL_ROW = 127
MAX_SPEEDS = 12


class SpeedCycle:
    """A speed policy that repeats signed speeds. Going left is going right the long way round."""

    def __init__(self, speeds: tuple[int, ...], width: int) -> None:
        self._distances = [speed % width for speed in speeds]

    def distance_for(self, turn: int) -> int:
        """The cells to advance on this turn."""
        return self._distances[(turn - 1) % len(self._distances)]


@lru_cache(maxsize=4096)
def _speed_policy(speeds: tuple[int, ...], width: int) -> FixedSpeed | SpeedCycle:
    return FixedSpeed(speeds[0] % width) if len(speeds) == 1 else SpeedCycle(speeds, width)


@lru_cache(maxsize=16_384)
def _vehicles(row: int, columns: tuple[int, ...], shift: int, width: int) -> tuple[Vehicle, ...]:
    at_column = vehicles_on_row(row)
    return tuple([at_column[(start + shift) % width] for start in columns])


@dataclass(frozen=True)
class LaneSpec:
    """One lane of a level, on `row`: its vehicles' `columns` at turn 0, and its cycle of `speeds`.

    Positive speeds go right, and the first applies on turn 1. `rail` changes only the picture.
    """

    row: int
    columns: tuple[int, ...]
    speeds: tuple[int, ...]
    rail: bool = False

    def __post_init__(self) -> None:
        columns = {check.integer("a vehicle's column", column, 0) for column in self.columns}
        if not isinstance(self.speeds, Iterable):
            kind = type(self.speeds).__name__
            raise ValueError(f"speeds must be a list of numbers, not {kind}; {check.USE_GAME_ENV}")
        speeds = tuple(check.integer("a speed", speed) for speed in self.speeds)
        if not 1 <= len(speeds) <= MAX_SPEEDS:
            raise ValueError(f"a lane needs 1 to {MAX_SPEEDS} speeds, not {len(speeds)}")
        vars(self).update(
            row=check.integer("a lane's row", self.row),
            columns=tuple(sorted(columns)),
            speeds=speeds,
            rail=check.boolean("rail", self.rail),
        )

    def speed_on(self, turn: int) -> int:
        """The signed speed that applies on this turn."""
        return self.speeds[(turn - 1) % len(self.speeds)]

    def travelled(self, turn: int) -> int:
        """The signed distance that the vehicles have gone once this turn is over."""
        cycles, rest = divmod(turn, len(self.speeds))
        return cycles * sum(self.speeds) + sum(self.speeds[:rest])


def cycle_period(speeds: tuple[int, ...], width: int) -> int:
    """The turns after which a lane with these speeds is back where it began, in step."""
    return len(speeds) * width // math.gcd(width, sum(speeds))


@dataclass(frozen=True)
class Level:
    """A board and its traffic. Equal by content, and hashable.

    >>> level = Level.from_text('''
    ...     .....
    ...     .X...  +1
    ...     ..@..
    ... ''')
    >>> level.new_game().step("up").status
    'lost'

    Attributes:
        width: The number of columns, 2 to 60.
        goal_row: The row that wins, 1 to 127. The player starts on row 0.
        start_column: The player's first column.
        lanes: The rows that have traffic.
        shelter_rows: The rows on which no vehicle can hit.
    """

    width: int
    goal_row: int
    start_column: int
    lanes: tuple[LaneSpec, ...] = ()
    shelter_rows: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        width = check.integer("width", self.width, MIN_WIDTH, MAX_WIDTH)
        goal_row = check.integer("goal_row", self.goal_row, 1, MAX_GOAL_ROW)
        lanes = {}
        for lane in self.lanes:
            check.no_subclass(lane, LaneSpec)
            if not 0 < lane.row < goal_row:
                raise ValueError(f"the lane on row {lane.row} is not between start and goal")
            if lane.row in lanes:
                raise ValueError(f"row {lane.row} has two lanes")
            if lane.columns and lane.columns[-1] >= width:
                raise ValueError(f"a vehicle on row {lane.row} is outside the width of {width}")
            lanes[lane.row] = lane
        vars(self).update(
            width=width,
            goal_row=goal_row,
            start_column=check.integer("start_column", self.start_column, 0, width - 1),
            lanes=tuple([lanes[row] for row in sorted(lanes)]),
            shelter_rows=frozenset(
                [check.integer("a shelter row", row, 1, goal_row - 1) for row in self.shelter_rows]
            ),
        )

    @classmethod
    def from_text(cls, text: str | Sequence[str]) -> "Level":
        """Read the text format, as one string or a list of rows.

        Raises:
            LevelError: With the line and the cause.
        """
        from crossing_env.levels.text import parse_level

        return parse_level(text)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Level":
        """Read a file in the text format. Raises LevelError with the file, line and cause."""
        from crossing_env.levels.files import read_level

        return read_level(path)

    def to_text(self) -> str:
        """The text that `from_text` reads back as this level."""
        from crossing_env.levels.text import format_level

        return format_level(self)

    @cached_property
    def period(self) -> int:
        """The turns after which all traffic repeats."""
        return math.lcm(*(cycle_period(lane.speeds, self.width) for lane in self.lanes))

    @property
    def state_shape(self) -> tuple[int, int, int]:
        """(period, goal_row + 1, width): a state is a turn modulo the period, a row, a column."""
        return self.period, self.goal_row + 1, self.width

    def new_game(self) -> Game:
        """A fresh game at turn 0."""
        return self.game_at(0, 0, self.start_column)

    def game_at(self, turn: int, row: int, column: int) -> Game:
        """A fresh game as it stands after `turn` turns, with the player on the given cell."""
        width = self.width
        lanes = []
        for lane in self.lanes:
            shift = lane.travelled(turn) % width if turn else 0
            vehicles = _vehicles(lane.row, lane.columns, shift, width)
            lanes.append(Lane(lane.row, width, vehicles, _speed_policy(lane.speeds, width)))
        player = Player("player", Position(row, column), width=width, goal_row=self.goal_row)
        game = Game(player, lanes, goal_row=self.goal_row, shelter_rows=self.shelter_rows)
        game.turn = turn
        if row == self.goal_row:
            game.status = "won"
        elif row and row not in self.shelter_rows and player.position in game.snapshot().traffic:
            game.status = "lost"
        return game

    def __deepcopy__(self, memo: dict[int, Any]) -> "Level":
        return self

    def _repr_png_(self) -> bytes:
        from crossing_env.views.drawings import draw, png_bytes

        return png_bytes(draw(self))
