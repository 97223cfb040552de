"""Read X as rows of coordinates, dense or sparse, or as a matrix of distances."""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse

from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.arrays import as_array, as_floats, raise_not_finite

# A float64 matrix with one row per point: an ndarray or a CSR array.
Points: TypeAlias = Any

# |x|² + |y|² - 2xy keeps about nine digits while it is at least this share of |x|² + |y|².
# Smaller results are computed again from x - y.
CANCELLATION = 1e-7


def as_points(X: Any) -> Points:
    """Convert to a matrix of finite float64 numbers. One dimension is one feature."""
    if not issparse(X):
        points = as_floats(X, "X")
        points = values = points.reshape(len(points), -1)
    else:
        if 0 in X.shape:
            raise ValueError("X is empty.")
        points = csr_array(X.reshape(X.shape[0], -1), copy=True)
        points.data = as_floats(points.data, "X") if points.nnz else np.zeros(0)
        points.sum_duplicates()
        values = points.data[:, None]
    # The margin leaves room for sums of squared distances.
    if not np.einsum("ij,ij->", values, values) < 1e290:
        raise_not_finite(X=points.sum(axis=1) if issparse(points) else points)
    return points


def as_distance_matrix(X: Any) -> Array:
    """Check a square matrix of distances, without copying it."""
    prefix = "With metric='precomputed', X must"
    if issparse(X):
        raise ValueError(f"{prefix} be dense: a sparse matrix leaves distances out.")
    matrix = as_array(X, "X")
    matrix = matrix if matrix.dtype.kind in "iuf" else as_floats(matrix, "X")
    matrix = matrix.reshape(len(matrix), -1)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{prefix} be a square matrix of distances, got shape {matrix.shape}.")
    low, high = float(matrix.min()), float(matrix.max())
    if not -np.inf < low <= high < np.inf:
        raise_not_finite(X=matrix)
    if low < 0:
        raise ValueError(f"{prefix} hold distances, but it contains {low:g}.")
    rounding = 1e-5 * high
    if matrix.diagonal().max() > rounding:
        raise ValueError(f"{prefix} be zero on its diagonal: it holds distances, not similarities.")
    for rows in blocks(len(matrix), width=256):
        for columns in blocks(min(rows.stop, len(matrix)), width=256):
            gaps = np.subtract(matrix[rows, columns], matrix[columns, rows].T, dtype=np.float64)
            if max(gaps.max(), -gaps.min()) > rounding:
                raise ValueError(f"{prefix} be symmetric.")
    return matrix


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
