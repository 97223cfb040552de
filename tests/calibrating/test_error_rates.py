"""Small seeded simulations. tests/benchmarks/calibration_coverage.py runs larger ones."""

import numpy as np
import pytest
from scipy.special import expit, logit

from sk_evalkit.calibrating.isotonic import isotonic_band, isotonic_steps
from sk_evalkit.calibrating.limits import EXACT, limits_of
from sk_evalkit.calibrating.outcomes import Bins, Outcomes
from sk_evalkit.calibrating.overall import limits_of_total, overall_p_value
from tests.benchmarks.calibration_coverage import band_coverage
from tests.calibrating.samples import SCENARIOS


def run(name, n_runs, distort=lambda mean: mean):
    """Return how often the two tests reject, and how often a bin's interval misses."""
    rng, results = np.random.default_rng(0), []
    for _ in range(n_runs):
        y, mean, weights, kind, groups = SCENARIOS[name](rng)
        rows = Outcomes(1.0 * y, distort(mean), y.dtype == bool, weights, kind == "counts", groups)
        rows = rows if weights is None else rows.take(np.flatnonzero(weights))
        total = limits_of_total(rows)
        tenths = limits_of(Bins.of_predictions(rows).merged_evenly(10))
        (low, high), expected = tenths.interval(0.025), tenths.bins.expected
        missed = (expected < low) | (expected > high)
        assert (missed == (tenths.p_values() < 0.05)).all()
        p_values = overall_p_value(total, tenths), total.p_values(EXACT)[0]
        results.append([*np.less(p_values, 0.05), missed.mean()])
    return np.mean(results, axis=0)


@pytest.mark.parametrize(
    "name",
    [
        "30 events in 3,000 rows",
        "two grades",
        "five grades as counts",
        "skewed weights",
        "very skewed weights",
        "gamma amounts, very skewed weights",
        "long-tailed amounts, 500 rows",
        "one negative in 20 kept",
        "20 groups",
        "overdispersed claims, exposure",
        "200 log-normal claims, exposure",
    ],
)
def test_calibrated_predictions_pass(name):
    overall, total, missed = run(name, 200)
    assert overall <= 0.075
    assert 0.005 <= total <= 0.075
    assert 0.02 <= missed <= 0.075


@pytest.mark.parametrize(
    ("name", "distort"),
    [
        ("balanced, 2,000 rows", lambda p: expit(logit(p) + 0.2)),
        ("balanced, 2,000 rows", lambda p: expit(1.25 * logit(p))),
        ("balanced, 2,000 rows", lambda p: p + 0.07 * np.sin(4 * np.pi * p)),
        ("balanced, 200 rows", np.round),
        ("30 events in 3,000 rows", lambda p: p / 2.5),
        ("120 gamma claims, exposure", lambda mean: 0.6 * mean),
        ("gamma amounts, 300 rows", lambda mean: mean**0.6),
    ],
)
def test_wrong_predictions_fail(name, distort):
    assert run(name, 30, distort)[0] >= 0.75


def test_bins_that_share_groups_are_not_independent_evidence():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(200):
        mean, groups = rng.normal(size=1000), rng.integers(25, size=1000)
        y = mean + rng.normal(size=25)[groups] + rng.normal(size=1000) / 2
        rows = Outcomes(y, mean, False, groups=groups)
        tenths = limits_of(Bins.of_predictions(rows).merged_evenly(10))
        rejected.append(overall_p_value(limits_of_total(rows), tenths) < 0.05)
    assert np.mean(rejected) <= 0.05


def test_the_isotonic_band_covers():
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        y, mean, *_ = SCENARIOS["balanced, 2,000 rows"](rng)
        steps = isotonic_steps(Bins.of_predictions(Outcomes(1.0 * y, mean, True)))
        low, high = map(steps.for_rows, isotonic_band(steps, 0.025))
        covered.append((low <= steps.rows.predicted) & (steps.rows.predicted <= high))
    assert 0.94 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("name", ["five grades as counts", "skewed weights", "200 groups"])
def test_the_band_of_weighted_or_grouped_rows_holds_the_true_mean(name):
    rng = np.random.default_rng(0)
    assert np.mean([band_coverage(SCENARIOS[name](rng)) for _ in range(60)]) > 0.92
