import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.isotonic import IsotonicRegression

import sk_evalkit as ek
from sk_evalkit._statistics.base import BLOCK_SIZE
from sk_evalkit.calibrating.outcomes import Bins, Outcomes

N = 3 * BLOCK_SIZE + 5


@pytest.mark.parametrize(
    "inner",
    [[], [1, N - 1], [BLOCK_SIZE - 1, BLOCK_SIZE, BLOCK_SIZE + 1, 3 * BLOCK_SIZE], range(8, N, 8)],
)
def test_totals_by_block_are_those_of_whole_bins(inner):
    observed, predicted, weights = np.random.default_rng(0).random((3, N))
    bins = Bins(Outcomes(observed, predicted, False, weights), np.array([0, *inner, N]))
    numbers = np.arange(len(bins))
    totals, places = bins.add_up(
        lambda part, own: [
            part.total(part.rows.observed, part.rows.weights),
            part.sizes * numbers[own],
        ]
    )
    assert totals == approx(np.bincount(bins.for_rows(numbers), observed * weights))
    assert places == approx(bins.sizes * numbers)


def test_a_large_weighted_sample_is_decomposed_as_by_definition():
    rng = np.random.default_rng(0)
    risk, weights = rng.beta(1, 4, 300_000), rng.uniform(0.1, 3, 300_000)
    y = rng.random(300_000) < risk**1.2
    result = ek.calibration(y, risk, sample_weight=weights)
    fitted = IsotonicRegression().fit_transform(risk, y, sample_weight=weights)
    given, best = (np.average((y - one) ** 2, weights=weights) for one in (risk, fitted))
    assert result.miscalibration == approx(given - best, rel=1e-9)
    assert result.observed_total == approx(weights @ y)
    # At the best line, the errors are uncorrelated with 1 and with the logit.
    logit = np.log(risk / (1 - risk))
    errors = weights * (y - 1 / (1 + np.exp(-result.intercept - result.slope * logit)))
    assert (errors.mean(), errors @ logit / len(y)) == approx((0, 0), abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:The calibration slope")
def test_a_large_weighted_bin_of_events_alone_has_narrow_limits(seed):
    rng = np.random.default_rng(seed)
    risk = rng.random(100_000)
    table = ek.calibration(risk > 0.45, risk, sample_weight=rng.lognormal(size=100_000)).table[5:]
    assert table["observed"].between(1 - 1e-12, 1).all()
    assert table["low"].between(0.998, 1).all()
    assert table["p_value"].max() < 1e-20
