"""Spare the sort of rows whose order does not matter.

The gain at a cut depends on the order of the rows near it, and otherwise only on how much weight
lies above. A histogram finds those few rows and sums up the rest.
"""

from __future__ import annotations

import numpy as np

from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Bools, Floats, Value

_N_BUCKETS = 2048
_WORTHWHILE_ROWS = 50_000


def condense(
    is_positive: Bools, scores: Floats, weights: Floats | None, fractions: Value
) -> tuple[Bools, Floats, Floats] | None:
    """Return few weighted rows that rank like the given ones near the top `fractions` of weight.

    Returns None where that would save little, as with few rows or heavy ties.
    """
    if len(scores) < _WORTHWHILE_ROWS:
        return None
    sample = np.sort(scores[:: len(scores) // 1000])
    low, high = sample[[5, -6]].tolist()
    if not 1e-300 < high - low < 1e300 or 10 * np.count_nonzero(np.diff(sample)) < len(sample):
        return None

    cells, totals = np.empty(len(scores), dtype=np.int16), np.zeros(2 * _N_BUCKETS)
    for rows in blocks(len(scores)):
        place = scores[rows].clip(low, high)
        place -= low
        place *= (_N_BUCKETS - 1) / (high - low)
        cells[rows] = 2 * place.astype(np.int16) + is_positive[rows]
        totals += np.bincount(cells[rows], None if weights is None else weights[rows], len(totals))
    by_bucket = totals.reshape(-1, 2)

    # Keep the buckets of the cuts and of both ends, each between its two neighbours.
    occupied = np.flatnonzero(by_bucket.any(axis=1))
    below = by_bucket[occupied].sum(axis=1).cumsum()
    at = below.searchsorted((1 - np.append(fractions, [0, 1])) * below[-1])
    kept = np.unique(occupied.take(at[:, None] + [-1, 0, 1], mode="clip"))
    is_kept = np.isin(np.arange(len(totals)) // 2, kept)
    if totals[is_kept].sum() > below[-1] / 4:
        return None
    few = np.flatnonzero(np.concatenate([is_kept.take(cells[r]) for r in blocks(len(cells))]))

    # The other buckets become two heavy rows, tied with a row of the kept bucket below them.
    host = np.empty(_N_BUCKETS)
    host[cells[few] // 2] = scores[few]
    rest = np.add.reduceat((totals * ~is_kept).reshape(-1, 2), kept).ravel()
    return (
        np.concatenate([is_positive[few], np.tile([False, True], len(kept))]),
        np.concatenate([scores[few], host[kept].repeat(2)]),
        np.concatenate([np.ones(len(few)) if weights is None else weights[few], rest]),
    )
