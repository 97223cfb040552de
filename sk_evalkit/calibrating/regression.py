"""The regression of outcomes on the logit of a probability, or on the logarithm of an amount."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._typing import Floats
from sk_evalkit._undefined import Undefined, require
from sk_evalkit.calibrating.outcomes import Bins

_COARSE_POINTS = 16_000
_MAX_STEPS = 200


def intercept_and_slope(ties: Bins) -> tuple[float, float]:
    """Fit a logistic or Poisson regression to groups of tied predictions, or raise `Undefined`."""
    are_events, observed = ties.rows.are_events, ties.observed
    predicted = ties.rows.predicted
    if len(ties) < len(predicted):
        predicted = predicted.take(ties.bounds[:-1])
    require(ties.rows.observed.min() >= 0, "y_true has negative amounts", "data")
    # The other predictions have no logit or logarithm.
    usable = slice(
        predicted.searchsorted(0, "right"), predicted.searchsorted(1 if are_events else np.inf)
    )
    predicted, observed, weight = predicted[usable], observed[usable], ties.weight[usable]
    x = _link(predicted, are_events)
    inside = "between 0 and 1" if are_events else "above 0"
    require(len(x) and x[0] < x[-1], f"y_pred has fewer than two distinct values {inside}", "model")
    _require_overlap(observed, are_events)

    centre, spread = x[len(x) // 2], x[-1] - x[0]
    x -= centre
    x /= spread
    points = _Points(x, observed, weight, are_events)
    line = np.append(_link(np.array([dot(observed, weight) / weight.sum()]), are_events), 0)
    if len(x) > 3 * _COARSE_POINTS:
        # From a coarse fit, a pass or two over all rows reach the optimum.
        line = points.coarse().fit(line)[0]
    line, has_converged = points.fit(line)
    if not has_converged:
        raise Undefined("the regression did not converge", "data")
    slope = line[1] / spread
    return float(line[0] - slope * centre), float(slope)


def _link(mean: Floats, are_events: bool) -> Floats:
    linked = np.empty(len(mean))
    for rows in blocks(len(mean)):
        np.log(mean[rows] / (1 - mean[rows]) if are_events else mean[rows], out=linked[rows])
    return linked


def _require_overlap(observed: Floats, are_events: bool) -> None:
    """Refuse outcomes for which the best slope is infinite."""
    some = observed > 0
    others = observed < 1 if are_events else np.ones_like(some)
    cause = "y_true has only one class" if are_events else "y_true is all 0"
    require(some.any() and others.any(), cause, "data")
    for first, second in ((some, others), (others, some)):
        last_of_second = len(second) - 1 - second[::-1].argmax()
        require(first.argmax() < last_of_second, "y_pred separates the outcomes perfectly", "data")


@dataclass(frozen=True)
class _Points:
    """Mean outcomes along a rising x."""

    x: Floats
    y: Floats
    weight: Floats
    are_events: bool

    def coarse(self) -> _Points:
        """Average runs of neighbours."""
        starts = np.arange(0, len(self.x), len(self.x) // _COARSE_POINTS)
        weight = np.add.reduceat(self.weight, starts)
        x, y = (np.add.reduceat(one * self.weight, starts) / weight for one in (self.x, self.y))
        return _Points(x, y, weight, self.are_events)

    def fit(self, line: Floats) -> tuple[Floats, bool]:
        """Run Newton's method from a line, halving any step that lowers the likelihood."""
        best, step = -np.inf, np.zeros(2)
        for _ in range(_MAX_STEPS):
            likelihood, gradient, curvature = self._derivatives(line + step)
            if not likelihood >= best - 1e-12 * abs(best):
                step /= 2
                continue
            line, best = line + step, likelihood
            step = np.linalg.lstsq(curvature, gradient)[0]
            # The error after a step is about its square.
            if (np.abs(step) < 1e-5 * (1 + np.abs(line))).all():
                return line + step, True
        return line, False

    def _derivatives(self, line: Floats) -> tuple[float, Floats, Floats]:
        sums = np.zeros(6)
        for rows in blocks(len(self.x)):
            x, y, weight = self.x[rows], self.y[rows], self.weight[rows]
            linear = line[0] + line[1] * x
            if self.are_events:
                mean = 1 / (1 + np.exp(np.minimum(-linear, 700)))
                cumulant, variance = np.maximum(linear, -700) - np.log(mean), mean * (1 - mean)
            else:
                mean = cumulant = variance = np.exp(np.minimum(linear, 500))
            error, weighted_x = y - mean, weight * x
            sums += [
                dot(weight, y * linear - cumulant),
                dot(weight, error),
                dot(weighted_x, error),
                dot(weight, variance),
                dot(weighted_x, variance),
                dot(weighted_x, variance * x),
            ]
        return sums[0], sums[1:3], sums[[[3, 4], [4, 5]]]
