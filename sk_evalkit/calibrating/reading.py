"""Turn a user's columns, or a model's predictions, into outcomes and their predicted means."""

from typing import Any, Literal

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Array, Label
from sk_evalkit._validation.arrays import (
    as_column,
    as_numbers,
    check_lengths,
    counted_rows,
    finite_range,
)
from sk_evalkit._validation.labels import show_classes
from sk_evalkit._validation.multilabel import as_targets
from sk_evalkit._validation.options import choice
from sk_evalkit._validation.targets import holds_amounts, holds_numbers
from sk_evalkit.calibrating.outcomes import Outcomes
from sk_evalkit.inference.design import WeightKind, settle_weight_kind

type Task = Literal["classification", "regression"] | None

TASK = choice(
    (None, "classification", "regression"),
    "Whether `y_pred` holds probabilities or amounts. By default it holds amounts if `y_true` is "
    "numbers with fractions or with over two distinct values.",
)


def read_columns(
    y_true: Any,
    y_pred: Any,
    task: Task,
    pos_label: Label | None,
    labels: Any,
    sample_weight: Any,
    weight_kind: WeightKind,
    groups: Any = None,
) -> Predictions:
    """Check probabilities or predicted amounts, telling which they are unless `task` does."""
    TASK.check("task", task)
    predicted = as_numbers(y_pred, "y_pred")
    names_classes = pos_label is not None or labels is not None
    if task == "regression" and names_classes:
        raise ValueError("pos_label and labels name classes, which task='regression' lacks.")
    may_be_amounts = task is None and not names_classes
    low, high = finite_range(predicted, "y_pred")
    # A sum or mean of probabilities can round to just beyond the range.
    may_be_probabilities = low >= -1e-15 and high <= 1 + 1e-15
    is_by_class = predicted.ndim > 1 and may_be_probabilities
    if task == "regression" or (
        may_be_amounts and not is_by_class and holds_amounts(y_true, sample_weight)
    ):
        if task is None and (low, high) == (0, 1) and np.isin(predicted, (0, 1)).all():
            raise ValueError(
                "y_pred holds only 0 and 1, but y_true holds amounts or probabilities: are the two "
                "swapped? If not, pass task='regression'."
            )
        amounts = Predictions.read(
            y_true, values=predicted, sample_weight=sample_weight, groups=groups
        )
        if task is None and weight_kind == "counts" and _is_table_of_rates(amounts):
            raise ValueError(
                "y_true looks like each grade's rate, but with weight_kind='counts' all cases of a "
                "row have its very outcome. Give each grade two rows, with y_true 1 and 0 and the "
                "counts of both as weights. If the cases are alike, pass task='regression'."
            )
        return amounts
    if not may_be_probabilities:
        advice = "Divide percentages by 100, and turn scores into probabilities."
        if may_be_amounts and holds_numbers(y_true):
            advice += " If y_true holds amounts, pass task='regression'."
        raise ValueError(
            f"y_pred must hold probabilities in [0, 1], but ranges from {low:.9g} to {high:.9g}. "
            + advice
        )
    truth = as_targets(y_true, "y_true")
    check_lengths(y_true=truth, y_pred=predicted)
    return Predictions.read(
        truth,
        probabilities=y_pred,  # as given, since a frame names its classes
        classes=labels,
        pos_label=pos_label,
        sample_weight=sample_weight,
        groups=groups,
    )


def _is_table_of_rates(rows: Predictions) -> bool:
    """Tell shares of many cases each, with one row for each prediction."""
    if rows.weights is None or rows.truth.min() < 0 or rows.truth.max() > 1:
        return False
    return bool(
        np.median(rows.weights) >= 10 and len(np.unique(rows.outputs["values"])) == len(rows)
    )


def are_counts(predictions: Predictions, weight_kind: WeightKind) -> bool:
    """Tell whether the weights are counts, and ask if they may or may not be."""
    return settle_weight_kind(predictions.weights, weight_kind) == "counts"


def outcomes_of(predictions: Predictions, weights_are_counts: bool) -> Outcomes:
    """Take the rows that count, for the positive class or for the amount."""
    observed: Array
    if predictions.task == "regression":
        observed = as_column(predictions.truth, "y_true")
        predicted = as_column(predictions.outputs["values"], "y_pred")
        check_lengths(y_true=observed, y_pred=predicted)
    elif predictions.task == "binary":
        positive = predictions.positive
        # With one class in sight, nothing says whether the column is its own.
        label = positive.require() if len(predictions.classes) == 1 else positive.label
        observed, predicted = predictions.truth.mask(label), predictions.column("probabilities")
    elif predictions.task == "multilabel":
        raise ValueError("y_true has a column for each label: take each in turn.")
    elif predictions.pos_label is None:
        raise ValueError(
            f"y_true has {len(predictions.classes)} classes, {show_classes(predictions.classes)}: "
            "pass pos_label to set one against the rest."
        )
    else:
        return outcomes_of(predictions.against_rest(predictions.pos_label), weights_are_counts)
    outcomes = Outcomes(
        observed,
        predicted.astype(np.float64, copy=False),
        predictions.task == "binary",
        predictions.weights,
        weights_are_counts,
        predictions.groups,
    )
    rows = counted_rows(predictions.weights)
    return outcomes if isinstance(rows, slice) else outcomes.take(rows)
