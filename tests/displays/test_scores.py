"""Thresholds in the user's own units: low-is-positive points, grades and float32."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sk_evalkit as ek
from tests.displays.charts import PRICES, TIED, Y, draw, legend_of, lines_of, text_of

POINTS = (700 - 200 * TIED).round()
LOW = {"scores": POINTS, "positive_scores": "low"}
NAMES = ["prime", "good", "fair", "poor", "default"]
CODES = np.digitize(TIED, [0.05, 0.25, 0.45, 0.65])
GRADES = pd.Categorical.from_codes(CODES, NAMES, ordered=True)
MARKED = [ek.RocDisplay, ek.PrecisionRecallDisplay, ek.ThresholdDisplay]


def recall_of(selected):
    return f"{selected[Y == 'bad'].mean():.1%}"


def height_at(line, x):
    points = line.get_path().vertices
    return np.interp(x, *(points if points[0, 0] < points[-1, 0] else points[::-1]).T)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (ek.GainDisplay, {}),
        (ek.LiftDisplay, {}),
        (ek.ProfitDisplay, {}),
        (ek.KSDisplay, {"x_axis": "fraction"}),
    ],
)
def test_low_points_select_the_same_rows(kind, options):
    low, high = draw(kind, **LOW, **options), draw(kind, scores=TIED, **options)
    for one, other in zip(lines_of(low), lines_of(high), strict=True):
        assert_allclose(one.get_xydata(), other.get_xydata())
    assert "from the lowest score" in low.ax_.get_xlabel()
    both = draw(kind, **options, ax=low.ax_).ax_.get_xlabel()
    assert "lowest" not in both
    assert "highest" not in both


@pytest.mark.parametrize("kind", MARKED)
def test_a_marked_threshold_keeps_the_rows_that_tie_on_it(kind):
    low = text_of(draw(kind, threshold=640, **LOW))
    assert "Score ≤ 640" in low
    assert recall_of(POINTS <= 640) in low

    narrow = TIED.astype(np.float32)
    assert float(np.float32(0.7)) < 0.7
    assert recall_of(TIED >= 0.7) in text_of(draw(kind, scores=narrow, threshold=0.7))

    assert recall_of(CODES >= 3) in text_of(draw(kind, scores=GRADES, threshold="poor"))
    backwards = GRADES.reorder_categories(NAMES[::-1])
    graded = text_of(draw(kind, scores=backwards, threshold="poor", positive_scores="low"))
    assert "Grade ≤ poor" in graded
    assert recall_of(CODES >= 3) in graded


def test_curves_along_low_points():
    sweep = draw(ek.ThresholdDisplay, metrics="recall", **LOW)
    ks = draw(ek.KSDisplay, **LOW)
    profit = draw(ek.ProfitDisplay, x_axis="score", **LOW)
    for display in (sweep, ks, profit):
        assert_array_equal(display.thresholds, [-np.inf, *np.unique(POINTS)])
        assert "score ≤ t selects “bad”" in display.ax_.get_xlabel()
    for cut in (565, 601, 679):
        recall = (cut >= POINTS)[Y == "bad"].mean()
        earned = ek.profit_score(Y == "bad", cut >= POINTS, **PRICES)
        heights = [height_at(line, cut) for line in (sweep.line_, ks.line_[0], profit.line_)]
        assert heights == pytest.approx([recall, recall, earned])

    (bar,) = (line for line in ks.ax_.lines if line.get_marker() == "o")
    assert (bar.get_xdata()[0], np.ptp(bar.get_ydata())) == pytest.approx((ks.ks_threshold, ks.ks))
    assert f"at score ≤ {ks.ks_threshold:g}" in text_of(ks)
    (best,) = (line for line in profit.ax_.lines if line.get_marker() == "o")
    assert_allclose(best.get_xydata(), [[profit.best_threshold, profit.max_profit]])
    assert f"score ≤ {profit.best_threshold:g}" in text_of(profit)


@pytest.mark.parametrize(
    ("scores", "positive_scores", "written"),
    [
        ([0.1, 2 / 3], "high", "Best F1 at 0.666"),
        ([0.9, 1 / 3], "low", "Best F1 at score ≤ 0.334"),
        (np.float32([0.1, 0.7]), "high", "Best F1 at 0.7"),
        ([2**60, 2**60 + 1], "high", f"Best F1 at {2**60 + 1}"),
    ],
)
def test_a_written_threshold_selects_its_own_row(scores, positive_scores, written):
    display = ek.ThresholdDisplay.from_predictions(
        [0, 1], scores, metrics="f1", threshold="f1", positive_scores=positive_scores
    )
    assert legend_of(display) == ["F1 100.0%", written]


def test_grades_name_the_axis_in_their_own_order():
    graded, coded = draw(ek.KSDisplay, scores=GRADES), draw(ek.KSDisplay, scores=CODES)
    assert [tick.get_text() for tick in graded.ax_.get_xticklabels()] == NAMES
    assert_allclose(graded.line_[0].get_xydata(), coded.line_[0].get_xydata())
    assert graded.ks_threshold == NAMES[int(coded.ks_threshold)]
    assert f"at grade ≥ {graded.ks_threshold}" in text_of(graded)


@pytest.mark.parametrize("positive_scores", ["high", "low"])
def test_selecting_nobody_is_said_in_words(positive_scores):
    options = {"scores": GRADES, "positive_scores": positive_scores, "tp_value": -1}
    assert "Select nobody" in legend_of(draw(ek.ProfitDisplay, x_axis="score", **options))
    sweep = draw(ek.ThresholdDisplay, threshold="profit", **options)
    assert "Best Profit: select nobody" in legend_of(sweep)


def test_a_threshold_must_be_of_the_kind_of_the_scores():
    with pytest.raises(ValueError, match="among the grades"):
        draw(ek.RocDisplay, scores=GRADES, threshold=0.5)
    with pytest.raises(ValueError, match="must be a number"):
        draw(ek.RocDisplay, threshold="poor")


@pytest.mark.parametrize("kind", MARKED)
def test_a_given_threshold_is_not_rounded_past_its_rows(kind):
    display = kind.from_predictions([0, 0, 1, 1], [0.1, 0.1, 2 / 3, 0.9], threshold=2 / 3)
    assert "0.666666" in text_of(display)
    display = kind.from_predictions([0, 0, 1, 1], [0.1, 0.1, 2 / 3, 0.9], threshold=1 - 0.9)
    assert "0.0999" not in text_of(display)


@pytest.mark.parametrize(("end", "rule"), [("high", "≥ 0.50003"), ("low", "≤ 0.49997")])
def test_close_scores_get_digits_enough_to_part_them(end, rule):
    scores = 0.5 + np.array([1, 2, 3.01, 4]) * (1e-5 if end == "high" else -1e-5)
    display = ek.ProfitDisplay.from_predictions([0, 0, 1, 1], scores, positive_scores=end, **PRICES)
    assert f"score {rule}" in text_of(display)


@pytest.mark.parametrize("other", [GRADES.add_categories("lost"), TIED])
def test_other_grades_do_not_share_an_axis(other):
    ax = ek.KSDisplay.from_predictions(Y, GRADES, pos_label="bad").ax_
    ek.KSDisplay.from_predictions(Y, GRADES[::-1], pos_label="bad", ax=ax)
    with pytest.raises(ValueError, match="already shows"):
        ek.KSDisplay.from_predictions(Y, other, pos_label="bad", ax=ax)
    ax.clear()
    ek.KSDisplay.from_predictions(Y, other, pos_label="bad", ax=ax)


def test_the_precision_of_a_rare_event_is_not_written_as_zero():
    display = ek.PrecisionRecallDisplay.from_predictions(
        [1, 0, 0], [0.9, 0.9, 0.1], threshold=0.5, sample_weight=[1, 2999, 7000]
    )
    assert legend_of(display)[:2] == ["AP 0.00033", "Score ≥ 0.5: precision 0.033%, recall 100.0%"]
