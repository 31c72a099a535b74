"""Intervals for differences between policies, and over training seeds. This needs scipy.

The figures over seeds follow Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of
the Statistical Precipice". Scores come as one array of seeds for each environment.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from crossing_training.benchmark.metrics import CONFIDENCE

Scores = Sequence[NDArray[np.float64]]
Estimate = dict[str, Any]

PROFILE_THRESHOLDS = np.linspace(0, 1, 101)
_RESAMPLES = 2000


def paired_difference(
    first: Sequence[NDArray[Any]], second: Sequence[NDArray[Any]], *, rate: bool = False
) -> Estimate:
    """The mean of first - second over the same levels, given an array for each seed of each.

    The t interval takes in the choice of levels, and of seeds where there are several.
    """
    differences: Any = sum(first) / len(first) - sum(second) / len(second)
    count, value = len(differences), float(differences.mean())
    if count < 2:
        return {"value": value, "interval": None}
    # Agresti and Min's half wins each way keep a rate's interval honest where few levels differ.
    spread = (count - 1) * differences.var(ddof=1) + rate
    parts = [(spread / (count - 1) / count, count - 1)]
    for seeds in (first, second):
        if len(seeds) > 1:
            parts.append(
                (np.var([run.mean() for run in seeds], ddof=1) / len(seeds), len(seeds) - 1)
            )
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return {"value": value, "interval": None}
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variance))
    limit = 1.0 if rate else np.inf
    return {"value": value, "interval": [max(value - reach, -limit), min(value + reach, limit)]}


def interquartile_mean(scores: Scores, seed: int) -> Estimate:
    """The mean of the middle half of all scores. Each environment weighs the same."""
    weights = np.concatenate([np.full(len(one), 1 / len(one) / len(scores)) for one in scores])
    # With equal seeds everywhere, whole runs are cut, as by scipy's trim_mean and rliable.
    cut = len(weights) // 4 / len(weights) if len(set(map(len, scores))) == 1 else 0.25

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        pooled = np.concatenate(samples, axis=-1)
        order = pooled.argsort(axis=-1)
        reached = np.clip(weights[order].cumsum(axis=-1), cut, 1 - cut)
        kept = np.diff(reached, axis=-1, prepend=cut)
        return np.average(np.take_along_axis(pooled, order, axis=-1), axis=-1, weights=kept)

    return _estimate(scores, statistic, seed)


def performance_profile(scores: Scores, seed: int) -> Estimate:
    """The share of runs that score at least each of PROFILE_THRESHOLDS."""

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        shares = [(one[..., None] >= PROFILE_THRESHOLDS).mean(axis=-2) for one in samples]
        return np.moveaxis(np.mean(shares, axis=0), -1, 0)

    return {
        "thresholds": PROFILE_THRESHOLDS.round(2).tolist(),
        **_estimate(scores, statistic, seed),
    }


def probability_of_improvement(first: Scores, second: Scores, seed: int) -> Estimate:
    """The chance that a run of the first beats one of the second on a random environment."""

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        pairs = zip(samples[: len(first)], samples[len(first) :], strict=True)
        signs = [np.sign(one[..., :, None] - other[..., None, :]) for one, other in pairs]
        return np.mean([(sign.mean(axis=(-2, -1)) + 1) / 2 for sign in signs], axis=0)

    return _estimate([*first, *second], statistic, seed)


def _estimate(strata: Scores, statistic: Callable[..., Any], seed: int) -> Estimate:
    """The statistic, with a stratified bootstrap interval where resampling can tell anything."""
    value, sizes = np.asarray(statistic(*strata)).tolist(), [len(one) for one in strata]
    if min(sizes) < 2:
        return {"value": value, "interval": None}
    # Plain percentiles are too narrow for few seeds. Widening them by Student's t mends that.
    freedom = sum(sizes) - len(sizes)
    reach = stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(sum(sizes) / freedom)
    interval = stats.bootstrap(
        strata,
        statistic,
        n_resamples=_RESAMPLES,
        vectorized=True,
        confidence_level=min(2 * stats.norm.cdf(reach) - 1, 0.9999),
        method="percentile",
        rng=np.random.default_rng(seed),
    ).confidence_interval
    if np.max(interval.high - interval.low) < 1e-12:  # Resamples that agree prove no certainty.
        return {"value": value, "interval": None}
    return {"value": value, "interval": [np.asarray(end).tolist() for end in interval]}
