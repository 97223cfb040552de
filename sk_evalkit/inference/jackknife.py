"""Intervals for smooth functions of sums, from what leaving out each unit would change."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Floats
from sk_evalkit.inference.cells import Cells
from sk_evalkit.inference.closed_forms import Bounds
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.spread import LOG_RATIO, MEAN, RATIO, Spread


class Sums:
    """A statistic as totals, the first of which is the weight, and what each unit adds to them."""

    def __init__(self, cells: Cells, design: Design) -> None:
        self.design, self.rebuild, table = design, cells.rebuild, cells.table.T
        self.totals = table.sum(axis=1)
        if design.groups is not None or design.copies is not None:
            table = np.array([design.by_unit(column) for column in table])
        self.table = table

    def value(self, metric: Metric, totals: Floats) -> Floats:
        """Evaluate a metric on totals of shape (totals, batch)."""
        return np.broadcast_to(metric.quietly(self.rebuild(totals)), totals.shape[1])

    def falls(self, metric: Metric) -> Floats:
        """Return how far a metric falls when each unit is left out."""
        return self._falls(partial(self.value, metric), slice(None), metric.name)

    def _falls(self, value: Callable[[Floats], Floats], terms: Any, name: str) -> Floats:
        totals, falls = self.totals[terms, None], np.empty(self.table.shape[1])
        # The rest is scaled up to the size of the sample, for the sake of metrics that are totals.
        scale, whole = 1 / (1 - 1 / self.design.n_units), value(totals)
        for units in blocks(len(falls), 2):
            rest = totals - self.table[terms, units]
            rest *= scale
            falls[units] = whole - value(rest)
        if not np.isfinite(falls.sum()):
            raise TooLittleData(
                f"Too few rows for an interval or a test: {name} is undefined without one of them."
            )
        return falls

    def bounds(
        self, metric: Metric, resampling: Resampling, *, by_bootstrap: bool
    ) -> Bounds | None:
        """Bound a metric, unless no unit changes it.

        A function of one mean, such as the RMSE, gets that function of the mean's bounds.
        """
        tail, bootstrap = resampling.tail, resampling if by_bootstrap else None
        # A metric uses the totals that spoil it by being NaN.
        spoilt = np.where(np.eye(len(self.totals)), np.nan, self.totals[:, None])
        is_used = np.array([np.isnan(self.value(metric, one[:, None])[0]) for one in spoilt.T])
        (terms,) = is_used[1:].nonzero()
        if len(terms) != 1 or not is_used[0]:
            return self._ratio_bounds(metric, tail, bootstrap)

        term, weight = terms[0] + 1, self.totals[0]
        mean = self.totals[term] / weight
        falls = self._falls(_ratio, slice(0, term + 1, term), metric.name)
        spread = Spread(falls, self.design, MEAN)
        if not spread.varies(mean):
            return None
        totals = np.tile(self.totals[:, None], 2)
        totals[term] = weight * np.array(spread.bounds(mean, tail, bootstrap))
        ends = [self.value(metric, one[:, None])[0] for one in totals.T]
        low, high = np.sort(np.where(np.isnan(ends), metric.range, ends))
        return low, high

    def _ratio_bounds(
        self, metric: Metric, tail: float, bootstrap: Resampling | None
    ) -> Bounds | None:
        """Bound a function of several means.

        If its range has one end, as that of R² has, bound the logarithm of the distance from there
        (Miller, 1968). The interval then leans away from that end, and never reaches it.
        """
        estimate, falls = self.value(metric, self.totals[:, None])[0], self.falls(metric)
        ends = [end for end in metric.range if np.isfinite(end)]
        if len(ends) != 1 or estimate == ends[0]:
            spread = Spread(falls, self.design, RATIO)
            return spread.bounds(estimate, tail, bootstrap) if spread.varies(estimate) else None
        distance = estimate - ends[0]
        # As shares of the greater distance, with or without the unit, these are the falls of the
        # logarithm, except that they stay below 1 where one unit holds all of the error.
        falls /= distance
        falls /= np.maximum(1 - falls, 1)
        spread = Spread(falls, self.design, LOG_RATIO)
        if not spread.varies(estimate / distance):
            return None
        low, high = np.sort(ends[0] + distance * np.exp(spread.bounds(0, tail, bootstrap)))
        return low, high


def _ratio(totals: Floats) -> Floats:
    return np.asarray(totals[1] / totals[0])
