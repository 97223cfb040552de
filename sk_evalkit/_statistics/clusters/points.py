"""Read X as rows of coordinates, dense or sparse, and do arithmetic that suits both."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._typing import Bools, Floats, Ints
from sk_evalkit._validation.arrays import as_floats, raise_not_finite

# A float64 matrix with one row per point: an ndarray or a CSR array.
type Points = Any

# |x|² + |y|² - 2xy keeps about nine digits while it is at least this share of |x|² + |y|².
# Smaller results are computed again from x - y.
CANCELLATION = 1e-7

# With up to this many features, a k-d tree finds neighbours faster than tiles of distances do.
NARROW = 10


def as_points(X: Any) -> Points:
    """Convert to a matrix of float64 numbers. One dimension is one feature."""
    if not issparse(X):
        points = as_floats(X, "X")
        points = points.reshape(len(points), -1)
    else:
        if 0 in X.shape:
            raise ValueError("X is empty.")
        points = csr_array(X.reshape(X.shape[0], -1), copy=True)
        points.data = as_floats(points.data, "X") if points.nnz else np.zeros(0)
        points.sum_duplicates()
    return points


def find_missing(points: Points, may_miss: Bools | None = None) -> Ints:
    """List the rows that hold NaN or infinity, and refuse any but those that `may_miss` marks."""
    if _is_finite(points):
        return np.empty(0, dtype=np.intp)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = points.sum(axis=1)
    is_missing = ~np.isfinite(sums) & (False if may_miss is None else may_miss)
    if not _is_finite(points[~is_missing]):
        raise_not_finite(X=np.where(is_missing, 0, sums))
    return np.flatnonzero(is_missing)


def _is_finite(points: Points) -> bool:
    # The margin leaves room for sums of squared distances.
    with np.errstate(over="ignore", invalid="ignore"):
        return sum_of_squares(points) < 1e290


def take(points: Points, rows: Ints | slice) -> Points:
    """Select rows. `ndarray.take` is several times faster than indexing on narrow ones."""
    if isinstance(points, np.ndarray) and points.flags.c_contiguous and not isinstance(rows, slice):
        return points.take(rows, axis=0)
    return points[rows]


def squared_norms(points: Points) -> Floats:
    """Return each row's squared length."""
    if isinstance(points, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", points, points))
    return np.asarray(points.power(2).sum(axis=1))


def sum_of_squares(points: Points, weights: Floats | None = None) -> float:
    """Return the weighted sum of the rows' squared lengths."""
    if weights is not None:
        return float(dot(weights, squared_norms(points)))
    values = (points if isinstance(points, np.ndarray) else points.data).ravel(order="K")
    return float(dot(values, values))


def row_width(points: Points) -> int:
    """Return the numbers per row by which to size blocks. Sparse calls need larger ones."""
    if isinstance(points, np.ndarray):
        return int(points.shape[1])
    return 1 + int(np.diff(points.indptr).max()) // 32


def squared_gaps(left: Points, rows: Ints, right: Points, others: Ints) -> Floats:
    """Return |left[rows] - right[others]|², pair by pair, with no loss of digits."""
    result = np.empty(len(rows))
    for block in blocks(len(rows), max(row_width(left), row_width(right))):
        result[block] = squared_norms(take(left, rows[block]) - take(right, others[block]))
    return result


def middle(points: Floats) -> Floats:
    """Return a point amid dense rows that no outlier can pull away: a sample's median."""
    sample = np.sort(points[:: 1 + len(points) // 32], axis=0)
    return np.asarray(sample[len(sample) // 2])


def sample_of(points: Floats, rows: Ints) -> Floats:
    """Return a few hundred of some dense rows, evenly spaced."""
    return points[rows[:: 1 + len(rows) // 256]]


def halve(points: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """Split dense rows at the median of their widest feature, keeping their order."""
    values = points[rows, np.ptp(sample_of(points, rows), axis=0).argmax()]
    low = np.zeros(len(rows), dtype=bool)
    low[values.argpartition(len(rows) // 2)[: len(rows) // 2]] = True
    return rows[low], rows[~low]


def distinct_rows(points: Points) -> tuple[Ints, Ints]:
    """List one of each set of equal rows, in an order that the values alone decide.

    Also returns each row's place in that list.
    """
    # Rows are sorted along a line on which distinct ones all but never meet. BLAS is avoided,
    # since it may round equal rows differently.
    line = np.random.RandomState(0).uniform(1, 2, points.shape[1])
    if issparse(points):
        order = (points @ line).argsort()
    else:
        offsets = np.subtract(points, points.min(axis=0), order="C")
        order = np.multiply(offsets, line, out=offsets).sum(axis=1).argsort()
    is_new = np.r_[True, squared_gaps(points, order[1:], points, order[:-1]) > 0]
    places = np.empty(len(order), dtype=np.intp)
    places[order] = is_new.cumsum() - 1
    return order[is_new], places
