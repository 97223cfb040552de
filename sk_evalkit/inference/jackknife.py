"""Intervals for smooth functions of sums, from what leaving out each unit would change."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from scipy import optimize

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Floats
from sk_evalkit.inference.bootstrap import percentiles
from sk_evalkit.inference.cells import Cells
from sk_evalkit.inference.closed_forms import Bounds, critical_value, two_sided_pvalue
from sk_evalkit.inference.design import MIN_UNITS, Design, TooLittleData
from sk_evalkit.inference.resampling import Pools, Resampling, draw_counts

# A tail is taken to be at most this heavy. From 1 on, it would have no mean.
_HEAVIEST_TAIL = 0.72
_MOST_TAIL_UNITS = 300
# In standard errors, the most that a missed row adds to a ratio or a difference.
_FARTHEST_IN_RATIO = 0.8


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
            estimate = self.value(metric, self.totals[:, None])[0]
            spread = Spread(self.falls(metric), self.design, "ratio")
            return spread.bounds(estimate, tail, bootstrap) if spread.varies(estimate) else None

        term, weight = terms[0] + 1, self.totals[0]
        mean = self.totals[term] / weight
        falls = self._falls(_ratio, slice(0, term + 1, term), metric.name)
        spread = Spread(falls, self.design, "mean")
        if not spread.varies(mean):
            return None
        totals = np.tile(self.totals[:, None], 2)
        totals[term] = weight * np.array(spread.bounds(mean, tail, bootstrap))
        ends = [self.value(metric, one[:, None])[0] for one in totals.T]
        low, high = np.sort(np.where(np.isnan(ends), metric.range, ends))
        return low, high


def _ratio(totals: Floats) -> Floats:
    return np.asarray(totals[1] / totals[0])


class Spread:
    """The sampling distribution of an estimate, judged by how it falls without each unit.

    A bound starts from the jackknife's standard error and Student's t, moved for skew by the
    Cornish-Fisher term of a studentised mean (Johnson, 1978). That is too short when the sample
    lacks the far end of a long tail, as most do. So it also allows for the rows that may have been
    missed, -ln(tail) of them by the rule of three, at the mean size that a Pareto tail fitted to
    the largest rows gives them (Hill, 1975; Weissman, 1978).
    """

    def __init__(
        self, falls: Floats, design: Design, of: Literal["mean", "ratio", "difference"]
    ) -> None:
        self.design, self._is_mean = design, of == "mean"
        # The skew of unequal units, or of a difference, is too often chance to shorten a side by.
        self._may_shorten = design.is_plain and of != "difference"
        self.residuals = falls - design.add(falls) / design.n_units
        self.residuals *= np.sqrt(1 - 1 / design.n_units)
        # Scaled first, so that the powers of tiny or huge residuals stay within float64.
        self._largest = max(self.residuals.max(), -self.residuals.min()) or 1.0
        self.residuals /= self._largest
        self._norm = np.sqrt(design.add(self.residuals, self.residuals))
        self.error = float(self._norm * self._largest)
        self.freedom = max(design.effective() - 1, 1)

    def varies(self, size: float) -> bool:
        """Tell whether the error is more than the rounding of values of some size."""
        return bool(self.error > 1e-14 * np.sqrt(self.design.n_units) * abs(size))

    @cached_property
    def _skew(self) -> float:
        return float(self.design.add(self.residuals**2, self.residuals) / self._norm**3)

    def _unseen(self, side: int) -> float:
        """Return, in standard errors, how far beyond the largest row on a side another would be."""
        k = min(int(np.sqrt(self.design.n_units)), _MOST_TAIL_UNITS)
        sizes, copies = side * self.residuals, self.design.copies
        if copies is None:
            top = np.sort(np.partition(sizes, -k - 1)[-k - 1 :])[::-1]
        else:
            units = sizes.argsort()[::-1][: k + 1]
            top = sizes[units[copies[units].cumsum().searchsorted(np.arange(k + 1), side="right")]]
        beyond = top[0]  # if too few rows lie on this side to show a tail
        if top[-1] > 1e-9:
            fitted = np.log(top[:-1] / top[-1]).mean()
            shape = min(fitted, _HEAVIEST_TAIL)
            # A huge row moves a mean without limit. In a ratio or a difference it enters twice.
            largest = min(top[-1] * k ** (fitted if self._is_mean else shape), top[0])
            beyond = largest * shape / (1 - shape)
        # A handful of units is all tail, and Student's t has allowed for that.
        errors = float(beyond / self._norm * (1 - MIN_UNITS / self.design.n_units))
        return errors if self._is_mean else min(errors, _FARTHEST_IN_RATIO)

    def _reach(self, side: int, unseen: float, critical: float) -> float:
        """Return how many standard errors a bound lies from the estimate."""
        least = -critical / 4 if self._may_shorten else 0
        # One huge row has already widened the jackknife of a ratio or a difference.
        most = critical if self._is_mean else critical / 2
        moved = critical + np.clip(side * self._skew * (2 * critical**2 + 1) / 6, least, most)
        missed = -np.log(two_sided_pvalue(self.freedom, critical) / 2 + 1e-300)
        return float(np.hypot(moved, unseen * min(missed, 2 * critical)))

    def bounds(self, estimate: float, tail: float, bootstrap: Resampling | None = None) -> Bounds:
        """Return the interval. With `bootstrap`, the bootstrap-t stands in for t and the skew."""
        if bootstrap is None:
            critical = critical_value(self.freedom, tail)
            below, above = (self._reach(side, self._unseen(side), critical) for side in (-1, 1))
        else:
            missed = -np.log(tail) * np.array([self._unseen(-1), self._unseen(1)])
            below, above = np.hypot(self._bootstrap_t(bootstrap), missed)
        return estimate - below * self.error, estimate + above * self.error

    def pvalue(self, estimate: float) -> float:
        """Return the level at which the interval just reaches 0."""
        side, distance = (1 if estimate < 0 else -1), abs(estimate) / self.error
        unseen = self._unseen(side)
        critical = optimize.brentq(
            lambda critical: self._reach(side, unseen, critical) - distance, 0, 2 * distance
        )
        return two_sided_pvalue(self.freedom, critical)

    def _bootstrap_t(self, resampling: Resampling) -> Floats:
        """Return how many standard errors to reach below and above, from resampled pivots."""
        seed, copies = resampling.seed(), self.design.copies
        units = Design(len(self.residuals), copies, None, "counts")
        powers = (self.residuals[:, None] / self._norm) ** [1, 2] * units.weights[:, None]
        pools = Pools.of(powers, units, seed)
        pivots = resampling.run(partial(_pivots, pools), seed, len(pools.copies))
        # A resample that lacks the few rows that differ has no spread to divide by.
        farthest = 3 * critical_value(self.freedom, resampling.tail)
        pivots = np.nan_to_num(pivots).clip(-farthest, farthest)
        return np.abs(percentiles(pivots, resampling.tail))[::-1]


def _pivots(pools: Pools, rng: np.random.Generator, size: int) -> Floats:
    counts = draw_counts(pools.copies, rng, size).T
    sums, squares = pools.lines @ counts
    return np.asarray(sums / np.sqrt(np.maximum(squares - sums**2 / (pools.sizes @ counts), 0)))
