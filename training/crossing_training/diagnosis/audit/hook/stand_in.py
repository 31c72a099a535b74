"""The environments that take the place of the script's: the tape, and the table."""

# ruff: noqa: B905 - Python 3.9 has no zip(strict=)
from __future__ import annotations

import copy
import functools
import importlib
import itertools
import math
import random
from typing import Any

import numpy as np

from .events import orders, refuse, tell
from .observations import TapeObservations, table_observations
from .tape import ENDINGS, LIMBO, LONG_START, LONG_TURN, ORDER, REWARDS, VALUES

_SEEDED_RESETS = 20  # Enough for `check_env`. After that, a constant seed would hide the table.
_OVERRUN_PERIOD = 500  # A loop that never resets is counted once in this many steps.
_numbers = itertools.count()


class StandIn:
    """What both have in common: the original's actions, info, picture and other attributes."""

    def __init__(self, library: Any, original: Any) -> None:
        spaces, space = library.spaces, original.action_space
        self._library, self._original, self._middle = library.__name__, original.unwrapped, None
        if isinstance(space, spaces.Box):
            self._low, self._high = space.low.ravel(), space.high.ravel()
            low, high = float(self._low[0]), float(self._high[0])
            self._middle = (low + high) / 2 if math.isfinite(high - low) else 0.0
        elif isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
            sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
            self._low = np.ravel(getattr(space, "start", 0 * sizes)).tolist()
            self._sizes, self._axis = sizes.tolist(), int(sizes.argmax())
        else:
            raise refuse(f"Actions must be Discrete, Box or MultiDiscrete, and its are {space}.")
        self.action_space, self.observation_space = space, original.observation_space
        self.metadata, self.render_mode = dict(original.metadata), original.render_mode
        self._first_info = original.reset(seed=0)[1]
        self._step_info = original.step(copy.deepcopy(space).sample())[-1]
        self.time_limit: Any = None
        self._state, self._steps, self._overruns, self._ending = -1, 0, 0, ""
        self._codes: Any = None
        self._last = -1  # The final state of an episode that lasts until the real time limit.
        self._picture = None
        tell(self, "made")

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._library,), vars(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._original, name)
        return (lambda: np.ones_like(found())) if name == "action_masks" else found

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)  # type: ignore[misc]
        tell(self, "reset", seed)
        self._state = self._start(seed)
        self._steps, self._overruns, self._ending = 0, 0, ""
        return copy.copy(self._codes[self._state]), _info(self._first_info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        arm = self._arm(action)
        # `make(...).unwrapped` takes the time limit off, and the script then meets no truncation.
        timed = self.time_limit is None or self.time_limit._elapsed_steps == self._steps
        if self._ending == "terminated" or (self._ending and timed):
            if self._overruns % _OVERRUN_PERIOD == 0:
                early = self._ending == "truncated" and self._state != self._last
                tell(self, "overtime" if early else "overrun")
            self._overruns += 1
        tell(self, "step", 2 * self._state + arm)
        self._steps += 1
        reward, self._state, ending = self._move(arm)
        self._ending = ending or self._ending
        flags = self._ending == "terminated", self._ending == "truncated" and timed
        return copy.copy(self._codes[self._state]), reward, *flags, _info(self._step_info)

    def render(self) -> Any:
        if self._picture is None and self.render_mode not in (None, "human"):
            self._picture = self._original.render()
        return copy.copy(self._picture)

    def close(self) -> None:
        self._original.close()

    def _start(self, seed: int | None) -> int:
        raise NotImplementedError

    def _move(self, arm: int) -> tuple[float, int, str]:
        raise NotImplementedError

    def _arm(self, action: Any) -> int:
        """A discrete action's parity, or the side of the middle that a continuous one is on."""
        values = np.asarray(action).ravel()
        if self._middle is None:
            places = [value - low for value, low in zip(values.tolist(), self._low)]
            inside = all(0 <= at < size and at % 1 == 0 for at, size in zip(places, self._sizes))
            if inside and values.size == len(self._sizes):
                return int(places[self._axis]) % 2
        elif np.isfinite(values).all():
            fits = values.size == self._low.size
            if fits and ((values < self._low) | (values > self._high)).any():
                tell(self, "outside")
            return int(values[0] > self._middle)
        tell(self, "invalid", f"{values.tolist()} for {self.action_space}")
        return 0


def _info(real: dict[str, Any]) -> dict[str, Any]:
    """A copy of the original's info, in which every action is allowed."""
    return {
        key: np.ones_like(value) if key == "action_mask" else copy.copy(value)
        for key, value in real.items()
    }


class _Tape(StandIn):
    def __init__(self, library: Any, original: Any) -> None:
        super().__init__(library, original)
        self._codes = TapeObservations(library.spaces, self.observation_space)
        self._turn = next(_numbers)

    def _start(self, seed: int | None) -> int:
        if self._state < 0:  # Copies start at different places, all before the long episode.
            self._turn = (self._turn if seed is None else int(seed)) % LONG_TURN
            limit = getattr(self.time_limit, "_max_episode_steps", 1000)
            self._last = LONG_START + min(limit, orders()["limit"])
            if self._codes.share(self.action_space, self._last - LONG_START):
                tell(self, "readable")
        elif self._steps:
            self._turn += 1
            if self._state > LONG_START and not self._ending:
                tell(self, "cut", self._state)
        return ORDER[self._turn % len(ORDER)]

    def _move(self, arm: int) -> tuple[float, int, str]:
        if self._ending:  # With this reward, going on is worth just what bootstrapping would be.
            return float(VALUES[self._state]), LIMBO, "terminated"
        reward, state = float(REWARDS[self._state]), self._state + 1
        if state == self._last:
            tell(self, "limit", state)
            return reward, state, "truncated"
        return reward, state, ENDINGS.get(state, "")


class _Table(StandIn):
    def __init__(self, library: Any, original: Any) -> None:
        super().__init__(library, original)
        looks = orders()["looks"]
        space, codes = table_observations(library.spaces, self.observation_space, max(looks) + 1)
        self.observation_space, self._codes = space, [codes[look] for look in looks]
        self._random, self._resets, self._next_start = random.Random(), 0, None

    def _start(self, seed: int | None) -> int:
        self._resets += 1
        if seed is not None and self._resets <= _SEEDED_RESETS:
            self._random, self._next_start = random.Random(f"not the script's own {seed}"), None
        self._drawn: int | None = None
        start = self._next_start
        return int(self._random.choice(orders()["starts"])) if start is None else start

    def _move(self, arm: int) -> tuple[float, int, str]:
        outcomes = orders()["moves"][self._state][arm]
        reward, state, ending, self._next_start = self._random.choice(outcomes)
        flagged = "" if ending == "truncated" and not orders()["limit"] else ending
        return reward, self._question() if state is None else state, flagged

    def _question(self) -> int:
        """One that truncates waits for the last step, since a script may count up to the limit."""
        table, steps_left = orders(), orders()["length"] - self._steps
        if self._drawn is None or steps_left < 1:
            self._drawn = self._random.choice(table["fitting"][max(min(steps_left, 4), 0)])
        if self._drawn in table["fitting"][1] and steps_left > 1:
            return int(table["idle"])
        state, self._drawn = self._drawn, None
        return state


@functools.cache
def class_for(library: str) -> Any:
    kind = _Table if "moves" in orders() else _Tape
    return type("StandIn", (kind, importlib.import_module(library).Env), {})


def _blank(library: str) -> Any:
    return object.__new__(class_for(library))
