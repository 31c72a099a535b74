"""What an audit found."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from crossing_training.diagnosis.audit.judge import CHECKS, RULES, Judge
from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.text import advice, paragraph, report_text, section
from crossing_training.diagnosis.verdicts import FAULT, INCONCLUSIVE, PASS, all_pass
from crossing_training.reports.outputs import printable

_CAVEAT = (
    "This shows that it handles episodes rightly. It does not show that its values are exact, or "
    "that it learns well: `crossing probe` and `crossing suite` test those."
)
_ARMS = {
    "rewards": "a reward of -0.3 over a reward of 0",
    "credit": "a better reward that leads to a bad state, over one that leads to a good state",
    "endings": "a worse reward, because a good state follows the termination",
    "timeouts": "a better reward and a truncation in a bad state, over one in a good state",
    "final-observation": "a worse reward, because the episode after the truncation starts well",
    "autoreset": "a worse reward, and a truncation in a state that only filler steps make valuable",
}


@dataclass(frozen=True)
class AuditCheck:
    """One check's verdict on a script.

    Attributes:
        name: The check, which has the name of the fault that it looks for.
        verdict: `pass`, `fault` or `inconclusive`.
        reason: What was observed, with the counts, or why the check is undecided.
        right, wrong: How often it took the right arm and the other, in the steps that were judged.
    """

    name: str
    verdict: str
    reason: str = ""
    right: int = 0
    wrong: int = 0


@dataclass(frozen=True)
class AuditReport:
    """The verdicts on a script. `str` gives the report that `crossing audit` prints.

    Attributes:
        command: The command that was audited.
        checks: Each check's verdict, the most basic first.
        steps: The steps that the script took, in all its environments.
        error: Why it could not be audited to the end, with its last lines and what to try.
        remarks: What would settle an undecided check, and anything else that fails nothing.
        interrupted: Whether Ctrl-C ended the audit.
        cpu_seconds: What the `script`'s main process and the `audit` itself used.
    """

    command: tuple[str, ...]
    checks: tuple[AuditCheck, ...]
    steps: int
    error: str | None = None
    remarks: tuple[str, ...] = ()
    interrupted: bool = False
    cpu_seconds: Mapping[str, float] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        """Whether the script ran, and passed every check."""
        return not self.error and all_pass(check.verdict for check in self.checks)

    @property
    def suspects(self) -> list[str]:
        """The checks with a fault, the most basic first."""
        return [check.name for check in self.checks if check.verdict == FAULT]

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values, as `--json` writes it."""
        return {"format": 1, "passed": self.passed, "suspects": self.suspects, **asdict(self)}

    def __str__(self) -> str:
        details = [
            section(check.name, FAULT, [paragraph(check.reason), *advice(check.name)])
            for check in self.checks
            if check.verdict == FAULT
        ]
        undecided: dict[str, list[str]] = {}
        for check in self.checks:
            if check.verdict == INCONCLUSIVE and self.steps:
                undecided.setdefault(check.reason, []).append(check.name)
        for reason, names in undecided.items():
            details.append(section(", ".join(names), INCONCLUSIVE, [paragraph(reason)]))
        return report_text(
            f"Audit of {shlex.join(self.command)} ({self.steps:,} steps)",
            {check.name: check.verdict for check in self.checks},
            [*details, *map(paragraph, self.remarks)],
            self.suspects,
            noun="check",
            error=self.error,
            caveat=paragraph(_CAVEAT),
        )


def checks_of(judge: Judge) -> tuple[AuditCheck, ...]:
    """The judge's findings in words, and why the rest are undecided."""
    return tuple(_check(judge, name) for name in CHECKS)


def _check(judge: Judge, name: str) -> AuditCheck:
    finding = judge.findings.get(name)
    choices = finding.choices if finding else judge.choices
    questions = RULES[name].questions if name in RULES else ()
    right, wrong = _totals(choices, questions)
    counts = f"{wrong:,} of its last {right + wrong:,} choices"
    if finding and finding.verdict == PASS:
        return AuditCheck(name, PASS, "", right, wrong)
    if finding:
        reason = f"{FAULTS[name].observed} {finding.note}"
        if questions:
            good, bad = _totals(choices, RULES[name].controls)
            reason += f" In {counts} it took {_ARMS[name]}."
            if good:
                reason += f" On the control questions it was right in {good:,} of {good + bad:,}."
        return AuditCheck(name, FAULT, reason, right, wrong)
    if hiding := judge.hidden_by(name):
        reason = f"The {hiding} fault hides the answer. Mend that, and audit it again."
    elif name in judge.wrong_since and judge.steps >= judge.due(name):
        reason = (
            f"It has long leaned to the wrong arm, and took it in {counts}. But its answers are "
            f"too unsteady to rule out chance. Look for this: {FAULTS[name].causes[0]}"
        )
    elif name in judge.wrong_since:
        reason = (
            f"It took the wrong arm in {counts}, as a right learner may for a while. That is a "
            f"fault only if it is still firm at step {judge.due(name):,}."
        )
    elif "rewards" not in judge.findings:
        reason = "It has shown no steady preference yet, even for the larger of two rewards."
    else:
        reason = f"It took the wrong arm in {counts}. That has not yet been clear for long enough."
    return AuditCheck(name, INCONCLUSIVE, reason, right, wrong)


def _totals(choices: Mapping[str, Any], questions: tuple[str, ...]) -> list[int]:
    return [sum(int(choices[one][:, arm].sum()) for one in questions) for arm in (0, 1)]


def error_text(problem: str, last_lines: list[str], hint: str) -> str:
    """What went wrong, the end of the script's output, and what to try."""
    quoted = [f"  | {printable(line)}" for line in last_lines]
    heading = f"{problem} Its last lines:" if quoted else problem
    return "\n".join([paragraph(heading), *quoted, paragraph(hint)])
