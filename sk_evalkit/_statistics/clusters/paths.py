"""Mean path distances. That of two rows is the longest step on the best path between them."""

from array import array

import numpy as np

from sk_evalkit._statistics.clusters.layout import Layout
from sk_evalkit._statistics.clusters.spanning import Edges
from sk_evalkit._typing import Floats, Ints


def mean_path_distances(tree: Edges, nodes: Ints, layout: Layout) -> tuple[Floats, Floats]:
    """Return each row's mean distance to its own cluster, and to the nearest other one.

    The best paths run along the spanning tree, in which `nodes` holds each row of the layout.
    Joining its edges from short to long, an edge is the distance of all pairs that it joins. So
    each side gains the edge's length times the other side's share of a cluster.
    """
    n_nodes = int(max(nodes.max(), tree.others.max(initial=0))) + 1
    places, (starts, middles, stops), lengths = _join(tree, n_nodes)
    places = places[nodes]
    # In whole units a running sum is exact, so a long edge leaves no trace on the rows beyond it.
    unit = lengths.max(initial=0) or 1.0
    lengths = lengths / unit * 2.0**61
    own, nearest = np.empty(len(layout)), np.full(len(layout), np.iinfo(np.int64).max)
    for rows in map(slice, layout.starts, layout.stops, strict=True):
        below = np.bincount(places[rows] + 1, layout.shares[rows], n_nodes + 1).cumsum()
        to_left = (lengths * (below[stops] - below[middles])).astype(np.int64)
        to_right = (lengths * (below[middles] - below[starts])).astype(np.int64)
        steps = np.zeros(n_nodes + 1, dtype=np.int64)
        steps[middles] = to_right - to_left
        np.add.at(steps, starts, to_left)
        np.subtract.at(steps, stops, to_right)
        means = steps.cumsum()[places]
        own[rows], means[rows] = means[rows], nearest[rows]
        np.minimum(nearest, means, out=nearest)
    return own / 2.0**61 * unit, nearest / 2.0**61 * unit


def _join(tree: Edges, n_nodes: int) -> tuple[Ints, tuple[Ints, Ints, Ints], Floats]:
    """Line the nodes up so that each edge, taken from short to long, joins two adjacent runs.

    Returns each node's place; the start, the middle and the stop of each join; and its length.
    """
    order = tree.lengths.argsort()
    # A run goes by its first node. The shorter run goes behind, which keeps the chains short.
    leaders, sizes = array("q", range(n_nodes)), array("q", [1]) * n_nodes
    edges, joined, offsets = array("q"), array("q"), array("q")
    ends = tree.rows[order].data, tree.others[order].data
    for edge, left, right in zip(order.data, *ends, strict=True):
        while leaders[left] != left:
            left = leaders[left]
        while leaders[right] != right:
            right = leaders[right]
        if left != right:  # Rounding can part the two views of a tie, and leave a spare edge.
            if sizes[left] < sizes[right]:
                left, right = right, left
            edges.append(edge)
            joined.append(right)
            offsets.append(sizes[left])
            leaders[right] = left
            sizes[left] += sizes[right]
    found = array("q", [0]) * n_nodes
    for right, offset in zip(reversed(joined), reversed(offsets), strict=True):
        found[right] = found[leaders[right]] + offset
    places = np.asarray(found)
    middles = places[joined]
    return (
        places,
        (middles - offsets, middles, middles + np.take(sizes, joined)),
        tree.lengths[edges],
    )
