"""Bound a function of which nothing is known but its values on resampled rows."""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.foreign import Foreign
from sk_evalkit._typing import Floats
from sk_evalkit.inference.bootstrap import percentiles
from sk_evalkit.inference.closed_forms import Bounds, critical_value
from sk_evalkit.inference.rows import sortable_columns

# A median or another quantile of tied values takes no more than these.
_FEW_VALUES = 3


def is_extreme(values: Floats, estimate: float) -> bool:
    """Tell a maximum or a minimum: most resamples hold its row, and the rest fall short."""
    is_at_an_end = not (values > estimate).any() or not (values < estimate).any()
    return bool(
        is_at_an_end and np.mean(values == estimate) > 0.5 and len(np.unique(values)) > _FEW_VALUES
    )


def expanded_bounds(values: Floats, estimate: float, freedom: float, tail: float) -> Bounds:
    """Return Hesterberg's (2015) expanded percentiles, less the bias.

    Resamples show only part of a skew, and of the bias of a maximum. The allowances for the rest
    are set by simulation.
    """
    expanded = special.ndtr(-np.sqrt(1 + 1 / freedom) * critical_value(freedom, tail))
    bias, spread = values.mean() - estimate, values.std()
    low, high = percentiles(values, expanded)
    if len(np.unique(values)) <= _FEW_VALUES:  # their bias and skew are those of the steps
        return low, high
    low, high = low - bias, high - bias
    skew = np.clip(np.mean(((values - values.mean()) / spread) ** 3), -1, 1)
    lean, more = 0.7 * spread * skew, 3 * clear_bias(values, estimate)
    return low + min(lean, 0) - max(more, 0), high + max(lean, 0) - min(more, 0)


def clear_bias(values: Floats, estimate: float) -> float:
    """Return the part of the resamples' bias that is too large to be their own noise."""
    bias, noise = values.mean() - estimate, values.std() / 10
    return float(bias - np.clip(bias, -noise, noise))


def likely_ends(metric: Metric, rows: Foreign) -> list[float]:
    """Guess where a function's range ends: at 0, and at its best and its worst predictions."""
    truth, predicted = np.asarray(rows.y_true), np.asarray(rows.y_pred)
    ends, guesses = [0.0], [truth]
    if truth.ndim == 1:
        _, first, codes = np.unique(
            sortable_columns(truth)[0], return_index=True, return_inverse=True
        )
        if predicted.ndim > truth.ndim:
            guesses = [1.0 * (codes[:, None] == np.arange(predicted.shape[1]))]
        elif len(first) == 2:
            sides = np.array([0.0, 1]) if predicted.dtype.kind == "f" else truth[first]
            guesses += [sides[codes], sides[1 - codes]]
    for guess in guesses:
        # The user never gave the function these rows, so it may refuse them in any way.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            ends.append(float(metric.quietly(replace(rows, y_pred=guess))))
    return ends


def within_ends(ends: list[float], bounds: Bounds, values: Floats) -> Bounds:
    """Stop the bounds at those ends that no resample crosses."""
    if not np.ptp(values):  # then they do not show on which side of an end the range lies
        values = np.append(values, np.mean(bounds))
    low = max([bounds[0], *(end for end in ends if end <= values.min())])
    return low, min([bounds[1], *(end for end in ends if end >= values.max())])
