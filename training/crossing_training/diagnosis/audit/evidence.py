"""What the stand-ins have seen, and which of them the script trains on."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crossing_training.diagnosis.audit.table import ASKED, COPIES, QUESTIONS, STATES

_MOVES = 2 * len(STATES)


@dataclass
class Environment:
    """One of the script's environments."""

    number: int
    events: Counter[str] = field(default_factory=Counter)
    """The events that it sent, and the `switch`, `turn` and `same seed` that follow from them."""
    last: dict[str, str] = field(default_factory=dict)
    """The value of the last event of each kind, and the last `seed`."""
    arms: dict[int, int] = field(default_factory=dict)
    just_reset: bool = True


class Evidence:
    """The events of one run of the script."""

    def __init__(self) -> None:
        self.environments: dict[str, Environment] = {}
        self.last: dict[str, str] = {}
        """The value of the last event of each kind, from any environment."""
        self._moves = array("q")

    @property
    def steps(self) -> int:
        """The steps taken, in all environments."""
        return len(self._moves)

    def add(self, line: str) -> None:
        """Take in one line from a stand-in."""
        who, kind, value = line.split(" ", 2)
        if who not in self.environments:
            self.environments[who] = Environment(len(self.environments))
        env = self.environments[who]
        env.events[kind] += 1
        env.last[kind] = self.last[kind] = value
        if kind == "step":
            state, arm = divmod(int(value), 2)
            if env.arms.setdefault(state, arm) != arm:
                env.events["switch"] += 1
            if not env.just_reset and self._moves[-1] // _MOVES != env.number:
                env.events["turn"] += 1  # Another environment stepped within this one's episode.
            env.arms[state], env.just_reset = arm, False
            self._moves.append(env.number * _MOVES + int(value))
        elif kind == "reset":
            env.just_reset = True
            if value != "None":
                env.events["same seed"] += env.last.get("seed") == value
                env.last["seed"] = value

    def trainers(self) -> list[Environment]:
        """The environments in which it explores. In one for evaluation, it seldom changes arms."""
        stepped = [env for env in self.environments.values() if env.events["step"]]
        most = max((env.events["switch"] for env in stepped), default=0)
        return [env for env in stepped if env.events["switch"] >= most / 4]

    def recent_choices(self) -> tuple[int, dict[str, NDArray[np.int64]]]:
        """The steps of training, and the choices in their last quarter.

        For each question, each copy has a row: how often it took the right arm, and the other.
        """
        numbers, moves = np.divmod(self._moves, _MOVES)
        moves = moves[np.isin(numbers, [env.number for env in self.trainers()])]
        counts = np.bincount(moves[len(moves) * 3 // 4 :], minlength=2 * len(ASKED))
        counts = counts[: 2 * len(ASKED)].reshape(-1, 2)
        counts[1::2] = counts[1::2, ::-1]
        return len(moves), dict(zip(QUESTIONS, counts.reshape(-1, COPIES, 2), strict=True))
