"""The panels of the elbow chart, and the silhouette chart's distances."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sk_evalkit as ek

X, TRUTH = make_blobs(90, n_features=4, centers=3, random_state=0)
WARD = AgglomerativeClustering()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_few_rows_shorten_the_range():
    display = ek.ElbowDisplay.from_estimator(KMeans(random_state=0), X[:8], panels="silhouette")
    assert display.k.tolist() == list(range(1, 9))
    display = ek.ElbowDisplay.from_estimator(WARD, X[:5], panels="gap")
    assert np.isfinite(display.panel_values["gap"]).tolist() == [True] * 4 + [False]
    with pytest.raises(ValueError, match="the 2 rows of X"):
        ek.ElbowDisplay.from_estimator(KMeans(), X[:2])


def test_the_gap_is_a_panel():
    display = ek.ElbowDisplay.from_estimator(WARD, X, range(1, 6), panels=["gap", "dunn"])
    expected = ek.gap_statistic(WARD, X, range(1, 6), random_state=0)
    ax = display.axes_[1]
    assert ax.lines[0].get_ydata() == pytest.approx(expected.gap)
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert np.ptp(bars, axis=1) == pytest.approx(2 * expected.standard_error)
    assert f"Chosen at k = 3: {expected.gap[2]:.2f}" in legend(ax)
    assert display.axes_[2].get_ylabel().startswith("Dunn")
    with pytest.raises(ValueError, match="no sample_weight"):
        ek.ElbowDisplay.from_estimator(WARD, X, panels="gap", sample_weight=np.ones(90))


def test_any_metric_is_a_panel():
    model = GaussianMixture(random_state=0)
    panels = [ek.get_scorer("silhouette", metric="path"), "neg_bic", "adjusted_rand_score"]
    display = ek.ElbowDisplay.from_estimator(model, X, range(1, 5), y=TRUTH, panels=panels)
    path, bic, rand = display.panel_values.values()
    assert path[2] == pytest.approx(ek.silhouette_score(X, TRUTH, metric="path"))
    fits = [GaussianMixture(k, random_state=0).fit(X) for k in range(1, 5)]
    assert bic == pytest.approx([fit.bic(X) for fit in fits])
    assert rand == pytest.approx([adjusted_rand_score(TRUTH, fit.predict(X)) for fit in fits])
    for ax in pickle.loads(pickle.dumps(display)).plot().axes_[1:]:
        assert legend(ax)[1].startswith("Best at k = 3")
    with pytest.raises(ValueError, match="pass y"):
        ek.ElbowDisplay.from_estimator(model, X, panels="adjusted_rand_score")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_outlier_alone_is_never_best_in_a_panel():
    points, k = np.r_[X, [[500] * 4]], range(1, 7)
    scoring = ek.get_scorers(["cluster_r2", "silhouette"])
    search = GridSearchCV(
        WARD, {"n_clusters": k}, scoring=scoring, cv=ek.WholeDataSplit(), refit=False
    ).fit(points)
    for display in (
        ek.ElbowDisplay.from_estimator(WARD, points, k, panels="silhouette"),
        ek.ElbowDisplay.from_search(search, panels="silhouette"),
    ):
        assert np.isnan(display.panel_values["silhouette"]).tolist() == [True] * 2 + [False] * 4
    with pytest.raises(ValueError, match="use from_estimator"):
        ek.ElbowDisplay.from_search(search, panels="gap")


def test_without_an_elbow_the_strongest_bend_is_named():
    noise = np.random.default_rng(0).normal(size=(200, 2))
    display = ek.ElbowDisplay.from_estimator(KMeans(n_init=3, random_state=0), noise, range(1, 7))
    assert (display.elbow, display.bend) == (None, 3)
    expected = ["No clear elbow", f"Strongest bend at k = 3: {display.values[2]:.1%}"]
    assert legend(display.ax_)[1:] == expected


@pytest.mark.parametrize("space", [None, "pca"])
def test_charts_measure_where_scorers_do(space):
    model = make_pipeline(PCA(1), KMeans(3, random_state=0)).fit(X)
    elbow = ek.ElbowDisplay.from_estimator(model, X, range(1, 5), space=space)
    assert elbow.values[2] == pytest.approx(ek.get_scorer("cluster_r2", space=space)(model, X))
    bands = ek.SilhouetteDisplay.from_estimator(model, X, space=space)
    assert bands.score == pytest.approx(ek.get_scorer("silhouette", space=space)(model, X))


def test_path_silhouettes():
    moons, labels = make_moons(200, noise=0.04, random_state=0)
    for display in (
        ek.SilhouetteDisplay.from_estimator(DBSCAN(0.25).fit(moons), moons, metric="path"),
        ek.SilhouetteDisplay.from_predictions(moons, labels, metric="path"),
    ):
        assert display.mean == pytest.approx(ek.silhouette_score(moons, labels, metric="path"))
        assert display.ax_.get_xlabel() == "Path silhouette of each row"
