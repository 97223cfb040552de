"""Match scores or probabilities with the classes that they belong to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Floats, Label, PositiveScores
from sk_evalkit._validation.arrays import (
    as_weights,
    check_lengths,
    column_names,
    counted_rows,
    finite_range,
)
from sk_evalkit._validation.labels import (
    Labels,
    PositiveClass,
    as_class_list,
    complete_pair,
    refuse_pos_label,
    show_classes,
)
from sk_evalkit._validation.multilabel import Indicators, as_targets
from sk_evalkit._validation.scales import Scale, as_scores


@dataclass(frozen=True)
class ClassScores:
    """Checked labels, scores and weights, without the rows of zero weight."""

    truth: Labels
    scores: Floats
    weights: Floats | None
    classes: list[Any]
    """The class of each column; for a bare column, the classes in play."""
    bounds: tuple[float, float]
    """No score lies outside these."""
    rows: Array | slice
    """Which of the given rows are kept."""
    scale: Scale

    def true_columns(self) -> Array:
        """Return the column of each row's class."""
        return self.truth.positions_in(self.classes).take(self.truth.codes)

    def check_pos_label(self, pos_label: Label | None) -> None:
        """Refuse a positive class where there are too many classes to have one."""
        if len(self.classes) > 2:
            refuse_pos_label(pos_label, self.classes)

    def positive(self, pos_label: Label | None) -> tuple[PositiveClass, Floats]:
        """Return the positive class of a binary problem, and its column of scores."""
        positive = PositiveClass.among(sorted(self.classes), pos_label)
        if self.scale.positive_scores == "low":
            # "Low is positive" says nothing until it is known which class that is.
            positive.require()
        if self.scores.ndim == 1:
            return positive, self.scores
        return positive, self.scores[:, self.classes.index(positive.label)]


def by_column_names(scores: Any, truth: Labels | Indicators, labels: Any) -> Any:
    """Sort the columns of a frame that names them by the classes, unless `labels` orders them."""
    names = column_names(scores)
    if len(names) < 2 or labels is not None or isinstance(truth, Indicators):
        return scores
    names, classes = list(map(str, names)), list(map(str, complete_pair(truth.classes)))
    if sorted(names) != sorted(classes):
        return scores
    return np.asarray(scores)[:, list(map(names.index, classes))] if names != classes else scores


def refuse_lone_class(given: Any, proba: Array) -> None:
    """Refuse the matrix of a model that knows one class, given also as it was read."""
    if proba.ndim == 1 and proba[0] == 1 and np.ndim(given) == 2 and (proba == 1).all():
        raise ValueError(
            "y_proba is a matrix with one column of ones, as a model gives that was fitted on one "
            "class, whichever that was. Pass the positive class's probability as a flat array: "
            "all 0 if the model knew only negatives, or else all 1."
        )


def read_class_scores(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    labels: Any,
    name: str,
    positive_scores: PositiveScores = "high",
) -> ClassScores:
    """Validate one column of scores, or one column per class in the order of `labels`."""
    truth = as_targets(y_true, "y_true")
    given = as_scores(by_column_names(y_score, truth, labels), name, positive_scores)
    if isinstance(truth, Indicators):  # one-hot: its columns are the classes
        _check_shape(truth, given.values, labels, name)
        truth, labels = truth.as_labels("y_true"), truth.classes
    scores = given.values
    check_lengths(**{"y_true": truth, name: scores})
    bounds = finite_range(scores, name)
    weights = as_weights(sample_weight, len(truth))
    rows = counted_rows(weights)
    counted = truth.take(rows)
    width = 2 if scores.ndim == 1 else scores.shape[1]

    if labels is None:
        # A class whose rows all weigh nothing may still own a column.
        classes = (truth if len(truth.classes) == width else counted).classes
        classes = classes if scores.ndim == 1 else complete_pair(classes)
    else:
        classes = as_class_list(labels)
        if unknown := sorted(set(counted.classes).difference(classes)):
            raise ValueError(
                f"y_true has the classes {show_classes(unknown)}, "
                f"which are not in labels={show_classes(classes)}."
            )
    if len(classes) > width or (scores.ndim == 2 and len(classes) < width):
        raise ValueError(
            f"{'y_true' if labels is None else 'labels'} has {len(classes)} classes, "
            f"{show_classes(classes)}, but {name} has "
            + (
                "one column, which can only describe a binary problem."
                if scores.ndim == 1
                else f"{width} columns. Pass labels= with the class of each column."
            )
        )
    weights = None if weights is None else weights[rows]
    return ClassScores(counted, scores[rows], weights, classes, bounds, rows, given.scale)


@dataclass(frozen=True)
class LabelScores:
    """Checked multilabel targets, a column of scores for each label, and weights above zero."""

    truth: Indicators
    scores: Floats
    weights: Floats | None
    classes: list[Any]
    bounds: tuple[float, float]
    scale: Scale


def read_label_scores(
    truth: Indicators,
    y_score: Any,
    sample_weight: Any,
    labels: Any,
    positive_scores: PositiveScores,
) -> LabelScores:
    """Validate scores of the same shape as multilabel targets."""
    given = as_scores(y_score, "y_score", positive_scores)
    scores = given.values
    _check_shape(truth, scores, labels, "y_score")
    bounds, weights = finite_range(scores, "y_score"), as_weights(sample_weight, len(truth))
    if weights is not None and not isinstance(rows := counted_rows(weights), slice):
        truth, scores, weights = truth.take(rows), scores[rows], weights[rows]
    return LabelScores(truth, scores, weights, truth.classes, bounds, given.scale)


def _check_shape(truth: Indicators, scores: Floats, labels: Any, name: str) -> None:
    check_lengths(**{"y_true": truth, name: scores})
    width = truth.matrix.shape[1]
    if scores.shape != truth.matrix.shape:
        raise ValueError(
            f"Multilabel or one-hot y_true has {width} columns, but {name} has {scores[0].size}."
        )
    if labels is not None and as_class_list(labels) != truth.classes:
        raise ValueError(
            f"The {width} columns of y_true are matched with those of {name} by position, "
            "so leave labels out."
        )
