import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, max_error
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

import sk_evalkit as ek

X, y = load_diabetes(return_X_y=True)
GRID = {"alpha": [0.001, 0.1, 0.3, 10]}


def search(**options):
    options = {"scoring": ek.get_scorer("neg_rmse"), **options}
    return GridSearchCV(Ridge(), GRID, error_score="raise", **options).fit(X, y)


@pytest.mark.parametrize(
    ("cv", "ratio"),
    [
        (5, 1 / 4),
        (RepeatedKFold(n_splits=4, n_repeats=2, random_state=0), 1 / 3),
        (ShuffleSplit(6, test_size=0.3, random_state=0), 3 / 7),
        (list(KFold(2).split(X)), 1),
        (PredefinedSplit([0] * 21 + [1] * 21 + [-1] * 400), 21 / 421),
        (TimeSeriesSplit(3), (1 + 1 / 2 + 1 / 3) / 3),
    ],
)
def test_corrected_t_test(cv, ratio):
    fitted = search(cv=cv)
    table, n = ek.compare_candidates(fitted, confidence=0.8), fitted.n_splits_
    losses = -np.array([fitted.cv_results_[f"split{i}_test_score"] for i in range(n)]).T
    assert table.index[0] == fitted.best_index_
    assert table["mean"].is_monotonic_increasing
    assert table.iloc[0][["difference", "pvalue", "pvalue_holm"]].tolist() == [0, 1, 1]
    gaps = losses[table.index[1:]] - losses[fitted.best_index_]
    t = gaps.mean(axis=1) / np.sqrt((1 / n + ratio) * gaps.var(axis=1, ddof=1))
    pvalues = 2 * stats.t.sf(abs(t), n - 1)
    np.testing.assert_allclose(table["pvalue"][1:], pvalues)
    half = stats.t.ppf(0.9, n - 1) * gaps.mean(axis=1) / t
    np.testing.assert_allclose(table["low"][1:], gaps.mean(axis=1) - half)
    holm = np.minimum(np.maximum.accumulate(np.sort(pvalues) * [3, 2, 1]), 1)
    np.testing.assert_allclose(np.sort(table["pvalue_holm"][1:]), holm)


def test_one_standard_error_rule():
    scoring = ek.get_scorers(["neg_rmse", "r2"])
    fitted = pickle.loads(
        pickle.dumps(search(scoring=scoring, refit=ek.refit_one_se("rmse", simplest="-alpha")))
    )
    results = fitted.cv_results_
    best = results["rank_test_neg_rmse"].argmin()
    floor = results["mean_test_neg_rmse"][best] - results["std_test_neg_rmse"][best] / 2
    assert (
        fitted.best_index_ == np.flatnonzero(results["mean_test_neg_rmse"] >= floor).max() != best
    )
    assert ek.refit_one_se("rmse", simplest=lambda p: p["alpha"])(results) == 0
    assert ek.compare_candidates(fitted).index[0] == best
    with pytest.raises(ValueError, match="not among the parameters"):
        ek.refit_one_se("r2", simplest="C")(results)


def results_with(folds, **columns):
    splits = {f"split{i}_test_score": column for i, column in enumerate(np.transpose(folds))}
    return {**splits, "mean_test_score": np.mean(folds, axis=1), **columns}


def test_the_better_of_equally_simple_candidates_wins():
    params = [{"depth": 1}, {"depth": 1}, {"depth": 1}, {"depth": 2}]
    results = results_with([[0.75, 0.75], [0.78, 0.78], [0.76, 0.76], [0.7, 0.9]], params=params)
    assert ek.refit_one_se(simplest="depth")(results) == 1


def test_only_the_last_round_of_a_halving_search_can_win():
    params = [{"depth": depth} for depth in (1, 2, 3, 2, 3)]
    folds = [[0.8, 0.8], [0.9, 0.9], [1, 1], [0.6, 0.6], [0.7, 0.7]]
    results = results_with(folds, params=params, iter=[0, 0, 0, 1, 1])
    assert ek.refit_best()(results) == ek.refit_one_se(simplest="depth")(results) == 4
    assert ek.summarize(results)["candidate"].tolist() == [4, 3, 2, 1, 0]


@pytest.mark.filterwarnings("ignore")
def test_candidates_without_a_finite_score():
    flowers = load_iris().data
    options = {
        "scoring": ek.get_scorer("neg_davies_bouldin"),
        "cv": KFold(3, shuffle=True, random_state=0),
    }
    model = KMeans(random_state=0)
    rule = ek.refit_one_se(simplest="n_clusters")
    fitted = GridSearchCV(model, {"n_clusters": [1, 2, 3]}, refit=rule, **options).fit(flowers)
    assert fitted.best_params_ == {"n_clusters": 2}
    last = ek.compare_candidates(fitted).iloc[-1]
    assert (last["param_n_clusters"], last["mean"]) == (1, np.inf)
    assert np.isnan(last["pvalue_holm"])

    hopeless = GridSearchCV(model, {"n_clusters": [1]}, **options).fit(flowers)
    for rule in (ek.refit_best(), ek.refit_one_se(simplest="n_clusters")):
        with pytest.raises(ValueError, match="No candidate has a finite score, so"):
            rule(hopeless.cv_results_)
    with pytest.raises(ValueError, match="No candidate has a finite"):
        ek.compare_candidates(hopeless)


def test_a_metric_that_the_search_did_not_use():
    assert len(ek.compare_candidates(search(), "root_mean_squared_error")) == 4
    with pytest.raises(ValueError, match="'r2' is not among"):
        ek.compare_candidates(search(), "r2")
    assert len(ek.compare_candidates(search(scoring=None), "r2")) == 4
    for scoring in (None, make_scorer(max_error)):
        with pytest.raises(ValueError, match="'rmse' is not among"):
            ek.compare_candidates(search(scoring=scoring), "rmse")
