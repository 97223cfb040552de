import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.isotonic import IsotonicRegression

import sk_evalkit as ek
from sk_evalkit._predictions import Predictions
from sk_evalkit.calibrating.overall import calibration_totals
from sk_evalkit.inference.resampling import Resampling

RNG = np.random.default_rng(0)
N = 600
P = RNG.beta(1, 5, N).clip(0.01).round(2)
Y = RNG.random(N) < P**0.8
PRICE = RNG.lognormal(3, 0.5, N).round()
AMOUNT = RNG.gamma(0.7, PRICE) * (RNG.random(N) < 0.7)
COUNTS = RNG.integers(4, size=N)
AGE = RNG.integers(18, 90, N)
REGION = RNG.choice(["north", "east", "south"], N)

both = pytest.mark.parametrize(("y", "p"), [(Y, P), (AMOUNT, PRICE)], ids=["events", "amounts"])


def assert_same(first, second, rtol=1e-7):
    one, other = dict(vars(first)), dict(vars(second))
    pd.testing.assert_frame_equal(one.pop("table"), other.pop("table"), rtol=rtol)
    assert_allclose(list(one.values()), list(other.values()), rtol=rtol)


@both
@pytest.mark.parametrize("n_bins", [1, 4, 10, 5000])
def test_bins_keep_ties_whole(y, p, n_bins):
    table = ek.calibration(y, p, n_bins=n_bins).table
    assert table["rows"].sum() == N
    assert len(table) == min(n_bins, len(set(p)))
    for row in table.itertuples():
        inside = (row.min <= p) & (p <= row.max)
        assert_allclose(
            [row.rows, row.expected, row.observed, row.expected_total, row.observed_total],
            [inside.sum(), p[inside].mean(), y[inside].mean(), p[inside].sum(), y[inside].sum()],
        )


def test_rates_have_jeffreys_limits():
    table = ek.calibration(Y, P, by=REGION, confidence=0.9).table
    assert table.index.tolist() == ["east", "north", "south"]
    bad = table["observed_total"]
    posterior = stats.beta(bad + 0.5, table["rows"] - bad + 0.5)
    assert_allclose([table["low"], table["high"]], posterior.interval(0.9))
    tails = posterior.cdf(table["expected"]), posterior.sf(table["expected"])
    assert_allclose(table["p_value"], 2 * np.minimum(*tails))


def test_a_grade_without_events_is_no_evidence_of_too_many():
    y, p = [0] * 50 + [0, 1, 0, 1, 1, 1], [1e-6] * 50 + [0.4, 0.4, 0.6, 0.6, 0.999, 0.999]
    table = ek.calibration(y, p, by=p).table
    assert table.iloc[0][["low", "p_value"]].tolist() == [0, 1]
    assert table.iloc[-1][["high", "p_value"]].tolist() == [1, 1]
    assert_allclose(table["high"].iloc[0], stats.beta.ppf(0.975, 0.5, 50.5))


def test_symmetric_errors_have_students_limits():
    errors = np.array([-3, -2, -1, -0.5, 0.5, 1, 2, 3])
    predicted = np.arange(10.0, 18)
    table = ek.calibration(predicted + errors + 1, predicted, n_bins=1).table
    test = stats.ttest_1samp(errors + 1, 0)
    assert_allclose(table["p_value"], test.pvalue, rtol=1e-4)
    assert_allclose(table[["low", "high"]].iloc[0] - 13.5, test.confidence_interval(), rtol=1e-4)


@both
@pytest.mark.parametrize("weights", [None, RNG.random(N)])
def test_decomposition(y, p, weights):
    result = ek.calibration(y, p, sample_weight=weights)
    recalibrated = IsotonicRegression().fit(p, y, weights).predict(p)
    given, best, constant = (
        np.average((y - one) ** 2, weights=weights)
        for one in (p, recalibrated, np.average(y, weights=weights))
    )
    assert_allclose(
        [result.miscalibration, result.discrimination, result.uncertainty],
        [given - best, constant - best, constant],
    )
    ratio = np.average(y, weights=weights) / np.average(p, weights=weights)
    assert_allclose(result.observed_to_expected, ratio)
    assert result.low < ratio < result.high


@pytest.mark.parametrize("n", [300, 50_000])
@pytest.mark.parametrize("slope", [0.7, -1, 0.1])
@pytest.mark.parametrize(("link", "mean"), [(logit, expit), (np.log, np.exp)])
def test_intercept_and_slope_solve_the_likelihood_equations(n, slope, link, mean):
    rng = np.random.default_rng(1)
    signal, weights = rng.normal(-1, 0.8, n), rng.random(n)
    y = rng.random(n) < expit(signal) if link is logit else rng.poisson(np.exp(signal))
    p = mean(signal / slope + 0.3)
    result = ek.calibration(y, p, sample_weight=weights)
    errors = weights * (y - mean(result.intercept + result.slope * link(p)))
    assert_allclose([errors.mean(), (errors * link(p)).mean()], 0, atol=1e-10)


def test_certain_predictions_stay_out_of_the_regression_alone():
    result, plain = ek.calibration([*Y, True, True], [*P, 0, 1]), ek.calibration(Y, P)
    assert_allclose([result.intercept, result.slope], [plain.intercept, plain.slope])
    assert result.observed_total == plain.observed_total + 2


@pytest.mark.parametrize(
    ("y", "p", "cause"),
    [
        (Y, np.full(N, 0.2), "fewer than two distinct"),
        (P > 0.3, P, "separates"),
        (P < 0.3, P, "separates"),
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], "separates"),
        (np.zeros(N), P, "one class"),
        (AMOUNT - 1, PRICE, "negative amounts"),
    ],
)
def test_undefined_slope(y, p, cause):
    with pytest.warns(UndefinedMetricWarning, match=cause):
        result = ek.calibration(y, p)
    assert np.isnan([result.intercept, result.slope]).all()
    assert np.isfinite([result.p_value, result.miscalibration, result.low, result.high]).all()


def test_amounts_without_errors_or_without_claims():
    perfect = ek.calibration(PRICE, PRICE)
    assert (perfect.p_value, perfect.miscalibration, perfect.low, perfect.high) == (1, 0, 1, 1)
    assert ek.calibration(PRICE + 1, PRICE).p_value < 1e-10
    with pytest.warns(UndefinedMetricWarning) as caught:
        nothing = ek.calibration(0 * PRICE, PRICE, task="regression")
    assert "no amount other than 0" in str(caught[0].message)
    assert nothing.table[["low", "high", "p_value"]].isna().all(axis=None)


@both
@pytest.mark.parametrize("by", [None, AGE, REGION], ids=["bins", "age", "region"])
def test_counts_repeat_rows_in_any_order(y, p, by):
    rows = np.random.default_rng(1).permutation(np.arange(N).repeat(COUNTS))
    assert_same(
        ek.calibration(y, p, by=by, sample_weight=COUNTS, weight_kind="counts"),
        ek.calibration(y[rows], p[rows], by=None if by is None else by[rows]),
    )


@both
def test_sampling_weights_have_no_scale(y, p):
    plain = ek.calibration(y, p)
    heavy = ek.calibration(y, p, sample_weight=np.full(N, 7), weight_kind="sampling")
    columns = ["rows", "expected", "observed", "low", "high", "p_value"]
    pd.testing.assert_frame_equal(heavy.table[columns], plain.table[columns])
    assert_allclose([heavy.p_value, heavy.low], [plain.p_value, plain.low])
    assert heavy.table["weight"].sum() == 7 * N


def test_one_heavy_row_is_little_evidence():
    result = ek.calibration([0, *Y], [0.3, *P], sample_weight=[1e9 + 0.5] + [1] * N)
    assert result.table.loc[result.table["weight"].idxmax(), "p_value"] > 0.05
    assert result.low < 1 < result.high


@both
def test_copies_in_a_group_add_nothing(y, p):
    plain = ek.calibration(y, p).table
    copied = ek.calibration(y.repeat(5), p.repeat(5), groups=np.arange(N).repeat(5)).table
    assert_allclose(copied["high"] - copied["low"], plain["high"] - plain["low"], rtol=0.06)


@pytest.mark.parametrize(
    "wrap", [list, pd.Series, pl.Series, pa.array, lambda x: pd.array(x, dtype="Int64")]
)
def test_many_numbers_in_by_are_binned(wrap):
    table = ek.calibration(Y, P, by=wrap([None] * 20 + AGE[20:].tolist()), n_bins=4).table
    assert table["rows"].tolist() == pytest.approx([145] * 4 + [20], abs=10)
    assert table["observed"].iloc[-1] == Y[:20].mean()
    assert table[["min", "max"]].iloc[-1].isna().all()
    for row in table[:-1].itertuples():
        assert row.observed == Y[20:][(row.min <= AGE[20:]) & (AGE[20:] <= row.max)].mean()


def test_other_kinds_of_by():
    assert len(ek.calibration(Y, P, by=pd.Categorical(AGE)).table) == len(set(AGE))
    assert ek.calibration(Y, P, by=AGE // 20).table.index.tolist() == [0, 1, 2, 3, 4]
    grades = pd.Categorical(REGION, ordered=True).set_categories(["south", "west", "north"])
    table = ek.calibration(Y, P, by=grades).table
    assert table.index[:2].tolist() == ["south", "north"]
    assert table["rows"].iloc[2] == (REGION == "east").sum()
    crossed = ek.calibration(Y, P, by=pd.DataFrame({"region": REGION, "old": AGE > 50})).table
    assert crossed.loc[("east", True), "rows"] == ((REGION == "east") & (AGE > 50)).sum()

    days = pd.date_range("2020-01-01", periods=N, tz="UTC")
    for by in (days, pd.Series(days.date)):
        table = ek.calibration(Y, P, by=by, n_bins=3).table
        assert [day.date() for day in table["min"]] == days.date[::200].tolist()
        assert_allclose(table["observed"], Y.reshape(3, -1).mean(axis=1))
    for by in (days - days[0], days.tz_localize(None).to_period("D"), range(N)):
        assert ek.calibration(Y, P, by=by, n_bins=3).table["min"].tolist() == list(by[::200])


def test_columns_as_people_hold_them():
    plain, text = ek.calibration(Y, P), np.where(Y, "bad", "good")
    for y, p, options in [
        (pd.Series(text), P.tolist(), {"pos_label": "bad"}),
        (pl.Series(text), np.column_stack([P, 1 - P]), {"pos_label": "bad"}),
        (pa.array(Y), pa.array(P), {}),
        (pd.DataFrame({"y": Y}), pl.DataFrame({"p": P}), {}),
        (pd.array(Y, dtype="Int64"), pd.array(P, dtype="Float64"), {}),
        (2.0 * Y - 1, P, {}),
    ]:
        assert_same(ek.calibration(y, p, **options), plain)
    assert_same(ek.calibration(Y, P.astype("f4")), plain, rtol=1e-4)
    amounts = ek.calibration([Decimal(one) for one in AMOUNT], PRICE.astype(int))
    assert_same(pickle.loads(pickle.dumps(amounts)), ek.calibration(AMOUNT, PRICE))


def test_a_class_against_the_rest():
    y = np.where(Y, "b", np.where(AGE > 50, "a", "c"))
    matrix = np.column_stack([(1 - P) / 2, P, (1 - P) / 2])
    plain = ek.calibration(Y, P)
    assert_same(ek.calibration(y, matrix, pos_label="b"), plain)
    with pytest.raises(ValueError, match="pass pos_label"):
        ek.calibration(y, matrix)
    totals = calibration_totals(Predictions.read(y, probabilities=matrix), Resampling())
    assert [one.label for one in totals] == ["a", "b", "c"]
    assert_allclose(totals[1][1:5], [P.sum(), Y.sum(), plain.low * P.sum(), plain.high * P.sum()])


def test_the_total_of_a_sharp_model_varies_little():
    p = np.repeat([0.01, 0.99], 1000)
    y = np.repeat([1, 0, 1], [45, 965, 990])
    (totals,) = calibration_totals(Predictions.read(y, probabilities=p), Resampling())
    assert totals.p_value < 1e-4
    assert totals.low > totals.expected


def test_printing():
    text = repr(ek.calibration(Y, P))
    assert f"Expected {P.sum():.4g}, observed {Y.sum()}: a ratio of {Y.sum() / P.sum():.3f}" in text
    assert f"Mean squared error {np.mean((Y - P) ** 2):.4g} =" in text


@pytest.mark.parametrize(
    ("y", "p", "options", "message"),
    [
        (Y, 100 * P, {}, "Divide percentages"),
        (500 * Y, PRICE, {}, "task='regression'"),
        (P, Y, {}, "swapped"),
        (Y + 1, P, {}, "pass pos_label"),
        (Y, P[:-1], {}, "inconsistent lengths.*y_pred"),
        (Y, [np.nan, *P[1:]], {}, "y_pred contains NaN"),
        ([np.nan, *AMOUNT[1:]], PRICE, {}, "y_true contains NaN"),
        (np.c_[AMOUNT, AMOUNT], np.c_[PRICE, PRICE], {"task": "regression"}, "one column"),
        (np.c_[AMOUNT, AMOUNT], np.c_[PRICE, PRICE], {}, "one column"),
        (Y, P, {"sample_weight": COUNTS}, "weight_kind"),
        (Y, P, {"by": "grade"}, "by must be a column"),
        (Y, P, {"by": AGE[:-1]}, "inconsistent lengths"),
        (Y, P, {"by": np.arange(N).astype(str)}, "distinct values"),
        (Y, P, {"n_bins": 10**9}, "n_bins must be"),
        (Y, P, {"confidence": 95}, "confidence must be"),
        (Y, P, {"task": "binary"}, "task must be"),
    ],
)
def test_bad_input(y, p, options, message):
    with pytest.raises(ValueError, match=message):
        ek.calibration(y, p, **options)


def test_large_bins_hold_the_weighted_means_of_their_rows():
    rng = np.random.default_rng(0)
    risk, weights = rng.random((2, 30_000))
    bad, grade = rng.random(30_000) < risk, np.digitize(risk, [0.3, 0.7])
    table = ek.calibration(bad, risk, by=grade, sample_weight=weights).table
    for name, column in {"observed": bad, "expected": risk}.items():
        assert_allclose(
            table[name], np.bincount(grade, column * weights) / np.bincount(grade, weights)
        )


def test_a_bin_without_events_allows_for_one_of_their_own_weight():
    # One good row in 50 was kept, and every bad one.
    bad, grade = np.repeat([0, 0, 1], [200, 200, 100]), np.repeat(["A", "B"], [200, 300])
    table = ek.calibration(
        bad,
        np.where(grade == "A", 1e-4, 1e-2) * (1 + np.arange(500) % 2),
        by=grade,
        sample_weight=np.where(bad, 1, 50),
        weight_kind="sampling",
    ).table
    assert table.loc["A", "high"] == pytest.approx(stats.beta.ppf(0.975, 0.5, 10_000.5), rel=0.05)


def test_rates_by_grade_are_not_taken_for_identical_cases():
    rates, risk = [16 / 965, 161 / 1070], [0.0117, 0.1485]
    with pytest.raises(ValueError, match="Give each grade two rows"):
        ek.calibration(rates, risk, sample_weight=[965, 1070], weight_kind="counts")
    result = ek.calibration(
        [1, 1, 0, 0], risk * 2, sample_weight=[16, 161, 949, 909], weight_kind="counts"
    )
    assert_allclose(result.table["observed"], rates)
    assert result.table["p_value"].min() > 0.1


def test_mirrored_amounts_get_mirrored_limits():
    rng = np.random.default_rng(0)
    mean = rng.normal(size=400)
    y = mean + rng.lognormal(0, 1, 400)
    with pytest.warns(UndefinedMetricWarning):  # negative amounts have no slope
        up, down = (ek.calibration(s * y, s * mean, by=mean > 0).table for s in (1, -1))
    assert_allclose(up[["low", "high"]], -down[["high", "low"]])


@pytest.mark.parametrize("heaviness", [0, 8])
def test_weighted_limits_are_the_same_for_either_class(heaviness):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.1, 0.7, 400)
    bad = rng.random(400) < expit(4 * logit(risk))
    weights = rng.uniform(1, 2, 400) * np.exp(heaviness * abs(bad - risk))
    one, other = (
        ek.calibration(y, p, by=np.arange(400) % 2, sample_weight=weights)
        for y, p in [(bad, risk), (~bad, 1 - risk)]
    )
    assert_allclose(one.table[["low", "high"]], 1 - other.table[["high", "low"]])
    assert_allclose(one.low * one.expected_total + other.high * other.expected_total, weights.sum())


def test_a_total_varies_at_least_as_its_probabilities_claim():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.1, 0.9, 20_000)
    result = ek.calibration(rng.random(20_000) < expit(5 * logit(risk)), risk)
    half = (result.high - result.low) * result.expected_total / 2
    assert half == pytest.approx(1.96 * np.sqrt(risk @ (1 - risk)), rel=0.02)


def test_heavy_rows_with_large_errors_widen_a_bin():
    rng = np.random.default_rng(0)
    risk = rng.random(2000)
    bad = rng.random(2000) < risk
    options = {"n_bins": 1, "sample_weight": np.exp(3 * abs(bad - risk))}
    varied, flat = (
        ek.calibration(bad, p, **options).table.iloc[0] for p in (risk, 0.5 + risk / 1e6)
    )
    assert varied["high"] - varied["low"] > 1.1 * (flat["high"] - flat["low"])
