"""What a ranking achieves at one chosen point."""

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.ranking import ClassRankings, Ranking
from sk_evalkit._typing import Batched, Label, PositiveScores
from sk_evalkit.metrics._families import RANKING


def _gain(scores: Ranking | ClassRankings, fraction: float) -> Batched:
    ranking = scores.binary(directed=True).near(fraction)
    ranking.require_positives(stand_in=fraction)
    return ranking.gain(fraction)


@RANKING.metric(
    "gain",
    "Gain",
    _gain,
    range=(0, 1),
    aliases=("recall_at_fraction",),
    needs="variety",
    unit="share",
)
def gain_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    fraction: float = 0.1,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of all positives that lies in the top-scored rows.

    ``gain = positives in the top fraction / all positives``

    A cut inside a group of tied scores takes the group's positives in proportion.

    Returns
    -------
    float
        From 0 to 1; no skill scores `fraction`. NaN if there are no positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.gain_score([1, 0, 1, 0], [4, 3, 2, 1], fraction=0.25)
    0.5
    """
    return compute(gain_score, **locals())


def _lift(scores: Ranking | ClassRankings, fraction: float) -> Batched:
    ranking = scores.binary(directed=True).near(fraction)
    ranking.require_positives()
    return ranking.gain(fraction) / fraction


@RANKING.metric("lift", "Lift", _lift, range=(0, np.inf), no_skill=1, needs="variety", unit="index")
def lift_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    fraction: float = 0.1,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute how many times richer in positives the top-scored rows are than all rows.

    ``lift = gain / fraction``

    A cut inside a group of tied scores takes the group's positives in proportion.

    Returns
    -------
    float
        From 0 to 1 / `fraction`; 1 is no skill. NaN if there are no positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.lift_score([1, 0, 1, 0], [4, 3, 2, 1], fraction=0.25)
    2.0
    """
    return compute(lift_score, **locals())


def _precision_at_fraction(scores: Ranking | ClassRankings, fraction: float) -> Batched:
    ranking = scores.binary(directed=True).near(fraction)
    found = np.where(ranking.positives, ranking.gain(fraction) * ranking.positives, 0)
    return np.minimum(found / (fraction * (ranking.positives + ranking.negatives)), 1)


@RANKING.metric(
    "precision_at_fraction",
    "Precision",
    _precision_at_fraction,
    range=(0, 1),
    needs="variety",
    unit="share",
)
def precision_at_fraction(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    fraction: float = 0.1,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the share of positives among the top-scored rows.

    ``precision = positives in the top fraction / rows in it``

    A cut inside a group of tied scores takes the group's positives in proportion.

    Returns
    -------
    float
        From 0 to 1; no skill scores the share of positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.precision_at_fraction([1, 0, 1, 0], [4, 3, 2, 1], fraction=0.5)
    0.5
    """
    return compute(precision_at_fraction, **locals())


def _recall_at_fpr(scores: Ranking | ClassRankings, fpr: float) -> Batched:
    ranking = scores.binary(directed=True)
    ranking.require_both_classes(stand_in=fpr)
    return np.where(ranking.negatives, ranking.true_positive_rate(fpr), np.nan)


@RANKING.metric(
    "recall_at_fpr", "Recall at FPR", _recall_at_fpr, range=(0, 1), needs="variety", unit="share"
)
def recall_at_fpr(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    fpr: float = 0.1,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the recall at a given false positive rate.

    ``recall = height of the ROC curve at fpr``

    A cut inside a group of tied scores takes the group's positives in proportion.

    Returns
    -------
    float
        From 0 to 1; no skill scores `fpr`. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.recall_at_fpr([1, 0, 1, 0], [4, 3, 2, 1], fpr=0.25)
    0.5
    """
    return compute(recall_at_fpr, **locals())


def _recall_at_precision(scores: Ranking | ClassRankings, precision: float) -> Batched:
    ranking = scores.binary(directed=True)
    ranking.require_positives()
    allowed = ranking.precisions() >= precision * (1 - 1e-12)
    return (ranking.steps.tp * allowed).max(axis=0) / ranking.positives


@RANKING.metric(
    "recall_at_precision",
    "Recall at precision",
    _recall_at_precision,
    range=(0, 1),
    no_skill=0,
    needs="variety",
    unit="share",
)
def recall_at_precision(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    precision: float = 0.9,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the highest recall of any threshold that reaches a given precision.

    ``max recall`` over the rules ``score >= threshold`` whose precision is at least `precision`.

    Returns
    -------
    float
        From 0, if no threshold reaches the precision, to 1. NaN if there are no positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.recall_at_precision([1, 0, 1, 0], [4, 3, 2, 1], precision=0.6)
    1.0
    """
    return compute(recall_at_precision, **locals())
