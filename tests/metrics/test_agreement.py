"""Agreement with scikit-learn, SciPy and brute-force definitions."""

from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn import metrics as sk

import sk_evalkit as ek
from tests.samples import at_scale

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Ties, signed zeros, neighbouring floats and the whole range of magnitudes.
SCORES = st.one_of(
    st.sampled_from([0.0, -0.0, 5e-324, 1.0, np.nextafter(1, 2), -1.0, np.nextafter(-1, 0), 2.0]),
    st.floats(-1e300, 1e300),
    st.floats(-4, 4),
)
WEIGHTS = st.floats(0.01, 100)


@pytest.fixture(autouse=True, params=[nullcontext, at_scale])
def small_and_large_paths(request):
    with request.param():
        yield


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11)


@st.composite
def rows(draw, *elements):
    n = draw(st.integers(4, 30))
    columns = [np.array(draw(st.lists(element, min_size=n, max_size=n))) for element in elements]
    return *columns, draw(st.none() | arrays(float, n, elements=WEIGHTS))


@st.composite
def ranked(draw):
    y, score, weights = draw(rows(st.integers(0, 1), SCORES))
    y[:2] = 0, 1
    return y, score, weights


def ones_if_none(weights, y):
    return np.ones(len(y)) if weights is None else weights


@given(rows(st.integers(0, 3), st.integers(0, 3)))
def test_agreement_over_all_classes(data):
    y, p, w = data
    assume(len(set(y)) > 1 and len(set(p)) > 1)
    for name, options in [
        ("accuracy_score", {}),
        ("accuracy_score", {"normalize": False}),
        ("zero_one_loss", {}),
        ("zero_one_loss", {"normalize": False}),
        ("hamming_loss", {}),
        ("balanced_accuracy_score", {}),
        ("balanced_accuracy_score", {"adjusted": True}),
        ("cohen_kappa_score", {}),
        ("cohen_kappa_score", {"weights": "linear"}),
        ("cohen_kappa_score", {"weights": "quadratic", "labels": [3, 0, 2, 1]}),
        ("confusion_matrix", {}),
        ("confusion_matrix", {"labels": [y[0], 9], "normalize": "true"}),
        ("confusion_matrix", {"normalize": "pred"}),
        ("matthews_corrcoef", {}),
    ]:
        same(*(getattr(module, name)(y, p, sample_weight=w, **options) for module in (ek, sk)))
    recalls = sk.recall_score(y, p, labels=np.unique(y), average=None, sample_weight=w)
    same(ek.g_mean_score(y, p, sample_weight=w), np.prod(recalls) ** (1 / len(recalls)))


@given(
    rows(st.integers(0, 3), st.integers(0, 3)),
    st.sampled_from(["micro", "macro", "weighted", None]),
    st.sampled_from([None, [2, 0], [7, 1]]),
    st.sampled_from(["warn", 0, 1, np.nan]),
)
def test_averages(data, average, labels, zero_division):
    y, p, w = data
    options = {
        "average": average,
        "labels": labels,
        "zero_division": zero_division,
        "sample_weight": w,
    }
    for name in ("precision_score", "recall_score", "f1_score"):
        same(getattr(ek, name)(y, p, **options), getattr(sk, name)(y, p, **options))
    if zero_division in ("warn", 0, 1):
        same(ek.jaccard_score(y, p, **options), sk.jaccard_score(y, p, **options))
    for beta in (0, 0.5, 3):
        same(ek.fbeta_score(y, p, beta=beta, **options), sk.fbeta_score(y, p, beta=beta, **options))


@given(rows(st.integers(0, 1), st.integers(0, 1)))
def test_binary_counts_and_rates(data):
    y, p, w = data
    tn, fp, fn, tp = sk.confusion_matrix(y, p, labels=[0, 1], sample_weight=w).ravel()
    with np.errstate(all="ignore"):
        tpr, fpr = tp / (tp + fn), fp / (fp + tn)
        expected = {
            "tp": tp, "fp": fp, "fn": fn, "tn": tn, "fpr": fpr, "fnr": fn / (tp + fn),
            "specificity": tn / (tn + fp), "npv": tn / (tn + fn), "youden_j": tpr - fpr,
            "selection_rate": np.average(p, weights=w),
            "positive_likelihood_ratio": tpr / fpr if fp else np.nan,
            "negative_likelihood_ratio": (1 - tpr) / (1 - fpr) if tn else np.nan,
        }  # fmt: skip
    for name, value in expected.items():
        same(ek.get_metric(name)(y, p, sample_weight=w), value)
    prices = {"tp_value": np.arange(len(y)), "fp_value": -2, "fn_value": -0.5, "tn_value": 1}
    found = np.arange(len(y)) * y * p @ ones_if_none(w, y)
    same(ek.profit_score(y, p, sample_weight=w, **prices), found - 2 * fp - fn / 2 + tn)


@given(ranked(), st.floats(0.01, 1))
def test_ranking(data, share):
    y, score, w = data
    ranks, weights = stats.rankdata(score), ones_if_none(w, y)
    auc = sk.roc_auc_score(y, ranks, sample_weight=w)
    same(ek.roc_auc_score(y, score, sample_weight=w), auc)
    same(ek.gini_score(y, score, sample_weight=w), 2 * auc - 1)
    same(ek.normalized_gini_score(y, score, sample_weight=w), 2 * auc - 1)
    same(
        ek.average_precision_score(y, score, sample_weight=w),
        sk.average_precision_score(y, ranks, sample_weight=w),
    )
    same(
        ek.partial_auc_score(y, score, max_fpr=share, sample_weight=w),
        sk.roc_auc_score(y, ranks, max_fpr=share, sample_weight=w),
    )

    fpr, tpr, _ = sk.roc_curve(y, ranks, sample_weight=w, drop_intermediate=False)
    same(ek.ks_score(y, score, sample_weight=w), np.abs(tpr - fpr).max())
    same(ek.recall_at_fpr(y, score, fpr=share, sample_weight=w), np.interp(share + 1e-13, fpr, tpr))
    rate = np.average(y, weights=weights)
    gain = np.interp(share, rate * tpr + (1 - rate) * fpr, tpr)
    same(ek.gain_score(y, score, fraction=share, sample_weight=w), gain)
    same(ek.lift_score(y, score, fraction=share, sample_weight=w), gain / share)
    same(ek.precision_at_fraction(y, score, fraction=share, sample_weight=w), gain / share * rate)
    precision, recall, _ = sk.precision_recall_curve(y, ranks, sample_weight=w)
    same(
        ek.recall_at_precision(y, score, precision=share, sample_weight=w),
        recall[precision >= share - 1e-12].max(),
    )
    profit = weights.sum() * (3 * rate * tpr - (1 - rate) * fpr)
    same(ek.max_profit_score(y, score, tp_value=3, fp_value=-1, sample_weight=w), profit.max())


@given(ranked())
def test_ks_against_scipy(data):
    y, score, _ = data
    same(
        ek.ks_score(y, score),
        stats.ks_2samp(score[y == 1], score[y == 0], method="asymp").statistic,
    )


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans())
def test_columns_of_probabilities(seed, k, weighted):
    rng = np.random.default_rng(seed)
    y, proba = rng.permutation(np.arange(30) % k), rng.multinomial(8, np.ones(k) / k, 30) / 8
    w = rng.uniform(0.1, 3, 30) if weighted else None
    same(ek.log_loss(y, proba, sample_weight=w), sk.log_loss(y, proba, sample_weight=w))
    same(ek.log_loss(y, proba, normalize=False), sk.log_loss(y, proba, normalize=False))
    squares = np.average(((np.eye(k)[y] - proba) ** 2).sum(axis=1), weights=w)
    same(ek.brier_score_loss(y, proba, sample_weight=w), squares / 2 if k == 2 else squares)
    shares = np.tile(np.average(np.eye(k)[y], 0, w), (30, 1))
    for skill, loss in [
        (ek.d2_log_loss_score, ek.log_loss),
        (ek.d2_brier_score, ek.brier_score_loss),
    ]:
        expected = 1 - loss(y, proba, sample_weight=w) / loss(y, shares, sample_weight=w)
        same(skill(y, proba, sample_weight=w), expected)
        same(skill(np.eye(k)[y], proba, sample_weight=w), expected)
    if k == 2:
        for function in (
            ek.log_loss,
            ek.brier_score_loss,
            ek.d2_log_loss_score,
            ek.d2_brier_score,
            ek.roc_auc_score,
            ek.expected_calibration_error,
        ):
            same(function(y, proba, sample_weight=w), function(y, proba[:, 1], sample_weight=w))
        return
    untied = rng.random((30, k))
    for options in ({"k": 1}, {"k": 2, "normalize": False}):
        same(*(one.top_k_accuracy_score(y, untied, sample_weight=w, **options) for one in (ek, sk)))
    for average in ("macro", "weighted", "micro", None):
        options = {"average": average, "sample_weight": w}
        same(*(module.average_precision_score(y, proba, **options) for module in (ek, sk)))
        same(*(module.roc_auc_score(y, proba, multi_class="ovr", **options) for module in (ek, sk)))
    for average in ("macro", "weighted"):
        same(
            *(
                module.roc_auc_score(y, proba, multi_class="ovo", average=average)
                for module in (ek, sk)
            )
        )


@given(rows(st.integers(0, 1), st.integers(0, 100)), st.sampled_from([1, 5, 10, 100]))
def test_calibration_error(data, n_bins):
    y, percent, w = data
    bins, weights = np.maximum(-(-percent * n_bins // 100), 1), ones_if_none(w, y)
    gaps = [abs((weights * (y - percent / 100))[bins == one].sum()) for one in set(bins)]
    same(
        ek.expected_calibration_error(y, percent / 100, n_bins=n_bins, sample_weight=w),
        sum(gaps) / weights.sum(),
    )


@pytest.mark.parametrize("weights", [None, np.arange(1, 41) % 3 + 1])
def test_calibration_bins_of_equal_weight(weights):
    rng = np.random.default_rng(0)
    proba = np.sort(rng.uniform(0, 0.09, 40))
    proba[9:12] = proba[9]  # a tie across the first cut, most of which lies above it
    y, times = np.arange(40) % 19 == 0, ones_if_none(weights, proba)
    ends = times.cumsum()[np.diff(proba, append=1) > 0]
    cuts = [ends[abs(ends - times.sum() * share).argmin()] for share in (0.25, 0.5, 0.75)]
    gaps = np.bincount(np.searchsorted(cuts, times.cumsum()), times * (y - proba))
    options = {"n_bins": 4, "strategy": "quantile", "sample_weight": weights}
    same(ek.expected_calibration_error(y, proba, **options), abs(gaps).sum() / times.sum())


def test_each_segment_has_its_own_bins_of_equal_weight():
    rng = np.random.default_rng(0)
    by = np.arange(80) % 2
    y, proba = rng.integers(2, size=80), (rng.random(80) + by) / 2
    own = [
        ek.expected_calibration_error(y[by == one], proba[by == one], strategy="quantile")
        for one in (0, 1)
    ]
    same(ek.metric_table("ece", y, proba, by=by, strategy="quantile")["ece"], own)


def test_calibration_error_of_the_top_class():
    proba = [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.4, 0.2, 0.4]]
    same(ek.expected_calibration_error([0, 2, 2], proba, labels=[0, 1, 2]), (0.2 + 0.1) / 3)


@given(
    rows(*[st.floats(0.01, 1e4)] * 4), st.sampled_from(["raw_values", "uniform_average", [1, 3]])
)
def test_regression(data, multioutput):
    y, p, w = np.column_stack(data[:2]), np.column_stack(data[2:4]), data[4]
    assume(y.std(axis=0).min() > 1e-3)
    options = {"sample_weight": w, "multioutput": multioutput}
    for name in [
        "mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score",
        "mean_squared_log_error", "root_mean_squared_log_error", "mean_absolute_percentage_error",
        "explained_variance_score", "mean_pinball_loss",
    ]:  # fmt: skip
        same(*(getattr(module, name)(y, p, **options) for module in (ek, sk)))
    same(
        *(
            module.r2_score(y, p, sample_weight=w, multioutput="variance_weighted")
            for module in (ek, sk)
        )
    )
    same(*(module.median_absolute_error(y, p, multioutput=multioutput) for module in (ek, sk)))

    y, p, n, weights = y[:, 0], p[:, 0], len(y), ones_if_none(w, y)
    adjusted = 1 - (1 - sk.r2_score(y, p, sample_weight=w)) * (n - 1) / (n - 3)
    same(ek.adjusted_r2_score(y, p, n_features=2, sample_weight=w), adjusted)
    same(ek.mean_bias(y, p, sample_weight=w), np.average(p - y, weights=w))
    same(ek.get_metric("wape")(y, p, sample_weight=w), weights @ abs(p - y) / (weights @ y))
    same(
        ek.get_metric("smape")(y, p, sample_weight=w),
        np.average(2 * abs(p - y) / (p + y), weights=w),
    )


@given(rows(st.integers(0, 6), st.integers(0, 6)))
def test_gini_of_amounts(data):
    y, p, w = data
    assume(len(set(y)) > 1)
    pairs = np.outer(*[ones_if_none(w, y)] * 2)
    gaps = y[:, None] - y
    spread = (pairs * abs(gaps)).sum()
    same(
        ek.gini_coefficient(y, sample_weight=w),
        spread / pairs.sum() / (2 * np.average(y, weights=w)),
    )
    expected = (pairs * gaps * np.sign(p[:, None] - p)).sum() / spread
    same(ek.normalized_gini_score(y, p, sample_weight=w), expected)
    same(ek.normalized_gini_score(y + 1e9, p, sample_weight=w), expected)


def test_stability_index():
    rng = np.random.default_rng(0)
    old, new = rng.normal(size=1000), rng.normal(0.4, 1, 700)
    edges = (np.sort(old)[99:-1:100] + np.sort(old)[100::100]) / 2
    e, a = (np.histogram(x, [-9, *edges, 9])[0] / len(x) for x in (old, new))
    same(ek.population_stability_index(old, new), (a - e) @ np.log(a / e))
    same(ek.population_stability_index(old, new, edges=edges[::-1]), (a - e) @ np.log(a / e))
    assert ek.population_stability_index(old, old[::-1]) == 0
    times = rng.integers(3, size=1000)
    same(
        ek.population_stability_index(old, new, expected_weight=times),
        ek.population_stability_index(old.repeat(times), new),
    )


def test_stability_index_sees_a_shift_between_tied_values():
    psi = ek.population_stability_index([0] * 5 + [1] * 95, [0] * 50 + [1] * 50)
    same(psi, 0.45 * np.log(10) + 0.45 * np.log(0.95 / 0.5))
    same(
        ek.population_stability_index([1, 2], [2, 2], n_bins=2),
        0.4999 * np.log(5000) + 0.5 * np.log(2),
    )


def test_a_precision_that_is_met_exactly_counts():
    y = [1, 0, 1, 1, 1, 0, 0, 1]
    assert ek.recall_at_precision(y, -np.arange(8), precision=0.8) == pytest.approx(0.8)
