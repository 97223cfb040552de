"""The table of metrics by segment."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse, stats
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek

rng = np.random.default_rng(0)
N = 900
PROBA = rng.beta(2, 4, N).round(2)
Y = (rng.random(N) < PROBA).astype(int)
SHOP = pd.Series(rng.choice(["c", "a", "b"], N), name="shop")
MONTH = pd.Series(pd.period_range("2024-01", periods=3, freq="M").repeat(N // 3), name="month")
AMOUNT = rng.exponential(20, N)
COLUMNS = rng.dirichlet(np.ones(3), N)
THREE = np.array(["x", "y", "z"])[(rng.random((N, 1)) > COLUMNS.cumsum(axis=1)).sum(axis=1)]


def each_shop(function, *columns):
    return [function(*(one[np.array(SHOP) == shop] for one in columns)) for shop in "abc"]


def test_probabilities_serve_every_kind_of_metric():
    names = ["gini", "neg_log_loss", "recall", "selection_rate", "rmse"]
    table = ek.metric_table(names, Y, PROBA, by=SHOP, threshold=0.3)
    expected = {
        "n_rows": each_shop(len, Y),
        "positives": each_shop(np.sum, Y),
        "gini": 2 * np.array(each_shop(sk.roc_auc_score, Y, PROBA)) - 1,
        "log_loss": each_shop(sk.log_loss, Y, PROBA),
        "recall": each_shop(sk.recall_score, Y, PROBA >= 0.3),
        "selection_rate": each_shop(np.mean, PROBA >= 0.3),
        "rmse": each_shop(sk.root_mean_squared_error, Y, PROBA),
    }
    assert_frame_equal(table, pd.DataFrame(expected, pd.Index(list("abc"), name="shop")))


def test_a_regression_with_weights():
    weights, predicted = np.arange(N) % 3, 20 * PROBA
    table = ek.metric_table("mae", AMOUNT, predicted, by=SHOP, sample_weight=weights)
    rows = np.arange(N).repeat(weights)
    repeated = ek.metric_table("mae", AMOUNT[rows], predicted[rows], by=SHOP[rows])
    assert_allclose(repeated["y_mean"], each_shop(np.dot, AMOUNT, weights) / repeated["n_rows"])
    assert_allclose(table[["weight", "y_mean", "mae"]], repeated)
    assert table["n_rows"].tolist() == each_shop(np.count_nonzero, weights)


def test_any_scorer_or_function_with_amounts_that_follow_their_rows():
    def saved(y_true, y_pred, amount):
        return np.sum(amount * y_true * y_pred)

    metrics = {
        "saved": sk.make_scorer(saved, amount=AMOUNT),
        "profit": partial(ek.profit_score, tp_value=AMOUNT),
        "theirs": sk.make_scorer(sk.roc_auc_score, response_method="predict_proba"),
        "bare": sk.accuracy_score,
    }
    table = ek.metric_table(metrics, Y, PROBA, by=SHOP, threshold=0.3)
    assert_allclose(table["saved"], each_shop(saved, Y, PROBA >= 0.3, AMOUNT))
    assert_allclose(table["profit"], table["saved"])
    assert_allclose(table["theirs"], each_shop(sk.roc_auc_score, Y, PROBA))
    assert_allclose(table["bare"], each_shop(sk.accuracy_score, Y, PROBA >= 0.3))
    for others in [], ["ks"]:
        table = ek.metric_table([sk.brier_score_loss, *others], Y, PROBA, by=SHOP)
        assert_allclose(table["brier_score_loss"], each_shop(sk.brier_score_loss, Y, PROBA))


def test_text_labels_and_points():
    names, text = ["gini", "precision"], np.where(Y, "bad", "good")
    points = {"threshold": 70, "positive_scores": "low", "pos_label": "bad"}
    table = ek.metric_table(names, text, (100 - 100 * PROBA).round(), by=SHOP, **points)
    assert_frame_equal(table, ek.metric_table(names, Y, PROBA, by=SHOP, threshold=0.3))
    assert "positives" not in ek.metric_table("accuracy", text, text, by=SHOP)


def test_a_column_per_class():
    names = ["log_loss", "roc_auc_ovr", "f1_macro"]
    table = ek.metric_table(names, THREE, COLUMNS[:, ::-1], by=SHOP, labels=["z", "y", "x"])
    top = np.array(["x", "y", "z"])[COLUMNS.argmax(axis=1)]
    assert_allclose(table["log_loss"], each_shop(sk.log_loss, THREE, COLUMNS))
    assert_allclose(table["roc_auc_ovr"], each_shop(ek.get_metric(names[1]), THREE, COLUMNS))
    assert_allclose(table["f1_macro"], each_shop(ek.get_metric(names[2]), THREE, top))
    assert_frame_equal(
        ek.metric_table("ks", THREE, COLUMNS, by=SHOP, pos_label="y"),
        ek.metric_table("ks", THREE == "y", COLUMNS[:, 1], by=SHOP),
    )
    some = ek.metric_table("recall_macro", THREE, top, by=SHOP, labels=["x"])
    assert_allclose(some["recall_macro"], each_shop(sk.recall_score, THREE == "x", top == "x"))


@pytest.mark.parametrize("name", ["f1_macro", "f1_micro", "f1_samples", "accuracy", "roc_auc"])
def test_several_labels_a_row(name):
    truth = np.column_stack([Y, THREE == "x", THREE != "z"])
    truth[~truth.any(axis=1), 0] = 1
    cut = {} if name == "roc_auc" else {"threshold": 0.3}
    table = ek.metric_table(name, truth, COLUMNS, by=SHOP, **cut)
    predicted = COLUMNS >= 0.3 if cut else COLUMNS
    assert_allclose(table[name], each_shop(ek.get_metric(name), truth, predicted))
    if cut:
        as_sparse = sparse.csr_array(truth), sparse.csr_array(predicted)
        assert_frame_equal(ek.metric_table(name, *as_sparse, by=SHOP), table)


def test_several_keys_from_polars_in_any_order_of_the_rows():
    frame = pd.DataFrame({"y": Y, "p": PROBA, "shop": SHOP, "odd": np.arange(N) % 2})
    frame.loc[:99, "shop"] = None
    other = pl.from_pandas(frame.sample(frac=1, random_state=0))
    table = ek.metric_table("ks", other["y"], other["p"], by=other.select("shop", "odd"))
    groups = frame.groupby(["shop", "odd"], dropna=False)[["y", "p"]]
    assert_allclose(table["ks"], groups.apply(lambda rows: ek.ks_score(rows.y, rows.p)))
    assert table.index.names == ["shop", "odd"]


def test_thin_segments_keep_their_rows_under_one_warning():
    by = np.where(np.arange(N) < 6, "few", np.where((Y == 0) & (AMOUNT > 40), "one class", "many"))
    by[-3:] = "no weight"
    names = ["roc_auc", "recall", sk.make_scorer(sk.recall_score), "brier"]
    options = {"threshold": 0.3, "confidence": 0.9, "n_resamples": 40}
    with pytest.warns(UndefinedMetricWarning) as caught:
        table = ek.metric_table(names, Y, PROBA, by=by, sample_weight=by != "no weight", **options)
    assert [warning.filename for warning in caught] == [__file__]
    assert "2 of 4 segments: no weight, one class." in str(caught[0].message)
    assert table["roc_auc"].isna().tolist() == [False, False, True, True]
    assert table["recall"].isna().tolist() == [False, False, True, True]
    assert table["brier"].isna().tolist() == [False, False, True, False]
    assert table["roc_auc_low"].isna().tolist() == [True, False, True, True]
    assert table.loc["no weight", "n_rows"] == 0


def test_the_warning_gives_the_cause():
    with pytest.warns(UndefinedMetricWarning, match="Too few groups"):
        ek.metric_table("ks", Y, PROBA, by=SHOP, groups=MONTH, confidence=0.9)
    with pytest.warns(UndefinedMetricWarning, match="y_true has zeros"):
        ek.metric_table("mape", Y, PROBA, by=SHOP)


def test_workers_do_not_change_the_result():
    def table(n_jobs):
        options = {"n_resamples": 40, "random_state": np.random.RandomState(0), "n_jobs": n_jobs}
        return ek.metric_table("ks", Y, PROBA, by=SHOP, confidence=0.9, **options)

    with parallel_config("threading"):
        assert_frame_equal(table(None), table(2))


def test_a_precision_of_nothing_is_the_functions_zero_with_its_reason():
    with pytest.warns(UndefinedMetricWarning, match="never predicted"):
        table = ek.metric_table("precision", [1, 0, 1, 0], [1, 0, 0, 0], by=list("aabb"))
    assert table["precision"].tolist() == [1, 0]


@pytest.mark.parametrize("name", ["gini", "ks", "log_loss"])
@pytest.mark.parametrize(
    "rows", [{}, {"groups": np.arange(N) // 5}, {"sample_weight": 1 + np.arange(N) % 3}]
)
def test_intervals_are_those_of_the_segments_rows(name, rows):
    options = {"confidence": 0.9, "random_state": 0, "n_resamples": 100, "weight_kind": "counts"}
    options["weight_kind"] = "counts" if "sample_weight" in rows else None
    table = ek.metric_table(name, Y, PROBA, by=SHOP, **rows, **options)
    at = np.array(SHOP) == "b"
    own = {key: column[at] for key, column in rows.items()}
    interval = ek.confidence_interval(name, Y[at], PROBA[at], **own, **options)
    assert_allclose(table.loc["b", [f"{name}_low", f"{name}_high"]], [interval.low, interval.high])


def test_ten_right_answers_out_of_ten_are_not_certainty():
    table = ek.metric_table(
        "accuracy", [0, 1] * 10, [0, 1] * 10, by=[0] * 10 + [1] * 10, confidence=0.95
    )
    assert_allclose(table[["accuracy_low", "accuracy_high"]], [[0.7225, 1]] * 2, atol=1e-4)


def test_a_reference_gets_unpaired_tests_with_holms_adjustment():
    rights = np.array([1600, 1540, 1570])
    predicted, by = (np.arange(2000) < rights[:, None]).ravel(), np.repeat(list("abc"), 2000)
    table = ek.metric_table(
        "accuracy", np.ones(6000, bool), predicted, by=by, reference="a", random_state=0
    )
    plain = [
        stats.chi2_contingency([[1600, 400], [right, 2000 - right]], correction=False).pvalue
        for right in rights[1:]
    ]
    assert_allclose(table["accuracy_difference"], [0, -0.03, -0.015])
    assert_allclose(table["accuracy_p_value"], [np.nan, 2 * plain[0], plain[1]], rtol=0.01)
    assert "accuracy_low" not in table
    other_level = ek.metric_table(
        "accuracy",
        np.ones(6000, bool),
        predicted,
        by=by,
        reference="a",
        confidence=0.5,
        random_state=0,
    )
    assert_frame_equal(other_level[table.columns], table)


def test_totals_are_compared_per_row():
    y, by = np.tile(Y, 3), np.repeat(["small", "large"], [N, 2 * N])
    table = ek.metric_table("profit", y, y, by=by, reference="large", tp_value=3)
    assert table.loc["small", "profit"] == 3 * Y.sum()
    assert_allclose(table.loc["small", ["profit_difference", "profit_p_value"]], [0, 1])


@pytest.mark.parametrize(
    ("by", "reference"),
    [
        (MONTH, "2024-02"),
        (MONTH.astype("category"), "2024-02"),
        (MONTH.dt.start_time.dt.tz_localize("UTC"), "2024-02"),
        (MONTH.dt.start_time.dt.date, "2024-02-01"),
        (pd.cut(np.arange(N), [-1, 299, 599, 899]), "(299, 599]"),
        (pd.DataFrame({"all": 0, "month": MONTH}), (0, "2024-02")),
    ],
)
def test_a_reference_is_named_as_people_write_it(by, reference):
    table = ek.metric_table("gini", Y, PROBA, by=by, reference=reference)
    assert_allclose(table["gini_difference"], table["gini"] - table["gini"].iloc[1])


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ("recall", {}, "pass threshold"),
        (["gini", sk.make_scorer(sk.recall_score)], {}, "pass threshold"),
        ("gini", {"threshold": 0.5}, "threshold serves label metrics"),
        ("gini", {"reference": "d"}, "names none. The segments are a, b, c"),
        ("gini", {"reference": "2024", "by": MONTH}, "names 3"),
        ("gini", {"by": AMOUNT}, "continuous values"),
        ("gini", {"by": "shop"}, "one entry per row"),
        ("gini", {"confidence": 95}, "confidence must be"),
        ("gini", {"confidence": 0.9, "sample_weight": Y + 1}, "weight_kind"),
        ("gini", {"beta": 2}, "takes the option 'beta'"),
        ("log_loss", {"positive_scores": "low"}, "needs probabilities"),
        ("silhouette", {}, "supervised"),
        ("precision", {"threshold": 0.5, "average": None}, "one number"),
        ({"n_rows": "gini"}, {}, "rename"),
    ],
)
def test_mistakes_are_named(metrics, options, message):
    with pytest.raises(ValueError, match=message):
        ek.metric_table(metrics, Y, PROBA, **{"by": SHOP, **options})


@pytest.mark.parametrize("n_later", [4999, 5001])
def test_a_difference_shows_whichever_segment_holds_the_positives(n_later):
    counts = [400, 100, 4500, 12, 18, n_later - 30]
    y, called = np.repeat([1, 1, 0] * 2, counts), np.repeat([1, 0, 0] * 2, counts)
    by = np.repeat(["train", "later"], [5000, n_later])
    table = ek.metric_table("recall", y, called, by=by, reference="train")
    assert table.loc["later", "recall_p_value"] < 1e-4  # Fisher's test gives 5e-6


def test_a_difference_shows_where_the_smaller_segment_holds_the_weight():
    rng, by = np.random.default_rng(0), np.repeat([0, 1], [300, 400])
    y, weights = rng.normal(size=700) * (1 + by), np.where(by, 0.01, 1.5)
    table = ek.metric_table("mae", y, 0 * y, by=by, reference=0, sample_weight=weights)
    assert table.loc[1, "mae_p_value"] < 1e-6


def test_a_users_total_is_compared_per_row():
    saved = sk.make_scorer(lambda y, called: float(called @ np.where(y, 100, -30)))
    y, called = np.tile([[1, 1, 0, 0], [1, 0, 1, 0]], 100)
    by = np.repeat(["large", "small"], [320, 80])
    table = ek.metric_table({"saved": saved}, y, called, by=by, reference="large", n_resamples=50)
    assert table["saved"].tolist() == [5600, 1400]
    assert table.loc["small", ["saved_difference", "saved_p_value"]].tolist() == [0, 1]


def test_a_total_differs_as_its_mean_per_row_does():
    y, by = np.tile([1, 0], 500), np.repeat([0, 1], [800, 200])
    called = np.where(np.arange(1000) % np.where(by, 4, 10), y, 0)
    table = ek.metric_table(
        ["profit", "accuracy"], y, called, by=by, reference=0, tp_value=1, tn_value=1
    ).loc[1]
    assert table["profit_difference"] == pytest.approx(-0.15)
    assert table["accuracy_p_value"] < 1e-6
    assert table["profit_p_value"] < 1e-4
