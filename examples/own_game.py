"""A game of your own, as the environment `own_game:Rush-v0`. docs/tutorial-own-game.md explains it.

In this folder, run `crossing train own_game:Rush-v0 --algo pqn`.
"""

import gymnasium

from crossing_env.model import Game, Lane, Player, Position, Vehicle

WIDTH, GOAL_ROW = 9, 6


class Rush:
    """A speed policy: drivers speed up while the player is in their lane."""

    def __init__(self, player, row):
        self.player, self.row = player, row

    def distance_for(self, turn):
        return 2 if self.player.position.row == self.row else 1


class NoTailgating(Game):
    """A changed rule: ending a turn just behind a vehicle also loses."""

    def step(self, direction):
        result = super().step(direction)
        ahead = Position(result.player.row, (result.player.column + 1) % WIDTH)
        if ahead in result.traffic:
            self.status = "lost"
            return self.snapshot("The player was too close behind a vehicle.")
        return result


def make_game(rng):
    player = Player("chick", Position(0, WIDTH // 2), width=WIDTH, goal_row=GOAL_ROW)
    lanes = []
    for row in range(1, GOAL_ROW):
        columns = rng.choice(WIDTH, size=2, replace=False).tolist()
        vehicles = [Vehicle(Position(row, column)) for column in columns]
        lanes.append(Lane(row, WIDTH, vehicles, Rush(player, row)))
    return NoTailgating(player, lanes, goal_row=GOAL_ROW)


options = {"make_game": make_game, "view_radius": 2, "lookahead": 0}
gymnasium.register("Rush-v0", "crossing_env:GameEnv", kwargs=options)
