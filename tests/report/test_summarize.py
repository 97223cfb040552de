import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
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
