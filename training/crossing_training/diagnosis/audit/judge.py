"""From choices to verdicts. A learner that is merely slow must never get a fault.

A right learner first prefers whatever its first weights do, and then the immediate reward. So a
wrong preference counts only beside right ones that are harder to learn, and only if it lasts.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossing_training.diagnosis.audit.evidence import Evidence
from crossing_training.diagnosis.audit.habits import HABITS, habits
from crossing_training.diagnosis.audit.report import AuditCheck, fault
from crossing_training.diagnosis.audit.table import ASKED, COPIES, QUESTIONS
from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, PASS

_SIGMAS = 3
_FIRM = 0.65  # The share of wrong choices that a fault needs.
# How many of the first eight questions must show a preference. In an untrained network, one does.
_FORMED, _FORMED_FOR_A_FAULT = 5, 7
_RIPE = 1.5  # Values must have been in use for this multiple of the steps, for a fault to show.
_CREDIT_PATIENCE = 100_000  # A target network may be copied only once in 40,000 steps.
_LEARNING_STEPS = 30_000  # By then, nearly any learner prefers the larger of two rewards.


class Rule(NamedTuple):
    """How one check is decided."""

    questions: tuple[str, ...]
    """Its own questions, the near one first."""
    controls: tuple[str, ...]
    """The questions that it must answer correctly while it answers these wrongly."""
    hides: tuple[str, ...]
    """The checks that this fault keeps from being decided."""
    wrong_arm: str


_CREDIT, _TIMEOUTS = ("credit near", "credit far"), ("timeouts near", "timeouts far")
_LATER = ("endings", "timeouts", "final-observation", "autoreset")
RULES = {
    "rewards": Rule(("rewards",), (), ("credit", *_LATER), "the smaller of two rewards"),
    "credit": Rule(
        _CREDIT, ("rewards", "endings"), _LATER, "a better reward that leads to a bad state"
    ),
    "endings": Rule(
        ("endings",), ("rewards",), _LATER[2:], "a worse reward and a termination in a good state"
    ),
    "timeouts": Rule(
        _TIMEOUTS,
        ("rewards", *_CREDIT, "critic"),
        _LATER[2:],
        "a better reward and a truncation in a bad state, over one in a good state",
    ),
    "final-observation": Rule(
        ("final-observation",),
        ("rewards", "endings"),
        ("autoreset",),
        "a worse reward, because the episode after the truncation starts well",
    ),
    "autoreset": Rule(
        ("autoreset",),
        ("rewards", "credit far", "timeouts far", "final-observation"),
        (),
        "a worse reward, and a truncation in a state that only autoreset steps make valuable",
    ),
}


def preference(counts: NDArray[np.int64]) -> int:
    """1 if every copy prefers the right arm, and not by chance; -1 for the other arm; else 0."""
    margins = counts[:, 0] - counts[:, 1]
    signs = set(np.sign(margins).tolist())
    clear = abs(margins.sum()) >= _SIGMAS * counts.sum() ** 0.5
    return signs.pop() if clear and len(signs) == 1 else 0


class Judge:
    """Looks at the evidence of a run on the table as it grows. A verdict, once given, stays."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._steps = evidence, 0
        self.findings: dict[str, AuditCheck] = {}
        self._wrong_since: dict[str, int] = {}
        self._bootstraps_since = self._spoiled_since = self._no_critic_since = 0

    @property
    def faults(self) -> list[str]:
        """The checks with a fault."""
        return [name for name, found in self.findings.items() if found.verdict == FAULT]

    @property
    def done(self) -> bool:
        """Whether more steps are of no use: after a fault, the other checks get as many again."""
        decided = all(name in self.findings or self._hidden_by(name) for name in RULES)
        hopeless = 0 < self._no_critic_since <= self._steps - _CREDIT_PATIENCE
        return decided or hopeless or 0 < self._spoiled_since <= self._steps / 2

    def look(self, *, last: bool = False) -> None:
        """Give the verdicts that the evidence now allows."""
        self._count_choices()
        prefers = {question: preference(counts) for question, counts in self._choices.items()}
        preferences = sum(map(abs, prefers.values())) - abs(prefers["critic"])
        formed = preferences >= _FORMED
        if formed and prefers["credit far"] == prefers["timeouts far"] == 1:
            self._bootstraps_since = self._bootstraps_since or self._steps
        no_critic = formed and prefers["timeouts far"] == -1 and prefers["critic"] < 1
        if no_critic and prefers["credit far"] == 1:
            self._no_critic_since = self._no_critic_since or self._steps
        elif 1 in (prefers["timeouts far"], prefers["critic"]):
            self._no_critic_since = 0
        for name, rule in RULES.items():
            right, wrong = self._totals(rule.questions[:1])
            own = {prefers[question] for question in rule.questions}
            controlled = formed and all(prefers[question] == 1 for question in rule.controls)
            if right >= wrong:
                self._wrong_since.pop(name, None)
            if own == {-1} and controlled:
                self._wrong_since.setdefault(name, self._steps)
                firm = wrong > _FIRM * (right + wrong) and preferences >= _FORMED_FOR_A_FAULT
                if firm and self._steps >= self._due(name):
                    self.findings.setdefault(name, self._fault(name))
            elif own == {1} and formed and self._could_have_shown(name):
                passed = AuditCheck(name, PASS, "", *self._totals(rule.questions))
                self.findings.setdefault(name, passed)
        self.findings = {name: self.findings[name] for name in RULES if name in self.findings}
        self.findings |= habits(self._evidence, last)
        if {*self.faults} - {"seeding", "resets"}:
            self._spoiled_since = self._spoiled_since or self._steps

    def checks(self) -> dict[str, AuditCheck]:
        """The findings, and why the rest are undecided."""
        return {
            name: self.findings.get(name) or self._undecided(name) for name in (*HABITS, *RULES)
        }

    def _count_choices(self) -> None:
        """How often each copy took the right arm and the other, in training's last quarter."""
        moves = self._evidence.moves(self._evidence.trainers())
        counts = np.bincount(moves[len(moves) * 3 // 4 :], minlength=2 * len(ASKED))
        counts = counts[: 2 * len(ASKED)].reshape(-1, 2)
        counts[1::2] = counts[1::2, ::-1]
        self._steps = len(moves)
        self._choices = dict(zip(QUESTIONS, counts.reshape(-1, COPIES, 2), strict=True))

    def _totals(self, questions: tuple[str, ...]) -> tuple[int, int]:
        right, wrong = sum((self._choices[name].sum(0) for name in questions), np.zeros(2, int))
        return int(right), int(wrong)

    def _hidden_by(self, name: str) -> str | None:
        hiding = (found for found in self.faults if found in RULES and name in RULES[found].hides)
        return "actions" if "actions" in self.faults else next(hiding, None)

    def _due(self, name: str) -> int:
        """The step up to which the present wrong preference must last, to be a fault."""
        since = self._wrong_since[name]
        return max(4 * since, since + _CREDIT_PATIENCE) if name == "credit" else 2 * since

    def _could_have_shown(self, name: str) -> bool:
        """These faults show only through learned values, so early right answers prove nothing."""
        if name not in ("endings", "final-observation", "autoreset"):
            return True
        if self._hidden_by(name):
            return False
        return "timeouts" in self.faults or 0 < self._bootstraps_since <= self._steps / _RIPE

    def _fault(self, name: str) -> AuditCheck:
        right, wrong = self._totals(RULES[name].questions)
        note = (
            f"That held from step {self._wrong_since[name]:,} to {self._steps:,}. In {wrong:,} of "
            f"its last {right + wrong:,} choices it took {RULES[name].wrong_arm}."
        )
        return replace(fault(name, note), right=right, wrong=wrong)

    def _undecided(self, name: str) -> AuditCheck:
        right, wrong = self._totals(RULES[name].questions if name in RULES else ())
        took = f"It took the wrong action in {wrong:,} of its last {right + wrong:,} choices"
        if hiding := self._hidden_by(name):
            reason = f"The {hiding} fault hides the answer. Fix that, and audit it again."
        elif name in HABITS:
            reason = "It played too few episodes to show this."
        elif name in self._wrong_since and self._steps >= self._due(name):
            cause = FAULTS[name].causes[0]
            reason = f"{took}, but too unsteadily to rule out chance. Look for this: {cause}"
        elif name in self._wrong_since:
            reason = (
                f"{took}, as a right learner may for a while. That is a fault only if it is still "
                f"firm at step {self._due(name):,}."
            )
        elif self._no_critic_since:
            reason = (
                "It acts on rewards alone, with no learned values. A right learner whose critic is "
                "slow does so too, and actions cannot tell it from one that never bootstraps."
            )
        elif "rewards" in self.findings:
            reason = f"{took}. That has not yet been clear for long enough."
        else:
            reason = (
                "It has shown no steady preference, even for the larger of two rewards. If it "
                "computes rewards of its own, no amount of training will show one."
            )
        return AuditCheck(name, INCONCLUSIVE, reason, right, wrong)

    @property
    def follows_no_rewards(self) -> bool:
        """Whether it has had time to learn, and still ignores which action pays more."""
        return "rewards" not in self.findings and self._steps >= _LEARNING_STEPS
