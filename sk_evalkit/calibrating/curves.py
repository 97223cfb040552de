"""The numbers behind the calibration chart."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit.calibrating.isotonic import isotonic_band, isotonic_steps
from sk_evalkit.calibrating.limits import limits_of
from sk_evalkit.calibrating.outcomes import Bins
from sk_evalkit.calibrating.reading import outcomes_of
from sk_evalkit.calibrating.regression import intercept_and_slope
from sk_evalkit.calibrating.table import Layout

type Kind = Literal["bins", "isotonic"]

_VISIBLE_STEPS = 500


class Points(NamedTuple):
    """Mean outcomes against mean predictions, with bounds on the former if they were asked for."""

    expected: Floats
    observed: Floats
    low: Floats | None = None
    high: Floats | None = None


@dataclass(frozen=True)
class Reliability:
    """One calibration curve, and what sums it up."""

    points: Points
    whole: Bins
    slope: float | None = None
    layout: Layout | None = None

    @classmethod
    def of(
        cls,
        predictions: Predictions,
        kind: Kind,
        by: Any,
        n_bins: int,
        confidence: float | None,
        weights_are_counts: bool,
    ) -> Reliability:
        """Measure one class or amount along its prediction, or along the column `by`."""
        rows = outcomes_of(predictions, weights_are_counts)
        tail = None if confidence is None else (1 - confidence) / 2
        if by is not None:
            layout = Layout.by_column(rows, predictions, by, n_bins)
            return cls(_binned(layout.bins, tail), Bins.whole(rows), layout=layout)
        ties, slope = Bins.of_predictions(rows), None
        with suppress(Undefined):
            slope = intercept_and_slope(ties)[1]
        if kind == "bins":
            return cls(_binned(ties.merged_evenly(n_bins), tail), Bins.whole(rows), slope)
        return cls(_stepped(isotonic_steps(ties), tail), Bins.whole(rows), slope)

    @property
    def observed_to_expected(self) -> float | None:
        """The ratio of the totals, if the expected one is above 0."""
        observed, expected = self.whole.observed.item(), self.whole.expected.item()
        return observed / expected if expected > 0 else None


def _binned(bins: Bins, tail: float | None) -> Points:
    bounds = () if tail is None else limits_of(bins).interval(tail)
    return Points(bins.expected, bins.observed, *bounds)


def _stepped(steps: Bins, tail: float | None) -> Points:
    """Give each step a point at either end. Of very many, keep those that can be seen."""
    if len(steps) > 2 * _VISIBLE_STEPS:
        x = steps.ends(steps.rows.predicted)[1]
        by_value = x.searchsorted(np.linspace(x[0], x[-1], _VISIBLE_STEPS))
        by_rank = np.linspace(0, len(x) - 1, _VISIBLE_STEPS).astype(np.intp)
        steps = steps.take(np.union1d(by_value, by_rank))
    bounds = () if tail is None else isotonic_band(steps, tail)
    x = np.column_stack(steps.ends(steps.rows.predicted)).ravel()
    return Points(x, *(heights.repeat(2) for heights in (steps.observed, *bounds)))
