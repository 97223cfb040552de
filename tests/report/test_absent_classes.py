"""A report's task keeps all its classes where a model and its rows both lack one."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import sk_evalkit as ek

RNG = np.random.default_rng(0)
CODES = np.r_[RNG.integers(2, size=400), RNG.integers(3, size=200)]  # the third class comes late
X = np.eye(3)[CODES] + RNG.normal(size=(600, 3))
CV = TimeSeriesSplit(3)
TRAIN, TEST = next(CV.split(X))
EARLY = LogisticRegression().fit(X[TRAIN], CODES[TRAIN])
LABELS = pytest.mark.parametrize("labels", [[0, 1, 2], ["b", "c", "a"], [1, 5, 2]], ids=str)


def brier(proba):
    return 2 * np.mean((CODES[TEST] - proba[..., 1]) ** 2)


@LABELS
def test_a_fold_of_two_classes_is_on_the_scale_of_the_others(labels):
    metrics = ["brier", "average_precision"]
    report = ek.evaluate(LogisticRegression(), X, np.take(labels, CODES), cv=CV, metrics=metrics)
    assert report.folds["brier"][0] == approx(brier(EARLY.predict_proba(X[TEST])))
    # A mean over two classes is no match for those over three.
    assert report.folds["average_precision"].isna().tolist() == [True, False, False]
    assert f"1 of 3 folds because y_true has no row of the classes {labels[2:]}" in report.notes[0]


@LABELS
@pytest.mark.parametrize("baseline", [None, DummyClassifier()])
def test_so_is_its_baseline(labels, baseline):
    y, options = np.take(labels, CODES), {"metrics": ["brier"], "baseline": baseline}
    report = ek.evaluate(LogisticRegression(), X, y, cv=[(TRAIN, TEST)] * 2, **options)
    prior = np.bincount(CODES[TRAIN]) / len(TRAIN)
    row = report.table.loc["brier"]
    assert row["baseline"] == approx(brier(prior))
    assert row["pooled"] == approx(brier(EARLY.predict_proba(X[TEST])))


def test_a_model_gains_nothing_by_knowing_fewer_classes():
    models = {"early": EARLY, "late": LogisticRegression().fit(X, CODES)}
    table = ek.evaluate(models, X[TEST], CODES[TEST], metrics=["brier"]).table
    row = table.xs("early", axis=1, level=1).loc["brier"]
    assert row["value"] == approx(brier(EARLY.predict_proba(X[TEST])))
    assert row["low"] < row["value"] < row["high"]


def test_a_grade_that_a_fold_lacks_counts_in_the_distances():
    grades = np.r_[RNG.choice([1, 2, 4], 400), RNG.choice([1, 2, 3, 4], 200)]
    features = grades[:, None] + X
    scorer = ek.get_scorer("cohen_kappa", weights="quadratic")
    report = ek.evaluate(LogisticRegression(), features, grades, cv=CV, metrics=[scorer])
    given = LogisticRegression().fit(features[TRAIN], grades[TRAIN]).predict(features[TEST])
    expected = sk.cohen_kappa_score(grades[TEST], given, weights="quadratic", labels=[1, 2, 3, 4])
    assert report.folds.iloc[0].item() == approx(expected)


@LABELS
@pytest.mark.parametrize("cv", [CV, [(TRAIN, TEST)] * 2], ids=["later", "never"])
def test_a_scorer_of_scikit_learn_gets_the_columns_that_it_would_there(labels, cv):
    y, scorer = np.take(labels, CODES), sk.get_scorer("neg_log_loss")
    report = ek.evaluate(LogisticRegression(), X, y, cv=cv, metrics={"loss": scorer})
    expected = cross_val_score(LogisticRegression(), X, y, cv=[(TRAIN, TEST)], scoring=scorer)
    assert report.folds["loss"][0] == approx(-expected.item())
    own = ek.evaluate(LogisticRegression(), X, y, cv=cv, metrics={"loss": "log_loss"})
    assert report.table.to_numpy() == approx(own.table.to_numpy())


@pytest.mark.parametrize("model", [DummyClassifier(), RidgeClassifier()])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_first_fold_may_hold_one_class(model, n_classes):
    y = np.r_[np.zeros(300, dtype=int), CODES[300:] % n_classes]
    first = ek.evaluate(model, X, y, cv=CV).folds.iloc[0]
    assert first["accuracy"] == 1
    if hasattr(model, "predict_proba"):
        assert first["log_loss"] == approx(0)


def test_a_binary_metric_is_refused_for_the_third_class_and_not_for_pos_label():
    with pytest.raises(ValueError, match=r"binary, but .* 3 classes"):
        ek.evaluate(LogisticRegression(), X, np.take(list("abc"), CODES), cv=CV, metrics=["f1"])
