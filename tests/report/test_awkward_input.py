"""Reports on input at the edge of what a model or a metric can take."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB

import sk_evalkit as ek

X, Y = load_iris(return_X_y=True)


def test_noise_may_hold_missing_values():
    holed = X.copy()
    holed[::30, 0] = np.nan
    model = HDBSCAN(copy=True).fit(holed)
    row = ek.evaluate(model, holed).table.loc["silhouette"]
    assert row["value"] == approx(ek.silhouette_score(holed, model.labels_))
    assert abs(row["baseline"]) < 0.1


@pytest.mark.parametrize("hold", [np.array, pd.DataFrame])
def test_a_chart_of_clusters_outlives_a_change_of_the_rows(hold):
    own = hold(X.copy())
    report = ek.evaluate(KMeans(3, random_state=0).fit(own), own)
    own[:] = np.random.default_rng(0).permutation(X)
    labels = [line.get_label() for ax in report.plot().axes for line in ax.lines]
    assert f"Mean {report.table.loc['silhouette', 'value']:.3f}" in labels


def test_a_grouped_splitter_inside_another_asks_for_routing():
    inner = CalibratedClassifierCV(GaussianNB(), cv=GroupKFold(2))
    model = GridSearchCV(inner, {"method": ["sigmoid"]}, cv=GroupKFold(2))
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        ek.evaluate(model, X, Y, cv=2, groups=np.arange(150) % 10)


def test_one_fold_has_no_spread():
    rows = np.arange(150)
    cv = [(rows[::2], rows[1::2]), (rows[1::2], rows[:50:2])]
    table = ek.evaluate(GaussianNB(), X, Y, cv=cv, metrics=["mcc", "accuracy"]).table
    assert table["std"].isna().tolist() == [True, False]


def test_a_backward_ks_quotes_no_test_that_found_nothing():
    model = LogisticRegression().fit(X, Y != 2)
    said = ek.evaluate(model, X, Y == 2, metrics=["ks"]).findings[0]
    assert "backwards, and KS is 0.000. Check" in said


def test_chance_does_not_know_which_rows_are_noise():
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(0, 0.2, (50, 2)), rng.uniform(5, 50, (30, 2))]
    table = ek.evaluate(DBSCAN(1).fit(points), points, np.arange(80) >= 50).table
    row = table.filter(like="adjusted_rand", axis=0).iloc[0]
    assert (row["value"], row["baseline"]) == approx((1, 0), abs=0.1)
