"""Data that suits any metric in the registry, so that a new one is tested without being listed."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sk_evalkit._registry import METRICS

NEEDED = {
    "alpha": 0.8,
    "beta": 2,
    "power": 1.5,
    "n_features": 2,
    "n_samples": 60,
    "tp_value": 5,
    "fp_value": -2,
    "fn_value": -1,
}

# Aliases share a record; a variant has its own.
NAMES = list({id(metric): name for name, metric in reversed(METRICS.items())}.values())[::-1]


def is_multilabel(metric):
    return metric.option("average") == "samples"


def names_where(condition):
    return [name for name in NAMES if condition(METRICS[name])]


SUPERVISED = names_where(lambda metric: metric.statistic.response != "clusters")
CLASSIFICATION = names_where(
    lambda metric: (
        metric.statistic.response not in ("values", "clusters") and not is_multilabel(metric)
    )
)


def needed_options(name):
    return {key: value for key, value in NEEDED.items() if key in METRICS[name].defaults}


@dataclass(frozen=True)
class Sample:
    """A metric with arguments that suit it."""

    name: str
    first: np.ndarray
    second: np.ndarray

    @property
    def metric(self):
        return METRICS[self.name]

    @property
    def response(self):
        return self.metric.statistic.response

    def take(self, rows):
        return replace(self, first=self.first[rows], second=self.second[rows])

    def __call__(self, *data, **options):
        options = {**needed_options(self.name), **self.metric.options, **options}
        return self.metric.function(*(data or (self.first, self.second)), **options)


def is_multiclass(metric):
    return bool({"average", "multi_class"} & metric.options.keys()) or "k" in metric.defaults


def sample_for(name, n=60, seed=0):
    """Draw rows with ties, in numbers that float32 holds exactly."""
    rng = np.random.default_rng(seed)
    metric = METRICS[name]
    response = metric.statistic.response
    if response == "clusters":
        labels = np.arange(n) % 3
        return Sample(
            name, (8 * (rng.normal(size=(n, 2)) + 2 * labels[:, None])).round() / 8, labels
        )
    if response == "values":
        y = 1 + rng.integers(80, size=n) / 4
        return Sample(name, y, y + rng.integers(-3, 9, n) / 4)
    if is_multilabel(metric):
        y, predicted = rng.random((2, n, 4)) < 0.4
        predicted = np.where(rng.random((n, 4)) < 0.6, y, predicted)
        for flags in (y, predicted):
            flags[~flags.any(axis=1), 0] = True
        return Sample(name, y.astype(int), predicted.astype(int))
    k = 3 if is_multiclass(metric) else 2
    y = rng.permutation(np.arange(n) % 5 % k)
    if response == "labels":
        return Sample(name, y, np.where(rng.random(n) < 0.6, y, rng.integers(k, size=n)))
    if k == 2:
        return Sample(name, y, (2 * rng.integers(10, size=n) + 8 * y + 3) / 32)
    return Sample(name, y, rng.multinomial(16, 0.25 + 0.25 * np.eye(k)[y]) / 16)


def over(names):
    return pytest.mark.parametrize("name", names)


def _ordered(values, order):
    return pd.Series(pd.Categorical(values, order, ordered=True))


# Each takes the values and their order.
ORDERED = {
    "categorical": lambda *column: _ordered(*column).array,
    "series": _ordered,
    "index": lambda *column: pd.Index(_ordered(*column)),
    "frame": lambda *column: _ordered(*column).to_frame(),
    "polars": lambda values, order: pl.Series(values, dtype=pl.Enum(order)),
    "polars frame": lambda values, order: pl.Series(values, dtype=pl.Enum(order)).to_frame(),
    "arrow": lambda *column: pa.array(_ordered(*column)),
    "arrow chunks": lambda *column: pa.chunked_array([pa.array(_ordered(*column))]),
    "arrow table": lambda *column: pa.table({"grade": pa.array(_ordered(*column))}),
    "arrow in pandas": lambda *column: pd.Series(
        pd.arrays.ArrowExtensionArray(pa.array(_ordered(*column)))
    ),
}


@contextmanager
def at_scale():
    """Send small inputs down the paths of large ones: many blocks, and two threads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sk_evalkit._statistics.base.BLOCK_SIZE", 7)
        patch.setattr("sk_evalkit._statistics.base._SHORT", 3)
        patch.setattr("sk_evalkit._statistics.sorting._MANY_KEYS", 2)
        patch.setattr("sk_evalkit._statistics.threads.THREADED_SIZE", 0)
        patch.setattr("sk_evalkit._statistics.threads.thread_budget", lambda: 2)
        yield
