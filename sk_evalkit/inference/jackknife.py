"""Intervals for smooth functions of sums, from what leaving out each unit would change."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Floats
from sk_evalkit.inference.cells import Cells
from sk_evalkit.inference.closed_forms import Bounds
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.spread import LOG_RATIO, MEAN, NO_SHORTER, RATIO, Spread


class Sums:
    """A statistic as totals, the first of which is the weight, and what each unit adds to them."""

    def __init__(self, cells: Cells, design: Design) -> None:
        self.design, self.rebuild, table = design, cells.rebuild, cells.table.T
        self.totals, self.possible = table.sum(axis=1), cells.possible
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
            return self._other_bounds(metric, tail, bootstrap, is_ratio=len(terms) > 1)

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

    def _other_bounds(
        self, metric: Metric, tail: float, bootstrap: Resampling | None, *, is_ratio: bool
    ) -> Bounds | None:
        """Bound anything but a function of one mean. The bootstrap-t finds its own scale."""
        estimate, falls = self.value(metric, self.totals[:, None])[0], self.falls(metric)
        ends = [end for end in metric.range if np.isfinite(end)]
        if bootstrap or not is_ratio or len(ends) != 1 or estimate == ends[0]:
            spread = Spread(falls, self.design, RATIO, self.possible)
            return spread.bounds(estimate, tail, bootstrap) if spread.varies(estimate) else None
        return _bounds_from_end(ends[0], estimate, falls, self.design, tail)


def _bounds_from_end(
    end: float, estimate: float, falls: Floats, design: Design, tail: float
) -> Bounds | None:
    """Bound a ratio by its distance from the end of its range, such as 1 - R².

    The far bound is found on the log scale (Miller, 1968). So is the near one where large errors
    move the ratio, which keeps it from reaching the end. But a huge y that the sample lacks could
    take it there, so the scale turns plain as far as such rows count.
    """
    distance = estimate - end
    # These become the falls of the logarithm, except that one unit with all the error gives 1.
    falls /= distance
    falls /= np.maximum(1 - falls, 1)
    spread = Spread(falls, design, LOG_RATIO)
    if not spread.varies(estimate / distance):
        return None
    above = spread.bounds(0, tail)[1]
    spread.limits = NO_SHORTER
    below = spread.bounds(0, tail)[0]
    power = np.sqrt(design.add(falls.clip(max=0), falls) / design.add(falls, falls))
    least = special.inv_boxcox(below, power) if power * below > -1 else 0
    low, high = sorted([end + distance * least, end + distance * np.exp(above)])
    return low, high


def _ratio(totals: Floats) -> Floats:
    return np.asarray(totals[1] / totals[0])
