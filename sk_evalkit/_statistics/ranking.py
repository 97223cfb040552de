"""Positive and negative weight along sorted scores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sk_evalkit._statistics.base import Additive, Statistic, blocks, dot, one_hot
from sk_evalkit._statistics.condensing import condense
from sk_evalkit._statistics.sorting import SortedFlags, SortedScores, group_bounds, running_total
from sk_evalkit._typing import Bools, Floats, Ints, Label, Value
from sk_evalkit._undefined import require
from sk_evalkit._validation.labels import PositiveClass, show_classes
from sk_evalkit._validation.scores import ClassScores, read_class_scores


@dataclass(frozen=True)
class Steps:
    """The ROC curve in units of weight: one step per score that a positive holds, high to low.

    A last step with no positives closes the curve at the totals.
    """

    positives: Floats
    tp: Floats
    """Positives at or above the step's score."""
    fp: Floats
    """Negatives at or above it."""
    fp_above: Floats
    """Negatives strictly above it."""


@dataclass(frozen=True)
class Cuts:
    """Every rule ``score >= threshold`` that makes a difference, from selecting nobody to all."""

    thresholds: Floats
    tp: Floats
    fp: Floats


class Ranking(Additive):
    """A binary problem with its rows sorted by score."""

    response = "scores"
    options = ("pos_label", "labels")

    def __init__(
        self,
        is_positive: Bools,
        scores: Floats,
        weights: Floats | None,
        positive_class: PositiveClass,
        bounds: tuple[float, float],
    ) -> None:
        self.is_positive = is_positive
        self.scores = scores
        self.weights = weights
        self.positive_class = positive_class
        self._bounds = bounds
        self._pattern: tuple[Bools, Bools] | None = None

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
    ) -> Ranking | ClassRankings:
        """Rank the rows for the positive class, or for each of several classes."""
        data = read_class_scores(y_true, y_score, sample_weight, labels, "y_score")
        return ClassRankings(data) if len(data.classes) > 2 else cls.of(data, pos_label)

    @classmethod
    def of(cls, data: ClassScores, pos_label: Label | None) -> Ranking:
        """Rank checked scores for the positive one of two classes."""
        positive, scores = data.positive(pos_label)
        return cls(data.truth.mask(positive.label), scores, data.weights, positive, data.bounds)

    def binary(self, *, directed: bool = False) -> Ranking:
        """Return this ranking. A `directed` result must know which class is the positive one."""
        if directed:
            self.positive_class.require()
        return self

    @cached_property
    def by_score(self) -> SortedScores:
        """The order of the rows."""
        return SortedScores(self.scores)

    def _sort(self) -> SortedFlags | SortedScores:
        """Sort the scores, with their row numbers only if something needs them."""
        if self.weights is None and "by_score" not in vars(self):
            with suppress(FloatingPointError):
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

    def _weigh(self, positive: bool, *row_counts: Ints) -> list[Floats]:
        """Turn counts of a class's top rows into their weight, in place."""
        totals = None
        if self.weights is not None:
            flags, order = self.pattern()[0], self.by_score.order
            totals, filled = np.zeros(row_counts[0][-1] + 1), 1
            for rows in blocks(len(order)):
                members = order[rows].compress(flags[rows] == positive)
                totals[filled : filled + len(members)] = self.weights.take(members)
                filled += len(members)
            totals.cumsum(out=totals)
        weighed = [counts.astype(np.int64, copy=False).view(np.float64) for counts in row_counts]
        for rows in blocks(len(row_counts[0])):
            for counts, weights in zip(row_counts, weighed, strict=True):
                weights[rows] = counts[rows] if totals is None else totals.take(counts[rows])
        return weighed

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
            seen += running[-1]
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
        sorted_scores = self._sort()
        thresholds = sorted_scores.scores_at(group_bounds(sorted_scores.is_last) - 1)
        thresholds[0] = np.inf
        del sorted_scores
        positives, negatives = self._count_groups()
        return Cuts(thresholds, *self._weigh(True, positives), *self._weigh(False, negatives))

    @cached_property
    def steps(self) -> Steps:
        """The steps of the ROC curve, which are all that a ranking metric needs."""
        flags, is_last = self.pattern()
        if np.count_nonzero(is_last) == len(is_last):
            # Without ties, a positive's place tells how many negatives lie above it.
            (negatives,) = np.concatenate([flags, [True]]).nonzero()
            positives = np.arange(len(negatives) + 1)
            negatives -= positives[:-1]
            positives[-1] -= 1
            (fp,) = self._weigh(False, negatives)
            fp_above = fp
        else:
            parts = []
            for found, passed in self._groups():
                (groups,) = (found[1:] > found[:-1]).nonzero()
                parts.append((found.take(groups), passed[1:].take(groups), passed.take(groups)))
            parts.append((found[[-1, -1]], passed[-1:], passed[-1:]))
            positives, *counts = map(np.concatenate, zip(*parts, strict=True))
            fp, fp_above = self._weigh(False, *counts)
        (tp,) = self._weigh(True, positives)
        return Steps(tp[1:] - tp[:-1], tp[1:], fp, fp_above)

    def near(self, fractions: Value) -> Ranking:
        """Return a ranking that is cheaper to sort, and the same around these shares of weight."""
        if self._pattern is not None or "steps" in vars(self):
            return self
        few = condense(self.is_positive, self.scores, self.weights, fractions)
        return self if few is None else Ranking(*few, self.positive_class, self._bounds)

    @property
    def positives(self) -> Value:
        """The weight of all positives."""
        return self.steps.tp[-1]

    @property
    def negatives(self) -> Value:
        """The weight of all negatives."""
        return self.steps.fp[-1]

    def require_positives(self, stand_in: float | None = None) -> None:
        """Raise `Undefined` if no row is positive."""
        require(self.positives, "y_true has only one class, with no positives", "data", stand_in)

    def require_both_classes(self, stand_in: float | None = None) -> None:
        """Raise `Undefined` if a class is absent."""
        require(self.positives * self.negatives, "y_true has only one class", "data", stand_in)

    def auc(self) -> Value:
        """Return the chance that a positive outscores a negative, a tie counting half."""
        steps, pairs = self.steps, self.positives * self.negatives
        lost = (dot(steps.positives, steps.fp) + dot(steps.positives, steps.fp_above)) / 2
        return np.maximum(pairs - lost, 0) / pairs

    def precisions(self) -> Floats:
        """Return the precision at each step, or 0 where a resample left nothing above it."""
        selected = self.steps.tp + self.steps.fp
        selected += 1e-300
        return np.divide(self.steps.tp, selected, out=selected)

    def gain(self, fraction: Value) -> Value:
        """Return the share of the positives that lies in the top `fraction` of all weight."""
        steps = self.steps
        cut = fraction * (self.positives + self.negatives)
        return self._recall_at(cut, steps.tp + steps.fp, counts_positives=True)

    def true_positive_rate(self, fpr: Value) -> Value:
        """Return the height of the ROC curve, at its top where it is vertical."""
        # The margin keeps 0.29 * 100 from falling short of the 29th negative.
        cut = fpr * self.negatives * (1 + 1e-14)
        return self._recall_at(cut, self.steps.fp, counts_positives=False)

    def _recall_at(self, cut: Value, ends: Floats, *, counts_positives: bool) -> Value:
        """Interpolate in the step where the running weight, given by `ends`, passes the cut."""
        steps = self.steps
        if ends.ndim == 1:
            step: Any = ends[:-1].searchsorted(cut, side="right")
        else:
            step = (np.count_nonzero(ends[:-1] <= cut, axis=0), np.arange(ends.shape[1]))
        positives = steps.positives[step]
        width = steps.fp[step] - steps.fp_above[step] + counts_positives * positives
        with np.errstate(divide="ignore", invalid="ignore"):
            beyond = np.fmax(np.fmin((ends[step] - cut) / width, 1), 0)
            return (steps.tp[step] - beyond * positives) / self.positives

    def cells(self) -> Ints:
        """Place each row among 3 cells per step: negatives above it, tied with it, positives."""
        order, is_last = self.by_score.order, self.by_score.is_last
        flags = self.is_positive.take(order)
        self._pattern = flags, is_last
        positives, negatives = self._count_groups()
        is_step = positives[1:] > positives[:-1]
        n_steps = np.count_nonzero(is_step) + 1
        step = running_total(is_step)[:-1].astype(np.intp, copy=False)
        sorted_cells = step + n_steps * is_step
        if not is_last.all():
            sorted_cells = sorted_cells.repeat(np.diff(positives + negatives))
        cells = np.empty(len(order), dtype=np.intp)
        cells[order] = sorted_cells + n_steps * flags
        return cells

    def contributions(self) -> Any:
        """Merge the rows that no ranking metric can tell apart."""
        return one_hot(self.cells(), 3 * len(self.steps.tp), self.weights)

    def without_signal(self, totals: Floats) -> Floats:
        """Return the totals of scores that tell nothing: each step holds both classes evenly."""
        cells = totals.reshape(3, -1)
        shares = np.array([0, self.negatives, self.positives]) / totals.sum()
        return np.outer(shares, cells.sum(axis=0)).ravel()

    def with_totals(self, totals: Floats) -> Self:
        """Return the same steps with other weights in their cells."""
        above, tied, positives = np.split(totals, 3)
        fp = np.cumsum(above + tied, axis=0)
        other = copy(self)
        other.steps = Steps(positives, np.cumsum(positives, axis=0), fp, fp - tied)
        return other


class ClassRankings(Statistic):
    """Scores for three or more classes, as binary rankings that are sorted when first needed."""

    response = "scores"
    read = Ranking.read

    def __init__(self, data: ClassScores) -> None:
        self.data = data
        self.classes = data.classes

    def binary(self, *, directed: bool = False) -> Ranking:
        """Refuse a metric that only knows two classes."""
        raise ValueError(
            f"This metric is binary, but y_true and y_score have {len(self.classes)} classes: "
            f"{show_classes(self.classes)}. Score one class against the rest."
        )

    def _rank(self, is_positive: Bools, scores: Floats, weights: Floats | None) -> Ranking:
        positive = PositiveClass.among([False, True], None)
        return Ranking(is_positive, scores, weights, positive, self.data.bounds)

    @cached_property
    def _masks(self) -> list[Bools]:
        return [self.data.truth.mask(label) for label in self.classes]

    @cached_property
    def one_vs_rest(self) -> list[Ranking]:
        """One ranking per class."""
        columns = zip(self._masks, self.data.scores.T, strict=True)
        return [self._rank(mask, scores, self.data.weights) for mask, scores in columns]

    def pooled(self) -> Ranking:
        """Rank every pair of row and class together, for the micro average."""
        weights = self.data.weights
        if weights is not None:
            weights = np.tile(weights, len(self.classes))
        return self._rank(np.concatenate(self._masks), self.data.scores.T.ravel(), weights)

    def one_vs_one(self, first: int, second: int) -> tuple[Ranking, Ranking]:
        """Rank the rows of two classes by each one's column."""
        rows = np.flatnonzero(self._masks[first] | self._masks[second])
        weights = None if self.data.weights is None else self.data.weights[rows]
        one, other = (
            self._rank(self._masks[column][rows], self.data.scores[rows, column], weights)
            for column in (first, second)
        )
        return one, other
