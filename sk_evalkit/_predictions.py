"""What a model said about some rows, beside what was true of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from sk_evalkit._typing import Array, Floats, Ints, Label
from sk_evalkit._validation.arrays import (
    as_array,
    as_numbers,
    as_weights,
    check_lengths,
    counted_rows,
    finite_range,
)
from sk_evalkit._validation.keys import as_keys
from sk_evalkit._validation.labels import (
    Labels,
    PositiveClass,
    as_classes,
    as_labels,
    merge_classes,
    show_classes,
)
from sk_evalkit._validation.scores import read_class_scores

Output = Literal["labels", "scores", "probabilities", "values", "clusters", "likelihoods"]
Result = TypeVar("Result")

BY_CLASS: tuple[Output, ...] = ("probabilities", "scores")
"""The outputs that rank the rows for each class, the one that reads best first."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """The checked truth and a model's outputs for the same rows. It holds no estimator."""

    truth: Any
    """`Labels`, an array of values, or None for a clustering without known labels."""
    outputs: Mapping[Output, Any]
    """Labels and clusters are `Labels`. Scores and probabilities have a column for each of
    `classes`, or are one column for `pos_label`, which by default is the greater label."""
    classes: list[Any] = field(default_factory=list)
    unseen: Sequence[Any] = ()
    """Those of the classes that the model was not fitted on."""
    pos_label: Label | None = None
    positive_scores: str = "high"
    weights: Floats | None = None
    groups: Ints | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The options of metrics that the model knows, such as `n_features`."""
    points: Any = None
    """The rows of a clustering, in the space to measure in."""
    origin: tuple[Ints, int] | None = None
    """The places of these rows in the user's table, and its length. None if they are all of it."""
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def read(
        cls,
        y_true: Any,
        *,
        labels: Any = None,
        scores: Any = None,
        probabilities: Any = None,
        values: Any = None,
        classes: Any = None,
        pos_label: Label | None = None,
        positive_scores: str = "high",
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Predictions:
        """Check the columns of a scored table. `classes` names the columns of a matrix."""
        outputs: dict[Output, Any] = {}
        truth: Any
        if values is not None:
            truth, outputs["values"] = as_numbers(y_true, "y_true"), as_numbers(values, "y_pred")
            check_lengths(y_true=truth, y_pred=outputs["values"])
            finite_range(truth, "y_true")
            finite_range(outputs["values"], "y_pred")
            weights = as_weights(sample_weight, len(truth))
            return cls(truth, outputs, weights=weights, groups=as_groups(groups, len(truth)))

        truth = as_classes(y_true, "y_true")
        weights = as_weights(sample_weight, len(truth))
        counted = counted_rows(weights)
        found = truth.take(counted).classes
        given: dict[Output, Any] = {"scores": scores, "probabilities": probabilities}
        for output, name in zip(given, ("y_score", "y_proba"), strict=True):
            if given[output] is not None:
                outputs[output] = as_numbers(given[output], name)
                found = read_class_scores(truth, outputs[output], weights, classes, name).classes
        if labels is not None:
            predicted = as_classes(labels, "y_pred")
            check_lengths(y_true=truth, y_pred=predicted)
            merged = merge_classes("y_true and y_pred", found, predicted.take(counted).classes)
            if len(merged) > len(found):
                if any(one.ndim > 1 or len(merged) > 2 for one in outputs.values()):
                    raise ValueError(
                        f"y_pred has classes that the scores lack, {show_classes(merged)} against "
                        f"{show_classes(found)}. Pass labels= with the class of each column."
                    )
                found = merged
            outputs["labels"] = predicted
        codes = as_groups(groups, len(truth))
        return cls(truth, outputs, found, (), pos_label, positive_scores, weights, codes)

    @classmethod
    def as_given(cls, y_true: Any, y_pred: Any, sample_weight: Any, groups: Any) -> Predictions:
        """Pair up the arguments of a user's function, which may be of any kind."""
        truth, values = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
        check_lengths(y_true=truth, y_pred=values)
        weights = as_weights(sample_weight, len(truth))
        return cls(truth, {"values": values}, weights=weights, groups=as_groups(groups, len(truth)))

    def __len__(self) -> int:
        return len(next(iter(self.outputs.values()), self.truth))

    def __getstate__(self) -> dict[str, Any]:
        # The cache goes by ids, which mean nothing in another process.
        return {**vars(self), "_cache": {}}

    @property
    def task(self) -> str:
        """One of "binary", "multiclass", "regression" and "clustering"."""
        if "clusters" in self.outputs:
            return "clustering"
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) <= 2 else "multiclass"

    @property
    def rows(self) -> Ints:
        """The place of each row in the user's table."""
        return np.arange(len(self)) if self.origin is None else self.origin[0]

    @property
    def n_source_rows(self) -> int:
        """The length of the user's table."""
        return len(self) if self.origin is None else self.origin[1]

    @property
    def positive(self) -> PositiveClass:
        """The positive one of two classes."""
        return PositiveClass.among(sorted(self.classes), self.pos_label)

    def truth_varies(self) -> bool:
        """Tell whether the rows that count hold more than one class, or more than one value."""
        if self.truth is None:
            return False
        truth = take_rows(self.truth, counted_rows(self.weights))
        if isinstance(truth, Labels):
            return len(truth.classes) > 1
        return bool((truth != truth[:1]).any())

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something from these rows the first time that it is asked for."""
        if key not in self._cache:
            self._cache[key] = compute()
        result: Result = self._cache[key]
        return result

    def first_of(self, outputs: Sequence[Output]) -> Output | None:
        """Pick the first of some outputs that is at hand."""
        for output in outputs:
            if output in self.outputs or (output == "values" and self._are_ratings):
                return output
        return None

    @property
    def _are_ratings(self) -> bool:
        """Whether the labels are numbers, which can be judged by the size of their errors."""
        return "labels" in self.outputs and not isinstance(self.classes[0], str)

    def column(self, output: Output, label: Label | None = None) -> Array:
        """Return the scores or probabilities of one of two classes, by default the positive one.

        With more classes, return the columns of all.
        """
        values: Array = self.outputs[output]
        label = self.pos_label if label is None else label
        if values.ndim == 1:
            if self.pos_label is None or label == self.pos_label:
                return values
            return 1 - values if output == "probabilities" else -values.astype(np.float64)
        if len(self.classes) != 2:
            return values
        place = self.classes.index(PositiveClass.among(sorted(self.classes), label).label)
        return self.once((output, place), lambda: np.ascontiguousarray(values[:, place]))

    def arguments(self, output: Output, label: Label | None) -> tuple[Any, Any, dict[str, Any]]:
        """Return a statistic's two data arguments, and what else it must know about them."""
        if output in BY_CLASS:
            known: dict[str, Any] = {"labels": self.classes}
            if output == "scores" and self.positive_scores != "high":
                known["positive_scores"] = self.positive_scores
            return self.truth, self.column(output, label), known
        if output == "labels":
            seen = [one for one in self.classes if one not in self.unseen]
            return self.truth, self.outputs[output], {"model_classes": seen}
        if output not in self.outputs:  # ratings
            return decoded(self.truth), decoded(self.outputs["labels"]), {}
        return self.truth, self.outputs[output], {}

    def own_rows(self, column: Any) -> Any:
        """Take these rows from a column, or a pandas frame, of the user's table."""
        if hasattr(column, "iloc") and column.ndim == 2:
            return column.iloc[self.rows]
        return np.asarray(column) if self.origin is None else np.asarray(column)[self.rows]

    def take(self, rows: Ints) -> Predictions:
        """Keep some rows, in the order given. A row may come more than once."""
        return replace(
            self,
            truth=take_rows(self.truth, rows),
            outputs={output: take_rows(one, rows) for output, one in self.outputs.items()},
            weights=take_rows(self.weights, rows),
            groups=take_rows(self.groups, rows),
            points=take_rows(self.points, rows),
            origin=(rows if self.origin is None else self.rows[rows], self.n_source_rows),
        )

    def by(self, codes: Ints) -> Iterator[Predictions]:
        """Split the rows by codes that run from 0 up, each of which must occur."""
        order = codes.argsort(kind="stable")
        return map(self.take, np.split(order, np.bincount(codes).cumsum()[:-1]))

    @classmethod
    def concat(cls, parts: Sequence[Predictions]) -> Predictions:
        """Pool the folds of one table, whose models may each have seen different classes."""
        first = parts[0]
        if len(parts) == 1:
            return first
        classes = first.classes
        if any(part.classes != classes for part in parts):
            classes = merge_classes("the folds", *(part.classes for part in parts))
        outputs = {
            output: _pool_columns(parts, output, classes)
            if output in BY_CLASS and first.outputs[output].ndim > 1
            else _join([part.outputs[output] for part in parts])
            for output in first.outputs
            if all(output in part.outputs for part in parts)
        }
        return replace(
            first,
            truth=_join([part.truth for part in parts]),
            outputs=outputs,
            classes=classes,
            unseen=(),
            weights=_join([part.weights for part in parts]),
            groups=_join([part.groups for part in parts]),
            origin=(_join([part.rows for part in parts]), first.n_source_rows),
        )

    def cut(self, threshold: float) -> Predictions:
        """Label the rows by ``score >= threshold``, or by ``<=`` where low scores are positive."""
        output = self.first_of(BY_CLASS)
        if output is None:
            raise ValueError("threshold needs probabilities or scores to cut, but there are none.")
        if len(self.classes) > 2:
            raise ValueError(
                f"threshold needs two classes, but there are {len(self.classes)}: "
                f"{show_classes(self.classes)}."
            )
        positive = self.positive
        pair = [positive.negative, positive.require()]
        if pair[0] is None:
            raise ValueError(f"threshold needs two classes, but there is only {pair[1]!r}.")
        if output == "probabilities" and not 0 <= threshold <= 1:
            raise ValueError(f"threshold cuts probabilities, so {threshold:g} must be in [0, 1].")
        # A Python float is compared in the column's own precision, as in the user's own code.
        column, cut = self.column(output), float(threshold)
        is_low = output == "scores" and self.positive_scores == "low"
        selected = as_labels(column <= cut if is_low else column >= cut, "y_score")
        named = [pair[flag] for flag in selected.classes]
        codes = selected.codes if named == sorted(named) else 1 - selected.codes
        return replace(self, outputs={**self.outputs, "labels": Labels(sorted(named), codes)})

    def against_rest(self, label: Label) -> Predictions:
        """Turn several classes into the binary problem of one of them, which becomes True."""
        if label not in self.classes:
            raise ValueError(
                f"pos_label={label!r} is not one of the classes {show_classes(self.classes)}."
            )
        outputs = {
            output: one[:, self.classes.index(label)]
            if output in BY_CLASS
            else as_labels(one.mask(label), "y_pred")
            for output, one in self.outputs.items()
        }
        truth = as_labels(self.truth.mask(label), "y_true")
        return replace(
            self, truth=truth, outputs=outputs, classes=[False, True], unseen=(), pos_label=None
        )


def as_groups(groups: Any, n_rows: int) -> Ints | None:
    """Number the groups of the rows."""
    if groups is None:
        return None
    codes = as_keys(groups, "groups").codes
    check_lengths(y_true=range(n_rows), groups=codes)
    return codes


def take_rows(column: Any, rows: Ints | slice) -> Any:
    """Take rows of an array or of encoded labels, if there are any."""
    if column is None:
        return None
    return column.take(rows) if isinstance(column, Labels) else column[rows]


def decoded(column: Any) -> Any:
    """Turn encoded labels back into an array of the user's own."""
    return np.array(column.classes).take(column.codes) if isinstance(column, Labels) else column


def _join(columns: list[Any]) -> Any:
    first = columns[0]
    if not isinstance(first, Labels):
        return None if first is None else np.concatenate(columns)
    classes = merge_classes("the folds", *(one.classes for one in columns))
    codes = np.concatenate([one.positions_in(classes).take(one.codes) for one in columns])
    return replace(first, classes=classes, codes=codes)


def no_chance(output: Output, columns: Sequence[Array]) -> float:
    """Return what a model gives a class that it never saw: no probability, or the lowest margin."""
    return 0.0 if output == "probabilities" else min(float(one.min()) for one in columns) - 1


def _pool_columns(parts: Sequence[Predictions], output: Output, classes: list[Any]) -> Array:
    columns = [part.outputs[output] for part in parts]
    if all(part.classes == classes and not part.unseen for part in parts):
        return np.concatenate(columns)
    pooled = np.full((sum(map(len, columns)), len(classes)), no_chance(output, columns))
    place, start = {label: index for index, label in enumerate(classes)}, 0
    for part, own in zip(parts, columns, strict=True):
        for label, column in zip(part.classes, own.T, strict=True):
            if label not in part.unseen:
                pooled[start : start + len(own), place[label]] = column
        start += len(own)
    return pooled
