"""The judge of a run on the tape. It reads a torch script's updates, and any script's habits."""

from contextlib import suppress
from typing import Any

import numpy as np

from crossing_training.diagnosis.audit.equation import EXACT, TIGHT, Equation, UnreadableError
from crossing_training.diagnosis.audit.evidence import Evidence
from crossing_training.diagnosis.audit.formula import Floats, Rows
from crossing_training.diagnosis.audit.habits import HABITS, habits
from crossing_training.diagnosis.audit.hook import tape
from crossing_training.diagnosis.audit.report import CHECKS, AuditCheck, fault
from crossing_training.diagnosis.audit.targets import Targets
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, PASS, SKIPPED

_SIGMAS, _MANY_OVERRUNS = 5, 25
_LEAST_UPDATES, _MORE_UPDATES = 10, 600
_LONGEST_TARGET_PERIOD = 50_000
_LATEST_UPDATE = 100_000  # Some scripts fill a replay buffer for 80,000 steps.
_AWAY = "It moves away from better actions."
_Read = tuple[Equation, Targets]


class Reading:
    """Looks at the evidence as it grows. `equation` is None while no update can be read."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.done = evidence, False
        self.checks: dict[str, AuditCheck] = {}
        self.equation: dict[str, Any] | None = None
        self.remarks: list[str] = []
        self._ripe: tuple[int, int, int] | None = None
        """The steps, rounds and updates at which there was first enough to read."""
        self._doubtful = False
        self._critics: list[str] = []
        self._frozen_since = 0

    def look(self, *, last: bool = False) -> None:
        """Give the verdicts that the evidence now allows, and say whether more is of use."""
        if not (self._frozen_since and self._target_is_frozen()):
            self._look_afresh(last)
        if (self.done or last or self._frozen_since) and self._target_is_frozen():
            self._frozen_since = self._frozen_since or self.evidence.steps
            waited = self.evidence.steps - self._frozen_since
            note = f"Its target network did not change in {waited:,} steps."
            self.done = waited >= _LONGEST_TARGET_PERIOD
            undecided = AuditCheck("credit", INCONCLUSIVE, note)
            self.checks["credit"] = fault("credit", note) if self.done else undecided

    def _target_is_frozen(self) -> bool:
        """Whether the critic has changed, and no other layer of its width has."""
        layers = {
            who: layer for who, layer in self.evidence.senders.items() if "width" in layer.last
        }
        trained = [layers.pop(who) for who in self._critics if who in layers]
        widths = {layer.last["width"] for layer in trained if layer.events["changed"]}
        copies = [layer for layer in layers.values() if layer.last["width"] in widths]
        # More copies than critics are made by `target = deepcopy(critic)`.
        unchanged = not any(copy.events["changed"] for copy in copies)
        return unchanged and 0 < len(copies) <= len(trained)

    def _look_afresh(self, last: bool) -> None:
        self._critics, self._frozen_since = [], 0
        evidence, updates = self.evidence, self.evidence.counts["backward"]
        self.checks, self.equation, self.remarks = habits(evidence, last), None, []
        if "invalid" in evidence.last:  # Our pins may have caused it, so the table must decide.
            self.checks, self.done = {}, True
            return
        hopeful = {"torch", "readable"} <= set(evidence.last)
        enough = evidence.rounds >= 2 and updates >= _LEAST_UPDATES
        # A loop that never resets does not get to the long episode.
        far = bool(evidence.ends) or evidence.counts["overrun"] > _MANY_OVERRUNS
        if hopeful and enough and (far or last):
            self._read()
        played = far and all(name in self.checks for name in HABITS)
        if enough and played and not self._ripe:
            self._ripe = evidence.steps, evidence.rounds, updates
        steps, rounds, earlier = self._ripe or (_LATEST_UPDATE // 2, -3, np.inf)
        stuck = evidence.steps >= 2 * steps or updates >= earlier + _MORE_UPDATES
        decided = len(self.checks) == len(CHECKS) and not self._doubtful
        blind = played and not hopeful
        self.done = decided or blind or (stuck and evidence.rounds >= rounds + 3)

    def _read(self) -> None:
        evidence = self.evidence
        played = set((evidence.moves() // 2).tolist())
        layers = evidence.gradients("errors")
        read = {who: self._read_critic(who, rows, played) for who, rows in layers.items()}
        critics = {who: found for who, found in read.items() if found}
        actor = self._read_actor(played, bool(layers))
        best = min(critics.values(), key=_noise) if critics else None if layers else actor
        if not best:
            return
        equation, targets = best
        self.checks |= targets.checks
        if targets.mixed and actor and _noise(actor) < TIGHT:  # Its advantages are undistorted.
            self.checks |= actor[1].checks | {"targets": targets.checks["targets"]}
            equation, targets = actor
        self.equation, self.remarks = targets.to_dict(), targets.remarks
        self._doubtful = targets.doubtful
        if actor and critics and _noise(actor) < TIGHT:  # Its advantages may have their own sum.
            for name in ("endings", "final-observation"):
                leaks = name in actor[1].checks and actor[1].checks[name].verdict == FAULT
                if leaks and name in self.checks and self.checks[name].verdict == PASS:
                    self.checks[name] = fault(name, "It does so in the policy's advantages.")
        self._critics = list(critics)
        self._judge_policy(equation)
        self._judge_optimisers()
        # To minimise a cost is to maximise a reward.
        if targets.reward < 0 and self.checks["policy"].reason == fault("policy", _AWAY).reason:
            self.checks |= {name: AuditCheck(name, PASS) for name in ("rewards", "policy")}
        if equation.broadcast:  # It hides the rest of the target.
            self._ripe = 0, -3, 0

    def _read_critic(self, who: str, rows: Rows, played: set[int]) -> _Read | None:
        """Where a layer is called for values and again for targets, each call is read alone."""
        calls = rows["call"].max(initial=0) + 1
        chosen = [rows["call"] == call for call in range(calls)] if calls in (2, 3) else []
        found = []
        for own in [*chosen, np.ones(len(rows), bool)]:
            with suppress(UnreadableError):
                errors, others = _mean_errors(rows[own]), _mean_errors(rows[~own])
                flows = min(_agreement(np.roll(errors, k), others) for k in range(1, 6)) < -_SIGMAS
                undetached = flows or len(self.evidence.senders[who].unplayed) > 1
                equation = Equation(rows[own], self.evidence.ends)
                found.append((equation, Targets(equation, played, undetached)))
        return min(found, key=_noise, default=None)

    def _read_actor(self, played: set[int], has_critic: bool) -> _Read | None:
        """The gradient at an action's log-probability is its advantage, or its return."""
        values = tape.VALUES * has_critic
        for rows in self.evidence.gradients("log-probs").values():
            with suppress(UnreadableError):
                # Only an exact fit rules out a critic that the hooks did not find.
                long = rows[rows["state"] >= tape.LONG_START]
                if has_critic or Equation(long, self.evidence.ends, values).middle.noise < EXACT:
                    equation = Equation(rows, self.evidence.ends, values)
                    return equation, Targets(equation, played, False)
        return None

    def _judge_policy(self, equation: Equation) -> None:
        evidence, counts = self.evidence, self.evidence.counts
        moves = evidence.moves()
        even = _by_state(moves // 2, 1.0 - 2 * (moves % 2))
        errors = _by_state(equation.rows["state"], equation.rows["error"])
        pulls = [_mean_errors(rows) for rows in evidence.gradients("log-probs").values()]
        pulls = pulls or [
            _mean_errors(rows) * even for rows in evidence.gradients("logits").values()
        ]
        # A pull by the value alone, as from a Q-function, opposes the error but not the target.
        towards = any(_agreement(pull, errors) > _SIGMAS for pull in pulls)
        away = any(
            max(_agreement(pull, errors), _agreement(pull, errors + equation.values)) < -_SIGMAS
            for pull in pulls
        )
        greedy = any(evidence.senders[who].last.get("width", "1") != "1" for who in self._critics)
        away |= greedy and _agreement(even, 1.0 - 2 * tape.FAVOURED) < -_SIGMAS
        shifted, clipped, pulled_back = evidence.clips
        # A right clip stops a shifted ratio from going further, and never from coming back.
        wrong_side = counts["clip"] > 1 and clipped > shifted / 5 and pulled_back < shifted / 50
        if away or counts["descends"] > counts["ascends"] + 2:
            check = fault("policy", _AWAY)
        elif counts["alike"] >= _LEAST_UPDATES / 2 and not pulls:
            check = fault("policy", "It moves all actions of a batch alike: its loss broadcasts.")
        elif towards and wrong_side:
            check = fault("policy", "It clips a ratio that has moved against its advantage.")
        elif towards or greedy or counts["ascends"]:
            check = AuditCheck("policy", PASS)
        else:
            check = AuditCheck("policy", SKIPPED, "No update of a policy could be read.")
        self.checks["policy"] = check
        epochs = len(equation.rows) / evidence.steps
        if counts["log-probs"] and shifted and not clipped and epochs > 1.5:
            self.remarks.append("It trains its policy for several epochs, with no clip.")

    def _judge_optimisers(self) -> None:
        senders, counts = self.evidence.senders, self.evidence.counts
        notes = []
        if any(not senders[who].events["changed"] for who in self._critics):
            # It may be adding up gradients over many batches.
            if counts["carried"] + counts["cleared"] < 5 and counts["backward"] < _MORE_UPDATES:
                return
            notes.append("The critic's weights never change.")
        if any(
            sender.events["carried"] > sender.events["cleared"] + 2 for sender in senders.values()
        ):
            notes.append("Gradients are carried from one optimiser step to the next.")
        passed = AuditCheck("optimiser", PASS)
        self.checks["optimiser"] = fault("optimiser", " ".join(notes)) if notes else passed


def _noise(read: _Read) -> float:
    return read[0].middle.noise


def _by_state(states: Any, numbers: Floats) -> Floats:
    """Each state's mean, or 0."""
    visits = np.bincount(states, minlength=tape.STATES)
    return np.asarray(np.bincount(states, numbers, tape.STATES) / visits.clip(1))


def _mean_errors(rows: Rows) -> Floats:
    return _by_state(rows["state"], rows["error"])


def _agreement(first: Floats, second: Floats) -> float:
    """Their correlation over the states that both have, in standard errors."""
    both = (first != 0) & (second != 0)
    if both.sum() < 2 or not (np.ptp(first[both]) and np.ptp(second[both])):
        return 0
    return float(np.corrcoef(first[both], second[both])[0, 1] * both.sum() ** 0.5)
