"""How well a model predicts a quantile, and how large its errors get."""

from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.quantiles import pinball
from sk_evalkit._statistics.residuals import AbsoluteErrors, QuantileFit, Residuals
from sk_evalkit._typing import Batched, Floats
from sk_evalkit._validation.options import Parameter, share
from sk_evalkit.metrics import _constants
from sk_evalkit.metrics._families import REGRESSION
from sk_evalkit.metrics._outputs import Multioutput, combine, combine_defined, require_one_output

QUANTILE = REGRESSION.adapted(alpha=share("The quantile that the model predicts.", zero=True))


def _mean_loss(residuals: Residuals, alpha: float) -> Batched:
    return residuals.mean(lambda true, predicted: pinball(predicted - true, alpha))


def _pinball(residuals: Residuals, alpha: float, multioutput: Multioutput) -> Batched:
    return combine(_mean_loss(residuals, alpha), multioutput)


@QUANTILE.metric(
    "mean_pinball_loss",
    "Pinball loss",
    _pinball,
    range=(0, np.inf),
    best="low",
    constant=_constants.quantile,
    aliases=("pinball",),
)
def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the loss of a model that predicts the quantile `alpha`.

    ``mean of max(alpha (y_true - y_pred), (1 - alpha) (y_pred - y_true))``

    At 0.5 this is half the mean absolute error.

    Returns
    -------
    float or ndarray
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.mean_pinball_loss([10, 20], [10, 12], alpha=0.75)
    3.0
    """
    return compute(mean_pinball_loss, **locals())


def _d2_pinball(fit: QuantileFit, alpha: float, multioutput: Multioutput) -> Batched:
    loss, null = _mean_loss(fit, alpha), fit.null_loss(alpha)
    cause = "y_true is constant" if 0 < alpha < 1 else f"a constant has no loss at alpha={alpha:g}"
    return combine_defined(1 - loss / null, null > 0, multioutput, cause, no_skill=0)


_explained = partial(
    QUANTILE.adapted(QuantileFit).metric,
    range=(-np.inf, 1),
    no_skill=0,
    needs="variety",
    unit="index",
    constant=_constants.quantile,
)


@_explained("d2_pinball_score", "D² of the pinball loss", _d2_pinball, scales="pinball")
def d2_pinball_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the share of the pinball loss that the predictions explain.

    ``D² = 1 - pinball loss / pinball loss of predicting the quantile alpha of y_true``

    Returns
    -------
    float or ndarray
        At most 1; the best constant scores 0. NaN if `y_true` is constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.d2_pinball_score([10, 20, 30], [10, 20, 34], alpha=0.75)
    0.866...
    """
    return compute(d2_pinball_score, **locals())


@_explained(
    "d2_absolute_error_score",
    "D² of the absolute error",
    partial(_d2_pinball, alpha=0.5),
    scales="mae",
)
def d2_absolute_error_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: Multioutput = "uniform_average",
) -> float | Floats:
    """Compute the share of the absolute error that the predictions explain.

    ``D² = 1 - MAE / MAE of predicting the median``

    Returns
    -------
    float or ndarray
        At most 1; predicting the median scores 0. NaN if `y_true` is constant.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.d2_absolute_error_score([10, 20, 30], [10, 20, 34])
    0.8
    """
    return compute(d2_absolute_error_score, **locals())


def _max_error(errors: AbsoluteErrors) -> Batched:
    largest = errors.largest()
    require_one_output(len(largest))
    return cast(Batched, largest[0])


@REGRESSION.adapted(
    AbsoluteErrors, y_true=Parameter("array-like of shape (n_samples,)", "True values.")
).metric(
    "max_error",
    "Maximum error",
    _max_error,
    range=(0, np.inf),
    best="low",
    constant=_constants.midrange,
    closed_form="none",
)
def max_error(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the error of the worst row.

    ``max of |y_pred - y_true|`` over the rows that have weight. It grows with their number.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.max_error([1, 2, 3], [1, 3, 100])
    97.0
    """
    return compute(max_error, **locals())
