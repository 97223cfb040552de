"""One fitted estimator on one set of rows, asked for each prediction only once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from sk_evalkit._registry import REQUIRED, Metric
from sk_evalkit._typing import Array, Estimator, Label
from sk_evalkit._validation.labels import Labels, as_classes, merge_classes
from sk_evalkit.scoring.estimators import (
    count_features,
    distance_of,
    final_estimator,
    transform,
    unwrap,
)

MARGIN_FIRST = ("decision_function", "predict_proba")
PROBABILITY_FIRST = ("predict_proba", "decision_function")


def response_methods(metric: Metric) -> tuple[str, ...]:
    """List the estimator methods that can feed a metric, in scikit-learn's order of preference."""
    response = metric.statistic.response
    if response == "scores":
        return PROBABILITY_FIRST if metric.option("multi_class") in ("ovr", "ovo") else MARGIN_FIRST
    others = {"probabilities": ("predict_proba",), "clusters": ("predict", "fit_predict", "fit")}
    return others.get(response, ("predict",))


class OldFold:
    """A fitted estimator and some rows, with the predictions and statistics made so far."""

    def __init__(self, estimator: Estimator, X: Any, y: Any = None) -> None:
        self.estimator = estimator
        self.X = X
        self.y = y
        self._cache: dict[Hashable, tuple[Any, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The cache goes by ids, which mean nothing in another process.
        return type(self), (self.estimator, self.X, self.y)

    def _once(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call a function, unless it has had the very same arguments before."""
        values = (*arguments, *options.values())
        key = (function, *options, *map(_identity, values))
        if key not in self._cache:
            # Keeping the arguments keeps their ids from being reused.
            self._cache[key] = function(*arguments, **options), values
        return self._cache[key][0]

    def method_among(self, methods: tuple[str, ...]) -> str:
        """Pick the first of the methods that the estimator has."""
        method: str = self._once(_first_method, self.estimator, methods)
        return method

    def has(self, methods: tuple[str, ...]) -> bool:
        """Tell whether the estimator has one of the methods."""
        with suppress(ValueError):
            return bool(self.method_among(methods))
        return False

    def response(self, method: str) -> Any:
        """Return what one of the estimator's methods gives for the rows."""
        return self._once(_call, self.estimator, method, self.X)

    def prediction(self) -> Any:
        """Return what `predict` gives, with a clear error if the estimator lacks it."""
        return self.response(self.method_among(("predict",)))

    @cached_property
    def truth(self) -> Labels:
        """The encoded true labels."""
        return as_classes(self.y, "y_true")

    @cached_property
    def predicted(self) -> Labels:
        """The encoded predicted labels."""
        return as_classes(self.prediction(), "y_pred")

    @cached_property
    def model_classes(self) -> list[Any]:
        """The classes that the estimator was fitted on, in the order of its columns."""
        classes = getattr(self.estimator, "classes_", [])
        if isinstance(classes, list) and any(np.ndim(one) for one in classes):
            raise ValueError("Multilabel and multi-output classifiers are not supported.")
        return list(np.asarray(classes).tolist())

    def class_columns(self, methods: tuple[str, ...]) -> tuple[Array, list[Any]]:
        """Return one column of scores per class, and the classes: the model's, then any others."""
        method = self.method_among(methods)
        scores, known = np.asarray(self.response(method)), self.model_classes
        classes = merge_classes("y_true and the estimator", known, self.truth.classes)
        unseen = sorted(set(classes).difference(known))
        if scores.size == len(scores) and len(known) != 1:
            scores = np.column_stack([(method == "predict_proba") - scores.ravel(), scores.ravel()])
        if known and unseen:
            # The model gives no chance to a class that it never saw.
            scores = np.column_stack([scores, np.zeros((len(scores), len(unseen)))])
        return scores, known + unseen

    def class_scores(
        self, methods: tuple[str, ...], pos_label: Label | None = None
    ) -> tuple[Array, list[Any]]:
        """Return the positive class's scores, or a column for each of three or more classes."""
        scores, classes = self.class_columns(methods)
        if len(classes) != 2:
            return scores, classes
        self._check_pos_label(pos_label, classes)
        column = classes.index(max(classes) if pos_label is None else pos_label)
        return np.ascontiguousarray(scores[:, column]), classes

    def _check_pos_label(self, pos_label: Label | None, classes: list[Any]) -> None:
        if pos_label is not None and len(classes) == 2 and pos_label not in classes:
            recoded = (
                " Some versions of LogisticRegressionCV recode the classes before scoring, so that"
                " only the greater label can be the positive one there."
            )
            raise ValueError(
                f"pos_label={pos_label!r} is not one of the estimator's classes {classes}."
                + recoded * (type(self.estimator).__name__ == "LogisticRegression")
            )

    def clustering(self, space: str | None = None, sample_weight: Any = None) -> tuple[Any, Array]:
        """Return X as the clusterer saw it, or in another `space`, and the cluster of each row."""
        steps, final = unwrap(self.estimator)
        seen = self._once(_in_space, self.estimator, self.X, None)
        labels = self._once(_cluster_labels, final, seen, sample_weight)
        if space is None or (space == "input" and not steps):
            return seen, labels
        return self._once(_in_space, self.estimator, self.X, space), labels

    def complete(self, metric: Metric, space: str | None = None) -> Metric:
        """Fill in the options that the estimator knows and the user left open."""
        if metric.option("n_features") is REQUIRED:
            return metric.bind(n_features=self._once(count_features, self.estimator))
        if metric.statistic.response != "clusters" or "metric" in metric.options:
            return metric
        steps, final = unwrap(self.estimator)
        distance = self._once(distance_of, final)
        if distance["metric"] in ("precomputed", "affinity"):
            if steps and space not in (None, steps[-1][0]):
                return metric
            if distance["metric"] == "affinity" or "metric" not in metric.defaults:
                raise ValueError(
                    f"{metric.name} cannot be computed from the precomputed matrix that "
                    f"{type(final).__name__} was given."
                )
        return (
            metric.bind(**{**distance, **metric.options}) if "metric" in metric.defaults else metric
        )

    def inputs(
        self, metric: Metric, sample_weight: Any = None, space: str | None = None
    ) -> tuple[Any, Any, dict[str, Any]]:
        """Return a metric's two data arguments, and what its statistic must know of the model."""
        response = metric.statistic.response
        if response == "clusters":
            return *self.clustering(space, sample_weight), {}
        if self.y is None:
            raise ValueError(f"{metric.name} needs the true values y, but none were given.")
        if response == "values":
            return self.y, self.prediction(), {}
        pos_label = metric.option("pos_label")
        if response == "labels":
            if metric.option("average") == "binary":
                self._check_pos_label(pos_label, self.model_classes)
            return self.truth, self.predicted, {"model_classes": self.model_classes}
        key = (response_methods(metric), pos_label)
        if key not in self._cache:
            self._cache[key] = self.class_scores(*key)
        scores, classes = self._cache[key]
        return self.truth, scores, {"labels": classes}

    def statistic(self, metric: Metric, sample_weight: Any = None, space: str | None = None) -> Any:
        """Return a metric's statistic, shared with every metric that reads the same one."""
        first, second, known = self.inputs(metric, sample_weight, space)
        options = {**metric.reading_options(), **known}
        return self._once(metric.statistic.read, first, second, sample_weight, **options)


def _identity(value: Any) -> Hashable:
    return value if value is None or isinstance(value, str | int | float | tuple) else (id(value),)


def _first_method(estimator: Estimator, methods: tuple[str, ...]) -> str:
    advice = ""
    for method in methods:
        if hasattr(estimator, method):
            if method != "decision_function" or not _scores_pairs(estimator):
                return method
            advice = " that scores each class: set decision_function_shape='ovr'"
    raise ValueError(f"{type(estimator).__name__} has no {' or '.join(methods)} method{advice}.")


def _scores_pairs(estimator: Estimator) -> bool:
    shape = getattr(final_estimator(estimator), "decision_function_shape", "")
    return shape == "ovo" and len(estimator.classes_) > 2


def _call(estimator: Estimator, method: str, X: Any) -> Any:
    return getattr(estimator, method)(X)


def _in_space(estimator: Estimator, X: Any, space: str | None) -> Any:
    steps = unwrap(estimator)[0]
    names = ["input", *(name for name, _ in steps)]
    if space is not None and space not in names:
        raise ValueError(f"space must be one of {names} for this estimator, got {space!r}.")
    return transform(steps if space is None else steps[: names.index(space)], X)


def _cluster_labels(clusterer: Estimator, X: Any, sample_weight: Any) -> Any:
    if hasattr(clusterer, "predict"):
        return clusterer.predict(X)
    # labels_ describes the training rows, which these may only resemble in number.
    weighted = sample_weight is not None and has_fit_parameter(clusterer, "sample_weight")
    return clone(clusterer).fit(X, **{"sample_weight": sample_weight} if weighted else {}).labels_
