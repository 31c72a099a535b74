"""What a view shows."""

from collections.abc import Iterator
from dataclasses import dataclass

from crossing_env.levels import LaneSpec, Level
from crossing_env.model import TurnResult


@dataclass(frozen=True)
class Scene:
    """A turn of a game. With `before`, it is `progress` of the way from that turn to this one."""

    level: Level
    result: TurnResult
    par: int | None = None
    before: TurnResult | None = None
    progress: float = 1.0

    def lanes(self) -> Iterator[tuple[LaneSpec, list[int]]]:
        """Each lane, with the columns that the result gives its vehicles."""
        start = 0
        for lane in self.level.lanes:
            vehicles = self.result.traffic[start : start + len(lane.columns)]
            start += len(vehicles)
            yield lane, [vehicle.column for vehicle in vehicles]

    @property
    def status(self) -> str:
        """The game's status, which is running until a move has been shown in full."""
        return self.result.status if self.progress >= 1 else "running"

    @property
    def score(self) -> str:
        """The turn and par, in words."""
        par = "" if self.par is None else f"   par {self.par if self.par >= 0 else 'none'}"
        return f"turn {self.result.turn}{par}"

    @property
    def verdict(self) -> str:
        """How the game ended, in a word, if it has."""
        return {"won": "won", "lost": "crash"}.get(self.status, "")


def row_kinds(level: Level) -> list[str]:
    """What each row is, from the start up: verge, road, rail, shelter or finish."""
    kinds = ["verge"] * level.goal_row + ["finish"]
    for lane in level.lanes:
        kinds[lane.row] = "rail" if lane.rail else "road"
    for row in level.shelter_rows:
        kinds[row] = "shelter"
    return kinds


def heading(speeds: tuple[int, ...], turn: int) -> int:
    """1 or -1: the way that a lane with these speeds next moves after this turn."""
    coming = (speeds[(turn + ahead) % len(speeds)] for ahead in range(len(speeds)))
    return -1 if next((speed for speed in coming if speed), 0) < 0 else 1
