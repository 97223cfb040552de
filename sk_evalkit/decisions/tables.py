"""The gains table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.sorting import even_cuts
from sk_evalkit._typing import Label
from sk_evalkit._validation.arrays import as_edges
from sk_evalkit._validation.options import bin_count, choice
from sk_evalkit.decisions.curves import rank, share_of

if TYPE_CHECKING:
    import pandas as pd


def gains_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    n_bins: int = 10,
    *,
    ties: Literal["split", "keep"] = "split",
    edges: ArrayLike | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """Tabulate what each band of scores holds, from the highest scores down.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    n_bins : int, default=10
        The number of bins.
    ties : {"split", "keep"}, default="split"
        "split" gives exactly `n_bins` bins of equal weight, sharing out a group of tied scores in
        proportion. "keep" moves each cut to the nearest gap between scores, so that it can be
        deployed; bins are then unequal, and may be fewer.
    edges : array-like, default=None
        Cut-offs to use in place of `n_bins` and `ties`, such as an earlier table's `cut_off`.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights.

    Returns
    -------
    DataFrame
        One row per bin, numbered from 1.

        - `min_score`, `max_score`: the scores that occur in the bin.
        - `count`, `positives`, and ``rate = positives / count``.
        - ``bin_lift = rate / overall rate``.
        - `fraction`, `gain`: the share of all rows and of all positives down to this bin.
        - ``lift = gain / fraction`` and ``ks = |gain - share of all negatives|``.
        - `cut_off`, unless ties are split: ``score >= cut_off`` selects the bins down to this one.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> table = ek.gains_table([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], n_bins=2)
    >>> table[["count", "positives", "gain", "lift"]]
         count  positives  gain  lift
    bin
    1      2.0        1.5  0.75   1.5
    2      2.0        0.5  1.00   1.0
    """
    import pandas as pd

    bin_count(1, "").check("n_bins", n_bins)
    choice(("split", "keep"), "").check("ties", ties)
    ranking = rank(y_true, y_score, sample_weight, pos_label)
    cuts = (ranking.near(np.arange(n_bins) / n_bins) if edges is None else ranking).cuts
    selected, last = cuts.tp + cuts.fp, len(cuts.thresholds) - 1

    deployable: dict[str, Any] = {}
    if edges is None and ties == "split":
        rows = selected[-1] * np.arange(n_bins + 1) / n_bins
        tp, fp = np.interp(rows, selected, cuts.tp), np.interp(rows, selected, cuts.fp)
        # The margin keeps rounding from pulling a neighbouring score into the bin's range.
        highest = selected.searchsorted(rows[:-1] * (1 + 1e-12), side="right")
        lowest = selected.searchsorted(rows[1:] * (1 - 1e-12))
    else:
        if edges is None:
            cut_offs = cuts.thresholds[even_cuts(selected, n_bins)]
        else:
            cut_offs = as_edges(edges)[::-1]
        ends = np.array([0, *(last - cuts.thresholds[::-1].searchsorted(cut_offs)), last])
        rows, tp, fp = selected[ends], cuts.tp[ends], cuts.fp[ends]
        highest, lowest = np.minimum(ends[:-1] + 1, last), ends[1:]
        deployable["cut_off"] = np.append(cut_offs, -np.inf)

    count, positives = np.diff(rows), np.diff(tp)
    fraction, gain = share_of(rows, "rows"), share_of(tp, "positives")
    with np.errstate(invalid="ignore"):  # given edges can leave a bin empty
        columns = {
            "min_score": np.where(count, cuts.thresholds[lowest], np.nan),
            "max_score": np.where(count, cuts.thresholds[highest], np.nan),
            "count": count,
            "positives": positives,
            "rate": positives / count,
            "bin_lift": np.diff(gain) / np.diff(fraction),
            "fraction": fraction[1:],
            "gain": gain[1:],
            "lift": gain[1:] / fraction[1:],
            "ks": np.abs(gain - share_of(fp, "negatives"))[1:],
        }
    return pd.DataFrame(columns | deployable, index=pd.RangeIndex(1, len(rows), name="bin"))
