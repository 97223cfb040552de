"""Rows assigned to clusters, and the summaries of them that cluster metrics share."""

from collections.abc import Mapping
from functools import cached_property, partial
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.sparse import issparse, vstack

from sk_evalkit._statistics.base import Statistic
from sk_evalkit._statistics.clusters.centroids import Centroids
from sk_evalkit._statistics.clusters.density import sparseness_and_separation
from sk_evalkit._statistics.clusters.diameter import longest_within
from sk_evalkit._statistics.clusters.distances import (
    Distance,
    Euclidean,
    Space,
    make_space,
    settle_metric,
)
from sk_evalkit._statistics.clusters.layout import Layout, cut
from sk_evalkit._statistics.clusters.means import mean_distances, mean_distances_of, own_means
from sk_evalkit._statistics.clusters.paths import mean_path_distances
from sk_evalkit._statistics.clusters.points import (
    Points,
    as_points,
    distinct_rows,
    find_missing,
    take,
)
from sk_evalkit._statistics.clusters.precomputed import (
    as_distance_matrix,
    check_distances,
    precomputed_space,
)
from sk_evalkit._statistics.clusters.search import Balls
from sk_evalkit._statistics.clusters.separation import shortest_between, smallest_linkage
from sk_evalkit._statistics.clusters.spanning import spanning_tree
from sk_evalkit._typing import Floats, Ints
from sk_evalkit._validation.arrays import as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import Labels, as_labels

type Noise = Literal["penalize", "drop", "cluster"]
type Separation = Literal["single", "complete", "average", "centroid"]
type Diameter = Literal["complete", "average", "centroid"]
type ClusterSize = int | Literal["auto"] | None

# A cluster of substance has over this share of the mean size. Many stray rows would lower the
# mean, so it also has over this share of the largest size.
OF_MEAN_SIZE = 1 / 5
OF_LARGEST_SIZE = 1 / 20
# A few clusters of equal rows may be real. Many are the grid that the data was rounded to.
MOST_PILES = 10


class Partition(Statistic):
    """The clustered rows of X under a distance. Each summary is computed when first needed.

    Attributes
    ----------
    located, clustered : index of X
        The rows of positive weight whose place is known, and those of them that are not noise.
    codes, weights : ndarray
        The cluster and the weight of each clustered row.
    sizes, mass : ndarray
        The rows and the total weight of each cluster.
    penalized : ndarray
        The noise rows that count against the clustering. Only noise may hold NaN or infinity.
    """

    response: ClassVar = "clusters"
    options: ClassVar = ("noise", "metric", "metric_params", "min_cluster_size")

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
        min_cluster_size: ClusterSize = None,
    ) -> Partition:
        """Validate the data, and set the noise apart."""
        along_paths = metric == "path"
        if along_paths:
            metric_params = dict(metric_params or {})
            metric = metric_params.pop("metric", "euclidean")
        X = as_distance_matrix(X) if metric == "precomputed" else as_points(X)
        labels = as_labels(labels, "labels")
        check_lengths(X=range(X.shape[0]), labels=labels)
        weights = as_weights(sample_weight, len(labels))
        return cls(X, labels, weights, noise, metric, metric_params, min_cluster_size, along_paths)

    def __init__(
        self,
        X: Points,
        labels: Labels,
        weights: Floats | None,
        noise: Noise,
        metric: Distance,
        metric_params: Mapping[str, Any] | None,
        min_cluster_size: ClusterSize,
        along_paths: bool,
    ) -> None:
        self.X, self._all_weights = X, weights
        self.located = self.clustered = counted = counted_rows(weights)
        self.penalized = np.empty(0, dtype=np.intp)
        is_noise, lowest = None, labels.classes[0]
        if noise != "cluster" and isinstance(lowest, Real) and lowest < 0:
            # Classes are sorted, so those of the noise come first.
            is_noise = labels.codes < sum(label < 0 for label in labels.classes)
        missing = (check_distances if metric == "precomputed" else find_missing)(X, is_noise)
        if is_noise is not None:
            rows = np.arange(X.shape[0])[counted]
            self.clustered = rows[~is_noise[rows]]
            self.located = np.setdiff1d(rows, missing, True) if len(missing) else counted
            if noise == "penalize":
                self.penalized = rows[is_noise[rows]]
        codes = np.empty(0, dtype=np.intp)
        if isinstance(self.clustered, slice) or len(self.clustered):
            codes = labels.take(self.clustered).codes.astype(np.intp, copy=False)
        self.codes, self.weights = codes, self._weights_of(self.clustered)
        self.sizes = np.bincount(codes)
        mass = self.sizes if weights is None else np.bincount(codes, self.weights)
        self.mass = mass.astype(float)
        self._metric, self._metric_params = metric, metric_params
        self._min_cluster_size, self._along_paths = min_cluster_size, along_paths

    def _weights_of(self, rows: Ints | slice) -> Floats | None:
        return None if self._all_weights is None else self._all_weights[rows]

    @property
    def n_clusters(self) -> int:
        """The number of clusters, noise aside."""
        return len(self.sizes)

    @property
    def n_substantial(self) -> int:
        """The number of clusters that are as large as `min_cluster_size` asks."""
        if self._min_cluster_size == "auto":
            least = max(OF_MEAN_SIZE * self.mass.mean(), OF_LARGEST_SIZE * self.mass.max())
            return int(np.count_nonzero(self.mass > least))
        return int(np.count_nonzero(self.counts >= (self._min_cluster_size or 0)))

    @cached_property
    def is_rounding(self) -> bool:
        """Whether most rows lie in many piles of equal rows, under the rule for substance."""
        if self._min_cluster_size != "auto" or self._metric == "precomputed":
            return False
        if self.n_clusters <= MOST_PILES:
            return False
        is_pile = self.centroids.total_by_cluster(self.centroids.squared_radii) == 0
        piles = self.mass[is_pile & (self.counts > 1)]
        return bool(len(piles) > MOST_PILES and piles.sum() > self.mass.sum() / 2)

    @cached_property
    def counts(self) -> Floats:
        """The number of rows in each cluster, in which a row of weight w counts as max(w, 1)."""
        if self.weights is None:
            return self.mass
        return np.bincount(self.codes, np.maximum(self.weights, 1)).astype(float)

    @property
    def count(self) -> float:
        """The same count for all clustered rows."""
        return float(self.counts.sum())

    @property
    def penalized_count(self) -> float:
        """The same count for the penalized rows."""
        weights = self._weights_of(self.penalized)
        return len(self.penalized) if weights is None else float(np.maximum(weights, 1).sum())

    @cached_property
    def kept_share(self) -> float:
        """The share of the weight that was not discarded as penalized noise."""
        weights, kept = self._weights_of(self.penalized), self.mass.sum()
        return float(kept / (kept + (len(self.penalized) if weights is None else weights.sum())))

    @cached_property
    def is_constant(self) -> bool:
        """Whether all rows are the same point, so that no clustering could do better."""
        rows = np.arange(self.X.shape[0])[self.located]
        if len(rows) == 0:
            return False
        if self._metric == "precomputed":
            return not self.X[rows[0], rows].any()
        points = take(self.X, self.located)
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
        codes, weights = codes[self.located], self._weights_of(self.located)
        mass = np.bincount(codes, weights).astype(float)
        # As one more cluster, the noise has its own scatter and that of its mean to answer for.
        centroids = Centroids(take(self.X, self.located), codes, weights, mass)
        explained = centroids.between[: self.n_clusters].sum()
        left = centroids.scatter + centroids.between[self.n_clusters :].sum()
        # A row with no place is taken to lie as far from the mean as the others do.
        unplaced = max(self.mass.sum() / self.kept_share / mass.sum() - 1, 0)
        return explained, left + unplaced * (explained + left)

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
            self._metric, self._metric_params, self.X, self.located, self._weights_of(self.located)
        )

    @cached_property
    def space(self) -> Space:
        """The distances between the rows of the layout."""
        return self._space_of(self.sorted_rows)

    def _space_of(self, rows: Ints) -> Space:
        if self._metric == "precomputed":
            return precomputed_space(self.X, rows)
        return make_space(take(self.X, rows), *self._distance)

    @cached_property
    def _all_means(self) -> tuple[Floats, Floats]:
        if not self._along_paths:
            return mean_distances(self.space, self.layout, self._balls)
        # Paths may cross noise, or else discarding the rows between two clusters would part them.
        bridges = np.intersect1d(self.penalized, np.arange(self.X.shape[0])[self.located], True)
        rows = np.r_[self.sorted_rows, bridges]
        distinct = nodes = np.arange(len(rows))
        if self._metric != "precomputed":
            distinct, nodes = distinct_rows(take(self.X, rows))
        space = self._space_of(rows[distinct])
        tree = spanning_tree(space, len(distinct))
        tree = tree._replace(lengths=space.finish(tree.lengths))
        return mean_path_distances(tree, nodes[: len(self.layout)], self.layout)

    def mean_distances(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        """Return the mean distances of rows of the layout to their own and the next cluster."""
        if isinstance(rows, slice) or self._along_paths:
            own, nearest = self._all_means
            return own[rows], nearest[rows]
        return mean_distances_of(self.space, self.layout, rows)

    def densities(self, clusters: Ints) -> tuple[Floats, Floats]:
        """Return the density sparseness and the density separation of clusters, in any unit."""
        metric, params = self._distance
        space_of = partial(make_space, metric=metric, params=params)
        points = take(self.X, self.sorted_rows)
        if self._distance == ("euclidean", {}):
            # Only ratios matter. A power of two rounds nothing, and keeps squares in range.
            points = points * 2.0 ** -max(int(np.frexp(abs(points).max())[1]), -1000)
        return sparseness_and_separation(points, self.layout, clusters, space_of)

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
        own = own_means(self.space, layout)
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
