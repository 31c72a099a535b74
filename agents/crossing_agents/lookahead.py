"""A policy that searches its observation, and reads nothing else."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossing_agents.cone import ACTION_CORNERS, cone_offsets
from crossing_agents.policy import Actions, Policy, sample
from crossing_env._support import validation as check
from crossing_env.observations import MAX_VIEW

# Scores, best first: a win less its turn, the row survived to, a crash plus its turn, no move.
_WIN, _CRASH, _OFF_BOARD = 120, -100, -120


class LookaheadPolicy(Policy):
    """Searches `depth` turns ahead, with view_radius = lookahead = depth.

    It takes the soonest win, else the highest row that it can survive to, else the latest crash,
    and breaks ties at random.
    """

    any_dtype = True

    def __init__(self, depth: int, seed: int | None = None) -> None:
        super().__init__(seed)
        self.depth = check.integer("the depth of a lookahead policy", depth, 1, MAX_VIEW)
        self.observation_options = {"obs_type": "local", "view_radius": depth, "lookahead": depth}

    def act(self, observations: NDArray[Any]) -> Actions:
        return sample(self.action_probabilities(observations), self.rng)

    def action_probabilities(self, observations: NDArray[Any]) -> NDArray[np.float64]:
        """The chance of each action, with shape (n, 4): equal among the best."""
        scores = self._scores(np.asarray(observations))
        best = scores == scores.max(axis=1, keepdims=True)
        return np.asarray(best / best.sum(axis=1, keepdims=True))

    def _scores(self, observations: NDArray[Any]) -> NDArray[np.int8]:
        depth, side = self.depth, 2 * self.depth + 1
        if observations[0].size != (depth + 2) * side * side:
            raise ValueError(
                f"lookahead-{depth} needs an environment made with {self.observation_options}, "
                f"not observations of shape {observations.shape[1:]}"
            )
        # The batch goes last, so that every operation below runs along it.
        planes = np.moveaxis(observations.reshape(-1, depth + 2, side, side), 0, -1)
        # The goal is the last row on the board, where the window shows the board's end.
        off_rows = planes[0, :, depth] != 0
        goal_rows = np.zeros_like(off_rows)
        goal_rows[:-1] = off_rows[1:] & ~off_rows[:-1]

        scores = cone_offsets(depth)[0][..., None].astype(np.int8)
        for turn in range(depth, 0, -1):
            if turn < depth:
                scores = np.maximum(scores[1:], scores[:-1])
                scores = np.maximum(scores[:, 1:], scores[:, :-1])
            rows, columns = (offsets + depth for offsets in cone_offsets(turn))
            scores = np.where(goal_rows[rows], np.int8(_WIN - turn), scores)
            scores = np.where(planes[1 + turn, rows, columns], np.int8(_CRASH + turn), scores)
            scores = np.where(planes[0, rows, columns], np.int8(_OFF_BOARD), scores)
        return scores.reshape(4, -1)[list(ACTION_CORNERS)].T
