"""The function `calibration` and its result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._typing import Label
from sk_evalkit._undefined import Undefined, warn_undefined
from sk_evalkit._validation.options import bin_count
from sk_evalkit.calibrating.isotonic import decompose, isotonic_steps
from sk_evalkit.calibrating.limits import limits_of
from sk_evalkit.calibrating.outcomes import Bins
from sk_evalkit.calibrating.overall import N_TEST_BINS, Totals, limits_of_total, overall_p_value
from sk_evalkit.calibrating.reading import Task, are_counts, outcomes_of, read_columns
from sk_evalkit.calibrating.regression import intercept_and_slope
from sk_evalkit.calibrating.table import Layout
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.inference.resampling import Resampling

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationResult:
    """How well probabilities or predicted amounts agree with the outcomes: see `calibration`."""

    table: pd.DataFrame
    expected_total: float
    observed_total: float
    observed_to_expected: float
    low: float
    high: float
    confidence: float
    intercept: float
    slope: float
    p_value: float
    miscalibration: float
    discrimination: float
    uncertainty: float

    def __repr__(self) -> str:
        error = self.miscalibration - self.discrimination + self.uncertainty
        p_value = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        table = self.table.to_string(
            max_rows=60, float_format=_number, formatters={"p_value": "{:.2g}".format}
        )
        return (
            f"Expected {_number(self.expected_total)}, observed {_number(self.observed_total)}: "
            f"a ratio of {self.observed_to_expected:.3f} ({100 * self.confidence:g}% interval "
            f"{self.low:.3f} to {self.high:.3f})\n"
            f"Intercept {self.intercept:z.3f} and slope {self.slope:z.3f} (ideally 0 and 1)\n"
            f"Test of calibration: {p_value}\n"
            f"Mean squared error {_number(error)} = miscalibration {_number(self.miscalibration)}"
            f" - discrimination {_number(self.discrimination)}"
            f" + uncertainty {_number(self.uncertainty)}\n\n{table}"
        )


def _number(value: float) -> str:
    return f"{value:z,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def calibration(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    by: Any = None,
    n_bins: int = 10,
    confidence: float = 0.95,
    task: Task = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    groups: Any = None,
) -> CalibrationResult:
    """Check whether probabilities or predicted amounts are right on average.

    Predictions are calibrated if ``E[y_true | y_pred] = y_pred``.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels or amounts. With exposure as `sample_weight`, amounts per unit of exposure.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_classes)
        Probabilities of the positive class or of each class, or predicted means of the amounts.
    by : array-like or DataFrame, default=None
        Grades or segments for the rows of the table, in place of bins of `y_pred`. Numbers with
        over 30 distinct values, and times with over 120, are binned. Missing values come last.
    n_bins : int, default=10
        The number of bins. They are as equal in weight as ties allow, and may be fewer.
    confidence : float, default=0.95
        The level of the intervals.
    task : {"classification", "regression"}, default=None
        Whether `y_pred` holds probabilities or amounts. By default it holds amounts if `y_true`
        is numbers with fractions or with over two distinct values.
    pos_label : int, bool or str, default=None
        The class of the probabilities. Not needed for labels {0, 1}, {-1, 1} and booleans. Of
        three or more classes, the one to set against the rest.
    labels : array-like, default=None
        The class of each column of `y_pred`. By default, the sorted classes of `y_true`.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights, or exposures.
    weight_kind : {"counts", "sampling"}, default=None
        "counts" if a row stands for that many cases with its very outcome; "sampling" if it is
        one case, also with exposure. Whole weights other than 0 and 1 need it.
    groups : array-like of shape (n_samples,), default=None
        Marks rows that are not independent, such as those of one customer.

    Returns
    -------
    CalibrationResult
        - `table`: for each bin or segment, its `rows`, the mean prediction `expected`, the mean
          outcome `observed` with the interval `low` to `high`, and a two-sided `p_value`. For
          rates these are Jeffreys'. Bins have `min` and `max`, and sampling weights a `weight`.
        - `expected_total`, `observed_total`: the totals, which the table also gives per bin.
        - `observed_to_expected`: their ratio, ideally 1, with the interval `low` to `high`.
        - `intercept`, `slope`: of the logistic regression on ``logit(y_pred)``, or the Poisson
          regression on ``log(y_pred)``, without the rows that have no such value. Ideally 0 and
          1; a slope below 1 means that the predictions are too extreme.
        - `p_value`: tests the total, a trend in the errors and each tenth of the rows at once.
          Only the table depends on `by` and `n_bins`.
        - `miscalibration`, `discrimination`, `uncertainty`: each from 0 up. The Brier score or
          mean squared error is the first, less the second, plus the third. The first is what an
          isotonic recalibration would gain, and the second what it then gains on a constant.

    References
    ----------
    Dimitriadis, Gneiting and Jordan (2021). Stable reliability diagrams for probabilistic
    classifiers. PNAS 118(8).

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> bad = [1] * 6 + [0] * 94 + [1] * 30 + [0] * 70
    >>> result = ek.calibration(bad, [0.02] * 100 + [0.1] * 100, by=["A"] * 100 + ["B"] * 100)
    >>> round(result.observed_to_expected, 6)
    3.0
    >>> result.table.loc[:, "rows":"p_value"].round(3)
       rows  expected  observed    low   high  p_value
    A   100      0.02      0.06  0.025  0.119    0.016
    B   100      0.10      0.30  0.217  0.395    0.000
    """
    bin_count(1, "").check("n_bins", n_bins)
    settings = Resampling(confidence)
    predictions = read_columns(
        y_true, y_pred, task, pos_label, labels, sample_weight, weight_kind, groups
    )
    if predictions.task == "binary":
        predictions.positive.require()
    rows = outcomes_of(predictions, are_counts(predictions, weight_kind))
    layout = None if by is None else Layout.by_column(rows, predictions, by, n_bins)

    ties = Bins.of_predictions(rows)
    table, totals, p_value = _tabulate_and_test(ties, layout, n_bins, settings.tail)

    ratio, low, high = np.nan, np.nan, np.nan
    if totals.expected > 0:
        ratio, low, high = (
            one / totals.expected for one in (totals.observed, totals.low, totals.high)
        )
    else:
        warn_undefined("The ratio of observed to expected", "y_pred's total is not above 0", 2)
    if np.isnan(p_value):
        cause = "there is only one row or group, or no amount other than 0"
        warn_undefined("The test of calibration", cause, stacklevel=2)
    try:
        intercept, slope = intercept_and_slope(ties)
    except Undefined as undefined:
        warn_undefined("The calibration slope", undefined.cause, stacklevel=2)
        intercept = slope = np.nan
    return CalibrationResult(
        table=table,
        expected_total=totals.expected,
        observed_total=totals.observed,
        observed_to_expected=ratio,
        low=low,
        high=high,
        confidence=confidence,
        intercept=intercept,
        slope=slope,
        p_value=p_value,
        **decompose(isotonic_steps(ties))._asdict(),
    )


def _tabulate_and_test(
    ties: Bins, layout: Layout | None, n_bins: int, tail: float
) -> tuple[pd.DataFrame, Totals, float]:
    total, tenths = limits_of_total(ties.rows), limits_of(ties.merged_evenly(N_TEST_BINS))
    if layout is None and n_bins == N_TEST_BINS:
        table = Layout.by_prediction(tenths.bins).table(tenths, tail)
    else:
        layout = layout or Layout.by_prediction(ties.merged_evenly(n_bins))
        table = layout.table(limits_of(layout.bins), tail)
    return table, Totals.of(total, tail), overall_p_value(total, tenths)
