"""A formula over sums gets right resamples, however it writes its terms."""

import pickle
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from sk_evalkit._statistics.base import Additive, RowWeighted
from sk_evalkit._statistics.residuals import Residuals
from sk_evalkit._statistics.terms import Squared
from tests.samples import SUPERVISED, needed_options, over, sample_for

RNG = np.random.default_rng(0)
TRUE, PREDICTED = RNG.normal(size=(2, 30))
COUNTS = RNG.integers(3, size=(30, 4))


def scaled(true, predicted, alpha):
    return alpha * (predicted - true)


@dataclass
class Scaled:
    alpha: float

    def __call__(self, true, predicted):
        return scaled(true, predicted, self.alpha)


def nested(alpha):
    def inner(error):
        return alpha * error

    return lambda true, predicted: inner(predicted - true)


def with_array(alpha):
    factors = np.array([alpha, np.nan])
    return lambda true, predicted: scaled(true, predicted, factors[0])


TERMS = {
    "closure": lambda alpha: lambda true, predicted: scaled(true, predicted, alpha),
    "default": lambda alpha: lambda true, predicted, a=alpha: scaled(true, predicted, a),
    "partial": lambda alpha: partial(scaled, alpha=alpha),
    "nested": nested,
    "array": with_array,
    "object": Scaled,
    "method": lambda alpha: Scaled(alpha).__call__,
    "squared": lambda alpha: Squared(partial(scaled, alpha=alpha)),
}


def resample(rows):
    return rows.with_totals(rows.contributions().T @ COUNTS)


@pytest.mark.parametrize("make", TERMS.values(), ids=TERMS)
def test_terms_are_known_by_value(make):
    rows = Residuals.read(TRUE, PREDICTED)
    for alpha in (0.1, 0.9, 0.1):
        assert rows.sum(make(alpha)) == pytest.approx(make(alpha)(TRUE, PREDICTED).sum())
    assert rows.contributions().shape == (30, 3)
    totals = rows.contributions().T @ COUNTS
    batch = pickle.loads(pickle.dumps(rows)).with_totals(totals)  # as a worker process does
    for alpha in (0.9, 0.1):
        assert batch.sum(make(alpha))[0] == pytest.approx(make(alpha)(TRUE, PREDICTED) @ COUNTS)


def test_lambdas_on_one_line_differ():
    rows = Residuals.read([1, 2], [0, 0])
    terms = [lambda y, _: y + 1, lambda y, _: y + 2, lambda y, _: y * 2, lambda y, _: np.square(y)]
    assert np.ravel(rows.sums(*terms)).tolist() == [5, 7, 6, 5]


def test_a_resample_refuses_a_sum_that_it_lacks():
    rows = Residuals.read(TRUE, PREDICTED)
    rows.sum(partial(scaled, alpha=1))
    with pytest.raises(RuntimeError, match="only the sums"):
        resample(rows).sum(partial(scaled, alpha=2))


@over(SUPERVISED)
def test_a_resample_holds_no_rows(name):
    sizes = []
    for repeats in (1, 20):
        sample = sample_for(name).take(np.arange(60).repeat(repeats))
        metric = sample.metric.bind(**needed_options(name))
        statistic = metric.read(sample.first, sample.second)
        if isinstance(statistic, RowWeighted) or not isinstance(statistic, Additive):
            pytest.skip("resampled by rows")
        metric.value(statistic)
        sizes.append(
            len(pickle.dumps(statistic.with_totals(statistic.contributions().sum(axis=0))))
        )
    assert sizes[1] < sizes[0] + 100
