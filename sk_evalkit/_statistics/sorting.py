"""Sort scores from high to low at the speed of `np.sort`, which is far above `np.argsort`'s.

What must travel with a score, its class or its row number, rides in the low bits of an integer
key that orders as the score does.
"""

import math

import numpy as np

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.threads import threaded_map
from sk_evalkit._typing import Array, Bools, Floats, Ints

_MAX_KEY = 2**63 - 1
# Fewer keys than this are sorted without a look at their order or at the threads.
_MANY_KEYS = 2**16


class SortedScores:
    """The order of the rows from the highest score down, and where its groups of ties end."""

    def __init__(self, scores: Floats) -> None:
        n_rows, lowest = len(scores), scores.min()
        row_bits = (1 << (n_rows - 1).bit_length()) - 1
        keys = np.arange(n_rows, dtype=np.int64)
        with np.errstate(over="ignore"):
            for rows in blocks(n_rows):
                # Non-negative floats order as their bits do.
                keys[rows] |= ~(scores[rows] - lowest).view(np.int64) & (_MAX_KEY ^ row_bits)
        sort_keys(keys)
        alike = np.zeros(n_rows + 1, dtype=bool)
        for rows in blocks(n_rows - 1):
            np.less_equal(keys[1:][rows] ^ keys[:-1][rows], row_bits, out=alike[1:-1][rows])
        keys &= row_bits
        self.order: Ints = keys
        self.is_last = np.ones(n_rows, dtype=bool)
        self._scores = scores

        # Alike keys are ties, or scores that differ only in the bits given up for the row number.
        is_few = 2 * np.count_nonzero(alike) < n_rows
        places = np.flatnonzero(alike[1:] | alike[:-1]) if is_few else slice(None)
        rows_there = keys[places]
        values = scores.take(rows_there)
        if clashes := np.count_nonzero(values[1:] > values[:-1]):
            nearly_sorted = 100 * clashes < len(values)
            repaired = np.argsort(-values, kind="stable" if nearly_sorted else None)
            keys[places], values = rows_there.take(repaired), values.take(repaired)
        self.is_last[places] = ends_of_runs(values)

    def scores_at(self, places: Ints) -> Floats:
        """Return the scores at some places in the order."""
        return np.take(self._scores, self.order.take(places))


class SortedFlags:
    """Scores in descending order, each with one bit: exact, and with no rows to look up.

    Raises `FloatingPointError` if the scores span more than 300 orders of magnitude on both sides
    of 1, which leaves no bit to spare.
    """

    def __init__(self, scores: Floats, flags: Bools, bounds: tuple[float, float]) -> None:
        # Below 2, the top bit of a float's exponent is clear. Powers of two scale without loss.
        self._exponent = max(math.frexp(max(-bounds[0], bounds[1]))[1] - 1, 0)
        keys = np.empty(len(scores), dtype=np.int64)
        with np.errstate(under="raise"):
            for rows in blocks(len(scores)):
                bits = (scores[rows] * 0.5**self._exponent).view(np.int64)
                doubled, key = bits + bits, keys[rows]
                if bounds[0] < 0:
                    # From sign and magnitude to two's complement, where the two zeros are one.
                    bits >>= 63
                    doubled ^= bits
                    doubled -= bits
                np.subtract(flags[rows], doubled, out=key)
        sort_keys(keys)
        self.flags: Bools = (keys.astype(np.int8) & 1).view(bool)
        keys >>= 1
        self.is_last = ends_of_runs(keys)
        self._levels = keys

    def scores_at(self, places: Ints) -> Floats:
        """Return the scores at some places in the order."""
        levels = self._levels.take(places)
        for rows in blocks(len(levels)):
            level = levels[rows]
            level[:] = np.abs(level) | (-level & ~_MAX_KEY)
        scores: Floats = levels.view(np.float64)
        scores *= 2.0**self._exponent
        return scores


def sort_keys(keys: Ints) -> None:
    """Sort in place: by merging runs if the keys seem to be in order, else in halves if many."""
    if len(keys) < _MANY_KEYS:
        keys.sort()
    elif _is_monotone(keys[:100] >> 1) and _is_monotone(keys[:: 1 + len(keys) // 100]):
        keys.sort(kind="stable")
    else:
        _sort_in_halves(keys)


def sorted_copy(values: Array) -> Array:
    """Return numbers from low to high."""
    return _sort_in_halves(values.copy())


def _sort_in_halves(values: Array) -> Array:
    with threaded_map(8 * len(values)) as spread:
        parts = [values]
        if spread is not map:
            values.partition(len(values) // 2)
            parts = np.split(values, [len(values) // 2])
        list(spread(np.ndarray.sort, parts))
    return values


def _is_monotone(keys: Ints) -> bool:
    return bool((keys[1:] > keys[:-1]).all() or (keys[1:] < keys[:-1]).all())


def ends_of_runs(values: Floats | Ints) -> Bools:
    """Flag the last of each run of equal values."""
    is_last = np.empty(len(values), dtype=bool)
    is_last[-1:] = True
    np.not_equal(values[1:], values[:-1], out=is_last[:-1])
    return is_last


def running_total(values: Floats | Bools) -> Floats:
    """Return the sums of the first 0, 1, ..., n rows; whole numbers for flags."""
    totals = np.empty((len(values) + 1, *values.shape[1:]), np.result_type(values, np.intp))
    totals[0], totals[1:] = 0, values
    return np.cumsum(totals, axis=0, out=totals)


def group_bounds(is_last: Bools) -> Ints:
    """Count the rows in the first 0, 1, ... groups of ties."""
    return np.flatnonzero(np.concatenate([[True], is_last]))


def first_best(values: Floats) -> int:
    """Return the first place of the greatest value. Rounding breaks no tie, and NaN never wins."""
    best = np.fmax.reduce(values)
    return int(np.argmax(values >= (best if np.isinf(best) else best - 1e-12 * abs(best))))


def even_cuts(weight_above: Floats, n_bins: int) -> Ints:
    """Pick the inner bounds between tie groups that come nearest to bins of equal weight."""
    inner = weight_above[1:-1]
    if not len(inner):
        return np.empty(0, dtype=np.intp)
    wanted = weight_above[-1] * np.arange(1, n_bins) / n_bins
    after = np.minimum(inner.searchsorted(wanted), len(inner) - 1)
    before = np.maximum(after - 1, 0)
    lead = (wanted - inner[before]) - (inner[after] - wanted)
    return np.unique(np.where(lead <= 1e-12 * weight_above[-1], before + 1, after + 1))
