"""Gini indices of amounts: how well a model orders them, and how unequal they are."""

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._typing import Batched
from sk_evalkit._undefined import require, warn_undefined
from sk_evalkit._validation.arrays import as_column, as_weights, keep_counted
from sk_evalkit._validation.options import Parameter
from sk_evalkit.metrics import _constants
from sk_evalkit.metrics._families import REGRESSION

ORDERING = REGRESSION.adapted(
    Lorenz,
    y_true=Parameter("array-like of shape (n_samples,)", "True amounts, per unit of exposure."),
    sample_weight=Parameter("array-like of shape (n_samples,)", "Each row's exposure."),
)


def _normalized_gini(lorenz: Lorenz) -> Batched:
    perfect = lorenz.concentration(perfect=True)
    require(perfect, "y_true is constant", "data")
    return np.clip(lorenz.concentration() / perfect, -1, 1)


@ORDERING.metric(
    "normalized_gini",
    "Normalised Gini",
    _normalized_gini,
    range=(-1, 1),
    no_skill=0,
    needs="variety",
    unit="index",
    constant=_constants.mean,
)
def normalized_gini_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute how well predictions order a continuous target, such as claims per year.

    ``Gini of the Lorenz curve ordered by y_pred / Gini of the one ordered by y_true``

    Tied predictions form one straight segment. For a 0/1 target this equals `gini_score`.

    Returns
    -------
    float
        From -1 to 1; 0 is no skill. NaN if `y_true` is constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.normalized_gini_score([0, 10, 30], [1, 3, 2])
    0.333...
    """
    return compute(normalized_gini_score, **locals())


def gini_coefficient(values: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Compute the inequality of a distribution.

    ``G = mean of |a - b| over all pairs of rows / (2 * mean)``, with no small-sample correction.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        Non-negative amounts, such as incomes.
    sample_weight : array-like of shape (n_samples,), default=None
        How many units each row stands for.

    Returns
    -------
    float
        From 0, if all are equal, to nearly 1, if one holds everything. NaN if all are zero.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.gini_coefficient([0, 0, 0, 100])
    0.75
    """
    amounts = as_column(values, "values")
    amounts, weights = keep_counted(as_weights(sample_weight, len(amounts)), values=amounts)
    if amounts.min() < 0:
        raise ValueError(f"values must not be negative, but contains {amounts.min():g}.")
    mean = np.average(amounts, weights=weights)
    if mean == 0:
        warn_undefined("The Gini coefficient", "values is all zero", stacklevel=2)
        return np.nan
    return float(Lorenz(amounts, amounts, weights).concentration(perfect=True) / mean)
