"""What the hooks have seen in one run of the script."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crossing_training.diagnosis.audit.hook.tape import ENDINGS, LONG_START, STATES

_MOVES = 2 * STATES
_GRADIENTS = ("errors", "logits", "log-probs")
_ROW = [(name, int) for name in ("round", "update", "call", "size", "state")] + [("error", float)]


@dataclass
class Sender:
    """One of the script's environments, output layers or optimisers."""

    number: int
    events: Counter[str] = field(default_factory=Counter)
    """The events that it sent, and the `switch`, `turn` and `same seed` that follow from them."""
    last: dict[str, str] = field(default_factory=dict)
    """The value of the last event of each kind, and the last `seed`."""
    arms: dict[int, int] = field(default_factory=dict)
    just_reset: bool = True
    unplayed: set[int] = field(default_factory=set)
    """The states at which a layer was given a gradient, before any step was taken from them."""

    @property
    def revisits(self) -> int:
        return self.events["step"] - len(self.arms)

    @property
    def exploration(self) -> float:
        """How often it takes another arm than the last time in the same state."""
        return self.events["switch"] / (self.revisits + 100)


class Evidence:
    """The events of one run. A round is the updates between two steps of any environment."""

    def __init__(self) -> None:
        self.senders: dict[str, Sender] = {}
        self.counts: Counter[str] = Counter()
        self.last: dict[str, str] = {}
        """The value of the last event of each kind, from any sender."""
        self.ends: dict[int, str] = {}
        """The states at which the tape's long episode met the `limit`, or the script's `cut`."""
        self.clips = np.zeros(3)
        """The rows of a shifted policy: all of them, those clipped, and those pulled back."""
        self.rounds = self._round_step = 0
        self._moves = array("q")
        self._played: set[int] = set()
        self._reached: dict[str, int] = {}
        self._rows: dict[tuple[str, str], list[NDArray[np.void]]] = defaultdict(list)

    @property
    def steps(self) -> int:
        """The steps taken, in all environments."""
        return len(self._moves)

    def add(self, line: str) -> None:
        """Take in one line from a hook."""
        who, kind, value = line.split(" ", 2)
        if who not in self.senders:
            self.senders[who] = Sender(len(self.senders))
        sender = self.senders[who]
        if kind == "step":
            self._add_step(sender, int(value))
            self._reached[who] = int(value) // 2 + 1
        elif kind == "reset":
            sender.just_reset = True
            self._reached.pop(who, None)
            if value != "None":
                sender.events["same seed"] += sender.last.get("seed") == value
                sender.last["seed"] = value
        elif kind in ("limit", "cut"):
            self.ends[int(value)] = kind
        elif kind == "backward":
            self.rounds += self.steps > self._round_step
            self._round_step = self.steps
        elif kind in _GRADIENTS:
            self._add_rows(who, kind, np.array(value.split(), float))
        elif kind == "clip":
            self.clips += np.array(value.split(), float)
        elif kind == "weights":
            sender.events["changed"] += sender.last.get(kind, value) != value
        sender.events[kind] += 1
        self.counts[kind] += 1
        sender.last[kind] = self.last[kind] = value

    def _add_step(self, env: Sender, move: int) -> None:
        state, arm = divmod(move, 2)
        if env.arms.setdefault(state, arm) != arm:
            env.events["switch"] += 1
        if not env.just_reset and self._moves[-1] // _MOVES != env.number:
            env.events["turn"] += 1  # Another environment stepped within this one's episode.
        env.arms[state], env.just_reset = arm, False
        self._moves.append(env.number * _MOVES + move)
        self._played.add(state)

    def _add_rows(self, who: str, kind: str, numbers: NDArray[np.float64]) -> None:
        call, size, certain = numbers[:3]
        rows = np.zeros(len(numbers) // 2 - 1, _ROW)
        rows["state"], rows["error"] = numbers[3::2], numbers[4::2]
        rows["round"], rows["update"] = self.rounds, self.counts["backward"]
        rows["call"], rows["size"] = call, size
        # Where an environment now stands, only a target can have taken a value.
        waiting = np.isin(rows["state"], list(self._reached.values()))
        if certain:
            reached = set(rows["state"][waiting].tolist())
            self.senders[who].unplayed |= reached - self._played - {*ENDINGS, *self.ends}
        self._rows[who, kind].append(rows[~waiting & np.isfinite(rows["error"])])

    def gradients(self, kind: str) -> dict[str, NDArray[np.void]]:
        """For each sender of this kind of gradient, a row for each state in each call."""
        return {who: np.concatenate(rows) for (who, of), rows in self._rows.items() if of == kind}

    def trainers(self) -> list[Sender]:
        """The environments in which it explores. In one for evaluation, it seldom changes arms."""
        stepped = self.stepped()
        most = max((env.exploration for env in stepped), default=0)
        return [env for env in stepped if env.exploration >= most / 4]

    def stepped(self) -> list[Sender]:
        return [env for env in self.senders.values() if env.events["step"]]

    def moves(self, envs: list[Sender] | None = None) -> NDArray[np.int64]:
        """Each step in these environments, or in all, as 2 * state + arm."""
        numbers, moves = np.divmod(self._moves, _MOVES)
        chosen = moves if envs is None else moves[np.isin(numbers, [env.number for env in envs])]
        return np.asarray(chosen, np.int64)

    def cut_off(self) -> int | None:
        """The step at which the script ends a long episode of training by itself, if it does."""
        cuts = [int(env.last["cut"]) for env in self.trainers() if "cut" in env.last]
        return max(cuts) - LONG_START if cuts else None
