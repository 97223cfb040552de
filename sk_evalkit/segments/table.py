"""A table of metrics, with a row for each segment."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Array, Floats, Label, PositiveScores
from sk_evalkit._validation.keys import Keys, as_segments
from sk_evalkit._validation.options import POS_LABEL, POSITIVE_SCORES
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.metrics._by_segment import Split
from sk_evalkit.scoring.resolve import named_metrics
from sk_evalkit.segments.estimates import (
    TEST_CONFIDENCE,
    against_reference,
    bounds_by_segment,
    why_no_bounds,
)
from sk_evalkit.segments.reading import check_supervised, read_for

if TYPE_CHECKING:
    import pandas as pd


def metric_table(
    metrics: Any,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    by: Any,
    threshold: Any = None,
    confidence: float | None = None,
    reference: Any = None,
    sample_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    groups: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    positive_scores: PositiveScores = "high",
    n_resamples: int = 1000,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Tabulate metrics by segment: by region, by month, by grade, or by several at once.

    Each cell is the metric on that segment's rows. A segment too thin for a value or an interval
    keeps its row, with NaN, and one warning covers them all.

    Parameters
    ----------
    metrics : str, callable, or a list or dict of them
        Supervised metrics: our names, functions or scorers, scikit-learn's scorer names,
        `make_scorer` objects, or your own ``function(y_true, y_pred)``. A dict names the columns.
        A loss stays positive.
    y_true : array-like
        True labels or values.
    y_pred : array-like
        Labels, scores, probabilities or values, as the metrics need. Of three or more columns of
        scores, label metrics take the highest.
    by : array-like of shape (n_samples,), or a frame or list of such columns
        Each row's segment: text, whole numbers, categories, periods, dates or intervals. Missing
        keys form a segment of their own.
    threshold : float, default=None
        Label metrics judge the rule ``y_pred >= threshold``.
    confidence : float in (0, 1), default=None
        Add intervals at this level, as `confidence_interval` gives them.
    reference : key, default=None
        The segment to test the others against. A tuple, if `by` has several columns.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights. A whole weight repeats its row, and zero deletes it.
    weight_kind : {"counts", "sampling"}, default=None
        For intervals and tests: whether a weight counts cases, or a heavy row is still one.
    groups : array-like of shape (n_samples,), default=None
        For intervals and tests: rows of one group, such as a customer, are not independent.
    pos_label : int, bool or str, default=None
        The positive class. With three or more classes, it is set against the rest.
    labels : array-like, default=None
        The class of each column of `y_pred` or, if that holds labels, the classes to average.
    positive_scores : {"high", "low"}, default="high"
        Which end of the scores is the positive class's. With "low", the rule is ``<= threshold``.
    n_resamples : int, default=1000
        The number of bootstrap resamples of each segment, for metrics that need them.
    random_state : int, RandomState or None, default=None
        One seed gives one result, for any `n_jobs`.
    n_jobs : int, default=None
        The number of joblib workers for the intervals.
    progress : bool, default=True
        Show a progress bar for a long run, on a terminal or in a notebook.
    **options
        Options of the metrics, such as `beta`. One with an entry per row follows its rows.

    Returns
    -------
    DataFrame
        One row per segment, in the order of the keys.

        - `n_rows`, and with weights their total, `weight`.
        - `positives`, their number or weight, for two classes; `y_mean` for a regression.
        - Each metric, and with `confidence` its ``<metric>_low`` and ``<metric>_high``.
        - With `reference`: ``<metric>_difference``, the segment's value less the reference's,
          and ``<metric>_p_value``, from a two-sided unpaired test with Holm's adjustment for the
          number of segments. Totals, such as profit, are compared per row.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_proba = [1, 0, 1, 0, 1, 0], [0.9, 0.2, 0.6, 0.7, 0.4, 0.1]
    >>> region = ["north", "north", "south", "south", "south", "south"]
    >>> ek.metric_table(["roc_auc", "recall"], y_true, y_proba, by=region, threshold=0.5)
           n_rows  positives  roc_auc  recall
    north       2          1      1.0     1.0
    south       4          2      0.5     0.5
    """
    POSITIVE_SCORES.check("positive_scores", positive_scores)
    if pos_label is not None:
        POS_LABEL.check("pos_label", pos_label)
    named = named_metrics(metrics, options)
    if weight_kind == "counts":
        named = {name: metric.counting() for name, metric in named.items()}
    for metric in named.values():
        check_supervised(metric)
    level = TEST_CONFIDENCE if confidence is None else confidence
    resampling = Resampling(level, n_resamples, random_state, n_jobs, progress, weight_kind)
    predictions = read_for(
        list(named.values()),
        y_true,
        y_pred,
        threshold=threshold,
        pos_label=pos_label,
        labels=labels,
        positive_scores=positive_scores,
        sample_weight=sample_weight,
        groups=groups,
    )
    if set(predictions.outputs) == {"labels"}:
        named = {name: metric.given(labels=labels) for name, metric in named.items()}
    keys = as_segments(by, len(predictions))
    return segment_table(
        named, predictions, keys, resampling, reference, intervals=confidence is not None
    )


def segment_table(
    named: Mapping[str, Metric],
    predictions: Predictions,
    keys: Keys,
    resampling: Resampling | None,
    reference: Any = None,
    *,
    intervals: bool = True,
    stacklevel: int = 3,
) -> pd.DataFrame:
    """Build the table of `metric_table`. A `reference` needs `resampling`, as intervals do."""
    import pandas as pd

    split, metrics = Split(predictions, keys.codes), list(named.values())
    place = None if reference is None else _find(reference, keys, split)
    if resampling is not None and (intervals or place is not None):
        resampling = resampling.for_weights(predictions.weights)
    # Each kind of column has one line per metric.
    kinds: dict[str, Floats] = {}
    with no_undefined_warnings():
        kinds[""] = values = split.values(metrics)
        bounds = None
        if resampling is not None and intervals:
            kinds["_low"], kinds["_high"] = bounds = bounds_by_segment(
                metrics, split, values, resampling
            )
        if resampling is not None and place is not None:
            if bounds is None or resampling.confidence != TEST_CONFIDENCE:
                testing = replace(resampling, confidence=TEST_CONFIDENCE)
                bounds = bounds_by_segment(metrics, split, values, testing)
            metrics = [metric.with_unit(predictions) for metric in metrics]
            kinds["_difference"], kinds["_p_value"] = against_reference(
                place, metrics, split, values, bounds, resampling
            )

    columns = {name: split.fill(one, empty) for name, one, empty in _facts(split)}
    for line, name in enumerate(named):
        for suffix, lines in kinds.items():
            if name + suffix in columns:
                raise ValueError(f"Two columns would be called {name + suffix!r}: rename a metric.")
            columns[name + suffix] = split.fill(lines[line])
    if message := " ".join(_gaps(named, keys, split, values, bounds, resampling)):
        warnings.warn(message, UndefinedMetricWarning, stacklevel=stacklevel)
    return pd.DataFrame(columns, index=keys.index)


@contextmanager
def no_undefined_warnings() -> Iterator[None]:
    """Keep scikit-learn's functions from warning once for every thin segment."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
        yield


def _facts(split: Split) -> Iterator[tuple[str, Array, float]]:
    """Describe the segments: each column's name, its values, and its value for no rows."""
    rows = split.predictions
    yield "n_rows", split.sizes, 0
    if rows.weights is not None:
        yield "weight", split.total(), 0
    if rows.task == "binary" and not rows.positive.assumed:
        yield "positives", split.weight_of(rows.positive.label), 0
    elif rows.task == "regression" and rows.truth.ndim == 1 and rows.truth.dtype.kind in "biuf":
        yield "y_mean", split.total(rows.truth) / split.total(), np.nan


def _find(reference: Any, keys: Keys, split: Split) -> int:
    """Find a segment by its key, or by the way that the table prints it."""
    from pandas.errors import InvalidIndexError

    index, places = keys.index, np.arange(keys.n_keys)
    found = places[:0]
    with suppress(KeyError, TypeError, ValueError, IndexError, InvalidIndexError):
        found = np.atleast_1d(places[index.get_loc(reference)])
    if not len(found):
        found = places[[str(key) == str(reference) for key in index]]
    if len(found) != 1:
        raise ValueError(
            f"reference={reference!r} must name one segment, but names {len(found) or 'none'}. "
            f"The segments are {_some(keys, places)}."
        )
    if found[0] not in split.present:
        raise ValueError(f"reference={reference!r} names a segment whose weights are all zero.")
    return int(split.present.searchsorted(found[0]))


def _gaps(
    named: Mapping[str, Metric],
    keys: Keys,
    split: Split,
    values: Floats,
    bounds: Floats | None,
    resampling: Resampling | None,
) -> Iterator[str]:
    """Say which cells are empty, and which hold a convention rather than a measurement."""

    def where(is_gap: Array) -> str:
        names = [name for name, line in zip(named, is_gap, strict=True) if line.any()]
        places = np.flatnonzero(is_gap.any(axis=0))
        count = f"{len(places):,} of {keys.n_keys:,} segments"
        return f"for {', '.join(names)} in {count}: {_some(keys, places)}."

    if (no_value := np.isnan(split.fill(values))).any():
        yield f"No value {where(no_value)}"
        yield "Such a segment has too few rows, or lacks a class or variety."
    if bounds is not None and resampling is not None:
        no_bounds = np.isnan(bounds[0]) & ~np.isnan(values)
        for segment, line in np.argwhere(no_bounds.T)[:1]:
            yield f"No interval or test {where(split.fill(no_bounds, empty=False))}"
            why = why_no_bounds(list(named.values())[line], resampling, split.part(segment))
            yield f"In the first: {why}"
    for title, cause in split.conventions.items():
        yield f"{title} is undefined in some segments because {cause}."


def _some(keys: Keys, places: Array) -> str:
    names = ", ".join(map(keys.label, places[:5]))
    return names if len(places) <= 5 else f"{names} and {len(places) - 5:,} more"
