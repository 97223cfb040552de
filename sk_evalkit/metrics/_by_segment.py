"""Evaluate metrics on every segment of the rows, many segments to one call of a formula.

A formula takes a statistic with a batch axis. Here the batch is segments, as elsewhere it is
thresholds or resamples, so no metric needs code of its own.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from scipy.sparse import issparse

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._statistics.base import BLOCK_SIZE, Additive, RowWeighted, one_hot
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.residuals import Residuals
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._statistics.segmented_ranking import ranking_batches
from sk_evalkit._typing import Array, Bools, Floats, Ints, Label, Value
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit._validation.keys import renumber
from sk_evalkit._validation.labels import Labels

# Some segments, and their statistic: a batch of them, or that of the one segment's own rows.
type Batch = tuple[Ints, Any]


class Split:
    """The rows that count, by segment. Segments of no weight are left out until `fill`."""

    def __init__(self, predictions: Predictions, codes: Ints) -> None:
        self.n_all = int(codes.max()) + 1
        self.present = np.arange(self.n_all)
        rows = counted_rows(predictions.weights)
        if not isinstance(rows, slice):
            predictions = predictions.take(rows)
            self.present, codes = renumber(codes[rows], self.n_all)
        self.predictions, self.codes = predictions, codes.astype(np.intp, copy=False)
        self.conventions: dict[str, str] = {}
        """For each metric that got a conventional value in some segment, its title and why."""

    def __len__(self) -> int:
        return len(self.present)

    def fill(self, values: Array, empty: float = np.nan) -> Array:
        """Put the segments of no weight back into the last axis."""
        filled = np.full((*values.shape[:-1], self.n_all), empty, dtype=values.dtype)
        filled[..., self.present] = values
        return filled

    @cached_property
    def class_sizes(self) -> Ints | None:
        """The rows of each class of `y_true` in each segment, if there are at most two classes."""
        truth = self.predictions.truth
        if not isinstance(truth, Labels) or len(truth.classes) > 2:
            return None
        cells = self.codes + self.codes
        cells += truth.codes
        return np.bincount(cells, minlength=2 * len(self)).reshape(-1, 2).T

    @cached_property
    def sizes(self) -> Ints:
        """The rows in each segment."""
        return np.bincount(self.codes) if self.class_sizes is None else self.class_sizes.sum(axis=0)

    def total(self, values: Array | None = None) -> Floats:
        """Add up each segment's weighted values or, without values, its weights."""
        weights = self.predictions.weights
        if weights is not None:
            values = weights if values is None else weights * values
        sums = self.sizes if values is None else np.bincount(self.codes, values)
        return sums.astype(np.float64, copy=False)

    def weight_of(self, label: Label) -> Array:
        """Count, or weigh, each segment's rows of one of two classes."""
        truth = self.predictions.truth
        if self.predictions.weights is not None or self.class_sizes is None:
            return self.total(truth.mask(label))
        if label not in truth.classes:
            return np.zeros_like(self.sizes)
        return np.asarray(self.class_sizes[truth.classes.index(label)])

    @cached_property
    def varies(self) -> Bools:
        """Whether each segment holds more than one class or true value."""
        if self.class_sizes is not None:
            return np.asarray(self.class_sizes.all(axis=0))
        truth = self.predictions.truth
        truth = truth.codes if isinstance(truth, Labels) else truth
        if not isinstance(truth, np.ndarray):  # several labels a row
            return self.sizes > 1
        some_row = np.empty(len(self), dtype=np.intp)
        some_row[self.codes] = np.arange(len(truth))
        differs = truth != truth[some_row].take(self.codes, axis=0)
        return np.bincount(self.codes, differs.reshape(len(truth), -1).any(axis=1)) > 0

    @cached_property
    def _order(self) -> tuple[Ints, Ints]:
        # NumPy sorts codes of up to 16 bits by radix.
        narrow = self.codes.astype(np.min_scalar_type(len(self)))
        return narrow.argsort(kind="stable"), self.sizes.cumsum() - self.sizes

    def part(self, segments: Ints | np.intp | int) -> Predictions:
        """Take the rows of one segment, or of several in turn."""
        order, starts = self._order
        sizes = np.atleast_1d(self.sizes[segments])
        offsets = (starts[segments] - (sizes.cumsum() - sizes)).repeat(sizes)
        return self.predictions.take(order.take(offsets + np.arange(len(offsets))))

    def parts(self, segments: Ints) -> list[Predictions]:
        """Take the rows of each of some segments."""
        return [self.part(segment) for segment in segments]

    def values(self, metrics: Sequence[Metric]) -> Floats:
        """Evaluate each metric on each segment."""
        metrics = [metric.complete(self.predictions) for metric in metrics]
        sharing = defaultdict(list)
        for place, metric in enumerate(metrics):
            sharing[id(metric.statistic_of(self.predictions))].append(place)
        values = np.full((len(metrics), len(self)), np.nan)
        for places in sharing.values():
            for segments, statistic in self._batches([metrics[place] for place in places]):
                for place in places:
                    values[place, segments] = self._apply(metrics[place], statistic)
        for metric, own in zip(metrics, values, strict=True):
            if metric.needs == "variety" and self.predictions.task != "multilabel":
                own[~self.varies] = np.nan
        return values

    def _apply(self, metric: Metric, statistic: Any) -> Value:
        try:
            return metric.apply(statistic)
        except Undefined as undefined:
            is_rate = metric.option("average") == "binary" and "zero_division" in metric.defaults
            if is_rate and undefined.blame == "data":
                # With no positives there is no recall. The function's 0 would read as a failure.
                return metric.bind(zero_division=np.nan).quietly(statistic)
            if not np.isnan(undefined.value).any():
                self.conventions[metric.label] = undefined.cause
            return undefined.value
        except ValueError, ZeroDivisionError:
            if not metric.is_foreign:
                raise
            # A stranger's function may refuse a thin segment. If it refuses all rows, it raises.
            self.predictions.once((metric, "works"), lambda: metric.quietly(self._whole(metric)))
            return np.nan

    def _whole(self, metric: Metric) -> Any:
        return metric.statistic_of(self.predictions)

    def _batches(self, metrics: list[Metric]) -> Iterator[Batch]:
        """Cover the segments for metrics that share a statistic. A later batch overrules."""
        whole, segments = self._whole(metrics[0]), np.arange(len(self))
        if isinstance(whole, Ranking):
            yield from ranking_batches(whole, self.codes, self.sizes)
        elif not isinstance(whole, Additive) or not whole.is_exact or is_spoilt(metrics, whole):
            yield from self._singly(metrics[0], segments)
        elif isinstance(whole, RowWeighted):
            yield from self._in_chunks(metrics)
        else:
            table = self._contributions(metrics, whole)
            if table.shape[1] * len(self) > 4 * table.size + BLOCK_SIZE:
                yield from self._in_chunks(metrics)
            else:
                yield segments, _with_segments(whole, table, self.codes, self.sizes)
        if isinstance(whole, Additive) and any(metric.needs == "variety" for metric in metrics):
            yield from self._singly(metrics[0], self._far_and_narrow)

    def _contributions(self, metrics: list[Metric], statistic: Additive) -> Any:
        if isinstance(statistic, RowSums):  # its totals are the terms that formulas have asked for
            for metric in metrics:
                self._apply(metric, statistic)
        return statistic.contributions()

    def _singly(self, metric: Metric, segments: Ints) -> Iterator[Batch]:
        for segment in segments[:, None]:
            yield segment, metric.statistic_of(self.part(segment))

    def _in_chunks(self, metrics: list[Metric]) -> Iterator[Batch]:
        """Batch a few small segments at a time, where totals are nearly as many as rows."""
        by_size = self.sizes.argsort()[::-1]
        while len(by_size):
            count = isqrt(BLOCK_SIZE // self.sizes[by_size[0]])
            count = count if count > 2 else 1
            segments, by_size = by_size[:count], by_size[count:]
            statistic = metrics[0].statistic_of(self.part(segments))
            if count > 1:
                sizes = self.sizes[segments]
                codes = np.arange(len(sizes)).repeat(sizes)
                table = self._contributions(metrics, statistic)
                statistic = _with_segments(statistic, table, codes, sizes)
            yield segments, statistic

    @cached_property
    def _far_and_narrow(self) -> Ints:
        """The segments whose spread would lose digits if measured about the others' centre."""
        truth, is_lost = self.predictions.truth, np.zeros(len(self), dtype=bool)
        if not isinstance(truth, np.ndarray):
            return np.flatnonzero(is_lost)
        weight = self.total()
        for column in truth.reshape(len(truth), -1).T:
            means = self.total(column) / weight
            variances = self.total((column - means.take(self.codes)) ** 2) / weight
            is_lost |= variances < 1e-7 * np.ptp(means) ** 2
        return np.flatnonzero(is_lost & self.varies)


def is_spoilt(metrics: list[Metric], whole: Any) -> bool:
    """Tell whether some amounts leave a metric without sums, though other segments have them."""
    return isinstance(whole, Residuals) and any(np.isnan(one.quietly(whole)) for one in metrics)


def _with_segments(statistic: Additive, table: Any, codes: Ints, sizes: Ints) -> Additive:
    """Add up the rows' contributions by segment, and make the segments a statistic's batch."""
    if issparse(table):
        totals = (table.T @ one_hot(codes, len(sizes), None)).toarray()
    else:
        totals = np.zeros((table.shape[1], len(sizes)))
        for line, column in zip(totals, table.T, strict=True):
            np.add.at(line, codes, column)
    batch = statistic.with_totals(totals)
    if isinstance(batch, RowSums):
        vars(batch)["n_rows"] = sizes
    return batch
