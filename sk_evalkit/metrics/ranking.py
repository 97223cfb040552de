"""How well scores order the classes, over all thresholds."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._statistics.ranking import ClassRankings, LabelRankings, Ranking
from sk_evalkit._typing import Batched, Floats, Label, PositiveScores
from sk_evalkit._undefined import Undefined, require
from sk_evalkit._validation.labels import show_classes
from sk_evalkit.metrics._families import LABELS_OR_INDICATORS, RANKING

type Average = Literal["micro", "macro", "weighted", "samples"] | None

AVERAGED = RANKING.adapted(y_true=LABELS_OR_INDICATORS)


def _value_or_nan(formula: Callable[[Ranking], Batched], ranking: Ranking) -> Batched:
    try:
        return formula(ranking)
    except Undefined:
        return np.full(np.shape(ranking.positives), np.nan)


def _average_defined(values: Floats, weights: Floats | None, cause: str) -> Batched:
    """Average values. If some are undefined, the others can still rank a search's candidates."""
    weights = np.ones(len(values)) if weights is None else weights
    defined = ~np.isnan(values) & (weights > 0)
    require(defined, cause, "data")
    value = np.asarray(np.average(values[defined], weights=weights[defined]))
    if weights[~defined].any():
        raise Undefined(cause, "data", stand_in=value)
    return value


def _each_row(formula: Callable[[Ranking], Batched], rankings: ClassRankings) -> Batched:
    if not isinstance(rankings, LabelRankings):
        raise ValueError("average='samples' needs multilabel input, but y_true is one column.")
    values = np.concatenate([_value_or_nan(formula, rows) for rows in rankings.within_rows()])
    return _average_defined(values, rankings.data.weights, "some rows have no label, or all")


def _each_against_rest(
    formula: Callable[[Ranking], Batched], rankings: ClassRankings, average: Average
) -> Batched:
    if average == "micro":
        return formula(rankings.pooled())
    if average == "samples":
        return _each_row(formula, rankings)
    support = np.array([ranking.positives for ranking in rankings.one_vs_rest])
    if not isinstance(rankings, LabelRankings):
        require(np.count_nonzero(support) > 1, "y_true has only one class", "data")
    values = np.array([_value_or_nan(formula, ranking) for ranking in rankings.one_vs_rest])
    absent = [rankings.classes[place] for place in np.flatnonzero(np.isnan(values))]
    extent = "only rows, or none," if support[np.isnan(values)].any() else "no row"
    cause = f"y_true has {extent} of the classes {show_classes(absent)}"
    if average is not None:
        return _average_defined(values, support if average == "weighted" else None, cause)
    if absent:
        raise Undefined(cause, "data", values)
    return values


def _each_pair(rankings: ClassRankings, average: Average) -> Batched:
    present = [place for place, mask in enumerate(rankings.masks) if mask.any()]
    require(len(present) > 1, "y_true has only one class", "data")
    values, weights = [], []
    for pair in combinations(present, 2):
        one, other = rankings.one_vs_one(*pair)
        values.append((one.auc() + other.auc()) / 2)
        weights.append(one.positives + one.negatives)
    return np.asarray(np.average(values, weights=weights if average == "weighted" else None))


def _auc(ranking: Ranking) -> Batched:
    ranking.require_both_classes()
    return ranking.auc()


def _partial_auc(scores: Ranking | ClassRankings, max_fpr: float) -> Batched:
    ranking = scores.binary(directed=True)
    ranking.require_both_classes()
    steps, cut = ranking.steps, max_fpr * ranking.negatives
    # A positive adds its share to the curve's height in a ramp across the negatives it ties with.
    tied = steps.fp - steps.fp_above
    ramp = np.clip(cut - steps.fp_above, 0, tied)
    width = np.maximum(cut - steps.fp, 0) + np.where(tied, ramp * ramp / (2 * tied), 0)
    area = dot(steps.positives, width) / (ranking.positives * ranking.negatives)
    chance = max_fpr**2 / 2
    return cast(Batched, np.minimum((1 + (area - chance) / (max_fpr - chance)) / 2, 1))


def _roc_auc(
    scores: Ranking | ClassRankings, average: Average, max_fpr: float | None, multi_class: str
) -> Batched:
    formula: Callable[[Any], Batched] = _auc
    if max_fpr is not None and max_fpr < 1:
        formula = partial(_partial_auc, max_fpr=max_fpr)
        if not isinstance(scores, LabelRankings):
            return formula(scores)
    if isinstance(scores, Ranking):
        return _auc(scores)
    if isinstance(scores, LabelRankings):
        # Labels do not exclude each other, so each stands against the rest whatever multi_class.
        return _each_against_rest(formula, scores, average)
    if multi_class == "raise":
        raise ValueError(
            f"y_true and y_score have {len(scores.classes)} classes: pass multi_class='ovr' or "
            "'ovo', or use the scorer 'roc_auc_ovr' or 'roc_auc_ovo'."
        )
    if multi_class == "ovr":
        return _each_against_rest(_auc, scores, average)
    return _each_pair(scores, average)


def _check_auc_options(average: Average, multi_class: str, **_: object) -> None:
    if multi_class == "ovo" and average not in ("macro", "weighted"):
        raise ValueError(f"multi_class='ovo' needs average='macro' or 'weighted', got {average!r}.")


_MULTICLASS_FORMS = {
    "ovr": {"multi_class": "ovr"},
    "ovo": {"multi_class": "ovo"},
    "ovr_weighted": {"multi_class": "ovr", "average": "weighted"},
    "ovo_weighted": {"multi_class": "ovo", "average": "weighted"},
}


@AVERAGED.metric(
    "roc_auc",
    "AUC",
    _roc_auc,
    range=(0, 1),
    no_skill=0.5,
    variants=_MULTICLASS_FORMS,
    check=_check_auc_options,
    needs="variety",
    unit="index",
    closed_form="delong",
)
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
) -> float | Floats:
    """Compute the area under the ROC curve.

    ``AUC = P(score of a positive > score of a negative) + P(tie) / 2``

    With `max_fpr`, this is `partial_auc_score`.

    Returns
    -------
    float or ndarray
        From 0 to 1; 0.5 is no skill. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return compute(roc_auc_score, **locals())


@RANKING.metric(
    "partial_auc",
    "Partial AUC",
    _partial_auc,
    range=(0, 1),
    no_skill=0.5,
    needs="variety",
    unit="index",
)
def partial_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    max_fpr: float = 0.1,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the area under the start of the ROC curve, with McClish's standardisation.

    ``(1 + (A - f² / 2) / (f - f² / 2)) / 2``, where A is the area up to f = `max_fpr`.

    Returns
    -------
    float
        At most 1; 0.5 is no skill. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.partial_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], max_fpr=0.5)
    0.666...
    """
    return compute(partial_auc_score, **locals())


def _gini(scores: Ranking | ClassRankings) -> Batched:
    return 2 * _auc(scores.binary()) - 1


@RANKING.metric(
    "gini",
    "Gini",
    _gini,
    range=(-1, 1),
    no_skill=0,
    needs="variety",
    unit="index",
    closed_form="delong",
)
def gini_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute a classifier's Gini, also called the accuracy ratio or Somers' D.

    ``Gini = 2 AUC - 1``. For the inequality of a distribution, see `gini_coefficient`.

    Returns
    -------
    float
        From -1 to 1; 0 is no skill. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.gini_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return compute(gini_score, **locals())


def _ks(scores: Ranking | ClassRankings, alternative: str) -> Batched:
    ranking = scores.binary()
    ranking.require_both_classes()
    steps, positives, negatives = ranking.steps, ranking.positives, ranking.negatives
    # The positives lead most just after a step, and trail most just before one.
    gap = np.zeros(np.shape(positives))
    for rows in blocks(len(steps.tp), np.size(positives)):
        tp = steps.tp[rows]
        if alternative != "less":
            lead = tp * negatives - steps.fp[rows] * positives
            gap = np.maximum(gap, lead.max(axis=0))
        if alternative != "greater":
            trail = steps.fp_above[rows] * positives - (tp - steps.positives[rows]) * negatives
            gap = np.maximum(gap, trail.max(axis=0))
    return np.minimum(gap / (positives * negatives), 1)


@RANKING.metric(
    "ks",
    "KS",
    _ks,
    range=(0, 1),
    optimistic=True,
    no_skill=0,
    needs="variety",
    unit="index",
    judging={"alternative": "greater"},
)
def ks_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the Kolmogorov-Smirnov statistic: the largest gap between the classes' scores.

    ``KS = max |TPR - FPR|`` over all thresholds. A reversed score has the same KS, so scorers
    and reports use ``alternative="greater"``, which is ``max (TPR - FPR)``.

    Returns
    -------
    float
        From 0 to 1; 0 is no skill. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.ks_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return compute(ks_score, **locals())


def _binary_average_precision(ranking: Ranking) -> Batched:
    ranking.binary(directed=True).require_positives()
    precision = ranking.precisions()
    return cast(Batched, np.minimum(dot(ranking.steps.positives, precision) / ranking.positives, 1))


def _average_precision(scores: Ranking | ClassRankings, average: Average) -> Batched:
    if isinstance(scores, Ranking):
        return _binary_average_precision(scores)
    return _each_against_rest(_binary_average_precision, scores, average)


@AVERAGED.metric(
    "average_precision",
    "Average precision",
    _average_precision,
    range=(0, 1),
    no_skill=0,
    needs="variety",
    unit="index",
)
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float | Floats:
    """Compute the mean precision at the score of each positive.

    ``AP = sum of (rise in recall) * precision`` over all thresholds, without interpolation.

    Returns
    -------
    float or ndarray
        From 0 to 1; no skill scores the share of positives. NaN if there are none.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.average_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.833...
    """
    return compute(average_precision_score, **locals())
