"""True against predicted labels, where a row may have any number of them."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, issparse

from sk_evalkit._statistics.counts import Counts
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._statistics.terms import Term, by_value
from sk_evalkit._typing import Array, Batched, Bools, Floats, Label
from sk_evalkit._validation.arrays import as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import Labels, as_class_list, show_classes
from sk_evalkit._validation.multilabel import Indicators

# The terms use only operators that mean the same for dense and for sparse booleans.


def _hits(true: Any, predicted: Any) -> Any:
    return true * predicted


def _true(true: Any, predicted: Any) -> Any:
    return true


def _predicted(true: Any, predicted: Any) -> Any:
    return predicted


def _right_and_wrong(true: Any, predicted: Any) -> Floats:
    is_wrong = (true != predicted).sum(axis=1) > 0
    return np.column_stack([~is_wrong, is_wrong]).astype(np.float64)


_MARGINS = (_hits, _true, _predicted)


def _counts(hits: Batched, true: Batched, predicted: Batched, total: Batched) -> Counts:
    # Rounding must not leave a count that should be zero a little off it.
    differences = (predicted - hits, predicted), (true - hits, true)
    fp, fn, tn = (
        np.where(count > 1e-13 * size, count, 0.0)
        for count, size in (*differences, (total - true - predicted + hits, total))
    )
    return Counts(hits, fp, fn, tn)


class LabelSets(RowSums):
    """Two matrices of booleans, both dense or both sparse. It stands in for a `Confusion`."""

    response = "labels"
    lasting = (*RowSums.lasting, "classes")

    def __init__(self, true: Any, predicted: Any, weights: Floats | None) -> None:
        if issparse(true) != issparse(predicted):
            true, predicted = csr_array(true), csr_array(predicted)
        super().__init__(weights, y_true=true, y_pred=predicted)
        self.classes = list(range(true.shape[1]))
        if issparse(true):  # slicing would copy it, and its terms are no larger than it is
            self._blocks = [slice(None)]

    def rows(self, rows: slice) -> list[Array]:
        """Return some rows of both matrices."""
        return list(self.columns.values()) if rows == slice(None) else super().rows(rows)

    @classmethod
    def read(
        cls, true: Labels | Indicators, predicted: Labels | Indicators, sample_weight: Any = None
    ) -> LabelSets:
        """Pair up targets of which at least one is multilabel."""
        widths = [
            one.matrix.shape[1] if isinstance(one, Indicators) else 1 for one in (true, predicted)
        ]
        if isinstance(true, Labels) or isinstance(predicted, Labels) or widths[0] != widths[1]:
            raise ValueError(
                "Multilabel y_true and y_pred must both have one column per label, "
                f"but they have {widths[0]} and {widths[1]}."
            )
        check_lengths(y_true=true, y_pred=predicted)
        weights = as_weights(sample_weight, len(true))
        if weights is not None and not isinstance(rows := counted_rows(weights), slice):
            true, predicted, weights = true.take(rows), predicted.take(rows), weights[rows]
        return cls(true.matrix, predicted.matrix, weights)

    def single_label(self) -> NoReturn:
        """Refuse a metric that needs each row to have one class."""
        raise ValueError(
            "This metric needs one label per row, but y_true is multilabel. "
            "Score its columns one by one."
        )

    def binary(self, pos_label: Label | None, *, directed: bool = True, advice: str = "") -> Counts:
        """Refuse a metric of one positive class."""
        raise ValueError(
            f"This metric is binary, but y_true is multilabel. {advice or 'Pass one column.'}"
        )

    def per_class(self, labels: Any = None) -> Counts:
        """Return the counts of the listed labels, or of all."""
        columns = self._columns(labels)
        hits, true, predicted = (count[columns] for count in self.sums(*_MARGINS))
        return _counts(hits, true, predicted, self.weight)

    @property
    def has_margins(self) -> bool:
        """Whether a formula has asked for the counts of each label."""
        return by_value(_hits) in self._sums

    def totals_of(self, label: int, is_true: bool, is_predicted: bool) -> list[int]:
        """List the totals that a row adds to by its outcome for one label."""
        starts = np.cumsum([1, *map(len, self._sums.values())])
        start_of = dict(zip(self._sums, starts.tolist(), strict=False))
        terms = [term for term in _MARGINS if term(is_true, is_predicted)]
        return [0, *(start_of[by_value(term)] + label for term in terms)]

    def right_and_wrong(self) -> tuple[Batched, Batched]:
        """Weigh the rows whose labels are all right, and the others."""
        right, wrong = self.sum(_right_and_wrong)
        return right, wrong

    def outcome(self, name: str, pos_label: Label | None = None) -> Bools:
        """Flag the counted rows that are "right" or "wrong"."""
        return np.asarray(_right_and_wrong(*self.columns.values())[:, int(name == "wrong")] > 0)

    def rates_of_rows(self, ratio: Callable[[Counts], Batched], labels: Any) -> Batched:
        """Take a ratio of each row's own counts.

        Returns its weighted sum, the weight of the rows that define it, and that of the others.
        """
        columns = self._columns(labels)

        def rate(true: Any, predicted: Any) -> Floats:
            if labels is not None:
                true, predicted = true[:, columns], predicted[:, columns]
            hits, *sizes = (term(true, predicted).sum(axis=1) for term in _MARGINS)
            rates = ratio(_counts(hits, sizes[0], sizes[1], true.shape[1]))
            undefined = np.isnan(rates)
            return np.column_stack([np.where(undefined, 0.0, rates), ~undefined, undefined])

        return self.sum(rate)

    def _columns(self, labels: Any) -> list[int]:
        if labels is None:
            return self.classes
        listed = as_class_list(labels)
        if unknown := [label for label in listed if label not in range(len(self.classes))]:
            raise ValueError(
                f"For multilabel input, labels must be column numbers from 0 to "
                f"{len(self.classes) - 1}, got {show_classes(unknown)}."
            )
        return list(map(int, listed))

    def _add_up(self, term: Term, columns: list[Array], weights: Floats | None) -> Any:
        values = term(*columns)
        if issparse(values):
            return (np.ones(values.shape[0]) if weights is None else weights) @ values
        if weights is None and values.dtype == bool:
            # The narrowest integers that can count a block's rows add up fastest.
            return values.sum(axis=0, dtype=np.min_scalar_type(values.shape[0]))
        return super()._add_up(lambda: values, [], weights)

    def contributions(self) -> Any:
        """Give each row's weight and weighted terms, most of which are zero."""
        with np.errstate(all="ignore"):
            terms = [self._terms[key](*self.columns.values()) for key in self._sums]
        parts = [np.ones((self.n_rows, 1)), *terms]
        table = hstack(list(map(csr_array, parts)), format="csr", dtype=np.float64)
        return table if self.weights is None else diags_array(self.weights) @ table
