"""The sampling distribution of an estimate, judged by how it falls without each unit."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import optimize

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.quantiles import largest
from sk_evalkit._typing import Floats
from sk_evalkit.inference.bootstrap import percentiles
from sk_evalkit.inference.closed_forms import Bounds, critical_value, two_sided_pvalue
from sk_evalkit.inference.design import MIN_UNITS, Design
from sk_evalkit.inference.resampling import Pools, Resampling, draw_counts

# A tail is taken to be at most this heavy. From 1 on, it would have no mean.
_HEAVIEST_TAIL = 0.72
_MOST_TAIL_UNITS = 300


class Limits(NamedTuple):
    """How far a sample's skew and tails may move a bound."""

    shorter: float
    longer: float
    """The most that the skew takes from a side or adds to it, as shares of the critical value."""
    missed_row: float
    """The most that a missed row adds, in standard errors."""


MEAN = Limits(1 / 4, 1, np.inf)
# A huge row moves a mean without limit. It enters a ratio or a difference twice, and has already
# widened their jackknife.
RATIO = Limits(1 / 4, 1 / 2, 0.8)
MEAN_OR_RATIO = RATIO._replace(missed_row=1.5)
# For a skew that is too often chance to shorten a side by, as that of a difference is.
NO_SHORTER = RATIO._replace(shorter=0)
# The logarithm has taken out the skew that large errors give to a ratio.
LOG_RATIO = Limits(0, 0, 0.5)


class Spread:
    """An estimate's standard error, bounds and p-value.

    A bound starts from the jackknife's standard error and Student's t, moved for skew by the
    Cornish-Fisher term of a studentised mean (Johnson, 1978). That is too short when the sample
    lacks the far end of a long tail, as most do. So it also allows for the rows that may have been
    missed, -ln(tail) of them by the rule of three, at the mean size that a Pareto tail fitted to
    the largest rows gives them (Hill, 1975; Weissman, 1978). `possible` gives the sizes of rows
    that are known to exist, such as a costly mistake that the model did not happen to make.
    """

    def __init__(
        self, falls: Floats, design: Design, limits: Limits, possible: Bounds = (0, 0)
    ) -> None:
        self.design, self.limits = design, limits
        self._possible = {-1: -possible[0], 1: possible[1]}
        self.residuals = falls - design.add(falls) / design.n_units
        self.residuals *= np.sqrt(1 - 1 / design.n_units)
        # Scaled first, so that the powers of tiny or huge residuals stay within float64.
        self._largest = max(self.residuals.max(), -self.residuals.min()) or 1.0
        self.residuals /= self._largest
        self._norm = np.sqrt(design.add(self.residuals, self.residuals))
        self.error = float(self._norm * self._largest)
        self.freedom = max(design.effective() - 1, 1)
        self._missed_rows = {
            side: self._beyond(self.residuals, side) * self._largest for side in (-1, 1)
        }

    def varies(self, size: float) -> bool:
        """Tell whether the error is more than the rounding of values of some size."""
        return bool(self.error > 1e-14 * np.sqrt(self.design.n_units) * abs(size))

    @cached_property
    def _skew(self) -> float:
        return float(self.design.add(self.residuals**2, self.residuals) / self._norm**3)

    def _beyond(self, falls: Floats, side: int) -> float:
        """Return how far beyond the largest fall on a side another would be."""
        k = min(int(np.sqrt(self.design.n_units)), _MOST_TAIL_UNITS)
        sizes, copies = falls if side > 0 else -falls, self.design.copies
        if copies is None:
            top = largest(sizes, k + 1)
        else:
            units = sizes.argsort()[::-1][: k + 1]
            top = sizes[units[copies[units].cumsum().searchsorted(np.arange(k + 1), side="right")]]
        if top[-1] <= 1e-9 * max(top[0], 0):  # too few rows lie on this side to show a tail
            return float(top[0])
        fitted = np.log(top[:-1] / top[-1]).mean()
        shape = min(fitted, _HEAVIEST_TAIL)
        is_limited = self.limits.missed_row < np.inf
        edge = min(top[-1] * k ** (shape if is_limited else fitted), top[0])
        return float(edge * shape / (1 - shape))

    def unseen(self, side: int) -> float:
        """Return what a missed row adds to a side, in standard errors."""
        # A handful of units is all tail, and Student's t has allowed for that.
        errors = self._missed_rows[side] / self.error * (1 - MIN_UNITS / self.design.n_units)
        return max(min(errors, self.limits.missed_row), self._possible[side] / self.error)

    def _reach(self, side: int, unseen: float, critical: float) -> float:
        """Return how many standard errors a bound lies from the estimate."""
        # The skew of unequal units is too often chance to shorten a side by.
        least = -critical * self.limits.shorter if self.design.is_plain else 0
        most = critical * self.limits.longer
        moved = critical + min(max(side * self._skew * (2 * critical**2 + 1) / 6, least), most)
        missed = -np.log(two_sided_pvalue(self.freedom, critical) / 2 + 1e-300)
        return float(np.hypot(moved, unseen * min(missed, 2 * critical)))

    def bounds(self, estimate: float, tail: float, bootstrap: Resampling | None = None) -> Bounds:
        """Return the interval. With `bootstrap`, the bootstrap-t stands in for t and the skew."""
        if bootstrap is None:
            critical = critical_value(self.freedom, tail)
            below, above = (self._reach(side, self.unseen(side), critical) for side in (-1, 1))
        else:
            missed = -np.log(tail) * np.array([self.unseen(-1), self.unseen(1)])
            below, above = np.hypot(self._bootstrap_t(bootstrap), missed)
        return estimate - below * self.error, estimate + above * self.error

    def pvalue(self, estimate: float) -> float:
        """Return the level at which the interval just reaches 0."""
        side, distance = (1 if estimate < 0 else -1), abs(estimate) / self.error
        unseen = self.unseen(side)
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


class Difference(Spread):
    """The spread of one model's estimate less another's."""

    def __init__(self, first: Floats, second: Floats, design: Design, metric: Metric) -> None:
        super().__init__(first - second, design, NO_SHORTER)
        together = _togetherness(first, second, design)
        # A sample that lacks one model's worst rows flatters it. If the other errs on other rows,
        # their differences look even, and only its own errors show the longer tail.
        worse = {"low": 1, "high": -1}.get(str(metric.best), 0)
        excess = worse and worse * (self._beyond(first, worse) - self._beyond(second, worse))
        excess *= 1 - together**2
        # Where only the order of the predictions counts, the long tail is that of y. A huge y may
        # favour either model, so the tails of the two sides cancel.
        shared = together if metric.statistic is Lorenz else 0
        own = self._missed_rows
        self._missed_rows = {
            side: size - shared * min(own.values()) + max(side * excess, 0)
            for side, size in own.items()
        }


def _togetherness(first: Floats, second: Floats, design: Design) -> float:
    """Tell from 0 to 1 how far the same units move two estimates."""
    a, b = (falls / (np.ptp(falls) or 1) for falls in (first, second))  # squares stay in range
    sizes = np.sqrt(design.add(a, a) * design.add(b, b))
    return float(np.clip(design.add(a, b) / sizes, 0, 1)) if sizes else 0.0


def _pivots(pools: Pools, rng: np.random.Generator, size: int) -> Floats:
    counts = draw_counts(pools.copies, rng, size).T
    sums, squares = pools.lines @ counts
    return np.asarray(sums / np.sqrt(np.maximum(squares - sums**2 / (pools.sizes @ counts), 0)))
