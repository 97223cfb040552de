"""Whether the distribution of a score has moved."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.sorting import SortedScores, ends_of_runs, even_cuts, running_total
from sk_evalkit._typing import Floats
from sk_evalkit._undefined import warn_undefined
from sk_evalkit._validation.arrays import as_column, as_edges, as_weights, keep_counted
from sk_evalkit._validation.options import bin_count, share


def population_stability_index(
    expected: ArrayLike,
    actual: ArrayLike,
    *,
    n_bins: int = 10,
    edges: ArrayLike | None = None,
    expected_weight: ArrayLike | None = None,
    actual_weight: ArrayLike | None = None,
    empty_share: float = 1e-4,
) -> float:
    """Compute how far a sample of scores has drifted from a reference sample.

    ``PSI = sum over bins of (a - e) ln(a / e)``, where e and a are the two samples' shares.

    Parameters
    ----------
    expected, actual : array-like of shape (n_expected,) and (n_actual,)
        The reference scores, and the new ones.
    n_bins : int, default=10
        The number of bins, as equal in `expected` as its ties allow.
    edges : array-like, default=None
        Cut-offs to use instead. A score equal to one belongs to the bin above it.
    expected_weight, actual_weight : array-like, default=None
        Non-negative weights of the rows.
    empty_share : float, default=1e-4
        The share given to an empty bin, whose logarithm would be infinite.

    Returns
    -------
    float
        From 0 up. By custom, below 0.1 is stable and above 0.25 a large shift. NaN if
        `expected` is constant and no `edges` are given.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.population_stability_index([1, 2, 3, 4], [1, 3, 3, 4], n_bins=2)
    0.274...
    """
    bin_count(2, "").check("n_bins", n_bins)
    share("", one=False).check("empty_share", empty_share)
    samples = _sort(expected, expected_weight, "expected"), _sort(actual, actual_weight, "actual")
    if edges is None:
        scores, weight_below = samples[0]
        starts = np.flatnonzero(np.append(True, ends_of_runs(scores)))
        cut_offs = scores[starts[even_cuts(weight_below[starts], n_bins)]]
    else:
        cut_offs = as_edges(edges)
    if not len(cut_offs):
        warn_undefined("The stability index", "expected is constant: pass edges", stacklevel=2)
        return np.nan
    shares = np.array(
        [
            np.diff(below[scores.searchsorted([-np.inf, *cut_offs, np.inf])]) / below[-1]
            for scores, below in samples
        ]
    )
    old, new = np.where(shares, shares, empty_share)
    return float(((new - old) * np.log(new / old)).sum())


def _sort(values: Any, sample_weight: Any, name: str) -> tuple[Floats, Floats]:
    """Return the scores from low to high, and the weight below each place."""
    scores = as_column(values, name)
    weights = as_weights(sample_weight, len(scores), f"{name}_weight")
    scores, weights = keep_counted(weights, **{name: scores})
    if weights is None:
        return np.sort(scores), np.arange(len(scores) + 1.0)
    order = SortedScores(-scores).order
    return scores.take(order), running_total(weights.take(order))
