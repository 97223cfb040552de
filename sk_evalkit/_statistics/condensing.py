"""Spare the sort of rows whose order does not matter.

The gain at a cut depends on the order of the rows near it, and otherwise only on how much weight
lies above. A histogram finds those few rows and sums up the rest. Nor does the order of
tied rows matter, which a hash table adds up.
"""

import numpy as np

from sk_evalkit._statistics.base import blocks
from sk_evalkit._typing import Bools, Floats, Ints

_N_BUCKETS = 2048
_WORTHWHILE_ROWS = 50_000
_HASH_BITS = 16
# 2**64 over the golden ratio: the top bits of a product with it depend on all bits of the factor.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def condense(
    is_positive: Bools, scores: Floats, weights: Floats | None, fractions: Floats | float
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


def merge_ties(
    is_positive: Bools, scores: Floats, weights: Floats | None
) -> tuple[Bools, Floats, Floats] | None:
    """Return one heavy row for each common score and class, and the other rows as they are.

    Returns None unless a few thousand scores make up nearly all rows.
    """
    if len(scores) < _WORTHWHILE_ROWS:
        return None
    sample = scores[:: len(scores) // 4000]
    common = np.full(2**_HASH_BITS, np.nan)
    common[_slots(sample)] = sample
    # The rows midway between the sampled ones tell how many the table would miss.
    neighbours = scores[len(scores) // 8000 :: len(scores) // 4000]
    if np.mean(common.take(_slots(neighbours)) != neighbours) > 0.2:
        return None

    cells = np.empty(len(scores), dtype=np.intp)
    is_rare = np.empty(len(scores), dtype=bool)
    for rows in blocks(len(scores)):
        slots = _slots(scores[rows])
        np.not_equal(common.take(slots), scores[rows], out=is_rare[rows])
        np.add(slots + slots, is_positive[rows], out=cells[rows])
    rare = np.flatnonzero(is_rare)
    if len(rare) > len(scores) / 2:
        return None
    cells[rare] = 2 * len(common)  # a cell past the table, which is then cut off
    totals = np.bincount(cells, weights)[: 2 * len(common)]
    held = np.flatnonzero(totals)
    return (
        np.concatenate([held % 2 == 1, is_positive[rare]]),
        np.concatenate([common[held // 2], scores[rare]]),
        np.concatenate([totals[held], np.ones(len(rare)) if weights is None else weights[rare]]),
    )


def _slots(scores: Floats) -> Ints:
    slots = scores.view(np.uint64) * _SCATTER
    slots >>= np.uint64(64 - _HASH_BITS)
    return slots.view(np.int64)
