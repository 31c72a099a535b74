"""What a view shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from crossing_env.levels import LaneSpec, Level
from crossing_env.model import Game, Position, TurnResult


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


def game_scene(game: Game, earlier: TurnResult, result: TurnResult) -> Scene:
    """Any game, as a level whose lanes have the speeds that took them from `earlier` to now."""
    width, lanes = game.player._width, []
    for row in {lane.row for lane in game.lanes}:
        was, now = (
            [cell.column for cell in turn.traffic if cell.row == row] for turn in (earlier, result)
        )
        distance = now[0] - was[0] if now and was else 0
        shorter_way = (distance + width // 2) % width - width // 2
        lanes.append(LaneSpec(row, tuple(at for at in now if at < width), (shorter_way,)))
    level = Level(width, game.goal_row, 0, tuple(lanes), game.shelter_rows)
    traffic = tuple(Position(lane.row, column) for lane in level.lanes for column in lane.columns)
    return Scene(level, replace(result, traffic=traffic))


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
