"""What a model said about some rows, beside what was true of them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from sk_evalkit._typing import Array, Bools, Floats, Ints, Label, PositiveScores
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
    as_labels,
    merge_classes,
    show_classes,
)
from sk_evalkit._validation.multilabel import Indicators, as_targets
from sk_evalkit._validation.options import is_number
from sk_evalkit._validation.scales import Scale, Scores, as_scores
from sk_evalkit._validation.scores import by_column_names, read_class_scores, refuse_lone_class

type Output = Literal["labels", "scores", "probabilities", "values", "clusters", "likelihoods"]

BY_CLASS: tuple[Output, ...] = ("probabilities", "scores")
"""The outputs that rank the rows for each class, the one that reads best first."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """The checked truth and a model's outputs for the same rows. It holds no estimator."""

    truth: Any
    """`Labels`, `Indicators`, an array of values, or None for a clustering without known labels."""
    outputs: Mapping[Output, Any]
    """Labels and clusters are `Labels`. Scores and probabilities have a column for each of
    `classes`, or are one column for `pos_label`, which by default is the greater label."""
    classes: list[Any] = field(default_factory=list)
    unseen: Sequence[Any] = ()
    """Those of the classes that the model was not fitted on."""
    pos_label: Label | None = None
    scale: Scale | None = None
    """How the scores, which here always rise with their class, relate to the user's own."""
    weights: Floats | None = None
    groups: Ints | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The options of metrics that the model knows, such as `n_features`."""
    points: Any = None
    """The rows of a clustering, in the space to measure in."""
    origin: tuple[Ints, int] | None = None
    """The places of these rows in the user's table, and its length. None if they are all of it."""
    absent: Sequence[Any] = ()
    """Those of the classes that are in neither the model's training rows nor its test rows."""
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
        positive_scores: PositiveScores = "high",
        sample_weight: Any = None,
        groups: Any = None,
    ) -> Predictions:
        """Check the columns of a scored table. `classes` names the columns of a matrix."""
        if all(one is None for one in (labels, scores, probabilities, values)):
            raise ValueError("The predictions are None.")
        outputs: dict[Output, Any] = {}
        truth: Any
        if values is not None:
            truth, outputs["values"] = as_numbers(y_true, "y_true"), as_numbers(values, "y_pred")
            check_lengths(y_true=truth, y_pred=outputs["values"])
            finite_range(truth, "y_true")
            finite_range(outputs["values"], "y_pred")
            weights = as_weights(sample_weight, len(truth))
            return cls(truth, outputs, weights=weights, groups=as_groups(groups, len(truth)))

        truth, scale = as_targets(y_true, "y_true"), None
        weights = as_weights(sample_weight, len(truth))
        scores, probabilities = (
            by_column_names(one, truth, classes) for one in (scores, probabilities)
        )
        if scores is not None:
            rising = as_scores(scores, "y_score", positive_scores)
            outputs["scores"], scale = rising.values, rising.scale
        if probabilities is not None:
            outputs["probabilities"] = as_numbers(probabilities, "y_proba")
            refuse_lone_class(probabilities, outputs["probabilities"])
        if labels is not None:
            outputs["labels"] = as_targets(labels, "y_pred")
        found = _check_outputs(truth, outputs, weights, classes)
        codes = as_groups(groups, len(truth))
        return cls(truth, outputs, found, (), pos_label, scale, weights, codes)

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
        """One of "binary", "multiclass", "multilabel", "regression" and "clustering"."""
        if "clusters" in self.outputs:
            return "clustering"
        if isinstance(self.truth, Indicators):
            return "multilabel"
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) <= 2 else "multiclass"

    @property
    def positive_scores(self) -> PositiveScores:
        """Which end of the user's scores is the positive class's."""
        return self.scale.positive_scores if self.scale else "high"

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
        return self.truth is not None and self.once("varies", self._truth_varies)

    def _truth_varies(self) -> bool:
        truth = take_rows(self.truth, counted_rows(self.weights))
        if isinstance(truth, Labels):
            return len(truth.classes) > 1
        values = truth.dense() if isinstance(truth, Indicators) else truth
        return bool((values != values[:1]).any())

    def once[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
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
        is_labelled = isinstance(self.outputs.get("labels"), Labels)
        return is_labelled and not isinstance(self.classes[0], str)

    def column(self, output: Output, label: Label | None = None) -> Array:
        """Return the scores or probabilities of one of two classes, by default the positive one.

        With more classes, return the columns of all.
        """
        values: Array = self.outputs[output]
        label = self.pos_label if label is None else label
        if values.ndim == 1:
            if self.pos_label is None or label == self.pos_label:
                return values
            return of_the_other(output, values)
        if self.task != "binary" or len(self.classes) < values.shape[1]:
            return values
        label = PositiveClass.among(sorted(self.classes), label).label
        if label not in self.classes:  # the model and the rows know only the other class
            return of_the_other(output, values[:, 0])
        place = self.classes.index(label)
        return self.once((output, place), lambda: np.ascontiguousarray(values[:, place]))

    def arguments(self, output: Output, label: Label | None) -> tuple[Any, Any, dict[str, Any]]:
        """Return a statistic's two data arguments, and what else it must know about them."""
        is_multilabel = isinstance(self.truth, Indicators)
        if output in BY_CLASS:
            known: dict[str, Any] = {} if is_multilabel else {"labels": self.classes}
            if output == "probabilities" or self.scale is None:
                return self.truth, self.column(output, label), known
            if self.positive_scores == "low":
                known["positive_scores"] = "low"
            return self.truth, Scores(self.column(output, label), self.scale), known
        if output == "labels" and not is_multilabel:
            return self.truth, self.outputs[output], {"model_classes": self.classes}
        if output not in self.outputs:  # ratings
            return decoded(self.truth), decoded(self.outputs["labels"]), {}
        truth = decoded(self.truth) if output == "values" else self.truth
        return truth, self.outputs[output], {}

    def without_absent(self) -> Predictions:
        """Keep the classes that scikit-learn would know of, given only this model and its rows."""
        if not self.absent:
            return self

        def build() -> Predictions:
            kept = [place for place, one in enumerate(self.classes) if one not in self.absent]
            outputs = {
                output: one[:, kept] if output in BY_CLASS else one
                for output, one in self.outputs.items()
            }
            classes = [self.classes[place] for place in kept]
            return replace(self, outputs=outputs, classes=classes, absent=())

        return self.once("without absent", build)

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
        """Join parts of one table, whose models may each have seen different classes."""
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
            absent=[one for one in first.absent if all(one in part.absent for part in parts)],
            weights=_join([part.weights for part in parts]),
            groups=_join([part.groups for part in parts]),
            origin=(_join([part.rows for part in parts]), first.n_source_rows),
        )

    @classmethod
    def pool(cls, parts: Sequence[Predictions]) -> Predictions:
        """Join folds so that each row counts once: by its first prediction, if it has several."""
        first, *others = parts

        def join() -> Predictions:
            joined = cls.concat(parts)
            is_tested = np.zeros(joined.n_source_rows, dtype=bool)
            is_tested[joined.rows] = True
            if np.count_nonzero(is_tested) == len(joined):
                return joined
            return joined.take(np.sort(np.unique(joined.rows, return_index=True)[1]))

        # The same folds give the same object, so that tables and tests share its statistics.
        return first.once(("pool", *others), join) if others else first

    def cut(self, threshold: Any) -> Predictions:
        """Label the rows by ``score >= threshold``, or by ``<=`` where low scores are positive."""
        output = self.first_of(BY_CLASS)
        if output is None:
            raise ValueError("threshold needs probabilities or scores to cut, but there are none.")
        if self.task == "multiclass":
            raise ValueError(
                f"threshold needs two classes, but there are {len(self.classes)}: "
                f"{show_classes(self.classes)}."
            )
        column = self.column(output)
        if output == "probabilities" and not (is_number(threshold) and 0 <= threshold <= 1):
            raise ValueError(f"threshold cuts probabilities, so {threshold!r} must be in [0, 1].")
        scale = self.scale if output == "scores" else None
        scores = Scores(column, scale) if scale else as_scores(column, "y_score")
        if self.task == "binary":
            self.positive.require()
        return self.selecting(scores.selected(threshold))

    def selecting(self, selected: Bools) -> Predictions:
        """Give the flagged rows the positive class, and the others the negative one."""
        labels: Any = Indicators(selected)
        if self.task != "multilabel":
            pair = [self.positive.negative, self.positive.label]
            if pair[0] is None:
                raise ValueError(f"A cut needs two classes, but there is only {pair[1]!r}.")
            flags = as_labels(selected, "y_pred")
            named = [pair[flag] for flag in flags.classes]
            labels = Labels(
                sorted(named), flags.codes if named == sorted(named) else 1 - flags.codes
            )
        return replace(self, outputs={**self.outputs, "labels": labels})

    def flawless(self, output: Output) -> Predictions:
        """Replace the outputs by the one of a model that knows the truth."""
        exact = self.truth
        if output in BY_CLASS and self.task == "multilabel":
            exact = exact.dense().astype(np.float64)
        elif output in BY_CLASS:
            exact = np.column_stack([*map(exact.mask, self.classes)]).astype(np.float64)
        elif self.classes:
            output = "labels"
        return replace(self, outputs={output: exact}, scale=None)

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
        return replace(
            self,
            truth=as_labels(self.truth.mask(label), "y_true"),
            outputs=outputs,
            classes=[False, True],
            unseen=(),
            absent=(),
            pos_label=None,
        )


def _check_outputs(
    truth: Labels | Indicators, outputs: dict[Output, Any], weights: Floats | None, classes: Any
) -> list[Any]:
    """Check that a classifier's outputs fit the truth, and return the classes in play."""
    names = {"scores": "y_score", "probabilities": "y_proba", "labels": "y_pred"}
    check_lengths(y_true=truth, **{names[output]: one for output, one in outputs.items()})
    predicted = outputs.get("labels")
    if predicted is not None and type(predicted) is not type(truth):
        raise ValueError("One of y_true and y_pred is multilabel, and the other is not.")
    columns = {names[output]: one for output, one in outputs.items() if output in BY_CLASS}
    if isinstance(truth, Indicators):
        for name, values in columns.items():
            finite_range(values, name)
            if values.shape != truth.matrix.shape:
                raise ValueError(f"{name} needs one column for each label of y_true.")
        return truth.classes
    counted = counted_rows(weights)
    found = truth.take(counted).classes
    for name, values in columns.items():
        found = read_class_scores(truth, values, weights, classes, name).classes
    if "y_proba" in columns and columns["y_proba"].shape[1:] == (2,):
        # Only one of the two columns is read from here on.
        low, high = finite_range(np.add(*columns["y_proba"].T, dtype=np.float64), "y_proba")
        if low < 0.98 or high > 1.02:
            raise ValueError(
                f"The two columns of probabilities sum to {low:.3g} to {high:.3g}, not to 1, so "
                "they are not those of the two classes. If they are two models', pass each apart, "
                "or to a report as a dict."
            )
    if predicted is None:
        return found
    merged = merge_classes("y_true and y_pred", found, predicted.take(counted).classes)
    if len(merged) == len(found):
        return found
    if any(values.ndim > 1 or len(merged) > 2 for values in columns.values()):
        raise ValueError(
            f"y_pred has classes that the scores lack, {show_classes(merged)} against "
            f"{show_classes(found)}. Pass labels= with the class of each column."
        )
    return merged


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
    return column.take(rows) if isinstance(column, Labels | Indicators) else column[rows]


def decoded(column: Any) -> Any:
    """Turn an encoded column back into a plain array."""
    if isinstance(column, Labels):
        return np.array(column.classes).take(column.codes)
    if isinstance(column, Indicators):
        return column.dense().astype(np.intp)
    return column.values if isinstance(column, Scores) else column


def _join(columns: list[Any]) -> Any:
    first = columns[0]
    if isinstance(first, Indicators):
        stack: Any = sparse.vstack if sparse.issparse(first.matrix) else np.vstack
        return Indicators(stack([one.matrix for one in columns]))
    if not isinstance(first, Labels):
        return None if first is None else np.concatenate(columns)
    classes = merge_classes("the folds", *(one.classes for one in columns))
    codes = np.concatenate(
        [
            one.codes if one.classes == classes else one.positions_in(classes).take(one.codes)
            for one in columns
        ]
    )
    return replace(first, classes=classes, codes=codes)


def of_the_other(output: Output, values: Array) -> Array:
    """Turn the scores or probabilities of one of two classes into those of the other."""
    return 1 - values if output == "probabilities" else -values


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
