"""Each 95% interval must cover a known answer about 95% of the time."""

import numpy as np
import pytest
from crossing_training.reports import statistics
from crossing_training.scoring.metrics import wilson_interval
from scipy import stats


def coverage(estimate, truth, trials):
    rng = np.random.default_rng(0)
    intervals = [estimate(rng)["interval"] for _ in range(trials)]
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("rate", [0.03, 0.5, 0.99])
def test_wilson(rate):
    def estimate(rng):
        return {"interval": wilson_interval(rng.binomial(1000, rate) / 1000, 1000)}

    assert 0.93 < coverage(estimate, rate, 4000) < 0.975


@pytest.mark.parametrize("wins", [0, 3, 20])
def test_wilson_equals_scipys(wins):
    expected = stats.binomtest(wins, 20).proportion_ci(method="wilson")
    assert wilson_interval(wins / 20, 20) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("first", "second"), [(0.7, 0.6), (0.995, 0.99)])
def test_a_paired_difference_of_rates(first, second):
    def estimate(rng):
        hardness = rng.random(500)
        other = np.where(rng.random(500) < 0.5, hardness, rng.random(500))
        return statistics.paired_difference([hardness < first], [other < second], rate=True)

    assert 0.93 < coverage(estimate, first - second, 1500) < 0.985


@pytest.mark.parametrize("seeds", [1, 10])
def test_a_paired_difference_of_means_takes_in_the_seeds(seeds):
    def estimate(rng):
        hardness, spread = rng.normal(0, 3, 200), 0.3 * (seeds > 1)
        runs = [
            [hardness + rng.normal(mean + rng.normal(0, spread), 1, 200) for _ in range(seeds)]
            for mean in (1, 0)
        ]
        return statistics.paired_difference(*runs)

    assert 0.93 < coverage(estimate, 1, 1000) < 0.98


@pytest.mark.parametrize("environments", [1, 3])
def test_the_interquartile_mean(environments):
    means = np.linspace(0.45, 0.55, environments) if environments > 1 else [0.5]

    def estimate(rng):
        return statistics.interquartile_mean([rng.normal(mean, 0.1, 10) for mean in means], seed=0)

    assert 0.92 < coverage(estimate, 0.5, 400) < 0.985


def test_the_probability_of_improvement():
    def estimate(rng):
        return statistics.probability_of_improvement(
            *rng.normal([[[0.5]], [[0]]], 1, (2, 3, 10)), seed=0
        )

    assert 0.92 < coverage(estimate, stats.norm.cdf(0.5 / 2**0.5), 300) < 0.985


def test_the_performance_profile():
    def estimate(rng):
        profile = statistics.performance_profile(rng.random((3, 10)), seed=0)
        return {"interval": [end[40] for end in profile["interval"]]}

    assert 0.91 < coverage(estimate, 0.6, 150) <= 0.99


def test_known_values_and_no_interval_from_one_seed():
    scores = [np.array([0.0, 0.2, 0.4, 0.6]), np.array([0.8, 1.0, 5.0, -9.0])]
    assert statistics.interquartile_mean(scores, 0)["value"] == pytest.approx(0.5)
    assert statistics.performance_profile(scores, 0)["value"][50] == 0.5
    tied = statistics.probability_of_improvement([np.array([1.0])], [np.array([0.0, 1.0])], 0)
    assert tied == {"value": 0.75, "interval": None}


def sometimes_nothing(rng, mean, seeds, chance=0.25):
    return np.where(rng.random(seeds) < chance, 0.03, rng.normal(mean, 0.03, seeds))


@pytest.mark.parametrize("seeds", [2, 3, 5, 9])
def test_few_seeds_give_their_range_and_no_interval(seeds):
    one, other = (np.linspace(low, 0.9, seeds) for low in (0.0, 0.5))
    levels = [[np.full(20, score) for score in scores] for scores in (one, other)]
    for estimate, ends in [
        (statistics.mean_over_seeds(one), [0, 0.9]),
        (statistics.overall_mean([one, other], 0), [0.25, 0.9]),
        (statistics.interquartile_mean([one, other], 0), [0.25, 0.9]),
        (statistics.paired_difference(*levels), [-0.9, 0.4]),
    ]:
        assert (estimate["interval"], estimate["range"]) == (None, pytest.approx(ends))
    assert statistics.performance_profile([one], 0)["interval"] is None
    assert statistics.probability_of_improvement([one], [other], 0)["interval"] is None


@pytest.mark.parametrize("name", ["interquartile_mean", "overall_mean"])
def test_ten_seeds_keep_their_word_over_tasks_though_some_learn_nothing(name):
    means, statistic = np.linspace(0.5, 0.85, 6), getattr(statistics, name)
    many = np.concatenate([sometimes_nothing(np.random.default_rng(1), m, 10**5) for m in means])
    truth = stats.trim_mean(many, 0.25 if name == "interquartile_mean" else 0)

    def estimate(rng):
        return statistic([sometimes_nothing(rng, mean, 10) for mean in means], seed=0)

    assert 0.91 < coverage(estimate, truth, 150) <= 0.995
