"""The rising function of the predictions that fits the outcomes best."""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import isotonic_regression

from sk_evalkit._typing import Floats
from sk_evalkit.calibrating.limits import limits_of
from sk_evalkit.calibrating.outcomes import Bins

# The steps are chosen by the outcomes, so their means stray further than those of fixed bins.
_WIDENING = 1.15


class Decomposition(NamedTuple):
    """The mean squared error, which is ``miscalibration - discrimination + uncertainty``."""

    miscalibration: float
    discrimination: float
    uncertainty: float


def isotonic_steps(ties: Bins) -> Bins:
    """Pool groups of tied predictions until their mean outcomes rise."""
    fit = isotonic_regression(ties.observed, weights=ties.weight)
    return Bins(ties.rows, ties.bounds[fit.blocks])


def decompose(steps: Bins) -> Decomposition:
    """Compare the squared errors of the predictions, of the steps and of one constant."""

    def squares(part: Bins, places: slice) -> list[Floats]:
        rows = part.rows
        return [
            part.total((rows.observed - predicted) ** 2, rows.weights)
            for predicted in (rows.predicted, part.for_rows(steps.observed[places]))
        ]

    given, recalibrated = (steps.add_up(squares).sum(axis=1) / steps.weight.sum()).tolist()
    shares = steps.weight / steps.weight.sum()
    between = float(shares @ (steps.observed - shares @ steps.observed) ** 2)
    return Decomposition(max(given - recalibrated, 0.0), between, between + recalibrated)


def isotonic_band(steps: Bins, tail: float) -> tuple[Floats, Floats]:
    """Bound the true mean along each step, given that it rises."""
    low, high = limits_of(steps).interval(special.ndtr(_WIDENING * special.ndtri(tail)))
    # A bound from below holds for later steps too, and one from above for earlier ones.
    return np.fmax.accumulate(low), np.fmin.accumulate(high[::-1])[::-1]
