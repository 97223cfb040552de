"""The chart of a metric by segment."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict

import sk_evalkit as ek
from tests.displays.charts import (
    AMOUNTS,
    CLASSIFIER,
    REGRESSOR,
    SCORES,
    X,
    Y,
    covered_by_legend,
    folds_of,
    legend_of,
    text_of,
)

ROWS = np.arange(len(Y))
SHOP = pd.Series(np.array(["a", "$b$", "_c"])[ROWS % 3], name="shop")
MONTH = pd.Series(pd.PeriodIndex(["2024-01", "2024-02", "2024-06"], freq="M")[ROWS % 3])


def draw(by, scores=SCORES, **options):
    options = {"metric": "accuracy", "threshold": 0.5, "pos_label": "bad", **options}
    return ek.SegmentDisplay.from_predictions(Y, scores, by=by, **options)


def ticks(axis):
    return {
        one.get_text(): at
        for one, at in zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
    }


def test_a_list_shows_the_tables_values_and_intervals_with_the_worst_first():
    display = draw(SHOP, name="Model")
    options = {"by": SHOP, "threshold": 0.5, "pos_label": "bad", "confidence": 0.95}
    table = ek.metric_table("accuracy", Y, SCORES, **options)
    assert_frame_equal(display.table, table)
    values, places = display.line_.get_data()
    assert_allclose(values, table["accuracy"])
    assert np.diff(values[places.argsort()]).min() >= 0
    ends = np.array(display.intervals_.get_segments())[..., 0]
    assert_allclose(ends, table[["accuracy_low", "accuracy_high"]])
    assert ticks(display.ax_.yaxis) == dict(
        zip([r"\$b\$ (80)", "_c (80)", "a (80)"], places, strict=True)
    )
    overall = np.mean((SCORES >= 0.5) == (Y == "bad"))
    assert display.overall_line_.get_xdata()[0] == overall
    assert legend_of(display) == [f"Model ({overall:.1%} on all rows)", "95% interval", "All rows"]


def test_time_is_a_line_whose_gaps_show_and_that_skips_missing_keys():
    display = draw(MONTH.where(ROWS > 29))
    assert display.line_.get_linestyle() == "-"
    assert_allclose(display.line_.get_xdata(), [0, 1, 5, np.nan, 6])
    assert ticks(display.ax_.xaxis).items() >= {"2024-01": 0, "(missing)": 6}.items()
    assert "Rows (up to 70)" in legend_of(display)


@pytest.mark.parametrize(
    ("by", "is_line"),
    [
        (MONTH.astype(str), True),
        (MONTH.dt.start_time.dt.date, True),
        (MONTH.dt.start_time.dt.tz_localize("Asia/Tokyo"), True),
        (pd.qcut(AMOUNTS, 4), True),
        (pd.Categorical(SHOP, ordered=True), True),
        (2020 + ROWS % 3, True),
        (pd.Categorical(SHOP), False),
        (ROWS % 2 == 0, False),
        ([SHOP, pd.Series(ROWS % 2)], False),
    ],
)
def test_only_ordered_keys_are_joined(by, is_line):
    assert (draw(by).line_.get_linestyle() == "-") == is_line


def test_many_segments_make_a_funnel_that_names_the_worst():
    rng = np.random.default_rng(0)
    by = np.arange(200).repeat(rng.integers(20, 400, 200))
    right = rng.random(len(by)) < np.where(by == 77, 0.3, 0.9)
    display = ek.SegmentDisplay.from_predictions(right | True, right, by=by, metric="accuracy")
    assert_allclose(display.line_.get_xydata(), display.table[["n_rows", "accuracy"]])
    assert "77" in legend_of(display)
    assert covered_by_legend(display.ax_) == 0


def test_the_labels_of_200_days_do_not_collide():
    days = pd.date_range("2024-01-01", periods=200).repeat(3)
    y = np.arange(600.0)
    display = ek.SegmentDisplay.from_predictions(
        y, y + y % 7, by=days, metric="mae", confidence=None
    )
    display.figure_.canvas.draw()
    boxes = [label.get_window_extent() for label in display.ax_.get_xticklabels()]
    assert len(boxes) > 3
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert not any("interval" in entry for entry in legend_of(display))


def test_models_with_other_segments_share_the_axes():
    first = draw(SHOP, name="First")
    second = draw(SHOP.replace("a", "new"), SCORES**2, name="Second", ax=first.ax_)
    places = ticks(first.ax_.yaxis)
    assert len(places) == 4
    assert first.line_.get_ydata()[2] == pytest.approx(places["a (80)"] - 0.1)
    assert second.line_.get_ydata()[2] == pytest.approx(places["new (80)"] + 0.1)
    assert first.line_.get_color() != second.line_.get_color()
    assert legend_of(second).count("All rows") == 1


def test_thin_segments_are_marked_and_warned_of_once():
    by = np.where(ROWS < 8, "few", np.where((Y == "good") & (ROWS > 220), "one class", "many"))
    with pytest.warns(UndefinedMetricWarning) as caught:
        display = draw(by, metric="roc_auc", threshold=None)
    assert [warning.filename for warning in caught] == [__file__]
    assert "1 undefined" in legend_of(display)[0]
    assert "Too little data for an interval" in legend_of(display)


def test_a_total_has_no_line_for_all_rows():
    assert draw(SHOP, metric="profit", tp_value=AMOUNTS, confidence=None).overall_line_ is None


def test_estimators():
    options = {"by": SHOP, "metric": "recall", "threshold": 0.3}
    display = ek.SegmentDisplay.from_estimator(CLASSIFIER, X, Y, pos_label="bad", **options)
    assert_frame_equal(display.table, draw(**options).table)
    assert "LogisticRegression" in text_of(display)
    options = {"by": SHOP, "metric": "adjusted_r2", "confidence": None}
    display = ek.SegmentDisplay.from_estimator(REGRESSOR, X, AMOUNTS, **options)
    expected = ek.adjusted_r2_score(AMOUNTS[::3], REGRESSOR.predict(X[::3]), n_features=3)
    assert display.table.loc["a", "adjusted_r2"] == pytest.approx(expected)


def test_by_may_name_a_column():
    frame = pd.DataFrame({"x": X[:, 0], "shop": ROWS % 3})
    model = LogisticRegression().fit(frame, Y)
    display = ek.SegmentDisplay.from_estimator(model, frame, Y, by="shop", confidence=None)
    assert display.table["n_rows"].to_dict() == {0: 80, 1: 80, 2: 80}
    with pytest.raises(ValueError, match="Did you mean 'shop'"):
        ek.SegmentDisplay.from_estimator(model, frame, Y, by="shops")


def test_folds_are_pooled_and_each_row_counts_once():
    folds = folds_of(CLASSIFIER, Y, RepeatedKFold(n_splits=3, n_repeats=2, random_state=0))
    options = {"by": SHOP, "metric": "accuracy", "threshold": 0.5, "groups": ROWS // 6}
    display = ek.SegmentDisplay.from_cv_results(folds, X, Y, pos_label="bad", **options)
    once = KFold(3, shuffle=True, random_state=0)
    proba = cross_val_predict(CLASSIFIER, X, Y, cv=once, method="predict_proba")[:, 0]
    assert_frame_equal(display.table, draw(scores=proba, **options).table)
    assert not display.table.equals(draw(SHOP, proba).table)


def test_a_table_or_a_pickle_can_be_drawn_again():
    first = draw(MONTH)
    again = ek.SegmentDisplay(table=first.table, column="accuracy").plot(curve_kwargs={"c": "red"})
    assert again.line_.get_color() == "red"
    for other in again, pickle.loads(pickle.dumps(first)).plot():
        assert_allclose(other.line_.get_xydata(), first.line_.get_xydata())


def test_many_segments_of_one_size_are_lined_up_from_the_worst():
    by = np.arange(100).repeat(20)
    errors = (by * 37 % 100 + 1.0) * np.tile([1, 3], 1000)
    display = ek.SegmentDisplay.from_predictions(errors, 0 * errors, by=by, metric="mae")
    ranks, values = display.line_.get_data()
    assert_allclose(values, 2 * (101 - ranks))
    assert display.ax_.get_xlabel() == "Rank of each segment, from the worst (100 in all)"
    (worst,) = (line for line in display.ax_.lines if line.get_marker() == "s")
    assert_allclose(worst.get_xydata(), [[1, 200]])


def test_overlaid_samples_each_have_their_sizes():
    y, options = np.arange(60.0), {"metric": "mae", "confidence": None}
    ax = ek.SegmentDisplay.from_predictions(y, y + 1, by=np.repeat(["a", "b"], 30), **options).ax_
    by = np.repeat(["a", "b"], [20, 40])
    both = ek.SegmentDisplay.from_predictions(y, y + 1, by=by, ax=ax, **options)
    assert "a (30; 20)" in text_of(both)


def test_many_rounded_rates_are_segments():
    y, by = np.arange(1000.0), np.arange(1000) % 50 / 2
    display = ek.SegmentDisplay.from_predictions(y, y + by, by=by, metric="mae", confidence=None)
    assert_allclose(display.line_.get_ydata(), np.arange(50) / 2)
