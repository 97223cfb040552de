"""Rule out clusters, and then rows, that are too far apart to hold the nearest pair."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.distance import cdist

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.clusters.layout import TILE, Layout
from sk_evalkit._statistics.clusters.points import halve, sample_of, take
from sk_evalkit._statistics.clusters.search import Balls, Record
from sk_evalkit._typing import Ints

type Pairs = Iterator[tuple[Ints, Ints]]


class ClusterPairs:
    """The pairs of sets of clusters that may hold the nearest two, found by repeated halving.

    Small clusters stay in sets, so that they share tiles. A set that fits one tile is paired with
    itself; all other pairs of sets are disjoint.

    Parameters
    ----------
    layout : Layout
    balls : Balls or None
        Without them, nothing is ruled out.
    best : callable
        Gives the raw value to beat, which falls as the search goes on.
    single : bool
        Whether two clusters are as near as their nearest rows. If not, they are taken to be no
        nearer than their centres.
    """

    def __init__(
        self, layout: Layout, balls: Balls | None, best: Callable[[], float], *, single: bool
    ) -> None:
        self.sizes, self.balls, self.best, self.single = layout.sizes, balls, best, single

    def __iter__(self) -> Pairs:
        return self._among(np.arange(len(self.sizes)))

    def _among(self, clusters: Ints) -> Pairs:
        if len(clusters) == 1:
            return
        if self.sizes[clusters].sum() <= TILE:
            yield clusters, clusters
            return
        left, right = self._halve(clusters)
        yield from self._among(left)
        yield from self._among(right)
        yield from self._between(left, right)

    def _between(self, left: Ints, right: Ints) -> Pairs:
        if self.balls:
            left, right = self._within_reach(self.balls, left, right)
        if len(left) == 0:
            return
        if self.sizes[left].sum() * self.sizes[right].sum() > 16 * TILE**2:
            for side, other in sorted([(left, right), (right, left)], key=lambda s: -len(s[0])):
                if self._is_worth_halving(side):
                    for half in self._halve(side):
                        yield from self._between(half, other)
                    return
        yield left, right

    def _within_reach(self, balls: Balls, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """Keep the clusters that may beat the record with one on the other side."""
        keep_left, keep_right = np.zeros(len(left), dtype=bool), np.zeros(len(right), dtype=bool)
        others, reach = take(balls.centres, right), balls.reach(self.best())
        for block in blocks(len(left), len(right)):
            gaps = cdist(take(balls.centres, left[block]), others)
            if self.single:
                gaps -= np.add.outer(balls.radii[left[block]], balls.radii[right])
            near = gaps < reach
            keep_left[block] = near.any(axis=1)
            keep_right |= near.any(axis=0)
        return left[keep_left], right[keep_right]

    def _is_worth_halving(self, clusters: Ints) -> bool:
        """Tell whether a set is more than one heap of clusters, which is better halved by rows."""
        if self.balls and self.single:
            spread = np.linalg.norm(np.ptp(self.balls.centres[clusters], axis=0))
            return bool(spread > 2 * self.balls.radii[clusters].mean())
        return len(clusters) > 1

    def _halve(self, clusters: Ints) -> tuple[Ints, Ints]:
        if self.balls:
            return halve(self.balls.centres, clusters)
        return clusters[: len(clusters) // 2], clusters[len(clusters) // 2 :]


def near_rows(rows: Ints, others: Ints, balls: Balls, record: Record) -> Pairs:
    """List the parts of two sets of rows that may hold a pair closer than the record.

    Projection on a line never lengthens a distance, so a row is ruled out when its projection is
    too far from the other set's. Where many rows remain, as on rings, the larger set is halved.
    """
    coordinates = balls.space.coordinates
    line = sample_of(coordinates, others).mean(axis=0) - sample_of(coordinates, rows).mean(axis=0)
    if length := np.sqrt(line @ line):
        line = np.append(line / length, (0, 0))
        behind, ahead = (
            np.einsum("ij,j->i", take(balls.space.extended, side), line) for side in (rows, others)
        )
        front, back = behind.argmax(), ahead.argmin()
        # The two rows that face each other make a good first record.
        record.offer(0, rows[front], others[back])
        reach = balls.reach(record.raw)
        rows, others = rows[behind > ahead[back] - reach], others[ahead < behind[front] + reach]
    if len(rows) < len(others):
        rows, others = others, rows
    if len(others) == 0 or record.raw == 0:
        return
    # The more features, the less often halving rules anything out.
    if len(rows) * len(others) <= TILE**2 * coordinates.shape[1]:
        yield rows, others
        return
    for half in halve(coordinates, rows):
        yield from near_rows(half, others, balls, record)
