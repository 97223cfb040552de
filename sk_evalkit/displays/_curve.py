"""Thin and average curves for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from sk_evalkit._typing import Floats

# More columns than a chart has pixels across, even in print.
COLUMNS = 2000


@dataclass(frozen=True)
class Curve:
    """Points in order of rising x, joined by straight lines or by steps."""

    x: Floats
    y: Floats
    steps: bool = False
    """Each y holds from the x before it to its own, as the rule ``score >= x`` does."""
    monotone: bool = False
    open_ends: bool = False
    """The first and last step go on for ever, as those along thresholds do."""
    mirrored: bool = False
    """It is drawn at -x, which turns the rule into ``score <= x``."""

    def points(self) -> tuple[Floats, Floats]:
        """Return where to draw the points."""
        return -self.x if self.mirrored else self.x, self.y

    def at(self, x: Floats) -> Floats:
        """Read the curve's height. It is NaN after the last step."""
        if not self.steps:
            return np.asarray(np.interp(x, self.x, self.y))
        heights = self.y[np.minimum(self.x.searchsorted(x), len(self.y) - 1)]
        return np.where(x <= self.x[-1], heights, np.nan)

    def resembles(self, other: Curve) -> bool:
        """Tell whether two curves are within 1% of their height, so that one can stand for both."""
        if not len(other.x):
            return False
        x = np.union1d(self.x, other.x)
        return bool(np.abs(self.at(x) - other.at(x)).max() <= 0.01 * np.abs(self.y).max())

    def thinned(self) -> Curve:
        """Keep the first, last, lowest and highest point of each column: all that can be seen."""
        x, y = self.x, self.y
        if len(x) > 4 * COLUMNS:
            end = x[-1] if np.isfinite(x[-1]) else x[-2]
            starts = np.unique(x.searchsorted(np.linspace(x[0], end, COLUMNS)))
            # An undefined value at either end must not hide the point beside it.
            kept: list[Any] = [starts, starts[1:] - 1, [1, len(x) - 2, len(x) - 1]]
            if not self.monotone:
                columns = [(a, y[a:b]) for a, b in pairwise([*starts, len(x)])]
                kept += [[a + column.argmin(), a + column.argmax()] for a, column in columns]
            rows = np.unique(np.concatenate(kept))
            x, y = x[rows], y[rows]
        if self.open_ends:
            # The first and last step have no length of their own. Among few steps they need one.
            top = x[-1] if np.isfinite(x[-1]) else x[-2]
            stub = 0.05 * (top - x[0] or abs(top) or 1) if len(x) <= 30 else 0
            x, y = np.r_[x[0] - stub, np.minimum(x, top + stub)], np.r_[y[0], y]
        return replace(self, x=x, y=y)


def mean_of(curves: Sequence[Curve]) -> Curve:
    """Average the heights of several curves."""
    knots = np.unique(np.concatenate([curve.thinned().x for curve in curves]))
    x = np.linspace(knots[0], knots[-1], COLUMNS)
    if len(knots) <= COLUMNS:
        x = np.union1d(x, knots)
    y = np.mean([curve.at(x) for curve in curves], axis=0)
    # A curve may start with a vertical rise, or end with one.
    first, last = np.mean([curve.y[[0, -1]] for curve in curves], axis=0)
    last = last if np.isinf(curves[0].x[-1]) else y[-1]
    return replace(curves[0], x=np.r_[x[0], x, x[-1]], y=np.r_[first, y, last])
