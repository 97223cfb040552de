"""Counts, sampling weights, groups, rare events and large samples."""

from dataclasses import astuple
from uuid import UUID

import numpy as np
import pytest
from joblib import parallel_config
from pytest import approx  # noqa: PT013
from scipy import special, stats
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit._predictions import Predictions
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit.inference.bands import gain_band, lorenz_band, roc_band
from sk_evalkit.inference.comparisons import comparisons
from sk_evalkit.inference.design import TooLittleData
from sk_evalkit.inference.intervals import intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.resolve import as_metric
from tests.inference.test_intervals import QUICK, bounds, scored
from tests.samples import needed_options, over, sample_for

ONE_OF_EACH = [
    "accuracy", "f1_macro", "roc_auc", "ks", "roc_auc_ovr", "roc_auc_ovo_weighted", "log_loss",
    "ece", "profit", "max_profit", "r2", "rmse", "medae", "normalized_gini",
]  # fmt: skip


def numbers(result):
    return [one for one in astuple(result) if not isinstance(one, str)]


def half_width(result):
    return (result.high - result.low) / 2


@over(ONE_OF_EACH)
def test_counts_give_the_result_of_repeated_rows(name):
    sample, options = sample_for(name, n=80), {**QUICK, **needed_options(name)}
    rng = np.random.default_rng(0)
    counts, other = rng.integers(5, size=80), rng.permutation(sample.second)
    rows = rng.permutation(np.arange(80).repeat(counts))
    counted = {"sample_weight": counts, "weight_kind": "counts", **options}
    for groups in (None, np.arange(80) // 4):
        repeated = {"groups": None if groups is None else groups[rows], **options}
        for call, data in (
            (ek.confidence_interval, (sample.first, sample.second)),
            (ek.compare, (sample.first, sample.second, other)),
        ):
            expected = call(name, *(column[rows] for column in data), **repeated)
            assert numbers(call(name, *data, groups=groups, **counted)) == approx(numbers(expected))


def test_counts_serve_own_functions_bands_and_adjusted_r2():
    y, a, _ = scored(100)
    counts = np.arange(100) % 4
    rows, counted = np.arange(100).repeat(counts), {"weight_kind": "counts", **QUICK}
    for metric, options in ((sk.mean_absolute_error, {}), ("adjusted_r2", {"n_features": 9})):
        result = ek.confidence_interval(metric, y, a, sample_weight=counts, **counted, **options)
        expected = ek.confidence_interval(metric, y[rows], a[rows], **QUICK, **options)
        assert numbers(result) == approx(numbers(expected))
    x = np.array([0.1, 0.5])
    assert np.array(roc_band(Ranking.read(y, a, counts), x, **counted)) == approx(
        np.array(roc_band(Ranking.read(y[rows], a[rows]), x, **QUICK))
    )


def test_counts_of_nearly_equal_lines_give_the_result_of_repeated_rows():
    rng = np.random.default_rng(0)
    risk, counts = rng.random(1500).round(2), rng.integers(1, 4, 1500)
    y = rng.random(1500) < risk**2
    counted = ek.confidence_interval(
        "ece", y, risk, sample_weight=counts, weight_kind="counts", random_state=0
    )
    repeated = ek.confidence_interval("ece", y.repeat(counts), risk.repeat(counts), random_state=0)
    assert bounds(counted) == approx(bounds(repeated))


def test_huge_counts_are_not_repeated():
    y, predicted, counts = [1, 1, 0, 0], [1, 0, 1, 0], np.array([4000, 1000, 1000, 4000])
    result = ek.confidence_interval(
        "accuracy", y, predicted, sample_weight=counts, weight_kind="counts"
    )
    assert bounds(result) == approx((0.792, 0.808), abs=5e-4)
    for name in ("balanced_accuracy", "mae"):
        huge = ek.confidence_interval(
            name, y, predicted, sample_weight=counts * 10**6, weight_kind="counts", random_state=0
        )
        assert half_width(huge) == approx(half_width(result) / 1000, rel=0.1)


def test_whole_weights_must_say_what_they_are():
    y, a, b = scored()
    with pytest.raises(ValueError, match=r"weight_kind='counts' if.*weight_kind='sampling' if"):
        ek.confidence_interval("roc_auc", y, a, sample_weight=1 + y)
    with pytest.raises(ValueError, match="can mean two things"):
        ek.compare("roc_auc", y, a, b, sample_weight=1 + y)
    with pytest.raises(ValueError, match="can mean two things"):
        gain_band(Ranking.read(y, a, 1 + y), np.array([0.5]))
    with pytest.raises(ValueError, match=r"needs whole numbers, but sample_weight contains 0\.5"):
        ek.confidence_interval("roc_auc", y, a, sample_weight=0.5 + y, weight_kind="counts")
    with pytest.raises(ValueError, match="weight_kind must be"):
        ek.confidence_interval("roc_auc", y, a, weight_kind="frequency")
    kept = a > -1
    assert ek.confidence_interval("gini", y, a, sample_weight=kept) == approx(
        ek.confidence_interval("gini", y[kept], a[kept])
    )


def test_an_option_with_an_entry_per_row_stays_with_its_rows():
    def saved(y, flag, amount):
        return np.sum(amount * y * flag)

    y, a, _ = scored(600)
    flag = (a > 0.5).astype(int)
    amount = 1 + 20 * y * flag * np.random.default_rng(0).random(600)
    own = ek.confidence_interval(saved, y, flag, amount=amount, random_state=0)
    ours = ek.confidence_interval("profit", y, flag, tp_value=amount)
    assert bounds(own) == approx(bounds(ours), abs=0.2 * half_width(ours))


def test_scorers_and_functions_run_in_other_processes():
    y, a, _ = scored()
    metrics = ["ks", "max_profit", sk.make_scorer(sk.roc_auc_score, response_method="predict")]
    metrics = [
        as_metric(one, **needed_options(one) if one == "max_profit" else {}) for one in metrics
    ]
    predictions = Predictions.read(y, scores=a, labels=(a > 0.5).astype(int))
    expected = intervals(metrics, predictions, Resampling(0.9, 20, 0))
    with parallel_config("multiprocessing"):
        assert intervals(metrics, predictions, Resampling(0.9, 20, 0, n_jobs=2)) == expected


def test_a_refusal_leaves_the_other_metrics_their_intervals():
    y = np.array([0, 1] * 50 + [2])
    metrics = [as_metric("f1_macro"), as_metric("accuracy")]
    refused, found = intervals(metrics, Predictions.read(y, labels=y), Resampling())
    assert isinstance(refused, TooLittleData)
    assert found == ek.confidence_interval("accuracy", y, y)


def test_groups_of_any_type():
    y, a, _ = scored()
    codes = np.arange(300) // 10
    expected = ek.confidence_interval("ks", y, a, groups=codes, **QUICK)
    for groups in ([UUID(int=int(code)) for code in codes], [divmod(code, 7) for code in codes]):
        assert ek.confidence_interval("ks", y, a, groups=groups, **QUICK) == expected


@pytest.mark.parametrize(
    ("name", "of_recalls"),
    [
        ("balanced_accuracy", lambda recall, other: (recall + other) / 2),
        ("g_mean", lambda recall, other: np.sqrt(recall * other)),
        ("youden_j", lambda recall, other: recall + other - 1),
    ],
)
def test_catching_all_of_ten_positives_leaves_the_doubt_of_their_recall(name, of_recalls):
    y, predicted = np.repeat([[1, 0, 0], [1, 1, 0]], [10, 30, 270], axis=1)
    result = ek.confidence_interval(name, y, predicted, n_resamples=4000, random_state=0)
    mid_p = 0.05 ** (1 / 10)
    assert result.low == approx(of_recalls(mid_p, 0.9), abs=0.02)


def test_an_unseen_row_is_as_large_as_a_group_of_copies():
    y, predicted = np.repeat([[1, 0, 0], [1, 1, 0]], [30, 30, 270], axis=1)
    rows = np.arange(330).repeat(5)
    options = {"n_resamples": 8000, "random_state": 0}
    alone = ek.confidence_interval("g_mean", y, predicted, **options)
    copies = ek.confidence_interval("g_mean", y[rows], predicted[rows], groups=rows, **options)
    assert alone.low - 0.012 < copies.low < alone.low


def test_a_high_auc_of_ten_positives_is_covered():
    rng, y = np.random.default_rng(0), np.arange(210) < 10
    scores = np.sqrt(2) * special.ndtri(0.97) * y + rng.normal(size=(100, 210))
    low, high = np.transpose(
        [bounds(ek.confidence_interval("roc_auc", y, s, **QUICK)) for s in scores]
    )
    assert np.mean((low <= 0.97) & (high >= 0.97)) >= 0.93
    assert np.median(low) > 0.78


def test_one_very_large_group_makes_no_cliff():
    rng, widths = np.random.default_rng(0), []
    right = rng.random(20_000) < np.repeat([0.9, 0.87], 10_000)
    for size in range(4000, 5601, 400):
        groups = np.minimum(np.arange(10_000 + size) // 5, 2000)
        y = np.arange(len(groups)) % 2
        result = ek.confidence_interval("accuracy", y, y == right[: len(y)], groups=groups)
        assert result.low < right[:10_000].mean() < result.high
        widths.append(result.high - result.low)
    assert np.abs(np.diff(np.log(widths))).max() < 0.25
    assert max(widths) < 0.08


def test_few_groups_get_the_jackknife_and_students_t():
    y, a, b = scored(6000)
    groups = np.sqrt(np.arange(6000) / 30).astype(int)
    gaps = [ek.roc_auc_score(y[groups != g], a[groups != g]) for g in range(15)]
    error = np.sqrt(14 * np.var(gaps))
    sizes = min(
        np.bincount(groups, y == c).sum() ** 2 / np.sum(np.bincount(groups, y == c) ** 2)
        for c in (0, 1)
    )
    result = ek.confidence_interval("roc_auc", y, a, groups=groups)
    assert half_width(result) == approx(stats.t.ppf(0.975, sizes - 1) * error, rel=0.04)
    test = ek.compare("roc_auc", y, a, b, groups=groups)
    assert test.pvalue == approx(2 * stats.t.sf(test.statistic, sizes - 1))
    resampled = ek.confidence_interval(
        "roc_auc", y, a, groups=groups, method="bootstrap", random_state=0
    )
    assert half_width(resampled) == approx(half_width(result), rel=0.15)


def test_undersampled_negatives_do_not_widen_a_precision():
    rng, y = np.random.default_rng(0), np.arange(5500) < 500
    predicted, weights = rng.normal(size=5500) + 2 * y > 1.2, np.where(y, 1, 50.5)
    result = ek.confidence_interval("precision", y, predicted, sample_weight=weights)
    resampled = ek.confidence_interval(
        "precision", y, predicted, sample_weight=weights, method="bootstrap", random_state=0
    )
    assert bounds(result) == approx(bounds(resampled), abs=3e-4)


@over(["precision", "npv", "recall", "specificity"])
def test_a_rate_is_covered_under_very_unequal_weights(name):
    rng, covered = np.random.default_rng(0), []
    y, predicted = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [35, 15, 70, 380], axis=1)
    truth = ek.confidence_interval(name, y, predicted).estimate
    for _ in range(1000):
        rows, weights = rng.integers(500, size=1000), rng.lognormal(0, 1.7, 1000)
        result = ek.confidence_interval(name, y[rows], predicted[rows], sample_weight=weights)
        covered.append(result.low <= truth <= result.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_heavy_row_of_another_prediction_is_no_likely_mistake():
    # As in a survey that draws the risky cases most often.
    y, predicted = np.repeat([[1, 0, 0], [1, 1, 0]], [100, 100, 2000], axis=1)
    weights = np.where(predicted, 0.5, 1)
    weights[-1] = 40
    result = ek.confidence_interval("precision", y, predicted, sample_weight=weights)
    assert bounds(result) == approx((0.43, 0.57), abs=0.01)


@pytest.mark.parametrize(("scatter", "method"), [(0.5, "delong"), (1.5, "bootstrap")])
def test_delong_needs_rows_enough_to_show_a_variance(scatter, method):
    rng, y = np.random.default_rng(0), np.arange(4000) < 1000
    scores, weights = y + rng.normal(size=4000), rng.lognormal(0, scatter, 4000)
    assert ek.confidence_interval("roc_auc", y, scores, sample_weight=weights).method == method


def test_no_error_among_heavy_rows_is_not_certainty():
    y = np.arange(600) < 500
    predicted = y & (np.arange(600) >= 50)
    result = ek.confidence_interval("accuracy", y, predicted, sample_weight=np.where(y, 1, 500.5))
    assert result.low == approx(ek.confidence_interval("specificity", y, predicted).low, abs=0.01)


def test_r2_of_claims_is_covered_without_wild_bounds():
    def draw(rng, n):
        rate = 0.1 * np.exp(0.6 * rng.normal(size=n) - 0.18)
        return (rng.random(n) < rate) * rng.lognormal(size=n), rate * np.exp(0.5)

    rng = np.random.default_rng(0)
    truth = ek.r2_score(*draw(rng, 10**6))
    low, high = np.transpose(
        [bounds(ek.confidence_interval("r2", *draw(rng, 500))) for _ in range(300)]
    )
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert low.min() > -0.4
    assert np.median(high - low) < 0.1


@pytest.mark.parametrize("metric", ["r2", "wape"])
def test_one_huge_error_leaves_a_ratio_short_of_perfect_and_within_reason(metric):
    y = np.arange(1.0, 51)
    result = ek.confidence_interval(metric, y, y + 30 * (y == 4))
    perfect = float(metric == "r2")
    near, far = sorted(abs((end - perfect) / (result.estimate - perfect)) for end in bounds(result))
    # A Poisson count of 1 has a mean between 0.025 and 5.6.
    assert 0.025 < near < 0.2
    assert 5.6 < far < 20


def test_r2_is_covered_where_the_model_predicts_a_long_tail():
    rng, variance = np.random.default_rng(0), (np.e - 1) * np.e
    means = rng.lognormal(size=(400, 100))
    low, high = np.transpose(
        [bounds(ek.confidence_interval("r2", rng.normal(mean), mean)) for mean in means]
    )
    truth = variance / (variance + 1)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_the_bootstrap_of_r2_stays_within_reason_beside_one_huge_error():
    y = np.arange(1.0, 51)
    result = ek.confidence_interval("r2", y, y + 30 * (y == 4), method="bootstrap", **QUICK)
    assert 3 < (1 - result.low) / (1 - result.estimate) < 8


def test_a_total_has_the_bounds_of_its_mean():
    y, proba = np.arange(200) >= 5, np.full(200, 0.9)
    mean, total = (ek.confidence_interval("log_loss", y, proba, normalize=n) for n in (True, False))
    assert total.low == approx(200 * mean.low, rel=1e-3)


def test_models_that_err_on_the_same_rows_are_told_apart():
    rng, y = np.random.default_rng(0), np.zeros(2000)
    errors = rng.standard_t(5, (200, 2000)) + 0.095
    assert np.mean([ek.compare("mse", y, one, one + 0.01).pvalue < 0.05 for one in errors]) > 0.83


def test_one_huge_y_leaves_r2_within_reason():
    y = np.r_[1000.0, 1:50]
    result = ek.confidence_interval("r2", y, y + np.random.default_rng(0).normal(0, 5, 50))
    assert 3 < (1 - result.low) / (1 - result.estimate) < 20


def test_r2_of_many_rows_has_the_textbook_interval():
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(2, 20_000))
    result = ek.confidence_interval("r2", 2 * signal + noise, 2 * signal)
    half = 1.96 * np.sqrt(4 * 0.8 * 0.2**2 / 20_000)
    assert result.estimate - result.low == approx(half, rel=0.04)
    assert result.high - result.estimate == approx(half, rel=0.04)


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_a_heavy_tail_does_not_pass_for_a_difference(metric):
    rng, tests = np.random.default_rng(0), []
    for _ in range(2000):
        y = rng.normal(0, 5, 200)
        models = y + rng.standard_t(3, 200), y + rng.normal(0, np.sqrt(3), 200)
        tests.append(ek.compare(metric, y, *models))
    assert 0.04 < np.mean([test.pvalue < 0.05 for test in tests]) < 0.07
    assert all((test.pvalue < 0.05) == (test.low > 0 or test.high < 0) for test in tests)


@pytest.mark.parametrize("metric", ["mse", "r2", "mean_bias", "normalized_gini"])
def test_the_order_of_two_models_with_unlike_tails_only_turns_the_result(metric):
    rng = np.random.default_rng(0)
    y = rng.normal(30, 5, 200)
    a, b = y + rng.standard_t(3, 200), y + rng.normal(0, 2, 200)
    one, other = ek.compare(metric, y, a, b), ek.compare(metric, y, b, a)
    assert (one.low, one.high, one.pvalue) == approx((-other.high, -other.low, other.pvalue))


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_unit_of_y_does_not_change_a_test(scale):
    y, a, b = np.random.default_rng(0).standard_t(3, (3, 200))
    expected = ek.compare("mse", y, a, b).pvalue
    assert ek.compare("mse", scale * y, scale * a, scale * b).pvalue == approx(expected)


def test_the_gini_of_claims_is_tested_at_about_its_level():
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(1000):
        risk = rng.normal(size=500)
        y = (rng.random(500) < 0.1 * np.exp(0.6 * risk - 0.18)) * rng.lognormal(size=500)
        models = 0.8 * risk + 0.6 * rng.normal(size=(2, 500))
        pvalues.append(ek.compare("normalized_gini", y, *models).pvalue)
    assert 0.025 < np.mean(np.less(pvalues, 0.05)) < 0.07


def test_a_few_outliers_do_not_hide_a_good_model():
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(100):
        signal = rng.normal(0, 2.5, 300)
        y = signal + rng.standard_t(4, 300)
        pvalues.append(ek.compare("rmse", y, signal, 0 * y).pvalue)
    assert max(pvalues) < 0.05


def test_the_rmse_gets_the_roots_of_the_bounds_of_the_mse():
    errors = np.random.default_rng(0).lognormal(size=300)
    mse, rmse = (ek.confidence_interval(name, 0 * errors, errors) for name in ("mse", "rmse"))
    assert bounds(rmse) == approx(np.sqrt(bounds(mse)))
    resampled = ek.confidence_interval(
        "mse", 0 * errors, errors, method="bootstrap", random_state=0
    )
    assert resampled.method == "bootstrap"
    assert bounds(resampled) == approx(bounds(mse), rel=0.2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("roc_auc_ovr", {}),
        ("roc_auc_ovr_weighted", {}),
        ("roc_auc_ovo", {}),
        ("roc_auc_ovo_weighted", {}),
        ("roc_auc_ovr", {"average": "micro"}),
        ("average_precision", {"average": "weighted"}),
        ("normalized_gini", {}),
    ],
)
def test_the_error_of_a_difference_is_that_of_leaving_rows_out(name, options):
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [70, 30, 20])
    margins = np.eye(3)[y] * [2, 1, 0] * [[[1]], [[0.3]]] + rng.normal(size=(2, 120, 3))
    a, b = special.softmax(margins, axis=2)
    if name == "normalized_gini":
        y, a, b = y + rng.random(120), a[:, 0], b[:, 0]
    metric = as_metric(name, **options)
    values = [
        np.subtract(*(metric.value(metric.read(y[kept], one[kept])) for one in (a, b)))
        for kept in ~np.eye(120, dtype=bool)
    ]
    test = ek.compare(name, y, a, b, **options)
    assert test.method == "jackknife"
    assert test.difference / test.statistic == approx(np.sqrt(119 * np.var(values)), rel=0.04)


@pytest.mark.parametrize(
    ("name", "average"),
    [
        ("accuracy", None), ("hamming_loss", None), ("f1", "macro"), ("jaccard", "samples"),
        ("roc_auc", "macro"), ("roc_auc", "micro"), ("average_precision", "samples"),
    ],
)  # fmt: skip
def test_multilabel_intervals_are_as_wide_as_the_estimates_vary(name, average):
    rng, options = np.random.default_rng(0), {"average": average} if average else {}

    def draw():
        y = (rng.random((400, 4)) < 0.3) | np.eye(4, dtype=bool)[rng.integers(4, size=400)]
        scores = 1.5 * y + rng.normal(size=y.shape)
        return y, scores if name in ("roc_auc", "average_precision") else scores > 0.75

    spread = np.std([ek.get_metric(name)(*draw(), **options) for _ in range(100)])
    y, predicted = draw()
    result = ek.confidence_interval(name, y, predicted, random_state=0, **options)
    assert half_width(result) == approx(1.96 * spread, rel=0.25)
    assert ek.compare(name, y, predicted, predicted[::-1], **QUICK, **options).pvalue < 1e-6


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
def test_coarse_resamples_of_many_rows_match_closed_forms(design):
    rng, n = np.random.default_rng(0), 60_000
    y, rows = rng.random(n) < 0.3, rng.permutation(n)
    scores = y + rng.normal(size=n)
    extra = {
        "plain": {},
        "weights": {"sample_weight": rng.lognormal(size=n)},
        "groups": {"groups": scores.argsort().argsort() // 2000 * 100 + rng.integers(100, size=n)},
    }[design]
    options = {"method": "bootstrap", "random_state": 0}
    exact = ek.confidence_interval("roc_auc", y, scores, **extra)
    coarse = ek.confidence_interval("roc_auc", y, scores, **options, **extra)
    assert bounds(coarse) == approx(bounds(exact), abs=0.15 * half_width(exact))
    extra = {key: column[rows] for key, column in extra.items()}
    shuffled = ek.confidence_interval("roc_auc", y[rows], scores[rows], **options, **extra)
    assert bounds(shuffled) == approx(bounds(coarse), rel=1e-9)


def test_points_on_a_curve_of_many_rows_keep_their_spread():
    rng, n = np.random.default_rng(0), 200_000
    errors = rng.random(n)
    median = ek.confidence_interval("medae", 0 * errors, errors, random_state=0)
    places = n // 2 + np.array([-1, 1]) * int(0.98 * np.sqrt(n))
    assert bounds(median) == approx(np.sort(errors)[places], abs=0.15 * half_width(median))

    # The top share t of these rows has the precision 1 - t / 2: 0.75 at a recall of 0.75.
    y = rng.random(n) < errors
    result = ek.confidence_interval(
        "recall_at_precision", y, errors, precision=0.75, random_state=0
    )
    influence = (y - 0.75) * (errors > 0.5) * 4 + 2 * y * ((errors > 0.5) - 0.75)
    assert half_width(result) == approx(1.96 * stats.sem(influence), rel=0.15)

    low, high = lorenz_band(Lorenz(1.0 * y, errors, None), np.array([0.5]), random_state=0)
    gain = ek.confidence_interval("gain@50%", y, errors, random_state=0)
    assert (1 - high[0], 1 - low[0]) == approx(bounds(gain), abs=0.2 * half_width(gain))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ks", {}),
        ("ks", {"alternative": "greater"}),
        ("max_profit", {"tp_value": 3, "fp_value": -1}),
    ],
)
def test_a_maximum_does_not_beat_a_constant_by_noise(name, options):
    rng, metrics = np.random.default_rng(0), [as_metric(name, **options)]

    def pvalue(shift):
        y = rng.random(200) < 0.25
        a, b = (
            Predictions.read(y, scores=one) for one in (shift * y + rng.normal(size=200), 0 * y)
        )
        return comparisons(metrics, a, b, Resampling(0.9, 100, 0))[0].pvalue

    assert np.mean([pvalue(0) < 0.1 for _ in range(60)]) <= 0.12
    assert np.mean([pvalue(1) < 0.1 for _ in range(10)]) >= 0.9


@over(["roc_auc", "ks", "balanced_accuracy"])
def test_a_flawless_model_beats_a_constant_by_a_finite_margin(name):
    y = np.arange(200) % 2
    test = ek.compare(name, y, y, 0 * y, **QUICK)
    assert 5 < test.statistic < np.inf
    assert test.low < test.difference


def test_a_flawless_mean_is_not_certainty():
    y = np.arange(100) % 2
    assert bounds(ek.confidence_interval("brier", y, y)) == approx((0, 1 - 0.025 ** (1 / 50)))
    with pytest.warns(UserWarning, match="no sampling variation") as caught:
        assert bounds(ek.confidence_interval("mae", y + 0.5, y)) == (0.5, 0.5)
    assert caught[0].filename == __file__
