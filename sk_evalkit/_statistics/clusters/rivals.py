"""Rule out the clusters that cannot be a row's nearest on average, from their moments."""

import numpy as np
from scipy.spatial.distance import cdist

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.clusters.distances import WIDE
from sk_evalkit._statistics.clusters.layout import TILE, Layout, cut
from sk_evalkit._statistics.clusters.search import Balls
from sk_evalkit._statistics.threads import product
from sk_evalkit._typing import Bools, Floats, Ints

# With fewer rows to a cluster, the bounds cost as much as the distances that they spare.
FEWEST_ROWS = 12


class Rivals:
    """Bounds on the mean Euclidean distance from any row to each cluster.

    If the squared distances have mean m and standard deviation s, the square of the mean distance
    is at most m, and by Hölder's inequality at least m / (1 + (s / m)²). It is also at least the
    squared distance to the centre.
    """

    def __init__(self, layout: Layout, balls: Balls) -> None:
        self.layout, self.points = layout, balls.space.coordinates
        self.firsts = [group.clusters.start for group in layout.groups]
        shares, starts = layout.shares, layout.starts
        self.centres = np.add.reduceat(self.points * shares[:, None], starts)
        squares = balls.row_radii**2
        self.variances = np.add.reduceat(shares * squares, starts)
        # Fourth powers could overflow or vanish, so they are taken of ratios.
        ratios = np.nan_to_num(squares / self.variances[layout.codes] - 1)
        self.spreads = self.variances * np.sqrt(np.add.reduceat(shares * ratios**2, starts))
        self.widths = np.array([self._width(cluster) for cluster in range(len(starts))])

    def _width(self, cluster: int) -> float:
        """Return a cluster's standard deviation along its longest axis, or a cheaper bound."""
        if self.points.shape[1] > WIDE:
            return float(np.sqrt(self.variances[cluster]))
        covariance = np.zeros((self.points.shape[1],) * 2)
        for rows in cut(int(self.layout.starts[cluster]), int(self.layout.stops[cluster])):
            offsets = (self.points[rows] - self.centres[cluster]).T
            covariance += product(offsets * self.layout.shares[rows], offsets)
        return float(np.sqrt(np.linalg.eigvalsh(covariance)[-1]))

    def groups_of(self, rows: Ints) -> Bools:
        """Flag, for each group of the layout and each row, whether its nearest may be there."""
        return np.hstack([self._flag(rows[part]) for part in blocks(len(rows), len(self.widths))])

    def bounds(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the least and the greatest squared mean distances, of shape (clusters, rows)."""
        to_centres: Floats = cdist(self.centres, self.points[rows], "sqeuclidean")
        upper = to_centres + self.variances[:, None]
        # The squared distance to a row at y from the centre varies as |y|² - 2 y·offset does.
        deviations = 2 * self.widths[:, None] * np.sqrt(to_centres) + self.spreads[:, None]
        return np.fmax(upper / (1 + (deviations / upper) ** 2), to_centres), upper

    def _flag(self, rows: Ints) -> Bools:
        lower, upper = self.bounds(rows)
        own = self.layout.codes[rows], np.arange(len(rows))
        upper[own] = lower[own] = np.inf
        is_rival = lower <= upper.min(axis=0)
        if len(self.firsts) == len(is_rival):  # no clusters share a group
            return is_rival
        return np.asarray(np.logical_or.reduceat(is_rival, self.firsts))


def find_rivals(layout: Layout, balls: Balls | None, *, most: float) -> Rivals | None:
    """Return the bounds, if by a sample of rows they leave at most a share of all pairs."""
    n_rows, n_clusters = len(layout), len(layout.sizes)
    if balls is None or n_clusters < 3 or n_rows < max(4 * TILE, FEWEST_ROWS * n_clusters):
        return None
    rivals, sample = Rivals(layout, balls), np.arange(0, n_rows, 1 + n_rows // 128)
    sizes = np.add.reduceat(layout.sizes, rivals.firsts)
    left = sizes @ rivals.groups_of(sample).mean(axis=1) + (sizes**2).sum() / n_rows / 2
    return rivals if left <= most * n_rows else None
