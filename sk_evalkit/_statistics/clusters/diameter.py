"""The longest distance within a cluster."""

from collections.abc import Iterator

import numpy as np

from sk_evalkit._statistics.clusters.distances import Space
from sk_evalkit._statistics.clusters.layout import Layout, cut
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
            if balls is None or len(group.tiles) == 1:
                for index, tile in enumerate(group.tiles):
                    yield Strip(tile, group.tiles[index:], mixed=len(group.clusters) > 1)
                continue
            radii = balls.row_radii[group.rows]
            outer = np.flatnonzero(radii + radii.max() > to_beat())
            if len(outer) == 0:
                continue
            outer = outer[np.argsort(-radii[outer])]
            rows, radii, tiles = outer + group.rows.start, radii[outer], cut(0, len(outer))
            for index, tile in enumerate(tiles):
                if 2 * radii[tile.start] <= to_beat():
                    break
                own = rows[tile]
                yield Strip(own, partners(rows, radii, tiles[index:], own))

    return record.search(strips())
