"""The stability index bin by bin, beside what noise alone would make of it."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._statistics.shares import Sample, Shares
from sk_evalkit._typing import Floats, PositiveScores
from sk_evalkit._undefined import warn_undefined
from sk_evalkit.inference.design import WeightKind, settle_weight_kind
from sk_evalkit.inference.resampling import Resampling

if TYPE_CHECKING:
    import pandas as pd

# With fewer rows than this to expect in a bin, the index is no longer a chi-squared variable.
_ROWS_FOR_CHI_SQUARED = 20
_N_DEALS = 2000


def stability_table(
    reference: ArrayLike,
    current: ArrayLike,
    *,
    n_bins: int = 10,
    edges: ArrayLike | None = None,
    positive_scores: PositiveScores = "high",
    confidence: float = 0.95,
    reference_weight: ArrayLike | None = None,
    current_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    empty_share: float = 1e-4,
) -> pd.DataFrame:
    """Tabulate where a score or a feature has drifted from a reference sample.

    Each bin adds ``(current - reference) ln(current / reference)`` to the population stability
    index.

    Parameters
    ----------
    reference, current : array-like of shape (n_reference,) and (n_current,)
        The two samples. Numbers are binned. Of text, booleans and categorical columns, each value
        is a bin. Missing values form a bin of their own.
    n_bins : int, default=10
        The number of bins, as equal in `reference` as its ties allow. Cuts lie halfway between
        two values.
    edges : array-like, default=None
        Cut-offs to use instead. A score equal to one belongs to the bin above it.
    positive_scores : {"high", "low"}, default="high"
        With "low", as for a scorecard's points, a score equal to an edge belongs to the bin below.
    confidence : float, default=0.95
        The level of `noise_psi`.
    reference_weight, current_weight : array-like, default=None
        Non-negative weights of the rows.
    weight_kind : {"counts", "sampling"}, default=None
        Whether a row stands for that many cases, or is one case. Whole weights other than 0 and 1
        need it.
    empty_share : float, default=1e-4
        The share given to an empty bin, whose logarithm would be infinite.

    Returns
    -------
    DataFrame
        One row per interval or category, and a last one, NaN, for any missing values.

        - `reference`, `current`: the two samples' shares.
        - `psi`: the bin's term, from 0 up. The column sums to `population_stability_index`.
        - `noise_psi`, the same in every row: two samples of these sizes from one population
          keep that sum at or below it with the chance `confidence`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.stability_table(["own"] * 300 + ["rent"] * 100, ["own", "rent"] * 200).round(3)
          reference  current    psi  noise_psi
    bin
    own        0.75      0.5  0.101      0.019
    rent       0.25      0.5  0.173      0.019
    """
    import pandas as pd

    Resampling(confidence)  # checks the level
    samples = (
        Sample(reference, reference_weight, "reference"),
        Sample(current, current_weight, "current"),
    )
    shares = Shares.read(*samples, n_bins, edges, empty_share, positive_scores)
    sizes = np.array([_effective_size(sample, weight_kind) for sample in samples])
    terms, noise = shares.terms(), _noise(shares, sizes, confidence)
    if shares.is_blind:
        warn_undefined("The stability index", "reference is constant: pass edges", stacklevel=2)
        terms, noise = terms * np.nan, np.nan

    names: list[Any]
    if shares.cut_offs is None:
        names = list(shares.categories or [])
    else:
        ends = pairwise([-np.inf, *shares.cut_offs.tolist(), np.inf])
        names = [pd.Interval(low, high, closed=shares.closed) for low, high in ends]
    if shares.has_missing:
        names.append(np.nan)
    old, new = shares.shares
    return pd.DataFrame(
        {"reference": old, "current": new, "psi": terms, "noise_psi": noise},
        index=pd.Index(names, name="bin", tupleize_cols=False),
    )


def _effective_size(sample: Sample, weight_kind: WeightKind) -> float:
    """Return the number of unweighted rows that would tell as much."""
    weights = sample.weights(len(sample.values))
    kind = settle_weight_kind(weights, weight_kind)
    if weights is None:
        return len(sample.values)
    return float(weights.sum() if kind == "counts" else weights.sum() ** 2 / dot(weights, weights))


def _noise(shares: Shares, sizes: Floats, confidence: float) -> float:
    """Return a quantile of the index between two samples of one population."""
    counts = sizes @ shares.shares
    counts = counts[counts > 0]
    if len(counts) < 2:
        return 0.0
    if counts.min() * sizes.min() / sizes.sum() >= _ROWS_FOR_CHI_SQUARED:
        return float(special.chdtri(len(counts) - 1, 1 - confidence) * (1 / sizes).sum())

    # Deal each bin's rows out to the samples again. The fixed seed makes the result repeatable.
    rng, whole = np.random.default_rng(0), np.rint(counts).clip(1, 2**53).astype(np.int64)
    indices = []
    for deals in blocks(_N_DEALS, len(whole)):
        shape = len(range(_N_DEALS)[deals]), len(whole)
        current = rng.binomial(whole, sizes[1] / sizes.sum(), shape)
        dealt = np.array([whole - current, current])
        indices.append(shares.terms(dealt / dealt.sum(-1, keepdims=True).clip(1)).sum(axis=-1))
    return float(np.quantile(np.concatenate(indices), confidence, method="higher"))
