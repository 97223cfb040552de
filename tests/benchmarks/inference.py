"""Intervals and paired tests."""

from dataclasses import replace
from functools import partial

import numpy as np
from MLstatkit import Delong_test
from rapidstats import Bootstrap
from scipy import stats
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit.inference.intervals import intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.names import SETS
from sk_evalkit.scoring.resolve import as_metric
from tests.benchmarks import coverage
from tests.benchmarks.harness import Case
from tests.benchmarks.targets import classification, regression


def estimate(*arguments, **options):
    return ek.confidence_interval(*arguments, method="bootstrap", **options).estimate


def with_scipy(function, *data):
    options = {"paired": True, "vectorized": False, "n_resamples": 1000, "method": "percentile"}
    return stats.bootstrap(data, function, **options)


def every_interval(kind, n):
    """Time the intervals of a report's metrics, with their values."""
    rng = np.random.default_rng(0)
    draw = {
        "binary": coverage.classifiers,
        "regression": coverage.regressors,
        "multiclass": partial(coverage.many_classes, n_classes=10, shift=1.5),
    }[kind]
    predictions = draw(rng, n)[0]
    metrics = [as_metric(name) for name in SETS[kind] if name != "adjusted_r2"]
    for note, design in [
        ("", {}),
        (", weighted", {"weights": rng.uniform(0.5, 2, n)}),
        (", in groups of 5", {"groups": rng.integers(n // 5, size=n)}),
    ]:
        yield Case(
            f"Intervals of the {kind} set, {n:,} rows{note}",
            # A copy has none of the statistics of the last run.
            lambda design=design: intervals(metrics, replace(predictions, **design), Resampling()),
        )


def cases():
    for kind, n in [("binary", 10**6), ("regression", 10**6), ("multiclass", 100_000)]:
        yield from every_interval(kind, n)
    y, score, predicted, weights = classification(100_000, share=0.1)
    true, fitted = regression(100_000)
    peer = Bootstrap(iterations=1000, seed=0)
    for name, ours, theirs, target in [
        ("AUC", ("roc_auc", y, score), lambda: peer.roc_auc(y, score)[1], 5),
        ("KS", ("ks", y, score), lambda: peer.max_ks(y, score)[1], 5),
        ("F1", ("f1", y, predicted), lambda: peer.confusion_matrix(y, predicted).fbeta[1], 20),
        ("Brier", ("brier", y, score), lambda: peer.brier_loss(y, score)[1], 1),
        ("MSE", ("mse", true, fitted), lambda: peer.mean_squared_error(true, fitted)[1], 1),
    ]:
        # The peer reports the mean of its resamples, which is only near the estimate.
        yield Case(
            f"1,000 bootstraps of {name}, 100,000 rows",
            partial(estimate, *ours),
            {"rapidstats": theirs},
            target,
            rtol=0.02,
            memory_limit=1e8,
        )
    yield Case(
        "1,000 bootstraps of AUC, weighted, 100,000 rows",
        partial(estimate, "roc_auc", y, score, sample_weight=weights),
        {"rapidstats": lambda: peer.roc_auc(y, score, sample_weight=weights)[1]},
        rtol=0.02,
    )
    for n in (200, 10_000):
        y, score, predicted, _ = classification(n)
        yield Case(
            f"1,000 bootstraps of KS, {n:,} rows",
            partial(estimate, "ks", y, score),
            {"rapidstats": partial(peer.max_ks, y, score)},
            rtol=None,
        )
        values = regression(n)
        yield Case(
            f"1,000 bootstraps of the median error, {n:,} rows",
            partial(estimate, "medae", *values),
            {"SciPy": partial(with_scipy, sk.median_absolute_error, *values)},
            rtol=None,
        )

    for n, target in [(200, 1), (10_000, 1), (10**6, 15)]:
        y, a, _, _ = classification(n)
        b = a + np.random.default_rng(0).normal(0, 0.05, n)
        yield Case(
            f"Paired DeLong, {n:,} rows",
            lambda y=y, a=a, b=b: abs(ek.compare("roc_auc", y, a, b).statistic),
            {
                "MLstatkit": lambda y=y, a=a, b=b: abs(
                    Delong_test(y, a, b, return_ci=False, return_auc=False)[0]
                )
            },
            target,
            rtol=1e-6,
        )
