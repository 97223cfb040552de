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
    assert (result.low, result.high) == approx(tuple(by_logs), rel=0.08)


def test_a_skewed_function_reaches_beyond_its_percentiles():
    errors = np.random.default_rng(0).lognormal(size=40) ** 2
    own = ek.confidence_interval(lambda _, values: values.mean(), errors, errors, random_state=0)
    means = np.random.default_rng(1).choice(errors, (20_000, 40)).mean(axis=1)
    low, high = np.quantile(means, [0.02, 0.98])
    assert own.low == approx(low, abs=0.15 * means.std())
    assert own.high > high + 0.2 * means.std()


def test_squared_errors_of_rare_claims_are_covered():
    def draw(rng):
        return np.zeros(500), (rng.random(500) < 0.1) * rng.lognormal(size=500)

    _, low, high = simulate("mse", draw, 200)
    assert np.mean((low < 0.1 * np.e**2) & (high > 0.1 * np.e**2)) >= 0.89


def test_positives_above_all_heavy_negatives_do_not_fool_average_precision():
    draw, weights = binormal(300, 700, 1), np.repeat([1, 50.5], [300, 700])
    population = binormal(3000, 353_500, 1)(np.random.default_rng(1))
    _, low, _ = simulate("average_precision", draw, 40, sample_weight=weights)
    assert np.mean(low > ek.average_precision_score(*population)) <= 0.08


def test_the_bias_of_an_average_over_many_classes_is_taken_out():
    def draw(rng, size=8):
        y = np.arange(30).repeat(size)
        return y, np.eye(30)[y] + rng.normal(size=(len(y), 30))

    truth = ek.average_precision_score(*draw(np.random.default_rng(1), 500))
    estimate, low, high = simulate("average_precision", draw, 15)
    assert abs(np.mean((low + high) / 2) - truth) < 0.7 * (estimate.mean() - truth)


def test_three_stray_positives_are_no_difference_in_ks():
    y, scores = np.arange(310) >= 300, np.arange(310.0)
    stray = np.where(np.isin(scores, [300, 301, 302]), 270.5, scores)
    assert ek.compare("ks", y, scores, stray, random_state=0).pvalue > 0.12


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
