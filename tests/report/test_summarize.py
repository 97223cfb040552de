import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import RFECV
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_validate

import sk_evalkit as ek

X, y = load_diabetes(return_X_y=True)
MAE = -cross_validate(Ridge(), X, y, scoring="neg_mean_absolute_error")["test_score"].mean()
SCORINGS = [
    (ek.get_scorer("neg_mae"), "mae"),
    ("neg_mean_absolute_error", "mean_absolute_error"),
    (sk.make_scorer(sk.mean_absolute_error, greater_is_better=False), "mean_absolute_error"),
    (ek.get_scorers(["neg_mae", "r2"]), "mae"),
    ({"miss": ek.get_scorer("neg_mae"), "fit": "r2"}, "miss"),
    ({"miss": "neg_mean_absolute_error", "fit": "r2"}, "miss"),
    ({"mae": sk.make_scorer(sk.mean_absolute_error), "fit": "r2"}, "mae"),
]


@pytest.mark.parametrize(("scoring", "name"), SCORINGS)
def test_signs_are_restored(scoring, name):
    results = cross_validate(Ridge(), X, y, scoring=scoring, return_train_score=True)
    row = ek.summarize(results, scoring=scoring).loc[name]
    assert row["mean"] == pytest.approx(MAE)
    assert 0 < row["train_mean"] < row["mean"]

    search = GridSearchCV(Ridge(), {"alpha": [9, 1]}, scoring=scoring, refit=False).fit(X, y)
    table = ek.summarize(search).set_index(["metric", "param_alpha"])
    assert table.loc[(name, 1), "mean"] == pytest.approx(MAE)


def test_a_search_is_ranked_and_failures_show():
    with pytest.warns(Warning, match="failed|non-finite"):
        search = GridSearchCV(
            Ridge(), {"alpha": [-1, 9, 1]}, scoring=ek.get_scorer("neg_rmse")
        ).fit(X, y)
    table = ek.summarize(search)
    assert table[["candidate", "rank", "failed"]].to_numpy().tolist() == [
        [2, 1, 0],
        [1, 2, 0],
        [0, 3, 5],
    ]
    assert np.isnan(table["mean"].iloc[-1])


def test_other_input():
    with pytest.raises(ValueError, match="fitted search"):
        ek.summarize(GridSearchCV(Ridge(), {}))


def test_a_loss_that_can_be_negative_gets_its_sign_back():
    table = ek.summarize({"test_neg_bic": [5.0, -1.0], "test_neg_mean_bias": [-1.0, -3.0]})
    assert table["mean"].to_dict() == {"bic": -2, "abs_mean_bias": 2}


def test_the_scorer_and_not_the_key_says_what_was_measured():
    scoring = {"mae": sk.make_scorer(lambda y, guess: np.mean(y - guess), greater_is_better=False)}
    assert ek.summarize({"test_mae": [3.0, -1.0]}, scoring=scoring).loc["mae", "mean"] == -1
    signed = ek.summarize({"test_score": [3.0, -1.0]}, scoring=sk.make_scorer(ek.mean_bias))
    assert signed["mean"].to_dict() == {"mean_bias": 1}


def test_a_bare_loss_is_positive_however_it_was_stored():
    for stored in ([2.0, 4.0], [-2.0, -4.0]):
        assert ek.summarize({"test_rmse": stored}).loc["rmse", "mean"] == 3


@pytest.mark.parametrize("scoring", [ek.get_scorer("neg_mae"), "neg_mean_absolute_error"])
def test_recursive_feature_elimination(scoring):
    selector = RFECV(Ridge(), step=3, scoring=scoring).fit(X, y)
    table = ek.summarize(selector).set_index("param_n_features")
    assert table.index[0] == selector.n_features_
    assert table.loc[10, "mean"] == pytest.approx(MAE)
    assert ek.compare_candidates(selector)["param_n_features"].tolist() == table.index.tolist()
    assert ek.ScoreDisplay.from_search(selector).line_.get_xdata().tolist() == [1, 4, 7, 10]


def test_estimators_with_other_results():
    with pytest.raises(ValueError, match="dict of cv_results_, got RidgeCV"):
        ek.summarize(RidgeCV(store_cv_results=True).fit(X, y))
    with pytest.raises(ValueError, match=r"no test_\* scores, only \['scores'\]"):
        ek.summarize({"scores": [1]})


def test_an_alias_finds_its_own_column_among_others():
    scoring = ek.get_scorers(["r2", "neg_mean_absolute_error"])
    search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scoring, refit=False).fit(X, y)
    assert ek.ScoreDisplay.from_search(search, metric="mae").means == pytest.approx([MAE])
