import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import sk_evalkit as ek

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

BLOBS, TRUTH = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], cluster_std=0.6, random_state=0)
IRIS = load_iris().data


def search(model, grid, X, scoring, **options):
    return GridSearchCV(
        model, grid, scoring=scoring, cv=ek.WholeDataSplit(), error_score="raise", **options
    ).fit(X)


@pytest.mark.parametrize(
    ("model", "parameter", "values"),
    [
        (KMeans(random_state=0), "n_clusters", [1, 3, 6]),
        (GaussianMixture(random_state=0), "n_components", [1, 3, 6]),
        (AgglomerativeClustering(), "n_clusters", [1, 3, 6]),
        (DBSCAN(), "eps", [0.01, 0.5, 9]),
        (HDBSCAN(), "min_cluster_size", [90, 20, 70]),
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_search_without_y(model, parameter, values, n_jobs):
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {f"{type(model).__name__.lower()}__{parameter}": values}
    fitted = search(
        pipeline,
        grid,
        BLOBS,
        ek.get_scorers("clustering"),
        refit=ek.refit_best("dunn"),
        n_jobs=n_jobs,
    )
    assert fitted.best_index_ == 1
    expected = ek.silhouette_score(StandardScaler().fit_transform(BLOBS), TRUTH)
    assert fitted.cv_results_["mean_test_silhouette"][1] == approx(expected)


def test_one_cluster_ranks_last():
    X = np.array([0, 1, 10, 11, 20, 21.0])[:, None]
    fitted = search(
        KMeans(random_state=0), {"n_clusters": [1, 2, 3]}, X, ek.get_scorer("silhouette")
    )
    assert fitted.cv_results_["rank_test_score"].tolist() == [3, 2, 1]
    assert fitted.best_score_ == approx(0.8981, abs=5e-5)


def test_singletons_do_not_win_with_infinity():
    assert (
        search(DBSCAN(min_samples=1), {"eps": [0.01, 0.8]}, IRIS, ek.get_scorer("dunn")).best_index_
        == 1
    )


def test_training_labels_are_not_reused_for_other_rows():
    results = cross_validate(AgglomerativeClustering(3), BLOBS, scoring=ek.get_scorer("dunn"), cv=2)
    halves = slice(75), slice(75, None)
    assert results["test_score"] == approx(
        [ek.dunn_score(BLOBS[rows], TRUTH[rows]) for rows in halves]
    )


def test_the_clusterers_own_distance():
    distances = cdist(BLOBS, BLOBS, "cityblock")
    expected = ek.silhouette_score(BLOBS, TRUTH, metric="manhattan")
    for model, X in [
        (AgglomerativeClustering(3, metric="manhattan", linkage="average"), BLOBS),
        (DBSCAN(3, metric="minkowski", p=1), BLOBS),
        (DBSCAN(3, metric="precomputed"), distances),
    ]:
        assert ek.get_scorer("silhouette")(model.fit(X), X) == approx(expected)
        along_paths = ek.silhouette_score(
            BLOBS, TRUTH, metric="path", metric_params={"metric": "manhattan"}
        )
        assert ek.get_scorer("silhouette", metric="path")(model, X) == approx(along_paths)
    with pytest.raises(ValueError, match="precomputed"):
        ek.get_scorer("calinski_harabasz")(model, X)
    chosen = ek.get_scorer("silhouette", metric="euclidean")(
        DBSCAN(3, metric="manhattan").fit(BLOBS), BLOBS
    )
    assert chosen == approx(ek.silhouette_score(BLOBS, TRUTH))


def test_space():
    model = make_pipeline(StandardScaler(), PCA(1), KMeans(3, random_state=0)).fit(IRIS)
    spaces = {
        None: model[0].transform(IRIS),
        "pca": model[:2].transform(IRIS),
        "input": IRIS,
        "standardscaler": model[0].transform(IRIS),
    }
    for space, X in spaces.items():
        expected = ek.silhouette_score(X, model.predict(IRIS))
        assert ek.get_scorer("silhouette", space=space)(model, IRIS) == approx(expected)
    with pytest.raises(
        ValueError, match=r"space must be one of \['input', 'standardscaler', 'pca'\]"
    ):
        ek.get_scorer("dunn", space="scale")(model, IRIS)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_selector_before_the_scaler_does_not_undo_the_scaling(is_nested):
    X = load_wine().data
    X[4, 2] = np.nan
    early = [VarianceThreshold(), SimpleImputer()]
    early = [make_pipeline(*early)] if is_nested else early
    model = make_pipeline(*early, StandardScaler(), PCA(2), KMeans(3, random_state=0)).fit(X)
    expected = ek.silhouette_score(model[:-2].transform(X), model.predict(X))
    assert ek.get_scorer("silhouette")(model, X) == approx(expected)


@pytest.mark.parametrize(
    "front",
    [
        [make_column_transformer((VarianceThreshold(), [0, 1, 2]), remainder="passthrough")],
        [make_pipeline(SimpleImputer(), VarianceThreshold())],
        [make_union(VarianceThreshold()), VarianceThreshold()],
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_nor_does_a_selector_inside_another_step(front, is_nested):
    X, back = load_wine().data, [StandardScaler(), PCA(2)]
    back = [make_pipeline(*back)] if is_nested else back
    model = make_pipeline(*front, *back, KMeans(3, random_state=0)).fit(X)
    expected = ek.silhouette_score(StandardScaler().fit_transform(X), model.predict(X))
    assert ek.get_scorer("silhouette")(model, X) == approx(expected)


def test_a_selector_that_only_passing_steps_follow_is_a_projection():
    passing = make_column_transformer(("passthrough", [0, 1]))
    model = make_pipeline(VarianceThreshold(0.6), passing, KMeans(3, random_state=0)).fit(IRIS)
    expected = ek.silhouette_score(IRIS, model.predict(IRIS))
    assert ek.get_scorer("silhouette")(model, IRIS) == approx(expected)


def test_the_bic_compares_projections_of_different_sizes():
    X, cultivars = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(), PCA(), GaussianMixture(random_state=0))
    grid = {"pca__n_components": [1, 2, 5], "gaussianmixture__n_components": [1, 2, 3, 4]}
    found = search(model, grid, X, ek.get_scorer("neg_bic"))
    assert adjusted_rand_score(cultivars, found.predict(X)) > 0.85

    # One Gaussian after any projection is one Gaussian before it.
    scaled = StandardScaler().fit_transform(X)
    whole = -GaussianMixture().fit(scaled).bic(scaled)
    assert found.cv_results_["mean_test_score"][:3] == approx(whole)
    best = found.best_estimator_
    own = best[-1].bic(best[:-1].transform(X))
    assert ek.get_scorer("neg_bic", space="pca")(best, X) == approx(-own)


def test_the_weights_of_a_projected_bic_repeat_rows():
    model = make_pipeline(PCA(2), GaussianMixture(2, random_state=0)).fit(IRIS)
    counts, scorer = 1 + np.arange(150) // 50, ek.get_scorer("neg_bic")
    assert scorer(model, IRIS, sample_weight=counts) == approx(
        scorer(model, IRIS.repeat(counts, 0))
    )


@pytest.mark.parametrize(("name", "options"), [("silhouette", {"metric": "path"}), ("dbcv", {})])
def test_piles_of_rounded_rows_do_not_win(name, options):
    X = make_blobs(2000, centers=[[0, 0], [20, 20]], cluster_std=1.5, random_state=0)[0].round()
    found = search(DBSCAN(), {"eps": [0.5, 2.5]}, X, ek.get_scorer(name, **options))
    assert found.best_params_ == {"eps": 2.5}
    assert ek.get_scorer(name, min_cluster_size=1, **options)(DBSCAN(0.5), X) > 0.8


def test_a_few_piles_are_clusters():
    X = np.repeat([[0.0], [1], [5]], 20, axis=0)
    assert ek.get_scorer("silhouette")(DBSCAN(0.5), X) == 1


def test_a_missing_known_label_is_named():
    y, model = np.where(np.arange(150), TRUTH, np.nan), KMeans(3).fit(BLOBS)
    with pytest.raises(ValueError, match="y contains nan"):
        ek.get_scorer("adjusted_rand_score")(model, BLOBS, y)
    assert ek.evaluate(model, BLOBS, y).notes[0].startswith("The clusters are not compared with y")


def test_a_distance_on_the_globe_is_not_applied_to_another_space():
    X = 5 * BLOBS
    model = make_pipeline(FunctionTransformer(np.radians), DBSCAN(0.1, metric="haversine")).fit(X)
    expected = ek.silhouette_score(X, model[-1].labels_)
    assert ek.get_scorer("silhouette", space="input")(model, X) == approx(expected)
