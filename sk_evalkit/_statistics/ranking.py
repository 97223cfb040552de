"""The statistics of ranking metrics, for two classes and for more."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from sk_evalkit._statistics.base import Additive, Statistic, blocks, dot, one_hot
from sk_evalkit._statistics.condensing import condense
from sk_evalkit._statistics.ranked_rows import RankedRows, Steps
from sk_evalkit._typing import Array, Batched, Bools, Floats, Label, PositiveScores
from sk_evalkit._undefined import require
from sk_evalkit._validation.labels import PositiveClass, refuse_pos_label, show_classes
from sk_evalkit._validation.multilabel import Indicators, as_targets
from sk_evalkit._validation.scales import Scale
from sk_evalkit._validation.scores import (
    ClassScores,
    LabelScores,
    read_class_scores,
    read_label_scores,
)


class Ranking(RankedRows, Additive):
    """Ranked rows that know their positive class, and the areas and heights of their curves."""

    response = "scores"
    options = ("pos_label", "labels", "positive_scores")
    lasting = ("positive_class", "scale")

    def __init__(
        self,
        is_positive: Bools,
        scores: Floats,
        weights: Floats | None,
        positive_class: PositiveClass,
        bounds: tuple[float, float],
        scale: Scale | None = None,
    ) -> None:
        super().__init__(is_positive, scores, weights, bounds)
        self.positive_class = positive_class
        self.scale = scale or Scale()

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
        positive_scores: PositiveScores = "high",
    ) -> Ranking | ClassRankings:
        """Rank the rows for the positive class, or for each of several classes."""
        truth = as_targets(y_true, "y_true")
        if isinstance(truth, Indicators):
            if pos_label != 1:
                refuse_pos_label(pos_label, truth.classes)
            return LabelRankings(
                read_label_scores(truth, y_score, sample_weight, labels, positive_scores)
            )
        data = read_class_scores(truth, y_score, sample_weight, labels, "y_score", positive_scores)
        data.check_pos_label(pos_label)
        return ClassRankings(data) if len(data.classes) > 2 else cls.of(data, pos_label)

    @classmethod
    def of(cls, data: ClassScores, pos_label: Label | None) -> Ranking:
        """Rank checked scores for the positive one of two classes."""
        positive, scores = data.positive(pos_label)
        is_positive = data.truth.mask(positive.label)
        return cls(is_positive, scores, data.weights, positive, data.bounds, data.scale)

    @property
    def positive_scores(self) -> PositiveScores:
        """Which end of the user's scores is the positive class's. Ours are always high for it."""
        return self.scale.positive_scores

    def in_user_units(self, thresholds: Any) -> Array:
        """Turn our scores, such as the thresholds of `cuts`, back into the user's."""
        return self.scale.in_user_units(thresholds)

    def binary(self, *, directed: bool = False) -> Ranking:
        """Return this ranking. A `directed` result must know which class is the positive one."""
        if directed:
            self.positive_class.require()
        return self

    def near(self, fractions: Floats | float) -> Ranking:
        """Return a ranking that is cheaper to sort, and the same around these shares of weight."""
        if "steps" in vars(self) or self._pattern is not None:
            return self
        few = condense(self.is_positive, self.scores, self.weights, fractions)
        return self if few is None else Ranking(*few, self.positive_class, self._bounds, self.scale)

    @property
    def positives(self) -> Batched:
        """The weight of all positives."""
        return cast(Batched, self.steps.tp[-1])

    @property
    def negatives(self) -> Batched:
        """The weight of all negatives."""
        return cast(Batched, self.steps.fp[-1])

    def require_positives(self, stand_in: float | None = None) -> None:
        """Raise `Undefined` if no row is positive."""
        require(self.positives, "y_true has only one class, with no positives", "data", stand_in)

    def require_both_classes(self, stand_in: float | None = None) -> None:
        """Raise `Undefined` if a class is absent."""
        require(self.positives * self.negatives, "y_true has only one class", "data", stand_in)

    def auc(self) -> Batched:
        """Return the chance that a positive outscores a negative, a tie counting half."""
        steps, pairs = self.steps, self.positives * self.negatives
        lost = (dot(steps.positives, steps.fp) + dot(steps.positives, steps.fp_above)) / 2
        return cast(Batched, np.maximum(pairs - lost, 0) / pairs)

    def precisions(self) -> Batched:
        """Return the precision at each step, or 0 where a resample left nothing above it."""
        selected = self.steps.tp + self.steps.fp
        selected += 1e-300
        return np.divide(self.steps.tp, selected, out=selected)

    def gain(self, fraction: Floats | float) -> Batched:
        """Return the share of the positives that lies in the top `fraction` of all weight."""
        steps = self.steps
        cut = fraction * (self.positives + self.negatives)
        return self._recall_at(cut, steps.tp + steps.fp, counts_positives=True)

    def true_positive_rate(self, fpr: Floats | float) -> Batched:
        """Return the height of the ROC curve, at its top where it is vertical."""
        # The margin keeps 0.29 * 100 from falling short of the 29th negative.
        cut = fpr * self.negatives * (1 + 1e-14)
        return self._recall_at(cut, self.steps.fp, counts_positives=False)

    def _recall_at(self, cut: Batched, ends: Batched, *, counts_positives: bool) -> Batched:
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
            return cast(Batched, (steps.tp[step] - beyond * positives) / self.positives)

    def contributions(self) -> Any:
        """Merge the rows that no ranking metric can tell apart."""
        return one_hot(self.cells(), 3 * len(self.steps.tp), self.weights)

    def with_totals(self, totals: Batched) -> Self:
        """Return the same steps with other weights in their cells."""
        above, tied, positives = np.split(totals, 3)
        fp = np.cumsum(above + tied, axis=0)
        return self.with_steps(Steps(positives, np.cumsum(positives, axis=0), fp, fp - tied))

    def with_steps(self, steps: Steps) -> Self:
        """Return a ranking that holds some steps, or a batch of them, and no rows."""
        other = self.without_rows()
        other.steps = steps
        return other


class ClassRankings(Statistic):
    """Scores for three or more classes, as binary rankings that are sorted when first needed."""

    response = "scores"
    read = Ranking.read

    def __init__(self, data: ClassScores | LabelScores) -> None:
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
        return Ranking(is_positive, scores, weights, positive, self.data.bounds, self.data.scale)

    @cached_property
    def masks(self) -> list[Bools]:
        """For each class, which rows have it."""
        truth = self.data.truth
        if isinstance(truth, Indicators):
            return list(_transposed(truth.dense()))
        return [truth.mask(label) for label in self.classes]

    @cached_property
    def one_vs_rest(self) -> list[Ranking]:
        """One ranking per class."""
        columns = zip(self.masks, _transposed(self.data.scores), strict=True)
        return [self._rank(mask, scores, self.data.weights) for mask, scores in columns]

    def pooled(self) -> Ranking:
        """Rank every pair of row and class together, for the micro average."""
        weights = self.data.weights
        if weights is not None:
            weights = np.tile(weights, len(self.classes))
        return self._rank(np.concatenate(self.masks), self.data.scores.T.ravel(), weights)

    def one_vs_one(self, first: int, second: int) -> tuple[Ranking, Ranking]:
        """Rank the rows of two classes by each one's column."""
        rows = np.flatnonzero(self.masks[first] | self.masks[second])
        weights = None if self.data.weights is None else self.data.weights[rows]
        one, other = (
            self._rank(self.masks[column][rows], self.data.scores[rows, column], weights)
            for column in (first, second)
        )
        return one, other


class LabelRankings(ClassRankings):
    """Scores for labels of which a row may have any number."""

    data: LabelScores

    def binary(self, *, directed: bool = False) -> Ranking:
        """Refuse a metric that only knows two classes."""
        raise ValueError("This metric is binary, but y_true is multilabel. Pass one column.")

    def within_rows(self) -> Iterator[Ranking]:
        """Rank each row's own labels, with a block of rows as the batch."""
        flags, scores = self.data.truth.dense(), self.data.scores
        pattern = self._rank(flags[0], scores[0], None)
        for rows in blocks(*scores.shape):
            yield pattern.with_steps(Steps.of_lines(flags[rows], scores[rows]))


def _transposed(matrix: Array) -> Array:
    """Give the columns as lines, copied in blocks where reading them in place would be slow."""
    if matrix.flags.f_contiguous or matrix.shape[1] < 8:
        return matrix.T
    lines = np.empty(matrix.shape[::-1], matrix.dtype)
    for rows in blocks(len(matrix), min(matrix.shape[1], 128)):
        lines[:, rows] = matrix[rows].T
    return lines
