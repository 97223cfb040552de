"""Rank the rows of every segment with one sort, and hand the segments to a formula in batches."""

from collections.abc import Iterator

import numpy as np

from sk_evalkit._statistics.base import BLOCK_SIZE, blocks
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.sorting import group_bounds, sort_keys
from sk_evalkit._typing import Bools, Floats, Ints

# A key tells scores apart by their 52 bits of fraction and the 32 highest powers of two.
_SCORE_BITS = 57


def ranking_batches(ranking: Ranking, codes: Ints, sizes: Ints) -> Iterator[tuple[Ints, Ranking]]:
    """Yield segments with a like number of steps, and a ranking that has them as its batch."""
    cells, closing = _cells(ranking, codes, sizes)
    n_steps = np.diff(closing, prepend=-1)
    by_length = n_steps.argsort()
    lengths, start = n_steps[by_length], 0
    while start < len(lengths):
        longest = lengths[start] + lengths[start] // 2
        stop = min(lengths.searchsorted(longest, side="right"), start + BLOCK_SIZE // longest + 1)
        segments, length = by_length[start:stop], lengths[stop - 1]
        last = closing[segments, None]
        steps = last + 1 - n_steps[segments, None] + np.arange(length)
        steps[steps > last] = -1  # shorter segments are padded with the empty step
        # NumPy is fast along the axis that is contiguous in memory, so that is the longer one.
        if length < len(segments):
            totals = cells.take(steps.T, axis=1).reshape(-1, len(segments))
        else:
            totals = cells.take(steps, axis=1).swapaxes(0, 1).reshape(len(segments), -1).T
        yield segments, ranking.with_totals(totals)
        start = stop


def _cells(ranking: Ranking, codes: Ints, sizes: Ints) -> tuple[Floats, Ints]:
    """Weigh the three cells of each step of each segment, and find each one's closing step.

    As in `Ranking.contributions`, the cells are the negatives above the step's score, those tied
    with it, and its positives. One empty step follows the last segment.
    """
    order, is_last = _sort(ranking.scores, codes, len(sizes))
    flags = ranking.is_positive.take(order)
    # A step is a group of ties that holds a positive: the sorted rows from `first` up to `stop`.
    first = np.flatnonzero(flags)
    stop, positives = first + 1, np.ones(len(first), dtype=np.intp)
    if not is_last.all():
        bounds = group_bounds(is_last)
        counts = np.diff(flags.cumsum().take(bounds[1:] - 1), prepend=0)
        steps = np.flatnonzero(counts > 0)
        first, stop, positives = bounds.take(steps), bounds.take(steps + 1), counts.take(steps)
    ends = sizes.cumsum()
    places = first.searchsorted(ends)
    first, stop = np.insert(first, places, ends), np.insert(stop, places, ends)

    cells = np.zeros((3, len(first) + 1))
    above, tied = first - np.append(0, stop[:-1]), stop - first
    if ranking.weights is None:
        cells[0, :-1], cells[2, :-1] = above, np.insert(positives, places, 0)
        np.subtract(tied, cells[2, :-1], out=cells[1, :-1])
    else:
        # Running totals over all segments would drown a light segment in the others' rounding.
        runs = np.add.outer(np.arange(len(first)), [0, cells.shape[1]]).ravel()
        cell = runs.repeat(np.column_stack([above, tied]).ravel()) + cells.shape[1] * flags
        np.add.at(cells.ravel(), cell, ranking.weights.take(order))
    return cells, places + np.arange(len(places))


def _sort(scores: Floats, codes: Ints, n_segments: int) -> tuple[Ints, Bools]:
    """Order the rows by segment and then from the highest score down, and flag where ties end.

    An integer key holds the segment, as many leading bits of the score as fit, and the row.
    """
    n_rows = len(scores)
    row_bits, segment_bits = (n_rows - 1).bit_length(), (n_segments - 1).bit_length()
    dropped = max(_SCORE_BITS - (63 - segment_bits - row_bits), 0)
    keys = np.arange(n_rows, dtype=np.int64)
    with np.errstate(over="ignore"):
        lowest = scores.min()
        top = np.abs(scores.max() - lowest).view(np.int64)
        for rows in blocks(n_rows):
            # Non-negative floats order as their bits do. The zero may be -0.0, hence `abs`.
            depth = top - np.abs(scores[rows] - lowest).view(np.int64)
            np.minimum(depth, 2**_SCORE_BITS - 1, out=depth)
            depth >>= dropped
            depth |= codes[rows] << (_SCORE_BITS - dropped)
            depth <<= row_bits
            keys[rows] |= depth
    sort_keys(keys)
    is_last = np.ones(n_rows, dtype=bool)
    for rows in blocks(n_rows - 1):
        np.greater_equal(keys[1:][rows] ^ keys[:-1][rows], 1 << row_bits, out=is_last[:-1][rows])
    keys &= (1 << row_bits) - 1
    _settle(keys, is_last, scores)
    return keys, is_last


def _settle(order: Ints, is_last: Bools, scores: Floats) -> None:
    """Put in order the runs of scores that differ only in the bits which the keys left out."""
    places = np.flatnonzero(~(is_last & np.roll(is_last, 1)))
    values, ends = scores.take(order.take(places)), is_last.take(places)
    clashes = (values[1:] != values[:-1]) & ~ends[:-1]
    if clashes.any():
        runs = ends.cumsum() - ends
        is_mixed = np.isin(runs, runs[1:][clashes], kind="table")
        places, values, runs = places[is_mixed], values[is_mixed], runs[is_mixed]
        settled = np.lexsort([-values, runs])
        order[places], values = order[places[settled]], values[settled]
        is_last[places[:-1]] |= values[1:] != values[:-1]
