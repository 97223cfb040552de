"""Minimum spanning trees of rows under any distance, by Borůvka's method.

Each group of rows takes its shortest link to another, until one group is left. Rows remember
their nearest few neighbours, so that most rounds measure nothing.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.clusters.distances import Euclidean, Space
from sk_evalkit._statistics.clusters.layout import TILE, cut
from sk_evalkit._statistics.clusters.points import NARROW, halve, squared_norms, take
from sk_evalkit._typing import Floats, Ints

# A link is one integer: the bits of its length, which order as the length does, with the number
# of its far row in place of the last few. Lengths that agree to nine digits then tie, whatever
# the rounding, and the lower row wins.
ROW_BITS = 22
FAR = 2.0**1020
NO_LINK = int(np.array(FAR).view(np.int64))

# Bounds are loosened by this share, so that rounding cannot rule out a tie.
MARGIN = 1e-6


class Edges(NamedTuple):
    """Pairs of rows, and their raw lengths."""

    rows: Ints
    others: Ints
    lengths: Floats


def spanning_tree(space: Space, n_rows: int, cores: Floats | None = None) -> Edges:
    """Return the minimum spanning tree. No edge is shorter than the raw `cores` of its ends."""
    # With cores, most rows' links tie, and the first of them is as good as several.
    links = _Links(space, n_rows, cores, remembered=min(12, n_rows) if cores is None else 1)
    if cores is None and 0 < links.leaves.points.shape[1] <= NARROW:
        links.look_up_neighbours()
    groups, n_groups, found = np.arange(n_rows), n_rows, [np.empty((2, 0), dtype=np.intp)]
    while n_groups > 1:
        ends, doubtful = links.shortest(groups)
        doubts = np.bincount(groups[doubtful], minlength=n_groups)
        if doubts.all():
            # The group that would cost most can wait until another links to it.
            links.search(doubtful[groups[doubtful] != doubts.argmax()], groups)
            continue
        found.append(ends[:, doubts == 0])
        graph = coo_array((np.ones(found[-1].shape[1]), groups[found[-1]]), (n_groups, n_groups))
        n_groups, merged = connected_components(graph, directed=False)
        groups = merged[groups]
    rows, others = np.hstack(found)
    return links.edges(*np.divmod(np.unique(rows * n_rows + others), n_rows))


def shortest_links(space: Space, groups: Ints, cores: Floats) -> Floats:
    """Return the raw length of each group's shortest edge to another."""
    links = _Links(space, len(groups), cores, remembered=1)
    links.search(np.arange(len(groups)), groups)
    return links.edges(*links.shortest(groups)[0]).lengths


class _Links:
    """Each row's shortest links to other groups, as they were when it was last searched.

    Attributes
    ----------
    table : ndarray of shape (n_rows, remembered)
        The links, shortest first.
    floors : ndarray
        No link that the table lacks is below this one.
    """

    def __init__(self, space: Space, n_rows: int, cores: Floats | None, remembered: int) -> None:
        self.space, self.cores = space, cores
        self.row_mask = 2 ** max(ROW_BITS, n_rows.bit_length()) - 1
        self.table = np.full((n_rows, remembered), NO_LINK)
        self.floors = self._rounded(np.zeros(n_rows) if cores is None else cores)
        self.leaves = _Leaves(space, n_rows)

    def look_up_neighbours(self) -> None:
        """Fill the table from a k-d tree."""
        points, count = self.leaves.points, self.table.shape[1]
        tree = KDTree(points, leafsize=24, balanced_tree=False)

        def look_up(rows: Ints) -> None:
            distances, others = tree.query(points[rows], range(1, count + 1))
            self.table[rows] = self._rounded(distances**2) | others

        with self.space.threaded_map(len(points) * TILE) as map_:
            list(map_(look_up, self.leaves.rows))
        self.floors = self.table[:, -1].copy()

    def _rounded(self, lengths: Floats) -> Any:
        return (lengths.view(np.int64) + self.row_mask // 2) & ~self.row_mask

    def _best(self, groups: Ints) -> tuple[Ints, Ints]:
        """Return each row's first link that leaves its group, and each group's least length."""
        first = np.empty(len(groups), dtype=np.int64)
        for rows in blocks(*self.table.shape):
            links = self.table[rows]
            leaves_group = groups[links & self.row_mask] != groups[rows, None]
            links.min(axis=1, out=first[rows], where=leaves_group, initial=NO_LINK)
        best = np.full(groups.max() + 1, NO_LINK)
        np.minimum.at(best, groups, first | self.row_mask)
        return first, best

    def shortest(self, groups: Ints) -> tuple[Ints, Ints]:
        """Return the ends of each group's shortest known link, and the rows that may beat it."""
        (first, best), n_rows = self._best(groups), len(groups)
        to_beat = best[groups]
        rows = np.flatnonzero(first <= to_beat)
        others = first[rows] & self.row_mask
        # Both ends of an edge must rank it alike among its ties, or groups would form a loop.
        pairs = np.full(len(best), n_rows**2)
        codes = np.minimum(rows, others) * n_rows + np.maximum(rows, others)
        np.minimum.at(pairs, groups[rows], codes)
        doubtful = np.flatnonzero((self.floors < first) & (self.floors <= to_beat))
        return np.array(np.divmod(pairs, n_rows)), doubtful

    def search(self, rows: Ints, groups: Ints) -> None:
        """Renew the links of some rows, as far as needed to settle their groups' shortest."""
        # Rows on their own are about to join others, and will then need all of their links.
        is_first = groups.max() + 1 == len(groups)
        best = None if is_first else self._best(groups)[1]
        spans = self.leaves.spans(groups)
        with self.space.threaded_map(len(rows) * len(groups)) as map_:
            list(map_(partial(self._search, groups, spans, best), self.leaves.split(rows)))

    def _search(self, groups: Ints, spans: Ints, best: Ints | None, rows: Ints) -> None:
        """Visit the leaves from near to far. Threads share `best`: any value of it is a bound."""
        own, everyone = groups[rows], np.arange(len(rows))
        cores = np.zeros(len(rows)) if self.cores is None else self.cores[rows]
        lowest, highest = own.min(), own.max()
        table = np.full((len(rows), self.table.shape[1]), NO_LINK)
        floors = np.full(len(rows), NO_LINK)
        gaps = self.leaves.gaps_to_all(rows)
        if lowest == highest:
            gaps[(spans == lowest).all(axis=0)] = FAR
        for _ in range(np.count_nonzero(gaps < FAR)):
            leaf = int(gaps.argmin())
            reach = table[:, -1] if best is None else np.minimum(table[:, -1], best[own])
            if (nearest := self._rounded(gaps[leaf])) > reach.max():
                np.minimum(floors, nearest, out=floors)
                break
            gaps[leaf] = FAR
            near = _within(self._rounded(self.leaves.gaps(rows, leaf)), reach, floors, everyone)
            if len(near) == 0:
                continue
            others = self.leaves.rows[leaf]
            tile = self.space.measure_from(rows[near])(others)
            if self.cores is not None:
                np.maximum(tile, self.cores[others], out=tile)
            if spans[0, leaf] <= highest and lowest <= spans[1, leaf]:
                np.putmask(tile, np.equal.outer(own[near], groups[others]), FAR)
            least = self._rounded(np.maximum(tile.min(axis=1), cores[near]))
            if len(nearer := _within(least, reach, floors, near)):
                tile = tile[near.searchsorted(nearer)] if len(nearer) < len(near) else tile
                table[nearer] = self._merge(table[nearer], tile, cores[nearer], others)
                if best is not None:
                    np.minimum.at(best, own[nearer], table[nearer, 0] | self.row_mask)
        self.table[rows], self.floors[rows] = table, np.minimum(floors, table[:, -1])

    def _merge(self, table: Ints, tile: Floats, cores: Floats, others: Ints) -> Ints:
        """Keep the shortest links of a table and a tile, sorting only those that may be."""
        count = table.shape[1]
        limits = (table[:, -1] | self.row_mask).view(np.float64)
        if len(others) >= count:
            # The smallest entries of `count` sets of columns are that many links already.
            starts = np.arange(count) * (len(others) // count)
            limits = np.minimum(limits, np.minimum.reduceat(tile, starts, axis=1).max(axis=1))
        limits = np.maximum(limits, cores) * (1 + MARGIN)
        at, columns = np.divmod(np.flatnonzero(tile <= limits[:, None]), len(others))
        places = count + np.arange(len(at)) - at.searchsorted(np.arange(len(table)))[at]
        merged = np.full((len(table), places.max(initial=count) + 1), NO_LINK)
        merged[:, :count] = table
        lengths = np.maximum(tile[at, columns], cores[at])
        merged[at, places] = self._rounded(lengths) | others[columns]
        merged.sort(axis=1)
        return merged[:, :count]

    def edges(self, rows: Ints, others: Ints) -> Edges:
        """Measure some pairs again, in full precision."""
        lengths = self.space.pairs(rows, others)
        if self.cores is not None:
            lengths = np.maximum.reduce([lengths, self.cores[rows], self.cores[others]])
        return Edges(rows, others, lengths)


def _within(bounds: Ints, reach: Ints, floors: Ints, rows: Ints) -> Ints:
    """Keep the rows whose bounds are within their reach, and lower the floors of the others."""
    is_beyond = bounds > reach[rows]
    beyond = rows[is_beyond]
    floors[beyond] = np.minimum(floors[beyond], bounds[is_beyond])
    return rows[~is_beyond]


class _Leaves:
    """The rows in sets of at most a tile, each in a box if the space is dense and Euclidean."""

    def __init__(self, space: Space, n_rows: int) -> None:
        # With no features to go by, all gaps come to 0.
        self.points = np.empty((n_rows, 0))
        self.rows = [np.arange(part.start, part.stop) for part in cut(0, n_rows)]
        if isinstance(space, Euclidean) and isinstance(space.points, np.ndarray):
            self.points, self.rows = space.points, [np.arange(n_rows)]
            while len(self.rows[-1]) > TILE:  # The last half is never the smaller.
                self.rows = [half for rows in self.rows for half in halve(self.points, rows)]
        sizes = np.array([len(rows) for rows in self.rows])
        self._order, self._starts = np.concatenate(self.rows), sizes.cumsum() - sizes
        self._lows, self._highs = self.spans(self.points)

    def spans(self, values: Any) -> Any:
        """Return the least and the greatest of the rows' values in each leaf."""
        ordered = take(values, self._order)
        return np.array([end.reduceat(ordered, self._starts) for end in (np.minimum, np.maximum)])

    def split(self, rows: Ints) -> list[Ints]:
        """Sort some rows into their leaves."""
        is_wanted = np.zeros(len(self._order), dtype=bool)
        is_wanted[rows] = True
        return [part for leaf in self.rows if len(part := leaf[is_wanted[leaf]])]

    def gaps_to_all(self, rows: Ints) -> Floats:
        """Return for each leaf a square that none of its distances to some rows is below."""
        points = take(self.points, rows)
        return _squared_excess(self._lows - points.max(axis=0), points.min(axis=0) - self._highs)

    def gaps(self, rows: Ints, leaf: int) -> Floats:
        """Return the same for each of the rows, and one leaf."""
        points = take(self.points, rows)
        return _squared_excess(self._lows[leaf] - points, points - self._highs[leaf])


def _squared_excess(below: Floats, above: Floats) -> Floats:
    return (1 - MARGIN) * squared_norms(np.maximum(np.maximum(below, above), 0))
