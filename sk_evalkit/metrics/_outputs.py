"""Combine the values of a regression metric over its outputs."""

from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._statistics.base import dot
from sk_evalkit._typing import Batched, Bools
from sk_evalkit._undefined import Undefined

type Multioutput = Literal["raw_values", "uniform_average"] | ArrayLike


def combine(values: Batched, multioutput: Multioutput) -> Batched:
    """Average one value per output, or return them all."""
    if isinstance(multioutput, str):
        if multioutput == "raw_values":
            return values
        return values[0] if len(values) == 1 else values.mean(axis=0)
    weights = np.asarray(multioutput, dtype=np.float64)
    if len(weights) != len(values):
        raise ValueError(f"multioutput has {len(weights)} weights for {len(values)} outputs.")
    counted = weights > 0
    return cast(Batched, dot(weights[counted], values[counted]) / weights.sum())


def combine_defined(
    values: Batched, defined: Bools, multioutput: Multioutput, cause: str, no_skill: float
) -> Batched:
    """Combine outputs of which `y_true` may leave some undefined."""
    if np.count_nonzero(defined) == defined.size:
        return combine(values, multioutput)
    value = combine(np.where(defined, values, np.nan), multioutput)
    if np.isnan(value).any():
        stand_in = combine(np.where(defined, values, no_skill), multioutput)
        raise Undefined(cause, "data", value, stand_in)
    return value


def require_one_output(n_outputs: int) -> None:
    """Refuse several outputs, for a metric that has no way to combine them."""
    if n_outputs > 1:
        raise ValueError(f"This metric takes one output, but y_true has {n_outputs} columns.")
