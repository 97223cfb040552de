"""The charts for choosing a model: scores, the elbow and silhouettes."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import Ridge
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek
from tests.displays.charts import AMOUNTS, X, legend_of, text_of

BLOBS, CLUSTERS = make_blobs([60, 30, 45], n_features=5, random_state=0)
ALPHAS = [1000, 0.1, 100, 1, 10]


def ridge_search(grid, **options):
    options = {"scoring": ek.get_scorer("neg_rmse"), "cv": 3, "error_score": "raise", **options}
    return GridSearchCV(Ridge(), grid, **options).fit(X, AMOUNTS)


def cluster_search(scoring):
    options = {"scoring": scoring, "cv": ek.WholeDataSplit(), "refit": False}
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": range(1, 7)}, **options)
    return search.set_params(error_score="raise").fit(BLOBS)


def test_one_parameter_is_a_line_of_positive_losses():
    search = ridge_search({"alpha": ALPHAS}, refit=ek.refit_one_se(simplest="-alpha"))
    display, losses = ek.ScoreDisplay.from_search(search), -search.cv_results_["mean_test_score"]
    assert_allclose(display.line_.get_data(), [sorted(ALPHAS), losses[np.argsort(ALPHAS)]])
    assert (display.ax_.get_xscale(), display.ax_.get_ylabel()) == ("log", "RMSE (lower is better)")
    band = display.ax_.collections[0].get_paths()[0].vertices
    for alpha, loss, spread in zip(
        ALPHAS, losses, search.cv_results_["std_test_score"], strict=True
    ):
        assert_allclose(np.unique(band[band[:, 0] == alpha, 1]), [loss - spread, loss + spread])
    assert display.best_index == losses.argmin() != search.best_index_ == display.chosen_index
    assert legend_of(display)[-1].startswith("Chosen")
    assert legend_of(display)[-1].endswith(f"at {search.best_params_['alpha']}")


def test_two_parameters_are_a_heat_map_or_the_best_of_each_setting():
    search = ridge_search({"alpha": sorted(ALPHAS), "fit_intercept": [True, False]}, scoring="r2")
    table = search.cv_results_["mean_test_score"].reshape(5, 2)
    assert_allclose(ek.ScoreDisplay.from_search(search).im_.get_array(), table.T)
    profile = ek.ScoreDisplay.from_search(search, param="alpha")
    assert_allclose(profile.line_.get_ydata(), table.max(axis=1))
    with pytest.raises(ValueError, match="Did you mean 'alpha'"):
        profile.plot(param="alfa")


def test_no_limit_comes_last_on_a_line():
    display = ek.ScoreDisplay.from_search(ridge_search({"max_iter": [None, 50, 5]}))
    assert [label.get_text() for label in display.ax_.get_xticklabels()] == ["5", "50", "None"]


def test_other_candidates_are_listed_from_the_best():
    params = [{"depth": n % 3 or None, "layers": [n], "rate": n / 7} for n in range(25)]
    scores = [np.array([n, n + 1.0]) for n in range(24)] + [np.array([-np.inf, 30])]
    display = ek.ScoreDisplay(scores=scores, params=params, score_name="Fit", chosen_index=0).plot()
    assert_allclose(display.line_.get_xdata(), [*np.arange(23.5, 4, -1), 0.5])
    assert display.ax_.get_yticklabels()[0].get_text() == "2, [23], 3.29"
    assert "1 without a finite score" in legend_of(display)


FOREST = "RandomForestClassifier(criterion='{}', max_depth={}, n_estimators=200, random_state=0)"


@pytest.mark.parametrize(
    ("settings", "telling"),
    [
        (
            [FOREST.format(*one) for one in [("gini", 3), ("gini", 5), ("entropy", 3)]],
            "max_depth=5",
        ),
        ([f"scorecard_retail_mortgages_{year}_final_validated_run" for year in (23, 24)], "24"),
        (["x" * 40 + letter + "x" * 40 for letter in "ab"], "b"),
        (["a long name that goes on and on" + end for end in ("", " and on")], "on and on"),
        ([0.12341, 0.12342, "auto"], "0.12342"),
    ],
)
def test_names_keep_the_part_in_which_they_differ(settings, telling):
    scores = [np.array([-place]) for place in range(len(settings))]
    display = ek.ScoreDisplay(scores=scores, params=[{"m": s} for s in settings], score_name="Fit")
    names = [label.get_text() for label in display.plot().ax_.get_yticklabels()]
    assert len(set(names)) == len(settings)
    assert telling in names[1]
    assert max(map(len, names)) <= 40


def test_parameters_of_one_name_keep_their_steps():
    params = [{"pca__k": n, "kmeans__k": n, "kmeans__tol": n} for n in range(3)]
    display = ek.ScoreDisplay(scores=[np.ones(2)] * 3, params=params, score_name="Fit")
    assert display.plot().ax_.get_ylabel() == "pca__k, kmeans__k, kmeans__tol"
    assert display.plot(param=["pca__k", "kmeans__tol"]).ax_.get_ylabel() == "k, tol"


def test_models_side_by_side():
    results = {"a": {"test_score": [-3, -4]}, "b": {"test_score": [-1, -2, -3]}}
    display = ek.ScoreDisplay.from_cv_results(results, "neg_mae")
    assert [label.get_text() for label in display.ax_.get_yticklabels()] == ["b", "a"]
    assert (display.score_name, display.means.tolist()) == ("MAE", [3.5, 2])
    with pytest.raises(ValueError, match="different metrics"):
        ek.ScoreDisplay.from_cv_results({"a": {"test_r2": [1]}, "b": {"test_ks": [1]}})
    with pytest.raises(ValueError, match="finite score"):
        ek.ScoreDisplay.from_cv_results({"test_r2": [np.nan]})


@pytest.mark.parametrize(
    "clusterer",
    [KMeans(random_state=0), GaussianMixture(random_state=0), AgglomerativeClustering()],
)
def test_the_elbow_of_any_clusterer_in_a_pipeline(clusterer):
    pipeline = make_pipeline(StandardScaler(), clusterer)
    display = ek.ElbowDisplay.from_estimator(
        pipeline, BLOBS, [6, 5, 4, 3, 2, 1], metric="inertia", panels=["silhouette", "dunn"]
    )
    scaled = StandardScaler().fit_transform(BLOBS)
    assert (display.elbow, len(display.axes_), display.ax_) == (3, 3, display.axes_[0])
    assert display.values[2] == pytest.approx(ek.inertia(scaled, CLUSTERS))
    assert display.panel_values["dunn"][2] == pytest.approx(ek.dunn_score(scaled, CLUSTERS))
    assert np.isnan(display.panel_values["silhouette"][0])
    assert not hasattr(pipeline[0], "mean_")


# scikit-learn remarks on the stand-in of minus infinity at k = 1.
@pytest.mark.filterwarnings("ignore:One or more of the test scores", "ignore:invalid value")
def test_a_search_gives_the_same_elbow():
    with pytest.warns(UndefinedMetricWarning):
        search = cluster_search(ek.get_scorers(["neg_inertia", "neg_davies_bouldin"]))
    searched = ek.ElbowDisplay.from_search(search, panels="davies_bouldin")
    swept = ek.ElbowDisplay.from_estimator(
        search.estimator, BLOBS, range(1, 7), metric="inertia", panels="davies_bouldin"
    )
    assert_allclose(searched.values, swept.values)
    assert_allclose(searched.panel_values["davies_bouldin"], swept.panel_values["davies_bouldin"])
    assert text_of(searched) == text_of(swept)
    assert ek.ElbowDisplay.from_search(cluster_search(ek.get_scorer("cluster_r2"))).elbow == 3
    with pytest.raises(ValueError, match="must have scored cluster_r2"):
        ek.ElbowDisplay.from_search(search, metric="cluster_r2")


def test_no_elbow_is_claimed_for_noise():
    with parallel_config("threading"):
        display = ek.ElbowDisplay.from_estimator(
            KMeans(random_state=0), X, n_jobs=2, progress=False
        )
    assert display.elbow is None
    assert "No clear elbow" in legend_of(display)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (DBSCAN(), {}, "number of clusters"),
        (KMeans(), {"k": [2, 3]}, "at least 3"),
        (KMeans(), {"panels": "r2"}, "cluster scores"),
        (KMeans(), {"panels": "dunn", "ax": [None]}, "must hold 2 axes"),
    ],
)
def test_bad_elbow_input(model, options, message):
    with pytest.raises(ValueError, match=message):
        ek.ElbowDisplay.from_estimator(model, BLOBS, **options)


def test_silhouette_bands_are_sorted_and_show_negative_values():
    labels = np.where(np.arange(len(BLOBS)) < 5, (CLUSTERS + 1) % 3, CLUSTERS)
    display = ek.SilhouetteDisplay.from_predictions(BLOBS, labels, metric="cityblock")
    expected = ek.silhouette_samples(BLOBS, labels, metric="cityblock")
    for cluster, values in zip(display.clusters, display.values, strict=True):
        assert_allclose(values, np.sort(expected[labels == cluster])[::-1])
    assert display.ax_.get_xlim()[0] < expected.min() < 0
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert names == [f"{cluster} ({np.sum(labels == cluster)})" for cluster in (0, 2, 1)]


def test_silhouettes_of_a_pipeline_leave_noise_out():
    model = make_pipeline(StandardScaler(), DBSCAN(0.9, metric="manhattan")).fit(BLOBS)
    _, ax = plt.subplots()
    display, labels = ek.SilhouetteDisplay.from_estimator(model, BLOBS, ax=ax), model[-1].labels_
    assert display.score == pytest.approx(ek.get_scorer("silhouette")(model, BLOBS))
    assert 0 < display.noise_share == pytest.approx(np.mean(labels < 0))
    assert len(display.bands_.get_paths()) == len(display.clusters) == labels.max() + 1
    with pytest.raises(ValueError, match="only one cluster"):
        ek.SilhouetteDisplay.from_predictions(BLOBS, np.zeros(len(BLOBS)))


def test_settings_of_one_part_of_a_grid_are_named_where_they_occur():
    params = [{"model": "svm", "m__C": 1}, {"model": "tree", "m__depth": 2}, {"model": "knn"}]
    display = ek.ScoreDisplay(
        scores=[[3.0, 3.1], [2.0, 2.1], [1.0, 1.1]], params=params, score_name="F1"
    ).plot()
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert names == ["svm, C=1", "tree, depth=2", "knn"]
    assert display.ax_.get_ylabel() == "model"


def test_a_zero_among_powers_of_ten_keeps_them_apart():
    params = [{"alpha": alpha} for alpha in (0, 0.1, 10, 1000)]
    ax = ek.ScoreDisplay(scores=[[1.0, 2.0]] * 4, params=params, score_name="F1").plot().ax_
    places = ax.transData.transform([[one["alpha"], 1] for one in params])[:, 0]
    assert np.diff(places).min() > 0.15 * np.ptp(places)
