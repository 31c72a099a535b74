"""Level replay: drawing the levels that have the most to teach. It works from any training loop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossing_env._support import validation as check

Floats = NDArray[np.float64]


def learnability(win_rates: Floats) -> Floats:
    """p(1 - p), which is highest for the levels that are won half of the time."""
    return win_rates * (1 - win_rates)


class LevelReplay:
    """Turns one figure of each finished episode, such as its regret, into weights for the levels.

    Each level keeps a running mean of the figure, which moves by `rate` with each episode. `score`
    maps those means to priorities, and by default they are the priorities. A share `staleness` of
    the draws goes to levels by how long ago they were played, so that no mean stays out of date.

    >>> replay = LevelReplay(3, staleness=0.0, rate=1.0)
    >>> replay.update(levels=[0, 1, 2], figures=[0.0, 1.0, 3.0])
    >>> replay.weights().tolist()
    [0.0, 0.25, 0.75]
    """

    def __init__(
        self,
        num_levels: int,
        score: Callable[[Floats], ArrayLike] | None = None,
        *,
        start_level: int = 0,
        staleness: float = 0.3,
        rate: float = 0.5,
    ) -> None:
        count = check.integer("num_levels", num_levels, 1, 10**8)
        self._score, self._first = score, check.integer("start_level", start_level, 0)
        self._staleness = check.number("staleness", staleness, 0, 1)
        self._rate = check.number("rate", rate, 1e-9, 1)
        self._means, self._last_played = np.zeros(count), np.zeros(count, np.int64)
        self._episodes = 0

    def update(self, levels: ArrayLike, figures: ArrayLike) -> None:
        """Take in finished episodes: the number of each one's level, and its figure."""
        places, values = np.asarray(levels), np.asarray(figures, np.float64)
        if places.ndim != 1 or places.shape != values.shape or not np.isfinite(values).all():
            raise ValueError("expected a level number and a finite figure for each episode")
        if not len(places):
            return
        for end in (places.min(), places.max()):
            check.integer("a level number", end, self._first, self._first + len(self._means) - 1)
        played, owners, counts = np.unique(places - self._first, False, True, True)
        # A level that has not been played is taken to be like those that were just now.
        self._means[self._last_played == 0] = values.mean()
        surprise = np.bincount(owners, values) / counts - self._means[played]
        self._means[played] += (1 - (1 - self._rate) ** counts) * surprise
        self._episodes += len(places)
        self._last_played[played] = self._episodes

    def scores(self) -> Floats:
        """Each level's priority. A negative score counts as 0."""
        found: Any = self._means if self._score is None else self._score(self._means.copy())
        return np.maximum(np.asarray(found, np.float64), 0)

    def weights(self) -> Floats:
        """The chance of each level, for `set_level_weights`."""
        waiting = _shares(self._episodes - self._last_played)
        return (1 - self._staleness) * _shares(self.scores()) + self._staleness * waiting


def _shares(amounts: NDArray[Any]) -> Floats:
    total = amounts.sum()
    return np.asarray(amounts / total if total else np.full(len(amounts), 1 / len(amounts)))
