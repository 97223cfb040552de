"""Silhouette widths, of all rows or of a sample that stands for them."""

import numpy as np

from sk_evalkit._statistics.clusters.layout import Layout
from sk_evalkit._typing import Floats, Ints


def widths(own: Floats, nearest: Floats, peer_shares: Floats) -> Floats:
    """Turn rows' mean distances, in which each counted itself, into (b - a) / max(a, b)."""
    own = own / peer_shares
    result: Floats = (nearest - own) / np.maximum(own, nearest)
    result[(peer_shares == 0) | np.isnan(result)] = 0
    return result


def draw_sample(layout: Layout, size: int, random: np.random.RandomState) -> tuple[Ints, Floats]:
    """Draw about `size` rows, with weights under which their mean is unbiased for all rows.

    Each cluster gets draws in proportion to its weight, and at least one. They are evenly spaced
    along the cumulative weight of its shuffled rows, so rows of equal weight are never repeated.
    """
    draws = np.rint(size * layout.mass / layout.mass.sum()).clip(min=1).astype(np.intp)
    # The keys belong to the rows of X, so the sample does not depend on the clusters' numbers.
    shuffled = np.lexsort((random.random_sample(len(layout))[layout.order], layout.codes))
    clusters = np.arange(len(draws)).repeat(draws)
    steps = np.arange(len(clusters)) - (draws.cumsum() - draws)[clusters]
    marks = clusters + (steps + random.random_sample()) / draws[clusters]
    positions = layout.shares[shuffled].cumsum().searchsorted(marks, side="right")
    positions = positions.clip(layout.starts[clusters], layout.stops[clusters] - 1)
    return shuffled[positions], (layout.mass / draws)[clusters]
