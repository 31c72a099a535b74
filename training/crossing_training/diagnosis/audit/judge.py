"""From choices to verdicts. A learner that is merely slow must never get a fault.

A right learner first prefers whatever its first weights do, and then the immediate reward. So a
wrong preference counts only beside right ones that are harder to learn, and only if it lasts.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossing_training.diagnosis.audit.evidence import Evidence
from crossing_training.diagnosis.verdicts import FAULT, PASS

_SIGMAS = 3
_FIRM = 0.65  # The share of wrong choices that a fault needs.
# How many of the eight questions must show a preference. In an untrained network, one does.
_FORMED, _FORMED_FOR_A_FAULT = 5, 7
_RIPE = 1.5  # Values must have been in use for this multiple of the steps, for a fault to show.
_CREDIT_PATIENCE = 100_000  # A target network may be copied only once in 40,000 steps.
_TIMEOUTS_PATIENCE = 20_000  # Sums of rewards answer the controls long before a slow critic learns.


class Rule(NamedTuple):
    """How one check is decided."""

    questions: tuple[str, ...]
    """Its own questions, the near one first."""
    controls: tuple[str, ...]
    """The questions that it must answer rightly while it answers these wrongly."""
    hides: tuple[str, ...]
    """The checks that this fault keeps from being decided."""


_CREDIT, _TIMEOUTS = ("credit near", "credit far"), ("timeouts near", "timeouts far")
_LATER = ("endings", "timeouts", "final-observation", "autoreset")
RULES = {
    "rewards": Rule(("rewards",), (), ("credit", *_LATER)),
    "credit": Rule(_CREDIT, ("rewards", "endings"), _LATER),
    "endings": Rule(("endings",), ("rewards",), ("final-observation", "autoreset")),
    "timeouts": Rule(_TIMEOUTS, ("rewards", *_CREDIT), ("final-observation", "autoreset")),
    "final-observation": Rule(("final-observation",), ("rewards", "endings"), ("autoreset",)),
    "autoreset": Rule(
        ("autoreset",), ("rewards", "credit far", "timeouts far", "final-observation"), ()
    ),
}
CHECKS = ("actions", "resets", "seeding", *RULES)
"""The checks, the most basic first."""


class Finding(NamedTuple):
    """A verdict, and the evidence as it stood then."""

    verdict: str
    steps: int
    choices: dict[str, NDArray[np.int64]]
    note: str = ""


def preference(counts: NDArray[np.int64]) -> int:
    """1 if every copy prefers the right arm, and not by chance; -1 for the other arm; else 0."""
    margins = counts[:, 0] - counts[:, 1]
    signs = set(np.sign(margins).tolist())
    clear = abs(margins.sum()) >= _SIGMAS * counts.sum() ** 0.5
    return signs.pop() if clear and len(signs) == 1 else 0


class Judge:
    """Looks at the evidence as it grows. A verdict, once given, stays."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.findings: dict[str, Finding] = {}
        self.wrong_since: dict[str, int] = {}
        self.script_ended = False
        self._bootstraps_since = 0
        self.steps, self.choices = evidence.recent_choices()

    @property
    def faults(self) -> list[str]:
        """The checks with a fault, the most basic first."""
        return [name for name in CHECKS if self._verdict(name) == FAULT]

    def hidden_by(self, name: str) -> str | None:
        """The fault that keeps this check from being decided, if there is one."""
        hiding = (one for one in self.faults if one in RULES and name in RULES[one].hides)
        return "actions" if "actions" in self.faults else next(hiding, None)

    def due(self, name: str) -> int:
        """The step up to which the present wrong preference must last, to be a fault."""
        since = self.wrong_since[name]
        if name == "credit":
            return max(4 * since, since + _CREDIT_PATIENCE)
        if name == "timeouts" and not self.script_ended:
            return max(2 * since, since + _TIMEOUTS_PATIENCE)
        return 2 * since

    @property
    def done(self) -> bool:
        """Whether more steps are of no use: after a fault, the other checks get as many again."""
        spoiling = [name for name in self.faults if name != "seeding"]
        first = min((self.findings[name].steps for name in spoiling), default=0)
        decided = all(name in self.findings or self.hidden_by(name) for name in RULES)
        return decided or 0 < first <= self.steps / 2

    def look(self, *, last: bool = False) -> None:
        """Give the verdicts that the evidence now allows."""
        self.steps, self.choices = self.evidence.recent_choices()
        prefers = {question: preference(counts) for question, counts in self.choices.items()}
        preferences = sum(map(abs, prefers.values()))
        formed = preferences >= _FORMED
        if formed and prefers["credit far"] == prefers["timeouts far"] == 1:
            self._bootstraps_since = self._bootstraps_since or self.steps
        for name, rule in RULES.items():
            right, wrong = self.choices[rule.questions[0]].sum(axis=0)
            own = {prefers[question] for question in rule.questions}
            controlled = formed and all(prefers[question] == 1 for question in rule.controls)
            if right >= wrong:
                self.wrong_since.pop(name, None)
            if own == {-1} and controlled:
                self.wrong_since.setdefault(name, self.steps)
                firm = wrong > _FIRM * (right + wrong) and preferences >= _FORMED_FOR_A_FAULT
                if firm and self.steps >= self.due(name):
                    since = self.wrong_since[name]
                    self._decide(name, FAULT, f"That held from step {since:,} to {self.steps:,}.")
            elif own == {1} and formed and self._could_have_shown(name):
                self._decide(name, PASS)
        self._look_at_habits(last)

    def _could_have_shown(self, name: str) -> bool:
        """These faults show only through learned values, so early right answers prove nothing."""
        if name not in ("endings", "final-observation", "autoreset"):
            return True
        if self.hidden_by(name):
            return False
        return "timeouts" in self.faults or 0 < self._bootstraps_since <= self.steps / _RIPE

    def _look_at_habits(self, last: bool) -> None:
        evidence, trainers = self.evidence, self.evidence.trainers()
        if "invalid" in evidence.last:
            self._decide("actions", FAULT, f"It sent {evidence.last['invalid']}.")
        if not (last or "rewards" in self.findings):  # It may not have started to train.
            return
        events = sum((env.events for env in trainers), Counter[str]())
        if events["overrun"] > events["step"] / 100:  # A few trial steps may ignore the flags.
            note = f"{events['overrun']:,} of its {events['step']:,} steps did so."
            self._decide("resets", FAULT, note)
        if events["same seed"] >= max(0.9 * events["reset"], 20):
            note = f"{events['same seed']:,} of {events['reset']:,} resets repeated the last seed."
            self._decide("seeding", FAULT, note)
        side_by_side = [env for env in trainers if env.events["turn"] > env.events["step"] / 5]
        seeds = Counter(env.last["seed"] for env in side_by_side if "seed" in env.last)
        for seed, copies in seeds.most_common(1):
            if copies > 1:
                self._decide("seeding", FAULT, f"{copies} copies that train together got {seed}.")
        if last and events["reset"] >= 20:
            for name in ("actions", "resets", "seeding"):
                self._decide(name, PASS)

    def _verdict(self, name: str) -> str | None:
        return self.findings[name].verdict if name in self.findings else None

    def _decide(self, name: str, verdict: str, note: str = "") -> None:
        self.findings.setdefault(name, Finding(verdict, self.steps, self.choices, note))
