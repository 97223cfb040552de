"""What a report measures, and on which rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Output, Predictions
from sk_evalkit._typing import Floats, Ints, Label
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.scoring.names import SETS
from sk_evalkit.scoring.resolve import as_metric, named_metrics
from sk_evalkit.scoring.scorer import FROM_ESTIMATOR
from sk_evalkit.scoring.training import Loss

_READS: dict[str, set[str]] = {
    "regression": {"values"},
    "clustering": {"clusters", "likelihoods"},
    "classification": {"labels", *BY_CLASS},
}
_AGREEMENT = ("adjusted_rand_score", "adjusted_mutual_info_score", "v_measure_score")


@dataclass(frozen=True)
class Plan:
    """The checked rows, and the metrics by their names in the table."""

    task: str
    known: Predictions
    """The truth, classes, weights and groups of all rows, with no outputs."""
    n_rows: int
    metrics: dict[str, Metric]
    spaces: dict[str, str | None]
    is_listed: bool
    """Whether the user listed the metrics. A default that a model cannot serve is left out."""
    threshold: Any = None
    cuts: Output | None = None
    """The output whose scale the threshold is on."""
    weight_kind: WeightKind = None

    @classmethod
    def of(
        cls,
        task: str,
        known: Predictions,
        n_rows: int,
        metrics: Any,
        options: Mapping[str, Any],
        *,
        threshold: Any = None,
        loss: Loss | None = None,
        in_folds: bool = False,
        are_counts: bool = False,
    ) -> Plan:
        """Check everything that can be checked before a model is asked."""
        options = dict(options)
        space = options.pop("space", None) if task == "clustering" else None
        is_listed = metrics is not None and not (isinstance(metrics, str) and metrics in SETS)
        if not is_listed:
            has_size = in_folds or "n_samples" in options
            if loss:
                loss = loss[0], options.pop("alpha" if loss[0] == "quantile" else "power", loss[1])
            metrics = _defaults(metrics or task, known, loss, has_size)
        elif not isinstance(metrics, str | Mapping) and not callable(metrics):
            metrics = list(metrics)
        named = named_metrics(metrics, options, judging=True)
        given = metrics.values() if isinstance(metrics, Mapping) else metrics
        given = given if isinstance(metrics, list | Mapping) else [metrics]
        spaces = {
            name: getattr(one, "options", {}).get("space", space)
            for name, one in zip(named, given, strict=True)
        }
        known = replace(known, pos_label=_one_pos_label(known, list(named.values())))
        if task == "binary":
            if not known.positive.assumed:
                known = replace(known, pos_label=known.positive.label)
        elif known.pos_label is not None:
            raise ValueError(f"pos_label needs two classes, but this task is {task}.")
        if threshold is not None and task not in ("binary", "multilabel"):
            raise ValueError(f"threshold needs two classes, but this task is {task}.")
        n_samples = int(known.weights.sum()) if are_counts and known.weights is not None else n_rows
        for name, metric in named.items():
            _check_suits(metric, task, known)
            metric = metric.counting() if are_counts else metric
            if "n_samples" not in metric.options and in_folds:
                metric = metric.given(n_samples=n_samples)
            if _ranks(metric) and not metric.sources:
                # The table, the charts and the cut then all read the same column.
                metric = metric.but(sources=BY_CLASS)
            named[name] = metric
        return cls(task, known, n_rows, named, spaces, is_listed, threshold)

    @property
    def positive(self) -> Label | None:
        """The positive class of a binary task, if it is known."""
        if self.task != "binary" or self.known.positive.assumed:
            return None
        label: Label = self.known.positive.label
        return label

    @property
    def deciding(self) -> list[str]:
        """The metrics in the order in which they are asked for a verdict."""
        if self.is_listed or self.task in ("regression", "clustering"):
            return list(self.metrics)
        # Accuracy would doubt a good model of a rare class.
        by_merit = {n: (not _ranks(m), m.needs != "variety") for n, m in self.metrics.items()}
        return sorted(by_merit, key=by_merit.__getitem__)

    @property
    def aims_at_a_quantile(self) -> bool:
        """Whether the first metric wants predictions that are not meant to add up."""
        first = next(iter(self.metrics.values()))
        return not first.is_foreign and "alpha" in first.defaults

    def cutting(self, outputs: Mapping[str, Output | None]) -> Plan:
        """Settle the scale of the threshold, given what ranks the rows for each model."""
        if self.threshold is None:
            return self
        scales = {output: model for model, output in outputs.items() if output}
        if not scales:
            raise ValueError("threshold needs probabilities or scores to cut, but there are none.")
        if len(scales) > 1:
            raise ValueError(
                f"One threshold cannot cut both the probabilities of {scales['probabilities']} and "
                f"the scores of {scales['scores']}. Give each model's own labels instead."
            )
        return replace(self, cuts=next(iter(scales)))

    def is_cut(self, output: Output | None) -> bool:
        """Tell whether the threshold is on an output's scale. Other models keep their labels."""
        return output is not None and output == self.cuts

    def weights_of(self, rows: Ints) -> Floats | None:
        """Return the weights of some rows."""
        return None if self.known.weights is None else self.known.weights[rows]


def _ranks(metric: Metric) -> bool:
    return bool(metric.statistic.response == "scores")


def _defaults(task: str, known: Predictions, loss: Loss | None, has_size: bool) -> Any:
    """List a task's metrics. A model that was fitted to another loss is judged by that."""
    if task == "regression" and loss and _has_loss(known.truth, *loss):
        return {**_metrics_of_loss(*loss), "rmse": "rmse", "mae": "mae"}
    names = [name for name in SETS[task] if has_size or "n_samples" not in as_metric(name).defaults]
    if task == "clustering" and known.truth is not None and known.weights is None:
        names += _AGREEMENT
    return names


def _has_loss(truth: Floats, kind: str, parameter: float) -> bool:
    """Tell whether a loss is defined: a deviance takes one output, within its own domain."""
    if kind == "quantile":
        return True
    lowest = truth.min()
    return truth.ndim == 1 and bool(parameter < 1 or lowest > 0 or (lowest == 0 and parameter < 2))


def _metrics_of_loss(kind: str, parameter: float) -> dict[str, Metric]:
    """Return a loss, and the share of it that a model explains."""
    names, options = ["mean_pinball_loss", "d2_pinball_score"], {"alpha": parameter}
    if kind == "tweedie":
        named = {1.0: "mean_poisson_deviance", 2.0: "mean_gamma_deviance"}
        names = [named.get(parameter, "mean_tweedie_deviance"), "d2_tweedie_score"]
        options = {"power": parameter}
    return {name: as_metric(name).given(**options) for name in names}


def _one_pos_label(known: Predictions, metrics: list[Metric]) -> Label | None:
    """Find the positive class that the call or its metrics name.

    A foreign scorer may look at the other class, and has a say only if nothing else settles it.
    """
    named = {known.pos_label, *(m.options.get("pos_label") for m in metrics if not m.is_foreign)}
    if named == {None} and known.task == "binary" and known.positive.assumed:
        named = {metric.options.get("pos_label") for metric in metrics}
    named.discard(None)
    if len(named) > 1:
        raise ValueError(f"A report has one positive class, but pos_label is each of {named}.")
    return next(iter(named), None)


def _check_suits(metric: Metric, task: str, known: Predictions) -> None:
    reads = set(_READS.get(task, _READS["classification"]))
    if task == "multiclass" and not isinstance(known.classes[0], str):
        reads.add("values")  # ratings
    if not reads.intersection(metric.outputs):
        raise ValueError(f"{metric.name} is not a metric for this task, which is {task}.")
    if metric.is_foreign and metric.outputs[0] == "clusters" and known.truth is None:
        raise ValueError(f"{metric.name} needs the known labels y, with no missing values.")
    metric.require_one_number(FROM_ESTIMATOR)
    _ = metric.sign
