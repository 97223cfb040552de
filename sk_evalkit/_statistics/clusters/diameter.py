"""The longest distance within a cluster."""

from collections.abc import Iterator

import numpy as np

from sk_evalkit._statistics.clusters.distances import Space
from sk_evalkit._statistics.clusters.layout import Layout, cut
from sk_evalkit._statistics.clusters.points import distinct_rows
from sk_evalkit._statistics.clusters.search import TIE, Balls, Record, Strip
from sk_evalkit._typing import Floats, Ints


def longest_within(space: Space, layout: Layout, balls: Balls | None) -> float:
    """Find the longest distance between two rows of one cluster.

    Two rows are no further apart than the sum of their distances from the cluster's centre. So
    rows are taken from the outside in, until that sum cannot beat the record.
    """
    record = Record(space, layout, longest=True)

    def to_beat() -> float:
        return float(np.sqrt(record.raw)) * (1 + TIE)

    def partners(rows: Ints, radii: Floats, tiles: list[slice], own: Ints) -> Iterator[Ints]:
        for tile in tiles:
            if radii[tiles[0].start] + radii[tile.start] <= to_beat():
                return
            yield own if tile is tiles[0] else rows[tile]

    def strips() -> Iterator[Strip]:
        for group in layout.groups:
            if balls and record.raw and 2 * balls.radii[group.clusters].max() <= to_beat():
                continue
            if balls is None or len(group.tiles) == 1:
                for index, tile in enumerate(group.tiles):
                    yield Strip(tile, group.tiles[index:], mixed=len(group.clusters) > 1)
                continue
            rows = _outer_rows(balls, group.rows, to_beat())
            radii, tiles = balls.row_radii[rows], cut(0, len(rows)) if len(rows) else []
            for index, tile in enumerate(tiles):
                if 2 * radii[tile.start] <= to_beat():
                    break
                own = rows[tile]
                yield Strip(own, partners(rows, radii, tiles[index:], own))

    return record.search(strips())


def _outer_rows(balls: Balls, cluster: slice, to_beat: float) -> Ints:
    """List a cluster's rows that may beat the record, from the outside in."""
    radii = balls.row_radii
    rows: Ints = cluster.start + np.flatnonzero(radii[cluster] > to_beat - radii[cluster].max())
    rows = rows[np.argsort(-radii[rows])]
    # No bound tells duplicates apart, so where they abound only one of each is kept.
    if 2 * np.count_nonzero(np.diff(radii[rows])) < len(rows) - 1:
        rows = rows[np.sort(distinct_rows(balls.space.points[rows])[0])]
    return rows
