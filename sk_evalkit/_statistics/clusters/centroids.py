"""Cluster centroids, and how far the rows lie from them."""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.clusters.points import (
    CANCELLATION,
    Points,
    middle,
    row_width,
    squared_gaps,
    squared_norms,
    take,
)
from sk_evalkit._typing import Floats, Ints


class Centroids:
    """The weighted mean of each cluster.

    A mean is held as an anchor, one of the cluster's own rows, plus a shift. Sums then run over
    small differences whatever the offset of the data, and equal rows have a scatter of exactly 0.
    """

    def __init__(self, points: Points, codes: Ints, weights: Floats | None, mass: Floats) -> None:
        self.points, self.codes, self.weights, self.mass = points, codes, weights, mass
        members = np.empty(len(mass), dtype=np.intp)
        members[codes] = np.arange(len(codes))
        self.anchors = take(points, members)
        self.shifts, self._scatter_about_anchors = self._sum_offsets()

    def _sum_offsets(self) -> tuple[Points, float]:
        """Return each cluster's mean offset from its anchor, and the sum of squared offsets."""
        n_rows, n_clusters = len(self.codes), len(self.mass)
        sums, squares = 0 * self.anchors, 0.0
        # Each block adds to every cluster's sum, so many clusters call for longer blocks.
        step = max(2**17 // row_width(self.points), 4 * n_clusters)
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            codes = self.codes[rows]
            offsets = self.points[rows] - take(self.anchors, codes)
            weights = np.ones(len(codes)) if self.weights is None else self.weights[rows]
            members = (weights, codes, np.arange(len(codes) + 1))
            sums = sums + csc_array(members, shape=(n_clusters, len(codes))) @ offsets
            squares += np.einsum("i,i->", weights, squared_norms(offsets))
        shifts = sums / self.mass[:, None]
        return csr_array(shifts) if issparse(shifts) else shifts, squares

    @cached_property
    def absolute(self) -> Points:
        """The centroids, in the coordinates of the points."""
        return self.anchors + self.shifts

    @cached_property
    def relative(self) -> Points:
        """The centroids, moved together to where their differences keep the most digits."""
        if issparse(self.points):
            return self.absolute
        return (self.anchors - middle(self.anchors)) + self.shifts

    @cached_property
    def scatter(self) -> float:
        """The weighted sum of squared distances from rows to their centroids."""
        total = self._scatter_about_anchors
        scatter = total - self.mass @ squared_norms(self.shifts)
        if scatter < 1e-3 * total:  # An outlier was an anchor, and the difference lost digits.
            scatter = self.total_by_cluster(self.squared_radii).sum()
        return float(scatter)

    @cached_property
    def squared_radii(self) -> Floats:
        """Each row's squared distance to its centroid."""
        if issparse(self.points):
            return self._sparse_squared_radii()
        result = np.empty(len(self.codes))
        for rows in blocks(*self.points.shape):
            codes = self.codes[rows]
            offsets = self.points[rows] - self.anchors.take(codes, axis=0)
            offsets -= self.shifts.take(codes, axis=0)
            result[rows] = squared_norms(offsets)
        return result

    def _sparse_squared_radii(self) -> Floats:
        """Expand the square, since a row minus its centroid has all of the centroid's entries."""
        points, centroids = self.points, self.absolute
        centroids.sum_duplicates()
        products = points.copy()
        if points.nnz:
            products.data *= centroids[self.codes.repeat(np.diff(points.indptr)), points.indices]
        scale = squared_norms(points) + squared_norms(centroids)[self.codes]
        result: Floats = scale - 2 * products.sum(axis=1)
        close = np.flatnonzero(result < CANCELLATION * scale)
        result[close] = squared_gaps(points, close, centroids, self.codes[close])
        return result

    def total_by_cluster(self, values: Floats) -> Floats:
        """Return the weighted sum of one value per row over each cluster."""
        weighted = values if self.weights is None else values * self.weights
        return np.asarray(np.bincount(self.codes, weighted), dtype=np.float64)

    def merged(self) -> "Centroids":
        """Treat the centroids as the weighted rows of one cluster."""
        codes = np.zeros(len(self.mass), dtype=np.intp)
        return Centroids(self.relative, codes, self.mass, self.mass.sum(keepdims=True))
