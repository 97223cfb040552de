"""The cluster metrics agree with their definitions, written out on the full distance matrix."""

from contextlib import contextmanager
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist, pdist

import sk_evalkit as ek
from sk_evalkit._statistics import threads
from sk_evalkit._statistics.clusters import (
    layout,
    means,
    neighbours,
    pruning,
    rivals,
    separation,
    spanning,
)
from sk_evalkit._statistics.partition import Partition

SEPARATIONS = ["single", "complete", "average", "centroid"]
DIAMETERS = ["complete", "average", "centroid"]


class BruteForce:
    def __init__(self, X, labels, weights=None, noise="penalize", metric="euclidean"):
        weights = np.ones(len(X)) if weights is None else weights
        if metric != "cosine":
            X = X - np.sort(X, axis=0)[len(X) // 2]
        kept = (weights > 0) & ((labels >= 0) | (noise == "cluster"))
        judged = weights > 0 if noise == "penalize" else kept
        self.X, self.w, self.metric, self.judged = X, weights, metric, judged
        self.clusters = [np.flatnonzero(kept & (labels == c)) for c in np.unique(labels[kept])]
        self.noise = np.flatnonzero(judged & ~kept)
        self.share = weights[kept].sum() / weights[judged].sum()
        self.D = cdist(X, X, metric)
        self.centres = np.array([self.mean(X, rows) for rows in self.clusters])

    def mean(self, values, rows):
        return np.average(values[rows], axis=0, weights=self.w[rows])

    def radii(self):
        return np.array([
            self.mean(cdist(self.X, [centre], self.metric)[:, 0], rows)
            for rows, centre in zip(self.clusters, self.centres, strict=True)
        ])  # fmt: skip

    def separations(self):
        found = {kind: [] for kind in SEPARATIONS}
        between_centres = cdist(self.centres, self.centres, self.metric)
        for (i, a), (j, b) in combinations(enumerate(self.clusters), 2):
            D, wa, wb = self.D[a][:, b], self.w[a], self.w[b]
            found["single"].append(D.min())
            found["complete"].append(D.max())
            found["average"].append(wa @ D @ wb / wa.sum() / wb.sum())
            found["centroid"].append(between_centres[i, j])
        return {kind: min(values) for kind, values in found.items()}

    def diameters(self):
        longest, means = [], [0]
        for rows in self.clusters:
            D, w = self.D[rows][:, rows], self.w[rows]
            longest.append(D.max())
            if len(rows) > 1:
                means.append(w @ D @ w / (w @ (w.sum() - np.minimum(w, 1))))
        return {"complete": max(longest), "average": max(means), "centroid": 2 * max(self.radii())}

    def dunns(self):
        separations, diameters, s = self.separations(), self.diameters(), self.share
        plain = {(a, b): separations[a] / diameters[b] for a, b in product(SEPARATIONS, DIAMETERS)}
        return {kinds: s * D / (1 + (1 - s) * D) for kinds, D in plain.items()}

    def silhouettes(self):
        values = np.full(len(self.X), np.nan)
        values[self.noise] = 0
        means = np.array([self.mean(self.D, rows) for rows in self.clusters])
        for index, rows in enumerate(self.clusters):
            mass = self.w[rows].sum()
            nearest = np.delete(means[:, rows], index, axis=0).min(axis=0)
            for row, b in zip(rows, nearest, strict=True):
                peers = mass - min(self.w[row], 1)
                a = means[index, row] * mass / peers if peers else b
                values[row] = (b - a) / max(a, b) if max(a, b) else 0
        return values

    def silhouette(self):
        mean = self.mean(self.silhouettes(), np.concatenate(self.clusters))
        return mean * self.share if mean > 0 else mean

    def squares(self, rows, centre):
        return self.w[rows] @ ((self.X[rows] - centre) ** 2).sum(axis=1)

    def inertia(self):
        within = sum(map(self.squares, self.clusters, self.centres, strict=True))
        return within + self.squares(self.noise, self.mean(self.X, self.judged))

    def cluster_r2(self):
        return 1 - self.inertia() / self.squares(self.judged, self.mean(self.X, self.judged))

    def calinski_harabasz(self):
        n, k = np.maximum(self.w[self.judged], 1).sum(), len(self.clusters)
        total = self.squares(self.judged, self.mean(self.X, self.judged))
        return (total / self.inertia() - 1) * (n - k) / (k - 1)

    def davies_bouldin(self):
        gaps = cdist(self.centres, self.centres)
        np.fill_diagonal(gaps, np.inf)
        index = (np.add.outer(self.radii(), self.radii()) / gaps).max(axis=1).mean()
        return (1 + index) / self.share - 1


def make_data(shape, n, d, k, rng):
    """Return rows and labels. Clusters 0 and 1 always hold two distinct rows each."""
    labels = np.r_[0, 0, 1, 1, rng.choice(k, n - 4, p=rng.dirichlet(np.ones(k)))]
    X, centres = rng.normal(size=(n, d)), rng.normal(size=(k, d))[labels]
    if shape == "blobs":
        X += 6 * centres
    elif shape == "rings":
        X *= (1 + labels + rng.normal(0, 0.02, n))[:, None] / np.linalg.norm(X, axis=1)[:, None]
    elif shape == "duplicates":
        X[4:] = np.round(X[4:] / 2 + 2 * centres[4:]) + rng.normal(size=(k, d))[labels[4:]]
    elif shape == "shared rows":
        X[4:] = X[rng.integers(0, n, n - 4)]
    elif shape == "singletons":
        labels[4::2] = k + np.arange(len(labels[4::2]))
    elif shape == "offset":
        X += 3 * centres + 1e9
    elif shape == "far apart":
        X += 3 * centres + 1e6 * (labels % 2)[:, None]
    return X, labels


NEAR_ORIGIN = ["overlap", "blobs", "rings", "duplicates", "shared rows", "singletons"]
SHAPES = [*NEAR_ORIGIN, "offset", "far apart"]


@st.composite
def problems(draw, shapes=SHAPES, min_features=1):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, d, k = rng.integers(6, 70), rng.integers(min_features, 5), rng.integers(2, 9)
    X, labels = make_data(draw(st.sampled_from(shapes)), n, d, k, rng)
    if draw(st.booleans()):
        labels[4:] = np.where(rng.random(n - 4) < 0.2, rng.integers(-2, 0, n - 4), labels[4:])
    weights = draw(st.sampled_from([None, "whole", "real", "shares"]))
    if weights is not None:
        values = rng.integers(1, 4, n) * 1.0 if weights == "whole" else rng.uniform(0.1, 3, n)
        values[4:] *= rng.random(n - 4) > 0.1
        weights = values / values.sum() if weights == "shares" else values
    return X, labels, weights, draw(st.sampled_from(["penalize", "drop", "cluster"]))


@contextmanager
def tiles_of(size, threaded=False):
    """Make small inputs cross as many tile boundaries as large ones do."""
    with (
        patch.object(layout, "TILE", size),
        patch.object(pruning, "TILE", size),
        patch.object(separation, "TILE", size),
        patch.object(neighbours, "TILE", size // 8),
        patch.object(rivals, "TILE", size),
        patch.object(spanning, "TILE", size),
        patch.object(threads, "THREADED_SIZE", 0),
        patch.object(threads, "thread_budget", lambda: 2 if threaded else 1),
    ):
        yield


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def assert_close(actual, expected, rtol=1e-8):
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=1e-10)


def check_dunn(X, labels, truth, skip="", rtol=1e-8, **options):
    for (kind, diameter), expected in truth.dunns().items():
        if skip not in (kind, diameter) and (kind == "single" or diameter == "complete"):
            actual = ek.dunn_score(X, labels, separation=kind, diameter=diameter, **options)
            assert_close(actual, expected, rtol)


def check_distance_metrics(X, labels, truth, skip="", rtol=1e-8, **options):
    check_dunn(X, labels, truth, skip, rtol, **options)
    assert_close(ek.silhouette_samples(X, labels, **options), truth.silhouettes())
    assert_close(ek.silhouette_score(X, labels, **options), truth.silhouette())


def check_centroid_metrics(X, labels, truth, rtol=1e-8, **options):
    assert_close(ek.inertia(X, labels, **options), truth.inertia(), rtol)
    assert_close(ek.cluster_r2_score(X, labels, **options), truth.cluster_r2(), rtol)
    assert_close(ek.calinski_harabasz_score(X, labels, **options), truth.calinski_harabasz(), rtol)
    if pdist(truth.centres).min() > 1e-12:  # A shared centroid leaves it undefined.
        assert_close(ek.davies_bouldin_score(X, labels, **options), truth.davies_bouldin(), rtol)


@seeded(150)
@given(
    problems(), st.sampled_from([3, 8, layout.TILE]), st.sampled_from([False, False, False, True])
)
def test_euclidean(problem, tile, threaded):
    X, labels, weights, noise = problem
    truth = BruteForce(*problem)
    with tiles_of(tile, threaded):
        check_distance_metrics(X, labels, truth, sample_weight=weights, noise=noise)
        check_centroid_metrics(X, labels, truth, sample_weight=weights, noise=noise)


@seeded(60)
@given(
    problems(NEAR_ORIGIN, min_features=2),
    st.sampled_from(["cityblock", "chebyshev", "cosine", "sqeuclidean"]),
    st.sampled_from([4, layout.TILE]),
)
def test_other_distances(problem, metric, tile):
    X, labels, weights, noise = problem
    truth = BruteForce(*problem, metric)
    with tiles_of(tile):
        check_distance_metrics(X, labels, truth, metric=metric, sample_weight=weights, noise=noise)


@seeded(30)
@given(problems(), st.sampled_from([5, layout.TILE]))
def test_precomputed(problem, tile):
    _, labels, weights, noise = problem
    truth = BruteForce(*problem)
    options = {"metric": "precomputed", "sample_weight": weights, "noise": noise}
    with tiles_of(tile):
        check_distance_metrics(truth.D, labels, truth, skip="centroid", **options)


@seeded(25)
@given(
    problems(NEAR_ORIGIN, min_features=3),
    st.sampled_from(["euclidean", "cosine", "cityblock", "chebyshev"]),
    st.sampled_from([24, layout.TILE]),
)
def test_sparse(problem, metric, tile):
    X, labels, weights, noise = problem
    X[4:, 1:] *= X[4:, 1:] > 0
    options = {"sample_weight": weights, "noise": noise}
    with tiles_of(tile):
        truth = BruteForce(*problem, metric)
        check_distance_metrics(csr_matrix(X), labels, truth, metric=metric, **options)
        check_centroid_metrics(csr_matrix(X), labels, BruteForce(*problem), **options)


def test_sparse_rows_survive_an_offset():
    X, labels = make_data("offset", 60, 3, 3, np.random.default_rng(0))
    truth = BruteForce(X, labels)
    # A sparse centroid cannot be moved to the origin, so it is rounded as the rows are.
    check_distance_metrics(csr_matrix(X), labels, truth, rtol=1e-6)
    check_centroid_metrics(csr_matrix(X), labels, truth, rtol=1e-6)


@pytest.mark.parametrize(("d", "k"), [(2, 2), (2, 40), (20, 4)])
@pytest.mark.parametrize("shape", ["overlap", "blobs", "rings", "duplicates", "far apart"])
def test_full_size_tiles_on_threads(shape, d, k):
    X, labels = make_data(shape, 1200, d, k, np.random.default_rng(d + k))
    with tiles_of(layout.TILE, threaded=True):
        check_distance_metrics(X, labels, BruteForce(X, labels))


@pytest.mark.parametrize("seed", range(4))
def test_pruning_at_every_level_keeps_the_deciding_pair(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 40, 600)
    X = rng.normal(size=(600, 3)) + rng.normal(0, 3**seed / 2, (40, 3))[labels]
    with tiles_of(8):
        check_dunn(X, labels, BruteForce(X, labels))


def test_thousands_of_clusters():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(3000) % 2000)
    X = rng.normal(size=(2000, 3))[labels] + rng.normal(0, 0.01, (3000, 3))
    truth, same = BruteForce(X, labels), np.equal.outer(labels, labels)
    assert_close(ek.dunn_score(X, labels), truth.D[~same].min() / truth.D[same].max())
    assert_close(ek.silhouette_samples(X, labels), truth.silhouettes())
    assert_close(ek.davies_bouldin_score(X, labels), truth.davies_bouldin())
    assert_close(ek.inertia(X, labels), truth.inertia())


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("shape", ["blobs", "stretched", "heavy", "far apart", "tiny"])
def test_clusters_ruled_out_by_their_moments_are_never_the_nearest(shape, metric):
    rng = np.random.default_rng(1)
    labels, weights = rng.integers(0, 25, 700), rng.lognormal(size=700)
    X = rng.standard_t(2 if shape == "heavy" else 50, (700, 3))
    X *= rng.lognormal(0, 1, (25, 3))[labels] if shape == "stretched" else 1
    X += rng.normal(0, 4, (25, 3))[labels]
    if metric == "euclidean":
        X += 1e6 * (labels % 2)[:, None] if shape == "far apart" else 0
    expected = BruteForce(X, labels, weights, metric=metric).silhouettes()
    X *= 1e-120 if shape == "tiny" else 1
    pruned = patch.object(means, "_to_nearest_rival", wraps=means._to_nearest_rival)
    with tiles_of(16, threaded=True), pruned as used:
        assert_close(
            ek.silhouette_samples(X, labels, metric=metric, sample_weight=weights), expected
        )
    assert used.called


def test_small_clusters_that_share_a_tile_are_ruled_out_together():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(100).repeat(13))
    X = rng.normal(size=(1300, 2)) + rng.normal(0, 30, (100, 2))[labels]
    pruned = patch.object(means, "_to_nearest_rival", wraps=means._to_nearest_rival)
    with tiles_of(40), pruned as used:
        assert_close(ek.silhouette_samples(X, labels), BruteForce(X, labels).silhouettes())
    assert used.called


@pytest.mark.parametrize("size", [2, 30])
@pytest.mark.parametrize("shape", ["stretched", "lopsided"])
def test_the_bounds_hold_every_mean_distance(shape, size):
    rng = np.random.default_rng(0)
    labels = np.arange(30).repeat(size)
    X = rng.normal(size=(len(labels), 2)) * rng.lognormal(0, 1.5, (30, 2))[labels]
    X = (X if shape == "stretched" else X * np.abs(X)) + rng.normal(size=(30, 2))[labels]
    partition = Partition.read(X, labels)
    bounds = rivals.Rivals(partition.layout, partition._balls).bounds(np.arange(len(X)))
    lower, upper = map(np.transpose, bounds)
    squares = cdist(X, X).reshape(len(X), 30, size).mean(axis=2) ** 2
    assert (lower <= squares * (1 + 1e-9)).all()
    assert (squares <= upper * (1 + 1e-9)).all()
    to_centres = cdist(X, X.reshape(30, size, 2).mean(axis=1), "sqeuclidean")
    assert (lower > 2 * to_centres).any()


def test_a_slightly_wider_cluster_is_not_passed_over():
    with tiles_of(2):
        assert ek.dunn_score([0, 10, 21, 32], [0, 0, 1, 1]) == 1


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("shape", ["heap", "twins", "tiny", "uneven", "lattice"])
def test_the_nearest_pair_among_neighbours(shape, threaded):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        labels, X = rng.integers(0, 6, 400), rng.normal(size=(400, 3))
        if shape in ("twins", "lattice"):  # Each row's nearest is of its own cluster.
            source = np.arange(400) % (200 if shape == "twins" else 40)
            labels, X = labels[source], X[source] + (X / 1e3 if shape == "twins" else 0)
        elif shape != "heap":
            labels = rng.integers(0, 60, 400)
            labels[: 200 if shape == "uneven" else 0] %= 2
            X = X / 50 + rng.normal(size=(60, 3))[labels]
            X[labels == 1] += X[labels == 0].mean(axis=0) - X[labels == 1].mean(axis=0) + 0.08
        D, same = cdist(X, X), np.equal.outer(labels, labels)
        searched = patch.object(neighbours, "_search", wraps=neighbours._search)
        with tiles_of(32, threaded), searched as used:
            assert_close(ek.dunn_score(X, labels), D[~same].min() / D[same].max())
        assert used.called
