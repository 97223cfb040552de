"""How many rows it takes to find a share of the positives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._typing import Label
from sk_evalkit._validation.options import share
from sk_evalkit.decisions.curves import rank, share_of


@dataclass(frozen=True)
class Reach:
    """The rows needed to capture a share of the positives.

    Attributes
    ----------
    fraction, count : float
        The share and number of rows expected to be needed, if tied rows are taken at random.
    threshold : float
        The highest threshold for which ``score >= threshold`` is sure to be enough.
    threshold_fraction, threshold_count, threshold_gain : float
        The share and number of rows that this threshold selects, and its share of the positives.
    """

    fraction: float
    count: float
    threshold: float
    threshold_fraction: float
    threshold_count: float
    threshold_gain: float


def reach(
    y_true: ArrayLike,
    y_score: ArrayLike,
    gain: float = 0.8,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> Reach:
    """Find how far down the scores one must go to capture a share of the positives.

    This is the smallest `fraction` at which `gain_score` equals `gain`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    gain : float in (0, 1], default=0.8
        The share of the positives to capture.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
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
    cuts = rank(y_true, y_score, sample_weight, pos_label).cuts
    gains = share_of(cuts.tp, "positives")
    if np.isnan(gains[-1]):
        return Reach(*[np.nan] * 6)
    end = int(gains.searchsorted(gain * (1 - 1e-12)))
    group = slice(end - 1, end + 1)
    rows, total = cuts.tp[group] + cuts.fp[group], cuts.tp[-1] + cuts.fp[-1]
    count = np.interp(gain, gains[group], rows)
    values = count / total, count, cuts.thresholds[end], rows[1] / total, rows[1], gains[end]
    return Reach(*map(float, values))
