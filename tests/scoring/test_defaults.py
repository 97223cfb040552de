"""Searches in which a careless default would crown the wrong model."""

import pickle

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_diabetes, load_wine, make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import sk_evalkit as ek

X, Y = make_classification(60, 4, random_state=0)
PATIENTS, PROGRESS = load_diabetes(return_X_y=True)
WINES, CULTIVARS = load_wine(return_X_y=True)

# scikit-learn remarks on the scores of candidates that failed or got minus infinity.
some_candidates_fail = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore:invalid value:RuntimeWarning"
)


def first_columns(X, k):
    return X[:, :k]


def choose_columns(scorer, cv):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 30))
    y = X[:, :20].sum(axis=1) + rng.normal(size=150)
    model = make_pipeline(FunctionTransformer(first_columns), LinearRegression())
    grid = {"functiontransformer__kw_args": [{"k": k} for k in (1, 5, 10, 15, 20, 25, 30)]}
    search = GridSearchCV(model, grid, scoring=scorer, cv=cv, error_score="raise")
    return search.fit(X, y), X, y


def test_adjusted_r2_keeps_the_real_features():
    with pytest.raises(ValueError, match="n_samples=len"):
        ek.get_scorer("adjusted_r2")
    search, _, _ = choose_columns(ek.get_scorer("adjusted_r2", n_samples=150), cv=10)
    assert search.best_estimator_[-1].n_features_in_ == 20


def test_adjusted_r2_on_the_whole_data_is_that_of_statsmodels():
    api = pytest.importorskip("statsmodels.api")
    scorer = ek.get_scorer("adjusted_r2", n_samples="scored")
    search, X, y = choose_columns(scorer, ek.WholeDataSplit())
    sizes = [one["functiontransformer__kw_args"]["k"] for one in search.cv_results_["params"]]
    expected = [api.OLS(y, api.add_constant(X[:, :k])).fit().rsquared_adj for k in sizes]
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], expected)


def test_adjusted_r2_of_many_folds_is_just_below_r2():
    metrics = ["r2", "adjusted_r2"]
    table = ek.evaluate(LinearRegression(), PATIENTS, PROGRESS, cv=40, metrics=metrics).table
    r2, adjusted = table["value"]
    assert adjusted == pytest.approx(1 - (1 - r2) * 441 / 431)


def test_adjusted_r2_asks_a_model_that_forgot_its_features():
    model = pickle.loads(pickle.dumps(Ridge().fit(PATIENTS, PROGRESS)))
    model.n_features_in_ = 0  # as in a CatBoost model after pickling
    with pytest.raises(ValueError, match="n_features"):
        ek.get_scorer("adjusted_r2", n_samples="scored")(model, PATIENTS, PROGRESS)


def test_ks_gives_a_backward_model_nothing():
    right, backward = (LogisticRegression().fit(X, y) for y in (Y, 1 - Y))
    scorer = ek.get_scorer("ks")
    assert scorer(backward, X, Y) == 0
    assert scorer(right, X, Y) == ek.ks_score(Y, backward.decision_function(X)) > 0.5


@some_candidates_fail
@pytest.mark.parametrize("name", ["r2", "explained_variance", "mcc", "cohen_kappa", "roc_auc"])
def test_folds_of_one_row_choose_nothing(name):
    model, grid = KNeighborsClassifier(), {"n_neighbors": [15, 3]}
    rows = X[:20], Y[:20]
    if name in ("r2", "explained_variance"):
        model, grid, rows = Ridge(), {"alpha": [1e4, 0.1]}, (PATIENTS[:20], PROGRESS[:20])
    options = {"scoring": ek.get_scorer(name), "cv": LeaveOneOut(), "refit": ek.refit_best()}
    with pytest.raises(ValueError, match="No candidate has a finite score"):
        GridSearchCV(model, grid, **options).fit(*rows)
    with pytest.raises(ValueError, match=r"one row.*evaluate"):
        GridSearchCV(model, grid, error_score="raise", **options).fit(*rows)


@some_candidates_fail
@pytest.mark.parametrize("name", ["roc_auc", "ks", "mcc", "cohen_kappa", "youden_j"])
def test_a_fold_of_one_class_is_left_out(name):
    rows, scoring = np.arange(60), ek.get_scorers([name])
    tests = [rows[:20], rows[20:][Y[20:] == 1], rows[20:][Y[20:] == 0]]
    results = cross_validate(
        LogisticRegression(), X, Y, scoring=scoring, cv=[(rows, t) for t in tests]
    )
    row = ek.summarize(results).loc[name]
    assert (row["mean"], row["failed"]) == (results[f"test_{name}"][0], 2)


@some_candidates_fail
@pytest.mark.parametrize("name", ["dunn", "neg_davies_bouldin", "silhouette"])
def test_a_few_outliers_are_no_clustering(name):
    model = make_pipeline(StandardScaler(), AgglomerativeClustering())
    grid = {
        "agglomerativeclustering__linkage": ["single", "average", "complete", "ward"],
        "agglomerativeclustering__n_clusters": [2, 3, 4, 5],
    }
    options = {"scoring": ek.get_scorer(name), "cv": ek.WholeDataSplit(), "error_score": "raise"}
    labels = GridSearchCV(model, grid, **options).fit(WINES).best_estimator_[-1].labels_
    assert np.bincount(labels).max() < 125


def test_fewer_components_do_not_win_by_hiding_distances():
    model = make_pipeline(StandardScaler(), PCA(), KMeans(n_init=5, random_state=0))
    grid = {"pca__n_components": [1, 2, 5, 13], "kmeans__n_clusters": [2, 3, 4, 5]}
    options = {"scoring": ek.get_scorer("silhouette"), "cv": ek.WholeDataSplit()}
    search = GridSearchCV(model, grid, error_score="raise", **options).fit(WINES)
    assert sk.adjusted_rand_score(CULTIVARS, search.predict(WINES)) > 0.85


def test_the_grades_of_the_model_set_the_distances_of_kappa():
    model = KNeighborsClassifier(1).fit(np.c_[1:6], np.arange(1, 6))
    predicted, truth = np.array([1, 2, 5, 5, 1, 2]), [1, 2, 2, 5, 2, 1]
    expected = sk.cohen_kappa_score(truth, predicted, labels=range(1, 6), weights="quadratic")
    scorer = ek.get_scorer("cohen_kappa", weights="quadratic")
    assert scorer(model, np.c_[predicted], truth) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["jaccard_macro", "f1_macro"])
def test_an_option_cannot_contradict_the_name(name):
    with pytest.raises(ValueError, match="already means average='macro'"):
        ek.get_scorer(name, average="micro")


def test_rows_may_come_as_a_tuple():
    model, scorer = LogisticRegression().fit(X, Y), ek.get_scorer("ks")
    assert scorer(model, tuple(X.tolist()), Y) == scorer(model, X, Y)
