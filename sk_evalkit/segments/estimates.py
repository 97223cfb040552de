"""Intervals for each segment, and tests between estimates from separate rows."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np
from scipy import special
from sklearn.utils import check_random_state

from sk_evalkit._metric import Metric
from sk_evalkit._parallel import run_tasks
from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Floats, Value
from sk_evalkit.inference.closed_forms import holm
from sk_evalkit.inference.intervals import Interval, intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.metrics._by_segment import Split
from sk_evalkit.segments.shuffles import MAX_ROWS, checked_by_shuffling

# Tests read their standard errors off intervals at this level, whatever level a table shows.
TEST_CONFIDENCE = 0.95


def bounds_of(metrics: Sequence[Metric], resampling: Resampling, rows: Predictions) -> Floats:
    """Give shape (2, metrics): each one's lower and upper bound, or NaN on too few rows."""
    # What is wrong with the data has been said once, of all rows.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = intervals(metrics, rows, resampling)
    pairs = [(one.low, one.high) if isinstance(one, Interval) else (np.nan,) * 2 for one in found]
    bounds = np.array(pairs).T
    # An interval of no width shows that the rows are too few, not that the value is certain.
    return np.where(bounds[0] < bounds[1], bounds, np.nan)


def why_no_bounds(metric: Metric, resampling: Resampling, rows: Predictions) -> str:
    """Give the reason for a NaN from `bounds_of`."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        (found,) = intervals([metric], rows, resampling)
    return f"{metric.name} shows no variation." if isinstance(found, Interval) else str(found)


def bounds_by_segment(
    metrics: Sequence[Metric], split: Split, values: Floats, resampling: Resampling
) -> Floats:
    """Give shape (2, metrics, segments), with NaN where there is no value or too few rows."""
    bounds = np.full((2, *values.shape), np.nan)
    segments = np.flatnonzero(~np.isnan(values).all(axis=0))
    seed = resampling.random_state
    if not isinstance(seed, Integral):  # each worker would get its own copy of a generator
        seed = check_random_state(seed).randint(2**31)
    alone = replace(resampling, random_state=seed, progress=False, n_jobs=None)
    found = run_tasks(
        partial(bounds_of, metrics, alone),
        split.parts(segments),
        n_jobs=resampling.n_jobs,
        progress=resampling.progress,
        description="Segments",
    )
    for segment, own in zip(segments, found, strict=True):
        bounds[..., segment] = own
    return np.where(np.isnan(values), np.nan, bounds)


def against_reference(
    place: int,
    metrics: Sequence[Metric],
    split: Split,
    values: Floats,
    bounds: Floats,
    resampling: Resampling,
) -> tuple[Floats, Floats]:
    """Give each segment's difference from one of them, and its adjusted p-value."""
    sizes = np.array([split.total() if m.unit == "total" else np.ones(len(split)) for m in metrics])
    values, bounds = values / sizes, bounds / sizes
    p_values = unpaired_p_value(values, bounds, values[:, [place]], bounds[..., [place]])
    p_values[:, place] = np.nan
    for metric, line in zip(metrics, p_values, strict=True):
        n_tests, suspects = np.count_nonzero(line >= 0), np.flatnonzero(holm(line) < 0.2)
        for segment in suspects:
            pool = split.part(np.array([segment, place]))
            is_first = np.arange(len(pool)) < split.sizes[segment]
            max_rows = min(MAX_ROWS, 10 * MAX_ROWS // len(suspects))
            line[segment] = checked_by_shuffling(
                line[segment], metric, pool, is_first, resampling, int(n_tests), max_rows
            )
    return values - values[:, [place]], np.apply_along_axis(holm, 1, p_values)


def unpaired_p_value(
    first: Value, first_bounds: Floats, second: Value, second_bounds: Floats
) -> Value:
    """Test, two-sided, whether two estimates differ, given their bounds at `TEST_CONFIDENCE`.

    Each one's error is read off the side of its interval that faces the other, as in Newcombe's
    interval for a difference. Skew, and the few events behind a rate of 0 or 1, carry over.
    """
    (low, high), (other_low, other_high) = first_bounds, second_bounds
    reach = np.where(
        first > second,
        np.hypot(first - low, other_high - second),
        np.hypot(high - first, second - other_low),
    )
    reaches = abs(first - second) / np.maximum(reach, 1e-150)
    return 2 * special.ndtr(reaches * special.ndtri((1 - TEST_CONFIDENCE) / 2))
