"""The cluster metrics beside genieclust, scikit-learn and plain NumPy or SciPy."""

from functools import partial

import hdbscan
import numpy as np
from genieclust import cluster_validity as genie
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics as sk
from sklearn.datasets import make_blobs, make_circles
from sklearn.preprocessing import normalize

import sk_evalkit as ek
from tests.benchmarks.harness import Case

BUDGET = 0.2


def blobs(n, d, k=8):
    return make_blobs(n, d, centers=k, random_state=0)


def unstructured(n, d, k=8):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)), rng.integers(0, k, n)


def rings(n):
    return make_circles(n, noise=0.03, factor=0.5, random_state=0)


def documents(n, k=8, vocabulary=20_000, length=50):
    """Rows like TF-IDF's: a few common words, many rare ones, and some that mark the topic."""
    rng = np.random.default_rng(0)
    labels, rows = rng.integers(0, k, n), np.arange(n).repeat(length)
    words = (vocabulary ** rng.random(n * length)).astype(int)
    words = (words + 1000 * labels[rows] * (rng.random(n * length) < 0.3)) % vocabulary
    return normalize(sparse.csr_matrix((rng.random(n * length), (rows, words)))), labels


def memory_limit(X):
    return 4 * X.nbytes + 100e6


def numpy_inertia(X, labels, sample_weight=None):
    X, mass = X.astype(float, copy=False), np.bincount(labels, sample_weight)
    weighted = X if sample_weight is None else X * sample_weight[:, None]
    centroids = np.column_stack([np.bincount(labels, column) / mass for column in weighted.T])
    offsets = X - centroids[labels]
    if sample_weight is None:
        return np.vdot(offsets, offsets)
    return np.einsum("i,ij,ij->", sample_weight, offsets, offsets)


def numpy_cluster_r2(X, labels):
    return 1 - numpy_inertia(X, labels) / (len(X) * X.var(axis=0, dtype=float).sum())


def scipy_dunn(X, labels, metric):
    parts = [X[labels == label] for label in np.unique(labels)]
    nearest = min(cdist(a, b, metric).min() for i, a in enumerate(parts) for b in parts[:i])
    return nearest / max(pdist(part, metric).max() for part in parts)


def sklearn_dunn(X, labels, metric):
    distances, same = sk.pairwise_distances(X, metric=metric), np.equal.outer(labels, labels)
    return distances.min(where=~same, initial=np.inf) / distances.max(where=same, initial=0)


def genie_dunn(X, labels, separation=1, diameter=1):
    return genie.generalised_dunn_index(X, labels, separation, diameter)


METRICS = {
    "Dunn": (ek.dunn_score, {"genieclust": genie_dunn}),
    "Silhouette": (
        ek.silhouette_score,
        {"genieclust": genie.silhouette_index, "scikit-learn": sk.silhouette_score},
    ),
    "Calinski-Harabasz": (
        ek.calinski_harabasz_score,
        {"genieclust": genie.calinski_harabasz_index, "scikit-learn": sk.calinski_harabasz_score},
    ),
    "Davies-Bouldin": (
        ek.davies_bouldin_score,
        {
            "genieclust": lambda X, labels: -genie.negated_davies_bouldin_index(X, labels),
            "scikit-learn": sk.davies_bouldin_score,
        },
    ),
    "Inertia": (
        ek.inertia,
        {
            "genieclust": lambda X, labels: -genie.negated_wcss_index(X, labels),
            "NumPy": numpy_inertia,
        },
    ),
    "Cluster R²": (ek.cluster_r2_score, {"NumPy": numpy_cluster_r2}),
}


def case(metric, name, data, peers=None, options=None, **settings):
    """Time one metric. `peers` replaces the usual ones, and `options` go to all."""
    ours, usual = METRICS[metric]
    calls = {"ours": ours, **(usual if peers is None else peers)}
    calls = {who: partial(call, *data, **(options or {})) for who, call in calls.items()}
    return Case(f"{metric}: {name}", calls.pop("ours"), calls, **settings)


def headline_cases():
    for d in (2, 10, 100):
        yield case("Dunn", f"20,000 x {d}, 8 clusters", blobs(20_000, d), target=50)
    yield case("Dunn", "20,000 x 50, no structure", unstructured(20_000, 50), target=15)
    X, labels = blobs(1_000_000, 10)
    yield Case(
        "Dunn: 1M x 10, the peer on 20,000 rows",
        partial(ek.dunn_score, X, labels),
        {"genieclust": partial(genie_dunn, *blobs(20_000, 10))},
        rtol=None,
        memory_limit=memory_limit(X),
    )
    # genieclust is the faster peer on few features, scikit-learn on many.
    for d, who, target in ((2, "genieclust", 2), (10, "genieclust", 8), (100, "scikit-learn", 5)):
        peers = {who: METRICS["Silhouette"][1][who]}
        yield case(
            "Silhouette", f"20,000 x {d}, 8 clusters", blobs(20_000, d), peers, target=target
        )
    genie_only = {"genieclust": genie.silhouette_index}
    yield case(
        "Silhouette", "20,000 x 10, 60 clusters", blobs(20_000, 10, 60), genie_only, target=25
    )


def shape_cases():
    X, labels = blobs(20_000, 4)
    yield Case(
        "Path silhouette: 20,000 x 4, the peer's is Euclidean",
        partial(ek.silhouette_score, X, labels, metric="path"),
        {"genieclust": partial(genie.silhouette_index, X, labels)},
        target=2,
        rtol=None,
        memory_limit=memory_limit(X),
    )
    X, labels = blobs(30_000, 10, 10)
    yield Case(
        "DBCV: 30,000 x 10, 10 clusters",
        partial(ek.dbcv_score, X, labels),
        {"hdbscan": partial(hdbscan.validity_index, X, labels, metric="sqeuclidean")},
        target=10,
        rtol=0.1,  # hdbscan breaks the ties in its spanning trees by the order of the rows
        memory_limit=memory_limit(X),
    )
    for n, d in ((100_000, 4), (10_000, 384)):
        X, labels = blobs(n, d)
        ours = partial(ek.silhouette_score, X, labels, metric="path")
        yield Case(f"Path silhouette: {n:,} x {d}", ours, memory_limit=memory_limit(X))


def memory_cases():
    # A full silhouette takes long at this size, so it is measured once.
    others = [metric for metric in METRICS if metric != "Silhouette"]
    for k, metrics in ((8, ["Dunn", "Silhouette"]), (2000, others)):
        X, labels = blobs(200_000, 10, k)
        for metric in metrics:
            name = f"memory, 200,000 x 10, {k:,} clusters"
            yield case(metric, name, (X, labels), {}, memory_limit=memory_limit(X))


def size_cases():
    for n, k in ((200, 4), (10_000, 2), (10_000, 2000)):
        for metric in METRICS:
            yield case(metric, f"{n:,} x 10, {k:,} clusters", blobs(n, 10, k))
    for k in (2, 2000):
        data = blobs(1_000_000, 10, k)
        for metric in list(METRICS)[2:]:
            # scikit-learn passes over all rows for each cluster.
            peers = {who: f for who, f in METRICS[metric][1].items() if who != "scikit-learn"}
            yield case(metric, f"1M x 10, {k:,} clusters", data, None if k == 2 else peers)
    yield case("Dunn", "1M x 10, 2,000 clusters", data, {})
    yield case("Dunn", "1M x 2, rings", rings(1_000_000), {})
    for k in (8, 100_000):
        yield case("Dunn", f"1M x 2, {k:,} overlapping clusters", unstructured(1_000_000, 2, k), {})


def input_cases():
    X, labels = blobs(4000, 10)
    for metric in METRICS:
        yield case(metric, "4,000 x 10, float32", (X.astype(np.float32), labels), rtol=1e-4)
    weights = np.arange(len(X)) % 2 + 1
    repeated = X.repeat(weights, axis=0), labels.repeat(weights)
    for metric, (ours, peers) in METRICS.items():
        who = next(iter(peers))
        peers = {f"{who}, repeated rows": partial(peers[who], *repeated)}
        if metric == "Inertia":
            peers["NumPy"] = partial(numpy_inertia, X, labels, weights)
        ours = partial(ours, X, labels, sample_weight=weights)
        yield Case(f"{metric}: 4,000 x 10, weights", ours, peers)
    for metric in ("Dunn", "Silhouette"):
        yield case(metric, "4,000 x 2, rings", rings(4000))
    yield case("Dunn", "4,000 x 10, 100 clusters, no structure", unstructured(4000, 10, 100))
    for separation, code in (("complete", 2), ("average", 3)):
        yield Case(
            f"Dunn: 4,000 x 10, {separation} separation",
            partial(ek.dunn_score, X, labels, separation=separation),
            {"genieclust": partial(genie_dunn, X, labels, code)},
        )


def distance_cases():
    X, labels = blobs(5000, 10)
    for name, data, metric, dunn in (
        ("5,000 x 10", (X, labels), "cityblock", {"SciPy": scipy_dunn}),
        ("5,000 x 10", (X, labels), "cosine", {"SciPy": scipy_dunn}),
        ("5,000 rows", (cdist(X, X), labels), "precomputed", {"scikit-learn": sklearn_dunn}),
        ("5,000 sparse rows", documents(5000), "euclidean", {"scikit-learn": sklearn_dunn}),
        ("5,000 sparse rows", documents(5000), "cosine", {"scikit-learn": sklearn_dunn}),
    ):
        name, options = f"{name}, {metric}", {"metric": metric}
        yield case("Dunn", name, data, dunn, options)
        yield case("Silhouette", name, data, {"scikit-learn": sk.silhouette_score}, options)


def cases():
    for group in (
        headline_cases,
        shape_cases,
        size_cases,
        input_cases,
        distance_cases,
        memory_cases,
    ):
        yield from group()
