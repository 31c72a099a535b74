"""The `state` observation: one number for the turn modulo the period, the row and the column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from gymnasium import spaces
from numpy.typing import NDArray

from crossing_env.generation.playlist import Playlist
from crossing_env.levels import Level
from crossing_env.levels.numbering import state_count, state_index
from crossing_env.model import TurnResult
from crossing_env.observations.encoder import Boards, Encoder


@dataclass(frozen=True)
class StateEncoder(Encoder):
    """The state's number, for exactly one level."""

    obs_type = "state"

    level: Level

    @classmethod
    def from_options(cls, options: Mapping[str, Any], playlist: Playlist) -> Self:
        if playlist.only_level is None:
            raise ValueError(
                'obs_type="state" needs exactly one level: set num_levels=1, or give one in levels'
            )
        state_count(playlist.only_level)
        return cls(playlist.only_level)

    @property
    def shape(self) -> tuple[int, ...]:
        return (state_count(self.level),)

    @property
    def numbered_level(self) -> Level:
        return self.level

    @staticmethod
    def space_of(shape: tuple[int, ...], options: Mapping[str, Any]) -> spaces.Space[Any]:
        return spaces.Discrete(shape[0])

    def encode(self, level: Level, result: TurnResult) -> Any:
        return state_index(level.state_shape, result.turn, result.player.row, result.player.column)

    def encode_batch(self, boards: Boards) -> NDArray[Any] | Any:
        envs, header = boards.envs, boards.envs["header"]
        shape = (header["period"], header["goal_row"] + 1, header["width"])
        return state_index(shape, envs["turn"], envs["row"], envs["column"])

    def for_levels(self, playlist: Playlist) -> Self:
        return self.from_options({}, playlist)

    def check_level(self, level: Level) -> None:
        if level != self.level:
            raise ValueError(
                'obs_type="state" numbers the states of one level, and this is another'
            )
