"""Errors of a regression."""

from functools import cached_property
from typing import Any

import numpy as np

from sk_evalkit._statistics.base import Statistic
from sk_evalkit._statistics.row_sums import RowSums, Term
from sk_evalkit._statistics.sorting import SortedScores
from sk_evalkit._typing import Floats
from sk_evalkit._validation.arrays import (
    as_floats,
    as_weights,
    check_lengths,
    finite_range,
    keep_counted,
    raise_not_finite,
)


def _target(true: Floats, predicted: Floats) -> Floats:
    return true


class Residuals(RowSums):
    """True and predicted values. Terms take both, and sums have one entry per output."""

    response = "values"

    def __init__(self, true: Floats, predicted: Floats, weights: Floats | None) -> None:
        super().__init__(weights, y_true=true, y_pred=predicted)
        self.true = true
        self.predicted = predicted

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> "Residuals":
        """Pair up the true and predicted values."""
        true, predicted = as_floats(y_true, "y_true"), as_floats(y_pred, "y_pred")
        check_lengths(y_true=true, y_pred=predicted)
        if true.shape != predicted.shape:
            raise ValueError(
                "y_true and y_pred have different numbers of outputs: "
                f"{true[:1].size} and {predicted[:1].size}."
            )
        weights = as_weights(sample_weight, len(true))
        return cls(*keep_counted(weights, y_true=true, y_pred=predicted))

    @cached_property
    def lowest(self) -> tuple[float, float]:
        """The smallest true and the smallest predicted value."""
        return finite_range(self.true, "y_true")[0], finite_range(self.predicted, "y_pred")[0]

    @cached_property
    def _spread(self) -> tuple[Floats, Term]:
        """A centre of the true values, and the term for the squared distance from it."""
        centre = self.mean(_target)
        if np.any(self.true[0] == self.true[-1]):
            # The mean of a constant can round away from it.
            centre = np.clip(centre, self.true.min(axis=0), self.true.max(axis=0))

        def squared_deviation(true: Floats, predicted: Floats) -> Floats:
            deviation = true - centre
            return np.square(deviation, out=deviation)

        return centre, squared_deviation

    def variance(self) -> Floats:
        """Return the variance of the true values, exactly zero for a constant."""
        centre, squared_deviation = self._spread
        about_centre = self.mean(squared_deviation)
        variance = about_centre - (self.mean(_target).T - centre).T ** 2
        return np.where(variance > 1e-12 * about_centre, variance, 0.0)


class AbsoluteErrors(Statistic):
    """The size of each error, for a metric that is not a sum over rows."""

    response = "values"

    def __init__(self, residuals: Residuals) -> None:
        with np.errstate(all="ignore"):
            errors = residuals.true - residuals.predicted
        self.errors = np.abs(errors, out=errors).reshape(residuals.n_rows, -1).T
        self.weights = residuals.weights
        if not errors.max() < np.inf:
            raise_not_finite(**residuals.columns)

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> "AbsoluteErrors":
        """Measure the errors."""
        return cls(Residuals.read(y_true, y_pred, sample_weight))

    def median(self) -> Floats:
        """Return each output's median error, midway between two where the weight splits evenly."""
        return np.array([sum(self._middle(errors)) / 2 for errors in self.errors])

    def _middle(self, errors: Floats) -> tuple[float, float]:
        if self.weights is None:
            half = len(errors) // 2
            errors = np.partition(errors, half)
            return errors[half], errors[half] if len(errors) % 2 else errors[:half].max()
        ordered = SortedScores(errors)
        above = self.weights.take(ordered.order).cumsum()
        upper, lower = above.searchsorted(above[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
        return ordered.scores[upper], ordered.scores[lower]
