"""Rows sorted by cluster, and cut into tiles that respect the clusters."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sk_evalkit._typing import Floats, Ints

# Rows per side of a tile of distances, which then stays in the processor's cache.
TILE = 384


class Group(NamedTuple):
    """Either one large cluster in several tiles, or whole small clusters that share a tile."""

    clusters: range
    rows: slice
    tiles: list[slice]


def cut(start: int, stop: int) -> list[slice]:
    """Cut a range into the fewest, equal slices of at most a tile's rows."""
    count = max(-((start - stop) // TILE), 1)
    edges = [start + (stop - start) * index // count for index in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


class Layout:
    """The order that makes each cluster one run of rows. All attributes follow that order."""

    def __init__(self, codes: Ints, weights: Floats | None, sizes: Ints, mass: Floats) -> None:
        # NumPy sorts keys of up to 16 bits by radix, in linear time.
        self.order = codes.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
        self.codes = np.arange(len(sizes)).repeat(sizes)
        self.weights = np.ones(len(codes)) if weights is None else weights[self.order]
        self.sizes, self.mass = sizes, mass
        self.stops = sizes.cumsum()
        self.starts = self.stops - sizes

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of its cluster's weight."""
        return self.weights / self.mass[self.codes]

    @cached_property
    def peer_shares(self) -> Floats:
        """The share of its cluster that is left when a row leaves itself out."""
        mass = self.mass[self.codes]
        return (mass - np.minimum(self.weights, 1)) / mass

    @cached_property
    def groups(self) -> list[Group]:
        """The clusters, packed in order."""
        groups, first = [], 0
        while first < len(self.sizes):
            start = int(self.starts[first])
            last = max(int(self.stops.searchsorted(start + TILE, side="right")), first + 1)
            stop = int(self.stops[last - 1])
            groups.append(Group(range(first, last), slice(start, stop), cut(start, stop)))
            first = last
        return groups

    def averager(self, group: Group, tile: slice) -> Floats:
        """Return the (clusters, rows) matrix that sums a tile's rows into cluster means."""
        if len(group.clusters) == 1:
            return self.shares[None, tile]
        matrix = np.zeros((len(group.clusters), tile.stop - tile.start))
        clusters = self.codes[tile] - group.clusters.start
        matrix[clusters, np.arange(len(clusters))] = self.shares[tile]
        return matrix

    def rows_of(self, clusters: Ints) -> Ints:
        """List the rows of some clusters, cluster by cluster."""
        sizes = self.sizes[clusters]
        ends = sizes.cumsum()
        rows: Ints = np.arange(ends[-1]) + (self.stops[clusters] - ends).repeat(sizes)
        return rows
