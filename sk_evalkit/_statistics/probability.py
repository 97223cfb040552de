"""Predicted probabilities, set against what happened."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import hstack

from sk_evalkit._statistics.base import Additive, one_hot
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._statistics.sorting import SortedScores, even_cuts, group_bounds, running_total
from sk_evalkit._typing import Array, Batched, Bools, Floats, Ints, Label
from sk_evalkit._validation.scores import ClassScores, read_class_scores, refuse_lone_class


def _read_probabilities(y_true: Any, y_proba: Any, sample_weight: Any, labels: Any) -> ClassScores:
    data = read_class_scores(y_true, y_proba, sample_weight, labels, "y_proba")
    if data.scale.levels is not None:
        raise ValueError("y_proba must hold probabilities in [0, 1], not grades or points.")
    refuse_lone_class(y_proba, data.scores)
    low, high = data.bounds
    # A sum or mean of probabilities can round to just beyond the range.
    if low < -1e-15 or high > 1 + 1e-15:
        raise ValueError(
            f"y_proba must hold probabilities in [0, 1], but ranges from {low!r} to {high!r}."
        )
    if data.scores.ndim == 2:
        sums = np.einsum("ij->i", data.scores)
        if sums.min() < 1 - 1e-4 or sums.max() > 1 + 1e-4:
            message = f"The rows of y_proba sum to {sums.min():.4g} to {sums.max():.4g}, not to 1."
            warnings.warn(message, UserWarning, stacklevel=6)
    return data


def _positive_column(data: ClassScores, pos_label: Label | None) -> tuple[Bools, Floats]:
    """Return which rows are positive, and the probability that they are."""
    positive, proba = data.positive(pos_label)
    # With one class in sight, nothing says whether the column is its own.
    label = positive.require() if len(data.classes) == 1 else positive.label
    return data.truth.mask(label), proba


class Probability(RowSums):
    """Outcomes and probabilities. Terms take both, in one of two forms.

    For a bare column, the outcome says whether the row is positive. For a column per class, it is
    the column of the row's class.
    """

    response = "probabilities"
    options = ("pos_label", "labels")
    lasting = (*RowSums.lasting, "is_bare", "n_classes")

    def __init__(self, outcome: Array, proba: Floats, weights: Floats | None) -> None:
        super().__init__(weights, y_true=outcome, y_proba=proba)
        self.is_bare = proba.ndim == 1
        self.n_classes = max(proba[:1].size, 2)

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_proba: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
    ) -> Probability:
        """Check the probabilities and find each row's outcome."""
        data = _read_probabilities(y_true, y_proba, sample_weight, labels)
        data.check_pos_label(pos_label)
        if len(data.classes) <= 2:
            is_positive, proba = _positive_column(data, pos_label)
            if data.scores.ndim == 1:
                return cls(is_positive, proba, data.weights)
        return cls(data.true_columns(), data.scores, data.weights)

    def class_shares(self) -> Batched:
        """Return each class's share of the weight."""
        classes = np.arange(self.n_classes)
        return self.mean(lambda outcome, _: np.equal.outer(classes, outcome).T)


@dataclass
class Calibration(Additive):
    """By how much outcomes exceed their probabilities, in bins of probability."""

    response = "probabilities"
    options = ("pos_label", "labels", "n_bins", "strategy")

    totals: Batched
    """The weighted excess in each bin, and then the weight of all rows."""
    bins: Ints
    excess: Floats
    weights: Floats
    is_exact: bool = True
    """False for bins of equal weight, whose edges would move with the rows."""

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_proba: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
        n_bins: int = 10,
        strategy: str = "uniform",
    ) -> Calibration:
        """Bin the positive class's probability or, with more classes, the greatest one."""
        data = _read_probabilities(y_true, y_proba, sample_weight, labels)
        data.check_pos_label(pos_label)
        happened: Array
        if len(data.classes) <= 2:
            happened, proba = _positive_column(data, pos_label)
        else:
            proba = data.scores.max(axis=1)
            is_top = data.scores == proba[:, None]
            # Classes that tie for the top share the credit.
            happened = is_top[np.arange(len(proba)), data.true_columns()] / is_top.sum(axis=1)
        if strategy == "quantile":
            bins = _bins_of_equal_weight(proba, data.weights, n_bins)
        else:
            # Bins are closed on the right, even where 0.07 * 100 rounds to above 7.
            bins = (proba * (n_bins * (1 - 2e-15))).astype(np.intp)
        excess = happened - proba
        weights = np.broadcast_to(1.0, len(bins)) if data.weights is None else data.weights
        excess *= weights
        totals = np.append(np.bincount(bins, excess, minlength=n_bins), weights.sum())
        return cls(totals, bins, excess, weights, is_exact=strategy == "uniform")

    def contributions(self) -> Any:
        """Give each row's excess in its bin, and its weight."""
        excess = one_hot(self.bins, len(self.totals) - 1, self.excess)
        return hstack([excess, self.weights[:, None]], format="csr")

    def with_totals(self, totals: Batched) -> Self:
        """Return the same bins with other totals."""
        other = self.without_rows()
        other.totals = totals
        return other


def _bins_of_equal_weight(proba: Floats, weights: Floats | None, n_bins: int) -> Ints:
    """Number the bins from the lowest probabilities up, keeping ties whole."""
    ordered = SortedScores(-proba)
    bounds = group_bounds(ordered.is_last)
    below = bounds if weights is None else running_total(weights.take(ordered.order))[bounds]
    starts = bounds[even_cuts(below.astype(np.float64), n_bins)]
    return proba.take(ordered.order[starts]).searchsorted(proba, side="right")
