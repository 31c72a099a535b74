"""The observations of a `GameEnv`: the `local` planes of any game, or the user's own."""

import copy
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from crossing_env._support import validation as check
from crossing_env.model import Game, TurnResult
from crossing_env.observations.planes import LocalEncoder, plane_options

_DEFAULTS = {"obs_type": "local", "view_radius": 3, "lookahead": None}


class LocalPlanes:
    """The planes of `LocalEncoder`, read from the rule model's objects."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        check.choice("obs_type of a GameEnv", options["obs_type"], ["local"])
        self._encoder = LocalEncoder.from_options(plane_options(options))
        self.space, self.options = self._encoder.space(), self._encoder.options

    def observe(self, result: TurnResult, game: Game, rng: np.random.Generator) -> NDArray[Any]:
        """A fresh array."""
        encoder, width = self._encoder, game.player._width
        planes, side = np.zeros(encoder.planes_shape, encoder.dtype), encoder.planes_shape[1]
        bottom = result.player.row - encoder.view_radius
        left = result.player.column - encoder.view_radius
        rows = range(max(bottom, 0), min(bottom + side, game.goal_row + 1))
        columns = range(max(left, 0), min(left + side, width))
        lines = planes[0, rows.start - bottom : rows.stop - bottom]
        planes[0] = 1
        lines[:, columns.start - left : columns.stop - left] = 0
        for plane, cells in enumerate([result.traffic, *self._forecast(game, rng)], start=1):
            for cell in cells:
                in_view = cell.row in rows and cell.column in columns
                if in_view and cell.row not in game.shelter_rows:
                    planes[plane, cell.row - bottom, cell.column - left] = 1
        return planes.reshape(encoder.shape)

    def _forecast(self, game: Game, rng: np.random.Generator) -> list[Any]:
        """The vehicles' cells on each of the coming turns."""
        if not self._encoder.lookahead:
            return []
        rng_state = rng.bit_generator.state
        # Vehicles are values, and copying them would take most of a step.
        shared = {id(lane.vehicles): lane.vehicles for lane in game.lanes}
        lanes, first = copy.deepcopy(game.lanes, shared), game.turn + 1
        forecast = [
            [vehicle.position for lane in lanes for vehicle in lane.advance(turn)]
            for turn in range(first, first + self._encoder.lookahead)
        ]
        if rng.bit_generator.state != rng_state:
            raise ValueError(
                "a copy of the lanes drew from the environment's own generator, so the forecast "
                "would be wrong: keep rng in an attribute of the speed policy, or set lookahead=0"
            )
        return forecast


class OwnObservations:
    """The user's function, held to its space."""

    def __init__(self, observe: Callable[[TurnResult, Game], Any], space: Space[Any]) -> None:
        self._observe, self.space = check.function("observe(result, game)", observe), space
        self.options: dict[str, Any] = {}

    def observe(self, result: TurnResult, game: Game, rng: np.random.Generator) -> Any:
        """A copy of what the function gives, in case it fills one array again and again."""
        observation = self._observe(result, game)
        if not self.space.contains(observation):
            kind = getattr(observation, "dtype", type(observation).__name__)
            raise ValueError(
                f"on turn {result.turn}, observe gave {reprlib.repr(observation)} ({kind}), "
                f"which is outside the GameEnv's observation_space, {self.space}"
            )
        return copy.deepcopy(observation)


def game_observer(
    observe: Any, space: Any, planes: Mapping[str, Any]
) -> LocalPlanes | OwnObservations:
    """The observer that these arguments of `GameEnv` ask for."""
    check.known_options(planes, ["obs_type", *LocalEncoder.option_names])
    if observe is None and space is None:
        return LocalPlanes({**_DEFAULTS, **planes})
    if observe is None or not isinstance(space, Space):
        raise ValueError("give observe and observation_space, a Gymnasium space, together")
    if planes:
        raise ValueError(f"{', '.join(planes)} cannot be set, since observe replaces the planes")
    return OwnObservations(observe, space)
