"""Any metric as the one by which XGBoost or LightGBM stops early."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Output, Predictions
from sk_evalkit._typing import Array, Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.labels import Labels, as_classes
from sk_evalkit._validation.options import choice, flag
from sk_evalkit.scoring.resolve import as_metrics

type Library = Literal["xgboost", "lightgbm"]


def eval_metric(
    name: Any,
    library: Library,
    *,
    classes: ArrayLike | None = None,
    margins: bool = False,
    **options: Any,
) -> Callable[..., Any]:
    """Make a metric fit for early stopping in XGBoost or LightGBM.

    The weights of the validation rows are used, and the best round is the one that is best by the
    metric. Label metrics judge the most probable class, as `predict` gives it.

    Parameters
    ----------
    name : str, function or scorer
        One of our metrics, a scorer name of scikit-learn, or a `make_scorer` object.
    library : {"xgboost", "lightgbm"}
        XGBoost minimises, so it logs a score negated, as "neg_ks", and a loss as "loss_rmse".
        LightGBM logs the metric itself. Give its model ``metric="None"``, or else its own metric
        can stop it too.
    classes : array-like, default=None
        The labels of `y`, or `y` itself. LightGBM hands a metric only their codes, so `pos_label`
        needs these, unless it is True, or 0 as the lesser label. Without `pos_label`, the greater
        label is the positive one.
    margins : bool, default=False
        Whether the library predicts log-odds and not probabilities, as under a custom objective.
    **options
        The metric's options. The defaults are those of its scorer.

    Returns
    -------
    callable
        For `eval_metric` of the scikit-learn interfaces, or for `custom_metric` or `feval` of
        the libraries' own `train` and `cv`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y, risk = [0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]
    >>> ek.eval_metric("gini", "xgboost")(y, risk)
    -0.5
    >>> ek.eval_metric("gini", "lightgbm")(y, risk)
    ('gini', 0.5, True)
    """
    choice(("xgboost", "lightgbm"), "").check("library", library)
    flag("").check("margins", margins)
    kind = _ForXGBoost if library == "xgboost" else _ForLightGBM
    return kind(name, classes, margins, options)


class _EvalMetric:
    """A metric of what a booster predicts after each round."""

    library: Library

    def __init__(self, name: Any, classes: Any, margins: bool, options: dict[str, Any]) -> None:
        (self.metric,) = as_metrics([name], options, judging=True)
        self.metric.require_one_number()
        if self.metric.outputs[0] in ("clusters", "likelihoods"):
            raise ValueError(f"{self.metric.name} judges a clustering, which no booster makes.")
        self.is_score = self.metric.sign > 0
        known = None if classes is None else as_classes(classes, "classes")
        self.classes = None if known is None else known.classes
        self.order = () if known is None else known.order
        self.margins = margins
        if self.classes is None:
            self._check_names_are_codes()
        self.title = name.removeprefix("neg_") if isinstance(name, str) else self.metric.name
        if self.metric.best == "zero":
            self.title = f"abs_{self.title}"
        self._name, self._keywords = name, dict(options)
        if known is not None:
            self._keywords["classes"] = _listed(known)
        if margins:
            self._keywords["margins"] = True

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(eval_metric, **self._keywords), (self._name, self.library)

    def __repr__(self) -> str:
        keywords = "".join(f", {key}={value!r}" for key, value in self._keywords.items())
        return f"eval_metric({self._name!r}, {self.library!r}{keywords})"

    def _check_names_are_codes(self) -> None:
        for option in ("pos_label", "labels"):
            named = self.metric.options.get(option)
            if named is not None and not self._is_code(named):
                raise ValueError(
                    f"{self.library} hands a metric the classes as 0, 1, ..., so it cannot tell "
                    f"what {option}={named!r} means. Pass classes= with all labels of y."
                )

    def _is_code(self, named: Any) -> bool:
        """Tell whether a label, or a list of them, is sure to be its own code."""
        raise NotImplementedError

    def score(self, y_true: Any, y_pred: Any, weights: Any) -> float:
        """Evaluate the metric; greater is better."""
        predictions = self._predictions(np.asarray(y_true), np.asarray(y_pred, np.float64), weights)
        metric = self.metric
        try:
            value = metric.apply(metric.statistic_of(predictions))
        except Undefined as undefined:
            if metric.is_void(undefined, predictions):
                raise ValueError(
                    f"{metric.title} cannot tell one round from another on this validation set, "
                    f"because {undefined.cause}."
                ) from None
            # Early rounds often predict one class. They must lose, and no NaN would.
            value = undefined.value if undefined.stand_in is None else undefined.stand_in
        if np.isnan(value):
            return float(min(map(metric.as_score, metric.range)))
        return float(metric.as_score(value))

    def _predictions(self, truth: Array, predicted: Floats, weights: Any) -> Predictions:
        has_classes = predicted.size > truth.size
        if self.margins:
            predicted = special.softmax(predicted, 1) if has_classes else special.expit(predicted)
        output = _output_for(self.metric, truth, has_classes=has_classes)
        # One fraction settles it, which spares each round a pass over the rows.
        may_be_codes = (
            self.library == "xgboost" and predicted.ndim == 1 and not any(predicted[:1] % 1)
        )
        if output in BY_CLASS and may_be_codes and not (predicted % 1).any():
            raise ValueError(
                f"{self.metric.name} needs one probability per class, but {self.library} predicts "
                'only classes. Choose an objective such as "multi:softprob" or "binary:logistic".'
            )
        if output == "values":
            if truth.size == predicted.size:  # XGBoost flattens several targets
                truth = truth.reshape(predicted.shape)
            return Predictions.read(truth, values=predicted, sample_weight=weights)

        if output == "labels" and predicted.ndim == 1 and truth.max() > 1:
            # XGBoost's "multi:softmax" gives no probabilities, but the codes themselves.
            labels = self._labels_of(predicted, None)
            return Predictions.read(
                self._labels_of(truth, None), labels=labels, sample_weight=weights
            )

        columns = self._class_columns(output, predicted)
        if output == "labels" and predicted.ndim == 2 and not has_classes:  # multilabel
            flags = truth.reshape(predicted.shape)
            return Predictions.read(flags, labels=predicted > 0.5, sample_weight=weights)
        n_classes = columns.shape[1]
        outputs: dict[str, Any] = {output if output != "labels" else "scores": columns}
        if output == "labels":
            outputs["labels"] = self._labels_of(columns.argmax(axis=1), n_classes)
        return Predictions.read(
            self._labels_of(truth, n_classes),
            classes=self._labels_of(np.arange(n_classes), n_classes),
            sample_weight=weights,
            **outputs,
        )

    def _class_columns(self, output: Output, predicted: Floats) -> Floats:
        """Return one column per class, and refuse margins where they would change the result."""
        if output == "scores" and predicted.ndim == 1:
            return np.column_stack([-predicted, predicted])
        is_only_compared = output == "labels" and predicted.ndim == 2
        if not is_only_compared and (predicted.min() < 0 or predicted.max() > 1):
            raise ValueError(
                f"{self.metric.name} needs probabilities, but {self.library} predicts values from "
                f"{predicted.min():.3g} to {predicted.max():.3g}. If they are log-odds, as under "
                "a custom objective, pass margins=True."
            )
        return np.column_stack([1 - predicted, predicted]) if predicted.ndim == 1 else predicted

    def _labels_of(self, codes: Array, n_classes: int | None) -> Array | Labels:
        """Turn the library's codes into the user's labels, if those are known."""
        if self.classes is not None:
            if n_classes not in (None, len(self.classes)):
                raise ValueError(
                    f"classes has {len(self.classes)} labels, but the model has {n_classes}."
                )
            n_classes = len(self.classes)
        whole = codes.astype(np.intp)
        if (whole != codes).any() or whole.min() < 0 or whole.max() >= (n_classes or np.inf):
            raise ValueError(
                f"{self.metric.name} needs a classifier with one probability per class, but what "
                f"{self.library} passes does not fit one: check the model and its objective."
            )
        if self.classes is None:
            return whole
        return Labels(self.classes, np.arange(len(self.classes)), self.order).take(whole)


def _listed(labels: Labels) -> Any:
    """List each class once, in a form that keeps their order and holds no private type."""
    if not labels.order:
        return labels.classes
    import pandas as pd

    return pd.Categorical(labels.classes, list(labels.order), ordered=True)


def _output_for(metric: Metric, truth: Array, *, has_classes: bool) -> Output:
    """Pick what the metric reads. For a scorer of `predict`, the truth tells the kind of model."""
    if "values" in metric.outputs and has_classes:
        return "labels"  # which may be ratings, to be judged by the size of their errors
    if {"labels", "values"}.issubset(metric.outputs):
        return "labels" if np.isin(truth, (0, 1)).all() else "values"
    return metric.outputs[0]


class _ForXGBoost(_EvalMetric):
    library: Library = "xgboost"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # XGBoost maximises a name that starts like "auc", "map" or "pre", mixes up one that equals
        # its own metric's, and splits its log at blanks and colons.
        prefix = "neg_" if self.is_score else "loss_"
        self.__name__ = prefix + re.sub(r"[\s:]+", "_", self.title)

    def _is_code(self, named: Any) -> bool:
        # XGBoost takes no other labels than its codes.
        return np.asarray(named).dtype.kind in "biuf"

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if hasattr(y_pred, "get_label"):  # `train` passes the predictions and a DMatrix
            weights = y_pred.get_weight()
            loss = self(y_pred.get_label(), y_true, weights if len(weights) else None)
            return self.__name__, loss
        loss = 0.0 - self.score(y_true, y_pred, sample_weight)
        if self.metric.outputs == ("values",) and not self.is_score and 0 < abs(loss) < 1e-4:
            warnings.warn(
                f"XGBoost rounds a custom metric to six decimals, and {self.title} is so small "
                "that it may stop too early. Multiply y by a constant.",
                stacklevel=2,
            )
        return loss


class _ForLightGBM(_EvalMetric):
    library: Library = "lightgbm"

    def _is_code(self, named: Any) -> bool:
        # A 1 may be the lesser of the labels 1 and 2.
        return named is True or (np.ndim(named) == 0 and named == 0)

    # LightGBM passes weights only to a function of exactly three parameters.
    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if hasattr(y_pred, "get_label"):  # `train` passes the predictions and a Dataset
            return self(y_pred.get_label(), y_true, y_pred.get_weight())
        score = self.score(y_true, y_pred, sample_weight)
        return self.title, score if self.is_score else 0.0 - score, self.is_score


# Models are pickled with their metric, so it goes by its public path.
eval_metric.__module__ = "sk_evalkit"
