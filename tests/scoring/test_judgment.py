"""Scorers that must not crown the wrong model."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from sklearn import config_context
from sklearn import metrics as sk
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_diabetes, load_wine, make_blobs, make_classification
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sk_evalkit as ek
from sk_evalkit._undefined import is_stand_in

X, Y = make_classification(240, 5, flip_y=0.15, random_state=0)
MODEL = GaussianNB().fit(X, Y)
WINE = load_wine(return_X_y=True)


def first_columns(X, k):
    return X[:, :k]


def test_adjusted_r2_keeps_the_real_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 30))
    y = X[:, :20].sum(axis=1) + rng.normal(size=150)
    model = make_pipeline(FunctionTransformer(first_columns), LinearRegression())
    grid = {"functiontransformer__kw_args": [{"k": k} for k in (1, 10, 19, 20, 25, 30)]}
    scoring = ek.get_scorer("adjusted_r2", n_samples=len(y))
    assert GridSearchCV(model, grid, scoring=scoring, cv=10).fit(X, y).best_index_ == 3


def test_the_regression_set_holds_adjusted_r2_only_with_a_size():
    assert "adjusted_r2" not in ek.get_scorers("regression")
    assert ek.get_scorers("regression", n_samples=9)["adjusted_r2"].options == {"n_samples": 9}


def test_a_model_that_forgot_its_features_is_asked_for_them():
    class Forgetful(LinearRegression):
        def predict(self, X):
            return X @ self.coef_

    model = Forgetful().fit(X, Y)
    model.n_features_in_ = 0
    with pytest.raises(ValueError, match="pass n_features"):
        ek.get_scorer("adjusted_r2", n_samples=240)(model, X, Y)


def test_ks_knows_its_direction():
    backwards = LogisticRegression().fit(X, 1 - Y)
    assert ek.get_scorer("ks")(backwards, X, Y) == approx(0, abs=0.02)
    assert ek.get_scorer("ks", alternative="two-sided")(backwards, X, Y) > 0.6
    assert ek.get_scorer("ks", pos_label=0)(MODEL, X, Y) == approx(ek.get_scorer("ks")(MODEL, X, Y))


def test_rows_in_a_tuple():
    assert ek.get_scorer("ks")(MODEL, tuple(X.tolist()), Y) == ek.get_scorer("ks")(MODEL, X, Y)


@pytest.mark.parametrize(
    "name", ["r2", "explained_variance", "mcc", "roc_auc", "f1", "balanced_accuracy", "neg_ece"]
)
def test_one_row_is_too_little(name):
    model = Ridge() if name in ("r2", "explained_variance") else GaussianNB()
    with pytest.raises(ValueError, match=r"one row.*evaluate"):
        cross_val_score(
            model,
            X[:12],
            Y[:12],
            cv=LeaveOneOut(),
            scoring=ek.get_scorer(name),
            error_score="raise",
        )


def test_one_row_is_enough_for_a_mean_over_rows():
    X, y = (part[:30] for part in load_diabetes(return_X_y=True))
    ours, theirs = (
        cross_val_score(Ridge(), X, y, cv=LeaveOneOut(), scoring=get("neg_mean_absolute_error"))
        for get in (ek.get_scorer, sk.get_scorer)
    )
    assert ours == approx(theirs)


@pytest.mark.parametrize(
    ("name", "no_skill"), [("roc_auc", 0.5), ("mcc", 0), ("cohen_kappa", 0), ("lift", 1)]
)
@pytest.mark.parametrize("in_dict", [False, True])
def test_only_the_folds_own_stand_in_is_marked(name, no_skill, in_dict):
    rows, scorer = np.arange(240), ek.get_scorer(name)
    splits = [(rows, np.flatnonzero(Y == 0)), (rows, rows)]
    with pytest.warns(UndefinedMetricWarning, match="one .*class"):
        scores = cross_validate(
            DummyClassifier(), X, Y, cv=splits, scoring={"score": scorer} if in_dict else scorer
        )["test_score"]
    assert scores == approx([no_skill] * 2)
    assert is_stand_in(scores).tolist() == [True, False]


def test_the_models_grades_set_the_distances_of_kappa():
    grades = np.arange(1, 6)
    model = DecisionTreeClassifier().fit(grades[:, None], grades)
    y, given = [1, 2, 5, 5, 1], np.array([1, 5, 2, 5, 2])
    expected = sk.cohen_kappa_score(y, given, labels=grades, weights="quadratic")
    scorer = ek.get_scorer("cohen_kappa", weights="quadratic")
    assert scorer(model, given[:, None], y) == approx(expected)


def test_fewer_components_do_not_win_by_themselves():
    model = make_pipeline(StandardScaler(), PCA(), KMeans(n_init=3, random_state=0))
    grid = {"pca__n_components": [1, 2, 13], "kmeans__n_clusters": [2, 3, 4]}
    search = GridSearchCV(model, grid, scoring=ek.get_scorer("silhouette"), cv=ek.WholeDataSplit())
    assert sk.adjusted_rand_score(WINE[1], search.fit(WINE[0]).predict(WINE[0])) > 0.85


@pytest.mark.parametrize(
    "front",
    [
        make_pipeline(StandardScaler(), PCA(2), StandardScaler()),
        make_pipeline(make_pipeline(StandardScaler(), VarianceThreshold()), PCA(1)),
        ColumnTransformer(
            [
                ("few", make_pipeline(StandardScaler(), PCA(1)), slice(9)),
                ("rest", StandardScaler(), slice(9, 13)),
            ]
        ),
    ],
)
def test_a_projection_is_found_wherever_it_is(front):
    model = make_pipeline(front, KMeans(3, random_state=0)).fit(WINE[0])
    expected = ek.silhouette_score(StandardScaler().fit_transform(WINE[0]), model.predict(WINE[0]))
    assert ek.get_scorer("silhouette")(model, WINE[0]) == approx(expected)


def test_known_labels_score_a_clusterer_without_predict():
    points, labels = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    search = GridSearchCV(
        AgglomerativeClustering(),
        {"n_clusters": [2, 3, 4]},
        scoring=ek.get_scorer("adjusted_rand_score"),
        cv=ek.WholeDataSplit(),
    ).fit(points, np.array(list("abc"))[labels])
    assert (search.best_params_, search.best_score_) == ({"n_clusters": 3}, 1)
    with pytest.raises(ValueError, match="known labels"):
        search.scorer_(search, points)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_bic(covariance):
    model = make_pipeline(StandardScaler(), GaussianMixture(3, covariance_type=covariance))
    scorer, counts = pickle.loads(pickle.dumps(ek.get_scorer("neg_bic"))), np.arange(240) % 3
    scaled = model.fit(X)[0].transform(X)
    assert scorer(model, X) == approx(-model[1].bic(scaled))
    assert scorer(model, X, sample_weight=counts) == approx(-model[1].bic(scaled.repeat(counts, 0)))
    with pytest.raises(ValueError, match="no bic method"):
        scorer(KMeans(2).fit(X), X)


def test_a_scorer_or_none_passes_through():
    scorer = sk.make_scorer(sk.f1_score)
    assert ek.get_scorer(scoring=scorer) is scorer
    assert ek.get_scorer(None) is None


USERS = np.where(np.arange(240) < 6, 7 + Y, np.arange(240) % 3 // 2)  # 7 and 8 hold one class each
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 240)
WIDE = np.column_stack([X, USERS])
BLIND = make_pipeline(FunctionTransformer(lambda X: np.asarray(X)[:, :5]), GaussianNB())


@pytest.mark.parametrize("frame", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_segments_from_a_column(frame):
    named = {f"x{place}": column for place, column in enumerate(WIDE.T)}
    data, by = (WIDE, np.int64(-1)) if frame is np.asarray else (frame(named), "x5")
    model, risk = BLIND.fit(data, Y), MODEL.predict_proba(X)[:, 1]
    parts = [USERS == 0, USERS == 1]
    aucs = [sk.roc_auc_score(Y[rows], risk[rows], sample_weight=WEIGHTS[rows]) for rows in parts]
    losses = [sk.log_loss(Y[u == USERS], risk[u == USERS], labels=[0, 1]) for u in set(USERS)]
    scorer = pickle.loads(pickle.dumps(ek.get_scorer("roc_auc", by=by)))
    expected = np.average(aucs, weights=[WEIGHTS[rows].sum() for rows in parts])
    assert scorer(model, data, Y, sample_weight=WEIGHTS) == approx(expected)
    worst = ek.get_scorer("neg_log_loss", by=by, across="worst")
    assert worst(model, data, Y) == approx(-max(losses))


@pytest.mark.parametrize(
    ("options", "key"), [({"by": "user"}, "user"), ({"across": "mean"}, "by")], ids=str
)
def test_segments_from_routed_metadata(options, key):
    with config_context(enable_metadata_routing=True):
        scoring = ek.get_scorers(["gini", "ks"], **options)
        routed = cross_validate(GaussianNB(), X, Y, scoring=scoring, params={key: USERS})
    direct = cross_validate(BLIND, WIDE, Y, scoring=ek.get_scorers(["gini", "ks"], by=5))
    plain = cross_val_score(GaussianNB(), X, Y, scoring=ek.get_scorer("ks"))
    assert routed["test_ks"] == approx(direct["test_ks"])
    assert routed["test_ks"] != approx(plain)


def test_a_model_cannot_shed_a_segment():
    model = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    y, called, by = [0, 1, 0, 1], [[0], [1], [1], [1]], ["a", "a", "b", "b"]
    assert ek.get_scorer("npv")(model, called, y, by=by) == 0.5


def test_segments_that_cannot_be_scored():
    with pytest.warns(UndefinedMetricWarning, match="within no segment"):
        assert ek.get_scorer("roc_auc")(MODEL, X, Y, by=Y) == 0.5
    with pytest.raises(ValueError, match="by='user' is not a column"):
        ek.get_scorer("roc_auc", by="user")(MODEL, X, Y)
    with pytest.raises(ValueError, match="name or position"):
        ek.get_scorer("roc_auc", by=USERS)
    with pytest.raises(ValueError, match="across must be"):
        ek.get_scorer("roc_auc", by=0, across="best")
