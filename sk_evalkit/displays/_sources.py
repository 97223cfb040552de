"""Turn predictions, an estimator or a cross-validation into the rows behind each curve."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from sk_evalkit._statistics.payoffs import VALUES
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Estimator, Floats, Label
from sk_evalkit._validation.arrays import as_column, as_floats, as_weights, check_lengths
from sk_evalkit._validation.labels import Labels, as_classes, show_classes
from sk_evalkit._validation.scores import read_class_scores
from sk_evalkit.decisions.curves import rank, share_of
from sk_evalkit.scoring.adapter import count_rows, split_rows
from sk_evalkit.scoring.estimators import final_estimator
from sk_evalkit.scoring.fold import PROBABILITY_FIRST, Fold

ResponseMethod = Literal["auto", "predict_proba", "decision_function"]
CVResults = Mapping[str, Any]


class Part(NamedTuple):
    """A fitted estimator on some of the rows, with their weights and their places among all."""

    fold: Fold
    weights: Any
    rows: Any


def model_of(arguments: Mapping[str, Any]) -> Estimator:
    """Return the fitted estimator, that of the first fold, or None for bare predictions."""
    if "cv_results" in arguments:
        return arguments["cv_results"]["estimator"][0]
    return arguments.get("estimator")


def model_name(estimator: Estimator, name: Any = None) -> Any:
    """Return the model's given name, or else that of the estimator that does its work."""
    return type(final_estimator(estimator)).__name__ if name is None else name


def default_name(arguments: Mapping[str, Any]) -> Any:
    """Return the model's given name, or else that of the estimator that does its work."""
    model = model_of(arguments)
    if arguments["name"] is None and model is not None:
        return type(final_estimator(model)).__name__
    return arguments["name"]


def parts_of(arguments: Mapping[str, Any]) -> list[Part]:
    """Return the one part of `from_estimator`'s arguments, or the folds of `from_cv_results`'."""
    X, y, weights = arguments["X"], arguments["y"], arguments["sample_weight"]
    if y is None:
        raise ValueError("y is None, but the chart needs the true values.")
    check_lengths(X=range(count_rows(X)), y=range(count_rows(y)))
    if "estimator" in arguments:
        return [Part(Fold(arguments["estimator"], X, y), weights, slice(None))]
    results = arguments["cv_results"]
    if not (isinstance(results, Mapping) and {"estimator", "indices"} <= results.keys()):
        raise ValueError(
            "cv_results must come from cross_validate(..., return_estimator=True, "
            "return_indices=True)."
        )
    weights, parts = as_weights(weights, count_rows(y)), []
    indices = results["indices"]
    for model, train, test in zip(
        results["estimator"], indices["train"], indices["test"], strict=True
    ):
        if np.max(test) >= count_rows(y):
            raise ValueError(
                f"cv_results tested row {np.max(test)}, but X has only {count_rows(y)} rows: "
                "pass the X and y that cross_validate was given."
            )
        fold = Fold(model, *split_rows(model, X, y, test, train))
        parts.append(Part(fold, None if weights is None else weights[test], test))
    return parts


def predictions_by_part(arguments: Mapping[str, Any]) -> list[tuple[Any, Any, Any]]:
    """Return the true values, the predictions and the weights of each fold, or of all rows."""
    if "y_pred" in arguments:
        return [(arguments["y_true"], arguments["y_pred"], arguments["sample_weight"])]
    return [(fold.y, fold.prediction(), weights) for fold, weights, _ in parts_of(arguments)]


def predictions_of(arguments: Mapping[str, Any]) -> list[Any]:
    """Return the true values, the predictions and the weights, with any folds pooled."""
    return [
        parts[0] if len(parts) == 1 or parts[0] is None else np.concatenate(parts)
        for parts in zip(*predictions_by_part(arguments), strict=True)
    ]


def check_among(pos_label: Label | None, classes: list[Any]) -> None:
    """Refuse to draw a class against the rest if there is no such class."""
    if pos_label is not None and pos_label not in classes:
        raise ValueError(
            f"pos_label={pos_label!r} is not one of the classes {show_classes(classes)}."
        )


@dataclass(frozen=True)
class Sample:
    """The rows behind one curve: two classes, or one class against the rest."""

    truth: Labels
    scores: Floats
    weights: Any
    pos_label: Label | None
    """What metrics are to be told. It is None where they settle it themselves."""
    label: Any
    """The positive class, by the user's name for it."""
    other: Any
    """The other class, or None if there are several."""
    has_both_classes: bool
    rows: Any
    n_all_rows: int
    """With `rows`, where a fold lies in the whole data."""

    @cached_property
    def ranking(self) -> Ranking:
        """The rows in order of score."""
        return rank(self.truth, self.scores, self.weights, self.pos_label, directed=False)

    def fractions(self) -> Floats:
        """Return the share of all rows that each cut selects."""
        return share_of(self.ranking.cuts.tp + self.ranking.cuts.fp, "rows")

    def tpr(self) -> Floats:
        """Return the share of the positives that each cut selects."""
        return share_of(self.ranking.cuts.tp, "positives")

    def fpr(self) -> Floats:
        """Return the share of the negatives that each cut selects."""
        return share_of(self.ranking.cuts.fp, "negatives")

    def own_rows(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Cut the options that hold one amount per row down to these rows."""
        options = dict(options)
        for name in options.keys() & VALUES:
            if np.ndim(options[name]):
                amounts = as_column(options[name], name)
                check_lengths(**{"y_true": range(self.n_all_rows), name: amounts})
                options[name] = amounts[self.rows]
        return options


def samples_of(arguments: Mapping[str, Any], *, directed: bool) -> list[Sample]:
    """Read the arguments of any `from_*` method. A `directed` chart must be told its class."""
    pos_label = arguments["pos_label"]
    if "y_score" in arguments:
        y_true, y_score, weights, labels = (
            arguments[key] for key in ("y_true", "y_score", "sample_weight", "labels")
        )
        return _split_classes(y_true, y_score, weights, labels, pos_label, directed)
    method = arguments["response_method"]
    methods = PROBABILITY_FIRST if method == "auto" else (method,)
    samples = []
    for fold, weights, rows in parts_of(arguments):
        scores, classes = fold.class_scores(methods, pos_label)
        for sample in _split_classes(fold.truth, scores, weights, classes, pos_label, directed):
            samples.append(replace(sample, rows=rows, n_all_rows=count_rows(arguments["y"])))
    return samples


def _split_classes(
    y_true: Any, y_score: Any, weights: Any, labels: Any, pos_label: Label | None, directed: bool
) -> list[Sample]:
    truth, scores = as_classes(y_true, "y_true"), as_floats(y_score, "y_score")
    data = read_class_scores(truth, scores, weights, labels, "y_score")
    classes, present = data.classes, data.truth.classes
    if len(classes) <= 2:
        positive = data.positive(pos_label)[0]
        label = positive.require() if directed and len(present) == 2 else positive.label
        scores = scores if scores.ndim == 1 else scores[:, classes.index(label)]
        both = len(present) == 2
        return [
            Sample(
                truth,
                scores,
                weights,
                pos_label,
                label,
                positive.negative,
                both,
                slice(None),
                len(truth),
            )
        ]
    check_among(pos_label, classes)
    samples = []
    for label, column in zip(classes, scores.T, strict=True):
        if pos_label is None or label == pos_label:
            is_label = Labels([False, True], truth.mask(label).view(np.int8))
            both = label in present and len(present) > 1
            samples.append(
                Sample(is_label, column, weights, None, label, None, both, slice(None), len(truth))
            )
    return samples
