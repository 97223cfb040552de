"""The confusion matrix, its four binary counts, and the likelihood ratios between them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._typing import Array, Batched, Label
from sk_evalkit._undefined import require
from sk_evalkit._validation.labels import complete_pair
from sk_evalkit._validation.options import choice
from sk_evalkit.metrics._families import LABELS

_NORMALIZE = choice(("true", "pred", "all", None), "Divide by each row, column, or the total.")


def _matrix(confusion: Confusion, labels: ArrayLike | None, normalize: str | None) -> Array:
    confusion = confusion.single_label()
    if labels is None and len(confusion.classes) == 1:
        labels = complete_pair(confusion.classes)
    matrix = (confusion if labels is None else confusion.among(labels)).matrix()
    if normalize is None:
        return matrix
    totals = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    return np.where(totals, matrix / totals, 0.0)


@LABELS.adapted(normalize=_NORMALIZE).metric(
    "confusion_matrix", "Confusion matrix", _matrix, range=(0, np.inf), scorer=False, unit="total"
)
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """Count each pair of true and predicted class.

    ``C[i, j]`` is the weight of the rows of class i that are predicted as class j. Labels {0, 1},
    {-1, 1} and booleans give ``[[TN, FP], [FN, TP]]`` even if only one of the two occurs.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        From 0 up; integers unless weighted or normalised.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.confusion_matrix([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    array([[3, 1],
           [0, 2]])
    """
    matrix = compute(confusion_matrix, **locals())
    return matrix.astype(np.int64) if sample_weight is None and normalize is None else matrix


def _count(cell: str) -> Callable[..., Batched]:
    return lambda confusion, pos_label: getattr(confusion.binary(pos_label), cell)


@LABELS.metric("tp", "True positives", _count("tp"), range=(0, np.inf), unit="total")
def true_positives(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Count the positives that are predicted positive.

    ``TP = sum of their weights``

    Returns
    -------
    float
        From 0 up; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.true_positives([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    2.0
    """
    return compute(true_positives, **locals())


@LABELS.metric("tn", "True negatives", _count("tn"), range=(0, np.inf), unit="total")
def true_negatives(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Count the negatives that are predicted negative.

    ``TN = sum of their weights``

    Returns
    -------
    float
        From 0 up; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.true_negatives([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    3.0
    """
    return compute(true_negatives, **locals())


@LABELS.metric("fp", "False positives", _count("fp"), range=(0, np.inf), best="low", unit="total")
def false_positives(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Count the negatives that are predicted positive.

    ``FP = sum of their weights``

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.false_positives([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    1.0
    """
    return compute(false_positives, **locals())


@LABELS.metric("fn", "False negatives", _count("fn"), range=(0, np.inf), best="low", unit="total")
def false_negatives(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Count the positives that are predicted negative.

    ``FN = sum of their weights``

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.false_negatives([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.0
    """
    return compute(false_negatives, **locals())


def _selection_rate(confusion: Confusion, pos_label: Label | None) -> Batched:
    tp, fp, fn, tn = confusion.binary(pos_label)
    return (tp + fp) / ((tp + fp) + (fn + tn))


@LABELS.metric(
    "selection_rate",
    "Selection rate",
    _selection_rate,
    range=(0, 1),
    best="low",
    rate_of=("selected", "passed"),
    blind=True,
    unit="share",
)
def selection_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of rows that are predicted positive, whether rightly or not.

    ``selection rate = (TP + FP) / n``

    It measures a workload, not skill. It counts as a cost, so ``subject_to={"selection_rate":
    0.1}`` is a budget: select at most a tenth of the rows.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.selection_rate([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.5
    """
    return compute(selection_rate, **locals())


def _positive_ratio(confusion: Confusion, pos_label: Label | None) -> Batched:
    tp, fp, fn, tn = confusion.binary(pos_label)
    require((tp + fn) * (tn + fp), "y_true has only one class", "data")
    odds = tp / (tp + fn) * (tn + fp)
    # Half a false positive keeps a flawless candidate ahead without making its mean infinite.
    require(fp, "there are no false positives", "model", odds / (confusion.row_weight() / 2))
    return np.where(fp, odds / fp, np.nan)


@LABELS.metric(
    "positive_likelihood_ratio",
    "Positive likelihood ratio",
    _positive_ratio,
    range=(0, np.inf),
    no_skill=1,
    needs="variety",
    unit="index",
)
def positive_likelihood_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute by how much a positive prediction multiplies the odds of being positive.

    ``LR+ = recall / false positive rate``

    Returns
    -------
    float
        From 0 up; 1 is no skill, higher is better. NaN if there are no false positives, in
        which case the scorer counts half of one.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.positive_likelihood_ratio([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    4.0
    """
    return compute(positive_likelihood_ratio, **locals())


def _negative_ratio(confusion: Confusion, pos_label: Label | None) -> Batched:
    tp, fp, fn, tn = confusion.binary(pos_label)
    require((tp + fn) * (tn + fp), "y_true has only one class", "data")
    require(tn, "there are no true negatives", "model")
    return np.where(tn, fn / (tp + fn) * (tn + fp) / tn, np.nan)


@LABELS.metric(
    "negative_likelihood_ratio",
    "Negative likelihood ratio",
    _negative_ratio,
    range=(0, np.inf),
    best="low",
    no_skill=1,
    needs="variety",
    unit="index",
)
def negative_likelihood_ratio(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute by how much a negative prediction multiplies the odds of being positive.

    ``LR- = false negative rate / specificity``

    Returns
    -------
    float
        From 0 up; 1 is no skill, lower is better. NaN if there are no true negatives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.negative_likelihood_ratio([0, 0, 1, 1], [0, 0, 0, 1])
    0.5
    """
    return compute(negative_likelihood_ratio, **locals())
