"""How often a classifier is wrong, or has the right class among its first few."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._statistics.top_classes import TopClasses
from sk_evalkit._typing import Batched, Floats, Ints, Label, PositiveScores
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.options import flag, whole_number
from sk_evalkit.metrics._families import MULTILABEL, RANKING

_NORMALIZE = flag("Return a share of the rows. If False, return their weight.")


def _zero_one(confusion: Confusion | LabelSets, normalize: bool) -> Batched:
    right, wrong = confusion.right_and_wrong()
    return wrong / (right + wrong) if normalize else wrong


@MULTILABEL.adapted(normalize=_NORMALIZE).metric(
    "zero_one_loss",
    "Error rate",
    _zero_one,
    range=(0, 1),
    other_ranges={("normalize", False): (0, np.inf)},
    best="low",
    unit="share",
    rate_of=("wrong", "right"),
)
def zero_one_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of rows that are predicted wrongly.

    ``1 - accuracy``. A multilabel row is wrong if any of its labels is.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.zero_one_loss([[1, 0], [1, 1]], [[1, 0], [1, 0]])
    0.5
    """
    return compute(zero_one_loss, **locals())


def _hamming(confusion: Confusion | LabelSets) -> Batched:
    if isinstance(confusion, Confusion):
        return _zero_one(confusion, normalize=True)
    tp, fp, fn, tn = confusion.per_class()
    wrong = (fp + fn).sum(axis=0)
    return wrong / (wrong + (tp + tn).sum(axis=0))


@MULTILABEL.metric("hamming_loss", "Hamming loss", _hamming, range=(0, 1), best="low", unit="share")
def hamming_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the share of single labels that are wrong.

    ``(FP + FN) / (rows * labels)`` for multilabel input, and otherwise ``1 - accuracy``.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.hamming_loss([[1, 0], [1, 1]], [[1, 0], [1, 0]])
    0.25
    """
    return compute(hamming_loss, **locals())


def _top_k(rows: TopClasses, k: int, normalize: bool) -> Batched:
    def credit(true_columns: Ints, scores: Floats) -> Floats:
        own = scores[np.arange(len(scores)), true_columns, None]
        ahead, tied = (scores > own).sum(axis=1), (scores == own).sum(axis=1)
        shares: Floats = ((k - ahead) / tied).clip(0, 1)
        return shares

    hits = rows.sum(credit)[0]
    value = np.minimum(hits / rows.weight, 1) if normalize else hits
    if k >= rows.n_classes:
        raise Undefined(f"k={k} takes in all {rows.n_classes} classes", "data", value)
    return cast(Batched, value)


@RANKING.adapted(
    TopClasses, k=whole_number(1, "How many classes a row may guess."), normalize=_NORMALIZE
).metric(
    "top_k_accuracy",
    "Top-k accuracy",
    _top_k,
    range=(0, 1),
    other_ranges={("normalize", False): (0, np.inf)},
    unit="share",
)
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
) -> float:
    """Compute the share of rows whose class is among the k with the highest scores.

    ``mean of (true class in the top k)``. Classes that tie for the last places share them.

    A bare column leads above 0.5 if it lies within [0, 1], and otherwise above 0.

    Returns
    -------
    float
        From 0 to 1; equal scores give k / n_classes. It is 1, with a warning, if k is all of them.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.top_k_accuracy_score([0, 1, 2], [[5, 3, 2], [5, 3, 2], [6, 2, 2]])
    0.833...
    """
    return compute(top_k_accuracy_score, **locals())
