"""The Bellman equation that one output layer's gradients follow.

A formula counts only if it explains the steps in mid-episode. Whatever does not is left unread.
"""

from contextlib import suppress

import numpy as np
from numpy.lib.recfunctions import append_fields

from crossing_training.diagnosis.audit.formula import (
    CONSTANT,
    EPISODE,
    MANY_STATES,
    NEW_ADVANTAGE,
    NEW_START,
    NEW_VALUE,
    NEXT_ADVANTAGE,
    NEXT_VALUE,
    PAST,
    REWARD,
    VALUE,
    Fit,
    Floats,
    Formula,
    Rows,
    Term,
    fit,
    predict,
)
from crossing_training.diagnosis.audit.hook import tape

EXACT, TIGHT, _LOOSE = 2e-5, 0.01, 0.08
"""Levels of noise in a target, where values have a spread of 0.2."""
_ROUNDING, _MOST_ROWS = 3e-7, 2000
_PRESENT = [CONSTANT, VALUE, REWARD, *PAST]


def _ahead(steps: int) -> list[Term]:
    return [Term(kind, k) for k in range(1, steps + 1) for kind in "Vr"][:-1]


# One step, GAE, and up to five steps.
_MODELS = (_ahead(1), [NEXT_VALUE, NEXT_ADVANTAGE], _ahead(5))


class UnreadableError(Exception):
    """No formula explains these gradients, or there are too few of them."""


class Equation:
    """The targets in mid-episode and at each ending. `values` are what the critic was pinned to."""

    def __init__(self, rows: Rows, ends: dict[int, str], values: Floats = tape.VALUES) -> None:
        self.values = values
        rows = rows[rows["state"] < tape.LIMBO]
        furthest = rows["state"].max(initial=0)
        self.last = min((end for end in ends if end >= furthest), default=tape.LIMBO)
        """The final state of the script's own long episode."""
        finals = np.array([*tape.ENDINGS, self.last])[EPISODE]
        self._steps_left = finals - np.arange(tape.STATES)
        # A loss may be a sum or a mean, over batches that differ in size.
        factors = (rows["size"], 1) if len(np.unique(rows["size"])) > 1 else (1,)
        scalings = [_unsaturated(rows, rows["error"] * factor) for factor in factors]
        fits = [(*found, scaled) for scaled in scalings if (found := self._simplest(scaled))]
        if not fits:
            raise UnreadableError
        self.middle, scale, self.rows = min(fits, key=lambda row: row[0].residuals.mean())
        self.rows["error"] /= scale
        self._means = _with_advantages(self.rows)
        self.broadcast = self._broadcasts()
        seen = np.unique(self.rows["state"])
        # With gaps between its states, a wrapper repeats each action, or too little was sampled.
        dense = np.mean(np.diff(seen) == 1) > 0.6
        explained = np.mean(self.middle.residuals < 3 * max(self.middle.noise, TIGHT))
        fitting = self.middle.noise < _LOOSE and explained > 0.7
        # A target network that is not detached gets the gradients of the step before.
        backwards = self.middle.weights.get(PAST[1], 0) > 0.9
        if backwards or not dense or not (fitting or self.broadcast):
            raise UnreadableError

    def _simplest(self, rows: Rows) -> tuple[Fit, float] | None:
        """The fit of the first model that is about as good as any."""
        means, fits = _with_advantages(rows), []
        for ahead in _MODELS:
            with suppress(UnreadableError):
                fits.append(self._fit_middle(means, ahead))
                if fits[-1][0].noise < EXACT:
                    break
        least = min((found.noise for found, _ in fits), default=0)
        return next((row for row in fits if row[0].noise <= 1.3 * least), None)

    def _in_middle(self, rows: Rows, reach: int = 1) -> Rows:
        started = ~np.isin(rows["state"], tape.STARTS)
        return rows.compress(started & (self._steps_left[rows["state"]] > reach))

    def _columns(self, terms: list[Term], rows: Rows) -> Floats:
        return np.column_stack([term.of(rows, self.values) for term in terms])

    def _fit_middle(self, means: Rows, ahead: list[Term]) -> tuple[Fit, float]:
        """The fit, and the factor between an error and its gradient."""
        rows, terms = self._in_middle(means, max(term.offset for term in ahead)), _PRESENT + ahead
        if NEXT_ADVANTAGE in terms:
            rows = rows[~np.isnan(rows["A t"])]
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        if len(np.unique(rows["state"])) < MANY_STATES:
            raise UnreadableError
        # Once to find the scale, and once more in the target's own units.
        _, scale = self._fit_scaled(terms, rows, rows["error"].std() / 0.2 or 1.0)
        return self._fit_scaled(terms, rows, scale)

    def _fit_scaled(self, terms: list[Term], rows: Rows, scale: float) -> tuple[Fit, float]:
        columns = self._columns(terms, rows)
        columns[:, [term.kind == "A" for term in terms]] /= scale
        found = fit(terms, columns, rows["error"] / scale, rows, _ROUNDING)
        weights = found.weights if found else {}
        # An error holds its own value once. With no critic, the reward sets the scale.
        unit = -weights.pop(VALUE, 0) if self.values.any() else abs(weights.get(REWARD, 0))
        if not found or unit <= 0:
            raise UnreadableError
        return found, scale * unit

    def _broadcasts(self) -> bool:
        """Whether a part of the target is exactly the same for all rows of a batch."""
        weights = self.middle.weights
        if self.middle.noise < 1e-3 and (REWARD in weights or NEXT_ADVANTAGE not in weights):
            return False
        rows, terms = self._in_middle(self.rows)[:_MOST_ROWS], [VALUE, REWARD, NEXT_VALUE]
        table = np.column_stack([self._columns(terms, rows), rows["error"]])
        together = (np.diff(rows["update"]) == 0) & (np.diff(rows["call"]) == 0)
        steps = np.diff(table, axis=0)[together]
        found = fit(terms, steps[:, :-1], steps[:, -1], rows[1:][together], _ROUNDING)
        if not found or found.noise > EXACT or len(found.weights) > 2 or VALUE not in found.weights:
            return False
        own = -found.weights.pop(VALUE)
        self.middle = found._replace(weights={term: w / own for term, w in found.weights.items()})
        return True

    def targets(self, rows: Rows) -> Floats:
        return np.asarray(rows["error"] + self.values[rows["state"]])

    def before(self, finals: list[int]) -> Rows:
        """The rows of the steps that lead to these states."""
        return self._means[np.isin(self._means["state"] + 1, finals)]

    def at(self, ending: str) -> Fit | None:
        """The target on the last step of the short episodes that end so."""
        rows = self.before([final for final, flag in tape.ENDINGS.items() if flag == ending])
        later = [term for term in self.middle.weights if term.offset > 0]
        run_on = [Term(term.kind, term.offset - 1, "new") for term in later]
        past = [term for term in PAST if term in self.middle.weights]
        terms = list(
            dict.fromkeys([CONSTANT, VALUE, REWARD, *past, NEXT_VALUE, NEW_VALUE, *run_on])
        )
        found = fit(terms, self._columns(terms, rows), self.targets(rows), rows, self.middle.noise)
        if not found or found.noise > max(3 * self.middle.noise, _LOOSE / 2):
            return None
        if np.quantile(found.residuals, 0.8) > 3 * found.noise:
            return None
        values = (NEXT_VALUE, NEW_VALUE, NEW_ADVANTAGE)
        return found if max(found.margins.get(term, 0) for term in values) < 0.6 else None

    def misses(self, formula: Formula, rows: Rows) -> Floats:
        """How far each row's target is from this formula's."""
        return np.abs(self.targets(rows) - predict(formula, rows, self.values))

    def following(self, formula: Formula) -> int:
        """How many states in mid-episode have had exactly this target, which needs no advantage."""
        rows = self._in_middle(self.rows)
        if self.middle.weights.get(NEXT_ADVANTAGE, 0) > 0.989:  # A whole return may really be 0.
            rows = rows[tape.RETURNS[rows["state"] + 1] != 0]
        exact = self.misses(formula, rows) < 5 * self.middle.noise
        return len(np.unique(rows["state"][exact])) if self.middle.noise < 3 * _ROUNDING else 0


def _unsaturated(rows: Rows, errors: Floats) -> Rows:
    """A copy with these errors, without the rows at which a Huber loss has stopped growing."""
    rows = rows.copy()
    rows["error"] = errors
    largest = np.abs(errors) > (1 - 1e-5) * np.abs(errors).max(initial=0)
    return rows[~largest] if len(np.unique(rows["state"][largest])) > 1 else rows


def _with_advantages(rows: Rows) -> Rows:
    """Each state's mean error in each round, beside those of the next step and the new start."""
    keys = rows["round"] * tape.STATES + rows["state"]
    keys, first, places = np.unique(keys, return_index=True, return_inverse=True)
    means = rows[first]
    means["error"] = np.bincount(places, rows["error"]) / np.bincount(places)

    def errors_at(wanted: Floats) -> Floats:
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, means["error"][found], np.nan)

    new_starts = keys - means["state"] + NEW_START[means["state"]]
    advantages = [errors_at(keys + 1), errors_at(new_starts)]
    return np.asarray(append_fields(means, ["A t", "A new"], advantages, usemask=False))
