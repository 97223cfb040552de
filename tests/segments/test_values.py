"""Every cell equals the metric's function on that segment's rows."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LinearRegression

import sk_evalkit as ek
from sk_evalkit._predictions import Predictions
from sk_evalkit.metrics._by_segment import Split
from sk_evalkit.scoring.resolve import as_metric
from tests.samples import SUPERVISED, needed_options, over, sample_for


def values_by_segment(metrics, predictions, codes):
    split = Split(predictions, codes)
    return split.fill(split.values(metrics))


def by_segment(metric, y_true, y_pred, codes, weights=None, **options):
    metric = as_metric(metric, **options)
    return values_by_segment([metric], metric.predictions(y_true, y_pred, weights), codes)[0]


def awkward_segments(y_true):
    """One large segment, many small ones, one of a single row, and one for either extreme of y."""
    rng = np.random.default_rng(1)
    codes = np.where(rng.random(len(y_true)) < 0.5, 0, rng.integers(4, 24, len(y_true)))
    for code, value in enumerate([y_true.min(), y_true.max()], start=1):
        codes[np.flatnonzero(y_true == value)[:4]] = code
    codes[np.flatnonzero(codes == 0)[0]] = 3
    return np.unique(codes, return_inverse=True)[1]


def on_own_rows(sample, rows, weights):
    """The function's value, or NaN where the rows have one class and the metric needs more."""
    metric, y_true = sample.metric, sample.first[rows]
    options = {"sample_weight": None if weights is None else weights[rows]}
    is_one_class = y_true.ndim == 1 and len(np.unique(y_true)) == 1
    if not len(y_true) or (metric.needs == "variety" and is_one_class):
        return np.nan
    if sample.second.ndim > y_true.ndim:
        options["labels"] = np.unique(sample.first)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UndefinedMetricWarning)
        value = sample(y_true, sample.second[rows], **options)
    is_rate = metric.option("average") == "binary" and "zero_division" in metric.defaults
    return np.nan if caught and is_rate and "never predicted" not in str(caught[0]) else value


@over(SUPERVISED)
@pytest.mark.parametrize("weighted", [False, True])
def test_every_cell_is_the_metric_on_its_rows(name, weighted):
    sample = sample_for(name, n=300)
    codes = awkward_segments(sample.first)
    weights, counts = None, True
    if weighted:
        weights = np.random.default_rng(2).integers(4, size=300) * 10.0 ** (codes % 5 * 4 - 8)
        weights[codes == 5] = 0
        counts = weights > 0
    expected = [on_own_rows(sample, (codes == code) & counts, weights) for code in np.unique(codes)]
    found = by_segment(name, sample.first, sample.second, codes, weights, **needed_options(name))
    assert np.isfinite(found).sum() > 3
    assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("n_segments", [1, 7, 3000])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda scores: scores,
        lambda scores: 0.5 + (1e3 * scores).round() * 2.0**-53,
        lambda scores: np.exp(200 * scores),
        lambda scores: np.where(scores > 0, 1e308, -1e308),
        lambda scores: scores.round() * 0.0,
    ],
    ids=["distinct", "last_bits", "wide", "extreme", "signed_zeros"],
)
def test_scores_that_the_sort_key_cannot_tell_apart(spoil, n_segments):
    rng = np.random.default_rng(0)
    y, codes = rng.integers(2, size=40_000), rng.permutation(40_000) % n_segments
    scores = spoil((rng.normal(size=len(y)) + y).clip(-3, 3))
    found = by_segment("roc_auc", y, scores, codes)
    for code in range(0, n_segments, 1 + n_segments // 40):
        rows = codes == code
        assert found[code] == pytest.approx(ek.roc_auc_score(y[rows], scores[rows]), rel=1e-12)


@pytest.mark.parametrize("metric", [ek.r2_score, ek.normalized_gini_score])
def test_a_narrow_segment_far_from_the_others_keeps_its_digits(metric):
    rng = np.random.default_rng(0)
    codes = np.arange(90) % 3
    y = rng.normal(size=90) + np.array([0, 1e5, 1e12])[codes]
    predicted = y + rng.normal(size=90)
    expected = [metric(y[codes == code], predicted[codes == code]) for code in range(3)]
    assert_allclose(by_segment(metric, y, predicted, codes), expected, rtol=1e-9)


def test_adjusted_r2_counts_the_rows_of_the_segment():
    y, codes = np.arange(20.0), np.repeat([0, 1, 2], [3, 7, 10])
    found = by_segment("adjusted_r2", y, y + y % 2, codes, n_features=2)
    own = [ek.adjusted_r2_score(one, one + one % 2, n_features=2) for one in (y[3:10], y[10:])]
    assert_allclose(found, [np.nan, *own])


@pytest.mark.parametrize("metric", [ek.r2_score, ek.mean_absolute_error, ek.median_absolute_error])
def test_several_outputs(metric):
    rng = np.random.default_rng(0)
    (y, predicted), codes = rng.normal(size=(2, 60, 3)), np.arange(60) % 4
    expected = [metric(y[codes == code], predicted[codes == code]) for code in range(4)]
    assert_allclose(by_segment(metric, y, predicted, codes), expected)


def test_many_classes_in_many_segments():
    rng = np.random.default_rng(0)
    y, codes = rng.integers(60, size=3000), np.arange(3000) % 100
    predicted = np.where(rng.random(3000) < 0.5, y, rng.integers(60, size=3000))
    expected = [ek.f1_score(y[at::100], predicted[at::100], average="macro") for at in range(100)]
    assert_allclose(by_segment("f1_macro", y, predicted, codes), expected)


@pytest.mark.parametrize("metric", [ek.profit_score, ek.max_profit_score])
def test_amounts_stay_with_their_rows(metric):
    rng = np.random.default_rng(0)
    y, chosen, weights = rng.integers(2, size=(3, 200))
    amounts, codes = rng.exponential(5, 200), rng.integers(6, size=200)
    expected = [
        metric(y[at], chosen[at], tp_value=amounts[at], fp_value=-1, sample_weight=weights[at])
        for at in np.arange(6)[:, None] == codes
    ]
    found = by_segment(metric, y, chosen, codes, weights, tp_value=amounts, fp_value=-1)
    assert_allclose(found, expected)


def test_a_function_may_refuse_a_thin_segment_but_not_all_rows():
    y, proba, codes = [0, 1, 1, 1], [0.2, 0.6, 0.7, 0.9], np.array([0, 0, 1, 1])
    scorer = sk.make_scorer(sk.log_loss, greater_is_better=False, response_method="predict_proba")
    assert_allclose(by_segment(scorer, y, proba, codes), [ek.log_loss(y[:2], proba[:2]), np.nan])
    with pytest.raises(ValueError, match="continuous"):
        by_segment(sk.accuracy_score, y, proba, codes)


def test_a_segment_of_one_text_class_knows_the_other():
    rows = Predictions.read(["a", "b", "a", "a"], probabilities=[0.2, 0.6, 0.5, 0.25])
    (found,) = values_by_segment([as_metric("brier")], rows, np.array([0, 0, 1, 1]))
    assert_allclose(found, [(0.2**2 + 0.4**2) / 2, (0.5**2 + 0.25**2) / 2])


def test_a_prediction_of_zero_spoils_the_deviance_of_its_own_segment_and_the_models_score():
    X = np.column_stack([[0, 0, 1, 1, 2], [1.0, 2, 3, 5, -1]])
    y, model = np.array([1.0, 3, 2, 4, 1]), LinearRegression().fit(X, X[:, 1])
    metrics = [as_metric("mae"), as_metric("mean_poisson_deviance").as_judge()]
    split = Split(Predictions.read(y, values=X[:, 1]), X[:, 0].astype(int))
    expected = [ek.mean_poisson_deviance(y[rows], X[rows, 1]) for rows in ([0, 1], [2, 3])]
    assert_allclose(split.values(metrics), [[0.5, 1, 2], [*expected, np.nan]])
    with pytest.warns(UndefinedMetricWarning, match="not above 0"):
        assert ek.get_scorer("neg_mean_poisson_deviance", by=0)(model, X, y) == -np.inf


def test_a_report_writes_float32_keys_as_they_were_given():
    y, by = np.arange(40.0), np.float32([0.1, 0.2] * 20)
    assert "\n0.1 " in str(ek.evaluate_predictions(y, y_pred=y + y % 3, by=by, task="regression"))
