"""The scorer of a metric."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._registry import with_options
from sk_evalkit._statistics.foreign import takes_weights
from sk_evalkit._statistics.payoffs import PRICES
from sk_evalkit._typing import Estimator
from sk_evalkit._undefined import MARKABLE, StandIn, Undefined
from sk_evalkit._validation.labels import PositiveClass
from sk_evalkit._validation.options import choice, is_number
from sk_evalkit.scoring.adapter import ScorerHooks
from sk_evalkit.scoring.fold import METHODS, Fold
from sk_evalkit.scoring.resolve import as_metric
from sk_evalkit.scoring.segmented import column_of, score_segments

OWN_OPTIONS = ("undefined", "space", "by", "across")
FROM_ESTIMATOR = ("n_features", "n_parameters")


def scorer_options(metric: Metric) -> list[str]:
    """List the options that a metric's scorer takes."""
    options = [*metric.defaults, "undefined"]
    if metric.statistic.response == "clusters" or metric.outputs[0] == "likelihoods":
        options.append("space")
    elif metric.outputs[0] != "clusters":
        options += ["by", "across"]
    # The estimator's classes_ name the columns, and its scores are high for their class.
    settled = ("labels", "positive_scores") if metric.outputs[0] in BY_CLASS else ()
    return [option for option in options if option not in settled]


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
        metric = as_metric(name).as_judge()
        chosen = {key: value for key, value in options.items() if key not in OWN_OPTIONS}
        # In format 1, a scorer without n_samples counted the rows that it scored.
        if "n_samples" in metric.defaults and str(chosen.get("n_samples")) in ("None", "scored"):
            self.options["n_samples"], chosen["n_samples"] = "scored", None
        self.metric = with_options(metric, chosen, name)
        _check_options(self.metric, self.options)
        methods = tuple(dict.fromkeys(METHODS[output] for output in self.metric.outputs))
        requests = self._default_requests() if requests is None else requests
        super().__init__(self.metric.sign, dict(self.metric.options), methods, dict(requests))

    def _default_requests(self) -> dict[str, Any]:
        metric = self.metric
        names = [key for key in PRICES if key in metric.defaults and key not in self.options]
        if takes_weights(metric.function):
            names.insert(0, "sample_weight")
        by = self.options.get("by")
        if isinstance(by, str) and by.isidentifier():
            names.append(by)
        elif by is None and "across" in self.options:
            names.append("by")
        return dict.fromkeys(names, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.name, self.options, self.requests)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"get_scorer({self.name!r}{options})"

    def as_metric(self) -> Metric:
        """Return the metric, for use outside a search."""
        if self.options.keys() & {"by", "across"}:
            raise ValueError(
                f"{self!r} scores segments, which only a search can do. Pass the plain metric, "
                "and the segments as by= to evaluate or metric_table."
            )
        return self.metric

    def open_fold(self, estimator: Estimator, X: Any, y_true: Any) -> Fold:
        """Return what `score_fold` takes, which several scorers can share."""
        return Fold(estimator, X, y_true)

    def score_fold(self, fold: Fold, sample_weight: Any = None, **metadata: Any) -> float:
        """Score an estimator on some rows; greater is better."""
        by = self.options.get("by")
        segments = metadata.pop(by if by in metadata else "by", None)
        metric = self.metric.bind(**metadata) if metadata else self.metric
        metric, predictions = fold.serve(metric, sample_weight, self.options.get("space"))
        if segments is None and (by is not None or "across" in self.options):
            segments = column_of(fold.X, by)
        if segments is None:
            return self._judge_fold(metric, predictions)
        across = self.options.get("across", "mean")
        score = score_segments(metric, predictions, segments, across, self._judge)
        if score is not None:
            return score
        if len(predictions) == 1:
            self._refuse_one_row(metric)
        cause = "y_true varies within no segment"
        return self._stand_in(metric, Undefined(cause, "data", stand_in=metric.no_skill or 0), True)

    def score_predictions(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, **options: Any
    ) -> float:
        """Return the metric, with its own sign, of predicted labels, for tuning a threshold."""
        if self.options.keys() & {"by", "across"}:
            raise ValueError(f"{self!r} scores segments, which a threshold tuner cannot pass on.")
        metric = self.metric.bind(**options)
        if metric.outputs[0] in BY_CLASS:
            labelled = Predictions.read(y_true, labels=y_pred)
            positive = PositiveClass.among(labelled.classes, metric.option("pos_label"))
            y_pred = labelled.outputs["labels"].mask(positive.label)
        score = self._judge(metric, metric.predictions(y_true, y_pred, sample_weight))
        # The tuner interpolates between thresholds, and infinity would come out as a winning NaN.
        return metric.sign * max(score, -1e100)

    def _judge_fold(self, metric: Metric, predictions: Predictions) -> float:
        """Mark the score of a fold of one class, which says little even where it has a value."""
        score = self._judge(metric, predictions)
        is_settled = (
            isinstance(score, StandIn) or "undefined" in self.options or len(predictions) == 1
        )
        if is_settled or not (metric.lacks_classes(predictions) and abs(score) < MARKABLE):
            return score
        one_class = Undefined("y_true has only one class", "data", metric.as_score(score))
        return self._stand_in(metric, one_class, True)

    def _judge(self, metric: Metric, predictions: Predictions) -> float:
        """Evaluate the metric, with a stand-in where NaN would derail a search."""
        if len(predictions) == 1 and (metric.needs != "row" or predictions.points is not None):
            self._refuse_one_row(metric)
        try:
            value = metric.apply(metric.statistic_of(predictions))
            if np.isnan(value):
                raise Undefined("it came to 0 / 0", "model")
            return float(metric.as_score(value))
        except Undefined as undefined:
            is_void = metric.is_void(undefined, predictions)
            if is_void and len(predictions) == 1:
                self._refuse_one_row(metric)
            return self._stand_in(metric, undefined, is_void)

    def _refuse_one_row(self, metric: Metric) -> None:
        if "undefined" not in self.options:
            raise ValueError(
                f"{metric.title} needs more than the one row of this fold, so its mean over such "
                "folds cannot rank models. Use larger folds, or evaluate(..., cv=LeaveOneOut()), "
                "which pools the predictions."
            )

    def _stand_in(self, metric: Metric, undefined: Undefined, is_void: bool) -> float:
        score, note = self._choose_stand_in(metric, undefined, is_void)
        message = f"{metric.title} is undefined because {undefined.cause}. {note}"
        warnings.warn(message, UndefinedMetricWarning, stacklevel=5)
        return score

    def _choose_stand_in(
        self, metric: Metric, undefined: Undefined, is_void: bool
    ) -> tuple[float, str]:
        value = undefined.value
        if "undefined" in self.options and (is_void or np.isnan(value)):
            score = float(self.options["undefined"])
            return score, f"The scorer returns {score:g}."
        if np.isnan(value):
            value = undefined.stand_in
        if value is None and undefined.blame == "data":
            value = metric.no_skill
        if value is None:
            score = float(min(map(metric.as_score, metric.range)))
            return score, f"The scorer returns its worst value, {score:g}."
        score = float(metric.as_score(value))
        if not is_void:
            return score, f"The scorer returns {score:g}."
        return StandIn(score), (
            f"The scorer returns {score:g}, and scikit-learn's mean over folds is pulled toward "
            "it. summarize and refit_best leave the fold out."
        )


def _check_options(metric: Metric, options: dict[str, Any]) -> None:
    """Refuse now what a search would turn into NaN."""
    for name in options.keys() - scorer_options(metric):
        reason = " It reads the estimator's classes_." if name == "labels" else ""
        raise ValueError(f"The {metric.name} scorer has no option {name!r}.{reason}")
    metric.require_one_number(FROM_ESTIMATOR)
    for name in PRICES:
        if np.ndim(options.get(name, 0)):
            raise ValueError(
                f"{name} has one amount per row, which would not match the rows of a fold. "
                "Enable metadata routing and pass it to fit, or in params=."
            )
    if not is_number(options.get("undefined", 0)):
        raise ValueError(f"undefined must be a number or np.nan, got {options['undefined']!r}.")
    if not isinstance(options.get("space"), str | None):
        raise ValueError(f"space must be 'input' or a step's name, got {options['space']!r}.")
    if not isinstance(options.get("by"), str | Integral | None):
        raise ValueError(
            "by must be the name or position of a column of X, or the name of routed metadata: "
            "a whole column would not match the rows of a fold."
        )
    choice(("mean", "worst"), "").check("across", options.get("across", "mean"))
