from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek
from tests.samples import names_where, needed_options, over

RNG = np.random.default_rng(0)
Y = (RNG.random(90) < 0.3).astype(int)
SCORE = (Y + RNG.normal(size=90)).round(1)
WEIGHTS = RNG.integers(4, size=90)
TEXT = np.array(["good", "bad"])[Y]


def numbers(result):
    return np.ravel(list(vars(result).values()) if hasattr(result, "threshold") else result)


@pytest.mark.parametrize(
    "function",
    [
        ek.gain_curve,
        ek.lift_curve,
        ek.ks_curve,
        ek.gains_table,
        ek.reach,
        lambda *data, **options: ek.gains_table(*data, ties="keep", **options),
        lambda *data, **options: ek.best_threshold("mcc", *data, **options),
    ],
)
def test_row_order_weights_and_labels(function):
    rows = np.random.default_rng(1).permutation(np.arange(90).repeat(WEIGHTS))
    weighted = function(pd.Series(TEXT), SCORE.tolist(), pos_label="bad", sample_weight=WEIGHTS)
    np.testing.assert_allclose(
        numbers(weighted), numbers(function(Y[rows], SCORE[rows])), atol=1e-12
    )


@pytest.mark.parametrize("n_bins", [1, 7, 10, 200])
def test_split_table_follows_the_metrics(n_bins):
    table = ek.gains_table(Y, SCORE, n_bins)
    assert table["count"].tolist() == approx([90 / n_bins] * n_bins)
    fractions = np.arange(1, n_bins + 1) / n_bins
    assert table["lift"].tolist() == approx(
        [ek.lift_score(Y, SCORE, fraction=f) for f in fractions]
    )
    assert table["bin_lift"].tolist() == approx((table["rate"] / Y.mean()).tolist())
    negatives = (table["count"] - table["positives"]).cumsum() / (1 - Y).sum()
    assert table["ks"].tolist() == approx(abs(table["gain"] - negatives).tolist())
    by_bin = np.sort(SCORE)[::-1].repeat(n_bins).reshape(n_bins, -1)
    assert table[["max_score", "min_score"]].to_numpy().tolist() == by_bin[:, [0, -1]].tolist()


def test_cut_offs_can_be_deployed():
    table = ek.gains_table(Y, SCORE, ties="keep")
    assert table["count"].cumsum().tolist() == [(cut <= SCORE).sum() for cut in table["cut_off"]]
    pd.testing.assert_frame_equal(ek.gains_table(Y, SCORE, edges=table["cut_off"]), table)
    assert len(ek.gains_table([0, 1], [5, 5], ties="keep")) == 1

    moved = ek.gains_table(Y, SCORE, edges=[-9, 0, 0.55, 9])
    bins = [
        (high > SCORE) & (low <= SCORE) for high, low in pairwise([np.inf, 9, 0.55, 0, -9, -np.inf])
    ]
    assert moved["positives"].tolist() == [Y[rows].sum() for rows in bins]
    assert moved["rate"].isna().tolist() == [True, False, False, False, True]


@pytest.mark.parametrize("gain", [0.05, 0.5, 0.8, 1])
def test_reach(gain):
    result = ek.reach(Y, SCORE, gain)
    assert ek.gain_score(Y, SCORE, fraction=result.fraction) == approx(gain)
    assert ek.gain_score(Y, SCORE, fraction=result.fraction - 1e-6) < gain
    assert Y[result.threshold <= SCORE].sum() / Y.sum() == result.threshold_gain >= gain
    assert Y[result.threshold < SCORE].sum() / Y.sum() < gain
    assert result.threshold_count == (result.threshold <= SCORE).sum()


def test_no_positives():
    with pytest.warns(UndefinedMetricWarning, match="positives"):
        assert np.isnan(ek.reach([0, 0], [1, 2]).fraction)
    with pytest.warns(UndefinedMetricWarning, match="positives"):
        assert ek.gains_table([0, 0], [1, 2], 2)["gain"].isna().all()
    with pytest.raises(ValueError, match="undefined at every threshold"):
        ek.best_threshold("youden_j", [0, 0], [1, 2])


@over(
    names_where(
        lambda metric: (
            metric.statistic.response == "labels" and metric.option("average") != "samples"
        )
    )
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_best_threshold_by_brute_force(name):
    metric, options = ek.get_metric(name), needed_options(name)
    thresholds = [np.inf, *np.unique(SCORE[WEIGHTS > 0])[::-1]]
    values = np.array(
        [metric(Y, cut <= SCORE, sample_weight=WEIGHTS, **options) for cut in thresholds]
    )
    best = np.nanargmax((values if name in ek.get_scorer_names() else -values).round(12))
    for y, pos_label in ((Y, None), (TEXT, "bad")):
        result = ek.best_threshold(
            name, y, SCORE, pos_label=pos_label, sample_weight=WEIGHTS, **options
        )
        assert (result.threshold, result.value) == (thresholds[best], approx(values[best]))


def test_limits():
    floor = ek.best_threshold("recall", Y, SCORE, subject_to={"precision": 0.6})
    assert floor.value == ek.recall_at_precision(Y, SCORE, precision=0.6)
    ceiling = ek.best_threshold("recall", Y, SCORE, subject_to={"fpr": 0.2})
    allowed = [cut for cut in SCORE if ek.false_positive_rate(Y, cut <= SCORE) <= 0.2]
    assert ceiling.value == ek.recall_score(Y, min(allowed) <= SCORE)
    with pytest.raises(ValueError, match="No threshold"):
        ek.best_threshold("f1", Y, SCORE, subject_to={"precision": 0.9, "recall": 0.9})
    with pytest.raises(ValueError, match="predicted labels"):
        ek.best_threshold("roc_auc", Y, SCORE)
    with pytest.raises(ValueError, match="pos_label"):
        ek.best_threshold("f1", TEXT, SCORE)


def test_select_nobody_if_nothing_pays():
    result = ek.best_threshold("profit", [0, 1, 0], [3, 2, 1], tp_value=1, fp_value=-5)
    assert (result.threshold, result.value, result.fraction) == (np.inf, 0, 0)


def test_per_row_amounts():
    amounts = np.arange(90.0)
    best = max(((amounts * Y - 20 * (1 - Y)) * WEIGHTS)[cut <= SCORE].sum() for cut in SCORE)
    options = {"tp_value": amounts, "fp_value": -20, "sample_weight": WEIGHTS}
    assert ek.best_threshold("profit", Y, SCORE, **options).value == best
    assert ek.max_profit_score(Y, SCORE, **options) == best


@pytest.mark.parametrize(
    "function",
    [
        ek.gains_table,
        ek.expected_calibration_error,
        ek.population_stability_index,
        ek.LiftDisplay.from_predictions,
    ],
)
def test_a_slip_in_n_bins_is_refused(function):
    with pytest.raises(ValueError, match="n_bins must be"):
        function(Y, Y, n_bins=10**9)


def test_a_chart_of_row_ids_is_refused():
    with pytest.raises(ValueError, match="5,000 classes"):
        ek.ConfusionDisplay.from_predictions(np.arange(5000), np.arange(5000))


def test_the_best_threshold_tells_the_share_of_weight_that_it_selects():
    best = ek.best_threshold("f1", Y, SCORE, sample_weight=WEIGHTS)
    selected = SCORE >= best.threshold  # noqa: SIM300
    assert (selected & (Y == 0) & (WEIGHTS > 0)).any()
    assert best.fraction == approx(np.average(selected, weights=WEIGHTS))
