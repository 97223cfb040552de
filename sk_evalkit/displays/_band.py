"""Confidence bands around curves."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sk_evalkit._typing import Floats, Seed
from sk_evalkit.displays._style import Line2D, shaded_key
from sk_evalkit.displays._text import given_percent
from sk_evalkit.inference.design import WeightKind

# Curves bend most at their ends, so the steps are finer there.
GRID = np.unique(np.r_[0:101, 0.25, 0.5, 1.5, 2.5, 97.5, 98.5, 99.5, 99.75]) / 100


class Band(NamedTuple):
    """Pointwise confidence bounds on a curve's height."""

    x: Floats
    low: Floats
    high: Floats
    confidence: float


type Bands = Band | list[Band] | None


class Bootstrap(NamedTuple):
    """How to resample a curve. Without a `confidence`, there is no band."""

    confidence: float | None = None
    n_resamples: int = 1000
    random_state: Seed = None
    weight_kind: WeightKind = None

    def band(
        self, bounds: Callable[..., tuple[Floats, Floats]], statistic: Any, x: Floats = GRID
    ) -> Band | None:
        """Bound a curve's heights at some points, if a band was asked for."""
        if self.confidence is None:
            return None
        return Band(x.copy(), *bounds(statistic, x, **self._asdict()), self.confidence)


def draw_bands(line: Line2D, bands: list[Band | None]) -> None:
    """Shade bands in the colour of their line, with one key in the legend for all models."""
    ax: Any = line.axes
    for band in filter(None, bands):
        ax.fill_between(*band[:3], color=line.get_color(), alpha=0.2, linewidth=0)
        shaded_key(ax, f"{given_percent(band.confidence)} pointwise band", color=line.get_color())
