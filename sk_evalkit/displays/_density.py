"""Draw many points as shaded bins."""

from typing import Any

import numpy as np

from sk_evalkit._typing import Floats, Ints
from sk_evalkit.displays._style import Axes

BINS = 120


def draw_density(
    ax: Axes, x: Floats, y: Floats, weights: Floats | None, color: Any, *, square: bool
) -> Any:
    """Shade each bin by the logarithm of its weight, in one see-through colour.

    With `square`, both axes get the same bins.
    """
    from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba

    spans = np.array([[x.min(), x.max()], [y.min(), y.max()]])
    if square:
        spans[:] = spans.min(), spans.max()
    (columns, x_edges), (rows, y_edges) = _bin(ax.xaxis, x, spans[0]), _bin(ax.yaxis, y, spans[1])
    totals = np.bincount(rows * BINS + columns, weights, BINS**2).reshape(BINS, BINS)
    ramp = LinearSegmentedColormap.from_list("density", [to_rgba(color, 0.4), to_rgba(color, 1)])
    shown: Any = np.ma.masked_equal(totals, 0)
    # A few crowded bins must not leave all others pale.
    low, high = np.quantile(shown.compressed(), [0, 0.97])
    norm = LogNorm(low, high) if low < high else LogNorm(high / 2, high)
    mesh = ax.pcolormesh(x_edges, y_edges, shown, cmap=ramp, norm=norm, rasterized=True)
    mesh.sticky_edges.x.clear()
    mesh.sticky_edges.y.clear()
    return mesh


def _bin(axis: Any, values: Floats, span: Floats) -> tuple[Ints, Floats]:
    """Return each value's bin and the edges, for bins that look equal on the axis's scale."""
    scale = axis.get_transform()
    places, (low, high) = scale.transform(values), scale.transform(span)
    if low == high:
        low, high = low + np.array([-0.01, 0.01]) * (abs(low) or 1)
    bins = ((places - low) * (BINS / (high - low))).astype(np.intp)
    edges = scale.inverted().transform(np.linspace(low, high, BINS + 1))
    return np.minimum(bins, BINS - 1, out=bins), edges
