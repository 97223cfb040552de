"""Tests of all rows together."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from sk_evalkit._predictions import Predictions
from sk_evalkit.calibrating.limits import EXACT, AmountLimits, Limits, RateLimits
from sk_evalkit.calibrating.outcomes import Bins, Outcomes
from sk_evalkit.calibrating.reading import are_counts, outcomes_of
from sk_evalkit.inference.resampling import Resampling

N_TEST_BINS = 10


class Totals(NamedTuple):
    """The predicted and the observed total, with an interval for the latter and a test."""

    label: Any
    """The class whose cases are counted, or None for amounts."""
    expected: float
    observed: float
    low: float
    high: float
    p_value: float
    """NaN, like the bounds, for a single row or group, and for amounts that are all 0."""

    @classmethod
    def of(cls, total: Limits, tail: float, label: Any = None) -> Totals:
        """Read the limits of all rows in one bin."""
        bins, rows = total.bins, total.bins.rows
        expected, observed = (
            bins.total(column, rows.weights).item() for column in (rows.predicted, rows.observed)
        )
        low, high = ((bound * bins.weight).item() for bound in total.interval(tail, EXACT))
        return cls(label, expected, observed, low, high, total.p_values(EXACT).item())


def calibration_totals(predictions: Predictions, resampling: Resampling) -> list[Totals]:
    """Test the total of the amount, of the positive class, or of each of three or more classes."""
    if predictions.task == "multiclass":
        parts = ((label, predictions.against_rest(label)) for label in predictions.classes)
        return [calibration_totals(part, resampling)[0]._replace(label=one) for one, part in parts]
    rows = outcomes_of(predictions, are_counts(predictions, resampling.weight_kind))
    label = predictions.positive.label if predictions.task == "binary" else None
    return [Totals.of(limits_of_total(rows), resampling.tail, label)]


def limits_of_total(rows: Outcomes) -> Limits:
    """Return what all rows say about their mean."""
    whole = Bins.whole(rows)
    return RateLimits(whole, credit_spread=True) if rows.are_events else AmountLimits(whole)


def overall_p_value(total: Limits, tenths: Limits) -> float:
    """Test the total, a trend in the errors and their scatter, sharing the size among the three.

    All build on the tests of single bins, so they hold wherever those do.
    """
    level = total.p_values(EXACT).item()
    above, below = np.clip(tenths.one_sided(), 1e-300, 0.5)
    is_tested = ~np.isnan(above)
    z_scores = (special.ndtri(below) - special.ndtri(above))[is_tested]
    if len(z_scores) < 2:
        return float(level)
    correlations = tenths.noise.correlations()[is_tested][:, is_tested]

    weight = tenths.bins.weight
    ranks = special.ndtri((weight.cumsum() - weight / 2) / weight.sum())[is_tested]
    ranks -= ranks.mean()
    variance = max(ranks @ correlations @ ranks, ranks @ ranks)
    trend = 2 * special.ndtr(-abs(ranks @ z_scores) / np.sqrt(variance))

    # Satterthwaite's approximation: linked bins count as fewer, each of more weight.
    linkage = (correlations**2).sum() / len(z_scores)
    scatter = special.chdtrc(len(z_scores) / linkage, z_scores @ z_scores / linkage)
    return float(min(level / 0.4, trend / 0.3, scatter / 0.3, 1))
