"""Scores as people hold them: points that fall with risk, grades, and integers of any size."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import sk_evalkit as ek
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._validation.scales import as_scores
from tests.samples import ORDERED, names_where, over, sample_for

GRADES = ["AAA", "AA", "A", "BBB", "BB"]
RANKING = names_where(lambda metric: metric.statistic.response == "scores")


@over(RANKING)
def test_low_scores_mirror_high_ones(name):
    sample = sample_for(name)
    assert sample(sample.first, 600 - 32 * sample.second, positive_scores="low") == approx(sample())


def test_low_scores_need_to_know_the_positive_class():
    y, points = ["bad", "good"], [400, 700]
    assert ek.gini_score(y, points, positive_scores="low", pos_label="bad") == 1
    with pytest.raises(ValueError, match="pass pos_label"):
        ek.gini_score(y, points, positive_scores="low")


@pytest.mark.parametrize("kind", ORDERED)
def test_grades_rank_in_their_order(kind):
    grades = ORDERED[kind](["AAA", "A", "AA", "BB"], GRADES)
    assert ek.roc_auc_score([0, 1, 0, 1], grades) == 1
    cuts = (ranking := Ranking.read([0, 1, 0, 1], grades)).cuts
    assert ranking.in_user_units(cuts.thresholds).tolist() == [np.inf, "BB", "A", "AA", "AAA"]
    with pytest.raises(ValueError, match="y_score contains a missing value, first at row 1"):
        ek.roc_auc_score([0, 1], ORDERED[kind](["A", None], GRADES))
    with pytest.raises(ValueError, match="not grades"):
        ek.log_loss([0, 1], ORDERED[kind](["AAA", "AA"], GRADES))


@pytest.mark.parametrize(
    "convert",
    [np.array, np.uint64, list, pl.Series, pa.array, lambda x: pd.Series(x, dtype="Int64")],
)
def test_huge_integers_stay_apart(convert):
    scores = convert((1_700_000_000_000_000_000 + np.arange(4)).tolist())
    assert ek.roc_auc_score([0, 0, 1, 1], scores) == 1
    assert ek.normalized_gini_score([0, 0, 1, 1], scores) == 1
    assert ek.roc_auc_score([0, 0, 1, 1], [10**30 + step for step in range(4)]) == 1


@pytest.mark.parametrize(
    ("scores", "threshold"),
    [
        (np.float32([0.1, 0.7, 0.9]), 0.7),
        (np.float32([0.05, 0.1, 0.9]), 0.1),
        (np.array([500, 600, 700]), 600),
        (2**60 + np.arange(3), 2**60 + 1),
        (2**60 + 2 * np.arange(3), 2**60 + 1),
        (pd.Categorical(["AAA", "A", "BB"], GRADES, ordered=True), "A"),
        (pd.Categorical([3, 2, 1], [3, 2, 1], ordered=True), 2),
    ],
)
def test_cut_offs_select_as_the_users_own_comparison(scores, threshold):
    for side, expected in [("high", scores >= threshold), ("low", scores <= threshold)]:
        read = as_scores(scores, "y_score", side)
        np.testing.assert_array_equal(read.selected(threshold), expected)
        assert read.scale.in_user_units(read.values).tolist() == scores.tolist()


def test_a_cut_off_must_be_a_grade():
    grades = as_scores(pd.Categorical(["A"], GRADES, ordered=True), "y_score")
    with pytest.raises(ValueError, match=r"threshold must be among the grades.*got 'C'"):
        grades.selected("C")


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("seed", range(5))
def test_each_side_of_ks(alternative, seed):
    rng = np.random.default_rng(seed)
    y, score = rng.integers(2, size=50), rng.integers(12, size=50)
    expected = stats.ks_2samp(score[y == 0], score[y == 1], alternative, method="asymp").statistic
    assert ek.ks_score(y, score, alternative=alternative) == approx(expected)


@pytest.mark.parametrize(
    "call",
    [
        ek.log_loss,
        ek.brier_score_loss,
        ek.expected_calibration_error,
        ek.calibration,
        ek.CalibrationDisplay.from_predictions,
        lambda y, proba: ek.log_loss(y * 0, proba, labels=[0]),
        lambda y, proba: ek.confidence_interval("log_loss", y, proba),
        lambda y, proba: ek.evaluate_predictions(y, y_proba=proba),
        lambda y, proba: ek.metric_table(["log_loss"], y, proba, by=np.arange(40) % 2),
    ],
)
def test_the_one_column_of_a_model_of_one_class_is_refused(call):
    with pytest.raises(ValueError, match="fitted on one class"):
        call(np.arange(40) // 30, np.ones((40, 1)))


@pytest.mark.parametrize("proba", [[1, 1], [[1], [0.5]]])
def test_any_other_single_column_is_the_positive_class(proba):
    assert ek.brier_score_loss([1, 0], proba) == np.min(proba) ** 2 / 2


def test_huge_whole_decimals_stay_apart():
    scores = [Decimal(1_700_000_000_000_000_000 + step) for step in range(4)]
    assert ek.roc_auc_score([0, 0, 1, 1], scores) == 1
    assert ek.gains_table([0, 0, 1, 1], scores, edges=[scores[1]]).shape[0] == 2
