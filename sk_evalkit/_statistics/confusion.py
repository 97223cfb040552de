"""Weighted counts of true against predicted classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sk_evalkit._statistics.base import Additive, blocks, one_hot
from sk_evalkit._statistics.counts import Counts
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._typing import Batched, Bools, Floats, Ints, Label
from sk_evalkit._validation.arrays import as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import (
    MAX_CLASSES,
    Labels,
    PositiveClass,
    as_class_list,
    check_one_kind,
    in_order,
    merge_classes,
    show_classes,
)
from sk_evalkit._validation.multilabel import Indicators, as_targets

__all__ = ["Confusion", "Counts"]


@dataclass(frozen=True)
class Confusion(Additive):
    """The occupied cells of a confusion matrix, so that many classes need no square table."""

    response = "labels"

    classes: list[Any]
    true: Ints
    predicted: Ints
    totals: Batched
    """The weight in each cell, of shape (cells,) or (cells, batch)."""
    model_classes: Sequence[Any] = ()
    """Classes that exist although these rows may lack them."""
    rows: tuple[Labels, Labels, Floats | None] | None = None
    order: Sequence[Any] = ()
    """The declared order of the classes, which `classes` then follows."""

    @classmethod
    def read(
        cls, y_true: Any, y_pred: Any, sample_weight: Any = None, model_classes: Sequence[Any] = ()
    ) -> Confusion | LabelSets:
        """Count each pair of true and predicted class, or pair up multilabel targets."""
        true, predicted = as_targets(y_true, "y_true"), as_targets(y_pred, "y_pred")
        if isinstance(true, Indicators) or isinstance(predicted, Indicators):
            return LabelSets.read(true, predicted, sample_weight)
        check_lengths(y_true=true, y_pred=predicted)
        weights = as_weights(sample_weight, len(true))
        if weights is not None:
            rows = counted_rows(weights)
            true, predicted, weights = true.take(rows), predicted.take(rows), weights[rows]
        classes = merge_classes("y_true and y_pred", true.classes, predicted.classes)
        order = true.order or predicted.order
        classes = in_order(classes, order)
        true_codes, predicted_codes, totals = _count_pairs(true, predicted, weights)
        return cls(
            classes,
            true.positions_in(classes).take(true_codes),
            predicted.positions_in(classes).take(predicted_codes),
            totals.astype(np.float64, copy=False),
            model_classes,
            rows=(true, predicted, weights),
            order=order,
        )

    @classmethod
    def of_counts(cls, counts: Counts, positive: PositiveClass) -> Confusion:
        """Build a binary confusion, or a batch of them, from its four counts."""
        negative = f"not {positive.label}" if isinstance(positive.label, str) else -np.inf
        if positive.negative is not None:
            negative = positive.negative
        classes = sorted([positive.label, negative])
        place = classes.index(positive.label)
        true, predicted = np.array([[0, 1, 0, 1], [0, 0, 1, 1]]) ^ place
        totals = np.array(counts)
        confusion = cls(classes, true, predicted, totals)
        # The cells are the counts, so there is nothing to add up.
        order = slice(None, None, -1 if place else 1)
        right, missed = totals[::3][order], totals[2:0:-1][order]
        vars(confusion)["counts"] = Counts(right, missed[::-1], missed, right[::-1])
        return confusion

    def _sum_by(self, classes: Ints, wrong: Bools) -> tuple[Batched, Batched]:
        """Add up the right cells, and the wrong ones, by class."""
        places, size = 2 * classes + wrong, 2 * len(self.classes)
        sums: Any
        if self.totals.ndim == 1:
            sums = np.bincount(places, self.totals, size)
        else:
            sums = one_hot(places, size, None).T @ self.totals
        return sums[::2], sums[1::2]

    @cached_property
    def counts(self) -> Counts:
        """The four counts of each class against the rest."""
        wrong = self.true != self.predicted
        tp, fn = self._sum_by(self.true, wrong)
        if len(self.classes) == 2:
            return Counts(tp, fn[::-1], fn, tp[::-1])
        _, fp = self._sum_by(self.predicted, wrong)
        # Taken both ways, a count that should be zero is exactly zero despite rounding.
        actual, called = tp + fn, tp + fp
        tn = np.minimum(actual.sum(axis=0) - actual - fp, called.sum(axis=0) - called - fn)
        return Counts(tp, fp, fn, np.maximum(tn, 0))

    def single_label(self) -> Confusion:
        """Return this statistic, for a metric that would refuse `LabelSets`."""
        return self

    def right_and_wrong(self) -> tuple[Batched, Batched]:
        """Weigh the rows that are predicted rightly, and the others."""
        return self.counts.tp.sum(axis=0), self.counts.fn.sum(axis=0)

    def per_class(self, labels: Any = None) -> Counts:
        """Return the counts of the listed classes, or of all that occur."""
        if labels is None:
            return self.counts
        labels = as_class_list(labels)
        check_one_kind([self.classes[0], labels[0]], "y_true and labels")
        place = {label: index for index, label in enumerate(self.classes)}
        places = [place.get(label, -1) for label in labels]
        absent = self._absent_class()
        return Counts(
            *(
                np.concatenate([count, [last]])[places]
                for count, last in zip(self.counts, absent, strict=True)
            )
        )

    def outcome(self, name: str, pos_label: Label | None = None) -> Bools:
        """Flag the counted rows that are "right", "wrong", "selected", "passed", "tp", "fp"..."""
        assert self.rows is not None
        true, predicted, _ = self.rows
        right = true.positions_in(predicted.classes).take(true.codes) == predicted.codes
        if name in ("right", "wrong"):
            return np.asarray(right == (name == "right"))
        called = predicted.mask(self.positive_class(pos_label).label)
        if name in ("selected", "passed"):
            return np.asarray(called == (name == "selected"))
        return np.asarray((right == (name[0] == "t")) & (called == (name[1] == "p")))

    def row_weight(self) -> float:
        """Return the weight of one row: 1, or less if the weights are on a smaller scale."""
        weights = None if self.rows is None else self.rows[2]
        return 1.0 if weights is None else min(float(weights.mean()), 1.0)

    def _absent_class(self) -> Counts:
        total = self.totals.sum(axis=0)
        return Counts(0 * total, 0 * total, 0 * total, total)

    def positive_class(self, pos_label: Label | None, advice: str = "") -> PositiveClass:
        """Settle the positive class, refusing a third class."""
        classes = merge_classes("y_true and the estimator", self.classes, self.model_classes)
        return PositiveClass.among(classes, pos_label, advice)

    def binary(self, pos_label: Label | None, *, directed: bool = True, advice: str = "") -> Counts:
        """Return the counts of the positive class, which a `directed` result must know."""
        positive = self.positive_class(pos_label, advice)
        label = positive.require() if directed else positive.label
        if label not in self.classes:
            return self._absent_class()
        place = self.classes.index(label)
        return Counts(*(count[place] for count in self.counts))

    def among(self, labels: Any) -> Confusion:
        """Keep the cells of the listed classes, in the order listed."""
        labels = as_class_list(labels)
        check_one_kind([self.classes[0], labels[0]], "y_true and labels")
        places = Labels(self.classes, self.true).positions_in(labels)
        true, predicted = places[self.true], places[self.predicted]
        if (true < 0).all():
            raise ValueError("None of the classes in labels occurs in y_true.")
        kept = (true >= 0) & (predicted >= 0)
        return Confusion(labels, true[kept], predicted[kept], self.totals[kept])

    def grades(self) -> Floats:
        """Place each class on a scale of all classes, also those that these rows lack."""
        scale = self.order or self.classes
        if self.model_classes and not self.order:
            scale = merge_classes("y_true and the estimator", self.classes, self.model_classes)
        places = Labels(self.classes, self.true).positions_in(list(scale))
        if places.min() < 0:
            raise ValueError(
                f"The class {self.classes[places.argmin()]!r} is not among the ordered categories "
                f"{show_classes(scale)}. Pass labels= with all classes in their order."
            )
        return places.astype(np.float64)

    def matrix(self) -> Floats:
        """Return the square table, with the true classes as rows."""
        self.check_square()
        size = len(self.classes)
        cells = np.bincount(self.true * size + self.predicted, self.totals, minlength=size**2)
        return cells.reshape(size, size).astype(np.float64, copy=False)

    def check_square(self) -> None:
        """Refuse classes so many that a table of every pair of them would not fit in memory."""
        size = len(self.classes)
        if size > MAX_CLASSES:
            raise ValueError(
                f"A confusion matrix of {size:,} classes would take {8e-9 * size**2:,.1f} GB. "
                f"The limit is {MAX_CLASSES:,} classes: are these labels row ids or amounts?"
            )

    def contributions(self) -> Any:
        """Merge the rows of each cell."""
        assert self.rows is not None
        true, predicted, weights = self.rows
        size = len(self.classes)
        pairs = true.positions_in(self.classes).take(true.codes) * size
        pairs += predicted.positions_in(self.classes).take(predicted.codes)
        occupied = self.true * size + self.predicted
        order = occupied.argsort()
        return one_hot(order.take(occupied[order].searchsorted(pairs)), len(order), weights)

    def with_totals(self, totals: Batched) -> Self:
        """Return the same cells with other weights."""
        return replace(self, totals=totals, rows=None)


def _count_pairs(true: Labels, predicted: Labels, weights: Floats | None) -> tuple[Any, Any, Any]:
    """Return the true code, predicted code and weight of each occupied cell."""
    height, width = len(true.classes), len(predicted.classes)
    if height * width > 4 * len(true) + 100:
        # Most cells are empty: let each row be a cell of its own.
        return true.codes, predicted.codes, np.ones(len(true)) if weights is None else weights
    table: Any
    if weights is None and height == width == 2:
        actual, called = np.count_nonzero(true.codes), np.count_nonzero(predicted.codes)
        both = np.count_nonzero(true.codes & predicted.codes)
        table = np.array([len(true) - actual - called + both, called - both, actual - both, both])
    else:
        table = np.zeros(height * width)
        for rows in blocks(len(true)):
            pairs = np.multiply(true.codes[rows], width, dtype=np.intp)
            pairs += predicted.codes[rows]
            np.add.at(table, pairs, 1.0 if weights is None else weights[rows])
    (occupied,) = table.nonzero()
    return *np.divmod(occupied, width), table[occupied]
