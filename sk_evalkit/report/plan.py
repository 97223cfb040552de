"""What an evaluation measures, and on which rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sk_evalkit._registry import Metric, lookup, lookup_all
from sk_evalkit._statistics.payoffs import VALUES
from sk_evalkit._typing import Estimator, Floats, Label
from sk_evalkit._validation.arrays import as_floats, as_weights, check_lengths, finite_range
from sk_evalkit._validation.labels import PositiveClass, as_classes, merge_classes
from sk_evalkit.scoring.adapter import count_rows
from sk_evalkit.scoring.estimators import task_of
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.scoring.names import SETS
from sk_evalkit.scoring.scorer import Scorer, check_one_number


@dataclass(frozen=True)
class Plan:
    """The task, the checked targets and weights, and the metrics by their names in the table."""

    task: str
    truth: Any
    """Encoded labels, true values, or None for a clustering."""
    classes: list[Any]
    weights: Floats | None
    metrics: dict[str, Metric]
    spaces: dict[str, str | None]
    pos_label: Label | None
    chosen: bool
    """Whether the user named the metrics. A default that a model cannot serve is left out."""

    @classmethod
    def of(
        cls,
        models: list[Estimator],
        X: Any,
        y: Any,
        sample_weight: Any,
        metrics: Any,
        pos_label: Label | None,
        options: dict[str, Any],
        *,
        fitted: bool,
    ) -> Plan:
        """Check everything that can be checked before a model is fitted."""
        task, *others = {task_of(model) for model in models}
        if others:
            raise ValueError(f"The estimators mix {' and '.join(sorted([task, *others]))}.")
        truth: Any = None
        classes: list[Any] = []
        if task != "clustering":
            if y is None:
                raise ValueError(f"y is None, but evaluating a {task} needs the true values.")
            truth = as_classes(y, "y") if task == "classification" else as_floats(y, "y")
            check_lengths(X=range(count_rows(X)), y=truth)
        if task == "regression":
            finite_range(truth, "y")
        elif task == "classification":
            known = [Fold(model, X).model_classes for model in models if fitted]
            classes = merge_classes("y and the estimator", truth.classes, *known)
            task = "binary" if len(classes) <= 2 else "multiclass"

        named = _name_metrics(SETS[task] if metrics is None else metrics, options)
        for name, metric in named.items():
            _check_suits(metric, task)
            if pos_label is not None and "pos_label" in metric.defaults:
                named[name] = metric.bind(**{"pos_label": pos_label, **metric.options})
        given = metrics.items() if isinstance(metrics, Mapping) else ()
        spaces = {_bare(name): getattr(one, "options", {}).get("space") for name, one in given}
        weights = as_weights(sample_weight, count_rows(X))
        return cls(task, truth, classes, weights, named, spaces, pos_label, metrics is not None)

    @cached_property
    def positive(self) -> Label | None:
        """The positive class of a binary task, if it is known."""
        if self.task != "binary":
            return None
        positive = PositiveClass.among(self.classes, self.pos_label)
        return None if positive.assumed else positive.label

    def take(self, rows: Any) -> tuple[Any, Floats | None]:
        """Return the targets and the weights of some rows."""
        truth = self.truth
        if truth is not None:
            truth = truth.take(rows) if self.classes else truth[rows]
        return truth, None if self.weights is None else self.weights[rows]


def _bare(name: Any) -> str:
    return str(name).removeprefix("neg_")


def _name_metrics(metrics: Any, options: dict[str, Any]) -> dict[str, Metric]:
    if isinstance(metrics, str):
        metrics = SETS.get(metrics, [metrics])
    if not isinstance(metrics, Mapping):
        metrics = {one if isinstance(one, str) else _unwrap(one).name: one for one in metrics}
    if not metrics:
        raise ValueError("metrics is empty.")
    found = lookup_all(map(_unwrap, metrics.values()), options)
    return dict(zip(map(_bare, metrics), found, strict=True))


def _unwrap(metric: Any) -> Metric:
    return metric.metric if isinstance(metric, Scorer) else lookup(metric)


def _check_suits(metric: Metric, task: str) -> None:
    suited = {"values": "regression", "clusters": "clustering"}.get(metric.statistic.response)
    if suited != (task if task in ("regression", "clustering") else None):
        raise ValueError(f"{metric.name} is not a metric for this task, which is {task}.")
    check_one_number(metric)
    if any(np.ndim(metric.options.get(name, 0)) for name in VALUES):
        raise ValueError("evaluate takes one value per outcome, not one amount per row.")
