"""An environment's state as a value, and the keys that its randomness comes from."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import gymnasium

from crossing_env._support import validation as check
from crossing_env.levels import Level
from crossing_env.model import Game
from crossing_env.rewards import Rewards

UNNUMBERED = -1
"""The number of a level that was handed to `reset`."""

_LARGEST_COUNT = 2**62


class ResetNeededError(gymnasium.error.ResetNeeded, RuntimeError):
    """There is no episode to act on: none has begun, or it is over."""

    def __init__(self, message: str = "the episode is over: call reset() before the next step()"):
        super().__init__(message)


class NoEpisodeError(ResetNeededError, AttributeError):
    """No episode has begun. As an AttributeError it lets `hasattr` look over a new environment."""

    def __init__(self, message: str = "there is no episode yet: call reset() first") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class State:
    """Where an episode stands, from `get_state`. Immutable and hashable.

    Attributes:
        level: The level in play.
        number: The level's number, or -1 if it has none.
        par: The fewest steps that cross the level, or -1 if there is no crossing.
        turn: The moves made.
        row: The player's row.
        column: The player's column.
        steps: The actions taken, which include rejected moves.
        rng: If asked for, the random key and how many levels and slips were drawn with it.
        rewards: The rewards of the environment that it came from, which `q_values` uses.
        slip: That environment's slip. Comparisons and `set_state` ignore it and `rewards`.
    """

    level: Level
    number: int
    par: int
    turn: int
    row: int
    column: int
    steps: int
    rng: tuple[int, int, int] | None = None
    rewards: Rewards = field(default=Rewards(), compare=False, repr=False)
    slip: float = field(default=0.0, compare=False, repr=False)

    def __post_init__(self) -> None:
        check.no_subclass(self.level, Level)
        bounds = {
            "number": (UNNUMBERED, check.LARGEST_INTEGER),
            "par": (-1, _LARGEST_COUNT),
            "turn": (0, _LARGEST_COUNT),
            "row": (0, self.level.goal_row),
            "column": (0, self.level.width - 1),
            "steps": (0, _LARGEST_COUNT),
        }
        for name, (low, high) in bounds.items():
            vars(self)[name] = check.integer(f"a state's {name}", getattr(self, name), low, high)
        check.no_subclass(self.rewards, Rewards)
        check.number("a state's slip", self.slip, 0, 1)
        if self.rng is not None:
            key, draws, slips = self.rng
            vars(self)["rng"] = (
                check.integer("a state's random key", key, -(2**63), check.LARGEST_INTEGER),
                check.integer("a state's level draws", draws, 0, _LARGEST_COUNT),
                check.integer("a state's slip draws", slips, 0, _LARGEST_COUNT),
            )

    def game(self) -> Game:
        """A fresh game that stands here."""
        return self.level.game_at(self.turn, self.row, self.column)


def checked_state(state: Any) -> State:
    """The argument of `set_state`."""
    if not isinstance(state, State):
        raise ValueError(f"expected a State from get_state(), not {type(state).__name__}")
    return state


def seed_key(bits: int) -> int:
    """The signed 64-bit key for a seed of any size."""
    if bits >> 64:
        digest = hashlib.blake2b(hex(bits).encode(), digest_size=8).digest()
        bits = int.from_bytes(digest, "little")
    return bits - (bits >> 63 << 64)
