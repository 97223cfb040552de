"""Each row's mean distance to its own cluster and to the nearest other one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sk_evalkit._statistics.clusters.distances import Rows, Space
from sk_evalkit._statistics.clusters.layout import Group, Layout, cut
from sk_evalkit._statistics.clusters.rivals import Rivals, find_rivals
from sk_evalkit._statistics.clusters.search import Balls
from sk_evalkit._statistics.threads import product
from sk_evalkit._typing import Floats, Ints


def mean_distances(space: Space, layout: Layout, balls: Balls | None) -> tuple[Floats, Floats]:
    """Return every row's two means. That to its own cluster includes the row itself."""
    # A pair of the full pass serves both of its rows.
    if rivals := find_rivals(layout, balls, most=0.4):
        tiles = [np.arange(t.start, t.stop) for group in layout.groups for t in group.tiles]
        with space.threaded_map(len(layout) ** 2 / 2) as map_:
            nearest = list(map_(partial(_to_nearest_rival, space, layout, rivals), tiles))
        return own_means(space, layout), np.concatenate(nearest)
    return _full_pass(space, layout, others=True)


def own_means(space: Space, layout: Layout) -> Floats:
    """Return every row's mean distance to its own cluster."""
    return _full_pass(space, layout, others=False)[0]


def _to_nearest_rival(space: Space, layout: Layout, rivals: Rivals, rows: Ints) -> Floats:
    nearest, is_rival = np.full(len(rows), np.inf), rivals.groups_of(rows)
    for index in np.flatnonzero(is_rival.any(axis=1)):
        at = np.flatnonzero(is_rival[index])
        means = _means_from(space, layout, rows[at], [layout.groups[index]])[1]
        nearest[at] = np.minimum(nearest[at], means)
    return nearest


def _full_pass(space: Space, layout: Layout, *, others: bool) -> tuple[Floats, Floats]:
    """Return every row's two means, visiting each pair of tiles once.

    A tile is measured against the rows from itself onward, and hands those rows their means to its
    own clusters. With `others=False`, only the mean to the own cluster is complete.
    """
    groups = layout.groups
    own, nearest = np.zeros(len(layout)), np.full(len(layout), np.inf)

    def strip(job: tuple[int, slice]) -> tuple[Floats, Floats, Floats]:
        index, tile = job
        group = groups[index]
        ahead = [group._replace(tiles=group.tiles[group.tiles.index(tile) :])]
        ahead += groups[index + 1 :] if others else []
        averager = layout.averager(group, tile)
        handed = np.empty(ahead[-1].rows.stop - tile.stop)

        def hand_back(columns: slice, distances: Floats) -> None:
            # Only the nearest of several whole clusters matters. A part of one stays as it is.
            if columns is not tile:
                at = slice(columns.start - tile.stop, columns.stop - tile.stop)
                product(distances.T, averager).min(axis=1, out=handed[at])

        return (*_means_from(space, layout, tile, ahead, hand_back), handed)

    jobs = [(index, tile) for index, group in enumerate(groups) for tile in group.tiles]
    size = len(layout) * (len(layout) if others else int(layout.sizes.max())) / 2
    with space.threaded_map(size) as map_:
        strips = map_(strip, jobs)
        for group in groups:
            end = group.rows.stop
            to_group = np.zeros(len(layout) - end if others else 0)
            for tile, (to_own, to_nearest, handed) in zip(group.tiles, strips, strict=False):
                own[tile] += to_own
                own[tile.stop : end] += handed[: end - tile.stop]
                to_group += handed[end - tile.stop :]
                np.minimum(nearest[tile], to_nearest, out=nearest[tile])
            later = nearest[end : end + len(to_group)]
            np.minimum(later, to_group, out=later)
    return own, nearest


def mean_distances_of(space: Space, layout: Layout, rows: Ints) -> tuple[Floats, Floats]:
    """Return the two means of some rows, each measured against all rows."""
    with space.threaded_map(len(rows) * len(layout)) as map_:
        strips = map_(
            lambda part: _means_from(space, layout, rows[part], layout.groups), cut(0, len(rows))
        )
        own, nearest = np.hstack(list(strips))
    return own, nearest


def _means_from(
    space: Space,
    layout: Layout,
    rows: Rows,
    groups: list[Group],
    visit: Callable[[slice, Floats], None] = lambda columns, distances: None,
) -> tuple[Floats, Floats]:
    """Measure one tile's worth of rows against groups, and show each tile to `visit`."""
    measure, codes = space.measure_from(rows), layout.codes[rows]
    own, nearest = np.zeros(len(codes)), np.full(len(codes), np.inf)
    lowest, highest = int(codes[0]), int(codes[-1])
    for group in groups:
        means = np.zeros((len(group.clusters), len(codes)))
        for columns in group.tiles:
            distances = space.finish(measure(columns))
            means += product(distances, layout.averager(group, columns)).T
            visit(columns, distances)
        first, last = group.clusters.start, group.clusters.stop
        if first <= highest and lowest < last:
            members = np.arange(*codes.searchsorted((first, last)))
            home = codes[members] - first, members
            own[members] = means[home]
            means[home] = np.inf
        np.minimum(nearest, means.min(axis=0), out=nearest)
    return own, nearest
