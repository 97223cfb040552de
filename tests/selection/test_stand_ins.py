"""Folds that can tell no model from another stay out of our own summaries."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    LeaveOneGroupOut,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier

import sk_evalkit as ek
from sk_evalkit._undefined import StandIn
from tests.displays.charts import legend_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")

rng = np.random.default_rng(0)
GROUPS = np.arange(20).repeat(20)
Y = np.where(GROUPS < 12, GROUPS % 2, np.arange(400) % 2)  # 12 groups hold one class
X = rng.normal(size=(400, 2)) + 1.5 * Y[:, np.newaxis]
SPLITS = list(LeaveOneGroupOut().split(X, Y, GROUPS))
NEIGHBOURS = [1, 3, 25]
VOID = StandIn(0.5).item()


def auc_of_mixed_groups(model):
    return [
        roc_auc_score(Y[test], model.fit(X[train], Y[train]).predict_proba(X[test])[:, 1])
        for train, test in SPLITS[12:]
    ]


@pytest.fixture(scope="module")
def expected():
    return np.array([auc_of_mixed_groups(KNeighborsClassifier(k)) for k in NEIGHBOURS])


def searched(cv, **options):
    options = {"scoring": ek.get_scorer("roc_auc"), "error_score": "raise", **options}
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": NEIGHBOURS}, cv=cv, **options)
    return search.fit(X, Y)


@pytest.fixture(scope="module")
def search():
    return searched(SPLITS, refit=ek.refit_one_se(simplest="n_neighbors"))


def test_summarize_leaves_them_out_and_counts_them(search, expected):
    table = ek.summarize(search).sort_values("candidate")
    for column in ("mean", "std", "min", "max"):
        np.testing.assert_allclose(table[column], getattr(expected, column)(axis=1))
    assert table["failed"].tolist() == [12] * 3


@pytest.mark.parametrize("scoring", [ek.get_scorer("roc_auc"), ek.get_scorers(["roc_auc", "ks"])])
def test_in_a_cross_validation(scoring, expected):
    results = cross_validate(KNeighborsClassifier(3), X, Y, cv=SPLITS, scoring=scoring)
    row = ek.summarize(results, scoring=scoring).loc["roc_auc"]
    assert (row["mean"], row["failed"]) == (pytest.approx(expected[1].mean()), 12)


def test_an_earned_no_skill_score_counts():
    scoring = ek.get_scorers(["roc_auc", "gini"])
    table = ek.summarize(cross_validate(DummyClassifier(), X, Y, cv=SPLITS, scoring=scoring))
    assert table[["mean", "failed"]].to_numpy().tolist() == [[0.5, 12], [0, 12]]


def test_stand_ins_do_not_widen_the_standard_error(search, expected):
    means = expected.mean(axis=1)
    near = means >= means.max() - stats.sem(expected[means.argmax()])
    assert search.best_index_ == near.argmax()

    with_stand_ins = np.column_stack([expected, np.full((3, 12), 0.5)])
    floor = with_stand_ins.mean(axis=1).max() - stats.sem(with_stand_ins[means.argmax()])
    assert (with_stand_ins.mean(axis=1) >= floor).argmax() < search.best_index_


def test_candidates_are_compared_on_the_other_folds(search, expected):
    table = ek.compare_candidates(search)
    gaps = expected[0] - expected[table.index[0]]
    error = np.sqrt((1 / 8 + 1 / 19) * gaps.var(ddof=1))
    assert table.loc[0, "pvalue"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / error, 7))
    assert table.loc[0, "high"] == pytest.approx(gaps.mean() + stats.t.ppf(0.975, 7) * error)
    assert table.loc[0, ["mean", "failed"]].tolist() == [pytest.approx(expected[0].mean()), 12]


def test_the_chart_says_so(search, expected):
    display = ek.ScoreDisplay.from_search(search)
    np.testing.assert_allclose(display.scores, expected)
    assert "12 of the folds left out (undefined)" in legend_of(display)


def test_a_fold_is_left_out_for_every_candidate():
    folds = {"a": [VOID, 0.7, 0.7], "b": [1.0, 0.6, 0.6]}
    display = ek.ScoreDisplay.from_cv_results({m: {"test_f1": f} for m, f in folds.items()})
    assert (display.means.tolist(), display.n_left_out) == ([0.7, 0.6], 1)
    table = np.array(list(folds.values()))
    results = {f"split{i}_test_f1": column for i, column in enumerate(table.T)}
    assert ek.refit_best()({**results, "mean_test_f1": table.mean(axis=1)}) == 0


def test_each_round_of_a_halving_search_has_its_own_folds():
    results = {
        "iter": [0, 0, 1, 1, 2],
        "split0_test_score": [VOID, VOID, VOID, 0.1, 0.8],
        "split1_test_score": [VOID, VOID, 0.7, 0.6, 0.9],
        "mean_test_score": [0] * 5,
    }
    table = ek.summarize(results).sort_values("candidate")
    np.testing.assert_allclose(table["mean"], [np.nan, np.nan, 0.7, 0.6, 0.85])
    np.testing.assert_allclose(table["min"], [np.nan, np.nan, 0.7, 0.6, 0.8])
    assert table["failed"].tolist() == [2, 2, 1, 1, 0]


def test_it_is_an_error_if_no_fold_is_left():
    search = searched(SPLITS[:3])
    results = cross_validate(search.estimator, X, Y, cv=SPLITS[:3], scoring=search.scoring)
    for read, source in [
        (ek.summarize, search),
        (ek.summarize, results),
        (ek.compare_candidates, search),
        (ek.ScoreDisplay.from_search, search),
        (ek.ScoreDisplay.from_cv_results, results),
        (ek.refit_best(), search.cv_results_),
        (ek.refit_one_se(simplest="n_neighbors"), search.cv_results_),
    ]:
        with pytest.raises(ValueError, match="No fold is left"):
            read(source)


def test_one_fold_left_gives_no_spread():
    search = searched(SPLITS[10:13], refit=ek.refit_best())
    with pytest.raises(ValueError, match="at least two folds"):
        ek.compare_candidates(search)
    with pytest.raises(ValueError, match="at least two folds"):
        ek.refit_one_se(simplest="n_neighbors")(search.cv_results_)


@pytest.mark.parametrize("read", [ek.summarize, ek.compare_candidates, ek.ScoreDisplay.from_search])
def test_a_halving_search_that_ignored_its_rule_is_pointed_out(read, recwarn):
    def rule(results):
        raise AssertionError("scikit-learn now calls the rule, so the warning is wrong")

    grid = {"n_neighbors": NEIGHBOURS}
    search = HalvingGridSearchCV(KNeighborsClassifier(), grid, cv=2, random_state=0)
    read(search.fit(X, Y))
    assert not recwarn
    with pytest.warns(UserWarning, match="ignores a callable refit") as caught:
        read(search.set_params(refit=rule).fit(X, Y))
    assert caught[0].filename == __file__
