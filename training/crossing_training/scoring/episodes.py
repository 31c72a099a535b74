"""The finished episodes of one policy, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MOST_EPISODES = 10**8
WIN, CRASH, TIMEOUT = range(3)
OUTCOMES = ("win", "crash", "timeout")
WORST_KEPT = 3


@dataclass(frozen=True)
class Failure:
    """A lost episode that can be replayed: `reset(seed=seed, options={"level": level})`."""

    episode: int
    level: int
    seed: int
    actions: tuple[int, ...]


@dataclass
class Episodes:
    """One entry an episode in each array, in the order of the levels."""

    level: NDArray[np.int64]
    """The level's number."""
    par: NDArray[np.int32]
    """-1 where there is no crossing, or no answer key."""
    outcome: NDArray[np.int8]
    """0 for a win, 1 for a crash, 2 for a time-out."""
    steps: NDArray[Any]
    """Rejected moves included."""
    optimal_moves: NDArray[Any]
    """Moves that `optimal_actions()` held."""
    rejected_moves: NDArray[Any]
    """Moves that would have left the board."""
    blunders: NDArray[Any]
    """Moves chosen where a crossing was left, after which none is; slips and the limit aside."""
    returns: NDArray[np.float64]
    """Under the benchmark's rewards."""
    regret: NDArray[np.float64]
    """The best expected return minus the one obtained, both under default rewards; or NaN."""
    seconds_per_decision: float = 0.0
    """The policy's mean wall-clock time for one move."""
    worst: list[Failure] = field(default_factory=list)
    """The three crashes and the three time-outs with the most regret, all worst first."""

    def __len__(self) -> int:
        return len(self.level)

    @property
    def won(self) -> NDArray[np.bool_]:
        """Which episodes were won."""
        return np.equal(self.outcome, WIN)


def blank_episodes(count: int) -> Episodes:
    """Room for `count` episodes."""
    kinds = (np.int64, np.int32, np.int8, *[np.int32] * 4, np.float64, np.float64)
    arrays: list[Any] = [np.zeros(count, kind) for kind in kinds]
    return Episodes(*arrays)


def failures_to_show(runs: Sequence[Episodes]) -> list[Failure]:
    """Three of the worst failures over all seeds: each level once, and each kind that occurred."""
    ranked = [(run, failure) for run in runs for failure in run.worst]
    ranked.sort(key=lambda pair: (-pair[0].regret[pair[1].episode], pair[1].episode))
    of_each_kind: dict[int, Failure] = {}
    for run, failure in ranked:
        of_each_kind.setdefault(int(run.outcome[failure.episode]), failure)
    shown = list(of_each_kind.values())
    for _, failure in ranked:
        if all(failure.level != other.level for other in shown):
            shown.append(failure)
    return shown[:WORST_KEPT]
