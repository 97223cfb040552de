"""How a formula says that it has no value for the data at hand."""

import warnings
from typing import Literal

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._typing import Bools, Floats, Value

type Blame = Literal["model", "data"]


class Undefined(Exception):
    """Raised by a formula. Functions turn it into a warning, scorers into a stand-in.

    Parameters
    ----------
    cause : str
        Completes the sentence "The metric is undefined because ...".
    blame : {"model", "data"}
        "model" earns the metric's worst value in a search, "data" its no-skill value.
    value : float or ndarray, default=nan
        What the metric function returns.
    stand_in : float, optional
        What a scorer returns, where the formula knows better than `blame`.
    """

    def __init__(
        self, cause: str, blame: Blame, value: Value = np.nan, stand_in: Value = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.blame = blame
        self.value = value
        self.stand_in = stand_in


def require(condition: Value, cause: str, blame: Blame, stand_in: Value = None) -> None:
    """Raise `Undefined` unless the condition holds somewhere.

    In a batch of thresholds or resamples, the members that fail it come out as 0 / 0 = NaN.
    """
    if not np.count_nonzero(condition):
        raise Undefined(cause, blame, stand_in=stand_in)


def warn_undefined(title: str, cause: str, stacklevel: int) -> None:
    """Say why something has no value. `stacklevel` counts from the caller, as in `warnings`."""
    message = f"{title} is undefined because {cause}."
    warnings.warn(message, UndefinedMetricWarning, stacklevel=stacklevel + 1)


# Far below any difference between models, and far above rounding.
_MARK = 1.2345e-13
MARKABLE = 2
"""Only scores smaller than this are searched for the mark."""


class StandIn(float):
    """The score of a fold that could tell no model from another.

    A search keeps nothing of a fold but one number, which it takes from `item`. That number gets
    a mark in its last digits, by which `is_stand_in` tells it from an earned score of equal size.
    """

    def item(self) -> float:
        """Return the value with its mark."""
        return float(np.round(self, 9)) + _MARK


def is_stand_in(scores: Floats) -> Bools:
    """Flag the stored scores that are a `StandIn`."""
    small = np.where(np.abs(scores) < MARKABLE, scores, np.nan)
    return np.asarray(small == np.round(small, 9) + _MARK)
