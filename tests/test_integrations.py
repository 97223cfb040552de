"""Other libraries' estimators and backends. They need the "integrations" extra and imblearn."""

import joblib
import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sk_evalkit as ek

X, Y = make_classification(300, 6, weights=[0.75], flip_y=0.1, random_state=0)
AMOUNTS = np.random.default_rng(0).uniform(1, 9, len(Y))


def users_own_results(n_jobs):
    """Use a scorer of a local function, with an amount per row, wherever a metric is taken."""

    def saved(y, flag, amount):
        return np.sum(flag * np.where(y == 1, amount, -2))

    scorer = sk.make_scorer(saved, amount=AMOUNTS)
    model = LogisticRegression()
    flags, rival = model.fit(X, Y).predict(X), (X[:, 0] > 0).astype(int)
    options = {"n_resamples": 400, "random_state": 0, "n_jobs": n_jobs}
    interval = ek.confidence_interval(scorer, Y, flags, **options)
    assert interval.low < interval.estimate == saved(Y, flags, AMOUNTS) < interval.high
    comparison = ek.compare(scorer, Y, flags, rival, **options)
    report = ek.evaluate(model, X, Y, cv=3, metrics={"saved": scorer}, n_jobs=n_jobs)
    return [[interval.low, interval.high], [comparison.low, comparison.pvalue], report.table]


def parallel_results(n_jobs):
    scoring = ek.get_scorers(["ks", "lift@10%", "neg_log_loss"])
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"max_depth": [1, 3]},
        scoring=scoring,
        refit=ek.refit_best("ks"),
        n_jobs=n_jobs,
    )
    blobs, _ = make_blobs(200, 5, centers=4, random_state=0)
    elbow = ek.ElbowDisplay.from_estimator(
        KMeans(random_state=0), blobs, k=range(1, 8), n_jobs=n_jobs
    )
    interval = ek.confidence_interval("ks", Y, X[:, 0], random_state=0, n_jobs=n_jobs)
    return [
        ek.summarize(search.fit(X, Y))["mean"],
        elbow.line_.get_ydata(),
        [interval.low, interval.high],
        ek.evaluate(LogisticRegression(), X, Y, cv=3, n_jobs=n_jobs).table,
        *users_own_results(n_jobs),
    ]


def test_a_users_scorer_in_two_processes():
    for there, here in zip(users_own_results(n_jobs=2), users_own_results(n_jobs=1), strict=True):
        np.testing.assert_allclose(there, here, rtol=1e-12)


def test_dask_gives_the_local_results():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            remote = parallel_results(n_jobs=2)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 4
    for there, here in zip(remote, parallel_results(n_jobs=1), strict=True):
        np.testing.assert_allclose(there, here, rtol=1e-12)


def assert_scores_match(model, y, names):
    ours = cross_validate(model, X, y, cv=3, scoring=ek.get_scorers(names), error_score="raise")
    theirs = cross_validate(model, X, y, cv=3, scoring=names, error_score="raise")
    for name in names:
        np.testing.assert_allclose(ours[f"test_{name}"], theirs[f"test_{name}"], rtol=1e-5)
    table = ek.evaluate(model, X, y, cv=3, metrics=names).table
    np.testing.assert_allclose(table["value"], ek.summarize(ours)["mean"])


@pytest.mark.parametrize(
    ("library", "prefix", "options"),
    [("lightgbm", "LGBM", {"verbose": -1}), ("xgboost", "XGB", {})],
)
def test_boosting(library, prefix, options):
    module, options = pytest.importorskip(library), {"n_estimators": 5, "n_jobs": 1, **options}
    classifier, regressor = (
        getattr(module, prefix + kind)(**options) for kind in ("Classifier", "Regressor")
    )
    assert_scores_match(classifier, Y, ["roc_auc", "f1", "neg_log_loss"])
    assert_scores_match(classifier, Y + (X[:, 1] > 0), ["roc_auc_ovr", "f1_macro", "neg_log_loss"])
    y = X[:, 0] + Y
    assert_scores_match(regressor, y, ["r2", "neg_mean_absolute_error"])
    expected = ek.adjusted_r2_score(y, regressor.fit(X, y).predict(X), n_features=6)
    assert ek.get_scorer("adjusted_r2", n_samples=len(y))(regressor, X, y) == expected


def test_imbalanced_learn_pipeline():
    pytest.importorskip("imblearn", exc_type=ImportError)  # it trails scikit-learn's releases
    from imblearn.metrics import geometric_mean_score
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression())
    assert_scores_match(model, Y, ["average_precision", "recall", "neg_brier_score"])
    model.fit(X, Y)
    assert ek.get_scorer("g_mean")(model, X, Y) == pytest.approx(
        geometric_mean_score(Y, model.predict(X))
    )


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental", "ignore:`optuna.terminator`")
def test_optuna_search():
    integration = pytest.importorskip("optuna_integration")
    from optuna.distributions import IntDistribution

    space = {"max_depth": IntDistribution(1, 9)}
    options = {"scoring": ek.get_scorer("neg_brier_score"), "cv": 3, "random_state": 0}
    model = DecisionTreeClassifier(random_state=0)
    search = integration.OptunaSearchCV(model, space, n_trials=4, **options).fit(X, Y)
    best = ek.summarize(search).iloc[0]
    assert best["param_max_depth"] == search.best_params_["max_depth"]
    assert (best["metric"], best["mean"]) == ("brier_score", pytest.approx(-search.best_score_))
    assert ek.compare_candidates(search).index[0] == search.best_index_
    assert ek.ScoreDisplay.from_search(search).best_index == search.best_index_


def test_optuna():
    optuna = pytest.importorskip("optuna")

    def best_value(scoring):
        def objective(trial):
            model = DecisionTreeClassifier(
                max_depth=trial.suggest_int("depth", 1, 9), random_state=0
            )
            return cross_val_score(model, X, Y, cv=3, scoring=scoring, error_score="raise").mean()

        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=0)
        )
        study.optimize(objective, n_trials=5)
        return study.best_value

    assert best_value(ek.get_scorer("gini")) == pytest.approx(
        2 * best_value(sk.get_scorer("roc_auc")) - 1
    )
