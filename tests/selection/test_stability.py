"""Cluster-wise stability under the bootstrap."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy.sparse import coo_matrix, csr_array
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import Ridge
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

X, _ = make_blobs([60, 40, 20], n_features=5, random_state=0)


def stability(estimator, data=X, **options):
    return ek.cluster_stability(estimator, data, **{"n_resamples": 6, "random_state": 0, **options})


def test_the_definition():
    fits = []

    class Dice(ClusterMixin, BaseEstimator):
        def fit(self, X, y=None):
            self.labels_ = np.random.default_rng(len(fits)).choice([-1, 0, 2, 5], len(X))
            fits.append([set(X[self.labels_ == label, 0]) for label in (0, 2, 5, -1)])
            return self

    result = stability(Dice(), np.arange(14.0)[:, None], n_resamples=30)
    expected = []
    for cluster in fits[0][:3]:
        drawn = [(cluster & set().union(*fit), fit[:3]) for fit in fits[1:]]
        expected.append(
            np.mean([max(len(a & b) / len(a | b) for b in found) for a, found in drawn if a])
        )
    assert result.clusters.tolist() == [0, 2, 5]
    assert result.sizes.tolist() == [len(cluster) for cluster in fits[0][:3]]
    assert result.jaccard == pytest.approx(expected)
    assert result.score == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (KMeans(3, n_init=3), csr_array(X)),
        (make_pipeline(StandardScaler(), GaussianMixture(3, n_init=3)), pd.DataFrame(X)),
        (HDBSCAN(), pl.DataFrame(X)),
        (AgglomerativeClustering(3), X.tolist()),
        (DBSCAN(5, metric="precomputed"), cdist(X, X)),
    ],
)
def test_real_clusters_come_back(estimator, data):
    result = stability(estimator, data)
    assert (result.score, sorted(result.sizes)) == (1, [20, 40, 60])
    assert not hasattr(estimator, "n_features_in_")


def test_a_fitted_model_keeps_its_numbers_and_its_split_cluster_shows():
    model = KMeans(4, n_init=3, random_state=1).fit(X).set_params(random_state=None)
    result = stability(model)
    assert result.labels.tolist() == model.labels_.tolist()
    readings = [line.split()[-1] for line in repr(result).splitlines()[2:]]
    for cluster, reading in enumerate(readings):
        assert (reading == "stable") == (result.sizes[cluster] in (20, 40))


def test_the_seed_decides_and_n_jobs_does_not():
    result = stability(KMeans(6))
    with parallel_config("threading"):
        assert stability(KMeans(6), n_jobs=2).jaccard.tolist() == result.jaccard.tolist()
    assert stability(KMeans(6), random_state=1).score != result.score


@pytest.mark.parametrize("estimator", [KMeans(1), DBSCAN(1e-6)])
def test_fewer_than_two_clusters_earn_no_score(estimator):
    with pytest.warns(UndefinedMetricWarning, match="fewer than two clusters"):
        assert np.isnan(stability(estimator).score)


def test_bad_input():
    with pytest.raises(ValueError, match="must be a clusterer"):
        stability(Ridge())
    with pytest.raises(ValueError, match="n_resamples must be"):
        stability(KMeans(), n_resamples=0)


def test_a_matrix_of_connectivity_follows_the_resampled_rows():
    X = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)[0]
    model = AgglomerativeClustering(3, connectivity=csr_array(cdist(X, X) < 12))
    assert ek.cluster_stability(model, X, n_resamples=5, random_state=0).score == 1


def test_a_sparse_format_that_has_no_rows_to_take():
    assert stability(KMeans(3), coo_matrix(X)).score == stability(KMeans(3), X).score


def test_clusters_that_come_back_under_other_numbers_keep_their_own():
    model = AgglomerativeClustering(3).fit(X)
    model.labels_ = (model.labels_ + 1) % 3
    assert np.array_equal(stability(model).labels, model.labels_)


@pytest.mark.parametrize("judge", [stability, ek.evaluate, ek.SilhouetteDisplay.from_estimator])
def test_a_copy_that_finds_other_clusters_is_pointed_out(judge):
    model = DBSCAN(2, min_samples=10).fit(X, sample_weight=np.full(len(X), 10))
    with pytest.warns(UserWarning, match="differ from labels_"):
        judge(model, X)


def test_one_cluster_of_the_training_rows_is_not_the_noise_of_others():
    model = DBSCAN(50).fit(X)
    with pytest.warns(UserWarning, match="differ from labels_"):
        assert "no clusters" in ek.evaluate(model, 1000 * X).findings[0]
