"""A report as text: a table of verdicts, the details, and a closing line."""

import textwrap
from collections.abc import Mapping, Sequence

from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.verdicts import PASS, SKIPPED, all_pass
from crossing_training.reports.outputs import printable

_WIDTH = 96
_LOOPS = {
    "single": "Single environment",
    "same-step": "Same-step autoreset",
    "next-step": "Next-step autoreset",
}


def paragraph(text: str, bullet: str = "") -> str:
    """Wrapped text, in which control characters are spelled out."""
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def advice(name: str, causes: Sequence[str] = ()) -> list[str]:
    """A fault's causes and its fix, as paragraphs. `causes` replace the usual ones."""
    fault = FAULTS[name]
    listed = enumerate(causes or fault.causes, 1)
    numbered = [paragraph(cause, f"{number}. ") for number, cause in listed]
    loops = [paragraph(f"{_LOOPS[loop]}: {mend}", "- ") for loop, mend in fault.loops.items()]
    return [
        "\n".join(["Causes, likeliest first:", *numbered]),
        "\n".join([paragraph(f"To fix it: {fault.mend}"), *loops]),
    ]


def section(name: str, verdict: str, paragraphs: Sequence[str]) -> str:
    """One check's details, under its name and verdict."""
    return f"{name}: {verdict}\n" + textwrap.indent("\n\n".join(paragraphs), "  ")


def report_text(
    title: str,
    verdicts: Mapping[str, str],
    details: Sequence[str],
    suspects: Sequence[str],
    *,
    noun: str,
    error: str | None = None,
    caveat: str = "",
) -> str:
    """A whole report. Its last line sounds like a pass only if it is one.

    Args:
        title: The first line.
        verdicts: Each check's verdict, by name.
        details: Sections, already laid out.
        suspects: The faults that explain the result, the most basic first.
        noun: What one check is called.
        error: Why the run failed, already laid out. It comes before the verdicts.
        caveat: What a pass does not show, already laid out. It comes before a pass's last line.
    """
    width = max(map(len, verdicts), default=0)
    table = "\n".join(f"{name:{width}}  {verdict}" for name, verdict in verdicts.items())
    undecided = [name for name, verdict in verdicts.items() if verdict not in (PASS, SKIPPED)]
    if suspects:
        closing = [f"Suspects: {', '.join(suspects)}"]
    elif error:
        closing = ["Not passed: it did not run to the end. The error is at the top."]
    elif undecided:
        closing = [paragraph(f"Not passed. Undecided: {', '.join(undecided)}")]
    elif not all_pass(verdicts.values()):
        closing = [f"No {noun} applies."]
    elif SKIPPED in verdicts.values():
        closing = [caveat, f"Every {noun} that applies passed."]
    else:
        closing = [caveat, f"Every {noun} passed."]
    return "\n\n".join(filter(None, [printable(title), error, table, *details, *closing]))
