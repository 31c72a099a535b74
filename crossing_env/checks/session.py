"""One environment's checks in progress: its trials, its budget, and what has been found."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from crossing_env.checks.experiments import attempt, variables
from crossing_env.checks.exploration import STYLES, Trial, explore, journal_actions
from crossing_env.checks.faults import KINDS, Fault
from crossing_env.checks.traits import Traits, describe
from crossing_env.checks.worker import Worker, WorkerDiedError

TIME_LIMIT = START_SECONDS = 30.0
_STEPS, _OUR_STEPS = 10_000, 2_000  # Our own episodes are short. A longer limit allows more.
_LEAST_PATIENCE = 10.0
_EXPLORED = ("runs", "spaces", "global_generators")
# Each trial's share of the steps. Short trials come first, since they make short reproductions.
_LENGTHS = (0.002, 0.02, 0.103)


class Session:
    """Without workers, `load` is a function and the environment runs in this process."""

    traits: Traits
    start_seconds: float

    def __init__(
        self,
        load: Any,
        workers: list[Worker],
        journal: Path,
        seconds: float,
        steps: int | None,
        seed: int,
    ) -> None:
        self._load, self.workers, self._journal = load, workers, journal
        self.seconds, self._budget, self._seed = seconds, steps or 0, seed
        self._patience = max(seconds, _LEAST_PATIENCE)
        self.trials: list[Trial] = []
        self.faults: dict[str, Fault] = {}
        self.notes: dict[str, str] = {}
        self.steps: Counter[str] = Counter()
        self.drifts = False  # Play changes over episodes by design.
        self.share = self.step_seconds = self.deadline = 0.0  # `share` is one experiment's time.

    def call(self, function: Any, *, worker: int = 0, longer: float = 0, **arguments: Any) -> Any:
        """`function(names, **arguments)` where the environment is, with a watch for a hang."""
        bound = partial(function, **arguments)
        if not self.workers:
            return bound(self._load())
        return self.workers[worker].call(self._load, bound, self._patience + longer)

    def found(self, fault: Fault) -> None:
        """Keep a fault, unless its check has one."""
        self.faults.setdefault(KINDS[fault.kind]["check"], fault)

    def start(self) -> bool:
        """Make the environment once. Returns whether that worked."""
        began = time.monotonic()
        try:
            traits = self.call(describe, longer=START_SECONDS)
        except WorkerDiedError as error:
            traits = str(error)
        if isinstance(traits, str):
            self.found(Fault("crash", f"In the constructor, {traits}", {"seed": 0, "actions": []}))
            return False
        self.traits, self.drifts = traits, traits.normalises or traits.nondeterministic
        most = _OUR_STEPS if traits.ours else _STEPS
        self._budget = self._budget or round(most * max(self.seconds / TIME_LIMIT, 1))
        self.start_seconds = time.monotonic() - began
        self._patience += 4 * self.start_seconds  # An experiment makes several.
        self._patience += START_SECONDS * traits.ours  # A first run compiles our kernels.
        self.deadline = time.monotonic() + self.seconds
        return True

    def explore(self) -> None:
        """Play the trials that every experiment replays, in about a third of the time."""
        end = time.monotonic() + 0.35 * self.seconds
        for index in count():
            length = max(round(self._budget * _LENGTHS[min(index // STYLES, 2)]), 20)
            length = min(length, self._budget - self.steps["runs"])
            if length <= 0 or "runs" in self.faults or (index and time.monotonic() > end):
                break
            trial = self._trial(self._seed + index, length, (end - time.monotonic()) / 2)
            for check in (*_EXPLORED, "masks") if trial.masked else _EXPLORED:
                self.steps[check] += len(trial.actions)
            for fault in trial.faults.values():
                self.found(fault)
            if "crash" in trial.faults:  # The other checks stop short of it.
                trial = trial.cut(len(trial.actions) - 1)
            self.trials += [trial] if trial.actions else []
        self.step_seconds = sum(trial.seconds for trial in self.trials) / max(self.steps["runs"], 1)
        self._shorten(time.monotonic() + 0.1 * self.seconds)

    def _trial(self, seed: int, steps: int, seconds: float) -> Trial:
        began = time.monotonic()
        self._journal.write_bytes(b"")
        try:
            trial: Trial = self.call(
                explore, seed=seed, steps=steps, seconds=seconds, journal=self._journal
            )
        except WorkerDiedError as error:
            self.deadline += time.monotonic() - began
            trial = Trial(seed, list(journal_actions(self._journal)))
            trial.add("crash", str(error), at_reset=not trial.actions, died=True)
        return trial

    def _shorten(self, end: float) -> None:
        """Look for the same faults in fewer steps, from other seeds."""
        spent = 0
        for check, known in self.faults.items():
            for seed in count(self._seed + 1000):
                length = len(known.values["actions"])
                cheap = spent < self._budget and time.monotonic() < end
                if length <= 10 or not cheap or "died" in self.faults.get("runs", known).values:
                    break
                trial = self._trial(seed, length - 1, end - time.monotonic())
                spent += len(trial.actions) + 20
                self.faults[check] = known = trial.faults.get(known.kind, known)

    def affordable(self, step_seconds: float = 0, part: float = 0.1) -> Iterator[Trial]:
        """Trials for one experiment, cut to this part of the steps and to its share of the time."""
        end = time.monotonic() + self.share
        left = max(round(part * self._budget), min(self._budget, 100))
        cost = max(step_seconds, 3 * self.step_seconds, 1e-9)
        for index, trial in enumerate(self.trials):
            length = min(left, max(int((end - time.monotonic()) / cost), 0 if index else 2))
            if length < 1:
                return
            yield trial.cut(length)
            left -= len(trial.actions)

    def experiment(
        self, kind: str, step_seconds: float = 0, part: float = 0.1, **blanks: Any
    ) -> Fault | None:
        """Run one experiment over the trials, and give its first fault."""
        check = KINDS[kind]["check"]
        # Beside each trial goes another. After a use, that should be one whose episodes end.
        others = [trial for trial in self.trials if trial.endings and kind == "used"] or self.trials
        for index, trial in enumerate(self.affordable(step_seconds, part)):
            other = others[(index + 1) % len(others)]
            first_ending = other.endings[0][0] if other.endings and kind == "used" else 0
            other = other.cut(max(len(trial.actions), first_ending))
            values = variables(trial, other) | blanks
            try:
                outcome: Fault | str | None = self.call(attempt, kind=kind, values=values)
            except WorkerDiedError as error:
                outcome = Fault(kind, f"During this check, {error}", values | {"died": True})
            if isinstance(outcome, Fault) and "runs" in self.faults and not outcome.assertion:
                outcome = "the environment crashed, as under runs"
            if isinstance(outcome, str):
                self.notes[check] = f"it could not be checked: {outcome}"
                return None
            self.steps[check] += len(trial.actions)
            if outcome is not None:
                return self._shortened(outcome)
        return None

    def _shortened(self, fault: Fault) -> Fault:
        """The same fault with its actions cut off soon after it shows, if it still does."""
        actions = fault.values["actions"]
        at = fault.values.get("at", len(actions))
        for length in (length for length in (at, at + 1, 3 * at + 3) if length < len(actions)):
            values = fault.values | {"actions": actions[:length], "steps": length}
            with suppress(WorkerDiedError):
                if isinstance(shorter := self.call(attempt, kind=fault.kind, values=values), Fault):
                    return shorter
        return fault
