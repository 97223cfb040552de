"""One fitted estimator on one set of rows, asked for each output only once."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import rand_score
from sklearn.utils.validation import has_fit_parameter

from sk_evalkit._metric import REQUIRED, Metric
from sk_evalkit._predictions import BY_CLASS, Output, Predictions, decoded, no_chance, of_the_other
from sk_evalkit._typing import Array, Estimator, Label
from sk_evalkit._validation.arrays import as_array, as_numbers, as_weights, check_lengths
from sk_evalkit._validation.labels import Labels, as_labels, merge_classes, show_classes
from sk_evalkit._validation.multilabel import Indicators, as_targets
from sk_evalkit.scoring.estimators import (
    count_features,
    distance_of,
    final_estimator,
    may_have_recoded,
    transform,
    unwrap,
)
from sk_evalkit.scoring.mixtures import count_parameters, gaussian_likelihoods, gaussian_parameters
from sk_evalkit.scoring.spaces import first_projection, in_space

METHODS: dict[Output, str] = {
    "labels": "predict",
    "values": "predict",
    "scores": "decision_function",
    "probabilities": "predict_proba",
    "clusters": "fit",
    "likelihoods": "score_samples",
}
"""The method that an estimator must have to give each output."""


class Fold:
    """A fitted estimator and some rows, with the outputs that it has given so far.

    `classes` are those of the whole task, where the caller knows more than these rows.
    """

    def __init__(
        self, estimator: Estimator, X: Any, y: Any = None, classes: Sequence[Any] = ()
    ) -> None:
        self.estimator, self.X, self.y, self._task_classes = estimator, X, y, classes
        self._known: dict[Hashable, Any] = {}

    def remember[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something for these rows the first time that it is asked for."""
        if key not in self._known:
            self._known[key] = compute()
        result: Result = self._known[key]
        return result

    def offers(self, output: Output) -> bool:
        """Tell whether the estimator can give an output."""
        return self.remember(("offers", output), lambda: self._offers(output))

    def _offers(self, output: Output) -> bool:
        if output == "scores" and _scores_pairs(self.estimator):
            return False
        return hasattr(self.estimator, METHODS[output])

    def ranks_by(self) -> Output | None:
        """Name the output that ranks the rows in a report, if there is one."""
        return next((output for output in BY_CLASS if self.offers(output)), None)

    def choose(self, outputs: Sequence[Output]) -> Output:
        """Pick the first of the outputs that the estimator can give."""
        if "labels" in outputs and "values" in outputs and not self.model_classes:
            outputs = [output for output in outputs if output != "labels"]
        for output in outputs:
            if self.offers(output):
                return output
        methods = " or ".join(dict.fromkeys(METHODS[output] for output in outputs))
        message = f"{type(self.estimator).__name__} has no {methods} method"
        if "scores" in outputs and _scores_pairs(self.estimator):
            message += " that scores each class: set decision_function_shape='ovr'"
        raise ValueError(f"{message}.")

    def predictions(
        self,
        *outputs: Output | Sequence[Output],
        pos_label: Label | None = None,
        sample_weight: Any = None,
        space: str | None = None,
        facts: bool = True,
    ) -> Predictions:
        """Return some outputs beside the truth. Of a tuple of outputs, the first on offer is taken.

        The same arguments give the same object, so that metrics share its statistics.
        """
        chosen = dict.fromkeys(
            self.choose([one] if isinstance(one, str) else one) for one in outputs
        )
        key = (*chosen, pos_label, id(sample_weight), space, facts)
        if key not in self._known:
            # Keeping the weights keeps their id from being reused.
            found = self._predict(list(chosen), pos_label, sample_weight, space, facts)
            self._known[key] = found, sample_weight
        predictions: Predictions = self._known[key][0]
        return predictions

    def _predict(
        self,
        outputs: list[Output],
        pos_label: Label | None,
        sample_weight: Any,
        space: str | None,
        facts: bool,
    ) -> Predictions:
        fields: dict[str, Any] = {}
        truth: Any
        if {"clusters", "likelihoods"}.intersection(outputs):
            truth = known_labels(self.y)
            fields["points"] = self._points(space)
            if facts:
                fields["facts"] = self._distance(space)
        elif self.y is None:
            raise ValueError("The metric needs the true values y, but none were given.")
        elif "values" in outputs:
            truth = as_array(self.y, "y_true")
            if facts and (n_features := count_features(self.estimator)) is not None:
                fields["facts"] = {"n_features": n_features}
        elif isinstance(self.truth, Indicators):
            truth, fields = self.truth, {"classes": self.truth.classes}
        else:
            truth = self.truth
            self.check_pos_label(pos_label)
            fields = {"classes": self._classes, "unseen": self._unseen, "pos_label": pos_label}
            fields["absent"] = [label for label in self._unseen if label not in truth.classes]
        columns = {output: self._output(output, sample_weight) for output in outputs}
        if "likelihoods" in columns and not self._is_seen(space):
            lost = gaussian_likelihoods(fields["points"], sample_weight)
            lost -= gaussian_likelihoods(self._seen, sample_weight)
            columns["likelihoods"] = columns["likelihoods"] + lost
        lengths = {"X": columns[outputs[0]]} | ({} if truth is None else {"y": truth})
        check_lengths(**lengths)
        weights = as_weights(sample_weight, len(lengths["X"]))
        return Predictions(truth, columns, weights=weights, **fields)

    def _output(self, output: Output, sample_weight: Any) -> Any:
        key = ("output", output, id(sample_weight) if output == "clusters" else None)
        return self.remember(key, lambda: self._ask(output, sample_weight))

    def _ask(self, output: Output, sample_weight: Any) -> Any:
        if output == "clusters":
            final = final_estimator(self.estimator)
            return as_labels(_cluster_labels(final, self._seen, sample_weight), "labels")
        if output == "likelihoods":
            return final_estimator(self.estimator).score_samples(self._seen)
        method = METHODS[output]
        given = self.remember(method, lambda: getattr(self.estimator, method)(self.X))
        if output not in BY_CLASS:
            return as_targets(given, "y_pred") if output == "labels" else as_array(given, "y_pred")
        if not isinstance(self.truth, Indicators):
            return self._class_columns(output, np.asarray(given))
        if not isinstance(given, list):
            return np.asarray(given)
        # One matrix per label, which lacks a column if the label never varied in training.
        pairs = zip(given, self.estimator.classes_, strict=True)
        return np.column_stack([one @ (np.asarray(classes) == 1) for one, classes in pairs])

    @cached_property
    def truth(self) -> Any:
        """The encoded true labels."""
        return as_targets(self.y, "y_true")

    @cached_property
    def model_classes(self) -> list[Any]:
        """The classes that the estimator was fitted on, in the order of its columns."""
        classes = getattr(self.estimator, "classes_", [])
        if isinstance(classes, list) and any(np.ndim(one) for one in classes):
            return list(range(len(classes)))  # the labels of a multilabel classifier
        return list(np.asarray(classes).tolist())

    @cached_property
    def _classes(self) -> list[Any]:
        known = self.model_classes
        classes = merge_classes(
            "y_true and the estimator", known, self.truth.classes, self._task_classes
        )
        return known + [label for label in classes if label not in known]

    @property
    def _unseen(self) -> list[Any]:
        """The classes that the estimator never saw. One without `classes_` is taken to know all."""
        return self._classes[len(self.model_classes) :] if self.model_classes else []

    def _class_columns(self, output: Output, scores: Array) -> Array:
        """Return one column per class: the model's, then those that it never saw."""
        known = self.model_classes
        if scores.size == len(scores) and len(known) != 1:
            second = as_numbers(scores, METHODS[output])
            scores = np.column_stack([of_the_other(output, second), second])
        if not known and scores.shape[1] != len(self._classes):
            raise ValueError(
                f"{type(self.estimator).__name__} has no classes_ to say which class each of its "
                f"{scores.shape[1]} columns is, and y has {show_classes(self._classes)}. "
                "Set classes_ in its fit."
            )
        if self._unseen:
            padding = np.full((len(scores), len(self._unseen)), no_chance(output, [scores]))
            scores = np.column_stack([scores, padding])
        return scores

    def warn_of_other_clusters(self, predictions: Predictions) -> None:
        """Say so if these may be the training rows, and yet the clusters are not the model's."""
        final = final_estimator(self.estimator)
        own = getattr(final, "labels_", ())
        if hasattr(final, "predict") or len(own) != len(predictions):
            return
        if not np.array_equal(own, decoded(predictions.outputs["clusters"])):
            warnings.warn(
                f"{type(final).__name__} has no predict, so a copy was fitted to these rows. Its "
                "clusters are the ones judged, and differ from labels_. If these are the training "
                "rows, it lacks a random_state, or was fitted with other weights.",
                stacklevel=4,
            )

    def check_pos_label(self, pos_label: Label | None) -> None:
        """Refuse a positive class that a binary estimator does not know."""
        classes = self.model_classes
        if pos_label is not None and len(classes) == 2 and pos_label not in self._classes:
            raise ValueError(
                f"pos_label={pos_label!r} is not one of the estimator's classes {classes}."
            )

    def _refuse_recoded(self, metric: Metric) -> None:
        """Refuse options that name classes, if the names may now stand for other classes."""
        for option in ("pos_label", "labels"):
            named = metric.options.get(option)
            # True is the greater label under any code.
            if named is not None and named is not True and may_have_recoded(self.estimator):
                raise ValueError(
                    "From scikit-learn 1.10 on, LogisticRegressionCV recodes the classes, so "
                    f"a scorer cannot tell what {option}={named!r} means. Leave it out, which "
                    "makes the greater label the positive one, or use GridSearchCV."
                )

    @cached_property
    def _seen(self) -> Any:
        """X as the clusterer gets it."""
        return transform(unwrap(self.estimator)[0], self.X)

    def _is_seen(self, space: str | None) -> bool:
        """Tell whether a space is the clusterer's own."""
        steps = unwrap(self.estimator)[0]
        if space is None:
            return first_projection(steps) is None
        return space == (steps[-1][0] if steps else "input")

    def _points(self, space: str | None) -> Any:
        if self._is_seen(space):
            return self._seen
        steps = unwrap(self.estimator)[0]
        return self.remember(("space", space), lambda: in_space(steps, self.X, space))

    def _distance(self, space: str | None) -> dict[str, Any]:
        """Return the clusterer's distance, unless it only means something in another space."""
        distance = distance_of(final_estimator(self.estimator))
        fits_one_space = distance["metric"] in ("precomputed", "affinity", "haversine") or any(
            map(np.ndim, (distance.get("metric_params") or {}).values())
        )
        return {} if fits_one_space and not self._is_seen(space) else distance

    def complete(self, metric: Metric, space: str | None = None) -> Metric:
        """Fill in the options that the estimator knows and the user left open."""
        if metric.option("n_features") is REQUIRED:
            n_features = self.remember("n_features", lambda: count_features(self.estimator))
            if n_features is None:
                model = type(final_estimator(self.estimator)).__name__
                raise ValueError(f"Cannot tell how many features {model} uses: pass n_features.")
            return metric.bind(n_features=n_features)
        if metric.option("n_parameters") is REQUIRED:
            count = count_parameters(final_estimator(self.estimator), self._seen)
            if not self._is_seen(space):
                count += gaussian_parameters(self._points(space)) - gaussian_parameters(self._seen)
            return metric.bind(n_parameters=count)
        follows_path = metric.options.get("metric") == "path"
        if metric.statistic.response != "clusters" or (
            "metric" in metric.options and not follows_path
        ):
            return metric
        distance = self.remember(("distance", space), lambda: self._distance(space))
        kind = distance.get("metric")
        if kind == "affinity" or (kind == "precomputed" and "metric" not in metric.defaults):
            raise ValueError(
                f"{metric.name} cannot be computed from the precomputed matrix that "
                f"{type(final_estimator(self.estimator)).__name__} was given."
            )
        if follows_path and distance:  # its steps are measured as the clusterer's own
            return metric.given(metric_params={"metric": kind, **(distance["metric_params"] or {})})
        return metric.given(**distance)

    def serve(
        self, metric: Metric, sample_weight: Any = None, space: str | None = None
    ) -> tuple[Metric, Predictions]:
        """Return a metric completed, and the one output that it reads."""
        self._refuse_recoded(metric)
        if metric.is_foreign and metric.outputs[0] == "clusters" and self.y is not None:
            self.remember("y", lambda: as_labels(self.y, "y"))  # says why y is of no use, if so
        if metric.statistic.response != "labels" or metric.option("average") == "binary":
            self.check_pos_label(metric.option("pos_label") if self.y is not None else None)
        metric = self.complete(metric, space)
        return metric, self.predictions(
            metric.outputs, sample_weight=sample_weight, space=space, facts=False
        )


def known_labels(y: Any) -> Labels | None:
    """Read the `y` of a clustering, unless it is no labels: it may be meant for a step."""
    try:
        return None if y is None else as_labels(y, "y")
    except ValueError:
        return None


def _scores_pairs(estimator: Estimator) -> bool:
    shape = getattr(final_estimator(estimator), "decision_function_shape", "")
    return shape == "ovo" and len(estimator.classes_) > 2


def _cluster_labels(clusterer: Estimator, X: Any, sample_weight: Any) -> Any:
    if hasattr(clusterer, "predict"):
        return clusterer.predict(X)
    # labels_ describes the training rows, which these may only resemble in number.
    weighted = sample_weight is not None and has_fit_parameter(clusterer, "sample_weight")
    found = clone(clusterer).fit(X, **{"sample_weight": sample_weight} if weighted else {}).labels_
    own = getattr(clusterer, "labels_", ())
    if np.array_equal(own, found):
        return found
    # Without a seed, the same clusters can come back under other numbers.
    has_same_noise = np.array_equal(np.asarray(own) == -1, np.asarray(found) == -1)
    return own if has_same_noise and rand_score(own, found) == 1 else found
