"""The path silhouette and DBCV agree with their definitions, and know clusters of any shape."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import DisjointSet, cophenet, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import logsumexp
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek
from sk_evalkit._statistics.clusters import density, spanning
from tests.metrics.test_clustering import peak_bytes
from tests.metrics.test_clustering_definitions import (
    NEAR_ORIGIN,
    BruteForce,
    assert_close,
    problems,
    seeded,
    tiles_of,
)

IRIS, SPECIES = load_iris(return_X_y=True)


def path_silhouettes(X, labels, weights=None, noise="penalize", metric="euclidean"):
    truth = BruteForce(X, labels, weights, noise, metric)
    rows = np.flatnonzero(truth.judged)
    steps = squareform(truth.D[np.ix_(rows, rows)], checks=False).clip(min=0)
    truth.D[np.ix_(rows, rows)] = squareform(cophenet(linkage(steps, "single")))
    return truth.silhouettes()


def dbcv(X, labels, weights=None, noise="penalize", metric="euclidean"):
    """Follow the paper with Kruskal's method, on the full matrix."""
    truth, parts = BruteForce(X, labels, weights, noise, metric), []
    squares = truth.D**2
    for members in truth.clusters:
        if np.maximum(truth.w[members], 1).sum() == 1:
            continue
        _, firsts, copies = np.unique(X[members], axis=0, return_index=True, return_inverse=True)
        rows, w = members[firsts], np.bincount(copies.ravel(), truth.w[members])
        within, cores = squares[np.ix_(rows, rows)], np.zeros(len(rows))
        for i in range(len(rows) if len(rows) > 1 else 0):
            logs, others = -X.shape[1] * np.log(np.delete(within[i], i)), np.delete(w, i)
            cores[i] = np.exp(-logsumexp(logs, b=others / others.sum()) / X.shape[1])
        order = cores.argsort()
        rows, cores = rows[order], cores[order]
        reach = np.maximum(squares[np.ix_(rows, rows)], np.maximum.outer(cores, cores))
        joined = DisjointSet(range(len(rows)))
        edges = sorted((reach[i, j], i, j) for j in range(len(rows)) for i in range(j))
        tree = [edge for edge in edges if joined.merge(*edge[1:])]
        inner = np.bincount([end for edge in tree for end in edge[1:]], minlength=len(rows)) > 1
        longest = max([e for e in tree if inner[e[1]] and inner[e[2]]] or tree or [(0,)])[0]
        inner |= not inner.any()
        parts.append((rows[inner], cores[inner], longest, w.sum()))
    total = 0
    for rows, cores, longest, mass in parts:
        nearest = min(
            np.maximum(squares[np.ix_(rows, others)], np.maximum.outer(cores, theirs)).min()
            for others, theirs, _, _ in parts
            if others is not rows
        )
        total += mass * (nearest - longest) / (max(nearest, longest) or 1)
    return total / truth.w[truth.judged].sum()


@seeded(80)
@given(problems(), st.sampled_from([4, 16, 384]), st.sampled_from([0, 10]), st.booleans())
def test_path_silhouette(problem, tile, narrow, threaded):
    X, labels, weights, noise = problem
    with tiles_of(tile, threaded), pytest.MonkeyPatch.context() as patch:
        patch.setattr(spanning, "NARROW", narrow)
        found = ek.silhouette_samples(X, labels, metric="path", sample_weight=weights, noise=noise)
    assert_close(found, path_silhouettes(*problem))


@pytest.mark.parametrize(("d", "threaded"), [(2, True), (3, False), (14, True), (140, False)])
def test_paths_between_many_groups_larger_than_a_rows_memory(d, threaded):
    X, groups = make_blobs(900, d, centers=30, cluster_std=0.15, random_state=d)
    with tiles_of(48, threaded):
        found = ek.silhouette_samples(X, groups % 7, metric="path")
    assert_close(found, path_silhouettes(X, groups % 7))


@seeded(12)
@given(problems(NEAR_ORIGIN, min_features=2), st.sampled_from(["euclidean", "cosine", "cityblock"]))
def test_paths_of_other_steps(problem, metric):
    X, labels, weights, noise = problem
    expected = path_silhouettes(*problem, metric)
    options = {"metric": "path", "sample_weight": weights, "noise": noise}
    for data, step in [(X, metric), (csr_array(X), metric), (squareform(pdist(X, metric)), None)]:
        with tiles_of(24):
            params = {"metric": step or "precomputed"}
            found = ek.silhouette_samples(data, labels, metric_params=params, **options)
        assert_close(found, expected)


def test_penalized_noise_bridges_clusters():
    X, labels = [0, 1, 2, 3, 4, 5], [0, 0, -1, -1, 1, 1]
    assert ek.silhouette_score(X, labels, metric="path") == 0
    assert ek.silhouette_score(X, labels, metric="path", noise="drop") == pytest.approx(2 / 3)


def test_a_far_outlier_costs_the_other_paths_no_digits():
    X, labels = np.r_[IRIS, [[1e7] * 4]], np.r_[SPECIES, 3]
    assert_close(ek.silhouette_samples(X, labels, metric="path"), path_silhouettes(X, labels))


def test_a_sample_of_path_silhouettes_walks_through_all_rows():
    X, labels = np.r_[0:50, 53:103], np.arange(100) // 50
    assert ek.silhouette_score(X, labels, metric="path", sample_size=4) == pytest.approx(0.75)


@seeded(60)
@given(
    problems(["overlap", "blobs", "rings", "shared rows", "singletons", "far apart"], 2),
    st.sampled_from([4, 384]),
    st.sampled_from(["euclidean", "euclidean", "cityblock"]),
    st.booleans(),
)
def test_dbcv(problem, tile, metric, threaded):
    X, labels, weights, noise = problem
    with tiles_of(tile, threaded):
        found = ek.dbcv_score(X, labels, metric=metric, sample_weight=weights, noise=noise)
    assert_close(found, dbcv(*problem, metric))


@pytest.mark.parametrize("scale", [1e-250, 1e-6, 1, 1e120])
def test_dbcv_with_384_features_at_any_scale(scale):
    X, labels = make_blobs(90, 384, cluster_std=4, random_state=0)
    assert_close(ek.dbcv_score(scale * X, labels), dbcv(X, labels))


def test_dbcv_of_sparse_rows_and_angles():
    X, labels = make_blobs(60, 5, random_state=0)
    assert_close(ek.dbcv_score(csr_array(X), labels), dbcv(X, labels))
    assert_close(ek.dbcv_score(X, labels, metric="cosine"), dbcv(X, labels, metric="cosine"))


@pytest.mark.parametrize("X", [IRIS, IRIS.round(), np.argwhere(np.ones((15, 10))) * 0.1])
def test_ties_are_broken_by_the_data_alone(X):
    expected = ek.dbcv_score(X, SPECIES)
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(150)
        with tiles_of(384 if seed else 8):
            assert_close(ek.dbcv_score(X[order] * 7**seed + seed, 2 - SPECIES[order]), expected)


def test_rounding_does_not_decide_which_row_is_denser():
    cores = np.array([1 + 1e-13, 1, 1 - 1e-6])
    assert density._densest_first(cores).tolist() == [2, 0, 1]


def test_dbcv_of_equal_rows_and_of_lone_ones():
    assert ek.dbcv_score([0, 0, 5, 5], [0, 0, 1, 1]) == 1
    assert ek.dbcv_score([0, 1, 5, 6, 1.1], [0, 0, 1, 1, 2]) == pytest.approx(0.8 * 15 / 16)
    with pytest.warns(UndefinedMetricWarning, match="more than one row"):
        assert np.isnan(ek.dbcv_score([0, 1, 5], [0, 0, 1]))


PATH = {"metric": "path"}


@pytest.mark.parametrize(("name", "options"), [("dbcv", {}), ("silhouette", PATH)])
class TestBoth:
    def test_rings_and_moons_beat_their_halves(self, name, options):
        score = ek.get_metric(name)
        for X, labels in [
            make_moons(300, noise=0.04, random_state=0),
            make_circles(300, noise=0.03, factor=0.4, random_state=0),
        ]:
            halves = KMeans(2, random_state=0).fit_predict(X)
            assert score(X, labels, **options) > 0.6 > 0.3 > score(X, halves, **options)

    def test_equal_rows_are_the_fault_of_the_data(self, name, options):
        with pytest.warns(UndefinedMetricWarning, match="all rows of X are equal"):
            assert np.isnan(ek.get_metric(name)(np.ones((4, 2)), [0, 0, 1, 1], **options))

    def test_memory_is_not_rows_times_rows(self, name, options):
        X, labels = make_blobs(4000, 12, centers=2, random_state=0)
        assert peak_bytes(lambda: ek.get_metric(name)(X, labels, **options)) < 15e6


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("dunn", PATH, "silhouette takes it"),
        ("dbcv", PATH, "silhouette takes it"),
        ("dbcv", {"metric": "precomputed"}, "silhouette takes it"),
        ("silhouette", {**PATH, "metric_params": PATH}, "is not 'path'"),
        ("silhouette", {**PATH, "metric_params": {"metric": "far"}}, "must be the name"),
    ],
)
def test_distances_that_do_not_suit(name, options, message):
    with pytest.raises(ValueError, match=message):
        ek.get_metric(name)(cdist(IRIS, IRIS), SPECIES, **options)
