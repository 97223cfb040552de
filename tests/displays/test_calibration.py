import pickle
from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.svm import LinearSVC

import sk_evalkit as ek
from tests.calibrating.samples import events
from tests.displays.charts import (
    AMOUNTS,
    CLASSIFIER,
    FOLDS,
    REGRESSOR,
    SCORES,
    THREE,
    TIED,
    WEIGHTS,
    X,
    Y,
    covered_by_legend,
    folds_of,
    legend_of,
    text_of,
)

Display = ek.CalibrationDisplay
BAD = Y == "bad"
RARE = events(np.random.default_rng(0), 5000, -6, 1.3)


def ticks(display):
    display.figure_.canvas.draw()
    return [text for label in display.ax_.get_xticklabels() if (text := label.get_text())]


@pytest.mark.parametrize(
    ("y", "p", "options"),
    [
        (BAD, SCORES, {}),
        (BAD, TIED, {"sample_weight": WEIGHTS, "weight_kind": "counts", "n_bins": 4}),
        (AMOUNTS, np.exp(3 + X[:, 0] / 2), {"groups": np.arange(240) // 3, "confidence": 0.8}),
    ],
)
def test_the_chart_shows_the_table(y, p, options):
    display, result = Display.from_predictions(y, p, **options), ek.calibration(y, p, **options)
    assert_allclose(display.line_.get_xydata(), result.table[["expected", "observed"]])
    (bars,) = display.ax_.collections
    assert_allclose(np.array(bars.get_segments())[..., 1], result.table[["low", "high"]])
    assert legend_of(display) == [
        f"O/E {result.observed_to_expected:.2f}, slope {result.slope:.2f}",
        f"{options.get('confidence', 0.95):.0%} interval",
        "Calibrated",
    ]
    assert_allclose(display.chance_level_.get_xydata().T, [display.ax_.get_ylim()] * 2)
    assert covered_by_legend(display.ax_) == 0


def test_without_intervals_the_kind_of_weights_is_not_needed():
    with pytest.raises(ValueError, match="weight_kind"):
        Display.from_predictions(BAD, SCORES, sample_weight=WEIGHTS)
    display = Display.from_predictions(BAD, SCORES, sample_weight=WEIGHTS, confidence=None)
    assert not display.ax_.collections


def test_the_isotonic_curve():
    weights = np.random.default_rng(0).random(240)
    display = Display.from_predictions(BAD, TIED, kind="isotonic", sample_weight=weights)
    fitted = IsotonicRegression().fit(TIED, BAD, weights).predict(TIED)
    assert_allclose(np.interp(TIED, *display.line_.get_data()), fitted, atol=1e-12)
    assert (np.diff([display.low, display.observed, display.high], axis=0) >= 0).all()
    assert "95% pointwise band" in legend_of(display)
    x = np.linspace(1, 2, 50_000) ** 8
    many = Display.from_predictions(2 * x, x, kind="isotonic")
    assert len(many.expected) <= 2000
    assert_allclose(many.observed, 2 * many.expected)
    assert many.expected[[0, -1]].tolist() == [1, 256]


def test_estimators():
    display = Display.from_estimator(CLASSIFIER, X, Y, pos_label="bad")
    assert_allclose(display.observed, Display.from_predictions(BAD, SCORES).observed)
    assert legend_of(display)[0].startswith("LogisticRegression (O/E")
    assert display.ax_.get_xlabel() == "Predicted probability of “bad”"
    amounts = Display.from_estimator(REGRESSOR, X, AMOUNTS)
    assert amounts.expected.mean() == pytest.approx(REGRESSOR.predict(X).mean())
    assert "%" not in "".join(ticks(amounts))
    with pytest.raises((ValueError, AttributeError), match="predict_proba"):
        Display.from_estimator(LinearSVC().fit(X, Y), X, Y, pos_label="bad")


def test_folds_are_pooled_and_repeats_count_once():
    display = Display.from_cv_results(FOLDS, X, Y, pos_label="bad")
    pooled = cross_val_predict(CLASSIFIER, X, Y, cv=3, method="predict_proba")[:, 0]
    table = ek.calibration(BAD, pooled).table
    assert_allclose(display.mean_lines_[0].get_ydata(), table["observed"])
    model, rows = FOLDS["estimator"][1], FOLDS["indices"]["test"][1]
    fold = Display.from_estimator(model, X[rows], Y[rows], pos_label="bad")
    assert len(display.line_) == 3
    assert_allclose(display.line_[1].get_xydata(), fold.line_.get_xydata())

    overlapping = folds_of(
        LogisticRegression(), THREE, ShuffleSplit(3, test_size=0.5, random_state=0)
    )
    model, rows = overlapping["estimator"][2], overlapping["indices"]["test"][2]
    assert_allclose(
        Display.from_cv_results(overlapping, X, THREE).line_[-1].get_xydata(),
        Display.from_estimator(model, X[rows], THREE[rows], pos_label="c").line_.get_xydata(),
    )

    splits = list(KFold(3).split(X))
    once, repeated = (
        Display.from_cv_results(folds_of(REGRESSOR, AMOUNTS, cv), X, AMOUNTS, by=X[:, 1] > 0)
        for cv in (splits, 4 * splits)
    )
    assert_allclose([repeated.low, repeated.high], [once.low, once.high], rtol=1e-3)


def test_each_class_against_the_rest():
    columns = LogisticRegression().fit(X, THREE).predict_proba(X)
    every = Display.from_predictions(THREE, columns)
    assert every.pos_label == ["a", "b", "c"]
    assert_allclose(every.high[2], Display.from_predictions(THREE == "c", columns[:, 2]).high)
    assert_allclose(every.high[1], Display.from_predictions(THREE, columns, pos_label="b").high)
    with pytest.raises(ValueError, match="too many curves"):
        Display.from_predictions(np.arange(200), np.eye(200))


@pytest.mark.parametrize("kind", ["bins", "isotonic"])
def test_rare_events_get_log_axes(kind):
    def scales(*data, **options):
        ax = Display.from_predictions(*data, kind=kind, **options).ax_
        return {ax.get_xscale(), ax.get_yscale()}

    assert scales(RARE.y, RARE.mean) == scales(BAD, SCORES, scale="log") == {"log"}
    assert scales(RARE.y, RARE.mean, scale="linear") == scales(BAD, SCORES) == {"linear"}
    assert scales(0 * RARE.y, RARE.mean) == {"log"}


def test_log_axes_still_show_bins_at_zero():
    display = Display.from_predictions(RARE.y, np.where(RARE.mean < 0.008, 0, RARE.mean))
    assert "None expected" in legend_of(display)
    assert np.isnan(display.line_.get_xdata()[0])
    extreme = Display.from_predictions(RARE.y, RARE.mean**3)
    assert extreme.ax_.get_xlim()[0] < extreme.expected.min()
    display = Display.from_predictions(RARE.y, RARE.mean)
    assert "None observed" in legend_of(display)
    marks = [line for line in display.ax_.lines if line.get_marker() == "v"]
    assert_allclose(marks[0].get_xdata(), display.expected[display.observed == 0])


def test_overlays_share_the_axes():
    first = Display.from_predictions(BAD, SCORES / 4, name="Low")
    second = Display.from_predictions(BAD, SCORES**0.1, name="High", ax=first.ax_)
    third = Display.from_predictions(RARE.y, RARE.mean, ax=first.ax_)
    assert first.chance_level_ is second.chance_level_
    assert third.ax_.get_yscale() == "linear"
    assert third.ax_.get_xlim()[1] > second.expected.max()
    assert legend_of(third).count("95% interval") == 1


def test_actual_against_expected():
    region = pd.Series(np.where(X[:, 1] > 0, "$north$", None), name="Region")
    first = Display.from_predictions(BAD, SCORES, by=region, name="A")
    second = Display.from_predictions(BAD, SCORES / 2, by=region, name="B", ax=first.ax_)
    table = ek.calibration(BAD, SCORES, by=region).table
    assert_allclose(second.line_.get_ydata(), np.insert(table["expected"] / 2, 1, np.nan))
    (dots,) = (line for line in first.ax_.lines if line.get_gid() == "observed")
    assert_allclose(dots.get_ydata(), table["observed"])
    assert ticks(second) == [r"\$north\$", "missing"]
    assert second.ax_.get_xlabel() == "Region"
    assert "B, expected (O/E 2.00)" in text_of(second)

    binned = Display.from_predictions(BAD, SCORES, by=np.arange(240), n_bins=2)
    assert ticks(binned) == ["0 to 119", "120 to 239"]
    close = Display.from_predictions(BAD, SCORES, by=1 + np.arange(240) / 1e5, n_bins=3)
    assert len(set(ticks(close))) == 3


@pytest.mark.parametrize("options", [{}, {"kind": "isotonic"}, {"by": THREE}])
def test_stored_values_can_be_drawn_again(options):
    first = pickle.loads(pickle.dumps(Display.from_predictions(BAD, SCORES, **options)))
    copy = Display(**{field.name: getattr(first, field.name) for field in fields(Display)})
    copy.plot(curve_kwargs={"c": "red"})
    assert_allclose(copy.line_.get_xydata(), first.line_.get_xydata())
    assert copy.line_.get_color() == "red"
    assert legend_of(Display(expected=first.expected, observed=first.observed).plot()) == [
        "Calibrated"
    ]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y, {}, "pass pos_label"),
        (BAD, {"kind": "isotonic", "by": THREE}, "cannot go with by"),
        (BAD, {"scale": "logit"}, "scale must be"),
        (BAD, {"confidence": 95}, "confidence must be"),
        (BAD, {"n_bins": 10**9}, "n_bins must be"),
        (BAD, {"by": np.arange(240).astype(str)}, "distinct values"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(y, options, message):
    with pytest.raises(ValueError, match=message):
        Display.from_predictions(y, SCORES, **options)
    assert not plt.get_fignums()


def test_samples_with_bins_of_their_own_do_not_share_an_axis():
    y, risk, income = np.arange(200) % 2, np.full(200, 0.5), np.arange(200) + 0.5
    ax = ek.CalibrationDisplay.from_predictions(y, risk, by=income).ax_
    ek.CalibrationDisplay.from_predictions(y, risk / 2, by=income, ax=ax)
    with pytest.raises(ValueError, match="other bins"):
        ek.CalibrationDisplay.from_predictions(y, risk, by=2 * income, ax=ax)


def test_no_line_runs_back_from_a_segment_that_the_first_sample_lacked():
    y, risk = np.arange(60) % 2, np.full(60, 0.5)
    ax = ek.CalibrationDisplay.from_predictions(y, risk, by=np.repeat(["B", "C"], 30)).ax_
    second = ek.CalibrationDisplay.from_predictions(y, risk, by=np.repeat([*"ABC"], 20), ax=ax)
    assert_allclose(second.line_.get_xdata(), [2, np.nan, 0, 1])
