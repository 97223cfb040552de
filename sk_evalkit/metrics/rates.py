"""Rates of one class against the rest, and their averages over classes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.confusion import Confusion, Counts
from sk_evalkit._typing import Floats, Label, Value
from sk_evalkit._undefined import Blame, Undefined
from sk_evalkit.metrics._families import LABELS

Average = Literal["binary", "micro", "macro", "weighted"] | None
ZeroDivision = Literal["warn"] | float

_AVERAGES = {average: {"average": average} for average in ("macro", "micro", "weighted")}


@dataclass(frozen=True)
class _Rate:
    """A formula made of a ratio of counts and the reason why it can be 0 / 0."""

    ratio: Callable[..., Value]
    cause: str
    blame: Blame
    directed: bool = True

    def __call__(
        self,
        confusion: Confusion,
        *,
        average: Average,
        labels: Any,
        pos_label: Label | None,
        zero_division: ZeroDivision | None = None,
        **options: Any,
    ) -> Value:
        if average == "binary":
            advice = "Choose average='macro', 'micro', 'weighted' or None."
            counts = confusion.binary(pos_label, directed=self.directed, advice=advice)
        else:
            counts = confusion.per_class(labels)
            if average == "micro":
                counts = Counts(*(count.sum(axis=0) for count in counts))
        rates = self.ratio(counts, **options)
        undefined = np.isnan(rates)
        if zero_division is not None:
            rates = np.where(undefined, 0.0 if zero_division == "warn" else zero_division, rates)

        value, stand_in = rates, None
        if average in ("macro", "weighted"):
            weights = _class_weights(counts, average, listed=labels is not None)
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
            if zero_division == "warn":
                cause += ". It counts as 0, which zero_division can change"
            raise Undefined(cause, self.blame, value, stand_in)
        return value


def _class_weights(counts: Counts, average: str, *, listed: bool) -> Value:
    support = counts.tp + counts.fn
    if average == "weighted":
        return np.where(support.any(axis=0), support, 1.0)
    # A class that a resample lost is no longer one of its classes.
    return 1.0 * (listed | (support + counts.fp > 0))


def _fbeta_ratio(counts: Counts, beta: float = 1) -> Value:
    on_false_positives = 1 / (1 + beta**2)
    errors = on_false_positives * counts.fp + (1 - on_false_positives) * counts.fn
    return counts.tp / (counts.tp + errors)


_precision = _Rate(lambda c: c.tp / (c.tp + c.fp), "{} is never predicted", "model")
_recall = _Rate(lambda c: c.tp / (c.tp + c.fn), "y_true has no row of {}", "data")
_specificity = _Rate(lambda c: c.tn / (c.tn + c.fp), "y_true has only rows of {}", "data")
_npv = _Rate(lambda c: c.tn / (c.tn + c.fn), "{} is predicted for every row", "model")
_fpr = replace(_specificity, ratio=lambda c: c.fp / (c.tn + c.fp))
_fnr = replace(_recall, ratio=lambda c: c.fn / (c.tp + c.fn))
_fbeta = _Rate(_fbeta_ratio, "{} is neither present nor predicted", "data")
_youden_j = _Rate(
    lambda c: _recall.ratio(c) - _fpr.ratio(c),
    "y_true has no row of {}, or no other rows",
    "data",
    directed=False,
)


@LABELS.metric(
    "precision", "Precision", _precision, range=(0, 1), rate_of=("tp", "fp"), variants=_AVERAGES
)
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """Compute the share of predicted positives that are positive.

    ``precision = TP / (TP + FP)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.precision_score(["bad", "good", "bad"], ["bad", "bad", "good"], pos_label="bad")
    0.5
    """
    return compute(precision_score, **locals())


@LABELS.metric(
    "recall",
    "Recall",
    _recall,
    range=(0, 1),
    rate_of=("tp", "fn"),
    no_skill=0.5,
    aliases=("sensitivity",),
    variants=_AVERAGES,
)
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """Compute the share of positives that are found, also called sensitivity.

    ``recall = TP / (TP + FN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.recall_score([1, 1, 1, 1, 0], [1, 1, 1, 0, 0])
    0.75
    """
    return compute(recall_score, **locals())


@LABELS.metric(
    "specificity",
    "Specificity",
    _specificity,
    range=(0, 1),
    rate_of=("tn", "fp"),
    no_skill=0.5,
    variants=_AVERAGES,
)
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute the share of negatives that are predicted negative.

    ``specificity = TN / (TN + FP)``, which is one minus the false positive rate.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better. NaN if there are no negatives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.specificity_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.75
    """
    return compute(specificity_score, **locals())


@LABELS.metric("npv", "NPV", _npv, range=(0, 1), rate_of=("tn", "fn"), variants=_AVERAGES)
def npv_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute the negative predictive value: the share of predicted negatives that are right.

    ``NPV = TN / (TN + FN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better. NaN if no row is predicted negative.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.npv_score([0, 1, 1], [0, 0, 1])
    0.5
    """
    return compute(npv_score, **locals())


@LABELS.metric(
    "fpr",
    "False positive rate",
    _fpr,
    range=(0, 1),
    rate_of=("fp", "tn"),
    best="low",
    no_skill=0.5,
    variants=_AVERAGES,
)
def false_positive_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute the share of negatives that are predicted positive.

    ``FPR = FP / (FP + TN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; lower is better. NaN if there are no negatives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.false_positive_rate([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.25
    """
    return compute(false_positive_rate, **locals())


@LABELS.metric(
    "fnr",
    "False negative rate",
    _fnr,
    range=(0, 1),
    rate_of=("fn", "tp"),
    best="low",
    no_skill=0.5,
    variants=_AVERAGES,
)
def false_negative_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute the share of positives that are missed.

    ``FNR = FN / (FN + TP)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; lower is better. NaN if there are no positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.false_negative_rate([1, 1, 1, 1, 0], [1, 1, 1, 0, 0])
    0.25
    """
    return compute(false_negative_rate, **locals())


@LABELS.metric("f1", "F1", _fbeta, range=(0, 1), no_skill=0, variants=_AVERAGES)
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """Compute the harmonic mean of precision and recall.

    ``F1 = 2 TP / (2 TP + FP + FN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.f1_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.8
    """
    return compute(f1_score, **locals())


@LABELS.metric("fbeta", "F-beta", _fbeta, range=(0, 1), no_skill=0, variants=_AVERAGES)
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """Compute a weighted harmonic mean of precision and recall.

    ``F = (1 + beta²) TP / ((1 + beta²) TP + FP + beta² FN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.fbeta_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1], beta=2)
    0.909...
    """
    return compute(fbeta_score, **locals())


@LABELS.metric("youden_j", "Youden's J", _youden_j, range=(-1, 1), no_skill=0, variants=_AVERAGES)
def youden_j_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute Youden's J, also called informedness.

    ``J = recall + specificity - 1``, whichever of two classes is positive.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From -1 to 1; 0 is no skill. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.youden_j_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.75
    """
    return compute(youden_j_score, **locals())
