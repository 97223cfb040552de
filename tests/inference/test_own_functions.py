"""Functions of which only resampled rows tell anything."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import special
from sklearn import metrics as sk

import sk_evalkit as ek
from tests.inference.own import auc, calibration_error, ks, mse
from tests.inference.test_coverage import binormal, simulate


def test_a_maximum_is_covered():
    _, low, high = simulate(ks, binormal(17, 300, 2), 300)
    assert np.mean(low > 2 * special.ndtr(1) - 1) <= 0.08
    assert high.max() <= 1


def test_an_error_that_is_all_noise_may_be_zero():
    def draw(rng):
        risk = rng.random(300)
        return rng.random(300) < risk, risk

    _, low, _ = simulate(calibration_error, draw, 40)
    assert np.mean(low == 0) >= 0.8


def test_a_maximum_does_not_beat_a_constant_by_noise():
    rng, y = np.random.default_rng(0), np.arange(300) < 90
    tests = (
        ek.compare(ks, y, rng.random(300), np.zeros(300), n_resamples=100, random_state=seed)
        for seed in range(100)
    )
    assert np.mean([test.pvalue < 0.05 for test in tests]) <= 0.07
    real = ek.compare(ks, y, y + rng.normal(size=300), np.zeros(300), random_state=0)
    assert real.pvalue < 0.001


def test_a_high_auc_of_few_positives_allows_for_one_among_the_negatives():
    y, scores = np.arange(300) >= 288, np.arange(300.0)
    scores[288] = 280.5
    missed = 3.7 * 2 / 3 * 0.5 / 13  # such a positive would lose half of its pairs
    assert ek.confidence_interval(auc, y, scores, random_state=0).low == approx(
        1 - missed, abs=0.01
    )


def test_a_long_tail_of_errors_is_covered():
    _, _, high = simulate(mse, lambda rng: (np.zeros(200), rng.lognormal(0, 0.8, 200)), 200)
    assert np.mean(high < np.exp(2 * 0.8**2)) <= 0.08


def test_a_flawless_precision_is_as_unsure_as_its_predictions_are_few():
    y, predicted = np.arange(300) < 150, np.arange(300) < 9
    result = ek.confidence_interval(sk.precision_score, y, predicted, n_resamples=40)
    assert result.low == approx(ek.confidence_interval("precision", y, predicted).low, abs=0.08)
    assert result.high == 1


def test_a_largest_error_is_refused_but_a_tied_median_is_not():
    errors = np.random.default_rng(0).normal(size=100)
    with pytest.raises(ValueError, match="worst row"):
        ek.confidence_interval(sk.max_error, 0 * errors, errors, n_resamples=100, random_state=0)
    errors = np.repeat([1.0, 2, 3], [46, 40, 14])
    median = ek.confidence_interval(
        sk.median_absolute_error, 0 * errors, errors, n_resamples=100, random_state=0
    )
    assert (median.low, median.high) == (1, 2)


def test_missed_rows_are_the_same_for_counts_and_repeated_rows():
    rng = np.random.default_rng(0)
    errors, counts = rng.lognormal(size=150), rng.integers(1, 5, 150)
    options = {"n_resamples": 40, "random_state": 0}
    counted, repeated = (
        ek.confidence_interval(sk.mean_squared_error, 0 * one, one, **more, **options)
        for one, more in [
            (errors, {"sample_weight": counts, "weight_kind": "counts"}),
            (rng.permutation(errors.repeat(counts)), {"n_jobs": 2}),
        ]
    )
    assert (counted.low, counted.high) == approx((repeated.low, repeated.high))


@pytest.mark.parametrize("unit", [1, 100])
def test_a_cost_is_not_capped_like_a_share(unit):
    def cost(y, flag):
        return unit * np.mean(50 * (y > flag) + (flag > y))

    y, flag = np.arange(200) < 10, np.arange(200) < 20
    high = ek.confidence_interval(cost, y, flag, random_state=0).high
    assert high == approx(unit * (0.05 + 3.7 * 50 / 200), rel=0.05)
    y, flag = y[::2], flag[::2]
    assert ek.confidence_interval(cost, y, flag, random_state=0).high > 1.5 * unit


def test_bounds_stop_at_the_value_of_flawless_predictions():
    def percent_right(y, predicted):
        return 100 * np.mean(y == predicted)

    rng, options = np.random.default_rng(0), {"n_resamples": 100, "random_state": 0}
    y = rng.lognormal(size=30)
    assert ek.confidence_interval(sk.r2_score, y, y + rng.normal(size=30), **options).high == 1
    y, predicted = np.repeat(["bad", "good"], 30), np.repeat(["bad", "good"], [29, 31])
    assert ek.confidence_interval(percent_right, y, predicted, **options).high == 100


def test_a_share_at_its_ceiling_is_no_largest_error():
    def top_precision(y, scores):
        return y[np.argsort(-scores)[:20]].mean()

    y, scores = np.arange(200) < 23, -np.arange(200.0)
    result = ek.confidence_interval(top_precision, y, scores, random_state=0)
    assert result.low < result.high == 1


def test_bounds_stop_at_the_worst_value_and_at_the_best_of_several_columns():
    def missed(y, flag):
        return 100 * np.mean(~flag[y])

    def right(y, probabilities):
        return 100 * np.mean(probabilities.argmax(axis=1) == y)

    options = {"n_resamples": 100, "random_state": 0}
    y, flag = np.arange(100) < 30, np.arange(100) % 40 == 0
    assert ek.confidence_interval(missed, y, flag, **options).high == 100
    y = np.arange(60) % 3
    probabilities = 0.1 + 0.7 * np.eye(3)[np.r_[1, y[1:]]]
    assert ek.confidence_interval(right, y, probabilities, **options).high == 100
