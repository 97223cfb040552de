"""How sparse each cluster is within, and how sparse the way to the next, as DBCV measures them."""

from collections.abc import Callable

import numpy as np

from sk_evalkit._statistics.clusters.distances import Space
from sk_evalkit._statistics.clusters.layout import Layout, cut
from sk_evalkit._statistics.clusters.points import Points, distinct_rows, take
from sk_evalkit._statistics.clusters.spanning import shortest_links, spanning_tree
from sk_evalkit._typing import Floats, Ints


def sparseness_and_separation(
    points: Points, layout: Layout, clusters: Ints, space_of: Callable[[Points], Space]
) -> tuple[Floats, Floats]:
    """Return two distances for each of some clusters. `points` follow the layout.

    The first is the longest inner edge of the cluster's spanning tree, under mutual reachability.
    The second is the shortest edge from its inner rows to those of another of the clusters.
    """
    sparseness, inner_rows, inner_cores = [], [], []
    for start, stop in zip(layout.starts[clusters], layout.stops[clusters], strict=True):
        rows, copies = distinct_rows(points[start:stop])
        rows += start
        weights = np.bincount(copies, layout.shares[start:stop])
        cores = _core_distances(space_of(take(points, rows)), weights, points.shape[1])
        # Of edges that tie, the tree takes that to the first row, which is then the densest.
        order = _densest_first(cores)
        rows, cores = rows[order], cores[order]
        inner, longest = _inner_part(space_of(take(points, rows)), cores)
        sparseness.append(longest)
        inner_rows.append(rows[inner])
        inner_cores.append(cores[inner])
    space = space_of(take(points, np.concatenate(inner_rows)))
    groups = np.arange(len(clusters)).repeat([len(rows) for rows in inner_rows])
    separation = shortest_links(space, groups, space.raw(np.concatenate(inner_cores)))
    return np.array(sparseness), space.finish(separation)


def _core_distances(space: Space, weights: Floats, n_features: int) -> Floats:
    """Return the power mean of each row's distances to the others, of order -2 `n_features`.

    Such powers overflow, so they are taken of the nearest distance over each, which is at most 1.
    """
    exponent, tiles = 2 * n_features // space.raw_power, cut(0, len(weights))

    def strip(rows: slice) -> Floats:
        measure = space.measure_from(rows)
        nearest, totals = np.full(rows.stop - rows.start, np.inf), np.zeros(rows.stop - rows.start)
        for columns in tiles:
            tile = measure(columns)
            if not tile.all():
                tile[tile == 0] = np.inf  # A row is no neighbour of itself.
            nearer = np.minimum(nearest, tile.min(axis=1)).clip(max=np.finfo(float).max)
            totals *= (nearer / nearest) ** exponent
            ratios = np.divide(nearer[:, None], tile, out=tile)
            totals += np.vecdot(_power(ratios, exponent), weights[columns])
            nearest = nearer
        means = totals / others[rows]
        return space.finish(np.where(nearest < 1e300, nearest * means ** (-1 / exponent), 0))

    with space.threaded_map(len(weights) ** 2) as map_:
        others = np.r_[0, weights[:-1].cumsum()] + np.r_[weights[:0:-1].cumsum()[::-1], 0]
        return np.concatenate(list(map_(strip, tiles)))


def _power(ratios: Floats, exponent: int) -> Floats:
    """Raise by repeated squaring, which is several times as fast as `np.power`."""
    if exponent > 32:  # Arithmetic is slow near underflow, and such powers count for nothing.
        np.maximum(ratios, 1e-300 ** (1 / exponent), out=ratios)
    result = ratios.copy()
    for bit in f"{exponent:b}"[1:]:
        result *= result
        if bit == "1":
            result *= ratios
    return result


def _densest_first(cores: Floats) -> Ints:
    """Sort rows by core distance. Those that differ only by rounding keep their order."""
    order = cores.argsort()
    ranks = np.empty(len(cores), dtype=np.intp)
    ranks[order] = np.r_[0, np.diff(cores[order]) > 1e-9 * cores[order[1:]]].cumsum()
    return ranks.argsort(kind="stable")


def _inner_part(space: Space, cores: Floats) -> tuple[Ints, float]:
    """Return the rows that are not leaves of the spanning tree, and the longest edge among them.

    A tree too small to have such rows, or such edges, is taken whole.
    """
    rows, others, lengths = spanning_tree(space, len(cores), space.raw(cores))
    is_inner = np.bincount(np.r_[rows, others], minlength=len(cores)) > 1
    inner = lengths[is_inner[rows] & is_inner[others]]
    longest = space.finish(inner if len(inner) else lengths).max(initial=0)
    return np.flatnonzero(is_inner | ~is_inner.any()), float(longest)
