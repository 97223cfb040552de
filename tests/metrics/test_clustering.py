"""Known values, undefined cases, sampling, distances and bad input of the cluster metrics."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics as sk
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.datasets import load_iris, load_wine, make_blobs, make_circles
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import radius_neighbors_graph
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import sk_evalkit as ek
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.clusters.distances import BOOLEAN, NAMES, Euclidean
from sk_evalkit._undefined import Undefined

COMPARING = ["dunn", "silhouette", "calinski_harabasz", "davies_bouldin"]
ALL = [*COMPARING, "inertia", "cluster_r2"]
PAIRS = [0, 0, 1, 1]
IRIS, SPECIES = load_iris(return_X_y=True)


def function(name):
    return lookup(name).function


def why_undefined(name, X, labels):
    metric = lookup(name)
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert np.isnan(metric.function(X, labels))
    assert len(caught) == 1
    with pytest.raises(Undefined) as raised:
        metric.apply(metric.read(X, labels))
    return raised.value.cause, raised.value.blame


@pytest.mark.parametrize("labels", [PAIRS, [7, 7, 2, 2], list("bbaa"), [True, True, False, False]])
def test_dunn_however_the_clusters_are_named(labels):
    assert ek.dunn_score([0, 2, 10, 14], labels) == 2


def test_silhouette_survives_an_offset():
    X = np.array([0, 1, 10, 11]) + 1.7e9
    assert ek.silhouette_score(X, PAIRS) == pytest.approx(0.89975, abs=1e-5)


@pytest.mark.parametrize(("noise", "expected"), [("penalize", 0.59983), ("drop", 0.89975)])
def test_silhouette_with_noise(noise, expected):
    value = ek.silhouette_score([0, 1, 10, 11, -50, 60], [*PAIRS, -1, -1], noise=noise)
    assert value == pytest.approx(expected, abs=1e-5)


def test_noise_does_not_improve_a_negative_silhouette():
    clean = ek.silhouette_score([0, 10, 1, 11], PAIRS)
    assert ek.silhouette_score([0, 10, 1, 11, 5], [*PAIRS, -1]) == clean < 0


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz", "davies_bouldin"])
def test_equals_scikit_learn(name):
    theirs = getattr(sk, f"{name}_score")(IRIS, SPECIES - 1)
    assert function(name)(IRIS, SPECIES - 1, noise="cluster") == pytest.approx(theirs, rel=1e-9)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    "container",
    [np.ndarray.tolist, np.asfortranarray, pd.DataFrame, pl.DataFrame, sparse.coo_matrix],
)
def test_containers(name, container):
    labels = np.array(["a", "b", "c"])[SPECIES]
    assert function(name)(container(IRIS), labels) == pytest.approx(function(name)(IRIS, SPECIES))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_small_integers_do_not_wrap(name, container):
    X = np.array([[0], [20], [200], [255]], dtype=np.uint8)
    assert function(name)(container(X), PAIRS) == pytest.approx(function(name)(X * 1.0, PAIRS))


def test_inertia_survives_an_outlier_of_negligible_weight():
    value = ek.inertia([0, 1, 1e9], [0, 0, 0], sample_weight=[1, 1, 1e-30])
    assert value == pytest.approx(0.5, rel=1e-6)


@pytest.mark.parametrize("name", COMPARING)
@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([3, 3, 3, 3], "there is only one cluster"),
        ([0, 0, -1, -1], "there is only one cluster"),
        ([0, 1, 2, 3], "every row is its own cluster"),
    ],
)
def test_nothing_to_compare(name, labels, cause):
    assert why_undefined(name, [0, 1, 5, 7], labels) == (cause, "model")


@pytest.mark.parametrize("name", ALL)
def test_all_noise(name):
    assert why_undefined(name, [0, 1, 5], [-1, -1, -2]) == ("every row is noise", "model")


@pytest.mark.parametrize("name", ["dunn", "calinski_harabasz", "davies_bouldin"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_clusters_of_zero_diameter(name, container):
    X = container(np.array([[0.1, 0], [0.7, 0.3]]).repeat(500, axis=0))
    cause, blame = why_undefined(name, X, np.arange(1000) // 500)
    assert (cause, blame) == ("every cluster has zero diameter", "model")


def test_silhouette_of_zero_diameter_is_one():
    assert ek.silhouette_score([0.1, 0.1, 0.7, 0.7], PAIRS) == 1


def test_davies_bouldin_does_not_reward_a_shared_centroid():
    cause, blame = why_undefined("davies_bouldin", [-1, 1, -2, 2, 8, 9], [*PAIRS, 2, 2])
    assert (cause, blame) == ("two clusters have the same centroid", "model")


@pytest.mark.parametrize("name", [*COMPARING, "cluster_r2"])
@pytest.mark.parametrize("labels", [PAIRS, [0, 0, 0, 0]])
@pytest.mark.parametrize("X", [np.full((4, 2), 0.1), sparse.csr_array((4, 2))])
def test_constant_rows_are_the_fault_of_the_data(name, labels, X):
    assert why_undefined(name, X, labels) == ("all rows of X are equal", "data")
    assert np.isfinite(lookup(name).no_skill)


def test_one_cluster_explains_nothing():
    assert ek.inertia([0, 2, 4], [0, 0, 0]) == 8
    assert ek.cluster_r2_score([0.1, 0.2, 0.7], [0, 0, 0]) == 0


def test_undefined_silhouette_samples_keep_their_shape():
    with pytest.warns(UndefinedMetricWarning, match="only one cluster"):
        np.testing.assert_array_equal(ek.silhouette_samples([0, 1, 2], [0, 0, 0]), [np.nan] * 3)


@pytest.mark.parametrize("weighted", [False, True])
def test_sampled_silhouette_is_unbiased(weighted):
    X, labels = make_blobs([150, 40, 3], cluster_std=[4, 2, 1], random_state=0)
    weights = np.exp(X[:, 0] / 4) if weighted else None
    estimates = [
        ek.silhouette_score(X, labels, sample_size=12, random_state=seed, sample_weight=weights)
        for seed in range(600)
    ]
    error = np.mean(estimates) - ek.silhouette_score(X, labels, sample_weight=weights)
    assert abs(error) < 3 * np.std(estimates) / np.sqrt(len(estimates)) < 0.015


def test_sample_keeps_every_cluster():
    # Rows of a cluster share one silhouette, so any sample that weighs all clusters is exact.
    X, labels = np.r_[np.zeros(998), 5, 7], np.r_[np.zeros(998), 1, 2]
    assert ek.silhouette_score(X, labels, sample_size=1) == pytest.approx(0.998)


def test_sample_is_reproducible_and_ignores_cluster_numbers():
    X, labels = make_blobs(1500, centers=40, random_state=0)
    first, second, other = (
        ek.silhouette_score(X, numbers, sample_size=600, random_state=seed)
        for numbers, seed in [(labels, 0), (39 - labels, 0), (labels, 1)]
    )
    assert first == pytest.approx(second, rel=1e-12)
    assert first != other
    assert first == pytest.approx(ek.silhouette_score(X, labels), abs=0.03)


def test_oversized_sample_is_exact():
    exact = ek.silhouette_score(IRIS, SPECIES)
    assert ek.silhouette_score(IRIS, SPECIES, sample_size=150) == exact


@pytest.mark.parametrize("metric", sorted(NAMES - {"precomputed", "path"}))
def test_every_distance(metric):
    rng = np.random.default_rng(0)
    X, labels = rng.random((400, 2 if metric == "haversine" else 12)), rng.integers(0, 2, 400)
    X[labels == 1] **= 2
    X = X > 0.2 if metric in BOOLEAN else X
    if metric in ("infinity", "jensenshannon", "p"):
        D = squareform(pdist(X, {"infinity": "chebyshev", "p": "minkowski"}.get(metric, metric)))
    else:
        D = sk.pairwise_distances(X, metric=metric)
    np.fill_diagonal(D, 0)
    expected = sk.silhouette_samples(D, labels, metric="precomputed")
    np.testing.assert_allclose(ek.silhouette_samples(X, labels, metric=metric), expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_estimated_distances_read_weights_as_repeats(metric):
    weights = np.arange(150) % 3
    repeated = ek.dunn_score(IRIS.repeat(weights, axis=0), SPECIES.repeat(weights), metric=metric)
    weighted = ek.dunn_score(IRIS, SPECIES, metric=metric, sample_weight=weights)
    assert weighted == pytest.approx(repeated)


@pytest.mark.parametrize("p", [1, 2, 3])
def test_distance_parameters(p):
    expected = pytest.approx(sk.silhouette_score(IRIS, SPECIES, metric="minkowski", p=p))
    assert ek.silhouette_score(IRIS, SPECIES, metric="minkowski", p=p, n_jobs=2) == expected
    assert ek.silhouette_score(IRIS, SPECIES, metric="p", metric_params={"p": p}) == expected


def test_callable_distance():
    value = ek.dunn_score([0, 2, 10, 14], PAIRS, metric=lambda a, b: abs(a - b).sum() ** 2)
    assert value == 4


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_cosine_with_empty_rows_equals_scikit_learn(container):
    X = container(IRIS * (np.arange(150) % 20 > 0)[:, None])
    expected = sk.silhouette_score(X, SPECIES, metric="cosine")
    assert ek.silhouette_score(X, SPECIES, metric="cosine") == pytest.approx(expected)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_parallel_rows_are_equal_under_cosine(container):
    lengths, labels = np.random.default_rng(0).random((40, 1)), np.arange(40) % 2
    X = container(lengths * np.array([[0.3, 0.7, 0], [0.9, 0, 0.1]])[labels])
    with pytest.warns(UndefinedMetricWarning, match="zero diameter"):
        assert np.isnan(ek.dunn_score(X, labels, metric="cosine"))
    assert ek.silhouette_score(X, np.arange(40) % 4, metric="cosine") == 0


def peak_bytes(call, *arguments):
    tracemalloc.start()
    try:
        call(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ALL)
def test_memory_is_not_rows_times_rows_or_clusters(name):
    X = np.random.default_rng(0).normal(size=(6000, 3))
    with threadpool_limits(2):
        assert peak_bytes(function(name), X, np.arange(6000) % 3000) < 15e6


@pytest.mark.parametrize("name", ALL)
def test_sparse_rows_stay_sparse(name):
    rng = np.random.default_rng(0)
    entries = rng.random(6000), (np.arange(6000) % 600, rng.integers(0, 100_000, 6000))
    assert peak_bytes(function(name), sparse.csr_array(entries), np.arange(600) % 100) < 15e6


@pytest.mark.parametrize("shape", ["blobs", "rings", "overlap", "lattice"])
def test_dunn_measures_few_of_the_pairs(shape, monkeypatch):
    n, rng = 30_000, np.random.default_rng(0)
    lattice = rng.integers(0, 3, (n, 2))
    X, labels = {
        "blobs": make_blobs(n, 10, centers=8, random_state=0),
        "rings": make_circles(n, noise=0.03, factor=0.5, random_state=0),
        "overlap": (rng.normal(size=(n, 2)), rng.integers(0, 3, n)),
        "lattice": (lattice, lattice[:, 0]),
    }[shape]
    measured, measure_from = [], Euclidean.measure_from

    def counting(space, rows):
        def measure(others):
            tile = measure_from(space, rows)(others)
            measured.append(tile.size)
            return tile

        return measure

    monkeypatch.setattr(Euclidean, "measure_from", counting)
    assert ek.dunn_score(X, labels) > 0
    assert 0 < sum(measured) < 0.1 * n**2 / 2


LINE = np.array([[0.0], [1], [5], [7]])
SQUARE = cdist(LINE, LINE)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([0, np.nan, 2, 3], {}, "X contains NaN .* row 1"),
        (sparse.csr_array([[0], [1], [np.inf], [3]]), {}, "X contains infinity, first at row 2"),
        ([0, 1e200, 2, 3], {}, "X are too large"),
        (list("abcd"), {}, "X must hold numbers"),
        ([], {}, "X is empty"),
        ([0, 1, 2], {}, "X has 3 rows, labels has 4"),
        (LINE, {"sample_weight": [1, -1, 1, 1]}, "sample_weight contains a negative"),
        (LINE, {"metric": "precomputed"}, "X must be a square"),
        (-SQUARE, {"metric": "precomputed"}, "X must hold distances"),
        (SQUARE + 1, {"metric": "precomputed"}, "X must be zero on its diagonal"),
        (np.triu(SQUARE), {"metric": "precomputed"}, "X must be symmetric"),
        (SQUARE * np.nan, {"metric": "precomputed"}, "X contains NaN"),
        (sparse.csr_array(SQUARE * (SQUARE < 5)), {"metric": "precomputed"}, "leaves some out"),
        (LINE, {"metric_params": {"q": 1}}, r"metric_params named \['q'\]"),
        (LINE, {"metric": "haversine"}, "metric='haversine' fails on X"),
        (LINE.repeat(2, axis=1), {"metric": "correlation"}, "metric gives NaN"),
        (LINE.repeat(2, axis=1), {"metric": "mahalanobis"}, "linearly dependent"),
        (LINE * [1, 0], {"metric": "seuclidean"}, "constant feature"),
        (sparse.csr_array(LINE), {"metric": "seuclidean"}, "X is sparse"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        ek.dunn_score(X, PAIRS, **options)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("dunn", "metric", "euclidian"),
        ("dunn", "metric_params", 3),
        ("dunn", "separation", "ward"),
        ("dunn", "diameter", "single"),
        ("inertia", "noise", "ignore"),
        ("silhouette", "sample_size", 0.5),
        ("silhouette", "random_state", "seed"),
    ],
)
def test_bad_option_fails_before_any_data(name, option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        lookup(name, **{option: value})


@pytest.mark.parametrize("option", ["separation", "diameter"])
@pytest.mark.parametrize("metric", ["precomputed", "jaccard"])
def test_centroids_need_coordinates(option, metric):
    with pytest.raises(ValueError, match="needs coordinates"):
        lookup("dunn", metric=metric, **{option: "centroid"})


@pytest.mark.parametrize("name", ["dice", "minkowski", "seuclidean", "jaccard", "mahalanobis"])
def test_a_users_distance_is_not_taken_for_its_namesake(name):
    def distance(a, b, out=1):
        return out * np.abs(a - b).sum()

    distance.__name__ = name
    X, labels = IRIS[::5], SPECIES[::5]
    for score in (ek.silhouette_score, ek.dunn_score, ek.dbcv_score):
        expected = pytest.approx(score(X, labels, metric="cityblock"))
        assert score(X, labels, metric=distance) == expected
        assert score(X, labels, metric=distance, metric_params={"out": 2}) == expected


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize(
    ("name", "options"),
    [*((name, {}) for name in [*ALL, "dbcv"]), ("silhouette", {"metric": "path"})],
)
def test_noise_may_lack_coordinates(name, options, container):
    X = container(np.r_[IRIS, [[np.nan, 1, 1, 1], [np.inf, 1, 1, -np.inf]] * 25])
    labels, clean = np.r_[SPECIES, [-3, -2] * 25], function(name)(IRIS, SPECIES, **options)
    assert function(name)(X, labels, noise="drop", **options) == pytest.approx(clean)
    # A quarter of the rows is noise, and counts as far from the mean as any other.
    total = IRIS.var(axis=0).sum() * 150
    left = ek.inertia(IRIS, SPECIES) + total / 3
    expected = {
        "dunn": 0.75 * clean / (1 + 0.25 * clean),
        "davies_bouldin": (1 + clean) / 0.75 - 1,
        "inertia": left,
        "calinski_harabasz": (total * 4 / 3 - left) / left * 197 / 2,
    }.get(name, 0.75 * clean)
    assert function(name)(X, labels, **options) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"X contains NaN .* row 150"):
        function(name)(X, labels, noise="cluster", **options)


def test_only_noise_may_lack_distances():
    X, labels = np.r_[[[np.nan]], LINE, [[3]]], np.array([-1, *PAIRS, -1])
    expected = [0, *ek.silhouette_samples(LINE, PAIRS), 0]
    for data, metric in [(X, "euclidean"), (X, "seuclidean"), (cdist(X, X), "precomputed")]:
        assert ek.silhouette_samples(data, labels, metric=metric) == pytest.approx(expected)
    X[2] = np.nan
    for data, metric in [(X, "euclidean"), (cdist(X, X), "precomputed")]:
        with pytest.raises(ValueError, match="X contains NaN"):
            ek.silhouette_score(data, labels, metric=metric)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_hdbscan_on_rows_with_nan():
    X, labels = make_blobs(99, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    holed = np.r_[X, [[np.nan, 0]]]
    score = ek.get_scorer("silhouette")(HDBSCAN(20).fit(holed), holed)
    assert score == pytest.approx(0.99 * ek.silhouette_score(X, labels))


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.dok_array])
def test_sparse_precomputed_distances_with_equal_rows(container):
    X, labels = IRIS[::3].round(), SPECIES[::3]
    matrix = container(cdist(X, X))
    expected = sk.silhouette_samples(matrix, labels, metric="precomputed")
    assert ek.silhouette_samples(matrix, labels, metric="precomputed") == pytest.approx(expected)


def test_a_graph_of_neighbours_is_no_matrix_of_distances():
    graph = radius_neighbors_graph(IRIS, 1, mode="distance")
    with pytest.raises(ValueError, match="graph of neighbours"):
        ek.silhouette_score(graph, SPECIES, metric="precomputed")


def judged(name, sizes, weights=None, **options):
    """Return a metric as scorers see it, and as its function does, of far-apart clusters."""
    labels = np.arange(len(sizes)).repeat(sizes)
    X = 100 * labels + np.random.default_rng(0).random(len(labels))
    metric = lookup(name).as_judge().bind(**options)
    textbook = function(name)(X, labels, sample_weight=weights)
    return metric.quietly(metric.read(X, labels, weights)), textbook


@pytest.mark.parametrize("name", [*COMPARING, "dbcv"])
def test_judges_need_two_clusters_of_substance(name):
    for sizes in [(200, 2), (180, 20), (150, 3, *[1] * 20)]:
        value, textbook = judged(name, sizes)
        assert np.isnan(value)
        assert np.isfinite(textbook)
    for sizes in [(179, 21), (100, 50, 1), (3, 2)]:
        value, textbook = judged(name, sizes)
        assert value == textbook


def test_min_cluster_size_overrides_and_weights_count():
    for size, is_defined in [(None, True), (1, True), (3, True), (4, False)]:
        assert np.isfinite(judged("dunn", (200, 3), min_cluster_size=size)[0]) == is_defined
    assert np.isnan(judged("dunn", (50, 50), min_cluster_size=51)[0])
    heavy = np.r_[np.ones(200), 50, 50]
    assert np.isfinite(judged("dunn", (200, 2), heavy)[0])
    assert np.isfinite(judged("dunn", (200, 2), heavy, min_cluster_size=100)[0])
    with pytest.raises(ValueError, match="min_cluster_size must be"):
        ek.get_scorer("dunn", min_cluster_size=0.1)


@pytest.mark.parametrize("name", ["inertia", "cluster_r2"])
def test_an_elbow_can_use_any_clustering(name):
    value, textbook = judged(name, (200, 1))
    assert value == textbook


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_no_outlier_wins_a_search_on_wine():
    X, names = scale(load_wine().data), ["dunn", "neg_davies_bouldin", "silhouette"]
    grid = {"linkage": ["single", "average", "ward"], "n_clusters": [2, 3, 5, 25]}
    results = GridSearchCV(
        AgglomerativeClustering(), grid,
        scoring=ek.get_scorers(names), cv=ek.WholeDataSplit(), refit=False, error_score="raise",
    ).fit(X).cv_results_  # fmt: skip
    for name in names:
        winner = results["params"][results[f"mean_test_{name}"].argmax()]
        assert np.bincount(AgglomerativeClustering(**winner).fit_predict(X)).max() < 120
