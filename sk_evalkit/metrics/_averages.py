"""Take a ratio of counts for the positive class, or average it over classes or rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.counts import Counts
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._typing import Batched, Label
from sk_evalkit._undefined import Blame, Undefined
from sk_evalkit._validation.labels import refuse_pos_label

type Average = Literal["binary", "micro", "macro", "weighted", "samples"] | None
type ZeroDivision = Literal["warn"] | float

BY_CLASS = {average: {"average": average} for average in ("macro", "micro", "weighted")}
BY_CLASS_OR_ROW = {**BY_CLASS, "samples": {"average": "samples"}}


@dataclass(frozen=True)
class Rate:
    """A formula made of a ratio of counts and the reason why it can be 0 / 0."""

    ratio: Callable[..., Batched]
    cause: str
    blame: Blame
    directed: bool = True

    def __call__(
        self,
        confusion: Confusion | LabelSets,
        *,
        average: Average,
        labels: Any,
        pos_label: Label | None,
        zero_division: ZeroDivision | None = None,
        **options: Any,
    ) -> Batched:
        """Evaluate the rate. Without `zero_division`, a 0 / 0 makes an average NaN."""
        # Code written for scikit-learn passes on its default of 1, whatever the average.
        if average != "binary" and len(confusion.classes) > 2 and pos_label != 1:
            refuse_pos_label(pos_label, confusion.classes)
        if average == "samples":
            return self._over_rows(confusion, labels, zero_division, options)
        is_fixed = labels is not None or isinstance(confusion, LabelSets)
        if average == "binary":
            advice = "Choose average='macro', 'micro', 'weighted' or None."
            counts = confusion.binary(pos_label, directed=self.directed, advice=advice)
        else:
            counts = confusion.per_class(labels)
            if average == "micro":
                present = _class_weights(counts, "macro", is_fixed=is_fixed)
                counts = Counts(*((count * present).sum(axis=0) for count in counts))
        rates = self.ratio(counts, **options)
        undefined = np.isnan(rates)
        if zero_division is not None:
            rates = np.where(undefined, 0.0 if zero_division == "warn" else zero_division, rates)

        value, stand_in = rates, None
        if average in ("macro", "weighted"):
            weights = _class_weights(counts, average, is_fixed=is_fixed)
            undefined &= weights > 0
            weights *= ~np.isnan(rates)
            value = (np.where(weights, rates, 0) * weights).sum(axis=0) / weights.sum(axis=0)
            if zero_division is None:
                # The classes that a fold does hold can still rank the candidates.
                if self.blame == "data" and np.count_nonzero(counts.tp + counts.fn) > 1:
                    stand_in = value
                value = np.where(undefined.any(axis=0), np.nan, value)

        if zero_division in (None, "warn") and undefined.any():
            cause = self.cause.format("the positive class" if average == "binary" else "some class")
            raise self._undefined(cause, zero_division, value, stand_in)
        return value

    def _over_rows(
        self,
        label_sets: Confusion | LabelSets,
        labels: Any,
        zero_division: ZeroDivision | None,
        options: dict[str, Any],
    ) -> Batched:
        if not isinstance(label_sets, LabelSets):
            raise ValueError("average='samples' needs multilabel input, but y_true is one column.")
        total, defined, undefined = label_sets.rates_of_rows(partial(self.ratio, **options), labels)
        of_defined = total / defined
        if zero_division is None:
            value = np.where(undefined, np.nan, of_defined)
        else:
            fill = 0.0 if zero_division == "warn" else zero_division
            value = (
                of_defined if np.isnan(fill) else (total + fill * undefined) / (defined + undefined)
            )
        if zero_division in (None, "warn") and undefined.any():
            stand_in = of_defined if self.blame == "data" and defined.all() else None
            raise self._undefined("it is 0 / 0 in some rows", zero_division, value, stand_in)
        return cast(Batched, value)

    def _undefined(
        self,
        cause: str,
        zero_division: ZeroDivision | None,
        value: Batched,
        stand_in: Batched | None,
    ) -> Undefined:
        if zero_division == "warn":
            cause += ". It counts as 0, which zero_division can change"
        return Undefined(cause, self.blame, value, stand_in)


def _class_weights(counts: Counts, average: str, *, is_fixed: bool) -> Batched:
    support = counts.tp + counts.fn
    if average == "weighted":
        return np.where(support.any(axis=0), support, 1.0)
    # Unless the classes are fixed, one that a resample lost is no longer one of its classes.
    return (is_fixed | (support + counts.fp > 0)).astype(np.float64)
