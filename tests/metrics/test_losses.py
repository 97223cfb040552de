"""Deviances, quantile losses, and the best constant of every regression metric."""

import inspect

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek
from sk_evalkit._registry import METRICS
from sk_evalkit._statistics.quantiles import Quantiles
from sk_evalkit._statistics.residuals import Residuals
from sk_evalkit.metrics._constants import middle_of_densest_half
from tests.samples import names_where, needed_options, over, sample_for

RNG = np.random.default_rng(0)
AMOUNTS = RNG.lognormal(1, 1, 51)
FITTED = AMOUNTS * RNG.lognormal(0, 0.4, 51)
WEIGHTS = RNG.lognormal(0, 1, 51)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("power", "floor"), [(-1, -1), (0, -1), (1, 0), (1.5, 0), (2, 0.01), (3, 0.01)]
)
def test_deviances(power, floor, weights):
    y, options = np.where(AMOUNTS < 1, floor, AMOUNTS), {"sample_weight": weights}
    for name in ("mean_tweedie_deviance", "d2_tweedie_score"):
        ours, theirs = (getattr(one, name)(y, FITTED, power=power, **options) for one in (ek, sk))
        assert ours == approx(theirs, rel=1e-10)
    if name := {1: "mean_poisson_deviance", 2: "mean_gamma_deviance"}.get(power):
        ours, theirs = (getattr(one, name)(y, FITTED, **options) for one in (ek, sk))
        assert ours == approx(theirs, rel=1e-10)


@pytest.mark.parametrize(
    ("y_true", "y_pred", "power", "message"),
    [
        ([-1, 2], [1, 2], 1, "y_true contains -1.*0 or more"),
        ([0, 2], [1, 2], 2, "y_true contains 0.*above 0"),
        ([1, 2], [0, 2], 1.5, "y_pred contains 0"),
        ([1, 2], [-1, 2], -1, "y_pred contains -1"),
        ([1, 2], [1, 2], 0.5, "power must be"),
        ([[1, 2]], [[1, 2]], 1, "one output"),
    ],
)
def test_the_domain_of_a_deviance(y_true, y_pred, power, message):
    with pytest.raises(ValueError, match=message):
        ek.mean_tweedie_deviance(y_true, y_pred, power=power)


@pytest.mark.parametrize("name", ["neg_mean_poisson_deviance", "d2_tweedie_score"])
def test_a_candidate_outside_the_domain_loses(name):
    model = DummyRegressor(strategy="constant", constant=-1).fit([[0]], [1])
    scorer = ek.get_scorer(name, **needed_options(name.removeprefix("neg_")))
    with pytest.warns(UndefinedMetricWarning, match="not above 0"):
        assert scorer(model, [[0], [0]], [1, 2]) == -np.inf


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("alpha", [0.01, 1 / 3, 0.5, 0.9])
def test_pinball(alpha, weights):
    y, fitted = np.column_stack([AMOUNTS, -FITTED]), np.column_stack([FITTED, -AMOUNTS])
    options = {"alpha": alpha, "sample_weight": weights, "multioutput": "raw_values"}
    loss = sk.mean_pinball_loss(y, fitted, **options)
    null = np.min([sk.mean_pinball_loss(y, 0 * y + row, **options) for row in y], axis=0)
    assert ek.mean_pinball_loss(y, fitted, **options) == approx(loss)
    assert ek.d2_pinball_score(y, fitted, **options) == approx(1 - loss / null)


def test_errors_of_the_middle_and_the_worst_row():
    for name in ("d2_absolute_error_score", "max_error"):
        assert getattr(ek, name)(AMOUNTS, FITTED) == approx(getattr(sk, name)(AMOUNTS, FITTED))
    with pytest.raises(ValueError, match="one output"):
        ek.max_error([[1, 2]], [[1, 2]])


@pytest.mark.parametrize("share", [0, 0.25, 0.3, 0.5, 1])
def test_quantiles(share):
    values, times = np.array([9.0, 1, 4, 2, 7, 0]), np.array([0, 2, 1, 4, 1, 0])
    expected = np.quantile(values.repeat(times), share, method="averaged_inverted_cdf")
    assert Quantiles(values).at(share, times / 10) == expected
    assert Quantiles(values.repeat(times)).at(share, None) == expected


@pytest.mark.parametrize("n_rows", [5, 3000])
def test_an_offset_costs_a_variance_no_digits(n_rows):
    y, noise = np.random.default_rng(0).integers(100, size=(2, n_rows))
    expected = 1 - noise.var() / y.var()
    assert ek.explained_variance_score(y + 1e12, y + noise - 1e12) == approx(expected, rel=1e-9)


def test_one_heavy_row_costs_a_variance_no_digits():
    y, weights = np.arange(3000.0) % 2, np.full(3000, 1e-18)
    y[1], weights[1] = 1e6, 1
    fitted = y + 1e6 * (weights < 1)
    expected = sk.r2_score(y, fitted, sample_weight=weights)
    assert ek.r2_score(y, fitted, sample_weight=weights) == approx(expected, abs=1e-7)


@over(names_where(lambda metric: metric.statistic.response == "values"))
@pytest.mark.parametrize("weights", [None, WEIGHTS * (np.arange(51) != AMOUNTS.argmax())])
def test_no_constant_beats_the_declared_one(name, weights):
    sample, find = sample_for(name), METRICS[name].constant
    taken = inspect.signature(find).parameters
    options = {key: value for key, value in needed_options(name).items() if key in taken}

    def score(constant):
        value = sample(AMOUNTS, np.full(51, constant), sample_weight=weights)
        return sample.metric.as_score(value)

    best = find(AMOUNTS, weights, **options)
    rivals = [*AMOUNTS[::3], *np.linspace(0.5, 12, 24), best * 0.99, best * 1.01]
    assert score(best) >= max(map(score, rivals)) - 1e-9
    both = find(np.column_stack([AMOUNTS, FITTED]), weights, **options)
    assert both == approx([best, find(FITTED, weights, **options)])


def test_every_supervised_scorer_of_scikit_learn_is_ours():
    others = set(sk.get_scorer_names()).difference(ek.get_scorer_names())
    assert all(hasattr(sk.cluster, name) for name in others), others


@pytest.mark.filterwarnings("ignore:y_pred has")
@pytest.mark.parametrize("y", [[-0.9, -0.5, 0.2], [-0.6, 1, 1], [-0.1, 5, 9]])
def test_the_best_constant_on_a_log_scale_knows_of_the_floor(y):
    best = METRICS["msle"].constant(np.array(y), None)
    losses = [ek.mean_squared_log_error(y, [one] * 3) for one in (best, *np.linspace(-1, 6, 71))]
    assert losses[0] == approx(min(losses), abs=1e-12)


def test_a_resample_of_one_value_has_no_variance():
    y = np.array([0.1, 0.1, 0.1, 0.7, 2.3])
    residuals = Residuals.read(y, y + 1)
    residuals.variance()
    counts = np.zeros((5, 40))
    counts[:3] = np.random.default_rng(0).uniform(size=(3, 40))
    assert not residuals.with_totals(residuals.contributions().T @ counts).variance().any()


@pytest.mark.parametrize("weights", [None, np.full(4, 0.1)])
def test_the_densest_half_holds_more_than_half_of_the_weight(weights):
    assert middle_of_densest_half(np.array([0.0, 1, 10, 13]), weights) == 5
