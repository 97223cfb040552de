"""The distance between the nearest two clusters."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.clusters.distances import Space
from sk_evalkit._statistics.clusters.layout import TILE, Layout, cut
from sk_evalkit._statistics.clusters.points import take
from sk_evalkit._statistics.clusters.search import TIE, Balls, Record, Strip
from sk_evalkit._statistics.clusters.threads import threaded_map
from sk_evalkit._typing import Floats, Ints

Pairs = Iterator[tuple[Ints, Ints]]


def shortest_between(space: Space, layout: Layout, balls: Balls | None) -> float:
    """Find the shortest distance between two rows of different clusters."""
    record = Record(space, layout, longest=False)

    def reach(clusters: Ints) -> Floats:
        assert balls is not None
        return np.asarray(balls.radii[clusters] + _to_beat(record.raw, balls) / 2)

    def strips() -> Iterator[Strip]:
        for left, right in _ClusterPairs(layout, balls, reach).among(np.arange(len(layout.sizes))):
            if record.raw == 0:
                return
            rows = layout.rows_of(left)
            if left is right:
                yield Strip(rows, [rows], mixed=True)
                continue
            others = layout.rows_of(right)
            for near, far in _near_rows(rows, others, balls, record) if balls else [(rows, others)]:
                tiles = [far[tile] for tile in cut(0, len(far))]
                yield from (Strip(near[tile], tiles) for tile in cut(0, len(near)))

    return record.search(strips())


def smallest_linkage(space: Space, layout: Layout, balls: Balls | None, *, average: bool) -> float:
    """Find the smallest mean, or the smallest maximum, of the distances between two clusters.

    Neither is below the distance between the clusters' centres.
    """
    combine = np.add if average else np.maximum
    best = np.inf

    def reach(clusters: Ints) -> Floats:
        assert balls is not None
        return np.full(len(clusters), _to_beat(balls.space.raw(best), balls) / 2)

    def fold(tile: Floats, rows: Ints) -> Floats:
        """Combine the columns of each cluster."""
        if average:
            tile *= layout.shares[rows]
        starts = np.flatnonzero(np.diff(layout.codes[rows], prepend=-1))
        return combine.reduceat(tile, starts, axis=1)

    def strip(rows: Ints, others: Ints, right: Ints) -> tuple[Ints, Floats]:
        measure, clusters = space.measure_from(rows), np.unique(layout.codes[rows])
        linkage = np.zeros((len(clusters), len(right)))
        for tile in cut(0, len(others)):
            part = others[tile]
            folded = fold(fold(space.finish(measure(part)), part).T, rows).T
            first = right.searchsorted(layout.codes[part[0]])
            columns = linkage[:, first : first + folded.shape[1]]
            combine(columns, folded, out=columns)
        return clusters, linkage

    with threaded_map(len(layout) ** 2 / 2) as map_:
        for left, right in _ClusterPairs(layout, balls, reach).among(np.arange(len(layout.sizes))):
            rows, linkage = layout.rows_of(left), np.zeros((len(left), len(right)))
            against_right = partial(strip, others=layout.rows_of(right), right=right)
            for clusters, part in map_(against_right, (rows[t] for t in cut(0, len(rows)))):
                at = left.searchsorted(clusters)
                linkage[at] = combine(linkage[at], part)
            if left is right:
                np.fill_diagonal(linkage, np.inf)
            best = min(best, float(linkage.min()))
    return best


def _to_beat(raw: float, balls: Balls) -> float:
    """Return the Euclidean distance from which a lower bound rules a pair out."""
    return float(np.sqrt(raw)) * (1 - TIE) + balls.rounding


class _ClusterPairs:
    """Halve the clusters again and again, and list the pairs of sets that may hold the nearest two.

    Two clusters are ruled out when their centres are further apart than their two reaches, which
    shrink as the search goes on. Small clusters stay in sets, so that they share tiles.
    """

    def __init__(self, layout: Layout, balls: Balls | None, reach: Callable[[Ints], Floats]):
        self.sizes, self.balls, self.reach = layout.sizes, balls, reach

    def among(self, clusters: Ints) -> Pairs:
        """Cover the pairs within a set. One that fits a tile is paired with itself."""
        if len(clusters) == 1:
            return
        if self.sizes[clusters].sum() <= TILE:
            yield clusters, clusters
            return
        left, right = self._halve(clusters)
        yield from self.among(left)
        yield from self.among(right)
        yield from self._between(left, right)

    def _between(self, left: Ints, right: Ints) -> Pairs:
        if self.balls:
            left, right = self._within_reach(self.balls.centres, left, right)
        if len(left) < len(right):
            left, right = right, left
        if len(right) == 0:
            return
        if len(left) == 1 or self.sizes[left].sum() * self.sizes[right].sum() <= 16 * TILE**2:
            yield left, right
            return
        for half in self._halve(left):
            yield from self._between(half, right)

    def _within_reach(self, centres: Floats, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """Keep the clusters that are within reach of one on the other side."""
        keep_left, keep_right = np.zeros(len(left), dtype=bool), np.zeros(len(right), dtype=bool)
        others, reach = take(centres, right), self.reach(right)
        for block in blocks(len(left), len(right)):
            near = cdist(take(centres, left[block]), others) < np.add.outer(
                self.reach(left[block]), reach
            )
            keep_left[block] = near.any(axis=1)
            keep_right |= near.any(axis=0)
        return left[keep_left], right[keep_right]

    def _halve(self, clusters: Ints) -> tuple[Ints, Ints]:
        if self.balls:
            return _halve(self.balls.centres, clusters)
        return clusters[: len(clusters) // 2], clusters[len(clusters) // 2 :]


def _near_rows(rows: Ints, others: Ints, balls: Balls, record: Record) -> Pairs:
    """List the parts of two sets of rows that may hold a pair closer than the record.

    Projection on a line never lengthens a distance, so a row is ruled out when its projection is
    too far from the other set's. Where many rows remain, as on rings, the larger set is halved.
    """
    coordinates = balls.space.coordinates
    line = _sample(coordinates, others).mean(axis=0) - _sample(coordinates, rows).mean(axis=0)
    if length := np.sqrt(line @ line):
        line = np.append(line / length, (0, 0))
        behind, ahead = (take(balls.space.extended, side) @ line for side in (rows, others))
        front, back = behind.argmax(), ahead.argmin()
        # The two rows that face each other make a good first record.
        record.offer(0, rows[front], others[back])
        reach = _to_beat(record.raw, balls)
        rows, others = rows[behind > ahead[back] - reach], others[ahead < behind[front] + reach]
    if len(rows) < len(others):
        rows, others = others, rows
    if len(others) == 0 or record.raw == 0:
        return
    # The more features, the less often halving rules anything out.
    if len(rows) * len(others) <= TILE**2 * coordinates.shape[1]:
        yield rows, others
        return
    for half in _halve(coordinates, rows):
        yield from _near_rows(half, others, balls, record)


def _sample(points: Floats, rows: Ints) -> Floats:
    return points[rows[:: 1 + len(rows) // 256]]


def _halve(points: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """Split rows at the median of their widest feature, keeping their order."""
    values = points[rows, np.ptp(_sample(points, rows), axis=0).argmax()]
    low = np.zeros(len(rows), dtype=bool)
    low[values.argpartition(len(rows) // 2)[: len(rows) // 2]] = True
    return rows[low], rows[~low]
