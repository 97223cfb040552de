"""Measure the metrics of a plan on one set of predictions, and say what could not be."""

from dataclasses import dataclass, field

import numpy as np

from sk_evalkit._metric import REQUIRED, Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._undefined import Undefined
from sk_evalkit.report.plan import Plan


@dataclass
class Measured:
    """Metric values by name, and what a reader must know about some of them."""

    values: dict[str, float] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)
    """The cause, for a metric that has no value or only a conventional one."""
    failed: set[str] = field(default_factory=set)
    """The metrics that the model's own outputs leave without a value."""
    arbitrary: set[str] = field(default_factory=set)
    """The metrics of a regression that the true values leave with only a conventional value."""

    def add(self, name: str, metric: Metric, predictions: Predictions) -> None:
        """Evaluate a metric, with NaN where these rows could tell no model from another."""
        metric, cause = metric.complete(predictions), None
        try:
            value = metric.apply(metric.statistic_of(predictions))
        except Undefined as undefined:
            cause = undefined.cause.partition(". ")[0]
            value = np.nan if metric.is_void(undefined, predictions) else undefined.value
            if undefined.blame == "data" and not predictions.classes:
                self.arbitrary.add(name)
            if undefined.blame == "model" and np.isnan(value):
                self.failed.add(name)
        if metric.lacks_classes(predictions):
            value, cause = np.nan, "y_true has only one class"
            self.failed.discard(name)
        self.values[name] = float(value)
        if cause:
            self.undefined[name] = cause


def measure(plan: Plan, predictions: Predictions, *, is_baseline: bool = False) -> Measured:
    """Evaluate a plan's supervised metrics. Only a model must serve all that the user listed."""
    measured, is_required = Measured(), plan.is_listed and not is_baseline
    for name, metric in plan.metrics.items():
        is_served = metric.serves(predictions)
        if metric.option("n_features") is REQUIRED and "n_features" not in predictions.facts:
            is_served = False
        if is_required or is_served:
            try:
                measured.add(name, metric, predictions)
            except ValueError as error:
                # One model's negative prediction has no deviance, but the others' are wanted.
                if is_required or plan.task != "regression":
                    raise
                measured.values[name], measured.undefined[name] = np.nan, str(error).rstrip(".")
                measured.failed.add(name)
    return measured
