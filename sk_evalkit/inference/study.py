"""Metrics on the predictions of one or two models, ready to be resampled."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from sk_evalkit._registry import Metric, find_metric, lookup
from sk_evalkit._statistics.base import Additive, RowWeighted, dot
from sk_evalkit._statistics.payoffs import VALUES
from sk_evalkit._typing import Array, Floats, Ints, Value
from sk_evalkit._validation.arrays import as_array, as_weights, check_lengths, counted_rows
from sk_evalkit._validation.labels import Labels, as_classes, as_labels
from sk_evalkit.inference.resampling import Resampling, Units

MIN_UNITS = 10
MIN_PER_CLASS = 5


class TooLittleData(ValueError):
    """The data cannot support an interval or a test."""


@dataclass(frozen=True)
class OwnMetric:
    """A user's function, with what resampling needs of a `Metric`."""

    function: Callable[..., Any]
    options: dict[str, Any]
    range = (-np.inf, np.inf)
    optimistic = balanced = False
    rate_of = None

    @property
    def name(self) -> str:
        """The function's name."""
        return getattr(self.function, "__name__", "metric")

    def option(self, name: str) -> Any:
        """Return a given option, or None."""
        return self.options.get(name)

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any) -> Any:
        """Call the function: its result is its own statistic."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return self.function(y_true, y_pred, **weights, **self.options)

    def quietly(self, statistic: Any) -> Value:
        """Return the function's result."""
        return statistic

    value = quietly


def resolve(metric: Any, options: dict[str, Any]) -> Metric | OwnMetric:
    """Look up a supervised metric, or wrap a user's function."""
    if callable(metric) and find_metric(metric) is None:
        if hasattr(metric, "set_score_request"):
            raise ValueError("metric must be a metric's name or function, not a scorer.")
        return OwnMetric(metric, options)
    found = lookup(metric, **options)
    if found.statistic.response == "clusters":
        raise ValueError(
            f"{found.name} is a cluster metric, and resampling needs a supervised one."
        )
    return found


class Study:
    """Metrics that share a statistic, evaluated on each model's predictions for the same rows."""

    def __init__(
        self,
        metrics: Sequence[Any],
        y_true: Any,
        predictions: dict[str, Any],
        sample_weight: Any = None,
        groups: Any = None,
    ) -> None:
        reader = metrics[0]
        self.response = reader.statistic.response if isinstance(reader, Metric) else None
        truth: Any = y_true
        if self.response in ("labels", "scores", "probabilities"):
            truth = as_classes(y_true, "y_true")
        else:
            truth = as_array(y_true, "y_true")
        convert = as_classes if self.response == "labels" else as_array
        columns: dict[str, Any] = {
            name: convert(values, name) for name, values in predictions.items()
        }
        check_lengths(y_true=truth, **columns)
        self.weights = as_weights(sample_weight, len(truth))
        self.metrics, self.truth, self.predictions = list(metrics), truth, list(columns.values())
        self.statistics = [reader.read(truth, one, self.weights) for one in self.predictions]
        estimates = [[metric.value(one) for one in self.statistics] for metric in metrics]
        if np.ndim(estimates[0][0]):
            raise ValueError(f"{reader.name} must give one number, but gives an array.")
        self.estimates = np.array(estimates, dtype=np.float64)
        """One line per metric, one column per model."""

        self.rows = np.arange(len(truth))[counted_rows(self.weights)]
        """The rows that count. The statistics, `groups` and `row_weights` hold only these."""
        self.row_weights = (
            np.ones(len(self.rows)) if self.weights is None else self.weights[self.rows]
        )
        self.groups = None if groups is None else _read_groups(groups, truth, self.rows)

    @property
    def n_units(self) -> int:
        """The number of independent units: groups, or else rows."""
        return len(self.rows) if self.groups is None else int(self.groups.max()) + 1

    @cached_property
    def is_plain(self) -> bool:
        """Whether every row is a unit of its own and weighs the same."""
        return self.groups is None and self.row_weights.min() == self.row_weights.max()

    def by_unit(self, values: Floats) -> Floats:
        """Add up one value per row within each unit."""
        return values if self.groups is None else np.bincount(self.groups, values).astype(float)

    def effective_size(self, members: Any = True) -> float:
        """Count the units among some rows, less where a few of them hold most of the weight."""
        if self.is_plain:
            return float(np.count_nonzero(np.broadcast_to(members, len(self.rows))))
        weights = self.by_unit(self.row_weights * members)
        return float(weights.sum() ** 2 / dot(weights, weights)) if weights.any() else 0.0

    @cached_property
    def _labels(self) -> Labels | None:
        """The true classes, also if a user's function is given what looks like two of them."""
        if self.response is None:
            with suppress(ValueError):
                labels = as_labels(self.truth, "y_true")
                return labels if len(labels.classes) == 2 else None
        return self.truth if isinstance(self.truth, Labels) else None

    @cached_property
    def rarest_classes(self) -> dict[Any, float]:
        """The two classes of `y_true` with the fewest rows, and the effective size of each."""
        if (labels := self._labels) is None:
            return {}
        sizes = np.bincount(labels.codes[self.rows])
        rarest = [labels.classes[code] for code in sizes.argsort(kind="stable") if sizes[code]][:2]
        return {label: self.effective_size(labels.mask(label)[self.rows]) for label in rarest}

    def _deciding_classes(self, metric: Any) -> dict[Any, float]:
        """Return the rarest classes if the metric hangs on them, as it does with only two."""
        is_binary = self._labels is not None and len(self._labels.classes) == 2
        hangs = is_binary or metric.balanced or metric.option("average") == "macro"
        return self.rarest_classes if hangs else {}

    def deciding_units(self, metric: Any) -> int:
        """Count the units that set the degrees of freedom: all, or those of a very rare class."""
        rare = [round(size) for size in self._deciding_classes(metric).values() if size < 30]
        return min([self.n_units, *rare])

    def models_agree(self) -> bool:
        """Tell whether the two models predict the same for every row."""
        a, b = self.predictions
        if isinstance(a, Labels):
            return a.classes == b.classes and np.array_equal(a.codes, b.codes)
        return np.array_equal(a, b)

    def require_enough(self, metric: Any = None) -> None:
        """Refuse data on which an interval would be confident and wrong."""
        unit = "rows" if self.groups is None else "groups"
        counted = "" if self.weights is None else ", allowing for their unequal weights"
        needs: list[tuple[str, float, int]] = [(unit, self.n_units, MIN_UNITS)]
        if self.weights is not None:
            needs.append((unit, self.effective_size(), MIN_PER_CLASS))
        if metric is not None:
            if len(self.rarest_classes) == 1:
                raise TooLittleData("Too few classes for an interval or a test: y_true has one.")
            for label, size in self._deciding_classes(metric).items():
                needs.append((f"{unit} of class {label!r}", size, MIN_PER_CLASS))
        for what, size, minimum in needs:
            if round(size) < minimum:
                raise TooLittleData(
                    f"Too few {what} for an interval or a test: there are {size:.0f}{counted}, "
                    f"and it takes at least {minimum}."
                )

    def units(self, tables: Sequence[Any] = ()) -> Units:
        """Choose the units, in an order that does not depend on the order of the rows."""
        if self.groups is not None:
            return Units.distinct(self.groups)
        if self.is_plain and tables and all(_is_one_hot(table) for table in tables):
            cells = np.ravel_multi_index([t.indices for t in tables], [t.shape[1] for t in tables])
            return Units.merged(np.asarray(cells))
        keys = [self.row_weights]
        for values in (*self._amounts.values(), *self.predictions, self.truth):
            values = values.codes if isinstance(values, Labels) else values
            values = values.astype(str) if values.dtype == object else values
            keys.extend(values[self.rows].reshape(len(self.rows), -1).T)
        return Units.distinct(np.lexsort(keys).argsort())

    def replicates(self, resampling: Resampling, *, noise_only: bool = False) -> Floats:
        """Bootstrap every metric for every model, giving shape (metrics, models, resamples).

        With `noise_only`, each resample's deviation is added to totals that hold no signal.
        """
        if not isinstance(self.statistics[0], Additive):
            units = self.units()
            return resampling.run(lambda counts: self._on_rows(counts[units.of_row]), units)
        by_row = [statistic.contributions() for statistic in self.statistics]
        units = self.units(() if isinstance(self.statistics[0], RowWeighted) else by_row)
        adders = [units.table(table).T for table in by_row]
        offset: Any = 0
        if noise_only:
            totals = adders[0] @ units.copies
            first: Any = self.statistics[0]
            offset = (first.without_signal(totals) - totals)[:, None]

        def on_totals(counts: Floats) -> Floats:
            values = np.empty((*self.estimates.shape, counts.shape[1]))
            for model, (statistic, adder) in enumerate(zip(self.statistics, adders, strict=True)):
                resampled = statistic.with_totals(adder @ counts + offset)
                for place, metric in enumerate(self.metrics):
                    values[place, model] = metric.quietly(resampled)
            return values

        return resampling.run(on_totals, units, width=adders[0].shape[0])

    def _on_rows(self, counts: Floats) -> Floats:
        """Evaluate the metrics afresh on the rows of each resample."""
        values = np.full((*self.estimates.shape, counts.shape[1]), np.nan)
        for resample, times in enumerate(counts.T):
            rows = self.rows.repeat(times.astype(np.intp))
            weights = None if self.weights is None else self.weights[rows]
            # A function may refuse a resample that lost a class. Many such are reported later.
            with suppress(ValueError):
                values[..., resample] = self.evaluate(rows, _take(self.truth, rows), weights)
        return values

    @cached_property
    def _amounts(self) -> dict[str, Array]:
        """The options that hold one amount per row."""
        options = self.metrics[0].options.items()
        return {
            name: as_array(one, name) for name, one in options if name in VALUES and np.ndim(one)
        }

    def evaluate(self, rows: Ints, truth: Any, weights: Floats | None) -> Floats:
        """Evaluate the metrics on some rows, given their true values and weights."""
        reader = self.metrics[0]
        amounts = {name: values[rows] for name, values in self._amounts.items()}
        reader = replace(reader, options={**reader.options, **amounts})
        statistics = [reader.read(truth, _take(one, rows), weights) for one in self.predictions]
        return np.array([[metric.quietly(one) for one in statistics] for metric in self.metrics])


def defined(replicates: Floats, name: str) -> Floats:
    """Drop the few resamples in which the metric has no value."""
    kept = replicates[np.isfinite(replicates)]
    if len(kept) < 0.95 * len(replicates):
        raise TooLittleData(
            f"Too few rows or positives for an interval or a test: {name} is undefined in "
            f"{1 - len(kept) / len(replicates):.0%} of the resamples."
        )
    return kept


def warn_no_spread(name: str) -> None:
    """Say that a result of zero width understates the uncertainty."""
    message = (
        f"{name} shows no sampling variation in these rows, which are too few to tell how "
        "uncertain it is: the interval has zero width and is too narrow."
    )
    warnings.warn(message, UserWarning, stacklevel=4)


def _take(values: Labels | Array, rows: Ints) -> Any:
    """Take rows, keeping all classes so that they still match the columns of scores."""
    return (
        Labels(values.classes, values.codes[rows]) if isinstance(values, Labels) else values[rows]
    )


def _is_one_hot(table: Any) -> bool:
    return bool(issparse(table) and table.nnz == table.shape[0] and np.ptp(table.data) == 0)


def _read_groups(groups: Any, truth: Any, rows: Ints) -> Ints:
    array = as_array(groups, "groups")
    # Dates and periods, with or without a time zone, name a group as well as text does.
    if array.dtype.kind == "M" or (array.dtype == object and hasattr(array.flat[0], "year")):
        if any(one is None or one != one for one in set(array.ravel().tolist())):
            raise ValueError("groups contains missing values.")
        groups = array.astype(str)
    labels = as_labels(groups, "groups")
    check_lengths(y_true=truth, groups=labels)
    return labels.take(rows).codes.astype(np.intp)
