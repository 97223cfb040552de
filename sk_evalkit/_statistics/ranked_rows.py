"""Count positive and negative weight along sorted scores."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.condensing import merge_ties
from sk_evalkit._statistics.sorting import SortedFlags, SortedScores, group_bounds, running_total
from sk_evalkit._statistics.threads import threaded_map
from sk_evalkit._typing import Batched, Bools, Floats, Ints


@dataclass(frozen=True)
class Steps:
    """The ROC curve in units of weight: one step per score that a positive holds, high to low.

    A last step with no positives closes the curve at the totals.
    """

    positives: Batched
    tp: Batched
    """Positives at or above the step's score."""
    fp: Batched
    """Negatives at or above it."""
    fp_above: Batched
    """Negatives strictly above it."""

    @classmethod
    def of_lines(cls, is_positive: Bools, scores: Floats) -> Steps:
        """Rank within each line of a matrix. The lines are the batch, and each cell is a step."""
        order = np.argsort(-scores, axis=1)
        ordered = np.take_along_axis(scores, order, axis=1).T
        flags = np.take_along_axis(is_positive, order, axis=1).T
        # Tied cells share the counts down to the start of their group, and down to its end.
        is_bound = np.ones((len(flags) + 1, flags.shape[1]), dtype=bool)
        is_bound[1:-1] = ordered[1:] != ordered[:-1]
        places = np.arange(len(is_bound))[:, None]
        starts = np.maximum.accumulate(np.where(is_bound, places, 0))[:-1]
        stops = np.minimum.accumulate(np.where(is_bound, places, len(flags))[::-1])[-2::-1]
        found = running_total(flags).astype(np.float64)
        tp, tp_above = (np.take_along_axis(found, ends, axis=0) for ends in (stops, starts))
        return cls(flags.astype(np.float64), tp, stops - tp, starts - tp_above)


@dataclass(frozen=True)
class Cuts:
    """Every rule ``score >= threshold`` that makes a difference, from selecting nobody to all."""

    _sorted: SortedFlags | SortedScores
    tp: Floats
    fp: Floats

    @cached_property
    def thresholds(self) -> Floats:
        """The threshold of each cut."""
        return self.thresholds_at(slice(None))

    def thresholds_at(self, cuts: list[int] | slice) -> Floats:
        """Look up the thresholds of some cuts only."""
        places = group_bounds(self._sorted.is_last)[cuts]
        places -= 1
        thresholds = self._sorted.scores_at(places)
        thresholds[places < 0] = np.inf  # the cut that selects nobody
        return thresholds


class RankedRows:
    """The rows of a binary problem, sorted by score when first needed."""

    def __init__(
        self,
        is_positive: Bools,
        scores: Floats,
        weights: Floats | None,
        bounds: tuple[float, float],
    ) -> None:
        self.is_positive = is_positive
        self.scores = scores
        self.weights = weights
        self._bounds = bounds
        self._pattern: tuple[Bools, Bools] | None = None

    @cached_property
    def by_score(self) -> SortedScores:
        """The order of the rows."""
        return SortedScores(self.scores)

    @cached_property
    def _merged(self) -> RankedRows | None:
        """Few heavy rows with the same curve, if ties are many and nothing is sorted yet."""
        if self._pattern is not None or "by_score" in vars(self):
            return None
        few = merge_ties(self.is_positive, self.scores, self.weights)
        return None if few is None else RankedRows(*few, self._bounds)

    def _sort(self) -> SortedFlags | SortedScores:
        """Sort the scores, with their row numbers only if something needs them."""
        if self.weights is None and "by_score" not in vars(self):
            with suppress(FloatingPointError):  # scores too far apart to carry a flag
                flagged = SortedFlags(self.scores, self.is_positive, self._bounds)
                self._pattern = flagged.flags, flagged.is_last
                return flagged
        self._pattern = self.is_positive.take(self.by_score.order), self.by_score.is_last
        return self.by_score

    def pattern(self) -> tuple[Bools, Bools]:
        """Tell, from the highest score down, which rows are positive and which end a tie group."""
        # Letting the sorted scores go frees their memory for the steps: fresh memory is slow.
        if self._pattern is None:
            self._sort()
        assert self._pattern is not None
        return self._pattern

    def _weigh(self, positives: Ints, *negatives: Ints) -> list[Floats]:
        """Turn rising counts of the top positives, and of the top negatives, into their weight."""
        # Fresh memory is slow, so each float64 weight overwrites the int64 count that it replaces.
        # A block's counts are read before its weights are written, and never again.
        columns = [counts.astype(np.int64, copy=False) for counts in (positives, *negatives)]
        if self.weights is None:
            for counts in columns:
                for rows in blocks(len(counts)):
                    counts.view(np.float64)[rows] = counts[rows]
        else:
            with threaded_map(8 * len(self.weights)) as spread:
                list(spread(self._weigh_class, [(False, columns[1:]), (True, columns[:1])]))
        return [counts.view(np.float64) for counts in columns]

    def _weigh_class(self, task: tuple[bool, list[Ints]]) -> None:
        assert self.weights is not None
        (positive, left), flags, order = task, self.pattern()[0], self.by_score.order
        seen, total = 0, 0.0
        for rows in blocks(len(order)):
            members = order[rows].compress(flags[rows] == positive)
            # totals[k] becomes the weight of the class's top `seen + k` rows.
            totals = np.concatenate([[total], self.weights.take(members)]).cumsum()
            for place, counts in enumerate(left):
                end = counts.searchsorted(seen + len(members), side="right")
                counts.view(np.float64)[:end] = totals.take(counts[:end] - seen)
                left[place] = counts[end:]
            seen, total = seen + len(members), totals[-1]

    def _groups(self) -> Iterator[tuple[Ints, Ints]]:
        """Count the positives and negatives down to the end of each tie group, block by block.

        Each block starts with the last counts of the one before, and the first with zeros.
        """
        flags, is_last = self.pattern()
        seen, positives, rows = 0, np.zeros(1, dtype=np.intp), np.zeros(1, dtype=np.intp)
        for block in blocks(len(flags)):
            running = flags[block].astype(np.intp).cumsum()
            (ends,) = is_last[block].nonzero()
            positives = np.concatenate([positives[-1:], running.take(ends) + seen])
            rows = np.concatenate([rows[-1:], ends + (block.start + 1)])
            seen += int(running[-1])
            yield positives, rows - positives

    def _count_groups(self) -> tuple[Ints, Ints]:
        """Count the positives and the negatives in the top 0, 1, ... groups of ties."""
        counts, filled = np.empty((2, np.count_nonzero(self.pattern()[1]) + 1), dtype=np.intp), 0
        for positives, negatives in self._groups():
            places = slice(filled, filled + len(positives))
            counts[0, places], counts[1, places], filled = positives, negatives, places.stop - 1
        return counts[0], counts[1]

    @cached_property
    def cuts(self) -> Cuts:
        """The weight selected at every distinct score."""
        if self._merged is not None:
            return self._merged.cuts
        return Cuts(self._sort(), *self._weigh(*self._count_groups()))

    @cached_property
    def steps(self) -> Steps:
        """The steps of the ROC curve, which are all that a ranking metric needs."""
        if self._merged is not None:
            return self._merged.steps
        flags, is_last = self.pattern()
        if np.count_nonzero(is_last) == len(is_last):
            # Without ties, a positive's place tells how many negatives lie above it.
            # A positive added below all rows gives the closing step, and is then uncounted.
            (negatives,) = np.concatenate([flags, [True]]).nonzero()
            positives = np.arange(len(negatives) + 1)
            negatives -= positives[:-1]
            positives[-1] -= 1
            tp, fp = self._weigh(positives, negatives)
            fp_above = fp
        else:
            # Of each group with a positive: the positives above it, the negatives down to its
            # end, and those above it. The totals close the curve.
            parts = []
            for found, passed in self._groups():
                (groups,) = (found[1:] > found[:-1]).nonzero()
                parts.append((found.take(groups), passed[1:].take(groups), passed.take(groups)))
            parts.append((found[[-1, -1]], passed[-1:], passed[-1:]))
            tp, fp, fp_above = self._weigh(*map(np.concatenate, zip(*parts, strict=True)))
        return Steps(tp[1:] - tp[:-1], tp[1:], fp, fp_above)

    def cells(self) -> Ints:
        """Place each row among 3 cells per step: negatives above it, tied with it, positives."""
        order, is_last = self.by_score.order, self.by_score.is_last
        flags = self.is_positive.take(order)
        self._pattern = flags, is_last
        positives, negatives = self._count_groups()
        is_step = positives[1:] > positives[:-1]
        n_steps = np.count_nonzero(is_step) + 1
        step = running_total(is_step)[:-1].astype(np.intp, copy=False)
        # Cells lie in three runs of n_steps. A group with a positive moves one run on, and its
        # positives another.
        sorted_cells = step + n_steps * is_step
        if not is_last.all():
            sorted_cells = sorted_cells.repeat(np.diff(positives + negatives))
        cells = np.empty(len(order), dtype=np.intp)
        cells[order] = sorted_cells + n_steps * flags
        return cells
