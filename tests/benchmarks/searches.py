"""Whole searches, and `evaluate`, against the same work with scikit-learn's scorers."""

import time
from functools import partial

import numpy as np
from sklearn import metrics as sk
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_validate

import sk_evalkit as ek
from tests.benchmarks.harness import Case, Timed
from tests.benchmarks.targets import TEN_SCORERS

BUDGET = 3

# Where the aim was out of the first release's reach, the ratio that it had must hold.
SEARCH_TARGETS = {(50_000, 1): 1.6}
FOLD_TARGETS = {("regression", 1000): 2.1, ("regression", 200_000): 1.5}


def search(model, grid, X, y, **options):
    fitted = GridSearchCV(model, grid, refit=False, error_score="raise", **options).fit(X, y)
    return [scores for key, scores in fitted.cv_results_.items() if key.startswith("mean_test")]


def their_silhouette(model, X, y=None):
    return sk.silhouette_score(X, model.predict(X))


def our_folds(model, X, y, names):
    start = time.perf_counter()
    report = ek.evaluate(model, X, y, cv=5, metrics=names)
    return Timed(report.table["value"].to_numpy(), time.perf_counter() - start - report.fit_time)


def their_folds(model, X, y, names):
    start = time.perf_counter()
    results = cross_validate(model, X, y, cv=5, scoring=names)
    seconds = time.perf_counter() - start - results["fit_time"].sum()
    return Timed([abs(results[f"test_{name}"].mean()) for name in names], seconds)


def cases():
    for n in (1000, 50_000):
        run = partial(
            search,
            LogisticRegression(),
            {"tol": [0.1, 0.01, 0.001, 0.0001]},
            *make_classification(n, random_state=0),
        )
        for n_jobs in (1, 2):
            yield Case(
                f"Search with ten scorers, {n:,} rows, n_jobs={n_jobs}",
                partial(run, scoring=ek.get_scorers(TEN_SCORERS), n_jobs=n_jobs),
                {"scikit-learn": partial(run, scoring=TEN_SCORERS, n_jobs=n_jobs)},
                SEARCH_TARGETS.get((n, n_jobs), 2),
            )
    X, _ = make_blobs(10_000, 10, centers=5, random_state=0)
    run = partial(
        search, KMeans(random_state=0), {"n_clusters": range(2, 8)}, X, None, cv=ek.WholeDataSplit()
    )
    for n_jobs in (1, 2):
        yield Case(
            f"Search for k by silhouette, 10,000 rows, n_jobs={n_jobs}",
            partial(run, scoring=ek.get_scorer("silhouette"), n_jobs=n_jobs),
            {"scikit-learn": partial(run, scoring=their_silhouette, n_jobs=n_jobs)},
            5,
        )
    for n in (1000, 200_000):
        for task, model, data in [
            ("binary", LogisticRegression(), make_classification(n, random_state=0)),
            (
                "multiclass",
                LogisticRegression(),
                make_classification(n, n_informative=4, n_classes=4, random_state=0),
            ),
            ("regression", Ridge(), make_regression(n, 20, noise=9, random_state=0)),
        ]:
            names = SHARED[task]
            ours, theirs = (
                partial(folds, model, *data, names) for folds in (our_folds, their_folds)
            )
            yield Case(
                f"evaluate(cv=5) less fitting, {task}, {n:,} rows",
                ours,
                {"cross_validate": theirs},
                FOLD_TARGETS.get((task, n), 3),
            )
    yield from held_out_cases()


class Stored(BaseEstimator):
    """A fitted classifier whose rows are its probabilities, so that predicting costs nothing."""

    def __sklearn_tags__(self):
        return LogisticRegression().__sklearn_tags__()

    def fit(self, X, y):
        self.classes_, self.labels_ = np.arange(X.shape[1]), X.argmax(axis=1)
        return self

    def predict(self, X):
        return self.labels_

    def predict_proba(self, X):
        return X


def held_out_cases():
    rng, n = np.random.default_rng(0), 1_000_000
    risk = rng.beta(1, 6, n)
    X, y = np.column_stack([1 - risk, risk]), (rng.random(n) < risk).astype(int)
    binary = Stored().fit(X, y)
    peer = {
        "scikit-learn, ten values": partial(sk.check_scoring(binary, TEN_SCORERS), binary, X, y)
    }
    many = rng.dirichlet(np.full(10, 0.4), n // 10)
    classes = (many.cumsum(axis=1) < rng.random((n // 10, 1))).sum(axis=1).clip(max=9)
    features, amounts = make_regression(n, 2, noise=30, random_state=0)
    for name, model, data in [
        ("binary, 1M rows", binary, (X, y)),
        ("regression, 1M rows", Ridge().fit(features, amounts), (features, amounts)),
        ("10 classes, 100,000 rows", Stored().fit(many, classes), (many, classes)),
    ]:
        ours = partial(ek.evaluate, model, *data)
        yield Case(f"Held-out evaluate with intervals, {name}", ours, peer, 1, rtol=None)


SHARED = {
    "binary": TEN_SCORERS,
    "multiclass": [
        "accuracy", "balanced_accuracy", "precision_macro", "recall_macro", "f1_macro",
        "matthews_corrcoef", "roc_auc_ovr", "neg_log_loss",
    ],
    "regression": [
        "r2", "neg_root_mean_squared_error", "neg_mean_absolute_error", "neg_median_absolute_error",
    ],
}  # fmt: skip
