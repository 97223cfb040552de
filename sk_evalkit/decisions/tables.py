"""The gains table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.ranked_rows import Cuts
from sk_evalkit._statistics.sorting import SortedScores, even_cuts, group_bounds, running_total
from sk_evalkit._typing import Floats, Label, PositiveScores
from sk_evalkit._undefined import warn_undefined
from sk_evalkit._validation.arrays import (
    as_column,
    as_weights,
    check_lengths,
    keep_counted,
)
from sk_evalkit._validation.options import bin_count, choice
from sk_evalkit._validation.scales import Scale, as_scores
from sk_evalkit._validation.targets import holds_amounts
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
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """Tabulate what each band of scores holds, starting where the positives or amounts are.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels, or amounts: numbers with fractions or over two distinct values. With
        exposure as `sample_weight`, amounts are per unit of exposure.
    y_score : array-like of shape (n_samples,)
        Scores or ordered grades.
    n_bins : int, default=10
        The number of bins.
    ties : {"split", "keep"}, default="split"
        "split" gives exactly `n_bins` bins of equal weight, sharing out a group of tied scores in
        proportion. "keep" moves each cut to the nearest gap between scores, so that it can be
        deployed; bins are then unequal, and may be fewer.
    edges : array-like, default=None
        Cut-offs to use in place of `n_bins` and `ties`, such as an earlier table's `cut_off`.
        They are compared in the scores' own precision, as NumPy compares a number with them.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    positive_scores : {"high", "low"}, default="high"
        Which end of the scores is the positive class's. With "low", as for a scorecard's points,
        the table starts at the lowest scores and a cut-off reads ``score <= cut_off``.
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

        For amounts, their total `amount` takes the place of `positives`, and there is no `ks`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> table = ek.gains_table([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], n_bins=2)
    >>> table[["count", "positives", "gain", "lift"]]
         count  positives  gain  lift
    bin
    1      2.0        1.5  0.75   1.5
    2      2.0        0.5  1.00   1.0
    >>> ek.gains_table([70, 20, 10, 0], [4, 3, 2, 1], n_bins=2)["gain"].tolist()
    [0.9, 1.0]
    """
    import pandas as pd

    bin_count(1, "").check("n_bins", n_bins)
    choice(("split", "keep"), "").check("ties", ties)
    are_amounts = pos_label is None and holds_amounts(y_true, sample_weight)
    if are_amounts:
        sums = _RunningSums.of_amounts(y_true, y_score, sample_weight, positive_scores)
    else:
        ranking = rank(y_true, y_score, sample_weight, pos_label, positive_scores)
        if edges is None:
            ranking = ranking.near(np.arange(n_bins) / n_bins)
        sums = _RunningSums.of_classes(ranking.cuts, ranking.scale)
    selected, last = sums.weight, len(sums.weight) - 1

    deployable: dict[str, Any] = {}
    if edges is None and ties == "split":
        rows = selected[-1] * np.arange(n_bins + 1) / n_bins
        found, *negatives = (np.interp(rows, selected, total) for total in sums.totals)
        # The margin keeps rounding from pulling a neighbouring score into the bin's range.
        firsts = selected.searchsorted(rows[:-1] * (1 + 1e-12), side="right")
        lasts = selected.searchsorted(rows[1:] * (1 - 1e-12))
    else:
        if edges is None:
            cut_offs = sums.scores[even_cuts(selected, n_bins)]
            shown = sums.scale.in_user_units(cut_offs)
        else:
            cut_offs, shown = _read_edges(edges, sums.scale)
        ends = np.array([0, *(last - sums.scores[::-1].searchsorted(cut_offs)), last])
        rows, (found, *negatives) = selected[ends], (total[ends] for total in sums.totals)
        firsts, lasts = np.minimum(ends[:-1] + 1, last), ends[1:]
        deployable["cut_off"] = np.append(shown, sums.scale.in_user_units([-np.inf]))

    count, fraction = np.diff(rows), rows / rows[-1]
    gain = _share_of_amount(found) if are_amounts else share_of(found, "positives")
    lowest, highest = (lasts, firsts) if positive_scores == "high" else (firsts, lasts)
    with np.errstate(invalid="ignore"):  # given edges can leave a bin empty
        columns = {
            "min_score": sums.scale.in_user_units(np.where(count, sums.scores[lowest], np.nan)),
            "max_score": sums.scale.in_user_units(np.where(count, sums.scores[highest], np.nan)),
            "count": count,
            "amount" if are_amounts else "positives": np.diff(found),
            "rate": np.diff(found) / count,
            "bin_lift": np.diff(gain) / np.diff(fraction),
            "fraction": fraction[1:],
            "gain": gain[1:],
            "lift": gain[1:] / fraction[1:],
        }
    if negatives:
        columns["ks"] = np.abs(gain - share_of(negatives[0], "negatives"))[1:]
    return pd.DataFrame(columns | deployable, index=pd.RangeIndex(1, len(rows), name="bin"))


@dataclass(frozen=True)
class _RunningSums:
    """What lies at or above each distinct score, after an infinity that selects nobody."""

    scores: Floats
    scale: Scale
    weight: Floats
    totals: list[Floats]
    """The positives and the negatives, or just the amount."""

    @classmethod
    def of_classes(cls, cuts: Cuts, scale: Scale) -> _RunningSums:
        return cls(cuts.thresholds, scale, cuts.tp + cuts.fp, [cuts.tp, cuts.fp])

    @classmethod
    def of_amounts(
        cls, y_true: Any, y_score: Any, sample_weight: Any, positive_scores: PositiveScores
    ) -> _RunningSums:
        given = as_scores(y_score, "y_score", positive_scores)
        amounts, scores = as_column(y_true, "y_true"), as_column(given.values, "y_score")
        check_lengths(y_true=amounts, y_score=scores)
        weights = as_weights(sample_weight, len(amounts))
        amounts, scores, weights = keep_counted(weights, y_true=amounts, y_score=scores)
        rows = SortedScores(scores)
        bounds = group_bounds(rows.is_last)
        thresholds = np.append(np.inf, rows.scores_at(bounds[1:] - 1))
        if weights is None:
            weight = bounds.astype(np.float64)
        else:
            weight, amounts = running_total(weights.take(rows.order))[bounds], amounts * weights
        amount = running_total(amounts.take(rows.order))[bounds]
        return cls(thresholds, given.scale, weight, [amount])


def _read_edges(edges: Any, scale: Scale) -> tuple[Floats, Any]:
    """Return the cut-offs in our units and in the user's, starting at the positive end."""
    given = np.asarray(edges, dtype=object)
    if given.ndim != 1 or not len(given):
        raise ValueError(f"edges must be a list of one or more cut-offs, got {edges!r:.60}.")
    # The outer bins are open, so infinities go.
    distinct = [edge for edge in dict.fromkeys(given.tolist()) if edge not in (-np.inf, np.inf)]
    if not distinct:
        return np.empty(0), np.empty(0)
    ours = scale.from_user_units(distinct, "edges")
    shown = np.array(distinct, dtype=np.float64 if scale.levels is None else object)
    # Edges that the scores' precision cannot tell apart still come in their own order.
    order = np.argsort(-ours if scale.is_graded else shown)
    if not scale.is_graded and scale.positive_scores == "high":
        order = order[::-1]
    return ours[order], shown[order]


def _share_of_amount(running: Floats) -> Floats:
    if running[-1] > 0:
        return np.asarray(running / running[-1])
    warn_undefined("The share of the amount", "the total of y_true is not above 0", stacklevel=3)
    return np.full(len(running), np.nan)
