"""Level replay: drawing the levels that have the most to teach. It works from any training loop."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crossing_env._support import validation as check

Floats = NDArray[np.float64]


def learnability(win_rates: Floats) -> Floats:
    """p(1 - p) for each p of `win_rates`: highest for the levels that are won half of the time."""
    return win_rates * (1 - win_rates)


class LevelReplay:
    """Turns one figure of each finished episode, such as its regret, into weights for the levels.

    Each level keeps a running mean of the figure, and is drawn by a score of that mean.

    >>> replay = LevelReplay(3, staleness=0.0, rate=1.0)
    >>> replay.update(levels=[0, 1, 2], figures=[0.0, 1.0, 3.0])
    >>> replay.weights().tolist()
    [0.0, 0.25, 0.75]

    Args:
        num_levels: How many levels there are to weigh.
        score: Maps the levels' means to their scores. By default the means are the scores.
        start_level: The number of the first level.
        staleness: The share of the draws that goes to levels by how long ago they were played,
            so that no mean stays out of date.
        rate: How far each episode moves its level's mean. With 1, only the latest counts.
        rank_temperature: None draws levels in proportion to their scores. A number T draws them
            in proportion to 1 / rank ** (1 / T), as Prioritized Level Replay does, and a level
            that has not been played keeps its uniform share. PLR's own settings are
            `rank_temperature=0.1, staleness=0.1, rate=1`.
    """

    def __init__(
        self,
        num_levels: int,
        score: Callable[[Floats], ArrayLike] | None = None,
        *,
        start_level: int = 0,
        staleness: float = 0.3,
        rate: float = 0.5,
        rank_temperature: float | None = None,
    ) -> None:
        count = check.integer("num_levels", num_levels, 1, 10**8)
        self._score, self._first = score, check.integer("start_level", start_level, 0)
        self._staleness = check.number("staleness", staleness, 0, 1)
        self._rate = check.number("rate", rate, 1e-9, 1)
        if rank_temperature is not None:
            rank_temperature = check.number("rank_temperature", rank_temperature, 1e-3, 1e3)
        self._rank_temperature = rank_temperature
        self._means, self._last_played = np.zeros(count), np.zeros(count, np.int64)
        self._episodes = 0

    def update(self, levels: ArrayLike, figures: ArrayLike) -> None:
        """Take in finished episodes: the numbers of their `levels`, and their `figures`."""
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
        scores, waits = self.scores(), self._episodes - self._last_played
        if self._rank_temperature is None:
            return self._mixed(scores, waits)
        played, weights = self._last_played > 0, np.full(len(scores), 1 / len(scores))
        if played.any():
            by_rank = _by_rank(scores[played], self._rank_temperature)
            weights[played] = played.mean() * self._mixed(by_rank, waits[played])
        return weights

    def _mixed(self, priorities: Floats, waits: NDArray[np.int64]) -> Floats:
        return (1 - self._staleness) * _shares(priorities) + self._staleness * _shares(waits)


def level_replay_for(
    options: Mapping[str, Any], score: Any, on_policy: bool, **keywords: Any
) -> LevelReplay:
    """A sampler for an environment's levels. Raises ValueError where this score cannot be used."""
    if options["num_levels"] is None and options["levels"] is None:
        raise ValueError("level replay needs a limited range of levels: set num_levels")
    if options["level_order"] != "random":
        raise ValueError('level replay needs level_order="random"')
    if score == "regret" and not options["report_regret"]:
        raise ValueError("level replay by regret needs an environment with report_regret=True")
    if score == "value-loss" and not on_policy:
        raise ValueError("level replay by value-loss needs advantages, as PPO and A2C have")
    first = options["start_level"]
    count = options["num_levels"] or len(options["levels"]) - first
    to_score = learnability if score == "learnability" else None
    return LevelReplay(count, to_score, start_level=first, **keywords)


def _by_rank(scores: Floats, temperature: float) -> Floats:
    """1 / rank ** (1 / temperature). Equal scores share what their ranks would get between them."""
    _, owners, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    amounts = np.arange(1, len(scores) + 1) ** (-1 / temperature)
    shared = np.add.reduceat(amounts, counts.cumsum() - counts) / counts
    return np.asarray(shared[owners])


def _shares(amounts: NDArray[Any]) -> Floats:
    total = amounts.sum()
    return np.asarray(amounts / total if total else np.full(len(amounts), 1 / len(amounts)))
