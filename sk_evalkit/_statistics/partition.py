"""Rows assigned to clusters, and the summaries of them that cluster metrics share."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.sparse import issparse, vstack

from sk_evalkit._statistics.base import Statistic
from sk_evalkit._statistics.clusters.centroids import Centroids
from sk_evalkit._statistics.clusters.diameter import longest_within
from sk_evalkit._statistics.clusters.distances import (
    Distance,
    Euclidean,
    Space,
    make_space,
    settle_metric,
)
from sk_evalkit._statistics.clusters.layout import Layout, cut
from sk_evalkit._statistics.clusters.means import mean_distances
from sk_evalkit._statistics.clusters.points import Points, as_points, take
from sk_evalkit._statistics.clusters.precomputed import as_distance_matrix, precomputed_space
from sk_evalkit._statistics.clusters.search import Balls
from sk_evalkit._statistics.clusters.separation import shortest_between, smallest_linkage
from sk_evalkit._typing import Floats, Ints
from sk_evalkit._validation.arrays import as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import Labels, as_labels

Noise = Literal["penalize", "drop", "cluster"]
Separation = Literal["single", "complete", "average", "centroid"]
Diameter = Literal["complete", "average", "centroid"]


class Partition(Statistic):
    """The clustered rows of X under a distance. Each summary is computed when first needed.

    Attributes
    ----------
    counted, clustered : index of X
        The rows of positive weight, and those of them that are not noise.
    codes, weights : ndarray
        The cluster and the weight of each clustered row.
    sizes, mass : ndarray
        The rows and the total weight of each cluster.
    penalized : ndarray
        The noise rows that count against the clustering.
    """

    response: ClassVar = "clusters"
    options: ClassVar = ("noise", "metric", "metric_params")

    @classmethod
    def read(
        cls,
        X: Any,
        labels: Any,
        sample_weight: Any = None,
        /,
        noise: Noise = "penalize",
        metric: Distance = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
    ) -> Partition:
        """Validate the data, and set the noise apart."""
        X = as_distance_matrix(X) if metric == "precomputed" else as_points(X)
        labels = as_labels(labels, "labels")
        check_lengths(X=range(X.shape[0]), labels=labels)
        return cls(X, labels, as_weights(sample_weight, len(labels)), noise, metric, metric_params)

    def __init__(
        self,
        X: Points,
        labels: Labels,
        weights: Floats | None,
        noise: Noise,
        metric: Distance,
        metric_params: Mapping[str, Any] | None,
    ) -> None:
        self.X, self._all_weights = X, weights
        self.counted = self.clustered = counted_rows(weights)
        self.penalized = np.empty(0, dtype=np.intp)
        labels = labels.take(self.counted)
        codes = labels.codes.astype(np.intp, copy=False)
        # Classes are sorted, so those of the noise come first.
        lowest = labels.classes[0]
        if noise != "cluster" and not isinstance(lowest, str) and lowest < 0:
            codes = codes - sum(label < 0 for label in labels.classes)
            rows, is_noise = np.arange(X.shape[0])[self.counted], codes < 0
            self.clustered, codes = rows[~is_noise], codes[~is_noise]
            self.penalized = rows[is_noise] if noise == "penalize" else self.penalized
        self.codes, self.weights = codes, self._weights_of(self.clustered)
        self.sizes = np.bincount(codes)
        mass = self.sizes if weights is None else np.bincount(codes, self.weights)
        self.mass = mass.astype(float)
        self._metric, self._metric_params = metric, metric_params

    def _weights_of(self, rows: Ints | slice) -> Floats | None:
        return None if self._all_weights is None else self._all_weights[rows]

    @property
    def n_clusters(self) -> int:
        """The number of clusters, noise aside."""
        return len(self.sizes)

    @cached_property
    def count(self) -> float:
        """The number of clustered rows, in which a row of weight w counts as max(w, 1)."""
        return _count(len(self.codes), self.weights)

    @property
    def penalized_count(self) -> float:
        """The same count for the penalized rows."""
        return _count(len(self.penalized), self._weights_of(self.penalized))

    @cached_property
    def kept_share(self) -> float:
        """The share of the weight that was not discarded as penalized noise."""
        weights, kept = self._weights_of(self.penalized), self.mass.sum()
        return float(kept / (kept + (len(self.penalized) if weights is None else weights.sum())))

    @cached_property
    def is_constant(self) -> bool:
        """Whether all rows are the same point, so that no clustering could do better."""
        if self._metric == "precomputed":
            return not self.X[np.arange(len(self.X))[self.counted][0], self.counted].any()
        points = take(self.X, self.counted)
        return not (points.max(axis=0) != points.min(axis=0)).sum()

    @cached_property
    def centroids(self) -> Centroids:
        """The clusters' means."""
        return Centroids(take(self.X, self.clustered), self.codes, self.weights, self.mass)

    @cached_property
    def _with_noise(self) -> tuple[float, float]:
        """The sums of squares that the clusters explain and leave, about the mean of all rows."""
        codes = np.full(self.X.shape[0], self.n_clusters)
        codes[self.clustered] = self.codes
        codes, weights = codes[self.counted], self._weights_of(self.counted)
        mass = np.bincount(codes, weights).astype(float)
        # As one more cluster, the noise has its own scatter and that of its mean to answer for.
        centroids = Centroids(take(self.X, self.counted), codes, weights, mass)
        return centroids.between[:-1].sum(), centroids.scatter + centroids.between[-1]

    @property
    def explained(self) -> float:
        """The sum of squares between the clusters."""
        return self._with_noise[0] if len(self.penalized) else self.centroids.between.sum()

    @property
    def unexplained(self) -> float:
        """The sum of squares within the clusters, plus that of penalized noise about the mean."""
        return self._with_noise[1] if len(self.penalized) else self.centroids.scatter

    @cached_property
    def layout(self) -> Layout:
        """The clustered rows, sorted by cluster."""
        return Layout(self.codes, self.weights, self.sizes, self.mass)

    @cached_property
    def sorted_rows(self) -> Ints:
        """The row of X at each position of the layout."""
        order = self.layout.order
        return order if isinstance(self.clustered, slice) else self.clustered[order]

    @cached_property
    def _distance(self) -> tuple[Distance, dict[str, Any]]:
        return settle_metric(
            self._metric, self._metric_params, self.X, self.counted, self._weights_of(self.counted)
        )

    @cached_property
    def space(self) -> Space:
        """The distances between the rows of the layout."""
        if self._metric == "precomputed":
            return precomputed_space(self.X, self.sorted_rows)
        return make_space(take(self.X, self.sorted_rows), *self._distance)

    @cached_property
    def _balls(self) -> Balls | None:
        if isinstance(self.space, Euclidean) and not issparse(self.X):
            return Balls(self.space, self.layout)
        return None

    @cached_property
    def centroid_space(self) -> Space:
        """The distances between the centroids."""
        movable = self._distance[0] in ("euclidean", "sqeuclidean", "cityblock", "chebyshev")
        points = self.centroids.relative if movable else self.centroids.absolute
        return make_space(points, *self._distance)

    @cached_property
    def mean_radii(self) -> Floats:
        """Each cluster's mean distance from its rows to its centroid."""
        centroids, layout = self.centroids, self.layout
        if self._distance == ("euclidean", {}):
            totals = centroids.total_by_cluster(np.sqrt(centroids.squared_radii))
            return np.asarray(totals / self.mass)
        stack = vstack if issparse(self.X) else np.vstack
        space = make_space(
            stack([take(self.X, self.sorted_rows), centroids.absolute]), *self._distance
        )
        radii = np.zeros(self.n_clusters)
        for group in layout.groups:
            measure = space.measure_from(np.add(group.clusters, len(layout)))
            for tile in group.tiles:
                shares = layout.averager(group, tile)
                radii[group.clusters] += np.vecdot(space.finish(measure(tile)), shares)
        return radii

    def diameter(self, kind: Diameter) -> float:
        """Return the diameter of the widest cluster."""
        if kind == "centroid":
            return 2 * float(self.mean_radii.max())
        layout = self.layout
        if kind == "complete":
            return longest_within(self.space, layout, self._balls)
        own, _ = mean_distances(self.space, layout, others=False)
        totals = np.add.reduceat(layout.shares * own, layout.starts)
        pairs = np.add.reduceat(layout.shares * layout.peer_shares, layout.starts)
        return float((totals[pairs > 0] / pairs[pairs > 0]).max(initial=0))

    def separation(self, kind: Separation) -> float:
        """Return the distance between the nearest two clusters."""
        if kind == "single":
            return shortest_between(self.space, self.layout, self._balls)
        if kind == "centroid":
            ones = np.ones(self.n_clusters, dtype=np.intp)
            singletons = Layout(np.arange(self.n_clusters), None, ones, ones.astype(float))
            return shortest_between(self.centroid_space, singletons, None)
        return smallest_linkage(self.space, self.layout, self._balls, average=kind == "average")

    def worst_overlaps(self) -> Floats:
        """Return each cluster's largest (radius + other radius) / distance between centroids."""
        radii, space = self.mean_radii, self.centroid_space
        worst, tiles = np.zeros(self.n_clusters), cut(0, self.n_clusters)
        for index, rows in enumerate(tiles):
            measure = space.measure_from(rows)
            for columns in tiles[index:]:
                ratios = np.add.outer(radii[rows], radii[columns]) / space.finish(measure(columns))
                if columns is rows:
                    np.fill_diagonal(ratios, 0)
                np.maximum(worst[rows], ratios.max(axis=1), out=worst[rows])
                np.maximum(worst[columns], ratios.max(axis=0), out=worst[columns])
        return worst


def _count(n_rows: int, weights: Floats | None) -> float:
    return n_rows if weights is None else float(np.maximum(weights, 1).sum())
