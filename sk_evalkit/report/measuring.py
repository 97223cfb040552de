"""Measure every metric of a plan on one set of predictions, and say what could not be."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from sk_evalkit._registry import Metric
from sk_evalkit._typing import Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.labels import Labels
from sk_evalkit.inference.intervals import Interval, intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import Study, TooLittleData
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.fold import Fold, response_methods

# The label and ranking metrics that still mean something on a fold with one class.
_NEED_NO_CONTRAST = {
    "accuracy",
    "recall",
    "specificity",
    "fpr",
    "fnr",
    "tp",
    "fp",
    "fn",
    "tn",
    "profit",
}


@dataclass
class Measured:
    """Metric values by name, and what a reader must know about some of them."""

    values: dict[str, float] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    """With the options that the estimator supplied."""
    undefined: dict[str, str] = field(default_factory=dict)
    """The cause, for a metric that has no value or only a conventional one."""

    def void_contrasts(self) -> None:
        """Strike out what needs two classes: a perfect model has an MCC of 0 on one."""
        for name, metric in self.metrics.items():
            is_kept = metric.name in _NEED_NO_CONTRAST and metric.option("average") != "macro"
            if not is_kept and metric.statistic.response != "probabilities":
                self.values[name], self.undefined[name] = np.nan, "y_true has only one class"


def measure(
    plan: Plan, fold: Fold, weights: Floats | None, metrics: dict[str, Metric] | None = None
) -> Measured:
    """Evaluate the metrics, by default the plan's, with NaN where the rows leave one undefined."""
    measured = Measured()
    for name, metric in (plan.metrics if metrics is None else metrics).items():
        space = plan.spaces.get(name)
        try:
            fold.method_among(response_methods(metric))
            metric = fold.complete(metric, space)
        except ValueError:
            if plan.chosen:
                raise
            continue
        try:
            value = metric.apply(fold.statistic(metric, weights, space))
        except Undefined as undefined:
            measured.undefined[name] = undefined.cause.partition(". ")[0]
            # The 0 of a recall without positives is no fault of the model's.
            is_void = undefined.blame == "data" and metric.option("average") == "binary"
            value = np.nan if is_void else undefined.value
        measured.values[name], measured.metrics[name] = float(value), metric
    return measured


def replay(responses: dict[str, Any], classes: list[Any], truth: Any) -> Fold:
    """Present stored predictions as an estimator's, so that they are read as any other's."""
    methods = {method: partial(_stored, stored) for method, stored in responses.items()}
    return Fold(SimpleNamespace(classes_=classes, **methods), None, truth)


def _stored(predictions: Any, X: None) -> Any:
    return predictions


def no_skill(plan: Plan, share_of_rows: float = 1) -> dict[str, float]:
    """Score the prior of a classification, or the mean of a regression, on all rows.

    Counts and profits are scaled to `share_of_rows`, to compare with those of one fold.
    """
    truth, weights, metrics = plan.truth, plan.weights, plan.metrics
    if plan.classes:
        # One heavy row per class says all that constant predictions can be judged by.
        codes = truth.positions_in(plan.classes)
        mass = np.bincount(truth.codes, weights).astype(np.float64)
        prior = np.bincount(codes, mass / mass.sum(), len(plan.classes))
        weights = share_of_rows * mass
        truth = Labels(truth.classes, np.arange(len(codes)))
        majority = [plan.classes[prior.argmax()]] * len(codes)
        responses = {"predict": majority, "predict_proba": np.tile(prior, (len(codes), 1))}
    else:
        responses = {"predict": np.broadcast_to(np.average(truth, 0, weights), truth.shape)}
        metrics = {
            name: metric.bind(n_features=0) if "n_features" in metric.defaults else metric
            for name, metric in metrics.items()
        }
    return measure(plan, replay(responses, plan.classes, truth), weights, metrics).values


def shuffled_clusters(
    plan: Plan, fold: Fold, weights: Floats | None, metrics: dict[str, Metric]
) -> dict[str, float]:
    """Score clusters of the same sizes whose rows are drawn at random."""
    labels = np.random.default_rng(0).permutation(fold.clustering(None, weights)[1])
    values = {}
    for name, metric in metrics.items():
        X, _ = fold.clustering(plan.spaces.get(name), weights)
        values[name] = float(metric.quietly(metric.read(X, labels, weights)))
    return values


def study_of(plan: Plan, metrics: list[Metric], folds: list[Fold], groups: Any) -> Study:
    """Set up metrics that share a statistic for resampling, on each model's predictions."""
    inputs = [fold.inputs(metrics[0]) for fold in folds]
    predictions = {f"model {place}": second for place, (_, second, _) in enumerate(inputs)}
    columns = inputs[0][2].get("labels")
    metrics = [
        metric.bind(labels=columns) if columns and "labels" in metric.defaults else metric
        for metric in metrics
    ]
    return Study(metrics, plan.truth, predictions, plan.weights, groups)


def bound(
    plan: Plan, fold: Fold, measured: Measured, groups: Any, resampling: Resampling
) -> tuple[dict[str, Interval], list[str]]:
    """Return an interval for each defined metric, and the reasons why some have none."""
    by_statistic = defaultdict(list)
    for name, metric in measured.metrics.items():
        if name not in measured.undefined:
            by_statistic[id(fold.statistic(metric, plan.weights))].append(name)
    found: dict[str, Interval] = {}
    reasons, queue = [], list(by_statistic.values())
    for names in queue:
        try:
            study = study_of(plan, [measured.metrics[name] for name in names], [fold], groups)
            found |= dict(zip(names, intervals(study, resampling), strict=True))
        except TooLittleData as error:
            if len(names) > 1:
                queue.extend([name] for name in names)
            else:
                reasons.append(str(error))
    return found, list(dict.fromkeys(reasons))
