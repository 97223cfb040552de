"""The distance between the nearest two clusters."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sk_evalkit._statistics.clusters.distances import Euclidean, Space
from sk_evalkit._statistics.clusters.layout import TILE, Layout, cut
from sk_evalkit._statistics.clusters.neighbours import rows_in_doubt
from sk_evalkit._statistics.clusters.points import take
from sk_evalkit._statistics.clusters.pruning import ClusterPairs, near_rows
from sk_evalkit._statistics.clusters.search import Balls, Record, Strip
from sk_evalkit._typing import Floats, Ints


def shortest_between(space: Space, layout: Layout, balls: Balls | None) -> float:
    """Find the shortest distance between two rows of different clusters."""
    record = Record(space, layout, longest=False)
    if balls and len(rows := rows_in_doubt(balls, record)) < len(layout):
        _, codes, sizes = np.unique(layout.codes[rows], return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            return record.search([])
        space = Euclidean(
            take(balls.space.points, rows), balls.space.square_times, balls.space.blur
        )
        layout = Layout(codes, None, sizes, sizes.astype(float))
        balls, record.space, record.layout = Balls(space, layout), space, layout

    def strips() -> Iterator[Strip]:
        for left, right in ClusterPairs(layout, balls, lambda: record.raw, single=True):
            if record.raw == 0:
                return
            rows = layout.rows_of(left)
            if left is right:
                yield Strip(rows, [rows], mixed=True)
                continue
            others = layout.rows_of(right)
            for near, far in near_rows(rows, others, balls, record) if balls else [(rows, others)]:
                tiles = [far[tile] for tile in cut(0, len(far))]
                for tile in cut(0, len(near)):
                    if len(near) * len(far) > 2 * TILE**2:
                        yield Strip(near[tile], tiles)
                    else:  # too little to hand to a thread
                        record.scan(Strip(near[tile], tiles))

    return record.search(strips())


def smallest_linkage(space: Space, layout: Layout, balls: Balls | None, *, average: bool) -> float:
    """Find the smallest mean, or the smallest maximum, of the distances between two clusters.

    Neither is below the distance between the clusters' centres.
    """
    combine = np.add if average else np.maximum
    best = np.inf

    def best_raw() -> float:
        return float(space.raw(best))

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

    with space.threaded_map(len(layout) ** 2 / 2) as map_:
        for left, right in ClusterPairs(layout, balls, best_raw, single=False):
            rows, linkage = layout.rows_of(left), np.zeros((len(left), len(right)))
            against_right = partial(strip, others=layout.rows_of(right), right=right)
            for clusters, part in map_(against_right, (rows[t] for t in cut(0, len(rows)))):
                at = left.searchsorted(clusters)
                linkage[at] = combine(linkage[at], part)
            if left is right:
                np.fill_diagonal(linkage, np.inf)
            best = min(best, float(linkage.min()))
    return best
