"""The elbow rule, alone and as a search's refit."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import sk_evalkit as ek

K = np.arange(1, 7)
INERTIA = np.array([100, 50, 10, 9, 8, 7])
X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)


def inertias(X, k):
    return [KMeans(count, random_state=0).fit(X).inertia_ for count in k]


def search(estimator, grid, scoring, refit=None, data=X):
    options = {"cv": ek.WholeDataSplit(), "refit": refit or ek.refit_elbow()}
    return GridSearchCV(estimator, grid, scoring=scoring, error_score="raise", **options).fit(data)


def results(scores, key="score", **grid):
    candidates = [dict(zip(grid, row, strict=True)) for row in zip(*grid.values(), strict=True)]
    return {"params": candidates, f"mean_test_{key}": np.array(scores, dtype=float)}


@pytest.mark.parametrize("order", [K - 1, 6 - K, [3, 0, 5, 2, 1, 4]])
@pytest.mark.parametrize("values", [INERTIA, -INERTIA, 1 - INERTIA / 100, INERTIA / 1e12])
def test_any_order_and_form_of_the_curve(order, values):
    assert ek.find_elbow(K[order], values[order]) == 3


@pytest.mark.parametrize("k", [range(1, 12), range(2, 16), range(1, 26), [1, 2, 3, 4, 8, 16]])
def test_any_range_of_k(k):
    assert ek.find_elbow(k, inertias(X, k)) == 4


@pytest.mark.parametrize("power", [0, 0.1, 1, 2])
def test_a_power_law_has_no_elbow(power):
    assert ek.find_elbow(K, 100.0 / K**power) is None


@pytest.mark.parametrize("n_features", [2, 5, 20])
def test_one_gaussian_has_no_elbow(n_features):
    noise = np.random.default_rng(0).normal(size=(500, n_features))
    assert ek.find_elbow(range(1, 12), inertias(noise, range(1, 12))) is None


def test_perfect_fits():
    assert ek.find_elbow(K, [90, 20, 0, 1e-25, 0, 0]) == 3
    assert ek.find_elbow(K, [0, 0.7, 1, 1, 1, 1]) == 3
    assert ek.find_elbow(K, np.zeros(6)) is None


def test_recovery_from_a_poor_fit_is_no_elbow():
    assert ek.find_elbow(range(1, 8), [100, 50, 10, 9, 80, 8, 7.5]) == 3


@pytest.mark.parametrize(
    ("k", "values", "message"),
    [
        ([1, 2], [2, 1], "k needs at least 3"),
        ([1, 2, 2], [3, 2, 1], "k holds .* more than once"),
        ([0, 1, 2], [3, 2, 1], "k must hold numbers of clusters"),
        ([1, 1.5, 2], [3, 2, 1], "k must hold numbers of clusters"),
        ([1, 2, 3], [3, 2], "inconsistent lengths"),
        ([1, 2, 3], [3, np.nan, 1], "values contains NaN"),
        ([1, 2, 3], [0, 50, 90], "values must be inertias"),
        ([1, 2, 3], [3, 1, -1], "values must be inertias"),
    ],
)
def test_bad_curve(k, values, message):
    with pytest.raises(ValueError, match=message):
        ek.find_elbow(k, values)


@pytest.mark.parametrize(
    "scoring",
    [
        None,
        ek.get_scorer("neg_inertia"),
        ek.get_scorer("cluster_r2"),
        ek.get_scorers(["neg_inertia"]),
        ek.get_scorers(["cluster_r2", "neg_inertia"]),
    ],
)
def test_refit(scoring):
    fitted = search(KMeans(random_state=0), {"n_clusters": [6, 1, 5, 2, 4, 3, 7]}, scoring)
    assert fitted.best_estimator_.n_clusters == 4
    assert pickle.loads(pickle.dumps(fitted)).refit(fitted.cv_results_) == 4


def test_refit_in_a_pipeline_prefers_n_clusters():
    grid = {"kmeans__n_clusters": range(1, 8), "pca__n_components": [3, 5]}
    scorer = ek.get_scorer("cluster_r2", space="input")
    fitted = search(make_pipeline(PCA(), KMeans(random_state=0)), grid, scorer)
    assert fitted.best_params_["kmeans__n_clusters"] == 4


def test_refit_with_named_metric_and_parameter():
    model = make_pipeline(PCA(), GaussianMixture(random_state=0))
    param = "gaussianmixture__n_components"
    grid, scoring = {param: range(1, 8), "pca__n_components": [5]}, ek.get_scorer("cluster_r2")
    fitted = search(model, grid, {"share": scoring}, ek.refit_elbow("share", param=param))
    assert fitted.best_params_[param] == 4
    with pytest.raises(ValueError, match="pass param"):
        ek.refit_elbow("share")(fitted.cv_results_)


def test_refit_takes_the_first_best_candidate_of_each_k_and_skips_failures():
    scores = [-100, -50, -30, -10, -10, np.nan, -9, -np.inf, -7]
    assert ek.refit_elbow()(results(scores, n_clusters=[1, 2, 3, 3, 3, 3, 4, 5, 6])) == 3


@pytest.mark.parametrize(
    ("refit", "cv_results", "message"),
    [
        (ek.refit_elbow(), results(-100 / K, n_clusters=K), "no clear elbow for n_clusters"),
        (ek.refit_elbow(), results([-9, -1, np.nan], k=[1, 2, 3]), "at least 3 values of k"),
        (ek.refit_elbow(), results([0.8, 0.5, 0.4], k=[2, 3, 4]), "scored by cluster_r2"),
        (ek.refit_elbow(), results(-INERTIA, "dunn", k=K), r"scored \['dunn'\]"),
        (ek.refit_elbow(param="size"), results(-INERTIA, k=K), "param='size' is not one of"),
    ],
)
def test_refit_explains_why_it_cannot_choose(refit, cv_results, message):
    with pytest.raises(ValueError, match=message):
        refit(cv_results)


def test_refit_needs_a_number_of_clusters():
    with pytest.raises(ValueError, match=r"which of \['eps'\] is the number of clusters"):
        search(DBSCAN(), {"eps": [2, 3, 4]}, ek.get_scorer("cluster_r2"))


def test_refit_without_its_parentheses():
    with pytest.raises(ValueError, match="metric must be a name"):
        ek.refit_elbow(results(-INERTIA, k=K))


def test_refit_repr():
    assert repr(ek.refit_elbow(param="k")) == "refit_elbow(param='k')"


def test_poor_fits_at_the_end_make_no_elbow():
    explained = [0, 0.505, 0.796, 0.845, 0.871, 0.897, 0.896, 0.925, 0.922, 0.909]
    assert ek.find_elbow(range(1, 11), explained) == 3


def test_the_rule_is_pickled_by_its_public_name():
    assert b"sk_evalkit." not in pickle.dumps(ek.refit_elbow("cluster_r2", param="k"))


@pytest.mark.parametrize("seed", range(6))
def test_iris_bends_early_however_lucky_the_fits(seed):
    iris = scale(load_iris().data)
    curve = [KMeans(k, random_state=seed).fit(iris).inertia_ for k in range(1, 13)]
    assert ek.find_elbow(range(1, 13), curve) == 2


def test_a_mild_bend_at_two_counts_unless_a_gaussian_could_give_it():
    penguins = [1, 0.414, 0.279, 0.221, 0.171, 0.149, 0.136, 0.125]
    assert ek.find_elbow(range(1, 9), penguins) == 2
    # The best quantizers of a normal variable, with as much variance again that none explains.
    stretched = 0.4 + 0.6 * np.array([1, 0.3634, 0.1902, 0.1175, 0.0799, 0.058, 0.044])
    assert ek.find_elbow(range(1, 8), stretched) is None


def test_the_error_names_the_strongest_bend():
    with pytest.raises(ValueError, match=r"no clear elbow .* strongest bend is at 3"):
        ek.refit_elbow()(results([-100, -70, -54, -48, -43.5, -40, -37], k=range(1, 8)))
