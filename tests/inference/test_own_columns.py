"""What belongs to a row follows it, and counts stand for rows everywhere."""

from functools import partial

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression

import sk_evalkit as ek

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=200)
FLAG, AMOUNT = Y * (RNG.random(200) < 0.8), np.where(Y, 100, 10) * RNG.lognormal(0, 0.3, 200)
SETTINGS = {"n_resamples": 100, "random_state": 0}


def saved(y, flag, amount):
    return (amount * y * flag).mean()


@pytest.mark.parametrize("wrap", [lambda function: function, sk.make_scorer])
@pytest.mark.parametrize(
    "function",
    [
        partial(saved, amount=AMOUNT),
        partial(sk.recall_score, sample_weight=AMOUNT),
        lambda y, flag: AMOUNT[flag == 1].sum(),
    ],
)
def test_a_column_that_cannot_follow_its_rows_is_refused(wrap, function):
    with pytest.raises(ValueError, match="column of its own"):
        ek.confidence_interval(wrap(function), Y, FLAG)


def test_a_bound_column_that_is_not_per_row_stays_whole():
    def scaled(y, flag, history):
        return np.abs(y - flag).mean() / np.abs(np.diff(history)).mean()

    history = AMOUNT.cumsum()
    found = ek.confidence_interval(partial(scaled, history=history), Y, FLAG, **SETTINGS)
    plain = ek.confidence_interval(lambda y, flag: scaled(y, flag, history), Y, FLAG, **SETTINGS)
    assert (found.low, found.high) == (plain.low, plain.high)


def test_adjusted_r2_counts_the_cases():
    y, counts = RNG.normal(size=40), RNG.integers(20, 60, 40)
    fitted, by = y + RNG.normal(size=40) / 2, np.arange(40) % 2
    weighted = {"sample_weight": counts, "weight_kind": "counts"}

    def values(y, fitted, by, **options):
        options["n_features"] = 10
        report = ek.evaluate_predictions(y, y_pred=fitted, metrics="adjusted_r2", by=by, **options)
        table = ek.metric_table("adjusted_r2", y, fitted, by=by, **options)
        return [*report.table.iloc[0], *report.segments["adjusted_r2"], *table["adjusted_r2"]]

    repeated = (one.repeat(counts) for one in (y, fitted, by))
    assert values(y, fitted, by, **weighted) == approx(values(*repeated))
    pooled = ek.evaluate(LinearRegression(), fitted[:, None], y, cv=4, **weighted).table["pooled"]
    n = counts.sum()
    assert 1 - pooled["adjusted_r2"] == approx((1 - pooled["r2"]) * (n - 1) / (n - 2))


@pytest.mark.parametrize("outliers", [2, 40])
def test_outliers_are_a_share_of_the_cases(outliers):
    y, counts = np.arange(100.0), np.r_[outliers, np.full(99, 5)]
    fitted = y + np.r_[100, np.ones(99)]

    def said(*columns, **options):
        report = ek.evaluate_predictions(
            columns[0], y_pred=columns[1], task="regression", **options
        )
        return [one for one in report.findings if "outliers" in one]

    repeated = said(y.repeat(counts), fitted.repeat(counts))
    assert said(y, fitted, sample_weight=counts, weight_kind="counts") == repeated
    assert len(repeated) == (outliers == 2)


def test_a_segment_has_one_p_value_for_any_order_of_rows():
    y, by = np.random.default_rng(24).lognormal(size=220), np.repeat([0, 1], [200, 20])
    forth, back = (
        ek.metric_table("rmse", y[::step], 0 * y, by=by[::step], reference=0, random_state=0)
        for step in (1, -1)
    )
    assert forth["rmse_p_value"][1] == approx(back["rmse_p_value"][1])
