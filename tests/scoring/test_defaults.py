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
