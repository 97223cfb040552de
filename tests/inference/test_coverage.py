"""Seeded checks that intervals cover, are no wider than they need be, and that tests have power."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import sk_evalkit as ek
from tests.samples import over, sample_for


def simulate(name, draw, replicates, **options):
    """Return the estimates, the lower bounds and the upper bounds of many samples."""
    rng, options = np.random.default_rng(0), {"n_resamples": 200, **options}
    results = [
        ek.confidence_interval(name, *draw(rng), random_state=seed, **options)
        for seed in range(replicates)
    ]
    return np.array([(one.estimate, one.low, one.high) for one in results]).T


def binormal(positives, negatives, shift):
    y = np.repeat([1, 0], [positives, negatives])
    return lambda rng: (y, shift * y + rng.normal(size=len(y)))


@over(["mse", "f1", "average_precision", "medae", "normalized_gini", "roc_auc", "recall"])
def test_width_follows_the_confidence(name):
    rng = np.random.default_rng(0)
    sample = sample_for(name, n=1500)
    second = sample.second + rng.normal(size=1500) if name == "medae" else sample.second
    narrow, wide = (
        ek.confidence_interval(name, sample.first, second, confidence=level, random_state=0)
        for level in (0.6, 0.95)
    )
    expected = stats.norm.ppf(0.8) / stats.norm.ppf(0.975)
    assert (narrow.high - narrow.low) / (wide.high - wide.low) == approx(expected, rel=0.25)


def test_skewed_errors_get_a_long_upper_side():
    def draw(rng):
        return np.zeros(60), rng.lognormal(size=60)

    estimate, low, high = simulate("mae", draw, 300)
    assert np.mean(high < np.exp(0.5)) <= 0.06
    assert np.mean(low > np.exp(0.5)) <= 0.04
    assert 1.6 < np.median((high - estimate) / (estimate - low)) < 3


def test_the_optimism_of_a_maximum_is_taken_out():
    truth = 2 * stats.norm.cdf(0.25) - 1
    estimate, low, high = simulate("ks", binormal(150, 150, 0.5), 150, confidence=0.8)
    assert estimate.mean() > truth + 0.025
    assert np.mean(low > truth) <= 0.13
    assert np.mean(high < truth) <= 0.13
    assert np.mean((low + high) / 2) == approx(truth, abs=0.02)


def test_the_bias_of_a_ranking_metric_is_taken_out():
    truth = ek.average_precision_score(*binormal(10_000, 200_000, 1)(np.random.default_rng(1)))
    _, low, high = simulate("average_precision", binormal(15, 300, 1), 200, confidence=0.6)
    assert np.mean(low > truth) <= 0.24
    assert np.mean(high < truth) <= 0.24


def test_a_skewed_ratio_reaches_further_up():
    y, predicted = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [80, 20, 12, 288], axis=1)
    result = ek.confidence_interval("positive_likelihood_ratio", y, predicted, random_state=0)
    log_error = np.sqrt(1 / 80 - 1 / 100 + 1 / 12 - 1 / 300)
    by_logs = 20 * np.exp(np.array([-1.96, 1.96]) * log_error)
    assert result.low == approx(by_logs[0], rel=0.15)
    assert by_logs[1] < result.high < 1.3 * by_logs[1]


def test_a_difference_of_means_gets_the_paired_t_test():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(size=(2, 400)) + np.array([[0.05], [0]])
    result, expected = ek.compare("mae", 0 * a, a, b, random_state=0), stats.ttest_rel(a, b)
    assert result.statistic == approx(expected.statistic, rel=0.07)
    assert np.log(result.pvalue) == approx(np.log(expected.pvalue), rel=0.2)
    assert (result.low, result.high) == approx(tuple(expected.confidence_interval()), abs=0.005)


@pytest.mark.parametrize("name", ["ks", "average_precision", "roc_auc", "f1"])
def test_compare_keeps_its_size_and_finds_a_real_difference(name):
    rng, y = np.random.default_rng(0), np.arange(300) % 2

    def rejections(shift, replicates):
        pvalues = []
        for seed in range(replicates):
            a, b = np.array([[shift], [1]]) * (y - 0.5) + rng.normal(size=(2, 300))
            a, b = (a > 0, b > 0) if name == "f1" else (a, b)
            pvalues.append(ek.compare(name, y, a, b, n_resamples=100, random_state=seed).pvalue)
        return np.mean(np.array(pvalues) < 0.2)

    assert 0.1 <= rejections(1, 100) <= 0.3
    assert rejections(1.7, 25) >= 0.8
