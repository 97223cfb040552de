"""Thresholds by any metric, on scores of any kind."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn import metrics as sk

import sk_evalkit as ek

RNG = np.random.default_rng(0)
IS_BAD = RNG.random(150) < 0.3
Y = np.where(IS_BAD, "bad", "good")
SCORE = (IS_BAD + RNG.normal(size=150)).round(1)
AMOUNT = RNG.lognormal(3, 1, 150)
WEIGHTS = RNG.integers(4, size=150)
BAD = {"pos_label": "bad"}


def lost(y_true, y_pred, amount, sample_weight=1):
    costs = np.where(y_pred == "bad", 8, amount * (y_true == "bad"))
    return np.sum(sample_weight * costs)


def test_an_own_loss_is_minimised_over_every_threshold():
    scorer = sk.make_scorer(lost, greater_is_better=False)
    options = {"sample_weight": WEIGHTS, **BAD}
    with parallel_config(backend="threading", n_jobs=2):
        own = ek.best_threshold(scorer, Y, SCORE, amount=AMOUNT, **options)
    prices = {"tp_value": -8, "fp_value": -8, "fn_value": -AMOUNT}
    ours = ek.best_threshold("profit", Y, SCORE, **prices, **options)
    assert (own.threshold, own.fraction) == (ours.threshold, ours.fraction)
    assert own.value == pytest.approx(-ours.value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "metric",
    [
        "matthews_corrcoef",
        ek.get_scorer("mcc"),
        sk.get_scorer("matthews_corrcoef"),
        sk.make_scorer(ek.matthews_corrcoef),
    ],
)
def test_every_spelling_gives_one_result(metric):
    limits = {sk.make_scorer(sk.precision_score): 0.55}
    result = ek.best_threshold(metric, Y, SCORE.round(), subject_to=limits, **BAD)
    expected = ek.best_threshold("mcc", Y, SCORE.round(), subject_to={"precision": 0.55}, **BAD)
    assert (result.threshold, result.value) == pytest.approx((expected.threshold, expected.value))
    assert result.threshold != ek.best_threshold("mcc", Y, SCORE.round(), **BAD).threshold


def test_a_limit_on_a_loss_is_a_ceiling_unless_its_name_is_negated():
    def alarms(y_true, y_pred):
        return np.mean(y_pred[~y_true])

    limits = [
        {"fpr": 0.2},
        {"neg_fpr": -0.2},
        {sk.make_scorer(alarms, greater_is_better=False): 0.2},
    ]
    results = {ek.best_threshold("recall", IS_BAD, SCORE, subject_to=one) for one in limits}
    (result,) = results
    assert 0.1 < alarms(IS_BAD, result.threshold <= SCORE) <= 0.2


def test_a_function_may_divide_by_zero_where_nobody_is_selected():
    def purity(y_true, y_pred):
        return int(np.sum(y_true & y_pred)) / int(np.sum(y_pred))

    assert ek.best_threshold(sk.make_scorer(purity), [False, True], [2, 1]).value == 0.5


def test_a_limit_may_name_the_positive_class():
    limits = {ek.get_scorer("precision", **BAD): 0.5}
    expected = ek.best_threshold("recall", Y, SCORE, subject_to={"precision": 0.5}, **BAD)
    assert ek.best_threshold("recall", Y, SCORE, subject_to=limits) == expected


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (sk.accuracy_score, "make_scorer"),
        (sk.make_scorer(sk.accuracy_score), "pass pos_label"),
        (sk.make_scorer(sk.roc_auc_score, response_method="predict_proba"), "predicted labels"),
        ("f1_samples", "needs multilabel input"),
        (ek.confusion_matrix, "one number"),
    ],
)
def test_what_cannot_choose_a_threshold(metric, message):
    with pytest.raises(ValueError, match=message):
        ek.best_threshold(metric, Y, SCORE)


@pytest.mark.parametrize("curve", [ek.gain_curve, ek.lift_curve, ek.ks_curve])
def test_curves_of_low_points(curve):
    *low, thresholds = curve(Y, -SCORE, positive_scores="low", **BAD)
    *high, expected = curve(Y, SCORE, **BAD)
    assert_array_equal([*low, thresholds], [*high, -expected])


@pytest.mark.parametrize("metric", ["f1", sk.make_scorer(sk.f1_score)])
def test_cut_offs_come_back_as_points_and_as_grades(metric):
    names = list("EDCBA")
    codes = np.digitize(SCORE, [-1, 0, 0.6, 1.5])
    best, reached = ek.best_threshold("f1", Y, codes, **BAD), ek.reach(Y, codes, **BAD)
    spellings = [
        (pd.Categorical.from_codes(codes, names, ordered=True), "high", names),
        (pd.Categorical.from_codes(4 - codes, names[::-1], ordered=True), "low", names),
        (700 - 20 * codes, "low", 700 - 20 * np.arange(5)),
    ]
    for scores, end, levels in spellings:
        result = ek.best_threshold(metric, Y, scores, positive_scores=end, **BAD)
        assert (result.threshold, result.fraction) == (levels[int(best.threshold)], best.fraction)
        result = ek.reach(Y, scores, positive_scores=end, **BAD)
        assert (result.threshold, result.count) == (levels[int(reached.threshold)], reached.count)
