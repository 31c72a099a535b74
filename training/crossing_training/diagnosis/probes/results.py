"""What the probes found."""

import shlex
from dataclasses import dataclass, field
from typing import Any

from crossing_training.diagnosis.probes.explanations import describe_run, evidence
from crossing_training.diagnosis.probes.trials import Trial
from crossing_training.diagnosis.text import advice, paragraph, report_text, section
from crossing_training.diagnosis.verdicts import FAULT, PASS, SKIPPED
from crossing_training.reports.outputs import printable

NOT_RUN = "It was not run to its end."
_CAVEAT = """A pass does not show that it learns a real task: even a wrong clip passes. Run next:
  crossing suite {} --task basic --seeds 0-2"""


@dataclass(frozen=True)
class ProbeResult:
    """One probe's verdict on a learner. `str` gives its explanation.

    Attributes:
        name: The probe's name, or `resets` for a learner that steps on after an ending.
        verdict: `pass`, `fault`, `inconclusive` or `skipped`.
        reason: What was observed, in words.
        suspected: Whether this probe's fault is thought to be in the learner.
        error: What went wrong, if the learner or its policy failed to run.
        runs: The training runs behind the verdict.
        causes: For a suspect, the bugs that behave so, likeliest first.
    """

    name: str
    verdict: str
    reason: str
    suspected: bool = False
    error: str | None = None
    runs: tuple[Trial, ...] = field(default=(), repr=False)
    causes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def failed(self) -> bool:
        """Whether the verdict is `fault` or `inconclusive`."""
        return self.verdict not in (PASS, SKIPPED)

    def __str__(self) -> str:
        shown = evidence(self.name, self.runs) if self.failed and self.runs else []
        mends = advice(self.name, self.causes) if self.suspected else []
        return section(self.name, self.verdict, [paragraph(self.reason), *shown, *mends])


@dataclass(frozen=True)
class ProbeReport:
    """The verdicts on a learner. `str` gives the report that `crossing probe` prints.

    Attributes:
        learner: The learner's name.
        probes: The probes that were asked for, and any others that failed and may explain them.
    """

    learner: str
    probes: tuple[ProbeResult, ...]

    @property
    def passed(self) -> bool:
        """Whether every verdict is `pass` or `skipped`."""
        return not any(result.failed for result in self.probes)

    @property
    def error(self) -> str | None:
        """Why the probes stopped early, if they did."""
        return next((result.error for result in self.probes if result.error), None)

    @property
    def suspects(self) -> list[str]:
        """The probes whose faults explain the result. A mere suspicion gives way to any `fault`."""
        faults = [result.name for result in self.probes if result.verdict == FAULT]
        return faults or [result.name for result in self.probes if result.suspected]

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values, as `--json` writes it."""
        probes = [
            {
                "name": result.name,
                "verdict": result.verdict,
                "reason": result.reason,
                "causes": list(result.causes),
                "error": result.error,
                "runs": [describe_run(run, result.runs[0].case.equation) for run in result.runs],
            }
            for result in self.probes
        ]
        summary = {"learner": self.learner, "passed": self.passed, "suspects": self.suspects}
        return {"format": 1, **summary, "error": self.error, "probes": probes}

    def __str__(self) -> str:
        told = [one for one in self.probes if one.verdict != PASS and one.reason != NOT_RUN]
        # The symptoms of a suspect's fault are named, but only causes are explained at length.
        at_length = self.suspects or [one.name for one in told if one.failed][:1]
        details = [
            str(one)
            if one.name in at_length
            else section(one.name, one.verdict, [paragraph(one.reason)])
            for one in told
        ]
        return report_text(
            f"Probes of {self.learner}",
            {one.name: one.verdict for one in self.probes},
            details,
            self.suspects,
            noun="probe",
            error=self.error and paragraph(self.error),
            caveat=_CAVEAT.format(printable(shlex.quote(self.learner))),
        )
