"""Metrics that judge a clustering by the data alone, with no true labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from sk_evalkit._registry import compute
from sk_evalkit._statistics.clusters.distances import BOOLEAN, Distance
from sk_evalkit._statistics.clusters.silhouettes import draw_sample, widths
from sk_evalkit._statistics.partition import Diameter, Noise, Partition, Separation
from sk_evalkit._typing import Floats, Ints, Seed
from sk_evalkit._undefined import Undefined
from sk_evalkit.metrics._cluster_family import (
    CLUSTERING,
    JUDGING,
    ZERO_DIAMETER,
    give_up,
    refuse_distance,
    require_a_cluster,
    require_clusters_to_compare,
)
from sk_evalkit.metrics._cluster_parameters import PARAMETERS


def _dunn(partition: Partition, separation: Separation, diameter: Diameter) -> float:
    require_clusters_to_compare(partition)
    widest = partition.diameter(diameter)
    if widest == 0:
        give_up(partition, ZERO_DIAMETER)
    dunn, kept = partition.separation(separation) / widest, partition.kept_share
    return kept * dunn / (1 + (1 - kept) * dunn)


def _check_dunn(separation: Separation, diameter: Diameter, metric: Distance, **_: Any) -> None:
    refuse_distance(metric, "path")
    if metric in ("precomputed", *BOOLEAN) and "centroid" in (separation, diameter):
        raise ValueError(
            f"A 'centroid' separation or diameter needs coordinates, which metric={metric!r} lacks."
        )


@CLUSTERING.metric(
    "dunn", "Dunn index", _dunn,
    range=(0, np.inf), no_skill=0, check=_check_dunn, unit="index", judging=JUDGING,
)  # fmt: skip
def dunn_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    separation: Separation = "single",
    diameter: Diameter = "complete",
    metric: Distance = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Dunn index: the distance between the nearest two clusters over the widest one's diameter.

    By default, the smallest distance between rows of different clusters over the largest distance
    within a cluster. `separation` and `diameter` give the forms of Bezdek and Pal (1998), which
    one outlier moves less. With a share s of the rows clustered and the rest penalized noise, an
    index D becomes sD / (1 + (1 - s)D).

    Returns
    -------
    float
        From 0 upward; higher is better. NaN for one cluster, or if none has a positive diameter.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.dunn_score([0, 2, 10, 14], [0, 0, 1, 1])
    2.0
    >>> ek.dunn_score([0, 2, 10, 14], [0, 0, 1, 1], separation="centroid")
    2.75
    """
    return compute(dunn_score, **locals())


def _widths(partition: Partition, rows: Ints | slice) -> Floats:
    """Return the silhouettes of some rows of the layout."""
    own, nearest = partition.mean_distances(rows)
    if not nearest.any() and partition.is_constant:
        give_up(partition, ZERO_DIAMETER)
    return widths(own, nearest, partition.layout.peer_shares[rows])


def _check_steps(metric: Distance, metric_params: Mapping[str, Any] | None, **_: Any) -> None:
    """Check the distance by which the steps of a path are measured."""
    if metric == "path":
        step = (metric_params or {}).get("metric", "euclidean")
        PARAMETERS["metric"].check("metric_params['metric']", step)
        if step == "path":
            raise ValueError("metric_params['metric'] measures a path's steps, so is not 'path'.")


def _silhouette(partition: Partition, sample_size: int | None, random_state: Seed) -> float:
    require_clusters_to_compare(partition)
    rows: Ints | slice = slice(None)
    weights = partition.layout.weights
    if sample_size is not None and sample_size < len(weights):
        rows, weights = draw_sample(partition.layout, sample_size, check_random_state(random_state))
    mean = float((_widths(partition, rows) * weights).sum() / weights.sum())
    return min(mean, mean * partition.kept_share)


@CLUSTERING.metric(
    "silhouette", "Silhouette", _silhouette,
    range=(-1, 1), no_skill=0, check=_check_steps, unit="index", judging=JUDGING,
)  # fmt: skip
def silhouette_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: Distance = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    sample_size: int | None = None,
    random_state: Seed = None,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
    **kwds: Any,
) -> float:
    """Mean silhouette: how much nearer rows are to their own cluster than to the next one.

    A row's silhouette is (b - a) / max(a, b), where a is its mean distance to the other rows of
    its cluster and b its mean distance to the rows of the nearest other cluster. It is 0 for a
    row alone in its cluster. Penalized noise multiplies a positive mean by the share clustered.

    With ``metric="path"``, the distance of two rows is the longest step on the best path from one
    to the other through the rows of X. Rings, moons and other shapes then count as clusters.

    Returns
    -------
    float
        From -1 to 1; higher is better. NaN for one cluster, or one cluster per row.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.silhouette_score([0, 1, 10, 11], [0, 0, 1, 1])
    0.8997...
    >>> ek.silhouette_score([0, 1, 10, 11, -50, 60], [0, 0, 1, 1, -1, -1])
    0.5998...
    >>> ek.silhouette_score([0, 1, 2, 3, 7, 8], [0, 0, 0, 0, 1, 1], metric="path")
    0.75
    """
    metric_params = {**(metric_params or {}), **kwds} if kwds else metric_params
    del kwds
    return compute(silhouette_score, **locals())


def _silhouette_samples(partition: Partition) -> Floats:
    values = np.full(partition.X.shape[0], np.nan)
    try:
        require_clusters_to_compare(partition)
        values[partition.sorted_rows] = _widths(partition, slice(None))
    except Undefined as undefined:
        undefined.value = values
        raise
    values[partition.penalized] = 0
    return values


@CLUSTERING.metric(
    "silhouette_samples", "Silhouette", _silhouette_samples,
    range=(-1, 1), check=_check_steps, scorer=False,
)  # fmt: skip
def silhouette_samples(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: Distance = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
    **kwds: Any,
) -> Floats:
    """Each row's silhouette, (b - a) / max(a, b), as `silhouette_score` defines it.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1; higher is better. Penalized noise gets 0. Dropped noise and rows of zero
        weight get NaN, as do all rows if there is one cluster, or one cluster per row.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.silhouette_samples([0, 2, 10, 50], [0, 0, 1, -1])
    array([0.8 , 0.75, 0.  , 0.  ])
    """
    metric_params = {**(metric_params or {}), **kwds} if kwds else metric_params
    del kwds
    return compute(silhouette_samples, **locals())


def _calinski_harabasz(partition: Partition) -> float:
    require_clusters_to_compare(partition)
    if partition.unexplained == 0:
        give_up(partition, ZERO_DIAMETER)
    n, k = partition.count + partition.penalized_count, partition.n_clusters
    return partition.explained / partition.unexplained * (n - k) / (k - 1)


@CLUSTERING.metric(
    "calinski_harabasz", "Calinski-Harabasz index", _calinski_harabasz,
    range=(0, np.inf), no_skill=1, judging=JUDGING,
)  # fmt: skip
def calinski_harabasz_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Calinski-Harabasz index: the variance between clusters over the variance within them.

    For n rows in k clusters it is (B / (k - 1)) / (W / (n - k)), where W is the `inertia` and B
    is the rest of the total sum of squares. Penalized noise counts in n and in W.

    Returns
    -------
    float
        From 0 upward; higher is better. NaN for one cluster, or an inertia of 0.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.calinski_harabasz_score([0, 2, 10, 12], [0, 0, 1, 1])
    50.0
    """
    return compute(calinski_harabasz_score, **locals())


def _davies_bouldin(partition: Partition) -> float:
    require_clusters_to_compare(partition)
    if not partition.mean_radii.any():
        give_up(partition, ZERO_DIAMETER)
    index, kept = float(partition.worst_overlaps().mean()), partition.kept_share
    if not np.isfinite(index):
        give_up(partition, "two clusters have the same centroid")
    return (index + (1 - kept)) / kept


@CLUSTERING.metric(
    "davies_bouldin", "Davies-Bouldin index", _davies_bouldin,
    range=(0, np.inf), best="low", no_skill=1, unit="index", judging=JUDGING,
)  # fmt: skip
def davies_bouldin_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Davies-Bouldin index: how much each cluster overlaps its worst neighbour, on average.

    Two clusters overlap by (r + r') / d, where r is a cluster's mean distance to its centroid and
    d the distance between the centroids. With a share s of the rows clustered and the rest
    penalized noise, an index B becomes (1 + B) / s - 1.

    Returns
    -------
    float
        From 0 upward; lower is better. NaN for one cluster, if none has a positive diameter, or
        if two have the same centroid.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.davies_bouldin_score([0, 2, 10, 12], [0, 0, 1, 1])
    0.2
    """
    return compute(davies_bouldin_score, **locals())


def _inertia(partition: Partition) -> float:
    require_a_cluster(partition)
    return partition.unexplained


@CLUSTERING.metric(
    "inertia", "Inertia", _inertia, range=(0, np.inf), best="low", no_skill=0, unit="total"
)
def inertia(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Inertia: the sum of squared distances from rows to the centroids of their clusters.

    Penalized noise adds its squared distances to the mean of all rows. More clusters nearly
    always lower the inertia, so choose their number with `find_elbow`, not by the minimum.

    Returns
    -------
    float
        From 0 upward; lower is better. NaN if every row is noise.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.inertia([0, 2, 10, 14], [0, 0, 1, 1])
    10.0
    """
    return compute(inertia, **locals())


def _cluster_r2(partition: Partition) -> float:
    require_a_cluster(partition)
    explained = partition.explained
    total = explained + partition.unexplained
    if total == 0:
        give_up(partition, "all clustered rows are equal")
    return explained / total


@CLUSTERING.metric(
    "cluster_r2", "Variance explained", _cluster_r2, range=(0, 1), no_skill=0, unit="share"
)
def cluster_r2_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Share of the variance that the clusters explain: 1 - inertia / total sum of squares.

    Penalized noise counts as unexplained. More clusters nearly always explain more, so choose
    their number with `find_elbow`, not by the maximum.

    Returns
    -------
    float
        From 0, for one cluster, to 1; higher is better. NaN if X is constant or all noise.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.cluster_r2_score([0, 2, 4, 6], [0, 0, 1, 1])
    0.8
    """
    return compute(cluster_r2_score, **locals())
