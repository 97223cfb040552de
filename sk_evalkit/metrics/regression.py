"""Errors of a regression, in the units of the target, and the share of variance explained."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.residuals import AbsoluteErrors, Residuals, error
from sk_evalkit._statistics.terms import Squared
from sk_evalkit._typing import Batched, Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.options import Parameter, flag, whole_number
from sk_evalkit.metrics import _constants
from sk_evalkit.metrics._families import REGRESSION
from sk_evalkit.metrics._outputs import Multioutput, combine, combine_defined

EXPLAINED = REGRESSION.adapted(
    multioutput=Parameter(
        "{'raw_values', 'uniform_average', 'variance_weighted'} or array-like of weights",
        "Return one value per output, or their mean: plain, weighted by variance, or weighted.",
        lambda value: (
            str(value) == "variance_weighted" or REGRESSION.parameters["multioutput"].accepts(value)
        ),
    ),
    force_finite=flag("For a constant `y_true`, return 1 if the fit is perfect and otherwise 0."),
    n_features=whole_number(0, "The number of features, not counting the intercept."),
    n_samples=whole_number(2, "The n of the formula. By default, the number of rows scored."),
)


_squared_error = Squared(error)


def absolute_error(true: Floats, predicted: Floats) -> Floats:
    """Give the size of each row's error."""
    errors = predicted - true
    return np.abs(errors, out=errors)


def _mse(residuals: Residuals, multioutput: Multioutput) -> Batched:
    return combine(residuals.mean(_squared_error), multioutput)


@REGRESSION.metric(
    "mean_squared_error",
    "MSE",
    _mse,
    range=(0, np.inf),
    best="low",
    aliases=("mse",),
    constant=_constants.mean,
)
def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the mean squared error.

    ``MSE = mean of (y_pred - y_true)²``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_squared_error([1, 2, 3, 4], [1, 2, 3, 6])
    1.0
    """
    return compute(mean_squared_error, **locals())


def _rmse(residuals: Residuals, multioutput: Multioutput) -> Batched:
    return combine(np.sqrt(residuals.mean(_squared_error)), multioutput)


@REGRESSION.metric(
    "root_mean_squared_error",
    "RMSE",
    _rmse,
    scales="mse",
    range=(0, np.inf),
    best="low",
    aliases=("rmse",),
    constant=_constants.mean,
)
def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the root of the mean squared error.

    ``RMSE = sqrt(mean of (y_pred - y_true)²)``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.root_mean_squared_error([1, 2, 3, 4], [1, 2, 3, 6])
    1.0
    """
    return compute(root_mean_squared_error, **locals())


def _mae(residuals: Residuals, multioutput: Multioutput) -> Batched:
    return combine(residuals.mean(absolute_error), multioutput)


@REGRESSION.metric(
    "mean_absolute_error",
    "MAE",
    _mae,
    range=(0, np.inf),
    best="low",
    aliases=("mae",),
    constant=_constants.quantile,
)
def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the mean absolute error.

    ``MAE = mean of |y_pred - y_true|``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_absolute_error([1, 2, 3, 4], [1, 2, 3, 6])
    0.5
    """
    return compute(mean_absolute_error, **locals())


def _median_error(errors: AbsoluteErrors, multioutput: Multioutput) -> Batched:
    return combine(errors.median(), multioutput)


@REGRESSION.adapted(AbsoluteErrors).metric(
    "median_absolute_error",
    "Median absolute error",
    _median_error,
    range=(0, np.inf),
    best="low",
    constant=_constants.middle_of_densest_half,
    aliases=("medae",),
)
def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: Multioutput = "uniform_average",
    sample_weight: ArrayLike | None = None,
) -> float | Floats:
    """Compute the error of the typical row, which outliers do not move.

    ``median of |y_pred - y_true|``

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.median_absolute_error([1, 2, 3], [1, 3, 100])
    1.0
    """
    return compute(median_absolute_error, **locals())


def _bias(residuals: Residuals, multioutput: Multioutput) -> Batched:
    return combine(residuals.mean(error), multioutput)


@REGRESSION.metric(
    "mean_bias", "Mean bias", _bias, range=(-np.inf, np.inf), best="zero", constant=_constants.mean
)
def mean_bias(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute by how much predictions are too high on average.

    ``bias = mean of (y_pred - y_true)``. Its scorer returns ``-|bias|``.

    Returns
    -------
    float or ndarray
        Any number; 0 is best.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_bias([1, 2, 3, 4], [1, 2, 3, 6])
    0.5
    """
    return compute(mean_bias, **locals())


def _explained(left: Batched, variance: Batched, multioutput: Any, force_finite: bool) -> Batched:
    """Combine the outputs' shares of their variance that is not `left` over."""
    values, defined = 1 - left / variance, variance > 0
    if force_finite:
        values, defined = np.where(defined, values, left == 0), np.ones_like(defined)
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        if variance.any():
            return np.where(variance, values * variance, 0).sum(axis=0) / variance.sum(axis=0)
        multioutput = "uniform_average"
    return combine_defined(values, defined, multioutput, "y_true is constant", no_skill=0)


def _r2(
    residuals: Residuals, multioutput: Any, force_finite: bool = False, penalty: Any = 1
) -> Batched:
    variance = residuals.variance(beside=(_squared_error,))
    left = penalty * residuals.mean(_squared_error)
    return _explained(left, variance, multioutput, force_finite)


_share_explained = partial(
    EXPLAINED.metric,
    range=(-np.inf, 1),
    no_skill=0,
    needs="variety",
    unit="index",
    constant=_constants.mean,
)


@_share_explained("r2", "R²", _r2, scales="mse")
def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = False,
) -> float | Floats:
    """Compute the share of the variance of `y_true` that the predictions explain.

    ``R² = 1 - sum of (y_pred - y_true)² / sum of (y_true - mean)²``

    Returns
    -------
    float or ndarray
        At most 1; predicting the mean scores 0, and doing worse is negative. NaN if `y_true` is
        constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.r2_score([1, 2, 3, 4, 5], [1, 2, 3, 4, 6])
    0.9
    """
    return compute(r2_score, **locals())


def _adjusted_r2(
    residuals: Residuals, multioutput: Any, n_features: int, n_samples: Any
) -> Batched:
    # A batch of segments has an n for each.
    n = np.rint(residuals.weight) if n_samples == "counts" else n_samples or residuals.n_rows
    freedom = n - n_features - 1
    value = _r2(residuals, multioutput, penalty=(n - 1) / np.maximum(freedom, 1))
    if np.any(freedom < 1):
        # Divided by 1, the candidates of a search still rank by their fit.
        cause = f"{np.min(n):.0f} rows leave no degrees of freedom for {n_features} features"
        raise Undefined(cause, "data", np.where(freedom < 1, np.nan, value), stand_in=value)
    return value


@_share_explained("adjusted_r2", "Adjusted R²", _adjusted_r2, scales="mse")
def adjusted_r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_features: int,
    n_samples: int | None = None,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute R² with a penalty for the number of features.

    ``adjusted R² = 1 - (1 - R²)(n - 1) / (n - p - 1)``, for n rows and p features.

    Weights do not change n, except that rows of zero weight are not counted.

    Returns
    -------
    float or ndarray
        At most 1. NaN if `y_true` is constant or n <= p + 1.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.adjusted_r2_score([1, 2, 3, 4, 5], [1, 2, 3, 4, 6], n_features=2)
    0.8
    """
    return compute(adjusted_r2_score, **locals())


def _explained_variance(residuals: Residuals, multioutput: Any, force_finite: bool) -> Batched:
    return _explained(residuals.variance(error), residuals.variance(), multioutput, force_finite)


@_share_explained("explained_variance", "Explained variance", _explained_variance)
def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = False,
) -> float | Floats:
    """Compute R² as if the predictions had no bias.

    ``1 - variance of (y_pred - y_true) / variance of y_true``

    Predictions that are all too high by the same amount score 1, so R² is the safer choice.

    Returns
    -------
    float or ndarray
        At most 1; any constant scores 0. NaN if `y_true` is constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.explained_variance_score([1, 2, 3], [11, 12, 13])
    1.0
    """
    return compute(explained_variance_score, **locals())
