"""Searches in which a careless default would crown the wrong model."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, make_classification
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sk_evalkit as ek

X, Y = make_classification(60, 4, random_state=0)
PATIENTS, PROGRESS = load_diabetes(return_X_y=True)

# scikit-learn remarks on the scores of candidates that failed or got minus infinity.
some_candidates_fail = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore:invalid value:RuntimeWarning"
)


def test_adjusted_r2_on_the_whole_data_is_that_of_statsmodels():
    api = pytest.importorskip("statsmodels.api")
    model = make_pipeline(SelectKBest(f_regression), LinearRegression())
    options = {
        "scoring": ek.get_scorer("adjusted_r2", n_samples="scored"),
        "cv": ek.WholeDataSplit(),
    }
    search = GridSearchCV(model, {"selectkbest__k": [1, 6, 10]}, **options).fit(PATIENTS, PROGRESS)
    for k, score in zip([1, 6, 10], search.cv_results_["mean_test_score"], strict=True):
        kept = SelectKBest(f_regression, k=k).fit_transform(PATIENTS, PROGRESS)
        assert score == pytest.approx(api.OLS(PROGRESS, api.add_constant(kept)).fit().rsquared_adj)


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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize(
    "name",
    ["balanced_accuracy", "average_precision", "precision", "lift@10%", "f1_macro", "f1_micro"],
)
def test_summarize_and_evaluate_count_the_same_folds(name):
    rows, scoring = np.arange(60), ek.get_scorers([name])
    cv = [(rows, test) for test in (rows[:20], rows[20:40], rows[40:][Y[40:] == 1])]
    results = cross_validate(LogisticRegression(), X, Y, scoring=scoring, cv=cv)
    row = ek.summarize(results).iloc[0]
    reported = ek.evaluate(LogisticRegression(), X, Y, cv=cv, metrics=[name]).table.iloc[0]
    assert row["mean"] == pytest.approx(reported["value"])
    assert row["failed"] == 3 - reported["folds"] == (name != "f1_micro")


@pytest.mark.filterwarnings("ignore:A single label was found")
def test_candidates_that_all_score_nothing_have_no_best():
    options = {"cv": LeaveOneOut(), "refit": ek.refit_best()}
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [15, 3]}, **options)
    with pytest.raises(ValueError, match="scores 0 on every fold"):
        search.set_params(scoring="matthews_corrcoef").fit(X[:20], Y[:20])


@pytest.mark.parametrize(
    "scoring", ["neg_brier_score", ek.get_scorer("neg_brier"), ek.get_scorer("neg_fp")]
)
def test_candidates_without_any_loss_do(scoring):
    options = {"scoring": scoring, "cv": 20, "refit": ek.refit_best()}
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, **options)
    assert search.fit(Y[:, None], Y).best_index_ == 0


def test_a_profit_of_costs_alone_may_be_zero_for_all():
    options = {"scoring": ek.get_scorer("profit", fp_value=-1), "refit": ek.refit_best()}
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, **options)
    assert search.fit(Y[:, None], Y).best_index_ == 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("size", [1, 3])
def test_folds_that_all_hold_one_class_rank_by_their_own_values(size):
    rows = np.argsort(Y, kind="stable")
    tests = [*rows[:12].reshape(-1, size), *rows[-12:].reshape(-1, size)]
    options = {"scoring": ek.get_scorer("recall_macro"), "refit": ek.refit_best()}
    cv = [(rows, test) for test in tests]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [59, 1]}, cv=cv, **options)
    assert search.fit(X, Y).best_index_ == 1


def test_one_row_is_not_marked_as_a_fold_of_one_class(recwarn):
    model = KNeighborsClassifier(1).fit(X, Y)
    assert ek.get_scorer("recall_macro")(model, X[:1], Y[:1]) == 1
    assert not recwarn
