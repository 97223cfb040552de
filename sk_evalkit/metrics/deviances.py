"""The losses that models of counts and skewed amounts are fitted by, and the share explained."""

from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.base import dot
from sk_evalkit._statistics.residuals import Residuals, target
from sk_evalkit._typing import Batched, Floats
from sk_evalkit._undefined import Undefined, require
from sk_evalkit._validation.options import Parameter, flag, is_number
from sk_evalkit.metrics import _constants
from sk_evalkit.metrics._families import REGRESSION
from sk_evalkit.metrics._outputs import require_one_output

_COLUMN = "array-like of shape (n_samples,)"

DEVIANCE = REGRESSION.adapted(
    y_true=Parameter(_COLUMN, "True amounts, per unit of exposure."),
    sample_weight=Parameter(_COLUMN, "Non-negative weights, such as each row's exposure."),
    power=Parameter(
        "float <= 0 or >= 1",
        "The variance grows as this power of the mean: 0 is normal, 1 Poisson and 2 gamma. "
        "Between 1 and 2 lie amounts with exact zeros, such as claims.",
        lambda power: is_number(power) and np.isfinite(power) and not 0 < power < 1,
    ),
    strict=flag("Refuse a prediction of 0 or less. If False, it leaves the metric undefined."),
)

# A candidate that predicts 0 or less loses a search or a comparison, and does not end it.
_FACTS: dict[str, Any] = {"constant": _constants.mean, "judging": {"strict": False}}
_LOSS: dict[str, Any] = {"range": (0, np.inf), "best": "low", **_FACTS}


def _unit_deviance(true: Floats, predicted: Floats, power: float) -> Floats:
    half: Floats
    if power == 0:
        return np.square(predicted - true)
    if power == 1:
        # The floor turns 0 * log(0) into its limit, 0.
        half = true * np.log(np.maximum(true / predicted, 1e-300)) + (predicted - true)
    elif power == 2:
        ratio = true / predicted
        half = (ratio - 1) - np.log(ratio)
    else:
        own = np.maximum(true, 0) ** (2 - power) / ((1 - power) * (2 - power))
        half = own + predicted ** (1 - power) * (predicted / (2 - power) - true / (1 - power))
    return 2 * np.maximum(half, 0)


def _check_domain(residuals: Residuals, power: float, strict: bool) -> None:
    require_one_output(residuals.n_outputs)
    if power == 0:
        return
    lowest_true, lowest_predicted = residuals.lowest
    if (power >= 1 and lowest_true < 0) or (power >= 2 and lowest_true == 0):
        raise ValueError(
            f"y_true contains {lowest_true:g}, but a deviance of power {power:g} needs values "
            + ("above 0. Powers below 2 allow zeros." if power >= 2 else "of 0 or more.")
        )
    if lowest_predicted <= 0:
        if not strict:
            raise Undefined("some predictions are not above 0", "model")
        raise ValueError(
            f"y_pred contains {lowest_predicted:g}, but a deviance needs predictions above 0."
        )


def _deviance(residuals: Residuals, power: float, strict: bool = True) -> Batched:
    _check_domain(residuals, power, strict)
    return cast(Batched, residuals.mean(partial(_unit_deviance, power=power))[0])


@DEVIANCE.metric("mean_poisson_deviance", "Poisson deviance", partial(_deviance, power=1), **_LOSS)
def mean_poisson_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the loss of a model of counts or rates.

    ``mean of 2 (y_true ln(y_true / y_pred) - y_true + y_pred)``, for y_true >= 0 and y_pred > 0.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_poisson_deviance([0, 2], [0.5, 2])
    0.5
    """
    return compute(mean_poisson_deviance, **locals())


@DEVIANCE.metric("mean_gamma_deviance", "Gamma deviance", partial(_deviance, power=2), **_LOSS)
def mean_gamma_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the loss of a model of positive amounts, in which only ratios count.

    ``mean of 2 (ln(y_pred / y_true) + y_true / y_pred - 1)``, for y_true > 0 and y_pred > 0.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_gamma_deviance([100, 200], [100, 100])
    0.306...
    """
    return compute(mean_gamma_deviance, **locals())


@DEVIANCE.metric("mean_tweedie_deviance", "Tweedie deviance", _deviance, **_LOSS)
def mean_tweedie_deviance(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    power: float = 0,
) -> float:
    """Compute the loss of a model whose variance grows as a power p of its mean.

    ``mean of 2 (y^(2-p) / ((1-p)(2-p)) - y m^(1-p) / (1-p) + m^(2-p) / (2-p))``, where y is
    `y_true` and m is `y_pred`. At p = 0, 1 and 2 it is the MSE and the Poisson and gamma deviance.

    Unless p = 0, it needs m > 0. From p = 1 up it needs y >= 0, and from p = 2 up y > 0.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_tweedie_deviance([0, 4], [1, 4], power=1.5)
    2.0
    """
    return compute(mean_tweedie_deviance, **locals())


def _mean_of_rows(residuals: Residuals) -> float:
    weights = residuals.weights
    total = residuals.true.sum() if weights is None else dot(weights, residuals.true)
    return float(total / residuals.weight)


def _null_deviance(residuals: Residuals, power: float) -> Batched:
    """Return the deviance of predicting the mean, from sums that a resample can provide.

    As with a variance, it is the deviance about any fixed centre, less that of the mean itself.
    """
    centre = residuals.fact(_mean_of_rows)
    require(centre > 0, "the mean of y_true is not above 0", "data")
    about_centre = residuals.mean(lambda true, _: _unit_deviance(true, np.asarray(centre), power))
    return about_centre - _unit_deviance(residuals.mean(target), np.asarray(centre), power)


def _d2_tweedie(residuals: Residuals, power: float, strict: bool = True) -> Batched:
    deviance, variance = _deviance(residuals, power, strict), residuals.variance()
    require(variance, "y_true is constant", "data")
    null = variance if power == 0 else _null_deviance(residuals, power)
    return cast(Batched, np.where((variance > 0) & (null > 0), 1 - deviance / null, np.nan)[0])


@DEVIANCE.metric(
    "d2_tweedie_score",
    "D² of the deviance",
    _d2_tweedie,
    scales="mean_tweedie_deviance",
    range=(-np.inf, 1),
    no_skill=0,
    needs="variety",
    unit="index",
    **_FACTS,
)
def d2_tweedie_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    power: float = 0,
) -> float:
    """Compute the share of the Tweedie deviance that the predictions explain.

    ``D² = 1 - deviance / deviance of predicting the mean``. At power 0 this is R².

    Returns
    -------
    float
        At most 1; predicting the mean scores 0. NaN if `y_true` is constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.d2_tweedie_score([0, 2], [0.5, 2], power=1)
    0.639...
    """
    return compute(d2_tweedie_score, **locals())
