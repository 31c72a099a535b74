"""What the page knows of a level: every transition, every value, and what to draw on each turn."""

import base64
import math
from typing import Any

import numpy as np
from PIL import Image

from crossing_env import Level, LevelTable
from crossing_env.rewards import Rewards
from crossing_env.views import sprites
from crossing_env.views.drawings import png_bytes
from crossing_env.views.ground import ground
from crossing_env.views.picture import lane_sprites
from crossing_env.views.scene import Scene, row_kinds
from crossing_env.views.themes import Theme

_LONGEST_SIDE = 40
_MOST_STATES = 200_000
_WIN = 10**8  # More than any crossing has steps.


def check_size(level: Level, number: int) -> None:
    """Refuse a level that a phone could not show, or whose tables it could not hold."""
    period, rows, width = level.state_shape
    if max(rows, width) > _LONGEST_SIDE:
        raise ValueError(
            f"level {number} is too large for the page: it has {rows} rows and {width} columns, "
            f"and the page shows {_LONGEST_SIDE} of each at most"
        )
    if (states := math.prod(level.state_shape)) > _MOST_STATES:
        raise ValueError(
            f"level {number} is too large for the page: its traffic repeats only every {period:,} "
            f"turns, which makes {states:,} states, and the page holds {_MOST_STATES:,} a level"
        )


def move_tables(level: Level, rewards: Rewards) -> dict[str, Any]:
    """Flat tables in `LevelTable`'s numbering. Those of moves have four entries for each state.

    `jumps` is the next state less this one, which compresses far better than the state itself.
    `toGoal` is the fewest steps to the goal that begin with the move, or -1.
    `rewards` are those of a step, a row, a win and a crash.
    """
    table = LevelTable(level, rewards)
    counting = LevelTable(level, {"step": -1, "win": _WIN, "crash": 0, "progress": 0}).q_values()
    states = np.arange(table.nS)
    won = states // level.width % (level.goal_row + 1) == level.goal_row
    step, row = rewards.per_step(level.goal_row), rewards.per_row(level.goal_row)
    return {
        "rewards": [step, row, rewards.win, rewards.crash],
        "start": table.start_state,
        "endings": np.where(won, "won", np.where(table.terminal, "crash", "")).tolist(),
        "jumps": (table.next_states - states[:, None]).ravel().tolist(),
        "toGoal": np.where(counting > 0, _WIN - counting, -1).astype(int).ravel().tolist(),
        "values": table.q_values().round(3).ravel().tolist(),
    }


class Pictures:
    """The sprites of one page, each stored once and known by its number."""

    def __init__(self, theme: Theme, cell: int) -> None:
        self._theme, self._cell = theme, cell
        self._numbers: dict[bytes, int] = {}
        self._shared: dict[int, tuple[Image.Image, int]] = {}
        self.sources: list[str] = []
        """A data URL for each number."""

    def of_player(self) -> dict[str, Any]:
        """The player as it looks left, ahead and right, and after each ending; and the arrows."""
        theme, cell = self._theme, self._cell
        return {
            "glances": [
                self._add(sprites.chick(theme, cell, way, "running")) for way in (-1, 0, 1)
            ],
            "won": self._add(sprites.chick(theme, cell, 0, "won")),
            "crash": self._add(sprites.chick(theme, cell, 0, "lost")),
            "arrows": [self._add(sprites.arrow(theme, cell, way, theme.good)) for way in range(4)],
        }

    def of_cars(self) -> list[int]:
        """A car at each speed from 0 to 3, for the rules."""
        theme, cell = self._theme, self._cell
        cars = [sprites.car(theme, cell, theme.vehicle(speed), speed, 1) for speed in range(4)]
        return [self._add(car) for car in cars]

    def of_level(self, level: Level) -> dict[str, Any]:
        """`ground[row][column]`, and `traffic[turn]`: each lane's vehicles and its next speed."""
        cell, kinds = self._cell, row_kinds(level)
        board = ground(tuple(kinds), level.width, self._theme, cell)
        tops, lefts = range(level.goal_row * cell, -1, -cell), range(0, board.width, cell)
        tiles = [[self._add(board.crop((x, y, x + cell, y + cell))) for x in lefts] for y in tops]
        traffic = [self._lanes(level, turn) for turn in range(level.period)]
        return {"kinds": kinds, "ground": tiles, "traffic": traffic}

    def _lanes(self, level: Level, turn: int) -> list[dict[str, Any]]:
        lanes = []
        for lane, columns in Scene(level, level.game_at(turn, 0, 0).snapshot()).lanes():
            faded = lane.row in level.shelter_rows
            looks = lane_sprites(lane, turn, columns, level.width, faded, self._theme, self._cell)
            place = {"row": lane.row, "speed": lane.speed_on(turn + 1), "columns": columns}
            lanes.append(place | {"sprites": list(map(self._add_shared, looks))})
        return lanes

    def _add_shared(self, image: Image.Image) -> int:
        """For the cached sprites, which come by thousands. Holding one keeps its id unique."""
        if id(image) not in self._shared:
            self._shared[id(image)] = image, self._add(image)
        return self._shared[id(image)][1]

    def _add(self, image: Image.Image) -> int:
        number = self._numbers.setdefault(image.tobytes(), len(self.sources))
        if number == len(self.sources):
            encoded = base64.b64encode(png_bytes(image)).decode()
            self.sources.append(f"data:image/png;base64,{encoded}")
        return number
