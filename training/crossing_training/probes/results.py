"""What the probes found."""

from dataclasses import dataclass, field
from typing import Any

from crossing_training._support.outputs import printable
from crossing_training.probes.explanations import describe_run, explain
from crossing_training.probes.trials import Trial

PASS, FAULT, INCONCLUSIVE = "pass", "fault", "inconclusive"


@dataclass(frozen=True)
class ProbeResult:
    """One probe's verdict on a learner. `str` gives its explanation."""

    name: str
    verdict: str
    """`pass`, `fault` or `inconclusive`."""
    reason: str
    suspected: bool = False
    """Whether this probe's fault is thought to be in the learner."""
    error: str | None = None
    """What went wrong, if the learner or its policy failed to run."""
    runs: tuple[Trial, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        shown = () if self.verdict == PASS or self.error else self.runs
        return explain(self.name, self.verdict, self.reason, shown, self.suspected)


@dataclass(frozen=True)
class ProbeReport:
    """The verdicts on a learner. `str` gives the report that `crossing probe` prints."""

    learner: str
    probes: tuple[ProbeResult, ...]
    """The probes that were asked for, and any others that were run to explain them and failed."""

    @property
    def passed(self) -> bool:
        """Whether every verdict is `pass`."""
        return all(result.verdict == PASS for result in self.probes)

    @property
    def suspects(self) -> list[str]:
        """The probes whose faults explain the result, the most basic first."""
        return [result.name for result in self.probes if result.suspected]

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values, as `--json` writes it."""
        probes = [
            {
                "name": result.name,
                "verdict": result.verdict,
                "reason": result.reason,
                "error": result.error,
                "runs": [describe_run(run, result.runs[0].case.equation) for run in result.runs],
            }
            for result in self.probes
        ]
        summary = {"learner": self.learner, "passed": self.passed, "suspects": self.suspects}
        return {"format": 1, **summary, "probes": probes}

    def __str__(self) -> str:
        width = max(len(result.name) for result in self.probes)
        table = [f"{one.name:{width}}  {one.verdict}" for one in self.probes]
        failed = [result for result in self.probes if result.verdict != PASS]
        # The symptoms of a suspect's fault are named, but only causes are explained at length.
        details = [
            str(one) if one.suspected or (one is failed[0] and not self.suspects) else _brief(one)
            for one in failed
        ]
        if self.suspects:
            closing = f"Suspects: {', '.join(self.suspects)}"
        else:
            closing = "Every probe passed." if self.passed else "No fault was shown."
        title = f"Probes of {printable(self.learner)}"
        return "\n\n".join([title, "\n".join(table), *details, closing])


def _brief(result: ProbeResult) -> str:
    return explain(result.name, result.verdict, result.reason, (), False)
