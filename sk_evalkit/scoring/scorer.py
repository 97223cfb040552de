"""The scorer of a metric."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._registry import REQUIRED, Metric, lookup
from sk_evalkit._statistics.base import Statistic
from sk_evalkit._statistics.payoffs import VALUES
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.labels import PositiveClass, as_classes, merge_classes
from sk_evalkit._validation.options import is_number
from sk_evalkit.scoring.adapter import ScorerHooks
from sk_evalkit.scoring.fold import Fold, response_methods


def scorer_options(metric: Metric) -> list[str]:
    """List the options that a metric's scorer takes."""
    options = [*metric.defaults, "undefined"]
    if metric.statistic.response == "clusters":
        options.append("space")
    if "labels" in metric.statistic.options and "labels" in options:
        options.remove("labels")  # the estimator's classes_ name the columns
    return options


class Scorer(ScorerHooks):
    """A `make_scorer` object for one metric. Build it with `get_scorer`.

    Attributes
    ----------
    name : str
        The public name, such as "lift@10%".
    options : dict
        The options given to `get_scorer`.
    requests : dict
        The metadata to route to the scorer.
    """

    # Pickles name the class, so it goes by its public path.
    __module__ = "sk_evalkit"

    def __init__(
        self, name: str, options: dict[str, Any], requests: dict[str, Any] | None = None
    ) -> None:
        self.name = self.__name__ = name
        self.options = dict(options)
        own = ("undefined", "space")
        self.metric = lookup(name, **{k: v for k, v in options.items() if k not in own})
        _check_options(self.metric, self.options)
        if requests is None:
            amounts = [key for key in VALUES if key in self.metric.defaults and key not in options]
            requests = dict.fromkeys(["sample_weight", *amounts], True)
        methods = response_methods(self.metric)
        super().__init__(self.metric.sign, dict(self.metric.options), methods, dict(requests))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.name, self.options, self.requests)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"get_scorer({self.name!r}{options})"

    def score_fold(self, fold: Fold, sample_weight: Any = None, **metadata: Any) -> float:
        """Score an estimator on some rows; greater is better."""
        space = self.options.get("space")
        metric = fold.complete(self.metric.bind(**metadata) if metadata else self.metric, space)
        return self._judge(metric, fold.statistic(metric, sample_weight, space))

    def score_predictions(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, **options: Any
    ) -> float:
        """Return the metric, with its own sign, of predicted labels, for tuning a threshold."""
        metric = self.metric.bind(**options)
        if metric.statistic.response in ("scores", "probabilities"):
            y_true, predicted = as_classes(y_true, "y_true"), as_classes(y_pred, "y_pred")
            classes = merge_classes("y_true and y_pred", y_true.classes, predicted.classes)
            y_pred = predicted.mask(PositiveClass.among(classes, metric.option("pos_label")).label)
        score = self._judge(metric, metric.read(y_true, y_pred, sample_weight))
        # The tuner interpolates between thresholds, and infinity would come out as a winning NaN.
        return metric.sign * max(score, -1e100)

    def _judge(self, metric: Metric, statistic: Statistic) -> float:
        """Evaluate the metric, with a stand-in where NaN would derail a search."""
        try:
            value = metric.apply(statistic)
            if np.isnan(value):
                raise Undefined("it came to 0 / 0", "model")
            return float(metric.as_score(value))
        except Undefined as undefined:
            score, note = self._stand_in(metric, undefined)
            message = f"{metric.title} is undefined because {undefined.cause}. {note}"
            warnings.warn(message, UndefinedMetricWarning, stacklevel=4)
            return float(score)

    def _stand_in(self, metric: Metric, undefined: Undefined) -> tuple[float, str]:
        if not np.isnan(undefined.value):
            score = metric.as_score(undefined.value)
            return score, f"The scorer returns {score:g}."
        if "undefined" in self.options:
            return self.options["undefined"], f"The scorer returns {self.options['undefined']:g}."
        value = undefined.stand_in
        if value is None and undefined.blame == "data":
            value = metric.no_skill
        if value is None:
            score = min(map(metric.as_score, metric.range))
            return score, f"The scorer returns its worst value, {score:g}."
        score = metric.as_score(value)
        return score, f"The scorer returns {score:g}, and the mean over folds is pulled toward it."


def check_one_number(metric: Metric) -> None:
    """Refuse options with which a metric would not give one number for an estimator."""
    for name in metric.defaults.keys() - {"n_features"}:
        if metric.option(name) is REQUIRED:
            raise ValueError(f"{metric.name} needs the option {name}.")
    if (
        metric.options.get("average", "") is None
        or str(metric.option("multioutput")) == "raw_values"
    ):
        raise ValueError(
            f"{metric.name} must give one number here: it cannot take average=None or "
            "multioutput='raw_values'."
        )


def _check_options(metric: Metric, options: dict[str, Any]) -> None:
    """Refuse now what a search would turn into NaN."""
    for name in options.keys() - scorer_options(metric):
        reason = " It reads the estimator's classes_." if name == "labels" else ""
        raise ValueError(f"The {metric.name} scorer has no option {name!r}.{reason}")
    check_one_number(metric)
    for name in VALUES:
        if np.ndim(options.get(name, 0)):
            raise ValueError(
                f"{name} has one amount per row, which would not match the rows of a fold. "
                "Enable metadata routing and pass it to fit, or in params=."
            )
    if not is_number(options.get("undefined", 0)):
        raise ValueError(f"undefined must be a number or np.nan, got {options['undefined']!r}.")
    if not isinstance(options.get("space"), str | None):
        raise ValueError(f"space must be 'input' or a step's name, got {options['space']!r}.")
