"""Combine the values of a regression metric over its outputs."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.base import dot
from sk_evalkit._typing import Value
from sk_evalkit._undefined import Undefined

Multioutput = Literal["raw_values", "uniform_average"] | ArrayLike


def combine(values: Value, multioutput: Multioutput) -> Value:
    """Average one value per output, or return them all."""
    if isinstance(multioutput, str):
        return values if multioutput == "raw_values" else values.sum(axis=0) / len(values)
    weights = np.asarray(multioutput, dtype=np.float64)
    if len(weights) != len(values):
        raise ValueError(f"multioutput has {len(weights)} weights for {len(values)} outputs.")
    counted = weights > 0
    return dot(weights[counted], values[counted]) / weights.sum()


def combine_defined(
    values: Value, defined: Value, multioutput: Multioutput, cause: str, no_skill: float
) -> Value:
    """Combine outputs of which `y_true` may leave some undefined."""
    if defined.all():
        return combine(values, multioutput)
    value = combine(np.where(defined, values, np.nan), multioutput)
    if np.isnan(value).any():
        stand_in = combine(np.where(defined, values, no_skill), multioutput)
        raise Undefined(cause, "data", value, stand_in)
    return value
