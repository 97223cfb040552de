"""Intervals and tests allow for outcomes that a sample happens to lack."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.sparse import csr_array
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit.inference.bands import lorenz_band

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")

# All ten positives are caught.
Y, CALLED = np.repeat([[1, 0, 0], [1, 1, 0]], [10, 30, 270], axis=1)
ONE_HOT = np.eye(3, dtype=int)
FORMS = pytest.mark.parametrize(
    "form",
    [np.asarray, lambda y: ONE_HOT[y], lambda y: csr_array(ONE_HOT[y])],
    ids=["classes", "labels", "sparse"],
)


def bounds(*arguments, **options):
    found = ek.confidence_interval(*arguments, random_state=0, **options)
    return found.low, found.high


def test_labels_get_the_interval_of_the_same_classes():
    labels = (np.column_stack([one, 1 - one]) for one in (Y, CALLED))
    assert bounds("recall_macro", *labels) == approx(bounds("recall_macro", Y, CALLED), abs=0.02)


@FORMS
def test_one_prediction_settles_no_precision(form):
    y = np.arange(300) % 3
    never = np.where(y == 2, 0, y)
    once = np.where(np.arange(300) == 2, 2, never)
    assert bounds("precision_macro", form(y), form(once))[0] < 0.6  # of an estimate of 5 / 6
    assert bounds("precision_macro", form(y), form(never))[1] > 0.8  # of 1 / 2
    forth, back = (
        ek.compare("precision_macro", form(y), form(a), form(b), random_state=0).pvalue
        for a, b in ((once, never), (never, once))
    )
    assert forth == approx(back, rel=0.05)
    assert forth > 0.1


@FORMS
def test_a_constant_is_not_suspected_of_rare_predictions(form):
    y = np.arange(300) % 3
    assert bounds("precision_macro", form(y), form(0 * y))[1] < 0.5
    assert ek.compare("precision_macro", form(y), form(y), form(0 * y)).pvalue < 1e-6


def test_rare_predictions_do_not_widen_a_recall():
    y = np.arange(60) % 3
    called = np.where(np.arange(60) < 6, y, 0)
    alone = bounds("recall_macro", y, called)
    metrics = ["precision_macro", "recall_macro"]
    row = ek.evaluate_predictions(
        y, y_pred=called, task="multiclass", metrics=metrics, random_state=0
    ).table.loc["recall_macro"]
    assert (row["low"], row["high"]) == approx(alone)
    assert alone[1] < 0.51


@pytest.mark.parametrize("price", [-1000, np.where(Y, -1000, -5)], ids=["fixed", "per row"])
def test_profit_allows_for_a_costly_miss(price):
    most_misses = -np.log(0.025)
    low, high = bounds("profit", Y, CALLED, fn_value=price, fp_value=-1)
    assert low == approx(-30 - 1000 * most_misses, rel=0.01)
    assert high < 0
    # At worst, one selects everyone. The allowance for a maximum's optimism comes on top.
    low = bounds("max_profit", Y, CALLED, fn_value=price, fp_value=-1)[0]
    assert low == approx(-300, rel=0.2)


def test_profit_allows_for_a_hit_that_never_came():
    assert bounds("profit", Y, CALLED * (1 - Y), tp_value=100, fp_value=-1)[1] == approx(339, abs=2)


@pytest.mark.parametrize("metric", [sk.balanced_accuracy_score, sk.get_scorer("balanced_accuracy")])
def test_so_does_any_function(metric):
    low, high = bounds(metric, Y, CALLED, n_resamples=100)
    assert (low, high) == approx(bounds("balanced_accuracy", Y, CALLED), abs=0.04)
    assert low < 0.82


def test_counts_serve_as_the_rows_do():
    y, called, counts = [1, 0, 0], [1, 1, 0], {"sample_weight": [10, 30, 270]}
    options = {"n_resamples": 100}
    assert bounds(
        sk.balanced_accuracy_score, y, called, weight_kind="counts", **counts, **options
    ) == approx(bounds(sk.balanced_accuracy_score, Y, CALLED, **options))


@pytest.mark.parametrize("name", ["lift@10%", "partial_auc", "recall_at_fpr"])
def test_no_hit_at_the_top_of_a_list_may_be_chance(name):
    def pvalue(n_positives):
        y = np.zeros(1000, dtype=int)
        y[np.linspace(0, 850, n_positives).astype(int)] = 1
        return ek.compare(name, y, np.arange(1000), np.zeros(1000), random_state=0).pvalue

    assert pvalue(20) > 0.05  # no hit where two are expected has a chance of 12%
    assert pvalue(150) < 0.01


def test_the_average_precision_of_noise_is_no_lead():
    rng, prior = np.random.default_rng(0), np.full((300, 10), 0.1)
    tests = [
        ek.compare("average_precision", np.arange(300) % 10, rng.dirichlet([1] * 10, 300), prior)
        for _ in range(40)
    ]
    assert np.mean([one.difference for one in tests]) > 0.01
    assert sum(one.pvalue < 0.05 for one in tests) <= 2


def test_a_lorenz_band_holds_where_a_sample_has_no_claims():
    rng, shares = np.random.default_rng(0), np.array([0.05, 0.1])
    risk = 0.1 * rng.lognormal(0, 0.6, 100_000)
    amounts = (rng.random(100_000) < risk) * rng.lognormal(size=100_000)
    truth = np.interp(shares, *Lorenz.read(amounts, risk).curve())
    low, high = np.swapaxes(
        [
            lorenz_band(
                Lorenz.read(amounts[rows], risk[rows]), shares, n_resamples=100, random_state=0
            )
            for rows in np.arange(20_000).reshape(40, 500)
        ],
        0,
        1,
    )
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.9
    assert np.median(high) < 0.15


def test_no_wrong_certainty_is_made_up_for_a_loss_of_probabilities():
    y = np.arange(200) % 2
    proba = np.where(np.arange(200) < 30, 0.3 + 0.4 * y, y)
    assert bounds(lambda y, p: -np.log(np.where(y, p, 1 - p)).mean(), y, proba)[1] < 0.08


def test_a_whole_curve_that_is_backward_is_told_from_a_constant():
    y = np.arange(20) % 2
    assert ek.compare("roc_auc", y, 1 - y, 0 * y, random_state=0).pvalue < 0.001
