"""Check a p-value by shuffling the rows of the two samples behind it.

The interval of a few rows cannot show all of their bias, nor a far tail that they happened to
miss. Samples of the same size from both sets of rows show both.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Array, Bools, Floats, Ints
from sk_evalkit._validation.labels import Labels
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.rows import columns_of
from sk_evalkit.metrics._by_segment import Split

MAX_ROWS = 1_000_000
_DRAWS_PER_TEST = 200
# Where fewer samples than this fit, each has so many rows that its interval needs no help.
_MIN_DRAWS = 50
# In standard deviations of the shuffles.
_FARTHEST_MIX = 3.5


def per_size(metric: Metric, split: Split) -> Floats:
    """Evaluate a metric on each segment, a total per unit of weight."""
    values: Floats = split.values([metric])[0]
    return values / split.total() if metric.unit == "total" else values


def checked_by_shuffling(
    p_value: float,
    metric: Metric,
    pool: Predictions,
    is_first: Bools,
    resampling: Resampling,
    n_tests: int,
    max_rows: int = MAX_ROWS,
) -> float:
    """Keep a two-sided p-value, unless a permutation test shows that it is too small."""
    copies = np.ones(len(pool), dtype=np.int64)
    if resampling.weight_kind == "counts" and pool.weights is not None:
        copies = pool.weights.astype(np.int64)
        # The same object for each segment that is tested, so that its rows are sorted once.
        pool = pool.once("unweighted", partial(replace, pool, weights=None))
    total = int(copies.sum())
    is_smaller = is_first if 2 * copies[is_first].sum() <= total else ~is_first
    size = int(copies[is_smaller].sum())
    width = max(len(pool.classes) // 2, 1)
    n_draws = min(_DRAWS_PER_TEST * n_tests, max_rows // (size * width))
    if n_draws < _MIN_DRAWS:
        return p_value

    # One shuffle deals several samples, each of which is a fair one.
    rng, at_once = np.random.default_rng(resampling.seed()), min(total // size, n_draws)
    deals = [rng.choice(total, at_once * size, replace=False) for _ in range(n_draws // at_once)]
    drawn = np.concatenate(deals)
    order = pool.once(("sorted", metric), lambda: _sorted(metric, pool))
    if total > len(pool):
        drawn = copies[order].cumsum().searchsorted(drawn, side="right")
    drawn = order[drawn]
    rows = np.append(np.flatnonzero(is_smaller).repeat(copies[is_smaller]), drawn)
    samples = Split(pool.take(rows), np.arange(len(rows)) // size)
    if not _are_of_one_mix(samples):
        return p_value
    values = per_size(metric, samples)
    own, others = values[0], values[1:][~np.isnan(values[1:])]
    ties = np.isclose(others, own, rtol=1e-9, atol=0)
    n_beyond = min(np.sum((others < own) & ~ties), np.sum((others > own) & ~ties)) + ties.sum() / 2
    # The shuffles have a noise of their own, so a count that the p-value predicts leaves it.
    if n_beyond and special.gammainc(n_beyond, len(others) * p_value / 2) < 0.25:
        return max(p_value, min(float(2 * n_beyond / len(others)), 1))
    return p_value


def _sorted(metric: Metric, rows: Predictions) -> Ints:
    """Order the rows by their content, so that a seed draws the same ones however they came."""
    weights = [] if rows.weights is None else [rows.weights]
    return np.lexsort([*weights, *columns_of(metric, [rows])])


def _are_of_one_mix(samples: Split) -> bool:
    """Tell whether the first sample holds as much weight, and of each class, as the others do.

    If not, they have another noise than it has. One that holds most of the positives would even
    have the recall of the whole pool, however far the other rows' lies from it.
    """
    rows, n_samples = samples.predictions, len(samples)
    totals: list[Array] = [samples.total()[:, None]]
    for column in (rows.truth, rows.outputs.get("labels")):
        if isinstance(column, Labels):
            width = len(column.classes)
            cells = samples.codes * width + column.codes
            totals.append(np.bincount(cells, rows.weights, n_samples * width).reshape(-1, width))
    (own,), others = np.split(np.hstack(totals), [1])
    # One row more or less is chance even for a class that the shuffles never drew.
    one_row = 1 if rows.weights is None else rows.weights.mean()
    noise = np.hypot(others.std(axis=0), one_row)
    return bool((np.abs(own - others.mean(axis=0)) < _FARTHEST_MIX * noise).all())
