"""How well predicted labels agree with the true ones, over all classes at once."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.base import dot
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._typing import Array, Batched
from sk_evalkit._undefined import Undefined, require
from sk_evalkit._validation.options import Parameter, choice, flag, is_number
from sk_evalkit.metrics._families import LABELS, MULTILABEL

_ONE_CLASS = "y_true has only one class"
_NORMALIZE = flag("Return the share of right predictions. If False, return their weight.")

AGREEMENT = LABELS.adapted(
    adjusted=flag("Rescale so that chance scores 0. The lowest value is then 1 / (1 - n_classes)."),
    y1=LABELS.parameters["y_true"],
    y2=LABELS.parameters["y_pred"],
    weights=choice(
        (None, "linear", "quadratic"),
        "Penalise a disagreement by how far apart its classes are in the order of `labels`. "
        "By default that is an ordered categorical's own, or else the sorted classes, which in a "
        "scorer include the model's.",
    ),
    replace_undefined_by=Parameter(
        "float in [-1, 1] or np.nan",
        "The value to return where kappa is undefined.",
        lambda value: is_number(value) and not abs(value) > 1,
    ),
)


def _accuracy(confusion: Confusion | LabelSets, normalize: bool) -> Batched:
    right, wrong = confusion.right_and_wrong()
    return right / (right + wrong) if normalize else right


@MULTILABEL.adapted(normalize=_NORMALIZE).metric(
    "accuracy",
    "Accuracy",
    _accuracy,
    range=(0, 1),
    other_ranges={("normalize", False): (0, np.inf)},
    rate_of=("right", "wrong"),
    unit="share",
    closed_form="mcnemar",
)
def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of predictions that are right.

    ``accuracy = (TP + TN) / n``. A multilabel row is right only if all its labels are.

    Returns
    -------
    float
        From 0 to 1; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.accuracy_score(["a", "b", "c", "c"], ["a", "b", "c", "a"])
    0.75
    """
    return compute(accuracy_score, **locals())


def _recalls(confusion: Confusion, absent: float) -> tuple[Batched, Array]:
    """Return each class's recall, or `absent` if y_true lacks it, and the number present."""
    tp, _, fn, _ = confusion.single_label().counts
    support = tp + fn
    return np.where(support, tp / support, absent), np.count_nonzero(support, axis=0)


def _balanced_accuracy(confusion: Confusion, adjusted: bool) -> Batched:
    recalls, n_classes = _recalls(confusion, absent=0)
    if not adjusted:
        return recalls.sum(axis=0) / n_classes
    require(n_classes > 1, _ONE_CLASS, "data", stand_in=0)
    return cast(
        Batched, np.where(n_classes > 1, (recalls.sum(axis=0) - 1) / (n_classes - 1), np.nan)
    )


@AGREEMENT.metric(
    "balanced_accuracy",
    "Balanced accuracy",
    _balanced_accuracy,
    range=(0, 1),
    other_ranges={("adjusted", True): (-1, 1)},
    balanced=True,
    needs="variety",
    unit="share",
)
def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
) -> float:
    """Compute the mean recall of the classes in `y_true`.

    ``balanced accuracy = (recall + specificity) / 2`` for two classes.

    Returns
    -------
    float
        From 0 to 1; a constant prediction scores 1 / n_classes.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.balanced_accuracy_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.875
    """
    return compute(balanced_accuracy_score, **locals())


def _g_mean(confusion: Confusion) -> Batched:
    recalls, n_classes = _recalls(confusion, absent=1)
    require(n_classes > 1, _ONE_CLASS, "data")
    # Roots first: the product of many recalls would underflow.
    return cast(Batched, np.where(n_classes > 1, (recalls ** (1 / n_classes)).prod(axis=0), np.nan))


@AGREEMENT.metric(
    "g_mean",
    "G-mean",
    _g_mean,
    range=(0, 1),
    balanced=True,
    no_skill=0.5,
    aliases=("gmean", "geometric_mean"),
    needs="variety",
    unit="share",
)
def g_mean_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the geometric mean of the recalls of the classes in `y_true`.

    ``G = sqrt(recall * specificity)`` for two classes.

    Returns
    -------
    float
        From 0, if a class is never found, to 1. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.g_mean_score([0, 0, 0, 0, 1], [0, 1, 1, 1, 1])
    0.5
    """
    return compute(g_mean_score, **locals())


def _covariance(confusion: Confusion) -> Batched:
    """Return the agreement beyond chance, times the squared total weight."""
    tp, fp, fn, tn = confusion.counts
    return cast(Batched, dot(tp, tn) - dot(fp, fn))


def _has_two_classes(confusion: Confusion) -> bool:
    tp, _, fn, _ = confusion.counts
    support = tp + fn
    return bool(np.count_nonzero(support) > np.count_nonzero(support.any(axis=0)))


def _matthews(confusion: Confusion) -> Batched:
    tp, fp, fn, tn = confusion.single_label().counts
    true, predicted = dot(tp + fn, tn + fp), dot(tp + fp, tn + fn)
    scale = true * np.sqrt(predicted / true)
    value = np.where(scale > 0, _covariance(confusion) / scale, 0.0).clip(-1, 1)
    if not _has_two_classes(confusion):
        raise Undefined(_ONE_CLASS, "data", value)
    return cast(Batched, value)


@AGREEMENT.metric(
    "matthews_corrcoef",
    "MCC",
    _matthews,
    range=(-1, 1),
    no_skill=0,
    aliases=("mcc",),
    needs="variety",
    unit="index",
)
def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the correlation between true and predicted labels.

    ``MCC = (TP TN - FP FN) / sqrt((TP + FP)(TP + FN)(TN + FP)(TN + FN))`` for two classes.

    Returns
    -------
    float
        From -1 to 1; 0 is no skill, and is the value if either input is constant. A constant
        `y_true` also warns.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.matthews_corrcoef([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.707...
    """
    return compute(matthews_corrcoef, **locals())


def _kappa(
    confusion: Confusion, labels: Any, weights: str | None, replace_undefined_by: float
) -> Batched:
    confusion = confusion.single_label()
    if labels is not None:
        confusion = confusion.among(labels)
    tp, fp, fn, tn = confusion.counts
    if weights is None:
        expected = dot(tp + fn, tn + fn)
        kappa = _covariance(confusion) / expected
    else:
        confusion.check_square()
        places = confusion.grades()
        penalty = np.abs(places[:, None] - places) ** (1 if weights == "linear" else 2)
        expected = dot(tp + fn, penalty @ (tp + fp))
        observed = dot(penalty[confusion.true, confusion.predicted], confusion.totals)
        kappa = 1 - observed * confusion.totals.sum(axis=0) / expected
    if not np.count_nonzero(expected):
        raise Undefined("both inputs hold one and the same class", "data", replace_undefined_by)
    if not _has_two_classes(confusion):
        raise Undefined(_ONE_CLASS, "data", np.where(expected, 0.0, replace_undefined_by))
    return cast(Batched, kappa)


@AGREEMENT.metric(
    "cohen_kappa", "Cohen's kappa", _kappa, range=(-1, 1), no_skill=0, needs="variety", unit="index"
)
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Compute the agreement beyond what chance would give.

    ``kappa = (observed agreement - chance agreement) / (1 - chance agreement)``

    Returns
    -------
    float
        From -1 to 1; 0 is no skill.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.cohen_kappa_score([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    0.666...
    """
    return compute(cohen_kappa_score, **locals())
