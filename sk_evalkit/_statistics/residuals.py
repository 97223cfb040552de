"""Errors of a regression."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from sk_evalkit._statistics.base import RowWeighted
from sk_evalkit._statistics.row_sums import RowSums, Squared, Term
from sk_evalkit._statistics.sorting import SortedScores
from sk_evalkit._typing import Array, Floats, Value
from sk_evalkit._validation.arrays import (
    as_numbers,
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

    def _rows(self, rows: slice) -> list[Array]:
        return [column[rows].astype(np.float64, copy=False) for column in self.columns.values()]

    @cached_property
    def true(self) -> Floats:
        """The true values, all in float64."""
        return self.columns["y_true"].astype(np.float64, copy=False)

    @cached_property
    def predicted(self) -> Floats:
        """The predicted values, all in float64."""
        return self.columns["y_pred"].astype(np.float64, copy=False)

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Residuals:
        """Pair up the true and predicted values."""
        true, predicted = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
        check_lengths(y_true=true, y_pred=predicted)
        if true.shape != predicted.shape:
            raise ValueError(
                "y_true and y_pred have different numbers of outputs: "
                f"{true[:1].size} and {predicted[:1].size}."
            )
        weights = as_weights(sample_weight, len(true))
        true, predicted, weights = keep_counted(weights, y_true=true, y_pred=predicted)
        return cls(weights, y_true=true, y_pred=predicted)

    @cached_property
    def lowest(self) -> tuple[float, float]:
        """The smallest true and the smallest predicted value."""
        return finite_range(self.true, "y_true")[0], finite_range(self.predicted, "y_pred")[0]

    @cached_property
    def _deviations(self) -> tuple[Term, Term]:
        """The terms for a true value's distance from the mean, and for its square."""
        centre = mean = self.mean(_target)
        if np.count_nonzero(self.columns["y_true"][0] == self.columns["y_true"][-1]):
            # The mean of a constant can round away from it.
            centre = np.clip(mean, self.true.min(axis=0), self.true.max(axis=0))

        def deviation(true: Floats, predicted: Floats) -> Floats:
            return true - centre

        # Deviations sum to zero until a resample moves the mean, and they carry no offset.
        self._sums[deviation] = 0 * self._sums.pop(_target)
        return deviation, Squared(deviation)

    def variance(self) -> Floats:
        """Return the variance of the true values, exactly zero for a constant."""
        shift, about_centre = map(self.mean, self._deviations)
        variance = about_centre - shift * shift
        return variance * (variance > 1e-12 * about_centre)


class AbsoluteErrors(RowWeighted):
    """The size of each error, for a metric that is not a sum over rows."""

    response = "values"

    def __init__(self, residuals: Residuals) -> None:
        with np.errstate(all="ignore"):
            errors = residuals.true - residuals.predicted
        self.errors = np.abs(errors, out=errors).reshape(residuals.n_rows, -1).T
        self.weights = residuals.weights
        self.n_rows = residuals.n_rows
        self._sorts: dict[int, SortedScores] = {}
        if not errors.max() < np.inf:
            raise_not_finite(**residuals.columns)

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> AbsoluteErrors:
        """Measure the errors."""
        return cls(Residuals.read(y_true, y_pred, sample_weight))

    def median(self) -> Floats:
        """Return each output's median error, midway between two where the weight splits evenly."""
        return np.array([sum(self._middle(output)) / 2 for output in range(len(self.errors))])

    def _middle(self, output: int) -> tuple[Value, Value]:
        errors = self.errors[output]
        if self.weights is None:
            half = len(errors) // 2
            errors = np.partition(errors, half)
            return errors[half], errors[half] if len(errors) % 2 else errors[:half].max()
        if output not in self._sorts:
            self._sorts[output] = SortedScores(errors)
        ordered = self._sorts[output]
        above = self.weights.take(ordered.order, axis=0).cumsum(axis=0)
        upper, lower = (
            ordered.scores_at((above >= above[-1] / 2 * margin).argmax(axis=0))
            for margin in (1 - 1e-12, 1 + 1e-12)
        )
        return upper, lower
