"""The four verdicts."""

from collections.abc import Iterable

PASS = "pass"
FAULT = "fault"
"""The fault's behaviour was observed, and slow learning does not explain it."""
INCONCLUSIVE = "inconclusive"
"""There is too little evidence."""
SKIPPED = "skipped"
"""The check cannot apply, which fails nothing."""


def all_pass(verdicts: Iterable[str]) -> bool:
    """Whether some check passed, and every other one passed or was skipped."""
    return set(verdicts) - {SKIPPED} == {PASS}
