"""The gap statistic."""

import numpy as np
import pytest
from joblib import parallel_config
from scipy.sparse import csr_array
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import sk_evalkit as ek

X, _ = make_blobs(150, n_features=5, centers=3, random_state=0)
WARD = AgglomerativeClustering()


def gap(estimator=WARD, data=X, k=range(1, 6), **options):
    return ek.gap_statistic(estimator, data, k, **{"n_references": 5, "random_state": 0, **options})


@pytest.mark.parametrize("estimator", [KMeans(), GaussianMixture(), WARD])
def test_finds_the_blobs_and_leaves_the_estimator_alone(estimator):
    before = dict(vars(estimator))
    assert gap(estimator).best_k == 3
    assert vars(estimator) == before


@pytest.mark.parametrize("reference", ["pca", "box"])
def test_answers_one_cluster(reference):
    assert gap(data=np.random.default_rng(0).normal(size=(200, 3)), reference=reference).best_k == 1


def test_only_the_pca_reference_sees_a_slanted_cluster_as_one():
    rng = np.random.default_rng(0)
    slanted = rng.normal(size=(200, 1)) + rng.normal(0, 0.01, (200, 3))
    assert gap(KMeans(), slanted).best_k == 1
    assert gap(KMeans(), slanted, reference="box").best_k != 1


@pytest.mark.parametrize(
    ("gaps", "first", "best"),
    [
        ([0, 0.5, 0.55, 0.4], 2, 2),
        ([0, 0.05, 0.3, 0.2], 1, 1),
        ([0, 0.05, 1.4, 1.2], 1, 3),
        ([0, 0.05, 0.3, 1.4], 1, None),
    ],
)
def test_a_level_step_below_a_clear_peak_is_passed_over(gaps, first, best):
    result = ek.GapResult(np.arange(1, 5), np.array(gaps), np.full(4, 0.1), np.ones(4))
    assert (result.first_k, result.best_k) == (first, best)


def test_values_on_a_line():
    # Uniform data of length L in k equal parts has an inertia of n (L / k)² / 12.
    line = np.r_[np.linspace(0, 1, 200), np.linspace(9, 10, 200)][:, None]
    result = gap(KMeans(), line, [2, 1], n_references=30)
    observed = [400 * line.var(), 400 * line[:200].var()]
    np.testing.assert_allclose(result.inertia, observed)
    expected = np.log(400 * (10 / result.k) ** 2 / 12 / observed)
    np.testing.assert_allclose(result.gap, expected, atol=0.04)
    # The log variance of n uniform numbers has a variance of 0.8 / n.
    np.testing.assert_allclose(result.standard_error, np.sqrt(0.8 / 400), rtol=0.4)


def test_a_pipeline_is_judged_in_the_space_of_its_clusterer():
    pipeline = make_pipeline(StandardScaler(), WARD)
    result = gap(pipeline, param="agglomerativeclustering__n_clusters")
    np.testing.assert_allclose(result.gap, gap(data=scale(X)).gap)


def test_the_seed_decides_and_n_jobs_does_not():
    result = gap(KMeans())
    with parallel_config("threading"):
        np.testing.assert_allclose(gap(KMeans(), n_jobs=2).gap, result.gap)
    assert not np.allclose(gap(KMeans(), random_state=1).gap, result.gap)


def test_a_perfect_fit_wins():
    assert gap(data=np.eye(3).repeat(10, axis=0)).best_k == 3


def test_repr_states_the_choice(capsys):
    lines = repr(gap()).splitlines()
    assert lines[0] == "Gap statistic: best k = 3"
    assert [line.split()[0] for line in lines if line.endswith("<-")] == ["3"]
    assert capsys.readouterr() == ("", "")


def test_too_short_a_range_has_no_answer():
    result = gap(k=[1, 2, 3])
    assert result.best_k is None
    assert "still rising at k = 3" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": [3]}, "k needs at least 2"),
        ({"k": [1, 2, 150]}, "k must stay below the 150 rows"),
        ({"n_references": 1}, "n_references must be"),
        ({"reference": "normal"}, "reference must be"),
        ({"estimator": DBSCAN()}, "pass param"),
        ({"estimator": AgglomerativeClustering(metric="precomputed")}, "needs coordinates"),
        ({"estimator": KMeans(), "data": csr_array(X)}, "sparse"),
        ({"data": np.ones((20, 2))}, "All rows of X are equal"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        gap(**options)


def test_the_default_range_stops_below_the_rows():
    assert ek.gap_statistic(WARD, X[:8], n_references=2).k.tolist() == list(range(1, 8))
