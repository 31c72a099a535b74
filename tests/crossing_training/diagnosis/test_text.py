import pytest
from crossing_training.diagnosis.faults import FAULTS
from crossing_training.diagnosis.text import advice, report_text


@pytest.mark.parametrize(
    ("verdicts", "suspects", "error", "last"),
    [
        ("pass pass", [], None, "Every check passed."),
        ("pass skipped", [], None, "Every check that applies passed."),
        ("skipped skipped", [], None, "No check applies."),
        ("pass inconclusive", [], None, "Not passed. Undecided: b"),
        ("fault inconclusive", ["a"], None, "Suspects: a"),
        ("pass pass", [], "It crashed.", "Not passed: it did not run to the end."),
    ],
)
def test_only_a_pass_ends_like_one(verdicts, suspects, error, last):
    table = dict(zip("ab", verdicts.split(), strict=True))
    text = report_text("Title\x1b", table, [], suspects, noun="check", error=error, caveat="But.")
    assert text.splitlines()[-1].startswith(last)
    assert ("But." in text) == last.startswith("Every")
    assert text.startswith(f"Title\\x1b\n\n{error or 'a  '}")


@pytest.mark.parametrize("name", FAULTS)
def test_a_mend_that_depends_on_the_loop_covers_all_three(name):
    causes, mend = advice(name)
    assert "\n1. " in causes
    assert mend.count("\n- ") in (0, 3)
