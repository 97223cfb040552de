"""The family of cluster metrics, and the clusterings that leave them undefined."""

from typing import NoReturn

from sk_evalkit._registry import Family
from sk_evalkit._statistics.clusters.distances import Distance
from sk_evalkit._statistics.partition import Partition
from sk_evalkit._undefined import Undefined
from sk_evalkit.metrics._cluster_parameters import PARAMETERS

CLUSTERING = Family(Partition, PARAMETERS)

# One stray row is far from all others, so as a cluster of its own it would win most searches.
JUDGING = {"min_cluster_size": "auto"}

ZERO_DIAMETER = "every cluster has zero diameter"


def give_up(partition: Partition, cause: str) -> NoReturn:
    """Blame the model, unless no model could have done better."""
    if partition.is_constant:
        raise Undefined("all rows of X are equal", "data")
    raise Undefined(cause, "model")


def require_a_cluster(partition: Partition) -> None:
    if partition.n_clusters == 0:
        give_up(partition, "every row is noise")


def require_clusters_to_compare(partition: Partition) -> None:
    require_a_cluster(partition)
    if partition.n_clusters == 1:
        give_up(partition, "there is only one cluster")
    if partition.n_substantial < 2:
        give_up(partition, "fewer than two clusters are of substance (see min_cluster_size)")
    if partition.is_rounding:
        give_up(partition, "the clusters are mere piles of equal rows (see min_cluster_size)")
    if partition.n_clusters == partition.count:
        give_up(partition, "every row is its own cluster")


def refuse_distance(metric: Distance, *names: str) -> None:
    if metric in names:
        raise ValueError(f"metric={metric!r} does not suit this index. The silhouette takes it.")
