"""Errors of a regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sk_evalkit._statistics.base import RowWeighted, dot
from sk_evalkit._statistics.quantiles import Quantiles, pinball
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._statistics.terms import Squared, Term, by_value
from sk_evalkit._typing import Array, Batched, Floats
from sk_evalkit._validation.arrays import (
    as_numbers,
    as_weights,
    check_lengths,
    finite_range,
    keep_counted,
    raise_not_finite,
)


def target(true: Floats, predicted: Floats) -> Floats:
    """Give each row's true value."""
    return true


def error(true: Floats, predicted: Floats) -> Floats:
    """Give by how much each row's prediction is too high."""
    return predicted - true


@dataclass(frozen=True, eq=False)
class _Deviation:
    """The distance of a term from a value near its mean."""

    term: Term
    centre: Floats

    def __call__(self, true: Floats, predicted: Floats) -> Floats:
        return self.term(true, predicted) - self.centre


class Residuals(RowSums):
    """True and predicted values. Terms take both, and sums have one entry per output."""

    response = "values"
    lasting = (*RowSums.lasting, "n_outputs")

    def __init__(self, true: Array, predicted: Array, weights: Floats | None) -> None:
        super().__init__(weights, y_true=true, y_pred=predicted)
        self.n_outputs = true.size // len(true)

    def rows(self, rows: slice) -> list[Array]:
        """Widen a block at a time, so that narrow input needs no full copy."""
        return [column[rows].astype(np.float64, copy=False) for column in self.columns.values()]

    @cached_property
    def true(self) -> Floats:
        """The true values, all in float64."""
        return np.asarray(self.columns["y_true"], dtype=np.float64)

    @cached_property
    def predicted(self) -> Floats:
        """The predicted values, all in float64."""
        return np.asarray(self.columns["y_pred"], dtype=np.float64)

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
        return cls(*keep_counted(weights, y_true=true, y_pred=predicted))

    @property
    def lowest(self) -> tuple[float, float]:
        """The smallest true and the smallest predicted value."""
        return self.fact(_lowest)

    def variance(self, term: Term = target, beside: tuple[Term, ...] = ()) -> Batched:
        """Return a term's variance, exactly zero for a constant.

        The terms `beside` it are summed in the same pass.
        """
        deviation = self._deviation(term)
        shift, square, *_ = self.sums(deviation, Squared(deviation), *beside)
        variance = square - shift * shift / self.weight
        return np.where(variance > 1e-12 * square, variance / self.weight, 0.0)

    def _deviation(self, term: Term) -> _Deviation:
        """Measure a term from near its mean, so that an offset costs the variance no digits."""
        key = (_Deviation, by_value(term))
        if key not in self._facts:
            # Of equal rows, a sample comes near enough. One heavy row could be missed.
            step = 1 + self.n_rows // 1000 if self.weights is None else 1
            values = term(*self.rows(slice(None, None, step)))
            if self.weights is None:
                centre = np.add.reduce(values) / len(values)
            else:
                centre = dot(self.weights, values) / self.weight
            if np.count_nonzero(values[0] == values[-1]):
                # The mean of a constant can round away from it.
                centre = np.clip(centre, values.min(axis=0), values.max(axis=0))
            self._facts[key] = _Deviation(term, centre)
        deviation: _Deviation = self._facts[key]
        return deviation


class QuantileFit(Residuals):
    """Residuals that also know the loss of predicting a quantile of the true values."""

    # Resamples keep the rows' quantile. It minimises the loss, which so barely feels a change.
    is_exact = False

    def null_loss(self, alpha: float) -> Batched:
        """Return each output's mean pinball loss under its best constant."""
        best = self.fact(lambda rows: _true_quantiles(rows, alpha))
        return self.mean(lambda true, _: pinball(best - true, alpha))


def _true_quantiles(residuals: Residuals, alpha: float) -> Floats:
    outputs = residuals.true.reshape(residuals.n_rows, -1).T
    return np.array([Quantiles(output).at(alpha, residuals.weights) for output in outputs])


def _lowest(residuals: Residuals) -> tuple[float, float]:
    true, predicted = (finite_range(column, name)[0] for name, column in residuals.columns.items())
    return true, predicted


class AbsoluteErrors(RowWeighted):
    """The size of each error."""

    response = "values"

    def __init__(self, residuals: Residuals) -> None:
        with np.errstate(all="ignore"):
            errors = residuals.true - residuals.predicted
        self.errors = np.abs(errors, out=errors).reshape(residuals.n_rows, -1).T
        if not errors.max() < np.inf:
            raise_not_finite(**residuals.columns)
        self.weights = residuals.weights
        self.n_rows = residuals.n_rows
        self._quantiles = [Quantiles(output) for output in self.errors]

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> AbsoluteErrors:
        """Measure the errors."""
        return cls(Residuals.read(y_true, y_pred, sample_weight))

    def median(self) -> Batched:
        """Return each output's median error."""
        return np.array([output.at(0.5, self.weights) for output in self._quantiles])

    def largest(self) -> Batched:
        """Return each output's largest error among the rows that have weight."""
        if self.weights is None or (self.weights.ndim == 1 and self.weights.all()):
            return np.asarray(self.errors.max(axis=1))
        return np.array([(output * (self.weights.T > 0)).max(axis=-1) for output in self.errors])
