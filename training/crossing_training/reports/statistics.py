"""Intervals for differences between policies, and over training seeds. This needs scipy.

The figures over seeds follow Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of
the Statistical Precipice". Scores come as one array of seeds for each environment.

A few seeds often miss the rare one that learns nothing, and a "95%" interval from them then covers
the truth far less often. Such an estimate has the seeds' `range` and no `interval`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from crossing_training.reports.estimates import CONFIDENCE, ENOUGH_SEEDS, Estimate, ranged

Scores = Sequence[NDArray[np.float64]]

PROFILE_THRESHOLDS = np.arange(101) / 100
LEARNED_NOTHING = 0.1
"""The most that always walking up scores, on any task of the suite."""
_RESAMPLES = 2000


def learned_nothing(scores: ArrayLike) -> int:
    """How many of these runs did no better than always walking up."""
    return int(np.count_nonzero(np.asarray(scores).round(2) <= LEARNED_NOTHING))


def mean_over_seeds(values: ArrayLike, *, mixed: bool = False) -> Estimate:
    """The mean along the first axis, with Student's t interval or else the seeds' range.

    `mixed` says that some seeds learned nothing, so that the values are far from normal.
    """
    array = np.asarray(values, np.float64)
    mean, count = array.mean(axis=0), len(array)
    if count < ENOUGH_SEEDS or mixed:
        return ranged(mean, array.min(axis=0), array.max(axis=0), count)
    reach = stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * array.std(axis=0, ddof=1) / count**0.5
    return {"value": mean.tolist(), "interval": [(mean - reach).tolist(), (mean + reach).tolist()]}


def paired_difference(
    first: Sequence[NDArray[Any]], second: Sequence[NDArray[Any]], *, rate: bool = False
) -> Estimate:
    """The mean of first - second over the same levels, given an array for each seed of each.

    The t interval takes in the choice of levels, and of seeds where there are enough.
    """
    differences: Any = sum(first) / len(first) - sum(second) / len(second)
    count, value = len(differences), float(differences.mean())
    ours, theirs = ([float(run.mean()) for run in seeds] for seeds in (first, second))
    if few := [len(seeds) for seeds in (first, second) if 1 < len(seeds) < ENOUGH_SEEDS]:
        return ranged(value, min(ours) - max(theirs), max(ours) - min(theirs), few[0])
    if count < 2:
        return {"value": value, "interval": None}
    # Agresti and Min's half wins each way widen a rate's interval where few levels differ.
    spread = (count - 1) * differences.var(ddof=1) + rate
    parts = [(spread / (count - 1) / count, count - 1)]
    for means in (ours, theirs):
        if len(means) > 1:
            parts.append((np.var(means, ddof=1) / len(means), len(means) - 1))
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return {"value": value, "interval": None}
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variance))
    limit = 1.0 if rate else np.inf
    return {"value": value, "interval": [max(value - reach, -limit), min(value + reach, limit)]}


def aggregate(scores: Scores, seed: int) -> dict[str, Estimate]:
    """A method's `interquartile_mean`, `mean` and `profile` over several environments."""
    return {
        "interquartile_mean": interquartile_mean(scores, seed),
        "mean": overall_mean(scores, seed),
        "profile": performance_profile(scores, seed),
    }


def interquartile_mean(scores: Scores, seed: int) -> Estimate:
    """The mean of the middle half of all scores. Each environment weighs the same."""
    weights = np.concatenate([np.full(len(runs), 1 / len(runs) / len(scores)) for runs in scores])
    # With equal seeds everywhere, whole runs are cut, as by scipy's trim_mean and rliable.
    cut = len(weights) // 4 / len(weights) if len(set(map(len, scores))) == 1 else 0.25

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        pooled = np.concatenate(samples, axis=-1)
        order = pooled.argsort(axis=-1)
        reached = np.clip(weights[order].cumsum(axis=-1), cut, 1 - cut)
        kept = np.diff(reached, axis=-1, prepend=cut)
        return np.average(np.take_along_axis(pooled, order, axis=-1), axis=-1, weights=kept)

    return _rising_estimate(scores, statistic, seed)


def overall_mean(scores: Scores, seed: int) -> Estimate:
    """The mean of each environment's mean. Unlike the interquartile mean, it shows bad runs."""

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        return np.mean([runs.mean(axis=-1) for runs in samples], axis=0)

    return _rising_estimate(scores, statistic, seed)


def performance_profile(scores: Scores, seed: int) -> Estimate:
    """The share of runs that score above each of PROFILE_THRESHOLDS, as in rliable."""

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        shares = [(runs[..., None] > PROFILE_THRESHOLDS).mean(axis=-2) for runs in samples]
        return np.moveaxis(np.mean(shares, axis=0), -1, 0)

    return {
        "thresholds": PROFILE_THRESHOLDS.tolist(),
        **_rising_estimate(scores, statistic, seed),
    }


def probability_of_improvement(first: Scores, second: Scores, seed: int) -> Estimate:
    """The chance that a run of the first beats one of the second on a random environment."""

    def statistic(*samples: NDArray[Any], axis: int = -1) -> Any:
        pairs = zip(samples[: len(first)], samples[len(first) :], strict=True)
        signs = [np.sign(ours[..., :, None] - theirs[..., None, :]) for ours, theirs in pairs]
        return np.mean([(sign.mean(axis=(-2, -1)) + 1) / 2 for sign in signs], axis=0)

    return _estimate([*first, *second], statistic, seed)


def _rising_estimate(strata: Scores, statistic: Callable[..., Any], seed: int) -> Estimate:
    """For a statistic that rises with every score, and so ranges from worst seeds to best."""
    if min(map(len, strata)) >= ENOUGH_SEEDS:
        return _estimate(strata, statistic, seed)
    low, high = ([np.full(len(runs), end(runs)) for runs in strata] for end in (np.min, np.max))
    return ranged(statistic(*strata), statistic(*low), statistic(*high), max(map(len, strata)))


def _estimate(strata: Scores, statistic: Callable[..., Any], seed: int) -> Estimate:
    """The statistic, with a stratified bootstrap interval where resampling can tell anything."""
    value, sizes = np.asarray(statistic(*strata)).tolist(), [len(runs) for runs in strata]
    if min(sizes) < ENOUGH_SEEDS:
        return {"value": value, "interval": None}
    # Plain percentiles are too narrow for few seeds. Widening them by Student's t corrects that.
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
