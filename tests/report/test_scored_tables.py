"""Reports from columns, with any metric, at any cut."""

import re
import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.datasets import (
    load_diabetes,
    load_iris,
    make_classification,
    make_multilabel_classification,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import sk_evalkit as ek

X, CODES = make_classification(200, 5, weights=[0.7], flip_y=0.1, random_state=0)
Y = np.array(["good", "bad"])[CODES]
MODEL = LogisticRegression().fit(X, Y)
RISK = MODEL.predict_proba(X)[:, 0]
AMOUNTS = np.random.default_rng(0).uniform(1, 100, 200)
MULTILABEL = make_multilabel_classification(150, n_classes=4, random_state=0)


@pytest.mark.parametrize(
    ("model", "X", "y", "column", "options"),
    [
        (LogisticRegression(), X, Y, 0, {"pos_label": "bad"}),
        (KNeighborsClassifier(4), X, Y, 0, {"pos_label": "bad"}),  # ties at one half
        (KNeighborsClassifier(4), X, CODES, 1, {"sample_weight": AMOUNTS}),
        (GaussianNB(), X, CODES, slice(None), {"threshold": 0.2, "by": np.arange(200) % 2}),
        (GaussianNB(), *load_iris(return_X_y=True), slice(None), {}),
        (Ridge(), *load_diabetes(return_X_y=True), None, {}),
    ],
)
def test_a_models_outputs_give_the_models_report(model, X, y, column, options):
    options = {"n_resamples": 60, **options}
    direct = ek.evaluate(model.fit(X, y), X, y, **options)
    given = (
        {"y_pred": model.predict(X)}
        if column is None
        else {"y_proba": model.predict_proba(X)[:, column]}
    )
    report = ek.evaluate_predictions(y, **given, **options)
    for table in ("table", "per_class", "segments"):
        pd.testing.assert_frame_equal(getattr(report, table), getattr(direct, table))
    assert repr(report).splitlines()[1:] == repr(direct).splitlines()[1:]


def test_each_column_serves_what_it_can():
    report = ek.evaluate_predictions(
        pl.Series(Y),
        y_proba={"proba": pl.Series(RISK)},
        y_score={"score": 100 * RISK},
        y_pred={"label": MODEL.predict(X)},
        pos_label="bad",
        n_resamples=60,
    )
    served = report.table["value"].loc[["gini", "log_loss", "f1"]].notna()
    assert served.to_dict("list") == {
        "proba": [True, True, True],
        "score": [True, False, False],
        "label": [False, False, True],
    }
    assert report.plot().axes


def test_the_threshold_labels_the_rows():
    at = np.sort(RISK)[100]
    for report in (
        ek.evaluate(MODEL, X, Y, threshold=at, pos_label="bad", metrics=["recall", "tp"]),
        ek.evaluate_predictions(Y, y_proba=RISK, threshold=at, pos_label="bad", metrics="tp"),
    ):
        assert report.table.loc["tp", "value"] == ((at <= RISK) & (Y == "bad")).sum()
        assert f"Cut: probability >= {at:.15g}" in repr(report)
        matrix = next(ax for ax in report.plot().axes if "Confusion" in ax.get_title())
        assert f"TP\n{report.table.loc['tp', 'value']:.0f}" in [t.get_text() for t in matrix.texts]


def test_a_models_own_cut_is_stated():
    def cut(model):
        report = ek.evaluate(model.fit(X, CODES), X, CODES, metrics=["accuracy"])
        return float(re.search(r"Cut: probability >=? ([\d.]+), the model's own", repr(report))[1])

    assert cut(GaussianNB()) == 0.5
    assert cut(FixedThresholdClassifier(GaussianNB(), threshold=0.2)) == 0.2
    report = ek.evaluate_predictions([0, 1, 1], y_score=[3, 5, 9], y_pred=[0, 0, 1])
    assert "Cut: the model's own, between score 5 and 9" in repr(report)


def test_points_and_grades():
    points = np.round(700 - 300 * RISK, -1)
    options = {"pos_label": "bad", "n_resamples": 60}
    report = ek.evaluate_predictions(
        Y, y_score=points, positive_scores="low", threshold=600, **options
    )
    assert report.table.loc["gini", "value"] == approx(ek.gini_score(Y, -points, pos_label="bad"))
    assert report.table.loc["recall", "value"] == approx((points[Y == "bad"] <= 600).mean())
    assert "Cut: score <= 600" in repr(report)
    grades = pd.cut(RISK, [0, 0.1, 0.5, 1], labels=["top", "middle", "bottom"])
    report = ek.evaluate_predictions(Y, y_score=grades, threshold="bottom", **options)
    assert report.table.loc["recall", "value"] == approx((RISK[Y == "bad"] > 0.5).mean())
    assert "Gains table" in report.to_html()


def saved(y_true, y_pred, amount):
    return amount[(y_true == "bad") & (y_pred == "bad")].sum()


def missed(y_true, y_proba):
    return np.abs((y_true == "good") - y_proba).mean()


@pytest.mark.parametrize("backend", ["sequential", "loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_any_scorer_in_folds(backend):
    scorers = {
        "missed": sk.make_scorer(missed, response_method="predict_proba", greater_is_better=False),
        "auc": sk.get_scorer("roc_auc"),
        "hinge": sk.make_scorer(sk.hinge_loss, response_method="decision_function"),
    }
    metrics = scorers | {"saved": sk.make_scorer(saved, amount=AMOUNTS), "profit": "profit"}
    with joblib.parallel_config(backend=backend):
        report = ek.evaluate(
            LogisticRegression(),
            X,
            Y,
            cv=3,
            metrics=metrics,
            pos_label="bad",
            tp_value=AMOUNTS,
            n_jobs=2,
            n_resamples=100,
        )
    expected = cross_validate(LogisticRegression(), X, Y, cv=3, scoring=scorers)
    for name in scorers:
        assert report.folds[name].tolist() == approx(np.abs(expected[f"test_{name}"]))
    assert report.folds["saved"].tolist() == approx(report.folds["profit"].tolist())
    assert report.findings[0].startswith("The model beats chance: pooled missed")


def test_every_name_of_scikit_learn():
    features, y = load_diabetes(return_X_y=True)
    iris = load_iris(return_X_y=True)
    for name in sk.get_scorer_names():
        model, data = GaussianNB(), (X, CODES)
        if sk.get_scorer(name)._score_func.__module__.endswith("regression"):
            model, data = Ridge(), (features, y)
        elif name.endswith("_samples"):
            model, data = KNeighborsClassifier(), MULTILABEL
        elif re.search("_ov[ro]|top_k|macro", name):
            data = iris[0][:, :2], iris[1]
        report = ek.evaluate(model.fit(*data), *data, metrics=[name], n_resamples=40)
        with warnings.catch_warnings(action="ignore"):
            expected = sk.get_scorer(name)(model, *data)
        assert report.table["value"].item() == approx(abs(expected)), name


def test_multilabel():
    report = ek.evaluate(KNeighborsClassifier(), *MULTILABEL, cv=3)
    expected = cross_validate(
        KNeighborsClassifier(), *MULTILABEL, cv=3, scoring=["f1_micro", "roc_auc"]
    )
    assert report.task == "multilabel"
    for name in ("f1_micro", "roc_auc"):
        assert report.table.loc[name, "value"] == approx(expected[f"test_{name}"].mean())
    assert "beats chance" in report.findings[0]
    assert report.per_class["support"].tolist() == MULTILABEL[1].sum(axis=0).tolist()


def test_per_class():
    features, y = load_iris(return_X_y=True)
    predicted = GaussianNB().fit(features[:, :2], y).predict(features[:, :2])
    table = ek.evaluate_predictions(y, y_pred=predicted, task="classification").per_class
    expected = sk.precision_recall_fscore_support(y, predicted)
    np.testing.assert_allclose(table[["precision", "recall", "f1", "support"]].T, expected)
    assert table["specificity"].tolist() == approx(
        [(predicted[y != k] != k).mean() for k in range(3)]
    )


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2, 3], {"y_pred": [1, 2, 2]}, "pass task="),
        (CODES, {"y_pred": RISK}, "Probabilities go in y_proba"),
        (CODES, {}, "y_proba, y_score or y_pred"),
        (CODES, {"y_proba": 100 * RISK}, r"probabilities in \[0, 1\]"),
        (CODES, {"y_proba": RISK, "threshold": 24}, r"must be in \[0, 1\]"),
        (CODES, {"y_pred": CODES, "threshold": 0.5}, "needs probabilities or scores"),
        (CODES, {"y_score": RISK, "metrics": ["log_loss"]}, "needs probabilities"),
        (CODES, {"y_score": RISK, "metrics": ["f1"]}, "threshold"),
        (CODES, {"y_proba": RISK, "metrics": [missed]}, "make_scorer"),
        (CODES, {"y_proba": RISK[1:]}, "inconsistent lengths"),
        (CODES, {"y_proba": RISK, "baseline": RISK[1:]}, "baseline has 199"),
        (CODES, {"y_proba": RISK, "sample_weight": 1 + CODES}, "weight_kind"),
        (CODES, {"y_proba": RISK, "task": "multiclass"}, "binary task"),
        (Y, {"y_proba": RISK}, "pos_label"),
        (CODES, {"y_proba": {"a": RISK}, "y_score": {"b": RISK}, "threshold": 0.2}, "cut both"),
        (AMOUNTS, {"y_pred": AMOUNTS, "threshold": 1}, "two classes"),
    ],
)
def test_errors(y, options, message):
    with pytest.raises(ValueError, match=message):
        ek.evaluate_predictions(y, **options)


@pytest.mark.parametrize("first", [CODES, pd.Series(RISK), {"a": RISK}, list(RISK)])
def test_scores_given_to_evaluate(first):
    with pytest.raises(ValueError, match="evaluate_predictions"):
        ek.evaluate(first, RISK)


def test_a_scorer_of_the_other_class():
    def scorer(label):
        return sk.make_scorer(
            sk.average_precision_score, response_method="predict_proba", pos_label=label
        )

    report = ek.evaluate_predictions(CODES, y_proba=RISK, metrics=[scorer(0)], n_resamples=40)
    assert report.table["value"].item() == approx(sk.average_precision_score(1 - CODES, 1 - RISK))
    report = ek.evaluate_predictions(Y, y_proba=RISK, metrics=[scorer("bad")], n_resamples=40)
    assert "The positive class is 'bad'" in repr(report)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_named_as_the_classes(frame):
    proba = frame({"good": 1 - RISK, "bad": RISK})
    table = ek.evaluate_predictions(
        Y, y_proba=proba, pos_label="bad", metrics={"neg_x": "gini"}
    ).table
    assert table.loc["neg_x", "value"] == approx(ek.gini_score(CODES, RISK))


def test_a_baseline_on_another_scale_is_not_cut():
    report = ek.evaluate_predictions(
        CODES, y_proba=RISK, threshold=0.2, baseline=300 + 400 * RISK, metrics=["f1"]
    )
    assert np.isnan(report.table["baseline"].item())
    assert "No verdict on F1, which the baseline cannot serve." in report.notes


def test_counts_give_the_findings_of_their_rows():
    y, called, counts = [1, 1, 0, 0], [1, 0, 1, 0], [100, 900, 100, 9000]
    report = ek.evaluate_predictions(y, y_pred=called, sample_weight=counts, weight_kind="counts")
    assert any("finds 10% of class 1" in finding for finding in report.findings)


def test_a_report_keeps_its_own_rows():
    y, predicted = AMOUNTS.copy(), AMOUNTS + RISK
    report = ek.evaluate_predictions(y, y_pred=predicted, metrics=["rmse"])
    y[:], predicted[:] = 0, 0
    points = report.plot().axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(points, np.column_stack([AMOUNTS + RISK, AMOUNTS]))


def test_an_old_scorecard_can_be_the_baseline_of_probabilities():
    points, given = (600 - 100 * RISK).round(), {"y_proba": RISK, "pos_label": "bad"}
    own = ek.roc_auc_score(Y == "bad", -points)
    report = ek.evaluate_predictions(Y, baseline=points, positive_scores="low", **given)
    assert report.table.loc["roc_auc", "baseline"] == approx(own)
    backwards = ek.evaluate_predictions(Y, baseline=points, **given).findings[0]
    assert backwards.startswith("The baseline ranks the rows backwards")
    with pytest.raises(ValueError, match="the baseline holds probabilities"):
        ek.evaluate_predictions(Y, baseline=RISK, positive_scores="low", **given)

    grades = pd.cut(RISK, [0, 0.1, 0.5, 1], labels=["low", "medium", "high"])
    report = ek.evaluate_predictions(Y, baseline=grades, **given)
    assert report.table.loc["roc_auc", "baseline"] == approx(
        sk.roc_auc_score(Y == "bad", grades.codes)
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "measure",
    [
        ek.log_loss,
        lambda y, proba: ek.roc_auc_score(y, proba, multi_class="ovr"),
        lambda y, proba: ek.top_k_accuracy_score(y, proba, k=1),
        lambda y, proba: ek.confidence_interval("log_loss", y, proba).high,
        lambda y, proba: ek.metric_table("log_loss", y, proba, by=np.arange(150) % 2).to_numpy(),
        lambda y, proba: ek.calibration(y, proba, pos_label="b").miscalibration,
        lambda y, proba: ek.RocDisplay.from_predictions(y, proba, pos_label="b").roc_auc,
    ],
)
def test_columns_that_are_named_by_class_may_come_in_any_order(measure, frame):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet([1, 1, 1], 150)
    y = np.array(["a", "b", "c"])[rng.multinomial(1, proba).argmax(axis=1)]
    named = frame({"b": proba[:, 1], "c": proba[:, 2], "a": proba[:, 0]})
    assert measure(y, named) == approx(measure(y, proba))


def test_two_models_are_not_taken_for_two_classes():
    with pytest.raises(ValueError, match="If they are two models'"):
        ek.evaluate_predictions(CODES, y_proba=pd.DataFrame({"old": RISK, "new": RISK**2}))


def test_the_heading_counts_the_cases_behind_counted_rows():
    report = ek.evaluate_predictions(
        [1, 0, 1, 0], y_score=[1, 1, 2, 2], sample_weight=[50, 950, 200, 800], weight_kind="counts"
    )
    assert "2,000 cases in 4 rows\nPositives: 250 cases (12.5%)" in repr(report)


def test_two_metrics_may_not_share_a_name():
    with pytest.raises(ValueError, match="distinct names"):
        ek.evaluate_predictions(CODES, y_proba=RISK, metrics=["log_loss", "neg_log_loss"])


@pytest.mark.parametrize(
    ("baseline", "served"),
    [
        (RISK < 0.5, {"accuracy"}),
        (1 - RISK, {"accuracy", "log_loss", "roc_auc"}),
        (5 - 9 * RISK, {"roc_auc"}),
    ],
)
def test_a_baseline_is_read_as_labels_or_probabilities_or_scores(baseline, served):
    metrics = ["roc_auc", "log_loss", "accuracy"]
    y = Y == "good"
    table = ek.evaluate_predictions(y, y_proba=1 - RISK, baseline=baseline, metrics=metrics).table
    assert set(table["baseline"].dropna().index) == served
    assert table["baseline"].dropna().to_dict() == approx(table["value"][list(served)].to_dict())


@pytest.mark.parametrize(("shift", "has_table"), [(0, True), (-50, False)])
def test_only_amounts_that_add_up_get_a_gains_table(shift, has_table):
    report = ek.evaluate_predictions(AMOUNTS + shift, y_pred=AMOUNTS + RISK)
    assert ("Gains table" in report.to_html()) == has_table


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_labels_of_a_frame_keep_their_names(frame):
    flags = MULTILABEL[1]
    y = frame(dict(zip("wxyz", flags.T, strict=True)))
    support = ek.evaluate_predictions(y, y_pred=flags[::-1]).per_class["support"]
    assert support.to_dict() == dict(zip("wxyz", flags.sum(axis=0), strict=True))


@pytest.mark.filterwarnings("error")
def test_only_probabilities_that_do_not_sum_to_one_get_a_warning():
    proba = np.full((3, 3), 1 / 3)
    assert ek.log_loss([0, 1, 2], proba) == approx(np.log(3))
    for factor in (0.99, 1.01):
        with pytest.warns(UserWarning, match=f"sum to {factor}"):
            ek.log_loss([0, 1, 2], factor * proba)
