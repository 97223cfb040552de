"""Whether the distribution of a score has moved."""

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.shares import Sample, Shares
from sk_evalkit._typing import PositiveScores
from sk_evalkit._undefined import warn_undefined


def population_stability_index(
    expected: ArrayLike,
    actual: ArrayLike,
    *,
    n_bins: int = 10,
    edges: ArrayLike | None = None,
    positive_scores: PositiveScores = "high",
    expected_weight: ArrayLike | None = None,
    actual_weight: ArrayLike | None = None,
    empty_share: float = 1e-4,
) -> float:
    """Compute how far a sample of scores or categories has drifted from a reference sample.

    ``PSI = sum over bins of (a - e) ln(a / e)``, where e and a are the two samples' shares.
    `stability_table` gives the bins, and the index that noise alone would reach.

    Parameters
    ----------
    expected, actual : array-like of shape (n_expected,) and (n_actual,)
        The reference sample, and the new one. Numbers are binned. Of text, booleans and categorical
        columns, each value is a bin. Missing values form a bin of their own.
    n_bins : int, default=10
        The number of bins, as equal in `expected` as its ties allow. Cuts lie halfway between
        two values.
    edges : array-like, default=None
        Cut-offs to use instead. A score equal to one belongs to the bin above it.
    positive_scores : {"high", "low"}, default="high"
        With "low", as for a scorecard's points, a score equal to an edge belongs to the bin below.
    expected_weight, actual_weight : array-like, default=None
        Non-negative weights of the rows.
    empty_share : float, default=1e-4
        The share given to an empty bin, whose logarithm would be infinite.

    Returns
    -------
    float
        From 0 up. By custom, below 0.1 is stable and above 0.25 a large shift. NaN if
        `expected` is a constant number and no `edges` are given.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.population_stability_index([1, 2, 3, 4], [1, 3, 3, 4], n_bins=2)
    0.274...
    """
    reference = Sample(expected, expected_weight, "expected")
    current = Sample(actual, actual_weight, "actual")
    shares = Shares.read(reference, current, n_bins, edges, empty_share, positive_scores)
    if shares.is_blind:
        warn_undefined("The stability index", "expected is constant: pass edges", stacklevel=2)
        return np.nan
    return float(shares.terms().sum())
