"""How two samples spread over the same bins."""

from dataclasses import dataclass
from numbers import Number
from typing import Any, Literal

import numpy as np

from sk_evalkit._statistics.sorting import (
    SortedScores,
    ends_of_runs,
    even_cuts,
    group_bounds,
    running_total,
    sorted_copy,
)
from sk_evalkit._typing import Array, Floats, PositiveScores
from sk_evalkit._validation.arrays import as_edges, as_weights, counted_rows
from sk_evalkit._validation.keys import as_keys
from sk_evalkit._validation.labels import show_classes
from sk_evalkit._validation.options import POSITIVE_SCORES, bin_count, share
from sk_evalkit._validation.targets import declares_categories, numbers_with_gaps

type Side = Literal["left", "right"]

_MANY_CATEGORIES = 1000


@dataclass(frozen=True)
class Sample:
    """A column as the user gave it, its weights, and the name that messages call it by."""

    values: Any
    sample_weight: Any
    name: str

    def weights(self, n_rows: int) -> Floats | None:
        """Check the weights."""
        return as_weights(self.sample_weight, n_rows, f"{self.name}_weight")


@dataclass(frozen=True)
class Shares:
    """The shares of a reference sample and of a current one in each bin."""

    shares: Floats
    """Of shape (2, bins). Missing values, if either sample has any, are the last bin."""
    cut_offs: Floats | None
    categories: list[Any] | None
    has_missing: bool
    empty_share: float
    closed: Side
    """The end at which a bin holds its cut-off."""

    @classmethod
    def read(
        cls,
        reference: Sample,
        current: Sample,
        n_bins: int,
        edges: Any,
        empty_share: float,
        positive_scores: PositiveScores,
    ) -> Shares:
        """Bin numbers by the reference or by `edges`, and take anything else as categories."""
        bin_count(2, "").check("n_bins", n_bins)
        share("", one=False).check("empty_share", empty_share)
        POSITIVE_SCORES.check("positive_scores", positive_scores)
        closed: Side = "right" if positive_scores == "low" and edges is not None else "left"
        samples = reference, current
        old, new = (
            None if declares_categories(one.values) else numbers_with_gaps(one.values, one.name)
            for one in samples
        )
        cut_offs = categories = None
        if old is not None and new is not None:
            cut_offs, weights = _weigh_numbers(samples, [old, new], n_bins, edges, closed)
        elif edges is None:
            categories, weights = _weigh_categories(samples)
        else:
            name = reference.name if old is None else current.name
            raise ValueError(f"edges cut numbers, but {name} holds categories.")
        has_missing = bool(weights[:, -1].any())
        shares = weights / weights.sum(axis=1, keepdims=True)
        kept = shares if has_missing else shares[:, :-1]
        return cls(kept, cut_offs, categories, has_missing, empty_share, closed)

    @property
    def is_blind(self) -> bool:
        """Whether the reference gave no bins to tell a shift by, as a constant does."""
        if self.cut_offs is None or len(self.cut_offs):
            return False
        return not (self.has_missing and self.shares[0, -1])

    def terms(self, shares: Floats | None = None) -> Floats:
        """Return each bin's term of the stability index, for these shares or others like them."""
        shares = self.shares if shares is None else shares
        old, new = np.where(shares, shares, self.empty_share)
        return np.asarray((new - old) * np.log(new / old))


def _weigh_numbers(
    samples: tuple[Sample, Sample], columns: list[Array], n_bins: int, edges: Any, closed: Side
) -> tuple[Floats, Floats]:
    """Return the cut-offs, and each sample's weight in each bin and among the missing values."""
    # A float32 copy of a score is the same score, so all is compared in the coarser precision.
    floats = [column.dtype for column in columns if column.dtype.kind == "f"]
    coarser = min([*floats, np.dtype(np.float64)], key=lambda dtype: dtype.itemsize)
    parts = [_sort(column, one, coarser) for column, one in zip(columns, samples, strict=True)]
    cut_offs = _cuts_between(*parts[0][:2], n_bins, coarser) if edges is None else as_edges(edges)
    rounded = _rounded(cut_offs, coarser)
    weights = [
        [*np.diff(below[[0, *scores.searchsorted(rounded, closed), -1]]), missing]
        for scores, below, missing in parts
    ]
    return cut_offs, np.array(weights, dtype=np.float64)


def _rounded(numbers: Array, dtype: Any) -> Array:
    with np.errstate(over="ignore"):
        # Half precision is widened again, because it sorts slowly.
        return numbers.astype(dtype, copy=False).astype(np.promote_types(dtype, "f4"), copy=False)


def _sort(column: Array, sample: Sample, dtype: Any) -> tuple[Array, Array, float]:
    """Return the numbers from low to high, the weight below each place, and that of the missing."""
    weights = sample.weights(len(column))
    rows, missing = counted_rows(weights), 0.0
    if not np.isfinite(column).all():
        if (is_infinite := np.isinf(column)).any():
            raise ValueError(
                f"{sample.name} contains infinity, first at row {is_infinite.argmax()}."
            )
        is_missing = np.isnan(column)
        missing = float(np.count_nonzero(is_missing) if weights is None else weights @ is_missing)
        rows = np.flatnonzero(~is_missing if weights is None else ~is_missing & (weights > 0))
    scores = _rounded(column[rows], dtype)
    if weights is None or not len(scores):
        return sorted_copy(scores), np.arange(len(scores) + 1.0), missing
    order = SortedScores(-column[rows].astype(np.float64, copy=False)).order
    return scores.take(order), running_total(weights[rows].take(order)), missing


def _cuts_between(scores: Array, weight_below: Array, n_bins: int, dtype: Any) -> Floats:
    """Cut halfway between values, so that a score that was rounded stays in its bin."""
    bounds = group_bounds(ends_of_runs(scores))
    places = bounds[even_cuts(weight_below[bounds], n_bins)]
    below, above = scores[places - 1].astype(np.float64), scores[places].astype(np.float64)
    halfway = below / 2 + above / 2
    # Neighbouring floats have nothing between them.
    return np.where(_rounded(halfway, dtype) > below, halfway, above)


def _weigh_categories(samples: tuple[Sample, Sample]) -> tuple[list[Any], Floats]:
    """Return the categories of both samples, and the weight of each and of the missing values."""
    totals, missing = [], []
    for sample in samples:
        keys = as_keys(sample.values, sample.name, missing="keep")
        if len(keys.levels) > 1:
            raise ValueError(f"{sample.name} must be one column, got {len(keys.levels)}.")
        if keys.n_keys > max(_MANY_CATEGORIES, len(keys) / 2):
            raise ValueError(
                f"{sample.name} has {keys.n_keys:,} distinct values in {len(keys):,} rows: these "
                "look like row ids or times, not categories."
            )
        weight = np.bincount(keys.codes, sample.weights(len(keys)))
        is_missing = np.asarray(keys.index.isna())
        is_kept = ~is_missing & (weight > 0)
        totals.append(dict(zip(keys.index[is_kept], weight[is_kept], strict=True)))
        missing.append(weight[is_missing].sum())

    old, new = totals
    if old and new and isinstance(next(iter(old)), Number) != isinstance(next(iter(new)), Number):
        first, second = (sample.name for sample in samples)
        raise ValueError(
            f"{first} holds {show_classes(list(old)[:3])} but {second} holds "
            f"{show_classes(list(new)[:3])}: convert both to numbers, or both to text."
        )
    categories = list(old | new)
    weights = [
        [*(total.get(category, 0) for category in categories), gaps]
        for total, gaps in zip(totals, missing, strict=True)
    ]
    return categories, np.array(weights, dtype=np.float64)
