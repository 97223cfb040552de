"""The rows themselves, for a function that is not ours."""

from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

import numpy as np

from sk_evalkit._predictions import decoded
from sk_evalkit._statistics.base import Statistic


@dataclass(frozen=True)
class Foreign(Statistic):
    """The arguments of a call: nothing about the function is known that could save work."""

    response = "values"

    y_true: Any
    y_pred: Any
    weights: Any
    keywords: dict[str, Any]

    @classmethod
    def read(
        cls, y_true: Any, y_pred: Any, sample_weight: Any = None, /, **keywords: Any
    ) -> Foreign:
        """Keep the arguments, with labels of the user's own type."""
        return cls(decoded(y_true), decoded(y_pred), sample_weight, keywords)

    @staticmethod
    def arguments(y_true: Any, y_pred: Any, known: dict[str, Any]) -> tuple[Any, Any, Any]:
        """Arrange scores as `make_scorer` does: in the order of the classes."""
        y_pred = decoded(y_pred)
        if "labels" in known and y_pred.ndim == 2 and known["labels"] != sorted(known["labels"]):
            y_pred = y_pred[:, np.argsort(known["labels"])]
        return y_true, y_pred, {}


def call(function: Callable[..., Any], name: str, rows: Foreign) -> float:
    """Evaluate a function on the rows: the formula of every foreign metric."""
    weights = {}
    if rows.weights is not None:
        if not takes_weights(function):
            raise ValueError(f"The rows are weighted, but {name} takes no sample_weight.")
        weights["sample_weight"] = rows.weights
    value = function(rows.y_true, rows.y_pred, **weights, **rows.keywords)
    if np.ndim(value):
        raise ValueError(f"{name} must give one number, but gives an array.")
    return float(value)


def parameters_of(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    """Return a function's parameters, though its annotations name what only type checkers see."""
    return signature(function, annotation_format=Format.FORWARDREF).parameters


def takes_weights(function: Callable[..., Any]) -> bool:
    """Tell whether a function can be given `sample_weight`."""
    parameters = parameters_of(function)
    return "sample_weight" in parameters or any(
        one.kind is one.VAR_KEYWORD for one in parameters.values()
    )
