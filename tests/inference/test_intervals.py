import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit.decisions.curves import rank
from sk_evalkit.inference.bands import gain_band, roc_band
from tests.samples import SUPERVISED, needed_options, over, sample_for

QUICK = {"n_resamples": 100, "random_state": 0}


def bounds(result):
    return result.low, result.high


def scored(n=300, share=0.3, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return y, (y + rng.normal(size=n)).round(1), (y + rng.normal(0, 2, n)).round(1)


def placements(y, score):
    wins = (1 + np.sign(score[y == 1][:, None] - score[y == 0])) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


@over([name for name in SUPERVISED if name != "max_error"])
def test_every_metric_has_an_interval_and_a_test(name):
    sample, options = sample_for(name, n=120), {**QUICK, **needed_options(name)}
    result = ek.confidence_interval(name, sample.first, sample.second, **options)
    low, high = sample.metric.range
    assert result.estimate == approx(sample())
    assert low <= result.low <= result.estimate <= result.high <= high
    assert result.low < result.high

    backwards = sample.take(slice(None, None, -1))
    again = ek.confidence_interval(name, backwards.first, backwards.second, **options)
    assert bounds(again) == approx(bounds(result), rel=1e-6)

    itself = ek.compare(name, sample.first, sample.second, sample.second, **options)
    assert (itself.difference, itself.low, itself.high, itself.pvalue) == (0, 0, 0, 1)
    other = ek.compare(name, sample.first, sample.second, backwards.second, **options)
    assert other.difference == approx(sample() - sample(sample.first, backwards.second))
    assert other.low <= other.difference <= other.high


@over(
    [
        "accuracy",
        "f1",
        "roc_auc",
        "ks",
        "lift",
        "log_loss",
        "r2",
        "median_absolute_error",
        "roc_auc_ovr",
    ]
)
def test_weights_are_sampling_weights(name):
    sample = sample_for(name, n=200)
    weights = np.random.default_rng(0).integers(4, size=200)

    def interval(rows, weights):
        part = sample.take(rows)
        return bounds(
            ek.confidence_interval(
                name,
                part.first,
                part.second,
                sample_weight=weights,
                weight_kind="sampling",
                **QUICK,
            )
        )

    every = slice(None)
    assert interval(every, weights / 1024) == approx(interval(every, weights), rel=1e-6)
    assert interval(weights > 0, weights[weights > 0]) == approx(interval(every, weights), rel=1e-6)
    assert interval(every, np.full(200, 8)) == approx(interval(every, None), rel=1e-6)


@over(["accuracy", "mcc", "roc_auc", "ks", "brier", "mean_absolute_error"])
def test_copies_within_a_group_add_no_information(name):
    sample = sample_for(name, n=300)
    rows = np.arange(300).repeat(9)
    options = {"n_resamples": 400, "random_state": 0}
    alone = ek.confidence_interval(name, sample.first, sample.second, **options)
    copies = sample.take(rows)
    grouped = ek.confidence_interval(
        name, copies.first, copies.second, groups=rows.astype(str), **options
    )
    assert np.ptp(bounds(grouped)) == approx(np.ptp(bounds(alone)), rel=0.2)


def test_delong_follows_its_definition():
    y, a, b = scored()
    result = ek.confidence_interval("roc_auc", y, a)
    error = np.sqrt(sum(part.var(ddof=1) / len(part) for part in placements(y, a)))
    assert result.method == "delong"
    assert bounds(result) == approx(stats.norm.interval(0.95, result.estimate, error))
    assert bounds(ek.confidence_interval("gini", y, a)) == approx(2 * np.array(bounds(result)) - 1)

    gaps = [one - other for one, other in zip(placements(y, a), placements(y, b), strict=True)]
    z = gaps[0].mean() / np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    test = ek.compare("roc_auc", y, a, b)
    assert (test.method, test.statistic, test.pvalue) == (
        "delong",
        approx(z),
        approx(2 * stats.norm.sf(abs(z))),
    )


@pytest.mark.parametrize(
    ("name", "successes", "trials"),
    [("accuracy", 70, 100), ("recall", 10, 12), ("fpr", 28, 88), ("npv", 60, 62)],
)
def test_wilson_agrees_with_scipy(name, successes, trials):
    y, p = np.repeat([["x", "x", "o", "o"], ["x", "o", "x", "o"]], [10, 2, 28, 60], axis=1)
    options = {} if name == "accuracy" else {"pos_label": "x"}
    result = ek.confidence_interval(name, y, p, confidence=0.9, **options)
    assert bounds(result) == approx(
        tuple(stats.binomtest(successes, trials).proportion_ci(0.9, "wilson"))
    )


def test_mcnemar_is_exact():
    y = np.arange(100) % 2
    a, b = np.where(np.arange(100) < 4, 1 - y, y), np.where(np.arange(100) >= 88, 1 - y, y)
    result = ek.compare("accuracy", y, a, b)
    assert (result.method, result.pvalue) == ("mcnemar", approx(stats.binomtest(4, 16).pvalue))
    assert ek.compare("accuracy", y, a, b, sample_weight=0.5 + y, **QUICK).method == "bootstrap"


def test_bootstrap_of_a_mean_is_near_the_t_interval():
    errors = np.random.default_rng(0).normal(size=400)
    result = ek.confidence_interval(
        "mean_bias", 0 * errors, errors, n_resamples=4000, random_state=0
    )
    assert bounds(result) == approx(
        stats.t.interval(0.95, 399, errors.mean(), stats.sem(errors)), abs=0.006
    )


def test_an_offset_moves_no_bound():
    sample = sample_for("r2", n=200)
    weights = np.random.default_rng(0).uniform(1, 3, 200)
    near, far = (
        ek.confidence_interval(
            "r2", sample.first + offset, sample.second + offset, sample_weight=weights, **QUICK
        )
        for offset in (0, 1e9)
    )
    assert bounds(far) == approx(bounds(near), rel=1e-7)


def test_a_useless_model_keeps_zero_in_its_ks_interval():
    rng = np.random.default_rng(0)
    lows = [
        ek.confidence_interval(
            "ks", rng.integers(2, size=300), rng.random(300), n_resamples=400, random_state=0
        ).low
        for _ in range(40)
    ]
    assert np.count_nonzero(lows) <= 6


def test_own_function():
    y, a, b = scored()
    own = ek.confidence_interval(
        lambda y, s: ek.roc_auc_score(y, s), y, a, n_resamples=500, random_state=0
    )
    assert bounds(own) == approx(bounds(ek.confidence_interval("roc_auc", y, a)), abs=0.015)
    test = ek.compare(sk.mean_absolute_error, pd.Series(y), a, b, **QUICK)
    assert test.difference == approx(abs(a - y).mean() - abs(b - y).mean())


def test_per_row_amounts_follow_their_rows():
    y, a, _ = scored()
    amounts, labels = np.arange(300.0), (a > 0.5).astype(int)
    profit = ek.confidence_interval("profit", y, labels, tp_value=amounts, random_state=0)
    backwards = ek.confidence_interval(
        "profit", y[::-1], labels[::-1], tp_value=amounts[::-1], random_state=0
    )
    assert bounds(backwards) == approx(bounds(profit))
    earned = amounts * y * labels
    assert np.ptp(bounds(profit)) == approx(2 * 1.96 * 300 * stats.sem(earned), rel=0.15)


@over(["ks", "f1", "mean_squared_error"])
def test_one_seed_one_result_for_any_n_jobs(name):
    sample = sample_for(name, n=200)
    one, two = (
        ek.confidence_interval(name, sample.first, sample.second, random_state=3, n_jobs=n)
        for n in (1, 2)
    )
    assert one == two


def test_memory_does_not_grow_with_resamples():
    y, a, _ = scored(20_000)
    peaks = []
    for n_resamples in (100, 400):
        tracemalloc.start()
        ek.confidence_interval("log_loss", y, stats.norm.cdf(a), n_resamples=n_resamples)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@over(["roc_auc", "ks", "f1", "mcc", "accuracy"])
def test_a_flawless_sample_is_not_certainty(name):
    y = np.arange(100) % 5 == 0
    result = ek.confidence_interval(name, y, y, **QUICK)
    assert 0.7 < result.low < 0.99
    assert result.high == approx(1)


@pytest.mark.parametrize(
    ("name", "y", "options", "message"),
    [
        ("roc_auc", [1, 1] + [0] * 98, {}, "Too few rows of class 1.*there are 2"),
        ("lift", [1, 1] + [0] * 98, {}, "Too few rows of class 1"),
        ("balanced_accuracy", [0, 1] * 50 + [2], {}, "Too few rows of class 2"),
        ("f1_macro", [0, 1] * 50 + [2], {}, "Too few rows of class 2"),
        (sk.recall_score, [1, 1] + [0] * 98, {}, "Too few rows of class 1"),
        ("mse", [1, 2, 3], {}, "Too few rows"),
        ("mse", range(100), {"sample_weight": [1e6] + [1.5] * 99}, "unequal weights"),
        ("accuracy", [0, 1] * 50, {"groups": [0, 1] * 50}, "Too few groups"),
        ("ks", [0, 1] * 50, {"method": "delong"}, "serves binary AUC"),
        ("f1", [0, 1] * 50, {"method": "wilson"}, "serves accuracy"),
        ("f1", [0, 1] * 50, {"average": None}, "one number"),
        ("ks", [0, 1] * 50, {"confidence": 95}, "confidence must be"),
        ("ks", [0, 1] * 50, {"n_resamples": 10}, "at least 40"),
        ("ks", [0, 1] * 50, {"groups": [1, 2]}, "groups has 2 rows"),
        ("dunn", [0, 1] * 50, {}, "cluster metric"),
        ("max_error", range(100), {}, "no sample shows how far the worst row"),
        ("kss", [0, 1] * 50, {}, "Did you mean 'ks'"),
    ],
)
def test_errors(name, y, options, message):
    with pytest.raises(ValueError, match=message):
        ek.confidence_interval(name, y, y, **options)


def test_bands_hold_their_curves():
    y, a, _ = scored()
    ranking, x = rank(y, a, None, None), np.array([0.1, 0.3, 0.6])
    for band, curve in ((gain_band, ranking.gain(x)), (roc_band, ranking.true_positive_rate(x))):
        low, high = band(ranking, x, **QUICK)
        assert (low < curve).all()
        assert (curve < high).all()
    point = ek.confidence_interval("gain@30%", y, a, random_state=0)
    assert np.array(gain_band(ranking, x, random_state=0))[:, 1] == approx(bounds(point), abs=0.02)


def test_a_few_errors_give_a_sane_interval():
    result = ek.confidence_interval("mae", np.zeros(150), np.arange(150) < 3, random_state=0)
    exact = stats.binomtest(3, 150).proportion_ci()
    assert result.low <= exact.low
    assert exact.high <= result.high < 2 * exact.high


def test_bounds_follow_options_that_rescale():
    y, a, _ = scored()
    wrong = ek.confidence_interval("balanced_accuracy", y, a < 0.5, adjusted=True, **QUICK)
    assert wrong.low < wrong.estimate < wrong.high < 0
    counted = ek.compare("accuracy", y, a > 0.5, a < 0.5, normalize=False, **QUICK)
    assert 1 < counted.low < counted.difference < counted.high


def test_no_hit_among_few_positives_is_not_certainty():
    rows = np.arange(200)
    assert ek.confidence_interval("f1", rows < 6, rows > 190, **QUICK).high > 0.25


def test_few_positives_do_not_make_a_difference_look_real():
    rng, y = np.random.default_rng(0), np.arange(100) < 8
    tests = [ek.compare("recall", y, *rng.integers(2, size=(2, 100)), **QUICK) for _ in range(150)]
    assert np.mean([test.pvalue < 0.05 for test in tests]) < 0.08


def test_dates_as_groups():
    y, a, _ = scored()
    days = pd.Series(pd.date_range("2020-01-01", periods=30, tz="UTC").repeat(10))
    expected = ek.confidence_interval("roc_auc", y, a, groups=np.arange(300) // 10)
    for groups in (
        days,
        days.dt.date,
        days.dt.tz_localize(None),
        days.dt.tz_localize(None).dt.to_period("D"),
    ):
        assert ek.confidence_interval("roc_auc", y, a, groups=groups) == expected
    with pytest.raises(ValueError, match="groups contains missing"):
        ek.confidence_interval("roc_auc", y, a, groups=days.shift())


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "mae"])
def test_models_that_tie_but_disagree_have_an_uncertain_difference(name):
    y = np.tile([0, 1], 100)
    a, b = np.where(np.arange(200) < 40, 1 - y, y), np.where(np.arange(200) >= 160, 1 - y, y)
    result = ek.compare(name, y, a, b)
    assert result.difference == 0
    # 40 rows favour each model: the standard error is the root of 80, over 200.
    assert bounds(result) == approx((-0.088, 0.088), abs=0.015)


@pytest.mark.parametrize(("name", "worst"), [("brier_score", 1), ("d2_brier_score", -3)])
def test_a_flawless_model_may_have_missed_rows_by_the_rule_of_three(name, worst):
    y = np.tile([0, 1], 50)
    result = ek.confidence_interval(name, y, y.astype(float))
    farthest = result.estimate + (1 - 0.025 ** (1 / 50)) * (worst - result.estimate)
    assert sorted([result.estimate, farthest]) == approx(list(bounds(result)))


def test_mcnemar_counts_the_rows_won_and_lost():
    y = np.tile([0, 1], 100)
    a, b = np.where(np.arange(200) < 10, 1 - y, y), np.where(np.arange(200) >= 170, 1 - y, y)
    result = ek.compare("accuracy", y, a, b)
    half = stats.norm.ppf(0.975) * np.sqrt(41 - 20**2 / 202) / 202
    assert bounds(result) == approx((20 / 202 - half, 20 / 202 + half))
    assert result.statistic == approx(20 / np.sqrt(40))
    assert result.pvalue == approx(stats.binomtest(30, 40).pvalue)


def test_the_error_of_a_difference_is_the_jackknifes():
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=15)
    a, b = y + rng.normal(size=(2, 15))
    gaps = [
        sk.r2_score(y[rest], a[rest]) - sk.r2_score(y[rest], b[rest])
        for rest in ~np.eye(15, dtype=bool)
    ]
    result = ek.compare("r2", y, a, b)
    assert result.statistic == approx(result.difference / np.sqrt(14 * np.var(gaps)))


def test_printed_bounds_are_in_full_and_can_be_told_apart():
    rows, prices = np.arange(1000), {"tp_value": 100, "fp_value": -2}
    assert "= 51,080 (" in repr(ek.confidence_interval("profit", rows < 511, rows < 521, **prices))
    assert "= 51,080 (" in repr(ek.compare("profit", rows < 511, rows < 521, rows < 0, **prices))
    near_one = repr(ek.confidence_interval("r2", rows, rows + np.sin(rows)))
    assert len(set(re.findall(r"[01]\.\d+", near_one))) == 3
    tiny = repr(ek.confidence_interval("mse", 0 * rows, 1e-8 * np.sin(rows)))
    assert "= 5e-17 (" in tiny
