"""What an evaluation measures, and on which rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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
from sk_evalkit.scoring.scorer import Scorer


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

            if len(truth.classes) > max(100, 0.9 * len(truth)):
                raise ValueError(
                    f"y has {len(truth.classes):,} classes in {len(truth):,} rows: these look like "
                    "row ids or amounts, not class labels."
                )

        options, given = dict(options), _by_name(SETS[task] if metrics is None else metrics)
        space = options.pop("space", None) if task == "clustering" else None
        spaces = {
            name: getattr(one, "options", {}).get("space", space) for name, one in given.items()
        }
        named = dict(zip(given, lookup_all(map(_unwrap, given.values()), options), strict=True))
        pos_label = _one_pos_label(pos_label, named.values())
        for name, metric in named.items():
            _check_suits(metric, task)
            if pos_label is not None and "pos_label" in metric.defaults:
                named[name] = metric.bind(pos_label=pos_label)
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


def _by_name(metrics: Any) -> dict[str, Any]:
    """Key the user's metrics by their names in the table."""
    if isinstance(metrics, str):
        metrics = SETS.get(metrics, [metrics])
    pairs = list(
        metrics.items() if isinstance(metrics, Mapping) else ((_name(m), m) for m in metrics)
    )
    names = [str(name).removeprefix("neg_") for name, _ in pairs]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"metrics needs one or more distinct names, as a dict can give, got {names}."
        )
    return {name: metric for name, (_, metric) in zip(names, pairs, strict=True)}


def _name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric
    found = _unwrap(metric)
    name, options = (
        (metric.name, metric.options) if isinstance(metric, Scorer) else (found.name, found.options)
    )
    shown = ", ".join(f"{key}={value}" for key, value in options.items() if key != "pos_label")
    return f"{name}({shown})" if shown else name


def _one_pos_label(pos_label: Label | None, metrics: Iterable[Metric]) -> Label | None:
    named = {pos_label, *(metric.option("pos_label") for metric in metrics)} - {None}
    if len(named) > 1:
        raise ValueError(f"A report has one positive class, but pos_label is each of {named}.")
    return next(iter(named), None)


def _unwrap(metric: Any) -> Metric:
    return metric.metric if isinstance(metric, Scorer) else lookup(metric)


def _check_suits(metric: Metric, task: str) -> None:
    suited = {"values": "regression", "clusters": "clustering"}.get(metric.statistic.response)
    if suited != (task if task in ("regression", "clustering") else None):
        raise ValueError(f"{metric.name} is not a metric for this task, which is {task}.")
    metric.require_one_number(["n_features"])
    if any(np.ndim(metric.options.get(name, 0)) for name in VALUES):
        raise ValueError("evaluate takes one value per outcome, not one amount per row.")
