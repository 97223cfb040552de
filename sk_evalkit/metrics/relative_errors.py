"""Errors of a regression, relative to the size of the target."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.residuals import Residuals
from sk_evalkit._typing import Batched, Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.options import flag
from sk_evalkit.metrics import _constants
from sk_evalkit.metrics._families import REGRESSION
from sk_evalkit.metrics._outputs import Multioutput, combine, combine_defined
from sk_evalkit.metrics.regression import absolute_error

LOGARITHMIC = REGRESSION.adapted(
    clip=flag(
        "Raise a negative prediction to 0, or to its true value if that is lower, with a warning. "
        "If False, -1 or less is an error."
    )
)

_EPSILON = np.finfo(np.float64).eps


def _squared_log_error(true: Floats, predicted: Floats) -> Batched:
    # log1p(a) - log1p(b) with one logarithm, of a ratio above 1 so that no digits cancel.
    error = np.log1p(absolute_error(true, predicted) / (1 + np.minimum(true, predicted)))
    return np.square(error, out=error)


def _clipped_log_error(true: Floats, predicted: Floats) -> Batched:
    return _squared_log_error(true, np.maximum(predicted, np.minimum(true, 0)))


def _warn_of_clipping(residuals: Residuals) -> None:
    if count := np.count_nonzero(residuals.predicted < np.minimum(residuals.true, 0)):
        floor = "0" if residuals.lowest[0] >= 0 else "0, or as the true value where that is lower"
        message = (
            f"y_pred has {count} negative value{'' if count == 1 else 's'}, scored as {floor}."
        )
        warnings.warn(message, UserWarning, stacklevel=9)


def _mean_log_error(residuals: Residuals, clip: bool) -> Floats:
    lowest_true, lowest_predicted = residuals.lowest
    for name, lowest in (("y_true", lowest_true), ("y_pred", 0 if clip else lowest_predicted)):
        if lowest <= -1:
            raise ValueError(f"{name} contains {lowest:g}, but log(1 + y) needs values above -1.")
    if not clip or lowest_predicted >= 0:
        return residuals.mean(_squared_log_error)
    residuals.fact(_warn_of_clipping)
    return residuals.mean(_clipped_log_error)


def _msle(residuals: Residuals, multioutput: Multioutput, clip: bool) -> Batched:
    return combine(_mean_log_error(residuals, clip), multioutput)


@LOGARITHMIC.metric(
    "mean_squared_log_error",
    "MSLE",
    _msle,
    range=(0, np.inf),
    best="low",
    aliases=("msle",),
    unit="log",
    constant=_constants.mean_of_logs,
)
def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    clip: bool = True,
) -> float | Floats:
    """Compute the mean squared error on a log scale.

    ``MSLE = mean of (ln(1 + y_pred) - ln(1 + y_true))²``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_squared_log_error([0, 1], [0, 3])
    0.240...
    """
    return compute(mean_squared_log_error, **locals())


def _rmsle(residuals: Residuals, multioutput: Multioutput, clip: bool) -> Batched:
    return combine(np.sqrt(_mean_log_error(residuals, clip)), multioutput)


@LOGARITHMIC.metric(
    "root_mean_squared_log_error",
    "RMSLE",
    _rmsle,
    range=(0, np.inf),
    best="low",
    aliases=("rmsle",),
    unit="log",
    constant=_constants.mean_of_logs,
)
def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    clip: bool = True,
) -> float | Floats:
    """Compute the root of the mean squared error on a log scale.

    ``RMSLE = sqrt(mean of (ln(1 + y_pred) - ln(1 + y_true))²)``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.root_mean_squared_log_error([0, 1], [0, 3])
    0.490...
    """
    return compute(root_mean_squared_log_error, **locals())


def _percentage_error(true: Floats, predicted: Floats) -> Batched:
    return absolute_error(true, predicted) / np.abs(true).clip(_EPSILON, np.inf)


def _mape(residuals: Residuals, multioutput: Multioutput) -> Batched:
    means = residuals.mean(_percentage_error)
    value = combine(means, multioutput)
    if residuals.has_rows and means.max() > 1e3 and not residuals.true.all():
        cause = "y_true has zeros. They count as float64's epsilon and swamp the mean: try WAPE"
        raise Undefined(cause, "data", value)
    return value


@REGRESSION.metric(
    "mean_absolute_percentage_error",
    "MAPE",
    _mape,
    range=(0, np.inf),
    best="low",
    aliases=("mape",),
    unit="share",
    constant=_constants.median_by_size,
)
def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the mean error as a share of each true value.

    ``MAPE = mean of |y_pred - y_true| / |y_true|``

    A true value of 0 counts as float64's epsilon, which gives a huge value and a warning.

    Returns
    -------
    float or ndarray
        From 0 up, where 1 is 100%; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_absolute_percentage_error([100, 200], [150, 200])
    0.25
    """
    return compute(mean_absolute_percentage_error, **locals())


def _size(true: Floats, predicted: Floats) -> Floats:
    return np.abs(true)


def _wape(residuals: Residuals, multioutput: Multioutput) -> Batched:
    error, size = residuals.sum(absolute_error), residuals.sum(_size)
    return combine_defined(error / size, size > 0, multioutput, "y_true is all zero", no_skill=1)


@REGRESSION.metric(
    "weighted_absolute_percentage_error",
    "WAPE",
    _wape,
    scales="mae",
    range=(0, np.inf),
    best="low",
    no_skill=1,
    aliases=("wape",),
    unit="share",
    constant=_constants.quantile,
)
def weighted_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the total error as a share of the total amount.

    ``WAPE = sum of |y_pred - y_true| / sum of |y_true|``

    Returns
    -------
    float or ndarray
        From 0 up, where 1 is 100%; lower is better. NaN if `y_true` is all zero.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.weighted_absolute_percentage_error([100, 200], [150, 200])
    0.166...
    """
    return compute(weighted_absolute_percentage_error, **locals())


def _smape(residuals: Residuals, multioutput: Multioutput) -> Batched:
    return combine(np.minimum(2 * residuals.mean(_constants.symmetric_error), 2), multioutput)


@REGRESSION.metric(
    "symmetric_mean_absolute_percentage_error",
    "sMAPE",
    _smape,
    range=(0, 2),
    best="low",
    aliases=("smape",),
    unit="share",
    constant=_constants.best_percentile,
)
def symmetric_mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the mean error as a share of the midpoint of true and predicted size.

    ``sMAPE = mean of 2 |y_pred - y_true| / (|y_true| + |y_pred|)``, where 0 / 0 is 0.

    Returns
    -------
    float or ndarray
        From 0 to 2, where 1 is 100%; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.symmetric_mean_absolute_percentage_error([100, 200], [150, 200])
    0.2
    """
    return compute(symmetric_mean_absolute_percentage_error, **locals())
