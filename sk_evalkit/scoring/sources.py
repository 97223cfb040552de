"""The predictions of a cross-validation that has been run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sk_evalkit._predictions import Output, Predictions
from sk_evalkit._typing import Label
from sk_evalkit._validation.arrays import as_weights, check_lengths
from sk_evalkit.scoring.adapter import count_rows, split_rows
from sk_evalkit.scoring.fold import Fold


def predictions_of_folds(
    cv_results: Any,
    X: Any,
    y: Any,
    *outputs: Output | Sequence[Output],
    pos_label: Label | None = None,
    sample_weight: Any = None,
) -> list[Predictions]:
    """Ask each fold's estimator about its test rows, which remember their places in X."""
    if not (isinstance(cv_results, Mapping) and {"estimator", "indices"} <= cv_results.keys()):
        raise ValueError(
            "cv_results must come from cross_validate(..., return_estimator=True, "
            "return_indices=True)."
        )
    if y is None:
        raise ValueError("y is None, but the true values are needed.")
    n_rows = count_rows(y)
    check_lengths(X=range(count_rows(X)), y=range(n_rows))
    weights, indices, parts = as_weights(sample_weight, n_rows), cv_results["indices"], []
    for model, train, test in zip(
        cv_results["estimator"], indices["train"], indices["test"], strict=True
    ):
        test = np.flatnonzero(test) if np.asarray(test).dtype == bool else np.asarray(test)
        if test.max() >= n_rows:
            raise ValueError(
                f"cv_results tested row {test.max()}, but X has only {n_rows} rows: "
                "pass the X and y that cross_validate was given."
            )
        part = Fold(model, *split_rows(model, X, y, test, train)).predictions(
            *outputs, pos_label=pos_label
        )
        own = None if weights is None else weights[test]
        parts.append(replace(part, weights=own, origin=(test, n_rows)))
    return parts
