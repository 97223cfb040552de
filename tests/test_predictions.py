"""The value that every metric, interval, chart and report reads."""

import inspect
import pickle

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit._predictions import Predictions, decoded
from sk_evalkit.scoring.resolve import as_metric, named_metrics

RNG = np.random.default_rng(0)
Y = np.array(["bad", "good"])[RNG.integers(2, size=40)]
RISK, AMOUNTS, WEIGHTS = RNG.random((3, 40))
ROWS = Predictions.read(Y, probabilities=RISK, pos_label="bad", sample_weight=WEIGHTS)


def saved(y_true, y_pred, amount, sample_weight):
    return (sample_weight * amount)[(y_true == "bad") & (y_pred == "bad")].sum()


@pytest.mark.parametrize(
    "metric",
    [as_metric("profit", tp_value=AMOUNTS), as_metric(sk.make_scorer(saved, amount=AMOUNTS))],
)
def test_amounts_follow_their_rows(metric):
    metric, labelled = pickle.loads(pickle.dumps(metric)), ROWS.cut(0.4)
    earned = AMOUNTS * WEIGHTS * (Y == "bad") * (RISK >= 0.4)
    parts = list(labelled.take(np.arange(39, 9, -1)).by(np.arange(30) % 2))
    assert [metric.measure(part) for part in parts] == approx(
        [earned[11::2].sum(), earned[10::2].sum()]
    )
    assert metric.measure(Predictions.concat(parts)) == approx(earned[10:].sum())


def test_a_scorer_gets_the_column_that_it_expects():
    expected = ek.roc_auc_score(Y, RISK, pos_label="bad", sample_weight=WEIGHTS)
    assert as_metric(sk.get_scorer("roc_auc")).measure(ROWS) == approx(expected)
    assert as_metric("roc_auc", pos_label="good").measure(ROWS) == approx(expected)
    points = Predictions.read(
        Y, scores=-RISK, pos_label="bad", positive_scores="low", sample_weight=WEIGHTS
    )
    assert as_metric(sk.get_scorer("roc_auc")).measure(points) == approx(expected)


def test_a_cut_compares_as_numpy_does():
    narrow = np.float32([0.7, 0.1, 0.7, 0.9])
    rows = Predictions.read([1, 0, 1, 0], probabilities=narrow)
    assert decoded(rows.cut(0.7).outputs["labels"]).tolist() == [1, 0, 1, 1]
    rows = Predictions.read([1, 0, 1, 0], scores=narrow, positive_scores="low")
    assert decoded(rows.cut(0.7).outputs["labels"]).tolist() == [1, 1, 1, 0]


def test_our_function_in_make_scorer_is_ours():
    scorer = sk.make_scorer(ek.ks_score, response_method="predict_proba")
    assert not as_metric(scorer).is_foreign
    assert as_metric(scorer).outputs == ("probabilities",)
    assert as_metric(sk.make_scorer(ek.f1_score, greater_is_better=False)).sign == -1


def test_names_in_a_table():
    given = ["neg_log_loss", ek.get_scorer("fbeta", beta=2), sk.make_scorer(saved, amount=AMOUNTS)]
    assert list(named_metrics(given, {})) == ["log_loss", "fbeta(beta=2)", "saved"]
    with pytest.raises(ValueError, match="Did you mean 'gini'"):
        as_metric("ginni")
    with pytest.raises(ValueError, match="takes no sample_weight"):
        as_metric(sk.make_scorer(lambda y, p: 0, response_method="predict_proba")).measure(ROWS)


def test_the_same_folds_are_pooled_once_and_others_anew():
    rows = Predictions.read(np.arange(6.0), values=np.arange(6.0))
    first, second, third = map(rows.take, np.split(np.arange(6), 3))
    assert Predictions.pool([first, second]) is Predictions.pool([first, second])
    assert Predictions.pool([first, third]).truth.tolist() == [0, 1, 4, 5]


def typed_error(y_true: Column, y_pred: Column, sample_weight: Column = None):  # noqa: F821
    """Annotated with a name that is not there, like one imported under TYPE_CHECKING."""
    return np.average(np.abs(y_true - y_pred), weights=sample_weight)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_functions_annotations_are_not_evaluated(n_jobs):
    options = {"sample_weight": WEIGHTS, "n_resamples": 50, "random_state": 0, "n_jobs": n_jobs}
    expected = ek.mean_absolute_error(AMOUNTS, RISK, sample_weight=WEIGHTS)
    assert ek.confidence_interval(typed_error, AMOUNTS, RISK, **options).estimate == approx(
        expected
    )
    scorer = sk.make_scorer(typed_error, greater_is_better=False)
    report = ek.evaluate_predictions(AMOUNTS, y_pred=RISK, metrics=[scorer], **options)
    assert report.table["value"].tolist() == approx([expected])


@pytest.mark.parametrize("name", ek.__all__)
def test_our_annotations_do_not_stop_help_or_scikit_learn(name):
    public = getattr(ek, name)
    members = inspect.getmembers(public, callable) if inspect.isclass(public) else []
    for function in [public, *(one for key, one in members if not key.startswith("_"))]:
        assert isinstance(inspect.signature(function), inspect.Signature)
