"""The shapes of the curves, their marks and their bands."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.metrics import f1_score, make_scorer, precision_recall_curve, roc_curve

import sk_evalkit as ek
from sk_evalkit.displays._curve import Curve, mean_of
from tests.displays.charts import (
    AMOUNTS,
    CLASSIFIER,
    CURVES,
    FOLDS,
    REGRESSOR,
    SCORES,
    THREE,
    TIED,
    WEIGHTS,
    X,
    Y,
    draw,
    folds_of,
    legend_of,
    lines_of,
)  # fmt: skip

BAD = {"pos_label": "bad"}


@pytest.mark.parametrize("scores", [SCORES, TIED, -SCORES, -TIED, 0 * TIED])
@pytest.mark.parametrize("weights", [None, WEIGHTS / 7])
def test_the_gain_chart_has_the_corners_of_the_gain_curve(scores, weights):
    display = draw(ek.GainDisplay, scores=scores, sample_weight=weights)
    fractions, gain, _ = ek.gain_curve(Y, scores, sample_weight=weights, **BAD)
    assert set(zip(display.fractions, display.gain, strict=True)) <= set(
        zip(fractions, gain, strict=True)
    )
    assert_allclose(np.interp(fractions, display.fractions, display.gain), gain)


def test_the_stored_curves_are_those_of_the_functions():
    lift, ks, roc = (
        draw(kind, scores=TIED) for kind in (ek.LiftDisplay, ek.KSDisplay, ek.RocDisplay)
    )
    assert_array_equal([lift.fractions, lift.lift], ek.lift_curve(Y, TIED, **BAD)[:2])
    assert_array_equal([ks.fractions, ks.tpr, ks.fpr, ks.thresholds], ek.ks_curve(Y, TIED, **BAD))
    assert_allclose([roc.fpr, roc.tpr], roc_curve(Y, TIED, drop_intermediate=False, **BAD)[:2])
    assert_allclose(lift.bin_lift, ek.gains_table(Y, TIED, 5, **BAD)["bin_lift"])
    assert_allclose([bar.get_height() for bar in lift.ax_.patches], lift.bin_lift)


@pytest.mark.parametrize("scores", [SCORES, TIED, -TIED])
def test_the_area_under_the_drawn_steps_is_the_average_precision(scores):
    options = {"sample_weight": WEIGHTS + 0.5, **BAD}
    display = draw(ek.PrecisionRecallDisplay, scores=scores, **options)
    precision, recall, thresholds = precision_recall_curve(Y, scores, **options)
    assert_allclose([display.precision, display.recall], [precision[-2::-1], recall[-2::-1]])
    assert_array_equal(display.thresholds, thresholds[::-1])
    x, y = display.line_.get_path().vertices.T
    assert (x.min(), x.max()) == (0, 1)
    assert np.trapezoid(y, x) == pytest.approx(ek.average_precision_score(Y, scores, **options))


def test_a_tie_group_is_one_straight_step_with_the_lift_that_follows():
    y, scores = [1, 1, 0, 0, 1, 0, 0, 0, 0, 0], [2] * 2 + [1] * 8
    gain = ek.GainDisplay.from_predictions(y, scores)
    assert_allclose(gain.line_.get_xydata(), [[0, 0], [0.2, 2 / 3], [1, 1]])
    lift = ek.LiftDisplay.from_predictions(y, scores)
    for fraction in (0.01, 0.1, 0.2, 0.27, 0.5, 0.93):
        drawn = np.interp(fraction, *lift.line_.get_data())
        assert drawn == pytest.approx(ek.lift_score(y, scores, fraction=fraction), rel=1e-4)


@pytest.mark.parametrize("kind", CURVES)
def test_equal_scores_still_give_a_visible_line(kind):
    for line in lines_of(draw(kind, scores=np.full(len(Y), 0.3))):
        assert np.ptp(line.get_xdata()) > 0


@pytest.mark.parametrize("x_axis", ["score", "fraction"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_marked_gap_is_the_ks(x_axis, sign):
    display = draw(ek.KSDisplay, scores=sign * TIED, x_axis=x_axis)
    (bar,) = (line for line in display.ax_.lines if line.get_marker() == "o")
    assert np.ptp(bar.get_ydata()) == pytest.approx(ek.ks_score(Y, TIED, **BAD))
    assert bar.get_xdata()[0] == (
        display.ks_threshold if x_axis == "score" else display.ks_fraction
    )


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_gap_is_on_the_side_of_the_alternative(alternative):
    y, scores = [1, 0, 0, 0, 0, 1, 1, 1, 0, 1], np.arange(10, 0, -1)
    display = ek.KSDisplay.from_predictions(y, scores, alternative=alternative)
    (bar,) = (line for line in display.ax_.lines if line.get_marker() == "o")
    ks, threshold = (0.2, 10) if alternative == "greater" else (0.6, 6)
    assert (display.ks, np.ptp(bar.get_ydata())) == pytest.approx((ks, ks))
    assert display.ks_threshold == threshold


def test_between_two_scores_a_metric_has_its_value_at_the_higher():
    display = draw(ek.ThresholdDisplay, scores=TIED, metrics=["fbeta"], beta=2)
    x, y = display.line_.get_path().vertices.T
    for threshold in (0.05, 0.32, 0.68):
        labels = np.where(threshold <= TIED, "bad", "good")
        assert np.interp(threshold, x, y) == pytest.approx(ek.fbeta_score(Y, labels, beta=2, **BAD))


def test_threshold_refuses_what_it_cannot_draw():
    with pytest.raises(ValueError, match="not a number computed from predicted labels"):
        draw(ek.ThresholdDisplay, metrics="roc_auc")
    with pytest.raises(ValueError, match="pass pos_label"):
        draw(ek.ThresholdDisplay, pos_label=None)
    with pytest.raises(ValueError, match="metrics must be"):
        draw(ek.ThresholdDisplay, metrics=[])


@pytest.mark.parametrize(
    "f1",
    [
        partial(ek.f1_score, pos_label=0),
        ek.get_scorer("f1", pos_label=0),
        make_scorer(f1_score, pos_label=0),
        make_scorer(partial(f1_score, pos_label=0)),
    ],
)
def test_a_metric_names_the_positive_class(f1):
    y, scores = [0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]
    display = ek.ThresholdDisplay.from_predictions(y, scores, metrics=[f1, "recall"], threshold=f1)
    own, recall = display.values.values()
    assert (own.max(), recall[2], display.marked_threshold, display.pos_label) == (1, 1, 0.8, 0)
    with pytest.raises(ValueError, match="pos_label=0, which contradicts pos_label=1"):
        ek.ThresholdDisplay.from_predictions(y, scores, metrics=f1, pos_label=1)


def test_a_metric_picks_the_column_of_its_class():
    recall, three = (
        partial(ek.recall_score, pos_label="bad"),
        partial(ek.recall_score, pos_label="c"),
    )
    display = ek.ThresholdDisplay.from_estimator(CLASSIFIER, X, Y, metrics=recall)
    assert_allclose(display.values["Recall"], ek.gain_curve(Y, SCORES, **BAD).gain)
    display = ek.ThresholdDisplay.from_predictions(THREE, X, metrics=three)
    assert_allclose(display.values["Recall"], ek.gain_curve(THREE == "c", X[:, 2]).gain)


def test_own_metrics_keep_their_names_and_their_amounts_in_each_fold():
    def saved(y_true, y_pred, amount):
        return amount[(y_true == "bad") & (y_pred == "bad")].sum() - 9 * np.sum(y_pred == "bad")

    scorer = make_scorer(saved, amount=AMOUNTS)
    display = ek.ThresholdDisplay.from_cv_results(
        FOLDS, X, Y, metrics={"$ saved $": scorer}, threshold=scorer, **BAD
    )
    profit = ek.ProfitDisplay.from_cv_results(FOLDS, X, Y, tp_value=AMOUNTS - 9, fp_value=-9, **BAD)
    for values, expected in zip(display.values, profit.profit, strict=True):
        assert_allclose(values["$ saved $"], expected)
    assert display.marked_threshold == profit.best_threshold
    assert r"\$ saved \$" in legend_of(display)[0]


def test_nameless_functions_each_get_their_curve():
    metrics = [lambda y, p: np.mean(y == p), lambda y, p: np.mean(y != p)]
    right, wrong = draw(ek.ThresholdDisplay, scores=TIED, metrics=metrics).values.values()
    assert_allclose(right + wrong, 1)


def test_amounts_per_row_follow_their_rows_into_the_folds():
    display = ek.ProfitDisplay.from_cv_results(FOLDS, X, Y, tp_value=AMOUNTS, fp_value=-9, **BAD)
    model, rows = FOLDS["estimator"][1], FOLDS["indices"]["test"][1]
    scores, prices = model.predict_proba(X[rows])[:, 0], {"tp_value": AMOUNTS[rows], "fp_value": -9}
    assert display.max_profit[1] == ek.max_profit_score(Y[rows], scores, **prices, **BAD)
    with pytest.raises(ValueError, match="tp_value has 10 rows"):
        ek.ProfitDisplay.from_cv_results(FOLDS, X, Y, tp_value=AMOUNTS[:10], **BAD)


@pytest.mark.parametrize("x_axis", ["score", "fraction"])
def test_where_no_cut_makes_money_nobody_is_selected(x_axis):
    display = draw(ek.ProfitDisplay, tp_value=-1, x_axis=x_axis)
    assert (display.max_profit, display.best_fraction, display.best_threshold) == (0, 0, np.inf)
    assert "Select nobody" in legend_of(display)
    assert np.isfinite(display.ax_.get_xlim()).all()


def test_the_bars_of_folds_are_their_mean():
    display = ek.LiftDisplay.from_cv_results(FOLDS, X, Y, n_bins=4, **BAD)
    tables = [
        ek.gains_table(Y[rows], model.predict_proba(X[rows])[:, 0], 4, **BAD)["bin_lift"]
        for model, rows in zip(FOLDS["estimator"], FOLDS["indices"]["test"], strict=True)
    ]
    assert_allclose([bar.get_height() for bar in display.ax_.patches], np.mean(tables, axis=0))


def test_the_best_threshold_by_a_loss_is_its_lowest():
    display = draw(ek.ThresholdDisplay, metrics="accuracy", threshold="zero_one_loss")
    assert display.marked_threshold == ek.best_threshold("accuracy", Y, SCORES, **BAD).threshold


def test_a_mark_lies_at_its_rates():
    selected, is_bad = SCORES >= 0.35, Y == "bad"
    recall, fpr, precision = (
        selected[is_bad].mean(),
        selected[~is_bad].mean(),
        is_bad[selected].mean(),
    )
    expected = {
        ek.RocDisplay: (fpr, recall),
        ek.PrecisionRecallDisplay: (recall, precision),
        ek.GainDisplay: (0.2, ek.gain_score(Y, SCORES, fraction=0.2, **BAD)),
        ek.LiftDisplay: (0.1, ek.lift_score(Y, SCORES, fraction=0.1, **BAD)),
    }
    for kind, place in expected.items():
        (mark,) = (line for line in draw(kind).ax_.lines if line.get_marker() == "o")
        assert_allclose(mark.get_xydata(), [place])


def test_the_perfect_lorenz_curve_orders_the_amounts_themselves():
    perfect = ek.LorenzDisplay.from_predictions([3, 1, 0, 4], [1, 2, 3, 4]).perfect_level_
    assert_allclose(np.interp([0.25, 0.5, 0.75], *perfect.get_data()), [0, 1 / 8, 4 / 8])


def test_lorenz_curves():
    values = ek.LorenzDisplay.from_values([3, 1, 0, 4])
    assert_allclose(values.line_.get_ydata(), [0, 0, 1 / 8, 4 / 8, 1])
    assert "Equality" in legend_of(values)
    results = folds_of(REGRESSOR, AMOUNTS)
    folds = ek.LorenzDisplay.from_cv_results(results, X, AMOUNTS)
    model, rows = results["estimator"][2], results["indices"]["test"][2]
    assert folds.gini[2] == ek.normalized_gini_score(AMOUNTS[rows], model.predict(X[rows]))
    with pytest.raises(ValueError, match="constant"):
        ek.LorenzDisplay.from_predictions([2, 2, 2], [1, 2, 3])


BANDED = [ek.GainDisplay, ek.LiftDisplay, ek.RocDisplay, ek.LorenzDisplay]


@pytest.mark.parametrize("kind", [*BANDED, ek.PrecisionRecallDisplay])
def test_a_band_of_counts_is_that_of_the_repeated_rows(kind):
    y, options = (AMOUNTS, {}) if kind is ek.LorenzDisplay else (Y, BAD)
    counts, options = (
        5 * WEIGHTS,
        {"confidence": 0.9, "n_resamples": 300, "random_state": 0, **options},
    )

    def width(*data, **weights):
        band = kind.from_predictions(*data, **options, **weights).band
        return np.median(band.high - band.low)

    counted = width(y, SCORES, sample_weight=counts, weight_kind="counts")
    assert counted == pytest.approx(width(y.repeat(counts), SCORES.repeat(counts)), rel=0.15)
    assert width(y, SCORES, sample_weight=counts, weight_kind="sampling") > 2 * counted
    with pytest.raises(ValueError, match="weight_kind"):
        width(y, SCORES, sample_weight=counts)


def test_the_band_of_the_precision_surrounds_its_curve():
    display = draw(ek.PrecisionRecallDisplay, confidence=0.95, n_resamples=200, random_state=0)
    x, low, high, _ = display.band
    height = display.precision[display.recall.searchsorted(x)]
    assert np.all((low <= height) & (height <= high))
    assert 0.1 < np.median(high - low) < 0.35


@pytest.mark.parametrize("kind", BANDED)
def test_a_band_surrounds_its_curve_and_widens_with_the_confidence(kind):
    y, options = (AMOUNTS, {}) if kind is ek.LorenzDisplay else (Y, BAD)
    wide, narrow = (
        kind.from_predictions(y, TIED, confidence=level, n_resamples=200, random_state=0, **options)
        for level in (0.95, 0.5)
    )
    height = np.interp(wide.band.x, *wide.line_.get_data())
    assert np.all((wide.band.low <= height + 1e-4) & (height <= wide.band.high + 1e-4))
    assert np.all((wide.band.low <= narrow.band.low) & (narrow.band.high <= wide.band.high))
    assert np.mean(wide.band.high - wide.band.low) > 2 * np.mean(narrow.band.high - narrow.band.low)
    assert "95% pointwise band" in legend_of(wide)


@pytest.mark.parametrize("kind", CURVES)
def test_thinning_makes_no_visible_change(kind, monkeypatch):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=40_000)
    y = np.where(scores + rng.normal(size=len(scores)) > 1, "bad", "good")
    thinned = draw(kind, y, scores)
    assert max(len(line.get_xdata()) for line in lines_of(thinned)) <= 10_000
    monkeypatch.setattr("sk_evalkit.displays._curve.COLUMNS", len(y))
    whole = draw(kind, y, scores)
    assert len(lines_of(whole)[0].get_xdata()) > 10_000
    assert legend_of(thinned) == legend_of(whole)
    for few, many in zip(lines_of(thinned), lines_of(whole), strict=True):
        drawn = few.get_transform().transform_path(few.get_path()).interpolated(40).vertices
        points = many.get_transform().transform(many.get_xydata())
        assert KDTree(drawn).query(points)[0].max() < 0.5  # pixels


def test_thinning_keeps_a_spike():
    y = np.zeros(100_000)
    y[[31_416, 31_420]] = 5, -7
    thinned = Curve(np.arange(len(y), dtype=float), y).thinned()
    assert (thinned.y.min(), thinned.y.max()) == (-7, 5)


def test_a_mean_of_roc_curves_runs_from_corner_to_corner():
    steep = Curve(np.array([0.0, 0, 1]), np.array([0.0, 1, 1]))
    mean = mean_of([steep, Curve(np.array([0.0, 1]), np.array([0.0, 1]))])
    assert (mean.y[0], mean.y[1], mean.y[-1]) == (0, 0.5, 1)
