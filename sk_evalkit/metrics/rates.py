"""Rates of one class against the rest, and their averages over classes."""

from dataclasses import replace

from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.counts import Counts
from sk_evalkit._typing import Batched, Floats, Label
from sk_evalkit.metrics._averages import BY_CLASS, BY_CLASS_OR_ROW, Average, Rate, ZeroDivision
from sk_evalkit.metrics._families import MULTILABEL


def _fbeta_ratio(counts: Counts, beta: float = 1) -> Batched:
    on_false_positives = 1 / (1 + beta**2)
    errors = on_false_positives * counts.fp + (1 - on_false_positives) * counts.fn
    return counts.tp / (counts.tp + errors)


_precision = Rate(lambda c: c.tp / (c.tp + c.fp), "{} is never predicted", "model")
_recall = Rate(lambda c: c.tp / (c.tp + c.fn), "y_true has no row of {}", "data")
_specificity = Rate(lambda c: c.tn / (c.tn + c.fp), "y_true has only rows of {}", "data")
_npv = Rate(lambda c: c.tn / (c.tn + c.fn), "{} is predicted for every row", "model")
_fpr = replace(_specificity, ratio=lambda c: c.fp / (c.tn + c.fp))
_fnr = replace(_recall, ratio=lambda c: c.fn / (c.tp + c.fn))
_fbeta = Rate(_fbeta_ratio, "{} is neither present nor predicted", "data")
_jaccard = replace(_fbeta, ratio=lambda c: c.tp / (c.tp + c.fp + c.fn))
_youden_j = Rate(
    lambda c: _recall.ratio(c) - _fpr.ratio(c),
    "y_true has no row of {}, or no other rows",
    "data",
    directed=False,
)


@MULTILABEL.metric(
    "precision",
    "Precision",
    _precision,
    range=(0, 1),
    rate_of=("tp", "fp"),
    variants=BY_CLASS_OR_ROW,
    needs="variety",
    unit="share",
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


@MULTILABEL.metric(
    "recall",
    "Recall",
    _recall,
    range=(0, 1),
    rate_of=("tp", "fn"),
    no_skill=0.5,
    aliases=("sensitivity",),
    variants=BY_CLASS_OR_ROW,
    unit="share",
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


@MULTILABEL.metric(
    "specificity",
    "Specificity",
    _specificity,
    range=(0, 1),
    rate_of=("tn", "fp"),
    no_skill=0.5,
    variants=BY_CLASS,
    unit="share",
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


@MULTILABEL.metric(
    "npv",
    "NPV",
    _npv,
    range=(0, 1),
    rate_of=("tn", "fn"),
    variants=BY_CLASS,
    needs="variety",
    unit="share",
)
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


@MULTILABEL.metric(
    "fpr",
    "False positive rate",
    _fpr,
    range=(0, 1),
    rate_of=("fp", "tn"),
    best="low",
    no_skill=0.5,
    variants=BY_CLASS,
    unit="share",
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


@MULTILABEL.metric(
    "fnr",
    "False negative rate",
    _fnr,
    range=(0, 1),
    rate_of=("fn", "tp"),
    best="low",
    no_skill=0.5,
    variants=BY_CLASS,
    unit="share",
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


@MULTILABEL.metric(
    "f1",
    "F1",
    _fbeta,
    range=(0, 1),
    no_skill=0,
    variants=BY_CLASS_OR_ROW,
    needs="variety",
    unit="index",
)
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


@MULTILABEL.metric(
    "fbeta",
    "F-beta",
    _fbeta,
    range=(0, 1),
    no_skill=0,
    variants=BY_CLASS_OR_ROW,
    needs="variety",
    unit="index",
)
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


@MULTILABEL.metric(
    "jaccard",
    "Jaccard",
    _jaccard,
    range=(0, 1),
    no_skill=0,
    variants=BY_CLASS_OR_ROW,
    needs="variety",
    unit="index",
)
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Floats:
    """Compute the overlap of true and predicted positives: their intersection over their union.

    ``Jaccard = TP / (TP + FP + FN)``

    Returns
    -------
    float or ndarray of shape (n_classes,)
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.jaccard_score([[1, 0], [1, 1]], [[1, 0], [1, 0]], average="samples")
    0.75
    """
    return compute(jaccard_score, **locals())


@MULTILABEL.metric(
    "youden_j",
    "Youden's J",
    _youden_j,
    range=(-1, 1),
    no_skill=0,
    variants=BY_CLASS,
    needs="variety",
    unit="index",
)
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
