import pickle
import re
import warnings
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestRegressor, VotingClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

import sk_evalkit as ek
from sk_evalkit.scoring.fitting import fit_clone

X, CODES = make_classification(200, 5, weights=[0.7], flip_y=0.1, random_state=0)
Y = np.array(["good", "bad"])[CODES]
IRIS, DIABETES = load_iris(return_X_y=True), load_diabetes(return_X_y=True)
TASKS = {
    "binary": (LogisticRegression(), X, CODES),
    "multiclass": (GaussianNB(), *IRIS),
    "regression": (Ridge(0.1), *DIABETES),
    "clustering": (GaussianMixture(3, random_state=0), IRIS[0], None),
}


@pytest.mark.parametrize("task", TASKS)
def test_folds_equal_cross_validate(task):
    model, X, y = TASKS[task]
    cv = KFold(4, shuffle=True, random_state=0)
    report = ek.evaluate(model, X, y, cv=cv)
    scoring = ek.get_scorers(task, **{"n_samples": len(X)} if task == "regression" else {})
    expected = ek.summarize(cross_validate(model, X, y, cv=cv, scoring=scoring))
    assert report.task == task
    np.testing.assert_allclose(report.table[["value", "std"]], expected[["mean", "std"]])
    assert report.table.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(report.folds.mean(), expected["mean"])
    assert report.plot().axes


@pytest.mark.parametrize("task", TASKS)
def test_held_out_equals_the_scorers(task):
    model, X, y = TASKS[task]
    report = ek.evaluate(model.fit(X, y), X, y, n_resamples=40)
    for name, scorer in ek.get_scorers(task).items():
        row = report.table.loc[name.removeprefix("neg_")]
        assert row["value"] == approx(abs(scorer(model, X, y)))
        assert task == "clustering" or row["low"] <= row["value"] <= row["high"]
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


def test_baseline_and_intervals():
    model, weights = GaussianNB().fit(X, Y), np.arange(200) % 3 + 1
    options = {"sample_weight": weights, "groups": np.arange(200) // 2, "pos_label": "bad"}
    options["weight_kind"] = "sampling"
    table = ek.evaluate(
        model, X, Y, metrics=["ks", "neg_log_loss", "accuracy", "lift@20%"], **options
    ).table
    prior = np.average(CODES, weights=weights)
    entropy = -prior * np.log(prior) - (1 - prior) * np.log(1 - prior)
    assert table["baseline"].to_dict() == approx(
        {"ks": 0, "log_loss": entropy, "accuracy": 1 - prior, "lift@20%": 1}
    )
    interval = ek.confidence_interval(
        ek.get_scorer("ks"), Y, model.predict_proba(X)[:, 0], random_state=0, **options
    )
    assert table.loc["ks", ["low", "high"]].tolist() == approx([interval.low, interval.high])


def test_each_method_is_called_once_per_fold():
    calls = []

    class Counting(GaussianNB):
        def predict(self, X):
            calls.append("predict")
            return super().predict(X)

        def predict_proba(self, X):
            calls.append("predict_proba")
            return super().predict_proba(X)

    ek.evaluate(Counting(), X, CODES, cv=3).plot()
    assert sorted(calls) == ["predict"] * 3 + ["predict_proba"] * 3


def test_leave_one_out_is_pooled():
    cv, rows = LeaveOneOut(), slice(30)
    proba = cross_val_predict(GaussianNB(), X[rows], Y[rows], cv=cv, method="predict_proba")
    table = ek.evaluate(GaussianNB(), X[rows], Y[rows], cv=cv, pos_label="bad").table
    assert table.loc["roc_auc", "value"] == approx(ek.roc_auc_score(Y[rows], proba))
    features, y = (part[rows] for part in DIABETES)
    table = ek.evaluate(Ridge(), features, y, cv=cv).table
    assert table.loc["r2", "value"] == approx(
        ek.r2_score(y, cross_val_predict(Ridge(), features, y, cv=cv))
    )


def test_one_class_folds_are_left_out_and_reported():
    order = np.append(np.flatnonzero(CODES == 0)[:50], np.arange(150))
    report = ek.evaluate(GaussianNB(), X[order], CODES[order], cv=KFold(4))
    assert report.table.loc[["roc_auc", "recall", "accuracy"], "folds"].tolist() == [3, 3, 4]
    assert report.table.loc["roc_auc", "value"] == approx(report.folds["roc_auc"][1:].mean())
    assert any(re.match("roc_auc.*1 of 4 folds.*one class", note) for note in report.notes)


def test_a_class_that_training_lacked_is_pooled_rightly():
    report = ek.evaluate(GaussianNB(), *IRIS, cv=KFold(3), metrics=["accuracy", "log_loss"])
    assert report.table["pooled"].tolist() == approx([0, -np.log(np.finfo(float).eps)])


def test_failed_fits():
    order = np.argsort(CODES)
    with pytest.warns(FitFailedWarning, match="1 of 2 fits failed"):
        report = ek.evaluate(
            LogisticRegression(), X[order], CODES[order], cv=KFold(2), metrics=["accuracy"]
        )
    assert report.table.loc["accuracy", "folds"] == 1
    assert "The model failed in fold 2 of 2" in repr(report)
    with pytest.warns(FitFailedWarning):
        report = ek.evaluate({"bad": LogisticRegression(C=-1), "ok": GaussianNB()}, X, CODES, cv=2)
    assert report.table["value"]["bad"].isna().all()
    assert report.plot().axes
    with pytest.raises(ValueError, match="2 of 2 fits failed"):
        ek.evaluate(LogisticRegression(C=-1), X, CODES, cv=2)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_fit(routing):
    weights, splits = np.arange(200) % 3, [(np.arange(100), np.arange(100, 200))]
    with config_context(enable_metadata_routing=routing):
        last = GaussianNB().set_fit_request(sample_weight=True) if routing else GaussianNB()
        report = ek.evaluate(make_pipeline(last), X, CODES, cv=splits, sample_weight=weights)
    model = GaussianNB().fit(X[:100], CODES[:100], weights[:100])
    expected = ek.log_loss(CODES[100:], model.predict_proba(X[100:]), sample_weight=weights[100:])
    assert report.table.loc["log_loss", "value"] == approx(expected)
    unweighted = ek.evaluate(KNeighborsClassifier(), X, CODES, cv=2, sample_weight=weights)
    assert any("takes no weights" in note for note in unweighted.notes)


def test_groups_do_not_leak():
    rows, noise = np.arange(100).repeat(4), np.random.default_rng(0).integers(2, size=100)
    rows = np.random.default_rng(0).permutation(rows)
    report = ek.evaluate(KNeighborsClassifier(1), X[rows], noise[rows], cv=4, groups=rows)
    assert report.table.loc["accuracy", "value"] < 0.7


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_models_side_by_side(frame):
    models = {
        "svm": LinearSVC(),
        "search": GridSearchCV(GaussianNB(), {}, cv=2),
        "none": DummyClassifier(),
    }
    data = frame({f"x{i}": column for i, column in enumerate(X.T)})
    report = ek.evaluate(models, data, data["x0"] > 0, cv=3, n_jobs=2)
    values = report.table["value"]
    assert values.columns.tolist() == list(models)
    assert values.loc["log_loss"].isna().tolist() == [True, False, False]
    assert values["search"].tolist() == approx(
        ek.evaluate(GaussianNB(), X, X[:, 0] > 0, cv=3).table["value"].tolist()
    )
    assert report.findings[0].startswith("svm leads search in AUC")


def said(*arguments, **options):
    return " ".join(ek.evaluate(*arguments, **options).findings)


def test_findings():
    rng = np.random.default_rng(0)
    good = said(GaussianNB().fit(X, CODES), X, CODES)
    assert "beats chance" in good
    assert "majority" not in good
    assert "no better than chance" in said(
        GaussianNB().fit(X, rng.permutation(CODES)), rng.normal(size=X.shape), CODES
    )
    assert "worse than chance" in said(GaussianNB().fit(X, 1 - CODES), X, CODES)
    assert "is no better than always predicting the majority" in said(
        DummyClassifier(), X, CODES, cv=3
    )

    y = X[:, 0] + rng.normal(size=200)
    assert "outliers" not in said(LinearRegression(), X, y, cv=3)
    y[5] = 500
    assert "outliers dominate" in said(LinearRegression(), X, y, cv=3)

    for cloud in (rng.normal(size=(300, 2)), rng.normal(size=(300, 10))):
        assert "no cluster structure" in said(KMeans(3, random_state=0).fit(cloud), cloud).lower()
    line = rng.normal(size=(300, 1))
    assert "well separated" not in said(KMeans(2, random_state=0).fit(line), line)
    line[:100] += 20
    assert "well separated" in said(DBSCAN(1).fit(line), line)


def test_too_few_positives_for_an_interval():
    y = np.arange(200) < 2
    report = ek.evaluate(GaussianNB().fit(X, CODES), X, y)
    assert report.table["low"].notna()[["roc_auc", "accuracy"]].tolist() == [False, True]
    assert any("Too few" in note for note in report.notes)


def test_page_is_self_contained_and_names_stay_text(tmp_path):
    hostile = "<script>alert('$x^$')</script>"
    y = np.array(["é&", hostile])[CODES]
    model = make_pipeline(StandardScaler(), GaussianNB()).fit(X, y)
    report = ek.evaluate({hostile: model, "_b": model}, X, y, pos_label=hostile, n_resamples=40)
    report.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page + report._repr_html_()
    assert "&lt;script&gt;" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 8


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((GaussianNB(), X, Y), {"cv": 3}, "pos_label"),
        ((GaussianNB(), X), {"cv": 3}, "y is None"),
        ((GaussianNB(), X, Y[1:]), {"cv": 3}, "inconsistent lengths"),
        ((GaussianNB(), X, CODES), {"cv": 3, "metrics": ["rmse"]}, "not a metric for this task"),
        ((LinearSVC(), X, CODES), {"cv": 3, "metrics": ["log_loss"]}, "no predict_proba"),
        (({"a": GaussianNB(), "b": Ridge()}, X, CODES), {"cv": 3}, "mix"),
        ((StandardScaler(), X), {}, "not a classifier"),
    ],
)
def test_errors(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        ek.evaluate(*arguments, **options)


def test_an_unfitted_model_needs_cv():
    with pytest.raises(NotFittedError, match="cv=5"):
        ek.evaluate(GaussianNB(), X, CODES)


@pytest.mark.parametrize("cv", [2, 5])
def test_noise_seldom_beats_chance(cv):
    noise = (np.random.default_rng(seed).permutation(CODES) for seed in range(30))
    verdicts = [said(GaussianNB(), X, y, cv=cv, metrics=["ks", "roc_auc"]) for y in noise]
    assert sum("may be no better than chance" in verdict for verdict in verdicts) >= 26
    assert "beats chance: KS" in said(GaussianNB(), X, CODES, cv=cv, metrics=["ks"])


def test_folds_of_one_class_each_do_not_spoil_a_perfect_model():
    groups = np.arange(200) // 20
    y = groups % 2
    table = ek.evaluate(
        GaussianNB(), X + 50 * y[:, None], y, cv=LeaveOneGroupOut(), groups=groups
    ).table
    assert table.loc[["mcc", "precision", "recall", "lift@10%"], "value"].tolist() == approx(
        [1, 1, 1, 2]
    )


def test_scorers_keep_their_names_and_their_positive_class():
    metrics = [
        ek.get_scorer("lift@10%", pos_label=0),
        ek.get_scorer("lift@50%"),
        ek.get_scorer("fbeta", beta=2),
    ]
    report = ek.evaluate(GaussianNB(), X, CODES, cv=2, metrics=metrics)
    assert report.table.index.tolist() == ["lift@10%", "lift@50%", "fbeta(beta=2)"]
    assert "The positive class is 0." in repr(report)
    with pytest.raises(ValueError, match="one positive class"):
        ek.evaluate(GaussianNB(), X, CODES, cv=2, metrics=metrics, pos_label=1)
    with pytest.raises(ValueError, match="distinct names"):
        ek.evaluate(GaussianNB(), X, CODES, cv=2, metrics=["log_loss", "neg_log_loss"])


@pytest.mark.parametrize(
    ("model", "is_weighted"),
    [
        (VotingClassifier([("one", GaussianNB())]), True),
        (TransformedTargetRegressor(RandomForestRegressor(2)), True),
        (GridSearchCV(make_pipeline(GaussianNB()), {}, cv=GroupKFold(2)), True),
        (TunedThresholdClassifierCV(GaussianNB(), cv=2, thresholds=3), False),
    ],
)
def test_weights_and_groups_reach_wrapped_models(model, is_weighted):
    report = ek.evaluate(model, X, CODES, cv=2, sample_weight=1 + CODES, groups=np.arange(200) // 5)
    assert any("takes no weights" in note for note in report.notes) != is_weighted
    assert report.table["folds"].min() == 2


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (LogisticRegression(), sparse.coo_matrix(X), CODES),
        (SVC(decision_function_shape="ovo"), *IRIS),
        (DBSCAN(1, metric="precomputed"), cdist(*[IRIS[0]] * 2), None),
    ],
)
def test_unusual_models_and_data(model, X, y):
    assert (
        ek.evaluate(model, X, y, cv=KFold(2, shuffle=True, random_state=0))
        .table["value"]
        .notna()
        .all()
    )


def test_a_failed_prediction_is_reported():
    kinds = np.append(9, np.arange(199) % 2)[:, None]
    with pytest.warns(FitFailedWarning):
        report = ek.evaluate(
            make_pipeline(OneHotEncoder(), LogisticRegression()), kinds, CODES, cv=3
        )
    assert "failed in fold 1 of 3" in report.notes[0]


def test_clusterings_compare_only_in_one_space():
    flat = KMeans(3, random_state=0)
    models = {"all": flat.fit(X), "one": make_pipeline(PCA(1), KMeans(3, random_state=0)).fit(X)}
    assert "all leads one" in said(models, X)
    models["one"] = make_pipeline(StandardScaler(), PCA(1), KMeans(3, random_state=0)).fit(X)
    assert "different spaces" in said(models, X)
    assert "all leads one" in said(models, X, space="input")


def test_a_page_without_charts(tmp_path):
    ek.evaluate(KMeans(1).fit(X), X).to_html(tmp_path / "page.html")
    assert "only one cluster" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ek.evaluate(GaussianNB().fit(X, CODES), X, CODES, sample_weight=CODES).plot().axes


def test_a_class_in_one_fold_gets_the_lowest_margin():
    features, y = IRIS[0][:110], IRIS[1][:110]
    fold = np.append(np.arange(100) % 3, [0] * 10)
    cv = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]
    margins = np.full((110, 3), -1e9)
    for train, test in cv:
        own = LinearSVC().fit(features[train], y[train]).decision_function(features[test])
        own = np.column_stack([-own, own]) if own.ndim == 1 else own
        margins[test, : own.shape[1]] = own
    table = ek.evaluate(LinearSVC(), features, y, cv=cv, metrics=["roc_auc_ovr"]).table
    assert table["pooled"].item() == approx(ek.roc_auc_score(y, margins, multi_class="ovr"))


def test_repeated_rows_are_pooled_once():
    cv = RepeatedKFold(n_splits=2, n_repeats=3, random_state=0)
    report = ek.evaluate(GaussianNB(), X, CODES, cv=cv, metrics=["tp", "fp", "fn", "tn"])
    assert report.table["pooled"].sum() == report.per_class["support"].sum() == 200


class Disagreeing(LogisticRegression):
    """Its margins rank the rows otherwise than its probabilities, as Platt's scaling can."""

    def decision_function(self, X):
        return X[:, 0]

    def predict_proba(self, X):
        risk = 1 / (1 + np.exp(-X @ self.coef_[0]))
        return np.column_stack([1 - risk, risk])


def legends(figure):
    return {
        ax.get_title(): " ".join(ax.get_legend_handles_labels()[1]).replace("\n", " ")
        for ax in figure.axes
    }


def test_the_charts_show_the_numbers_of_the_table():
    model, weights = Disagreeing().fit(X, Y), np.linspace(0.5, 3, 200)
    metrics = ["roc_auc", "gini", "ks", "average_precision", "lift@10%", "max_profit"]
    report = ek.evaluate(
        model,
        X,
        Y,
        metrics=metrics,
        pos_label="bad",
        sample_weight=weights,
        tp_value=900,
        fp_value=-90,
        n_resamples=60,
    )
    model.fit(X, Y[::-1])
    shown, value = legends(report.plot()), report.table["value"]
    assert f"AUC {value['roc_auc']:.3f}" in shown["ROC"]
    assert f"Gini {value['gini']:.3f}" in shown["Cumulative gain"]
    assert f"{value['ks']:.1%}" in shown["Separation (KS)"]
    assert f"{value['average_precision']:.3f}" in shown["Precision and recall"]
    assert f"{value['lift@10%']:.2f} at 10%" in shown["Lift"]
    assert f"{value['max_profit']:,.0f}" in shown["Profit"]


def test_the_charts_follow_the_metrics_of_a_regression():
    report = ek.evaluate(Ridge(0.1), *DIABETES, cv=3, metrics=["rmsle", "r2", "normalized_gini"])
    figure, pooled = report.plot(), report.table["pooled"]
    assert figure.axes[0].get_xscale() == "log"
    assert f"R² {pooled['r2']:.3f}" in legends(figure)["Actual and predicted"]
    assert f"{pooled['normalized_gini']:.3f}" in legends(figure)["Lorenz curve"]
    assert ek.evaluate(Ridge(0.1), *DIABETES, cv=3).plot().axes[0].get_xscale() == "linear"


def test_a_model_can_decline_weights():
    weights = np.where(CODES, 9.5, 1)
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        report = ek.evaluate(model, X, CODES, cv=2, sample_weight=weights, metrics=["log_loss"])
    proba = cross_val_predict(LogisticRegression(), X, CODES, cv=2, method="predict_proba")
    assert report.table["pooled"].item() == approx(ek.log_loss(CODES, proba, sample_weight=weights))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        RFECV(LogisticRegression(), cv=GroupKFold(2)),
        CalibratedClassifierCV(GaussianNB(), cv=GroupKFold(2)),
        make_pipeline(StandardScaler(), GridSearchCV(GaussianNB(), {}, cv=GroupKFold(2))),
    ],
)
def test_groups_reach_inner_splitters(model, routing):
    with config_context(enable_metadata_routing=routing):
        report = ek.evaluate(model, X, CODES, cv=2, groups=np.arange(200) // 5, metrics=["gini"])
    assert report.table["folds"].item() == 2


def test_weights_with_a_resampler():
    imblearn = pytest.importorskip("imblearn", exc_type=ImportError)
    model = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(), GaussianNB())
    report = ek.evaluate(model, X, CODES, cv=2, sample_weight=np.linspace(1, 2, 200))
    assert report.table["folds"].min() == 2
    assert any("only its scores are weighted" in note for note in report.notes)


class Untagged(BaseEstimator, ClassifierMixin):
    def fit(self, X, y):
        self.model_ = GaussianNB().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_a_mixin_in_the_wrong_order():
    for model in (Untagged(), make_pipeline(Untagged()), GridSearchCV(Untagged(), {})):
        assert "beats chance" in said(model, X, CODES, cv=2)


def test_an_optuna_search():
    integration = pytest.importorskip("optuna_integration")
    with warnings.catch_warnings(action="ignore"):
        search = integration.OptunaSearchCV(GaussianNB(), {}, n_trials=1, cv=2)
        assert "beats chance" in said(search, X, CODES, cv=2)
        assert "beats chance" in said(search.fit(X, CODES), X, CODES)


def test_the_page():
    y = np.array([50.0, 50, *[0] * 18])
    page = ek.evaluate(Ridge(), X[:20], y, cv=TimeSeriesSplit(3)).to_html()
    assert "Actual and predicted" in page
    assert "Lorenz" not in page
    page = ek.evaluate(GaussianNB(), X, CODES, cv=2).to_html(title="Q3 <review>")
    assert "<h1>Q3 &lt;review&gt;</h1>" in page
    for fact in ("200 rows", f"{CODES.sum()} rows ({CODES.mean():.1%})", "Cut", "Gains table"):
        assert fact in page
    assert f"{date.today()}, with sk_evalkit {version('sk-evalkit')}" in page
    assert len(set(re.findall(r'<img alt="([^"]{20,})"', page))) == page.count("<img") == 6


def test_a_clustering_with_known_labels():
    model = DBSCAN(0.5).fit(IRIS[0])
    report = ek.evaluate(model, *IRIS)
    assert (
        report.findings[0] == "There are 2 clusters, of 84 and 49 rows. 11% of the rows are noise."
    )
    expected = adjusted_rand_score(IRIS[1], model.labels_)
    assert report.table.loc["adjusted_rand_score", "value"] == approx(expected)
    assert report.cross_table.to_numpy().tolist() == [[1, 49, 0], [6, 0, 44], [10, 0, 40]]
    assert "Labels by cluster" in repr(report)


def test_a_clustering_ignores_a_y_that_is_no_labels():
    model = KMeans(2, random_state=0).fit(X)
    report, note = repr(ek.evaluate(model, X, X[:, 0])).split("\n\nNotes\n")
    assert report == repr(ek.evaluate(model, X))
    assert note.startswith("- The clusters are not compared with y. y holds continuous values")


def test_charts_that_need_no_positive_class():
    figure = ek.evaluate(GaussianNB(), X, Y, cv=2, metrics=["gini"]).plot()
    assert list(legends(figure)) == ["ROC", "Separation (KS)", "Confusion matrix"]


def test_segments_by_name():
    frame = pd.DataFrame({"x": X[:, 0], "shop": np.arange(200) % 2})
    report = ek.evaluate(GaussianNB(), frame, CODES, cv=2, by="shop", metrics=["accuracy"])
    assert report.segments["n_rows"].to_dict() == {0: 100, 1: 100}


def test_groups_do_not_leak_inside_a_search():
    rows, y = np.arange(100).repeat(4), np.random.default_rng(0).integers(2, size=100).repeat(4)
    grid = {"n_neighbors": [1, 2, 3, 60]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=GroupKFold(4))
    assert fit_clone(search, X[rows], y, None, rows).best_score_ < 0.7
