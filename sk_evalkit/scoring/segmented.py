"""One score from a metric's values in the segments of a fold."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from sk_evalkit._metric import Metric, suggest
from sk_evalkit._predictions import Predictions
from sk_evalkit._validation.arrays import column_names
from sk_evalkit._validation.keys import as_keys
from sk_evalkit.metrics._by_segment import Split, is_spoilt
from sk_evalkit.scoring.adapter import take_rows


def column_of(X: Any, by: str | int | None) -> Any:
    """Take the column that holds each row's segment from X."""
    if by is None:
        raise ValueError("across needs segments: pass by, a column of X or routed metadata.")
    if isinstance(by, str):
        names = [str(name) for name in column_names(X)]
        if by not in names:
            raise ValueError(
                f"by={by!r} is not a column of X, and no metadata of that name was routed to the "
                f"scorer.{suggest(by, names)}"
            )
        return X[by]
    column = take_rows(X if hasattr(X, "shape") else np.asarray(X, dtype=object), int(by), axis=1)
    return column.toarray().ravel() if issparse(column) else column


def score_segments(
    metric: Metric,
    predictions: Predictions,
    by: Any,
    across: str,
    judge: Callable[[Metric, Predictions], float],
) -> float | None:
    """Combine the scores of the segments that define the metric. Return None if none does."""
    keys = as_keys(by, "by", missing="keep")
    if len(keys) != len(predictions):
        raise ValueError(
            f"Inputs have inconsistent lengths: by has {len(keys)} rows, X has {len(predictions)}."
        )
    if is_spoilt([metric], metric.statistic_of(predictions)):
        return judge(metric, predictions)
    split = Split(predictions, keys.codes)
    scores = metric.as_score(split.values([metric])[0])
    # A model must not shed a hard segment by leaving the metric undefined there.
    for segment in np.flatnonzero(np.isnan(scores) & split.varies).tolist():
        with warnings.catch_warnings(action="ignore"):
            scores[segment] = judge(metric, split.part(segment))
    defined = ~np.isnan(scores)
    if not defined.any():
        return None
    if across == "worst":
        return float(scores[defined].min())
    return float(np.average(scores[defined], weights=split.total()[defined]))
