"""A target as a weighted sum of what happened on the tape, and how to fit one to gradients."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossing_training.diagnosis.audit.hook import tape

Floats = NDArray[np.floating[Any]]
Rows = NDArray[np.void]

EPISODE = np.searchsorted(tape.STARTS, np.arange(tape.STATES), side="right") - 1
_FOLLOWING = dict(zip(tape.ORDER, np.roll(tape.ORDER, -1), strict=True))
NEW_START = np.array([_FOLLOWING[start] for start in tape.STARTS])[EPISODE]
_SIGMAS, _LEAST_WEIGHT = 5, 2e-4
MANY_STATES = 100
_SPARE_STATES = 8  # With fewer than this beyond one for each term, any formula would fit.


class Term(NamedTuple):
    """A reward `r`, value `V` or advantage `A`, some steps after this step or the `new` start."""

    kind: str
    offset: int = 0
    origin: str = "t"

    def __str__(self) -> str:
        place = f"{self.origin}{self.offset:+}" if self.offset else self.origin
        return f"{self.kind}[{place}]" if self.kind != "1" else "1"

    def of(self, rows: Rows, values: Floats) -> Floats:
        """Its size in each row. An advantage that was not seen is 0."""
        if self.kind == "1":
            return np.ones(len(rows))
        if self.kind == "A":
            return np.asarray(np.nan_to_num(rows[f"A {self.origin}"]))
        states = rows["state"] if self.origin == "t" else NEW_START[rows["state"]]
        known = tape.REWARDS if self.kind == "r" else values
        return np.asarray(known.take(states + self.offset, mode="clip"))


CONSTANT, REWARD, VALUE = Term("1"), Term("r"), Term("V")
NEXT_VALUE, NEXT_ADVANTAGE = Term("V", 1), Term("A", 1)
NEW_VALUE, NEW_ADVANTAGE = Term("V", 0, "new"), Term("A", 0, "new")
PAST = (Term("r", -1), Term("V", -1))
Formula = dict[Term, float]


class Fit(NamedTuple):
    """A regression that ignores outliers."""

    weights: Formula
    """The terms whose weights are clearly not 0."""
    margins: Formula
    """How far each term's true weight may be from the one found."""
    noise: float
    residuals: Floats


def fit(
    terms: list[Term], columns: Floats, outcomes: Floats, rows: Rows, floor: float
) -> Fit | None:
    """Regress on one column for each term. `floor` is the least noise to believe in."""
    states = len(np.unique(rows["state"]))
    if states < len(terms) + _SPARE_STATES:
        return None
    kept = np.ones(len(rows), bool)
    # Fit the best half first, unless there are so few states that some half fits by chance.
    for strictness in (1, 1, 1, 4, 4, 4, 4) if states >= MANY_STATES else (5, 5, 5):
        weights = np.linalg.lstsq(columns[kept], outcomes[kept], rcond=None)[0]
        residuals = np.abs(columns @ weights - outcomes)
        kept = residuals <= max(strictness * np.median(residuals), 4 * floor)
    # Rows of one state share their errors, so only states count as evidence.
    states = len(np.unique(rows["state"][kept]))
    spare = max(states - len(terms), 1)
    noise = max(float(np.sqrt(np.mean(residuals[kept] ** 2) * states / spare)), floor)
    spreads = np.diag(np.linalg.pinv(columns[kept].T @ columns[kept])) * kept.sum() / states
    margins = dict(
        zip(terms, _SIGMAS * noise * np.abs(spreads) ** 0.5 + _LEAST_WEIGHT, strict=True)
    )
    found = zip(terms, weights.tolist(), strict=True)
    clear = {term: weight for term, weight in found if abs(weight) > margins[term]}
    return Fit(clear, margins, noise, residuals)


def predict(formula: Formula, rows: Rows, values: Floats) -> Floats:
    """The target that a formula gives for each row."""
    parts = (weight * term.of(rows, values) for term, weight in formula.items())
    return sum(parts, np.zeros(len(rows)))
