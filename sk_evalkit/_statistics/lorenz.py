"""How an amount piles up along an ordering of the rows."""

from typing import Any, cast

import numpy as np

from sk_evalkit._statistics.base import RowWeighted, blocks, dot
from sk_evalkit._statistics.sorting import SortedScores, group_bounds, running_total, sorted_copy
from sk_evalkit._typing import Batched, Floats
from sk_evalkit._validation.arrays import as_column, as_weights, check_lengths, keep_counted
from sk_evalkit._validation.scales import as_scores


class Lorenz(RowWeighted):
    """Amounts per unit of weight, ordered from the lowest prediction up, or by themselves."""

    response = "values"

    def __init__(self, amounts: Floats, predicted: Floats, weights: Floats | None) -> None:
        self.amounts = amounts
        self.predicted = predicted
        self.weights = weights
        self.n_rows = len(amounts)
        self._sorts: dict[bool, SortedScores] = {}

    @classmethod
    def read(cls, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Lorenz:
        """Pair up the amounts and their predictions."""
        amounts = as_column(y_true, "y_true")
        predicted = as_column(as_scores(y_pred, "y_pred").values, "y_pred")
        check_lengths(y_true=amounts, y_pred=predicted)
        weights = as_weights(sample_weight, len(amounts))
        return cls(*keep_counted(weights, y_true=amounts, y_pred=predicted))

    def _sorted(self, perfect: bool) -> SortedScores:
        if perfect not in self._sorts:
            self._sorts[perfect] = SortedScores(-(self.amounts if perfect else self.predicted))
        return self._sorts[perfect]

    def _ordered(self, perfect: bool) -> tuple[Floats, Batched | float, Batched, Any]:
        """Return sorted amounts, their weights, the running weight and the bounds of tie groups."""
        n_rows = self.n_rows
        # Rows that tie on their own amount may come in any order, so they need no grouping.
        bounds: Any = slice(None)
        if perfect and self.weights is None:
            amounts = sorted_copy(self.amounts)
        else:
            rows = self._sorted(perfect)
            amounts = self.amounts.take(rows.order)
            if not perfect and not rows.is_last.all():
                bounds = group_bounds(rows.is_last)
        if self.weights is None:
            return amounts, 1.0, np.arange(n_rows + 1.0), bounds
        weights = self.weights.take(rows.order, axis=0)
        amounts = amounts.reshape(n_rows, *(1,) * (weights.ndim - 1))
        return amounts, weights, running_total(weights), bounds

    def curve(self, *, perfect: bool = False) -> tuple[Floats, Floats]:
        """Return the running shares of weight and of amount, from (0, 0) to (1, 1)."""
        amounts, weights, weight, bounds = self._ordered(perfect)
        amounts *= weights
        weight, amount = weight[bounds], running_total(amounts)[bounds]
        weight /= weight[-1]
        amount /= amount[-1]
        return weight, amount

    def concentration(self, *, perfect: bool = False) -> Batched:
        """Return twice the covariance of the amounts with their mid-rank, scaled to [0, 1]."""
        excess, weights, weight, bounds = self._ordered(perfect)
        # Measured from one of the amounts, a constant gives exactly 0 and an offset costs nothing.
        excess -= excess[len(excess) // 2].copy()
        if self.weights is not None:
            excess = excess * weights
        if not isinstance(bounds, slice):
            excess, weight = np.add.reduceat(excess, bounds[:-1], axis=0), weight[bounds]
        total = sum(
            dot(excess[rows], weight[1:][rows] + weight[:-1][rows] - weight[-1])
            for rows in blocks(len(excess))
        )
        return cast(Batched, total / weight[-1] / weight[-1])
