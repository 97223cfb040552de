"""The one number that each regression metric would have a model predict for every row.

Each function takes `y_true`, with one column or several, and gives a number per column.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from sk_evalkit._statistics.quantiles import Quantiles
from sk_evalkit._statistics.sorting import running_total, sorted_copy
from sk_evalkit._typing import Array, Floats, Value
from sk_evalkit._validation.arrays import counted_rows


def _by_column(find: Callable[..., Value]) -> Callable[..., Value]:
    """Let a function of one column with positive weights take any `y_true` and weights."""

    @wraps(find)
    def each(y_true: Array, weights: Floats | None, **options: Any) -> Value:
        rows = counted_rows(weights)
        true = np.asarray(y_true, dtype=np.float64)[rows]
        weights = None if weights is None else weights[rows]
        if true.ndim == 1:
            return find(true, weights, **options)
        return np.array([find(column, weights, **options) for column in true.T])

    return each


@_by_column
def mean(true: Floats, weights: Floats | None) -> Value:
    """Minimise the squared error, and every Tweedie deviance."""
    return np.average(true, weights=weights)


@_by_column
def quantile(true: Floats, weights: Floats | None, alpha: float = 0.5) -> Value:
    """Minimise the pinball loss, and by default the absolute error."""
    return Quantiles(true).at(alpha, weights)


@_by_column
def mean_of_logs(true: Floats, weights: Floats | None, clip: bool = True) -> Value:
    """Minimise the squared error of ``log(1 + y)``."""
    logs = np.log1p(true)
    best = np.average(logs, weights=weights)
    if clip and logs.min() < 0:
        # Any prediction as low as the lowest row is raised to each row's own floor.
        floored, centred = np.maximum(logs, 0), logs - max(best, 0)
        if np.average(floored**2 - centred**2, weights=weights) < 0:
            return true.min()
    return np.expm1(best)


@_by_column
def median_by_size(true: Floats, weights: Floats | None) -> Value:
    """Minimise the percentage error, in which a row weighs more the smaller it is."""
    sizes = np.abs(true).clip(np.finfo(np.float64).eps)
    return Quantiles(true).at(0.5, (1 if weights is None else weights) / sizes)


@_by_column
def midrange(true: Floats, weights: Floats | None) -> Value:
    """Minimise the largest error."""
    return (true.min() + true.max()) / 2


@_by_column
def middle_of_densest_half(true: Floats, weights: Floats | None) -> Value:
    """Minimise the median error: take the middle of the shortest range with most of the weight."""
    if weights is None:
        values = sorted_copy(true)
        ends = values[len(values) // 2 :]
    else:
        order = true.argsort()
        values, below = true[order], running_total(weights[order])
        lasts = below[1:].searchsorted(below[:-1] + below[-1] / 2 * (1 + 1e-12))
        ends = values[lasts[lasts < len(values)]]
    first = (ends - values[: len(ends)]).argmin()
    return (values[first] + ends[first]) / 2


def symmetric_error(true: Floats, predicted: Floats | float) -> Floats:
    """Give each row's error as a share of the sum of its true and predicted size."""
    size = np.abs(true) + np.abs(predicted)
    shares: Floats = np.abs(predicted - true) / size.clip(np.finfo(np.float64).tiny, np.inf)
    return shares


@_by_column
def best_percentile(true: Floats, weights: Floats | None) -> Value:
    """Nearly minimise the symmetric percentage error, which has no formula and many dips."""
    candidates = np.unique(np.percentile(true, np.arange(0, 101, 2), method="nearest"))
    return min(candidates, key=lambda one: np.average(symmetric_error(true, one), weights=weights))
