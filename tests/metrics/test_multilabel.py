"""Rows with any number of labels."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import sk_evalkit as ek
from tests.samples import at_scale

RNG = np.random.default_rng(0)
TRUE = (RNG.random((40, 9)) < 0.3).astype(int)
PREDICTED = np.where(RNG.random(TRUE.shape) < 0.6, TRUE, RNG.random(TRUE.shape) < 0.2)
TRUE[0] = PREDICTED[:2] = 0
TRUE[:, 4] = PREDICTED[:, 4] = 0
WEIGHTS = RNG.uniform(0.1, 3, 40)
AVERAGES = ["micro", "macro", "weighted", "samples", None]

# Every row and column holds both outcomes.
MIXED = (RNG.random((40, 9)) < 0.3).astype(int)
MIXED[::2, :2], MIXED[1::2, :2] = (0, 1), (1, 0)
SCORES = RNG.integers(5, size=MIXED.shape) + MIXED


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-13)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": WEIGHTS, "zero_division": 1},
        {"labels": [5, 4, 0], "zero_division": np.nan},
    ],
)
def test_rates(average, convert, options):
    data, options = (convert(TRUE), convert(PREDICTED)), {"average": average, **options}
    for name in ("precision_score", "recall_score", "f1_score"):
        same(getattr(ek, name)(*data, **options), getattr(sk, name)(*data, **options))
    same(ek.fbeta_score(*data, beta=2, **options), sk.fbeta_score(*data, beta=2, **options))
    options["zero_division"] = 1
    same(ek.jaccard_score(*data, **options), sk.jaccard_score(*data, **options))


@pytest.mark.parametrize("average", ["micro", "macro", "samples"])
def test_specificity_is_the_recall_of_absent_labels(average):
    options = {"average": average, "sample_weight": WEIGHTS}
    expected = sk.recall_score(1 - TRUE, 1 - PREDICTED, **options)
    same(ek.specificity_score(TRUE, PREDICTED, **options), expected)


def with_stored_zeros(flags):
    matrix = sparse.csr_array(np.ones(flags.shape))
    matrix.data[:] = flags.ravel()
    return matrix


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.float32,
        np.bool_,
        np.asfortranarray,
        pd.DataFrame,
        lambda flags: pd.DataFrame(flags).astype("boolean"),
        lambda flags: pl.DataFrame(flags, orient="row"),
        sparse.coo_array,
        sparse.csc_matrix,
        with_stored_zeros,
    ],
)
@pytest.mark.parametrize("name", ["accuracy_score", "zero_one_loss", "hamming_loss"])
def test_containers(name, convert):
    for weights in (None, WEIGHTS.round()):
        expected = getattr(sk, name)(TRUE, PREDICTED, sample_weight=weights)
        for predicted in (PREDICTED, convert(PREDICTED)):
            same(getattr(ek, name)(convert(TRUE), predicted, sample_weight=weights), expected)


def test_sparse_input_is_untouched_and_stays_sparse():
    true = with_stored_zeros(TRUE)
    ek.hamming_loss(true, PREDICTED)
    assert true.nnz == TRUE.size
    huge = sparse.eye_array(200_000, format="csr")
    assert ek.f1_score(huge, huge, average="macro") == 1
    assert ek.jaccard_score(huge, huge, average="samples") == 1


def test_counts_of_many_rows_do_not_overflow():
    flags = np.ones((70_000, 2), dtype=np.int8)
    flags[-1] = 0
    same(ek.hamming_loss(flags, 0 * flags), 69_999 / 70_000)
    flags[-1] = 2
    with pytest.raises(ValueError, match="contains 2"):
        ek.hamming_loss(flags, 0 * flags)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize(("weights", "path"), [(None, nullcontext), (WEIGHTS.round(), at_scale)])
def test_rankings(average, weights, path):
    options = {"average": average, "sample_weight": weights}
    for name, more in [
        ("roc_auc_score", {}),
        ("roc_auc_score", {"max_fpr": 0.4}),
        ("average_precision_score", {}),
    ]:
        with path():
            ours = getattr(ek, name)(sparse.csr_array(MIXED), SCORES, **options, **more)
        same(ours, getattr(sk, name)(MIXED, SCORES, **options, **more))


def test_rounding_leaves_no_trace_of_absent_negatives():
    true = np.ones((40, 2), dtype=int)
    for seed in range(10):
        weights = np.random.default_rng(seed).random(40)
        with pytest.warns(UndefinedMetricWarning, match="only rows"):
            rates = ek.specificity_score(true, MIXED[:, 2:4], average=None, sample_weight=weights)
        assert np.isnan(rates).all()


def test_the_labels_that_a_fold_holds_still_rank_models():
    model = OneVsRestClassifier(LogisticRegression()).fit(SCORES, MIXED)
    expected = sk.roc_auc_score(MIXED[:, 1:], model.predict_proba(SCORES)[:, 1:])
    with pytest.warns(UndefinedMetricWarning, match="no row of the classes"):
        same(ek.get_scorer("roc_auc")(model, SCORES, MIXED * (np.arange(9) > 0)), expected)


def test_a_label_that_never_occurs():
    true = MIXED * (np.arange(9) != 4)
    with pytest.warns(UndefinedMetricWarning, match=r"no row of the classes \[4\]"):
        assert np.isnan(ek.roc_auc_score(true, SCORES))
    others = np.delete(true, 4, axis=1), np.delete(SCORES, 4, axis=1)
    expected = sk.roc_auc_score(*others, average="weighted")
    same(ek.roc_auc_score(true, SCORES, average="weighted"), expected)
    with pytest.warns(UndefinedMetricWarning, match="some rows have no label"):
        assert np.isnan(ek.roc_auc_score(TRUE, SCORES, average="samples"))


@pytest.mark.parametrize(
    ("name", "first", "second", "options", "message"),
    [
        ("f1", TRUE, PREDICTED, {}, "multilabel. Choose average"),
        ("f1_samples", [0, 1], [0, 1], {}, "needs multilabel"),
        ("average_precision", [0, 1, 2], np.eye(3), {"average": "samples"}, "needs multilabel"),
        ("f1_macro", TRUE, PREDICTED, {"labels": [9]}, "column numbers from 0 to 8"),
        ("f1_macro", TRUE, PREDICTED, {"labels": [-1]}, "column numbers"),
        ("f1_macro", TRUE, PREDICTED, {"pos_label": 0}, "pos_label=0"),
        ("roc_auc", MIXED, SCORES, {"pos_label": 0}, "pos_label=0"),
        ("accuracy", TRUE, PREDICTED[:, 1:], {}, "they have 9 and 8"),
        ("accuracy", 2 * TRUE, PREDICTED, {}, "contains 2"),
        ("accuracy", TRUE, PREDICTED / 2, {}, "y_pred.*contains 0.5"),
        ("accuracy", [["a", "b"]], [["a", "b"]], {}, "contains 'a'"),
        ("roc_auc", MIXED, SCORES[:, 1:], {}, "9 columns, but y_score has 8"),
        ("log_loss", np.eye(2), np.eye(2), {"labels": [1, 0]}, "by position"),
        ("log_loss", MIXED, SCORES / 9, {}, "one class per row"),
        ("gini", MIXED, SCORES, {}, "binary.*multilabel"),
        *[
            (name, TRUE, PREDICTED, {}, "multilabel")
            for name in ("mcc", "cohen_kappa", "balanced_accuracy", "g_mean", "tp")
        ],
    ],
)
def test_error(name, first, second, options, message):
    with pytest.raises(ValueError, match=message):
        ek.get_metric(name)(first, second, **options)
