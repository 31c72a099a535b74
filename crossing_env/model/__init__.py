"""The rules of the game and nothing else: no rewards, arrays, randomness or Gymnasium.

Distances are never negative: a lane goes left by going right the long way round.
"""

from crossing_env.model.game import Game, TurnResult
from crossing_env.model.player import DIRECTION_CHANGES, Player
from crossing_env.model.position import Position
from crossing_env.model.speeds import AlternatingSpeed, FixedSpeed
from crossing_env.model.traffic import Lane, Vehicle

__all__ = [
    "DIRECTION_CHANGES",
    "AlternatingSpeed",
    "FixedSpeed",
    "Game",
    "Lane",
    "Player",
    "Position",
    "TurnResult",
    "Vehicle",
]
