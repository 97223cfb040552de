"""Read X as a square matrix of distances."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import issparse

from sk_evalkit._statistics.clusters.distances import Rows, Space, Tabulated
from sk_evalkit._statistics.clusters.layout import cut
from sk_evalkit._statistics.threads import threaded_map
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.arrays import as_array, as_floats, raise_not_finite


def as_distance_matrix(X: Any) -> Array:
    """Check a matrix of distances. A contiguous one of any numeric type is not copied."""
    must = "With metric='precomputed', X must"
    if issparse(X):
        raise ValueError(f"{must} be dense: a sparse matrix leaves distances out.")
    matrix = as_array(X, "X")
    matrix = matrix if matrix.dtype.kind in "iuf" else as_floats(matrix, "X")
    matrix = matrix.reshape(len(matrix), -1)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{must} be a square matrix of distances, got shape {matrix.shape}.")
    lowest, highest, asymmetry = extremes = _extremes(matrix)
    if not np.isfinite(extremes).all():
        raise_not_finite(X=matrix)
    if lowest < 0:
        raise ValueError(f"{must} hold distances, but it contains {lowest:g}.")
    rounding = 1e-5 * highest
    if matrix.diagonal().max() > rounding:
        raise ValueError(f"{must} be zero on its diagonal: it holds distances, not similarities.")
    if asymmetry > rounding:
        raise ValueError(f"{must} be symmetric.")
    return np.ascontiguousarray(matrix.T if matrix.flags.f_contiguous else matrix)


def _extremes(matrix: Array) -> Floats:
    """Return one triangle's smallest and largest entry, and its largest gap to the other."""
    tiles = cut(0, len(matrix))

    def strip(index: int) -> list[tuple[float, float, float]]:
        found = []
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
