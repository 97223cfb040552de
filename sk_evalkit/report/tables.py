"""The tables beside the metrics: by class, by score, by cluster and by segment."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._predictions import BY_CLASS, Predictions, decoded
from sk_evalkit._registry import lookup
from sk_evalkit._validation.keys import Keys
from sk_evalkit._validation.labels import Labels
from sk_evalkit.decisions.tables import gains_table
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.plan import Plan
from sk_evalkit.segments.table import segment_table

if TYPE_CHECKING:
    import pandas as pd


def class_rates(rows: Predictions) -> dict[str, Any]:
    """Give each class's support, and its rates against the rest, with NaN for 0 / 0."""
    confusion = lookup("accuracy").statistic_of(rows)
    tp, _, fn, _ = confusion.per_class(None)
    rates = {"class": list(confusion.classes), "support": tp + fn}
    if rows.weights is None:
        rates["support"] = rates["support"].astype(np.int64)
    for name in ("precision", "recall", "specificity", "f1"):
        rates[name] = lookup(name, average=None).given(zero_division=np.nan).quietly(confusion)
    return rates


def per_class(plan: Plan, rows: Predictions) -> pd.DataFrame | None:
    """Tabulate `class_rates`, if there are predicted labels."""
    import pandas as pd

    if "labels" not in rows.outputs:
        return None
    rates = class_rates(rows)
    if rows.task == "multilabel" and plan.known.truth.names:
        rates["class"] = plan.known.truth.names
    return pd.DataFrame(rates).set_index("class")


def gains(plan: Plan, rows: Predictions) -> pd.DataFrame | None:
    """Tabulate tenths of the rows, for a known positive class or for amounts that add up."""
    output = rows.first_of(BY_CLASS)
    if not rows.truth_varies():
        return None
    if plan.positive is not None and output:
        truth, scores, _ = rows.arguments(output, None)
        low_or_high = rows.positive_scores if output == "scores" else "high"
        return gains_table(
            truth,
            scores,
            pos_label=plan.positive,
            positive_scores=low_or_high,
            sample_weight=rows.weights,
        )
    if (
        rows.task == "regression"
        and rows.truth.ndim == 1
        and rows.truth.min() >= 0
        and len(np.unique(rows.truth[:10_000])) > 2
    ):
        return gains_table(rows.truth, rows.outputs["values"], sample_weight=rows.weights)
    return None


def cross_table(rows: Predictions) -> pd.DataFrame | None:
    """Count the rows of each known label in each cluster."""
    import pandas as pd

    if rows.task != "clustering" or not isinstance(rows.truth, Labels):
        return None
    weights = {} if rows.weights is None else {"values": rows.weights, "aggfunc": "sum"}
    columns = decoded(rows.truth), decoded(rows.outputs["clusters"])
    return pd.crosstab(*columns, rownames=["label"], colnames=["cluster"], **weights).fillna(0)  # type: ignore[call-overload, no-any-return]


def segments(
    plan: Plan,
    names: list[str],
    deciding: str,
    rows: Predictions,
    keys: Keys,
    resampling: Resampling,
) -> tuple[pd.DataFrame, list[str]]:
    """Give the metrics in each segment, with intervals for the deciding one, and any warning."""
    metrics = {name: plan.metrics[name].complete(rows) for name in [deciding, *names]}
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        table = segment_table({deciding: metrics.pop(deciding)}, rows, keys, resampling)
        n_undefined = int(table[deciding].isna().sum())
        if metrics:
            others = segment_table(metrics, rows, keys, None)
            table = table.assign(**{name: others[name].to_numpy() for name in metrics})
    note = f"{deciding} is undefined in {n_undefined:,} of {keys.n_keys:,} segments."
    return table, [note] if n_undefined else []
