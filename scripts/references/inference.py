"""Scripts that infer the traffic from their observations, and search what they believe.

They are told the preset, and never read the level. The search takes no account of what will be
seen later, so it is optimal only where the belief is certain.
"""

from typing import Any

import numpy as np
from crossing_agents.policy import Actions, Policy
from numpy.typing import NDArray

from crossing_env import Preset
from scripts.references.beliefs import Candidates, Floats, Sight, read_board, read_window

_MOVES = ((1, 0), (-1, 0), (0, -1), (0, 1))
_DISCOUNT = 0.97
_MOST_PAR_PER_ROW = 4


class BoardSearchPolicy(Policy):
    """Reads each lane's speed from the `board` planes, and takes a shortest way across."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.observation_options = {"obs_type": "board"}
        self._preset = preset
        self._candidates = Candidates(preset, _MOST_PAR_PER_ROW * preset.goal_row)

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each observation in a batch."""
        sight = read_board(observations, self._preset)
        return _best_moves(sight, self._candidates.danger(self._candidates.weights(sight)))


class _WindowPolicy(Policy):
    def __init__(self, preset: Preset, view_radius: int, horizon: int) -> None:
        super().__init__()
        if max(preset.width, preset.goal_row + 1) > 2 * view_radius + 1:
            raise ValueError(f"a view radius of {view_radius} is too small to locate the player")
        self.observation_options = {"obs_type": "local", "view_radius": view_radius, "lookahead": 0}
        self._preset, self._radius = preset, view_radius
        self._candidates = Candidates(preset, horizon)


class SpeedInferencePolicy(_WindowPolicy):
    """Sees no forecast, and remembers which lanes fit all that it has seen in this episode."""

    memoryless = False

    def __init__(self, preset: Preset, view_radius: int = 3) -> None:
        super().__init__(preset, view_radius, _MOST_PAR_PER_ROW * preset.goal_row)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Actions, Any]:
        """The best move. Pass back `state`, and mark where episodes start."""
        observations, single = self._as_batch(observation)
        sight = read_window(observations, self._preset, self._radius)
        weights = self._candidates.weights(sight)
        if state is not None:
            # It never makes a rejected move, so the traffic has advanced by exactly one turn.
            possible = state[0][..., self._candidates.earlier]
            if episode_start is not None:
                possible[np.flatnonzero(episode_start)] = True
            weights *= possible
        actions = _best_moves(sight, self._candidates.danger(weights))
        return (actions.reshape(()) if single else actions), (weights > 0,)


class MemorylessPolicy(_WindowPolicy):
    """Sees no forecast and remembers nothing, so it weighs each lane's directions by their odds.

    Its constants were chosen on Easy's validation levels.
    """

    _HORIZON = 3
    _ROW_ODDS = 0.72
    """The chance that it gives itself of crossing each row that is left after its search."""
    _LATER_DANGER = 0.6
    """Danger after the next turn counts for less, since it will look again before then."""
    _GAMBLE_WEIGHT = 0.01

    def __init__(self, preset: Preset, view_radius: int = 3) -> None:
        super().__init__(preset, view_radius, self._HORIZON)
        before = self._candidates.traffic[self._candidates.earlier, 0]
        speeds = [speed for speed in range(-preset.top_speed, preset.top_speed + 1) if speed]
        self._gambles = np.any([np.roll(before, speed, axis=1) for speed in speeds], axis=0).T

    def act(self, observations: NDArray[Any]) -> Actions:
        """An action for each observation in a batch."""
        sight = read_window(observations, self._preset, self._radius)
        weights = self._candidates.weights(sight)
        # It prefers cells that no vehicle could reach, so its own place hints at its lane's past.
        on_road = np.flatnonzero((sight.rows > 0) & (sight.rows < self._preset.goal_row))
        gambled = self._gambles[sight.columns[on_road]]
        weights[on_road, sight.rows[on_road] - 1] *= np.where(gambled, self._GAMBLE_WEIGHT, 1)
        danger = self._candidates.danger(weights)
        danger[:, :, 2:] *= self._LATER_DANGER
        return _best_moves(sight, danger, self._ROW_ODDS)


def _best_moves(sight: Sight, danger: Floats, row_odds: float = 0.0) -> Actions:
    """The first move of the path with the best discounted chance of a win, for each player."""
    count, lanes, turns, width = danger.shape
    rows = lanes + 2
    safe = _DISCOUNT * (1 - np.pad(danger, ((0, 0), (1, 1), (0, 0), (0, 0))))
    values = np.empty((count, rows, width), np.float32)
    values[:] = row_odds ** np.arange(rows)[::-1, None]
    arrivals = np.full((count, rows + 2, width + 2), -1, np.float32)  # The border is off the board.
    moves = [arrivals[:, 1 + up :, 1 + right :][:, :rows, :width] for up, right in _MOVES]
    for turn in reversed(range(1, turns)):
        values[:, -1] = 1
        arrivals[:, 1:-1, 1:-1] = safe[:, :, turn] * values
        values = np.max(moves, axis=0)
    here = [move[np.arange(count), sight.rows, sight.columns] for move in moves]
    return np.asarray(np.argmax(here, axis=0), np.int64)
