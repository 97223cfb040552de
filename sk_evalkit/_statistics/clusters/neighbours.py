"""Look for the nearest pair of two clusters among each row's nearest neighbours.

That is the quick way where clusters lie in a heap or are tiny, so that balls rule out few of them.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sk_evalkit._statistics.clusters.layout import TILE
from sk_evalkit._statistics.clusters.points import NARROW, take
from sk_evalkit._statistics.clusters.search import Balls, Record
from sk_evalkit._typing import Floats, Ints

# The mean size up to which a row's neighbours can be listed past the end of its own cluster.
TINY = 16


def rows_in_doubt(balls: Balls, record: Record) -> Ints:
    """Improve the record, and list the rows between which a nearer pair may remain."""
    layout = balls.layout
    rows = np.arange(len(layout))
    if balls.space.points.shape[1] > NARROW or len(rows) < 32 * TILE:
        return rows
    if len(rows) <= TINY * len(layout.sizes):
        return _search(balls, record, _search(balls, record, rows, 2), 2 * TINY)
    some = slice(None, None, 1 + len(layout.sizes) // 32)
    centres_within = cdist(balls.centres[some], balls.centres) < balls.radii[some, None]
    return _search(balls, record, rows, 2) if centres_within.sum(axis=1).mean() >= 3 else rows


def _search(balls: Balls, record: Record, rows: Ints, count: int) -> Ints:
    """Offer each row's nearest `count`, and keep the rows whose last is nearer than the record."""
    space, codes = balls.space, balls.layout.codes
    if len(rows) < 2:
        return rows

    def offer(ends: Ints, others: Ints, squares: Floats) -> None:
        squares = np.where(codes[ends] != codes[others], squares, np.inf)
        if squares[at := np.unravel_index(squares.argmin(), squares.shape)] < np.inf:
            record.offer(0, int(np.broadcast_to(ends, squares.shape)[at]), int(others[at]))

    tree = KDTree(take(space.points, rows), 32, compact_nodes=False, balanced_tree=False)
    # Rows next to each other in the tree give a first record, which shortens every query.
    ordered = rows[tree.indices]
    steps = space.pairs(ordered[1:], ordered[:-1])
    offer(ordered[1:], ordered[:-1], steps)
    if record.raw == 0:
        return rows[:0]
    if 2 * np.count_nonzero(steps) < len(steps):  # A tree cannot split equal rows.
        return _search(balls, record, np.sort(ordered[np.r_[True, steps > 0]]), count)

    def query(part: Ints) -> Ints:
        reach = np.sqrt(record.raw)
        distances, places = tree.query(take(space.points, part), count, distance_upper_bound=reach)
        offer(part[:, None], rows.take(places, mode="clip"), distances)
        return part.compress(distances[:, -1] < np.sqrt(record.raw))

    with space.threaded_map(len(rows) * TILE) as map_:
        parts = np.array_split(ordered, 1 + len(rows) // 2**13)
        return np.sort(np.concatenate(list(map_(query, parts))))
