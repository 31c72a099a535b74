"""One game, turn by turn."""

from collections.abc import Iterable
from dataclasses import dataclass

from crossing_env.model.player import Player
from crossing_env.model.position import Position
from crossing_env.model.traffic import Lane

_MESSAGES = {
    "lost": "A vehicle reached the player.",
    "won": "The player reached the goal.",
    "running": "The crossing continues.",
}


@dataclass(frozen=True, slots=True)
class TurnResult:
    """A game after `turn` turns: its `status`, its cells, and a `message` for people.

    The status is running, won or lost. `player` is the player's cell, and `traffic` holds the
    vehicles', lane by lane.
    """

    turn: int
    status: str
    player: Position
    traffic: tuple[Position, ...]
    message: str


class Game:
    """A crossing in progress. It keeps, and changes, the very `player` and `lanes` it is given.

    The player wins on `goal_row`, and cannot be hit on `shelter_rows`.
    """

    def __init__(
        self,
        player: Player,
        lanes: Iterable[Lane],
        *,
        goal_row: int,
        shelter_rows: Iterable[int] = (),
    ) -> None:
        self.player = player
        self.lanes = list(lanes)
        self.goal_row = goal_row
        self.shelter_rows = frozenset(shelter_rows)
        self.turn = 0
        self.status = "running"
        rows = {lane.row for lane in self.lanes}
        if len(rows) != len(self.lanes):
            raise ValueError("lane rows must be unique")
        if not all(0 < row < goal_row for row in rows):
            raise ValueError("lanes must be between start and goal")
        if not all(0 < row < goal_row for row in self.shelter_rows):
            raise ValueError("shelter rows must be between start and goal")

    def snapshot(self, message: str = "Ready") -> TurnResult:
        """The game as it stands."""
        traffic = [vehicle.position for lane in self.lanes for vehicle in lane.vehicles]
        return TurnResult(self.turn, self.status, self.player.position, tuple(traffic), message)

    def step(self, direction: str) -> TurnResult:
        """Play one turn: the player moves, then the traffic, and only the final cells count.

        Raises RuntimeError once the game is over. An unknown direction or a move off the board
        raises ValueError, and changes nothing.
        """
        if self.status != "running":
            raise RuntimeError("game is already finished")
        position = self.player.move(direction)
        self.turn += 1
        for lane in self.lanes:
            lane.advance(self.turn)
        if self._is_hit(position):
            self.status = "lost"
        elif position.row == self.goal_row:
            self.status = "won"
        return self.snapshot(_MESSAGES[self.status])

    def _is_hit(self, position: Position) -> bool:
        if position.row in self.shelter_rows:
            return False
        for lane in self.lanes:
            if lane.row == position.row:
                return position.column in [vehicle.position.column for vehicle in lane.vehicles]
        return False
