"""The supervised metrics against the fastest peer of any language, with their speed targets."""

from functools import partial

import kds
import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats.metrics as rapid
import scors
from scipy.sparse import csr_array
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import sk_evalkit as ek
from tests.benchmarks.harness import Case

TEN_SCORERS = [
    "accuracy", "balanced_accuracy", "precision", "recall", "f1", "matthews_corrcoef",
    "roc_auc", "average_precision", "neg_log_loss", "neg_brier_score",
]  # fmt: skip
SMALL_LABELS = [
    "accuracy_score", "balanced_accuracy_score", "precision_score", "recall_score", "f1_score",
    "matthews_corrcoef", "cohen_kappa_score", "confusion_matrix",
]  # fmt: skip
SMALL_SCORES = ["roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss"]
SMALL_VALUES = [
    "mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score",
    "mean_squared_log_error", "root_mean_squared_log_error", "mean_absolute_percentage_error",
    "median_absolute_error",
]  # fmt: skip
BUDGET = 0.5


def classification(n, share=0.3):
    rng = np.random.default_rng(n)
    y = (rng.random(n) < share).astype(np.int64)
    score = 1 / (1 + np.exp(0.5 - y - rng.normal(size=n)))
    return y, score, (score > 0.5).astype(np.int64), rng.uniform(0.1, 3, n)


def regression(n):
    rng = np.random.default_rng(n)
    y = rng.lognormal(3, 1, n)
    return y, y * rng.lognormal(0, 0.3, n)


def limit(*arrays):
    return 5 * sum(array.nbytes for array in arrays)


def ranking_cases():
    y, score, _, weights = classification(10**6)
    flags = y.astype(bool)
    case = partial(Case, memory_limit=limit(y, score), rtol=1e-6)
    auc = {
        "scors": lambda: scors.roc_auc(flags, score),
        "rapidstats": lambda: rapid.roc_auc(y, score),
    }
    yield case("AUC, 1M rows", lambda: ek.roc_auc_score(y, score), auc, 3)
    yield case("Gini, 1M rows", lambda: (ek.gini_score(y, score) + 1) / 2, auc, 3)
    yield case(
        "AUC, weighted, 1M rows",
        lambda: ek.roc_auc_score(y, score, sample_weight=weights),
        {"scors": lambda: scors.roc_auc(flags, score, weights=weights)},
        2,
        memory_limit=limit(y, score, weights),
    )
    yield case(
        "KS, 1M rows",
        lambda: ek.ks_score(y, score),
        {"rapidstats": lambda: rapid.max_ks(y, score)},
        6,
    )
    for peer, call in {
        "rapidstats": lambda: rapid.average_precision(y, score),
        "scors": lambda: scors.average_precision(flags, score),
    }.items():
        target = 5 if peer == "rapidstats" else 2
        yield case(
            "Average precision, 1M rows",
            lambda: ek.average_precision_score(y, score),
            {peer: call},
            target,
        )
    tables = {
        "kds": lambda: kds.metrics.decile_table(y, score, labels=False),
        "rapidstats": lambda: rapid.capture_rate_at_quantiles(y, score),
    }
    for name, function in {
        "Gain": ek.gain_score,
        "Lift": ek.lift_score,
        "Gains table": ek.gains_table,
    }.items():
        yield case(f"{name}, 1M rows", partial(function, y, score), tables, 5, rtol=None)
    for name, options in {"f1": {}, "mcc": {}, "profit": {"tp_value": 9, "fp_value": -4}}.items():
        yield Case(
            f"Best threshold by {name}, 1M rows",
            partial(ek.best_threshold, name, y, score, **options),
            {"our AUC": lambda: ek.roc_auc_score(y, score)},
            target=0.2,
            rtol=None,
        )


def count_and_mean_cases():
    y, proba, predicted, _ = classification(10**6)
    case = partial(Case, memory_limit=limit(y, proba))
    yield case(
        "F1, 1M rows",
        lambda: ek.f1_score(y, predicted),
        {"rapidstats": lambda: rapid.confusion_matrix(y, predicted).fbeta},
        3,
    )
    yield case(
        "Specificity, 1M rows",
        lambda: ek.specificity_score(y, predicted),
        {"rapidstats": lambda: rapid.confusion_matrix(y, predicted).tnr},
        3,
    )
    for dtype in (str, object):
        text = [np.array(["good", "bad"], dtype=dtype)[labels] for labels in (y, predicted)]
        yield case(
            f"F1, text labels ({dtype.__name__}), 1M rows",
            partial(ek.f1_score, *text, pos_label="bad"),
            {"scikit-learn": partial(sk.f1_score, *text, pos_label="bad")},
            20,
        )
    frame = pl.DataFrame({"y": y, "p": proba})
    yield case(
        "Log loss, 1M rows",
        lambda: ek.log_loss(y, proba),
        {"polars-ds": lambda: frame.select(pds.query_log_loss("y", "p")).item()},
        2,
    )
    values = regression(10**6)
    for name, function, peer in [
        ("MSE", "mean_squared_error", rapid.mean_squared_error),
        ("R²", "r2_score", rapid.r2),
    ]:
        peers = {
            "rapidstats": partial(peer, *values),
            "scikit-learn": partial(getattr(sk, function), *values),
        }
        yield case(f"{name}, 1M rows", partial(getattr(ek, function), *values), peers, 2)


def multilabel_cases(shape=(200_000, 100)):
    rng = np.random.default_rng(0)
    y = (rng.random(shape) < 0.1).astype(np.int64)
    score = 1 / (1 + np.exp(1 - y - rng.normal(size=shape)))
    predicted, flags = (score > 0.5).astype(np.int64), y.astype(bool)
    yield Case(
        "Multilabel macro AUC, 200,000 x 100",
        partial(ek.roc_auc_score, y, score),
        {
            "scors, by column": lambda: np.mean(
                list(map(scors.roc_auc, flags.T, score.T, strict=True))
            )
        },
        2,
        rtol=1e-6,
        memory_limit=limit(y, score),
    )
    for kind, convert, target in [("dense", np.asarray, 10), ("sparse", csr_array, 1)]:
        data = convert(y), convert(predicted)
        yield Case(
            f"Multilabel macro F1, {kind}, 200,000 x 100",
            partial(ek.f1_score, *data, average="macro"),
            {"scikit-learn": partial(sk.f1_score, *data, average="macro")},
            target,
            memory_limit=limit(y, predicted),
        )


def small_cases():
    y, score, predicted, _ = classification(1000)
    for names, data, target in [
        (SMALL_LABELS, (y, predicted), 10),
        (SMALL_SCORES, (y, score), 10),
        (SMALL_VALUES, regression(1000), 5),
    ]:
        for name in names:
            ours, theirs = (partial(getattr(module, name), *data) for module in (ek, sk))
            yield Case(f"{name}, 1,000 rows", ours, {"scikit-learn": theirs}, target)


def score_all(scorer, *arguments):
    return list(scorer(*arguments).values())


def scorer_cases():
    for n, target in [(1000, 10), (200_000, 8)]:
        X, y = make_classification(n, random_state=0)
        model = LogisticRegression().fit(X, y)
        ours, theirs = (
            partial(score_all, sk.check_scoring(model, scoring), model, X, y)
            for scoring in (ek.get_scorers(TEN_SCORERS), TEN_SCORERS)
        )
        yield Case(f"Ten scorers on one fold, {n:,} rows", ours, {"scikit-learn": theirs}, target)


def cases():
    for group in (ranking_cases, count_and_mean_cases, multilabel_cases, small_cases, scorer_cases):
        yield from group()
