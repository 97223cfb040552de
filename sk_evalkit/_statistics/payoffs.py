"""What selecting a row, or passing it over, is worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sk_evalkit._statistics.base import RowWeighted, blocks, dot
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._statistics.sorting import group_bounds, running_total
from sk_evalkit._typing import Batched, Bools, Floats, Label, PositiveScores
from sk_evalkit._validation.arrays import as_column, as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import as_classes
from sk_evalkit._validation.scores import read_class_scores

PRICES = ("tp_value", "fp_value", "fn_value", "tn_value")
"""The options that price the four outcomes. Each is a number, or one amount per row."""


def require_values(values: dict[str, Any]) -> None:
    """Refuse to compute a profit when no outcome has a price."""
    if all(np.ndim(values.get(name, 0)) == 0 and values.get(name, 0) == 0 for name in PRICES):
        raise ValueError(f"Profit needs a value other than 0 for one of {', '.join(PRICES)}.")


def _earnings(is_positive: Bools, is_selected: Any, values: dict[str, Any]) -> Floats:
    """Return what each row earns by its outcome."""
    require_values(values)
    prices = [values.get(name, 0.0) for name in PRICES]
    outcomes = 3 - 2 * np.int8(is_selected) - is_positive
    fixed = np.array([0.0 if np.ndim(price) else float(price) for price in prices])
    earned = np.empty(len(outcomes))
    for rows in blocks(len(earned)):
        fixed.take(outcomes[rows], out=earned[rows], mode="clip")
    for outcome, (name, price) in enumerate(zip(PRICES, prices, strict=True)):
        if np.ndim(price):
            amounts = as_column(price, name)
            check_lengths(**{"y_true": is_positive, name: amounts})
            earned += amounts * (outcomes == outcome)
    return earned


class Payoffs(RowSums):
    """What each row earned under the predicted labels."""

    response = "labels"
    options = ("pos_label", *PRICES)

    _priced: tuple[Bools, Any, dict[str, Any]]

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_pred: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        model_classes: Any = (),
        **values: Any,
    ) -> Payoffs:
        """Price each row's outcome."""
        true, predicted = as_classes(y_true, "y_true"), as_classes(y_pred, "y_pred")
        confusion = Confusion.read(true, predicted, sample_weight, model_classes).single_label()
        label = confusion.positive_class(pos_label).require()
        is_positive = true.mask(label)
        earned = _earnings(is_positive, predicted.mask(label), values)
        weights = as_weights(sample_weight, len(true))
        rows = counted_rows(weights)
        payoffs = cls(None if weights is None else weights[rows], earned=earned[rows])
        payoffs._priced = is_positive, rows, values
        return payoffs

    def outcomes(self) -> Iterator[tuple[Bools, Any]]:
        """Yield for each outcome the rows whose class allows it, and its price or theirs."""
        is_positive, rows, values = self._priced
        positive = is_positive[rows]
        for name, members in zip(PRICES, (positive, ~positive) * 2, strict=True):
            price = values.get(name, 0)
            yield members, as_column(price, name)[rows] if np.ndim(price) else float(price)


class ProfitCurve(RowWeighted):
    """What each row earns if selected and if passed over, along a ranking."""

    response = "scores"
    options = ("pos_label", "labels", "positive_scores", *PRICES)

    def __init__(self, ranking: Ranking, selected: Floats, passed: Floats) -> None:
        self.ranking = ranking
        self.weights = ranking.weights
        self.n_rows = len(passed)
        self.passed = passed
        self.stakes = (selected - passed).take(ranking.by_score.order)

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
        positive_scores: PositiveScores = "high",
        **values: Any,
    ) -> ProfitCurve:
        """Price the rows, and select them from the highest score down."""
        truth = as_classes(y_true, "y_true")
        data = read_class_scores(truth, y_score, sample_weight, labels, "y_score", positive_scores)
        ranking = Ranking.of(data, pos_label)
        is_positive = truth.mask(ranking.positive_class.require())
        selected, passed = (_earnings(is_positive, choice, values) for choice in (True, False))
        return cls(ranking, selected[data.rows], passed[data.rows])

    @property
    def profit(self) -> Batched:
        """The total profit at each of the ranking's cuts."""
        by_score = self.ranking.by_score
        if self.weights is None:
            idle, stakes = self.passed.sum(), self.stakes
        else:
            idle = dot(self.passed, self.weights)
            stakes = (self.weights.take(by_score.order, axis=0).T * self.stakes).T
        profit = running_total(stakes)
        profit += idle
        return profit if by_score.is_last.all() else profit[group_bounds(by_score.is_last)]
