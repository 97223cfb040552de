"""The cluster metric that goes by density, and so by no particular shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.clusters.distances import Distance
from sk_evalkit._statistics.partition import Noise, Partition
from sk_evalkit.metrics._cluster_family import (
    CLUSTERING,
    JUDGING,
    ZERO_DIAMETER,
    give_up,
    refuse_distance,
    require_clusters_to_compare,
)


def _dbcv(partition: Partition) -> float:
    require_clusters_to_compare(partition)
    clusters = np.flatnonzero(partition.counts > 1)
    if len(clusters) < 2:
        give_up(partition, "only one cluster has more than one row")
    sparseness, separation = partition.densities(clusters)
    if not separation.any() and partition.is_constant:
        give_up(partition, ZERO_DIAMETER)
    # This is (separation² - sparseness²) / the greater of the two squares.
    ratios = np.minimum(sparseness, separation) / np.maximum(sparseness, separation)
    validity = np.sign(separation - sparseness) * (1 - np.nan_to_num(ratios) ** 2)
    shares = partition.mass[clusters] / partition.mass.sum()
    return float(np.clip(shares @ validity, -1, 1)) * partition.kept_share


def _check_dbcv(metric: Distance, **_: Any) -> None:
    refuse_distance(metric, "path", "precomputed")


@CLUSTERING.metric(
    "dbcv", "DBCV", _dbcv,
    range=(-1, 1), no_skill=0, check=_check_dbcv, unit="index", judging=JUDGING,
)  # fmt: skip
def dbcv_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: Distance = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    noise: Noise = "penalize",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Density-based clustering validation: whether clusters are denser within than between.

    Distances are squared, as in the authors' code. A row's core distance is the power mean, of
    order minus the number of features, of its distances within its cluster. An edge is as long as
    its distance or the core distance of either end, whichever is greatest. A cluster scores
    (b - a) / max(a, b), where a is the longest inner edge of its minimum spanning tree, and b the
    shortest edge from its inner rows to those of another cluster. The index is the mean over rows,
    in which penalized noise and rows alone in their cluster score 0.

    Of edges that tie, the tree takes that to the densest row, so the order of the rows does not
    matter. Equal rows of a cluster are one point with their total weight.

    Returns
    -------
    float
        From -1 to 1; higher is better. NaN unless two clusters have more than one row.

    References
    ----------
    D. Moulavi, P. A. Jaskowiak, R. J. G. B. Campello, A. Zimek and J. Sander (2014).
    Density-based clustering validation. SIAM International Conference on Data Mining, 839-847.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.dbcv_score([0, 1, 5, 6], [0, 0, 1, 1])
    0.9375
    """
    return compute(dbcv_score, **locals())
