"""The one number that each regression metric would have a model predict for every row.

Each function takes `y_true`, with one column or several, and gives a number per column.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from sk_evalkit._statistics.quantiles import Quantiles
from sk_evalkit._statistics.sorting import running_total
from sk_evalkit._typing import Array, Floats, Value
from sk_evalkit._validation.arrays import counted_rows


def _by_column(find: Callable[..., Value]) -> Callable[..., Value]:
    """Let a function of one column with positive weights take any `y_true` and weights."""

    @wraps(find)
    def each(y_true: Array, weights: Floats | None, **options: Any) -> Value:
        rows = counted_rows(weights)
        true = np.asarray(y_true, dtype=np.float64)[rows]
        weights = np.ones(len(true)) if weights is None else weights[rows]
        return np.apply_along_axis(find, 0, true, weights, **options)[()]

    return each


@_by_column
def mean(true: Floats, weights: Floats) -> Value:
    """Minimise the squared error, and every Tweedie deviance."""
    return np.average(true, weights=weights)


@_by_column
def quantile(true: Floats, weights: Floats, alpha: float = 0.5) -> Value:
    """Minimise the pinball loss, and by default the absolute error."""
    return Quantiles(true).at(alpha, None if weights.min() == weights.max() else weights)


@_by_column
def mean_of_logs(true: Floats, weights: Floats, clip: bool = True) -> Value:
    """Minimise the squared error of ``log(1 + y)``."""
    best = np.expm1(np.average(np.log1p(true), weights=weights))
    if not clip or best >= 0:
        return best
    # Below 0, a row that lies above the prediction is scored at its floor whatever we predict.
    return true.min()


@_by_column
def median_by_size(true: Floats, weights: Floats) -> Value:
    """Minimise the percentage error, in which a row weighs more the smaller it is."""
    return Quantiles(true).at(0.5, weights / np.abs(true).clip(np.finfo(np.float64).eps))


@_by_column
def midrange(true: Floats, weights: Floats) -> Value:
    """Minimise the largest error."""
    return (true.min() + true.max()) / 2


@_by_column
def middle_of_densest_half(true: Floats, weights: Floats) -> Value:
    """Minimise the median error: take the middle of the shortest range with most of the weight."""
    order = true.argsort()
    values, below = true[order], running_total(weights[order])
    lasts = below[1:].searchsorted(below[:-1] + below[-1] / 2 * (1 + 1e-12))
    lasts = lasts[lasts < len(values)]
    first = (values[lasts] - values[: len(lasts)]).argmin()
    return (values[first] + values[lasts[first]]) / 2


def symmetric_error(true: Floats, predicted: Floats | float) -> Floats:
    """Give each row's error as a share of the sum of its true and predicted size."""
    size = np.abs(true) + np.abs(predicted)
    shares: Floats = np.abs(predicted - true) / size.clip(np.finfo(np.float64).tiny, np.inf)
    return shares


@_by_column
def best_percentile(true: Floats, weights: Floats) -> Value:
    """Nearly minimise the symmetric percentage error, which has no formula and many dips."""
    candidates = np.unique(np.percentile(true, np.arange(0, 101, 2), method="nearest"))
    return min(candidates, key=lambda one: np.average(symmetric_error(true, one), weights=weights))
