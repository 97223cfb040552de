"""The numbers behind the gain, lift and KS charts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Array, Floats, Label, PositiveScores
from sk_evalkit._undefined import warn_undefined


class GainCurve(NamedTuple):
    """The share of rows and the share of positives that each threshold selects."""

    fraction: Floats
    gain: Floats
    thresholds: Array


class LiftCurve(NamedTuple):
    """The share of rows that each threshold selects, and their lift."""

    fraction: Floats
    lift: Floats
    thresholds: Array


class KSCurve(NamedTuple):
    """The share of rows, of positives and of negatives that each threshold selects."""

    fraction: Floats
    tpr: Floats
    fpr: Floats
    thresholds: Array


def rank(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Label | None,
    positive_scores: PositiveScores = "high",
    *,
    directed: bool = True,
) -> Ranking:
    """Validate and rank a binary problem. A `directed` result must know its positive class."""
    ranking = Ranking.read(y_true, y_score, sample_weight, pos_label, None, positive_scores)
    return ranking.binary(directed=directed)


def ranking_of(predictions: Predictions) -> Ranking:
    """Return the ranking of a binary problem, which it shares with the metrics."""
    ranking: Ranking = lookup("gini").statistic_of(predictions).binary()
    return ranking


def share_of(running: Floats, kind: str) -> Floats:
    """Divide a running weight by its total. With no such rows, warn and give NaN."""
    if running[-1]:
        shares: Floats = running / running[-1]
        return shares
    warn_undefined(f"The share of {kind}", "y_true has none", stacklevel=3)
    return np.full(len(running), np.nan)


def fractions_of(ranking: Ranking) -> Floats:
    """Return the share of all rows that each cut selects."""
    return share_of(ranking.cuts.tp + ranking.cuts.fp, "rows")


def thresholds_of(ranking: Ranking) -> Array:
    """Return the threshold of each cut, in the user's units."""
    return ranking.in_user_units(ranking.cuts.thresholds)


def gain_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> GainCurve:
    """Compute the cumulative gain at every distinct score.

    ``gain = selected positives / all positives``. The curve is straight between its points.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, or ordered categorical grades.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    positive_scores : {"high", "low"}, default="high"
        Which end of the scores is the positive class's. With "low", as for a scorecard's points, a
        threshold reads ``score <= threshold``.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights.

    Returns
    -------
    fraction, gain : ndarray
        The shares of rows and of positives selected, each rising from 0 to 1.
    thresholds : ndarray
        The distinct scores from the positive end, after an infinity that selects nobody.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> fraction, gain, thresholds = ek.gain_curve([1, 0, 1, 0], [4, 3, 3, 1])
    >>> fraction.tolist(), gain.tolist()
    ([0.0, 0.25, 0.75, 1.0], [0.0, 0.5, 1.0, 1.0])
    """
    ranking = rank(y_true, y_score, sample_weight, pos_label, positive_scores)
    gain = share_of(ranking.cuts.tp, "positives")
    return GainCurve(fractions_of(ranking), gain, thresholds_of(ranking))


def lift_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> LiftCurve:
    """Compute the cumulative lift at every distinct score.

    ``lift = gain / fraction``. Between two points it is the gain, not the lift, that is straight.

    Parameters
    ----------
    y_true, y_score, pos_label, positive_scores, sample_weight
        As for `gain_curve`.

    Returns
    -------
    fraction : ndarray
        The share of rows selected, above 0 and rising to 1.
    lift : ndarray
        From 0 up, and 1 at the last point.
    thresholds : ndarray
        The distinct scores from the positive end.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.lift_curve([1, 0, 0, 1], [4, 3, 1, 1]).lift.tolist()
    [2.0, 1.0, 1.0]
    """
    curve = gain_curve(
        y_true,
        y_score,
        pos_label=pos_label,
        positive_scores=positive_scores,
        sample_weight=sample_weight,
    )
    fraction, gain, thresholds = (values[1:] for values in curve)
    return LiftCurve(fraction, gain / fraction, thresholds)


def ks_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> KSCurve:
    """Compute the share of each class that is selected at every distinct score.

    ``KS = max |tpr - fpr|``

    Parameters
    ----------
    y_true, y_score, positive_scores, sample_weight
        As for `gain_curve`.
    pos_label : int, bool or str, default=None
        The class that the scores belong to. By default, the greater label.

    Returns
    -------
    fraction, tpr, fpr : ndarray
        The shares of rows, of positives and of negatives selected, each rising from 0 to 1.
    thresholds : ndarray
        The distinct scores from the positive end, after an infinity that selects nobody.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> curve = ek.ks_curve([1, 0, 1, 0], [4, 3, 2, 1])
    >>> (curve.tpr - curve.fpr).tolist()
    [0.0, 0.5, 0.0, 0.5, 0.0]
    """
    ranking = rank(y_true, y_score, sample_weight, pos_label, positive_scores, directed=False)
    tpr, fpr = share_of(ranking.cuts.tp, "positives"), share_of(ranking.cuts.fp, "negatives")
    return KSCurve(fractions_of(ranking), tpr, fpr, thresholds_of(ranking))
