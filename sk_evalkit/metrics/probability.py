"""How good predicted probabilities are."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from sk_evalkit._registry import compute
from sk_evalkit._statistics.probability import Calibration, Probability
from sk_evalkit._statistics.terms import Squared
from sk_evalkit._typing import Array, Batched, Floats, Label
from sk_evalkit._undefined import require
from sk_evalkit._validation.options import Parameter
from sk_evalkit.metrics._families import PROBABILITY

_EPSILON = np.finfo(np.float64).eps


def _log_likelihood(outcome: Array, proba: Floats) -> Floats:
    given = np.abs(proba - ~outcome) if proba.ndim == 1 else proba[np.arange(len(proba)), outcome]
    np.clip(given, _EPSILON, 1 - _EPSILON, out=given)
    return np.log(given, out=given)


def _log_loss(rows: Probability, normalize: bool) -> Batched:
    return cast(Batched, -(rows.mean if normalize else rows.sum)(_log_likelihood)[0])


def _either_name(y_proba: ArrayLike | None, /, y_pred: ArrayLike | None = None) -> ArrayLike:
    if y_proba is not None and y_pred is not None:
        raise ValueError("y_pred is another name for y_proba: pass only one of them.")
    if (given := y_pred if y_proba is None else y_proba) is None:
        raise TypeError("The argument y_proba is missing.")
    return given


TWO_NAMES = PROBABILITY.adapted(
    alias=Parameter("array-like", "`y_proba` may be passed as `y_pred`, as in older scikit-learn.")
)


@TWO_NAMES.metric("log_loss", "Log loss", _log_loss, range=(0, np.inf), best="low", unit="index")
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    **alias: ArrayLike,
) -> float:
    """Compute the cross-entropy of predicted probabilities.

    ``log loss = mean of -ln(probability given to the true class)``

    Probabilities are clipped at float64's epsilon, whatever their type.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.log_loss(["bad", "good"], [0.1, 0.9])
    0.10536...
    """
    y_proba = _either_name(y_proba, **alias)
    del alias
    return compute(log_loss, **locals())


def _miss(outcome: Array, proba: Floats) -> Floats:
    miss: Floats = proba - outcome
    return miss


_squared_miss = Squared(_miss)


def _squared_misses(outcome: Array, proba: Floats) -> Batched:
    miss = proba.copy()
    miss[np.arange(len(miss)), outcome] -= 1
    return np.einsum("ij,ij->i", miss, miss)


def _brier(rows: Probability, scale_by_half: bool | str) -> Batched:
    # A bare column stands for two classes that miss by the same amount.
    total = 2 * rows.mean(_squared_miss) if rows.is_bare else rows.mean(_squared_misses)
    halve = rows.n_classes == 2 if scale_by_half == "auto" else scale_by_half
    return cast(Batched, total[0] / (2 if halve else 1))


@PROBABILITY.metric(
    "brier_score", "Brier score", _brier, range=(0, 2), best="low", aliases=("brier",), unit="index"
)
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """Compute the mean squared error of predicted probabilities.

    ``Brier = mean of (outcome - probability)²``, summed over three or more classes.

    Returns
    -------
    float
        From 0 to 1 for two classes, and to 2 for more; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    return compute(brier_score_loss, **locals())


def _skill(loss: Batched, null: Batched, shares: Batched) -> Batched:
    """Set a loss against the `null` one, of predicting the classes' shares for every row."""
    varies = np.count_nonzero(shares, axis=0) > 1
    require(varies, "y_true has only one class", "data")
    return np.where(varies, 1 - loss / null, np.nan)


def _d2_log_loss(rows: Probability) -> Batched:
    shares = rows.class_shares()
    return _skill(_log_loss(rows, normalize=True), entr(shares).sum(axis=0), shares)


_SKILL: dict[str, Any] = {"range": (-np.inf, 1), "no_skill": 0, "needs": "variety", "unit": "index"}


@TWO_NAMES.metric(
    "d2_log_loss_score", "D² of the log loss", _d2_log_loss, scales="log_loss", **_SKILL
)
def d2_log_loss_score(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
    **alias: ArrayLike,
) -> float:
    """Compute the share of the log loss that the probabilities explain: McFadden's R².

    ``D² = 1 - log loss / log loss of predicting the classes' shares``

    Returns
    -------
    float
        At most 1; predicting the shares scores 0. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.d2_log_loss_score([0, 1], [0.1, 0.9])
    0.847...
    """
    y_proba = _either_name(y_proba, **alias)
    del alias
    return compute(d2_log_loss_score, **locals())


def _d2_brier(rows: Probability) -> Batched:
    shares = rows.class_shares()
    return _skill(_brier(rows, scale_by_half=False), (shares * (1 - shares)).sum(axis=0), shares)


@PROBABILITY.metric("d2_brier_score", "D² of the Brier score", _d2_brier, scales="brier", **_SKILL)
def d2_brier_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Compute the share of the Brier score that the probabilities explain: the Brier skill score.

    ``D² = 1 - Brier score / Brier score of predicting the classes' shares``

    Returns
    -------
    float
        At most 1; predicting the shares scores 0. NaN if `y_true` has one class.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    return compute(d2_brier_score, **locals())


def _calibration_error(bins: Calibration) -> Batched:
    return cast(Batched, np.abs(bins.totals[:-1]).sum(axis=0) / bins.totals[-1])


@PROBABILITY.adapted(Calibration).metric(
    "expected_calibration_error",
    "Calibration error",
    _calibration_error,
    range=(0, 1),
    best="low",
    optimistic=True,
    aliases=("ece",),
    needs="rows",
    unit="share",
)
def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute how far probabilities lie from the observed rates, bin by bin.

    ``ECE = sum over bins of (share of rows) * |mean outcome - mean probability|``

    With more than two classes, each row's greatest probability is set against its being right.
    Sampling noise alone makes the value positive, the more so with few rows or many bins.

    Never choose a model by this alone: one that gives every row the overall rate scores 0, and
    beats any model that tells the rows apart. Log loss and the Brier score reward both.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.expected_calibration_error([0, 0, 0, 1], [0.5, 0.5, 0.5, 0.5])
    0.25
    """
    return compute(expected_calibration_error, **locals())
