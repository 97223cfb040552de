"""Read X as a square matrix of distances."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from sk_evalkit._statistics.clusters.distances import Rows, Space, Tabulated
from sk_evalkit._statistics.clusters.layout import cut
from sk_evalkit._statistics.threads import threaded_map
from sk_evalkit._typing import Array, Bools, Floats, Ints
from sk_evalkit._validation.arrays import as_array, as_floats, raise_not_finite

_MUST = "With metric='precomputed', X must"


def as_distance_matrix(X: Any) -> Array:
    """Convert to a square matrix. A contiguous one of any numeric type is not copied."""
    if issparse(X):
        _check_complete(csr_array(X, copy=True))
        X = X.toarray()  # which takes less memory than a sparse matrix of all distances
    matrix = as_array(X, "X")
    matrix = matrix if matrix.dtype.kind in "iuf" else as_floats(matrix, "X")
    matrix = matrix.reshape(len(matrix), -1)
    _check_square(matrix)
    return np.ascontiguousarray(matrix.T if matrix.flags.f_contiguous else matrix)


def _check_square(matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{_MUST} be a square matrix of distances, got shape {matrix.shape}.")


def _check_complete(matrix: Any) -> None:
    """Refuse a graph of neighbours, whose absent entries stand for long distances and not for 0.

    Rows at a distance of 0 are the same point, so they have their zeros in the same columns.
    """
    _check_square(matrix)
    matrix.sum_duplicates()
    rounded = np.flatnonzero(matrix.diagonal())
    matrix[rounded, rounded] = 0
    matrix.eliminate_zeros()
    counts = np.diff(matrix.indptr)
    # Up to a row's first zero, its entries' places in the row are their columns.
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    first_zeros = np.array([np.count_nonzero(row == np.arange(len(row))) for row in rows])
    if (np.bincount(first_zeros)[first_zeros] != len(counts) - counts).any():
        raise ValueError(
            f"{_MUST} hold the distance of every pair. This sparse matrix leaves some out, as a "
            "graph of neighbours does, and they would count as 0."
        )


def check_distances(matrix: Array, may_miss: Bools | None) -> Ints:
    """Check the entries, and list those of the rows marked `may_miss` that lack some."""
    missing, extremes = np.empty(0, dtype=np.intp), _extremes(matrix)
    if not np.isfinite(extremes).all() and may_miss is not None:
        is_unknown = ~np.isfinite(matrix[np.ix_(may_miss, ~may_miss)]).all(axis=1)
        missing = np.flatnonzero(may_miss)[is_unknown]
        matrix = matrix.copy()
        matrix[missing] = matrix[:, missing] = 0
        extremes = _extremes(matrix)
    if not np.isfinite(extremes).all():
        raise_not_finite(X=matrix)
    lowest, highest, asymmetry = extremes
    if lowest < 0:
        raise ValueError(f"{_MUST} hold distances, but it contains {lowest:g}.")
    rounding = 1e-5 * highest
    if matrix.diagonal().max() > rounding:
        raise ValueError(f"{_MUST} be zero on its diagonal: it holds distances, not similarities.")
    if asymmetry > rounding:
        raise ValueError(f"{_MUST} be symmetric.")
    return missing


def _extremes(matrix: Array) -> Floats:
    """Return one triangle's smallest and largest entry, and its largest gap to the other."""
    tiles = cut(0, len(matrix))

    def strip(index: int) -> list[tuple[float, float, float]]:
        found: list[tuple[float, float, float]] = []
        for columns in tiles[index:]:
            tile = matrix[columns, tiles[index]].T.astype(np.float64, order="C")
            lowest, highest = tile.min(), tile.max()
            with np.errstate(invalid="ignore"):
                tile -= matrix[tiles[index], columns]
            found.append((lowest, highest, np.abs(tile, out=tile).max()))
        return found

    with threaded_map(matrix.size) as map_:
        found = np.vstack(list(map_(strip, range(len(tiles)))))
    return np.array([found[:, 0].min(), *found[:, 1:].max(axis=0)])


def precomputed_space(matrix: Array, order: Ints) -> Space:
    """Look distances up for the rows listed in `order`."""

    def look_up(rows: Rows, others: Rows) -> Floats:
        cells = np.add.outer(order[rows] * len(matrix), order[others])
        return matrix.take(cells).astype(np.float64, copy=False)

    return Tabulated(look_up)
