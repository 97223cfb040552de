"""Every supervised metric and table, at all sizes and on inputs that nothing was tuned to.

The peer is the fastest of scors, rapidstats, scikit-learn and a plain NumPy version that checks
nothing. A metric that none of them has stands beside the nearest one that they do.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import rapidstats.metrics as rapid
import scors
from scipy import stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import sk_evalkit as ek
from sk_evalkit._registry import METRICS
from tests.benchmarks.harness import Case
from tests.benchmarks.targets import classification, regression
from tests.samples import SUPERVISED, is_multiclass, needed_options

BUDGET = 0.1


def plain_normalized_gini(y, predicted):
    def gini(by):
        running = y[np.argsort(by)].cumsum()
        return (len(y) + 1) / 2 - running.sum() / running[-1]

    return gini(predicted) / gini(y)


def plain_stability(old, new):
    edges = np.quantile(old, np.arange(1, 10) / 10)
    e, a = (np.bincount(edges.searchsorted(x), minlength=10) / len(x) for x in (old, new))
    return (a - e) @ np.log(a / e)


def plain_gini_coefficient(values):
    return np.sort(values) @ np.arange(1 - len(values), len(values), 2) / values.sum() / len(values)


def peers_of(metric, first, second, n):
    """Return the peers, and whether they compute the same number."""
    name, function = metric.name, metric.function.__name__
    peers, options = {}, needed_options(name)
    if hasattr(sk, function) and (n <= 10_000 or metric.statistic.response == "values"):
        peers["scikit-learn"] = partial(getattr(sk, function), first, second, **options)
    if name in ("roc_auc", "average_precision"):
        peers["scors"] = partial(getattr(scors, name), first.astype(bool), second)
    fast = {"ks": "max_ks", "brier_score": "brier_loss"}.get(name, name)
    if hasattr(rapid, fast):
        peers["rapidstats"] = partial(getattr(rapid, fast), first, second)
    if name == "normalized_gini":
        peers["NumPy"] = partial(plain_normalized_gini, first, second)
    if peers:
        return peers, True
    nearest = {
        "labels": ("rapidstats, all rates", rapid.confusion_matrix),
        "scores": ("scors, AUC", lambda y, score: scors.roc_auc(y.astype(bool), score)),
        "probabilities": ("scikit-learn, Brier", sk.brier_score_loss),
        "values": ("scikit-learn, MAPE", sk.mean_absolute_percentage_error),
    }
    label, call = nearest[metric.statistic.response]
    return {label: partial(call, first, second)}, False


def registry_cases():
    for n in (200, 10_000, 10**6):
        y, score, predicted, _ = classification(n)
        data = {"labels": (y, predicted), "values": regression(n)}
        for name in SUPERVISED:
            metric = METRICS[name]
            if not is_multiclass(metric):
                arguments = data.get(metric.statistic.response, (y, score))
                peers, same = peers_of(metric, *arguments, n)
                ours = partial(metric.function, *arguments, **needed_options(name))
                yield Case(f"{name}, {n:,} rows", ours, peers, rtol=1e-6 if same else None)


def awkward_inputs(n):
    y, score, predicted, weights = classification(n)
    order, text = np.argsort(score), np.array(["no", "yes"], dtype=object)
    yield "heavy ties", y, score.round(2), predicted, None
    yield "some ties", y, score.round(6), predicted, None
    yield "sorted", y[order], score[order], predicted[order], None
    yield "0.1% positives", *classification(n, 0.001)[:3], None
    yield "50% positives", *classification(n, 0.5)[:3], None
    yield (
        "float32",
        y.astype(np.float32),
        score.astype(np.float32),
        predicted.astype(np.float32),
        None,
    )
    yield "weights", y, score, predicted, weights
    yield "weights and heavy ties", y, score.round(2), predicted, weights
    yield "pandas", pd.Series(y), pd.Series(score), pd.Series(predicted), None
    yield "polars", pl.Series(y), pl.Series(score), pl.Series(predicted), None
    for kind, convert in {
        "pandas text": pd.Series,
        "pandas categorical": partial(pd.Series, dtype="category"),
        "polars text": lambda values: pl.Series(values.tolist()),
    }.items():
        yield kind, convert(text[y]), score, convert(text[predicted]), None


def awkward_cases(n=10**6):
    for kind, y, score, predicted, weights in awkward_inputs(n):
        is_text = "text" in kind or "categorical" in kind
        options = {"sample_weight": weights, "pos_label": "yes" if is_text else None}
        auc, f1 = (
            partial(ek.roc_auc_score, y, score, **options),
            partial(ek.f1_score, y, predicted, **options),
        )
        if is_text:  # the Rust peers take no text
            yield Case(
                f"AUC, {kind}, 1M rows", auc, {"scikit-learn": partial(sk.roc_auc_score, y, score)}
            )
            yield Case(
                f"F1, {kind}, 1M rows",
                f1,
                {"scikit-learn": partial(sk.f1_score, y, predicted, pos_label="yes")},
            )
            continue
        peers = {
            "scors": partial(
                scors.roc_auc, np.asarray(y, bool), np.asarray(score), weights=weights
            ),
            "rapidstats": partial(rapid.roc_auc, y, score, sample_weight=weights),
        }
        yield Case(f"AUC, {kind}, 1M rows", auc, peers, rtol=1e-5)
        rates = partial(rapid.confusion_matrix, y, predicted, sample_weight=weights)
        yield Case(f"F1, {kind}, 1M rows", f1, {"rapidstats": lambda rates=rates: rates().fbeta})
        if weights is None:
            table = {"rapidstats": partial(rapid.capture_rate_at_quantiles, y, score)}
            yield Case(
                f"Gains table, {kind}, 1M rows", partial(ek.gains_table, y, score), table, rtol=None
            )
    y, score, _, _ = classification(n)
    margins = 3 * np.log(score / (1 - score))
    yield Case(
        "AUC, negative margins, 1M rows",
        partial(ek.roc_auc_score, y, margins),
        {"scors": partial(scors.roc_auc, y.astype(bool), margins)},
    )
    true, fitted = regression(n)
    for kind, data, options in [
        ("float32", (true.astype(np.float32), fitted.astype(np.float32)), {}),
        ("integers", (true.astype(int), fitted.astype(int)), {}),
        ("weights", (true, fitted), {"sample_weight": score}),
        ("4 outputs", (true.reshape(-1, 4), fitted.reshape(-1, 4)), {}),
    ]:
        for name in ("mean_squared_error", "r2_score"):
            ours, theirs = (partial(getattr(module, name), *data, **options) for module in (ek, sk))
            yield Case(f"{name}, {kind}, 1M values", ours, {"scikit-learn": theirs}, rtol=1e-3)


def multiclass_cases():
    rng = np.random.default_rng(0)
    for k, n in [(10, 200), (10, 10**6), (1000, 10_000), (1000, 10**6)]:
        y = rng.permutation(np.arange(n) % k)
        predicted = np.where(rng.random(n) < 0.7, y, rng.integers(k, size=n))
        calls = [
            ("f1_score", predicted, {"average": "macro"}),
            ("accuracy_score", predicted, {}),
            ("confusion_matrix", predicted, {}),
        ]
        if n * k <= 10**7:
            proba = rng.dirichlet(np.ones(k), n)
            calls += [("log_loss", proba, {}), ("roc_auc_score", proba, {"multi_class": "ovr"})]
            calls += [("roc_auc_score", proba, {"multi_class": "ovo"})] * (n * k < 10**6)
        for name, second, options in calls:
            ours, theirs = (
                partial(getattr(module, name), y, second, **options) for module in (ek, sk)
            )
            note = "".join(f" {value}" for value in options.values())
            yield Case(f"{name}{note}, {k:,} classes, {n:,} rows", ours, {"scikit-learn": theirs})


def other_cases():
    for n in (200, 10_000, 10**6):
        y, score, _, _ = classification(n)
        old, new = regression(n)
        curve = {
            "scikit-learn, ROC curve": partial(sk.roc_curve, y, score, drop_intermediate=False)
        }
        for function in (ek.gain_curve, ek.lift_curve, ek.ks_curve, ek.reach):
            yield Case(
                f"{function.__name__}, {n:,} rows", partial(function, y, score), curve, rtol=None
            )
        for name, ours, peer, theirs in [
            (
                "gains_table",
                partial(ek.gains_table, y, score),
                "rapidstats",
                partial(rapid.capture_rate_at_quantiles, y, score),
            ),
            (
                "best_threshold",
                partial(ek.best_threshold, "f1", y, score),
                "rapidstats",
                partial(rapid.confusion_matrix_at_thresholds, y, score, metrics=["fbeta"]),
            ),
            (
                "population_stability_index",
                partial(ek.population_stability_index, old, new),
                "NumPy",
                partial(plain_stability, old, new),
            ),
            (
                "gini_coefficient",
                partial(ek.gini_coefficient, old),
                "NumPy",
                partial(plain_gini_coefficient, old),
            ),
            (
                "Wilson interval",
                partial(ek.confidence_interval, "accuracy", y, score > 0.5),
                "scikit-learn and SciPy",
                partial(wilson, y, score > 0.5),
            ),
        ]:
            yield Case(f"{name}, {n:,} rows", ours, {peer: theirs}, rtol=None)
        model = LogisticRegression().fit(score[:200, None], y[:200])
        for name in ("f1", "roc_auc", "neg_log_loss"):
            ours, theirs = (
                partial(module.get_scorer(name), model, score[:, None], y) for module in (ek, sk)
            )
            yield Case(f"{name} scorer, {n:,} rows", ours, {"scikit-learn": theirs})


def wilson(y, predicted):
    return stats.binomtest(
        int(sk.accuracy_score(y, predicted, normalize=False)), len(y)
    ).proportion_ci(method="wilson")


def large_cases(n=10**7):
    y, score, predicted, weights = classification(n)
    true, fitted = regression(n)
    case = partial(Case, memory_limit=5 * (y.nbytes + score.nbytes), rtol=1e-6)
    flags = y.astype(bool)
    yield case(
        "AUC, 10M rows",
        partial(ek.roc_auc_score, y, score),
        {"scors": partial(scors.roc_auc, flags, score)},
    )
    yield case(
        "AUC, weighted, 10M rows",
        partial(ek.roc_auc_score, y, score, sample_weight=weights),
        {"scors": partial(scors.roc_auc, flags, score, weights=weights)},
    )
    yield case(
        "KS, 10M rows",
        partial(ek.ks_score, y, score),
        {"rapidstats": partial(rapid.max_ks, y, score)},
    )
    yield case(
        "Gains table, 10M rows",
        partial(ek.gains_table, y, score),
        {"rapidstats": partial(rapid.capture_rate_at_quantiles, y, score)},
        rtol=None,
    )
    yield case(
        "F1, 10M rows",
        partial(ek.f1_score, y, predicted),
        {"rapidstats": lambda: rapid.confusion_matrix(y, predicted).fbeta},
    )
    yield case(
        "Brier, 10M rows",
        partial(ek.brier_score_loss, y, score),
        {"rapidstats": partial(rapid.brier_loss, y, score)},
    )
    yield case(
        "R², 10M rows",
        partial(ek.r2_score, true, fitted),
        {"rapidstats": partial(rapid.r2, true, fitted)},
    )


def cases():
    warnings.simplefilter("ignore")
    for group in (registry_cases, awkward_cases, multiclass_cases, other_cases, large_cases):
        yield from group()
