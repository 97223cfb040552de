"""Cluster centroids, and how far the rows lie from them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from sk_evalkit._statistics.base import dot, one_hot
from sk_evalkit._statistics.clusters.points import (
    CANCELLATION,
    Points,
    middle,
    row_width,
    squared_gaps,
    squared_norms,
    sum_of_squares,
    take,
)
from sk_evalkit._statistics.threads import threaded_map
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

    def _over_blocks(self, function: Callable[[slice, Points], Any]) -> Iterator[Any]:
        """Apply a function to each block of rows, and to their anchors minus the rows."""

        def apply(rows: slice) -> Any:
            pulls = take(self.anchors, self.codes[rows])
            pulls -= self.points[rows]
            return function(rows, pulls)

        # A block adds to every cluster's sum, so many clusters call for longer blocks.
        step = max(2**17 // row_width(self.points), 4 * len(self.mass))
        parts = (slice(start, start + step) for start in range(0, len(self.codes), step))
        with threaded_map(self.points.size) as map_:
            yield from map_(apply, parts)

    def _sum_offsets(self) -> tuple[Points, float]:
        """Return each cluster's mean offset from its anchor, and the sum of squared offsets."""

        def totals(rows: slice, pulls: Points) -> tuple[Points, float]:
            weights = None if self.weights is None else self.weights[rows]
            members = one_hot(self.codes[rows], len(self.mass), weights).T
            return members @ pulls, sum_of_squares(pulls, weights)

        sums: Points = 0
        squares = 0.0
        for block_sums, block_squares in self._over_blocks(totals):
            sums, squares = sums + block_sums, squares + block_squares
        shifts = sums / -self.mass[:, None]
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
        scatter = total - sum_of_squares(self.shifts, self.mass)
        if scatter < 1e-3 * total:  # An outlier was an anchor, and the difference lost digits.
            scatter = self.total_by_cluster(self.squared_radii).sum()
        return float(scatter)

    @cached_property
    def squared_radii(self) -> Floats:
        """Each row's squared distance to its centroid."""
        if issparse(self.points):
            return self._sparse_squared_radii()

        def radii(rows: slice, pulls: Floats) -> Floats:
            pulls += self.shifts.take(self.codes[rows], axis=0)
            return squared_norms(pulls)

        return np.concatenate(list(self._over_blocks(radii)))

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

    @cached_property
    def between(self) -> Floats:
        """Each cluster's weight times its squared distance to the mean of all rows."""
        shares = self.mass / self.mass.sum()
        if issparse(self.points):
            codes = np.zeros(len(shares), dtype=np.intp)
            return self.mass * Centroids(self.absolute, codes, shares, np.ones(1)).squared_radii
        return self.mass * squared_norms(self.relative - dot(shares, self.relative))
