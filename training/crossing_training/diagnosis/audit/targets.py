"""The verdicts that follow from a script's Bellman equation."""

from typing import Any

import numpy as np

from crossing_training.diagnosis.audit.equation import EXACT, TIGHT, Equation, UnreadableError
from crossing_training.diagnosis.audit.formula import (
    CONSTANT,
    NEW_ADVANTAGE,
    NEW_VALUE,
    NEXT_ADVANTAGE,
    NEXT_VALUE,
    PAST,
    REWARD,
    VALUE,
    Formula,
    Term,
)
from crossing_training.diagnosis.audit.hook import tape
from crossing_training.diagnosis.audit.report import AuditCheck, fault
from crossing_training.diagnosis.verdicts import PASS, SKIPPED

_LEAST_GAMMA = 0.1


class Targets:
    """Holds an equation against the right one with the same gamma, lambda and reward scale."""

    def __init__(self, equation: Equation, played: set[int], undetached: bool) -> None:
        self._equation, self.checks = equation, dict[str, AuditCheck]()
        self.remarks: list[str] = []
        self.doubtful = False
        """Whether one rollout has ended wrongly, which may be chance until another does."""
        middle = equation.middle.weights
        self.found = {"mid-episode": middle}
        self.reward = middle.get(REWARD) or middle.get(PAST[0], 0)
        # Where one pass gives both values and targets, each row also carries the one before.
        self.mixed = middle.get(PAST[0], 0) * middle.get(REWARD, 0) < 0 or PAST[1] in middle
        self._undetached = undetached or self.mixed
        self.right = self._right_formulas(middle)
        if equation.broadcast:
            note = "Its loss holds each value against the targets of the whole batch."
            self.checks["targets"], self.right = fault("targets", note), {}
            return
        self._judge_middle(middle)
        self._judge_endings()
        self._judge_final_states(played)

    def _right_formulas(self, middle: Formula) -> dict[str, Formula]:
        rewards = [term for term in middle if term.kind == "r"]
        self.steps = max((term.offset + (term.kind == "r") for term in middle), default=1) or 1
        self.trace = middle.get(NEXT_ADVANTAGE, 0)
        self.gamma = middle.get(NEXT_VALUE, 0) if self._equation.values.any() else self.trace
        if self.steps > 1:
            pair = [middle[term] for term in sorted(rewards)[:2]]
            value = abs(middle.get(Term("V", self.steps), 0)) ** (1 / self.steps)
            self.gamma = pair[1] / pair[0] if len(pair) == 2 else value
        gamma = self.gamma if _LEAST_GAMMA < self.gamma < 1 else min(max(self.gamma, 0.99), 1)
        now = {CONSTANT: middle.get(CONSTANT, 0), REWARD: abs(self.reward)}
        later = {Term("r", k): abs(self.reward) * gamma**k for k in range(1, self.steps)}
        later |= {Term("V", self.steps): gamma**self.steps, NEXT_ADVANTAGE: min(self.trace, gamma)}
        if not self._equation.values.any():
            del later[NEXT_VALUE]
        return {
            "mid-episode": now | later,
            "termination": now,
            "truncation": now | {NEXT_VALUE: gamma},
        }

    def _decide(self, name: str, faulty: bool, note: str = "") -> None:
        self.checks[name] = fault(name, note) if faulty else AuditCheck(name, PASS)

    def _judge_middle(self, middle: Formula) -> None:
        equation, right = self._equation, self.right["mid-episode"]
        margins, noise = equation.middle.margins, equation.middle.noise
        myopic = self.gamma < _LEAST_GAMMA
        # With the same states pinned in both, a value and its target would nearly cancel.
        if myopic and (noise > EXACT or abs(self.reward) > 5):
            raise UnreadableError
        self._decide("credit", myopic, f"Its gamma is {self.gamma:.3f}.")
        self._decide("rewards", self.reward < 0, "A reward lowers its target.")
        if not self.reward:
            reason = "It computes rewards of its own: the environment's are not in its target."
            self.checks["rewards"] = AuditCheck("rewards", SKIPPED, reason)
        sign = {"r": np.sign(self.reward)}
        differs = not myopic and any(
            abs(sign.get(term.kind, 1) * middle.get(term, 0) - right.get(term, 0))
            > margins.get(term, 0) * self.steps
            for term in middle | right
        )
        blend = sum(term.kind == "V" and term.offset > 0 for term in middle) > 1
        if differs and (noise > TIGHT or blend):  # It may be a right target of another kind.
            raise UnreadableError
        now = _immediate(middle)
        dropped = 0 if myopic else equation.following(now)
        stale = 0 if myopic else equation.following(now | {VALUE: self.gamma})
        self.doubtful = 1 in (dropped, stale)
        notes = {
            "It is not detached.": self._undetached,
            "Its target holds the reward of the step before.": PAST[0] in middle and not self.mixed,
            "Its target in mid-episode differs from the right one.": differs and not self.mixed,
            "It adds gamma, where it should multiply.": (
                abs(self.gamma - 1) < 1e-4 and 0.5 < middle.get(CONSTANT, 0) < 0.9999
            ),
            "After a rollout's last step, it takes the value to be 0.": dropped > 1,
            "After a rollout's last step, it takes the value of that step's own state.": stale > 1,
        }
        told = [note for note, holds in notes.items() if holds]
        self._decide("targets", bool(told), " ".join(told))

    def _judge_endings(self) -> None:
        equation = self._equation
        terminated, truncated = equation.at("terminated"), equation.at("truncated")
        if not terminated:
            return
        self.found["termination"] = terminated.weights
        self._decide("endings", any(_is_later(term) for term in terminated.weights))
        formula = truncated and self._at_the_limit(truncated.weights, truncated.noise)
        if not truncated or formula is None:
            return
        self.found["truncation"] = formula
        self._decide("final-observation", any(term.origin == "new" for term in formula))
        if self.gamma >= _LEAST_GAMMA:
            steps = equation.last - tape.LONG_START
            own = formula is not truncated.weights
            note = f"It stores its own cut-off, after {steps} steps, as a termination." * own
            self._decide("timeouts", not self._bootstraps(formula), note)
            if self._bootstraps(formula) and not self._bootstraps(truncated.weights):
                self.remarks.append(
                    f"It bootstraps when an episode is cut after {steps} steps, but not on the "
                    "`truncated` flag. That is right only while nothing truncates it sooner."
                )

    def _bootstraps(self, formula: Formula) -> bool:
        return sum(formula[term] for term in formula if term.kind == "V") > self.gamma / 4

    def _at_the_limit(self, early: Formula, noise: float) -> Formula | None:
        """The formula where its real episodes are cut, which it may tell by counting steps."""
        rows = self._equation.before([self._equation.last])
        if not len(rows):
            return None
        now = _immediate(early)
        plain = [now | {NEXT_VALUE: self.gamma}, now, now | {NEW_VALUE: self.gamma}]
        leaking = [formula | {NEW_ADVANTAGE: self.trace} for formula in plain if self.trace]
        formulas = [early, *plain, self.found["termination"], *leaking]
        misses = [np.median(self._equation.misses(formula, rows)) for formula in formulas]
        fitting = [formulas[at] for at, miss in enumerate(misses) if miss < 4 * noise + 1e-3]
        # Where noise lets the right formula fit too, no other may be believed.
        ambiguous = plain[0] in fitting and self._equation.values.any()
        return fitting[0] if fitting and (self._bootstraps(fitting[0]) or not ambiguous) else None

    def _judge_final_states(self, played: set[int]) -> None:
        """No real step starts at a final state, so nothing should be learned about one."""
        equation, shares = self._equation, []
        learned = equation.rows["state"][np.abs(equation.targets(equation.rows)) > 0.01]
        for ending in ("terminated", "truncated")[: 1 if self._undetached else 2]:
            finals = [final for final, flag in tape.ENDINGS.items() if flag == ending]
            last_steps = np.isin(equation.rows["state"] + 1, finals).sum()
            shares.append(np.isin(learned, list({*finals} - played)).sum() / max(last_steps, 1))
        if "endings" in self.checks and not 0.15 < max(shares) < 0.4:
            self._decide("autoreset", max(shares) > 0.15, "It trains on final observations.")

    def to_dict(self) -> dict[str, Any]:
        """The equation as plain values. A formula that was not read is None."""

        def plain(formulas: dict[str, Formula]) -> dict[str, Any]:
            return {
                kind: {str(term): round(weight, 4) for term, weight in formula.items() if weight}
                for kind, formula in formulas.items()
            }

        found = dict.fromkeys(("mid-episode", "termination", "truncation")) | plain(self.found)
        traced = self.trace and self.gamma
        horizon = (
            {"lambda": round(self.trace / self.gamma, 3)} if traced else {"n_steps": self.steps}
        )
        return {**found, "gamma": round(self.gamma, 3), **horizon, "right": plain(self.right)}


def _is_later(term: Term) -> bool:
    return term.offset > 0 or term.origin == "new"


def _immediate(formula: Formula) -> Formula:
    return {term: formula[term] for term in formula if term.kind != "V" and not _is_later(term)}
