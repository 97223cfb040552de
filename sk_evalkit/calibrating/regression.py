"""The regression of outcomes on the logit of a probability, or on the logarithm of an amount."""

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
        best = None
        for _ in range(_MAX_STEPS):
            step = self._newton_step(line)
            # The error after a step is about its square.
            if (np.abs(step) < 1e-5 * (1 + np.abs(line))).all():
                return line + step, True
            best = self._likelihood(line) if best is None else best
            for _ in range(_MAX_STEPS):
                if (likelihood := self._likelihood(line + step)) >= best - 1e-12 * abs(best):
                    break
                step /= 2
            else:
                break
            line, best = line + step, likelihood
        return line, False

    def _mean(self, linear: Floats) -> Floats:
        if self.are_events:
            return 1 / (1 + np.exp(np.minimum(-linear, 700)))
        return np.exp(np.minimum(linear, 500))

    def _likelihood(self, line: Floats) -> float:
        total = 0.0
        for rows in blocks(len(self.x)):
            linear = line[0] + line[1] * self.x[rows]
            mean = self._mean(linear)
            cumulant = np.maximum(linear, -700) - np.log(mean) if self.are_events else mean
            total += dot(self.weight[rows], self.y[rows] * linear - cumulant)
        return total

    def _newton_step(self, line: Floats) -> Floats:
        sums = np.zeros(5)
        for rows in blocks(len(self.x)):
            x, weight = self.x[rows], self.weight[rows]
            mean = self._mean(line[0] + line[1] * x)
            error, variance = self.y[rows] - mean, mean * (1 - mean) if self.are_events else mean
            weighted_x = weight * x
            sums += [
                dot(weight, error),
                dot(weighted_x, error),
                dot(weight, variance),
                dot(weighted_x, variance),
                dot(weighted_x, variance * x),
            ]
        return np.asarray(np.linalg.lstsq(sums[[[2, 3], [3, 4]]], sums[:2])[0])
