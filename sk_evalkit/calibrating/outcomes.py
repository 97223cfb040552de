"""Outcomes beside their predictions, and runs of such rows that form bins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from sk_evalkit._predictions import take_rows
from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._statistics.sorting import (
    SortedFlags,
    SortedScores,
    ends_of_runs,
    even_cuts,
    group_bounds,
    running_total,
)
from sk_evalkit._statistics.threads import Map, threaded_map
from sk_evalkit._typing import Array, Floats, Ints

# Bins this large are quicker to sum one by one than through a column of products.
_ROWS_FOR_A_CALL = 5000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What happened in each row that counts, as a flag or an amount, and its predicted mean."""

    observed: Array
    predicted: Floats
    are_events: bool
    weights: Floats | None = None
    weights_are_counts: bool = False
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, rows: Ints | slice, spread: Map = map) -> Outcomes:
        """Keep some rows, in the order given. `spread` may fetch the columns in threads."""
        columns = self.predicted, self.weights, self.observed, self.groups
        predicted, weights, observed, groups = spread(partial(take_rows, rows=rows), columns)
        return Outcomes(
            observed, predicted, self.are_events, weights, self.weights_are_counts, groups
        )

    @property
    def sampling_weights(self) -> Floats | None:
        """The weights, unless they are counts."""
        return None if self.weights_are_counts else self.weights

    @cached_property
    def square_weights(self) -> Floats | None:
        """What each row's squared error counts for in the variance of a total."""
        return self.weights if self.sampling_weights is None else self.sampling_weights**2

    @cached_property
    def usual_weights(self) -> Floats:
        """The geometric mean weight of events and of other rows, or of all if there are none."""
        assert self.weights is not None
        sums = np.zeros(3)
        for rows in blocks(len(self)):
            logs, observed = np.log(self.weights[rows]), self.observed[rows]
            sums += logs.sum(), dot(logs, observed), observed.sum()
        total, own, count = sums
        classes = (own, count), (total - own, len(self) - count)
        means = [part / size if size else total / len(self) for part, size in classes]
        return np.asarray(np.exp(means))


@dataclass(frozen=True, eq=False)
class Bins:
    """Rows that are laid out bin after bin. No bin is empty."""

    rows: Outcomes
    bounds: Ints
    """The number of rows in the first 0, 1, ... bins."""

    @classmethod
    def whole(cls, rows: Outcomes) -> Bins:
        """Put all rows into one bin."""
        return cls(rows, np.array([0, len(rows)]))

    @classmethod
    def of_ties(cls, rows: Outcomes, rising: Array) -> Bins:
        """Give a bin to each value of a column by which the rows are sorted."""
        return cls(rows, group_bounds(ends_of_runs(rising)))

    @classmethod
    def of_predictions(cls, rows: Outcomes) -> Bins:
        """Sort the rows, and give a bin to each distinct prediction from the lowest up."""
        # The fast sorts go from high to low, so they get the negated predictions.
        if rows.are_events and rows.weights is None and rows.groups is None:
            flagged = SortedFlags(-rows.predicted, rows.observed.astype(bool, copy=False), (-1, 0))
            predicted = 0.0 - flagged.scores_at(np.arange(len(rows)))
            rows = replace(rows, observed=flagged.flags.astype(np.float64), predicted=predicted)
            return cls(rows, group_bounds(flagged.is_last))
        by_score = SortedScores(-rows.predicted)
        with threaded_map(8 * len(rows)) as spread:
            rows = rows.take(by_score.order, spread)
        # Flags are quicker to move, and floats to sum.
        rows = replace(rows, observed=rows.observed.astype(np.float64, copy=False))
        return cls(rows, group_bounds(by_score.is_last))

    def merged_evenly(self, n_bins: int) -> Bins:
        """Join neighbours into bins of as equal a weight as they allow."""
        weights = self.rows.weights
        below = self.bounds.astype(np.float64) if weights is None else running_total(self.weight)
        return Bins(self.rows, self.bounds[[0, *even_cuts(below, n_bins), -1]])

    def take(self, bins: Ints) -> Bins:
        """Keep some bins, given in rising order, with their rows."""
        is_kept = np.isin(np.arange(len(self)), bins)
        rows = self.rows.take(np.flatnonzero(self.for_rows(is_kept)))
        return Bins(rows, np.append(0, self.sizes[bins].cumsum()))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def total(self, values: Array, weights: Floats | None = None) -> Floats:
        """Add up a column in each bin."""
        if len(self) * _ROWS_FOR_A_CALL <= len(values):
            sums = [
                values[a:b].sum() if weights is None else dot(values[a:b], weights[a:b])
                for a, b in pairwise(self.bounds)
            ]
            return np.array(sums, dtype=np.float64)
        terms = values if weights is None else values * weights
        return np.asarray(np.add.reduceat(terms, self.bounds[:-1], dtype=np.float64))

    def add_up(self, totals: Callable[[Bins, slice], Sequence[Floats]]) -> Floats:
        """Add up totals by bin a block of rows at a time, so that their terms stay in the cache.

        `totals` gets what a block holds of some bins, and the places of those bins.
        """
        sums: Any = None
        for rows in blocks(len(self.rows)):
            first, end = self.bounds[:-1].searchsorted([rows.start + 1, rows.stop]).tolist()
            bounds = self.bounds[first - 1 : end + 1] - rows.start
            part, places = self.rows.take(rows), slice(first - 1, end)
            bounds[0], bounds[-1] = 0, len(part)
            found = totals(Bins(part, bounds), places)
            sums = np.zeros((len(found), len(self))) if sums is None else sums
            sums[:, places] += found
        return np.asarray(sums)

    def mean(self, values: Array) -> Floats:
        """Take the weighted mean of a column in each bin."""
        if len(self) == len(values):  # predictions without ties
            return values.astype(np.float64, copy=False)
        return self.total(values, self.rows.weights) / self.weight

    def ends(self, values: Array) -> tuple[Array, Array]:
        """Return a column's first and last value in each bin."""
        return values[self.bounds[:-1]], values[self.bounds[1:] - 1]

    def for_rows(self, values: Array) -> Array:
        """Give each row the value of its bin."""
        return values.repeat(self.sizes)

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each bin."""
        return np.diff(self.bounds)

    @cached_property
    def weight(self) -> Floats:
        """The weight of each bin."""
        weights = self.rows.weights
        if weights is None:
            return np.subtract(self.bounds[1:], self.bounds[:-1], dtype=np.float64)
        return weights if len(self) == len(weights) else self.total(weights)

    @cached_property
    def square_weight(self) -> Floats:
        """The variance of each bin's total, if that of every outcome were 1."""
        weights = self.rows.sampling_weights
        return self.weight if weights is None else self.total(weights, weights)

    @cached_property
    def observed(self) -> Floats:
        """The mean outcome in each bin."""
        means = self.mean(self.rows.observed)
        # Rounding can take the weight of events past that of all rows.
        return (
            np.minimum(means, 1) if self.rows.are_events and len(self) < len(self.rows) else means
        )

    @cached_property
    def expected(self) -> Floats:
        """The mean prediction in each bin."""
        return self.mean(self.rows.predicted)
