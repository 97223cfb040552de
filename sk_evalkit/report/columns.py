"""Read the truth, and the columns of a scored table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from sk_evalkit._predictions import Output, Predictions, as_groups
from sk_evalkit._typing import Floats, Label
from sk_evalkit._validation.arrays import (
    as_array,
    as_floats,
    as_weights,
    column_names,
    finite_range,
)
from sk_evalkit._validation.categories import ordered_categories
from sk_evalkit._validation.labels import Labels, as_labels, complete_pair, merge_classes
from sk_evalkit._validation.multilabel import Indicators, as_targets
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.adapter import count_rows, take_rows
from sk_evalkit.scoring.fold import known_labels
from sk_evalkit.selection.split import Split


def read_known(
    task: str,
    y: Any,
    n_rows: int,
    model_classes: list[list[Any]],
    pos_label: Label | None,
    sample_weight: Any,
    groups: Any,
) -> Predictions:
    """Check what is known of the rows. A report keeps copies, so that it stays as it was made."""
    truth: Any = None
    classes: list[Any] = []
    if y is None and task != "clustering":
        raise ValueError(f"y is None, but evaluating a {task} needs the true values.")
    if task == "regression":
        truth = as_floats(y, "y").copy()
        finite_range(truth, "y")
    elif task == "classification":
        truth = as_targets(y, "y")
    else:
        truth = known_labels(y)
    if isinstance(truth, Labels):
        truth = replace(truth, codes=truth.codes.copy())
    elif isinstance(truth, Indicators):
        truth = replace(truth, names=column_names(y))
    if task == "classification":
        classes = truth.classes
        if isinstance(truth, Labels):
            classes = complete_pair(merge_classes("y and the model", classes, *model_classes))
        if len(truth.classes) > max(100, 0.9 * len(truth)) and isinstance(truth, Labels):
            raise ValueError(
                f"y has {len(truth.classes):,} classes in {len(truth):,} rows: these look like "
                "row ids or amounts, not class labels."
            )
    if truth is not None and len(truth) != n_rows:
        raise ValueError(
            f"Inputs have inconsistent lengths: X has {n_rows} rows, y has {len(truth)} rows."
        )
    weights = as_weights(sample_weight, n_rows)
    return Predictions(
        truth,
        {},
        classes,
        pos_label=pos_label,
        weights=None if weights is None else weights.copy(),
        groups=as_groups(groups, n_rows),
    )


def by_model(**arguments: Any) -> tuple[dict[str, dict[str, Any]], bool]:
    """Sort columns, or dicts of them, by model. Also tell whether the user named the models."""
    given = {name: one for name, one in arguments.items() if one is not None}
    if not given:
        raise ValueError("Pass the predictions as y_proba, y_score or y_pred.")
    are_named = {isinstance(one, Mapping) for one in given.values()}
    if len(are_named) > 1:
        raise ValueError(f"Either all of {list(given)} are dicts of models, or none is.")
    if are_named == {False}:
        return {"Predictions": given}, False
    models: dict[str, dict[str, Any]] = {}
    for argument, columns in given.items():
        if not columns:
            raise ValueError(f"{argument} is an empty dict.")
        for model, column in columns.items():
            models.setdefault(model, {})[argument] = column
    return models, True


def task_of_columns(y_true: Any, models: Mapping[str, Mapping[str, Any]], task: str | None) -> str:
    """Tell classification from regression, and ask where the columns could be either."""
    has_scores = any(columns.keys() - {"y_pred"} for columns in models.values())
    if task == "regression" and has_scores:
        raise ValueError("A regression's predictions go in y_pred, not in y_proba or y_score.")
    if task is not None or has_scores or issparse(y_true):
        return "regression" if task == "regression" else "classification"
    truth = _kind(y_true, "y_true")
    predicted = {_kind(columns["y_pred"], "y_pred") for columns in models.values()}
    if truth == "text" or {truth, *predicted} == {"flags"}:
        return "classification"
    if truth == "fractions" or (truth == "whole" and predicted == {"fractions"}):
        return "regression"
    advice = (
        " Probabilities go in y_proba, and scores in y_score." if "fractions" in predicted else ""
    )
    raise ValueError(
        "y_true and y_pred could be class labels or amounts: pass task='classification' or "
        f"task='regression'.{advice}"
    )


def _kind(column: Any, name: str) -> str:
    """Tell "text", "flags" of 0 and 1, "whole" numbers and "fractions" apart."""
    array = as_array(column, name)
    if array.dtype.kind in "SUT" or isinstance(array.flat[0], str | bytes):
        return "text"
    numbers = as_floats(array, name)
    low, high = finite_range(numbers, name)
    if (numbers != np.rint(numbers)).any():
        return "fractions"
    return "flags" if low >= 0 and high <= 1 else "whole"


def read_columns(
    known: Predictions,
    columns: Mapping[str, Any],
    labels: Any = None,
    positive_scores: Any = "high",
) -> Predictions:
    """Check one model's columns against the truth."""
    names = {
        "y_pred": "labels" if known.classes else "values",
        "y_score": "scores",
        "y_proba": "probabilities",
    }
    outputs: dict[str, Any] = {names[argument]: column for argument, column in columns.items()}
    rows = Predictions.read(
        known.truth,
        **outputs,
        classes=labels,
        pos_label=known.pos_label,
        positive_scores=positive_scores,
        sample_weight=known.weights,
    )
    copies = {
        output: one.copy() if isinstance(one, np.ndarray) else one
        for output, one in rows.outputs.items()
    }
    classes = rows.classes if len(rows.classes) > 1 else known.classes
    return replace(rows, outputs=copies, classes=classes, groups=known.groups)


def with_likeliest(rows: Predictions) -> Predictions:
    """Add the labels that a classifier with these outputs would predict, if they tell."""
    output: Output = "probabilities" if "probabilities" in rows.outputs else "scores"
    values: Floats | None = rows.outputs.get(output)
    # A bare score has no natural cut.
    if "labels" in rows.outputs or values is None or len(rows.classes) < 2:
        return rows
    if output == "scores" and (values.ndim == 1 or rows.task == "multilabel"):
        return rows
    if rows.task == "multilabel":
        return rows.selecting(values > 0.5)
    if values.ndim == 1:
        # As with `predict`, a tie goes to the first class.
        is_first = rows.positive.label == min(rows.classes)
        return rows.selecting(values >= 0.5 if is_first else values > 0.5)
    labels = as_labels(np.array(rows.classes).take(values.argmax(axis=1)), "y_pred")
    return replace(rows, outputs={**rows.outputs, "labels": labels})


def as_tested(column: Any, splits: list[Split] | None, n_rows: int) -> Any:
    """Fill the rows that no fold tests from one that is: last month's value has none at first."""
    if splits is None or count_rows(column) != n_rows:
        return column
    tested = np.concatenate([test for _, test in splits])
    source = np.full(n_rows, tested[0])
    source[tested] = tested
    return take_rows(column, source)


def read_baseline(plan: Plan, column: Any, positive_scores: Any = "high") -> Predictions:
    """Read a baseline's predictions, which for a classification may be of any kind."""
    known, argument = plan.known, "y_pred"
    graded = ordered_categories(column, "baseline") if known.classes else None
    if graded and not set(graded[0]) & set(known.classes):
        argument = "y_score"
    elif known.classes and not issparse(column) and _kind(column, "baseline") != "text":
        numbers = as_floats(column, "baseline")
        classes = (0, 1) if plan.task == "multilabel" else known.classes
        if not np.isin(numbers, classes).all() or (numbers.ndim > 1 and plan.task != "multilabel"):
            argument = "y_proba" if numbers.min() >= 0 and numbers.max() <= 1 else "y_score"
    try:
        return with_likeliest(
            read_columns(
                known,
                {argument: column},
                None,
                positive_scores if argument == "y_score" else "high",
            )
        )
    except ValueError as error:
        raise ValueError(str(error).replace(argument, "baseline")) from None
