"""How good predicted probabilities are."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.probability import Calibration, Probability
from sk_evalkit._statistics.terms import Squared
from sk_evalkit._typing import Array, Floats, Label, Value
from sk_evalkit.metrics._families import PROBABILITY

_EPSILON = np.finfo(np.float64).eps


def _log_likelihood(outcome: Array, proba: Floats) -> Floats:
    given = np.abs(proba - ~outcome) if proba.ndim == 1 else proba[np.arange(len(proba)), outcome]
    np.clip(given, _EPSILON, 1 - _EPSILON, out=given)
    return np.log(given, out=given)


def _log_loss(rows: Probability, normalize: bool) -> Value:
    return -(rows.mean if normalize else rows.sum)(_log_likelihood)[0]


@PROBABILITY.metric("log_loss", "Log loss", _log_loss, range=(0, np.inf), best="low")
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label | None = None,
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
    return compute(log_loss, **locals())


def _miss(outcome: Array, proba: Floats) -> Floats:
    miss: Floats = proba - outcome
    return miss


_squared_miss = Squared(_miss)


def _squared_misses(outcome: Array, proba: Floats) -> Value:
    miss = proba.copy()
    miss[np.arange(len(miss)), outcome] -= 1
    return np.einsum("ij,ij->i", miss, miss)


def _brier(rows: Probability, scale_by_half: bool | str) -> Value:
    # A bare column stands for two classes that miss by the same amount.
    total = 2 * rows.mean(_squared_miss) if rows.is_bare else rows.mean(_squared_misses)
    halve = rows.n_classes == 2 if scale_by_half == "auto" else scale_by_half
    return total[0] / (2 if halve else 1)


@PROBABILITY.metric(
    "brier_score", "Brier score", _brier, range=(0, 2), best="low", aliases=("brier",)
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


def _calibration_error(bins: Calibration) -> Value:
    return np.abs(bins.totals[:-1]).sum(axis=0) / bins.totals[-1]


@PROBABILITY.adapted(Calibration).metric(
    "expected_calibration_error",
    "Calibration error",
    _calibration_error,
    range=(0, 1),
    best="low",
    optimistic=True,
    aliases=("ece",),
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
