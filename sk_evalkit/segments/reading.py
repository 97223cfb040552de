"""Read one column of predictions as whatever each of several metrics needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._typing import Label, PositiveScores
from sk_evalkit._validation.arrays import as_array
from sk_evalkit._validation.labels import as_labels


def check_supervised(metric: Metric) -> None:
    """Refuse a metric that cannot fill a cell of a table."""
    if not {"labels", "values", *BY_CLASS}.intersection(metric.outputs):
        raise ValueError(f"{metric.name} judges a clustering, but segments need a supervised one.")
    metric.require_one_number(supplied=["n_features"])


def read_for(
    metrics: Sequence[Metric],
    y_true: Any,
    y_pred: Any,
    *,
    threshold: Any,
    pos_label: Label | None,
    labels: Any,
    positive_scores: PositiveScores,
    **rows: Any,
) -> Predictions:
    """Check the predictions. `rows` are the weights and the groups."""
    own = [metric for metric in metrics if not metric.is_foreign]
    by_class = [metric for metric in metrics if metric.outputs[0] in BY_CLASS]
    by_label = [metric for metric in own if metric.outputs == ("labels",)]
    if pos_label is None:
        pos_label = next((one for m in own if (one := m.option("pos_label")) is not None), None)
    has_scores = bool(by_class) or threshold is not None
    if by_label and not has_scores:
        has_scores = _are_scores(y_true, y_pred)
    if not has_scores and not by_label:
        if own:
            return Predictions.read(y_true, values=y_pred, **rows)
        return replace(Predictions.as_given(y_true, y_pred, **rows), pos_label=pos_label)

    given = {"labels": y_pred}
    if has_scores:
        given = {}
        if any("scores" not in metric.outputs for metric in by_class):
            given["probabilities"] = y_pred
        if not given or any("probabilities" not in metric.outputs for metric in by_class):
            given["scores"] = y_pred
        if "probabilities" in given and positive_scores == "low":
            raise ValueError(
                "positive_scores='low' is for scores, but a metric needs probabilities."
            )
    found = Predictions.read(
        y_true,
        **given,
        classes=labels if has_scores else None,
        pos_label=pos_label,
        positive_scores=positive_scores,
        **rows,
    )
    if by_label and has_scores and threshold is None:
        found = _with_labels(found, by_label[0], y_pred)
    if has_scores and found.task == "binary" and any(m.outputs == ("values",) for m in own):
        found = replace(found, outputs={**found.outputs, "values": as_array(y_pred, "y_pred")})
    found = at_threshold(found, threshold, metrics)
    if not all(metric.serves(found) for metric in metrics if metric.is_foreign):
        found = _for_strangers(found, [m for m in metrics if not m.serves(found)], y_pred)
    return found


def at_threshold(found: Predictions, threshold: Any, metrics: Sequence[Metric]) -> Predictions:
    """Set a named one of many classes against the rest, and cut the scores if asked to."""
    if found.task == "multiclass" and found.pos_label is not None:
        found = found.against_rest(found.pos_label)
    if threshold is None:
        return found
    if not any("labels" in metric.outputs for metric in metrics):
        names = [metric.name for metric in metrics]
        raise ValueError(f"threshold serves label metrics, such as recall, but none is in {names}.")
    return found.cut(threshold)


def _are_scores(y_true: Any, y_pred: Any) -> bool:
    """Tell fractions, and a column per class, from labels."""
    if not hasattr(y_pred, "__array__") and not isinstance(y_pred, list | tuple):  # sparse
        return False
    values = as_array(y_pred, "y_pred")
    if values.ndim > len(np.shape(y_true)) and values.dtype.kind in "iuf":
        return True
    return values.dtype.kind == "f" and bool((np.abs(values - np.rint(values)) > 0).any())


def _with_labels(found: Predictions, metric: Metric, y_pred: Any) -> Predictions:
    """Label the rows without a threshold: by the highest of many columns, or as they are given."""
    output = found.first_of(BY_CLASS)
    assert output is not None
    scores = found.outputs[output]
    if found.task == "multiclass":
        labels = as_labels(np.array(found.classes).take(scores.argmax(axis=1)), "y_pred")
    elif found.task == "binary" and scores.ndim == 1 and np.isin(y_pred, found.classes).all():
        labels = as_labels(y_pred, "y_pred")
    else:
        raise ValueError(
            f"{metric.name} needs labels, but y_pred holds scores: pass threshold to cut them."
        )
    return replace(found, outputs={**found.outputs, "labels": labels})


def _for_strangers(found: Predictions, unserved: list[Metric], y_pred: Any) -> Predictions:
    """Serve a scorer of `predict` with labels, and a bare function with the column as given."""
    if scorers := [metric for metric in unserved if metric.best is not None]:
        return _with_labels(found, scorers[0], y_pred)
    return replace(found, outputs={**found.outputs, "values": as_array(y_pred, "y_pred")})
