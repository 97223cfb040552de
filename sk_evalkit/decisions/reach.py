"""How many rows it takes to find a share of the positives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._typing import Label, PositiveScores
from sk_evalkit._validation.options import share
from sk_evalkit.decisions.curves import rank, share_of


@dataclass(frozen=True)
class Reach:
    """The rows needed to capture a share of the positives.

    Attributes
    ----------
    fraction, count : float
        The share and number of rows expected to be needed, if tied rows are taken at random.
    threshold : float or grade
        The strictest threshold that is sure to select enough.
    threshold_fraction, threshold_count, threshold_gain : float
        The share and number of rows that this threshold selects, and its share of the positives.
    """

    fraction: float
    count: float
    threshold: Any
    threshold_fraction: float
    threshold_count: float
    threshold_gain: float


def reach(
    y_true: ArrayLike,
    y_score: ArrayLike,
    gain: float = 0.8,
    *,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> Reach:
    """Find how far down the scores one must go to capture a share of the positives.

    This is the smallest `fraction` at which `gain_score` equals `gain`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, or ordered categorical grades.
    gain : float in (0, 1], default=0.8
        The share of the positives to capture.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    positive_scores : {"high", "low"}, default="high"
        Which end of the scores is the positive class's. With "low", as for a scorecard's points, a
        threshold reads ``score <= threshold``.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. Counts are then sums of weights.

    Returns
    -------
    Reach
        Shares from 0 to 1, counts and the threshold. All are NaN if there are no positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> result = ek.reach([1, 1, 0, 0], [9, 5, 5, 1], gain=0.75)
    >>> result.count, result.threshold, result.threshold_count
    (2.0, 5.0, 3.0)
    """
    share("").check("gain", gain)
    ranking = rank(y_true, y_score, sample_weight, pos_label, positive_scores)
    cuts = ranking.cuts
    gains = share_of(cuts.tp, "positives")
    if np.isnan(gains[-1]):
        return Reach(*[np.nan] * 6)
    end = int(gains.searchsorted(gain * (1 - 1e-12)))
    group = slice(end - 1, end + 1)
    rows, total = cuts.tp[group] + cuts.fp[group], cuts.tp[-1] + cuts.fp[-1]
    count = np.interp(gain, gains[group], rows)
    return Reach(
        fraction=float(count / total),
        count=float(count),
        threshold=ranking.in_user_units(cuts.thresholds_at([end])).item(),
        threshold_fraction=float(rows[1] / total),
        threshold_count=float(rows[1]),
        threshold_gain=float(gains[end]),
    )
