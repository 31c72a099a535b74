"""What an audit found."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.text import advice, paragraph, report_text, section
from crossing_training.diagnosis.verdicts import FAULT, PASS, all_pass

UPDATE_CHECKS = ("targets", "policy", "optimiser")
CHECKS = (
    *("actions", "resets", "seeding", "rewards", "credit", "endings", "timeouts"),
    *("final-observation", "autoreset", *UPDATE_CHECKS),
)
_METHODS = {
    "gradients": "read from its gradients",
    "actions": "judged by its actions",
    "both": "read from its gradients, and in part judged by its actions",
}
_CAVEAT = (
    "A pass does not show that its values become exact, or that it learns well: `crossing probe` "
    "and `crossing suite` test those."
)
# The checks whose faults show in each formula.
_SHOWN_IN = {
    "mid-episode": {"rewards", "credit", "targets"},
    "termination": {"rewards", "targets", "endings"},
    "truncation": {"rewards", "targets", "timeouts", "final-observation"},
}


@dataclass(frozen=True)
class AuditCheck:
    """One check's verdict on a script.

    Attributes:
        name: The check, which has the name of the fault that it looks for.
        verdict: `pass`, `fault`, `inconclusive` or `skipped`.
        reason: What was observed, or why the check is undecided.
        right: How often it took the right action, if the check was judged by actions.
        wrong: How often it took the other action.
    """

    name: str
    verdict: str
    reason: str = ""
    right: int = 0
    wrong: int = 0


def fault(name: str, note: str) -> AuditCheck:
    """A check that failed, with what more was seen than the fault itself."""
    return AuditCheck(name, FAULT, f"{FAULTS[name].observed} {note}".strip())


@dataclass(frozen=True)
class AuditReport:
    """The verdicts on a script. `str` gives the report that `crossing audit` prints.

    Attributes:
        command: The command that was audited.
        checks: Each check's verdict, the most basic first.
        steps: The steps that the script took in its last run, in all its environments.
        error: Why it could not be audited to the end, with its last lines and what to try.
        remarks: What would settle an undecided check, and anything else that fails nothing.
        interrupted: Whether Ctrl-C ended the audit.
        cpu_seconds: What the `script`'s processes and the `audit` itself used.
        method: What the verdicts rest on: `gradients`, `actions` or `both`.
        equation: The script's target, or None if no update was read. `mid-episode`, `termination`
            and `truncation` each map terms to weights, and `right` has the same three as they
            should be. It also has `gamma`, and `lambda` or `n_steps`.
    """

    command: tuple[str, ...]
    checks: tuple[AuditCheck, ...]
    steps: int
    error: str | None = None
    remarks: tuple[str, ...] = ()
    interrupted: bool = False
    cpu_seconds: Mapping[str, float] = field(default_factory=dict)
    method: str = "actions"
    equation: Mapping[str, Any] | None = None

    @property
    def passed(self) -> bool:
        """Whether the script ran, and passed every check that applies."""
        return not self.error and all_pass(check.verdict for check in self.checks)

    @property
    def suspects(self) -> list[str]:
        """The checks with a fault, the most basic first."""
        return [check.name for check in self.checks if check.verdict == FAULT]

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values, as `--json` writes it."""
        return {"format": 1, "passed": self.passed, "suspects": self.suspects, **asdict(self)}

    def __str__(self) -> str:
        details = [_equation_text(self.equation, self.suspects)] if self.equation else []
        others: dict[tuple[str, str], list[str]] = {}
        for check in self.checks:
            if check.verdict == FAULT:
                paragraphs = [paragraph(check.reason), *advice(check.name)]
                details.append(section(check.name, FAULT, paragraphs))
            elif check.verdict != PASS and self.steps:
                others.setdefault((check.verdict, check.reason), []).append(check.name)
        for (verdict, reason), names in others.items():
            details.append(section(", ".join(names), verdict, [paragraph(reason)]))
        return report_text(
            f"Audit of {shlex.join(self.command)} ({self.steps:,} steps, {_METHODS[self.method]})",
            {check.name: check.verdict for check in self.checks},
            [*details, *map(paragraph, self.remarks)],
            self.suspects,
            noun="check",
            error=self.error,
            caveat=paragraph(_CAVEAT),
        )


def _equation_text(equation: Mapping[str, Any], suspects: list[str]) -> str:
    names = [name for name in ("gamma", "lambda", "n_steps") if name in equation]
    lines = [f"Its target, with {' and '.join(f'{name} {equation[name]:g}' for name in names)}:"]
    for kind, checks in _SHOWN_IN.items():
        found = "not read" if equation[kind] is None else _formula_text(equation[kind])
        lines.append(f"  {kind:12} {found}")
        right = _formula_text(equation["right"].get(kind, {}))
        if equation[kind] is not None and equation["right"] and checks & {*suspects}:
            lines += [f"    should be  {right}"] * (right != found)
    legend = "r is a reward, V a value and A an advantage. `new` is the next episode's first step."
    return "\n".join([*lines, f"  {legend}"])


def _formula_text(formula: Mapping[str, float]) -> str:
    terms = [f"{weight:.3f} {term}".removesuffix(" 1") for term, weight in formula.items()]
    return " + ".join(terms).replace("+ -", "- ") or "0"
