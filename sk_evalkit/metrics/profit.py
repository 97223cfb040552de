"""What a classifier's decisions are worth."""

import math
from decimal import Decimal
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import compute
from sk_evalkit._statistics.payoffs import PRICES, Payoffs, ProfitCurve
from sk_evalkit._typing import Batched, Floats, Label, PositiveScores
from sk_evalkit._validation.options import Parameter, is_number
from sk_evalkit.metrics._families import LABELS, RANKING


def _is_price(value: Any) -> bool:
    if is_number(value) or isinstance(value, Decimal):
        return math.isfinite(value)
    return np.ndim(value) > 0


_OUTCOMES = ("true positive", "false positive", "false negative", "true negative")
_PRICE_PARAMETERS = {
    name: Parameter(
        "float or array-like of shape (n_samples,)",
        f"What a {outcome} earns. A cost is negative.",
        _is_price,
        per_row=True,
    )
    for name, outcome in zip(PRICES, _OUTCOMES, strict=True)
}


def _earned(earned: Floats) -> Floats:
    return earned


def _profit(payoffs: Payoffs) -> Batched:
    return cast(Batched, payoffs.sum(_earned)[0])


@LABELS.adapted(Payoffs, **_PRICE_PARAMETERS).metric(
    "profit", "Profit", _profit, range=(-np.inf, np.inf), unit="total"
)
def profit_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    tp_value: ArrayLike = 0,
    fp_value: ArrayLike = 0,
    fn_value: ArrayLike = 0,
    tn_value: ArrayLike = 0,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the total value of a set of decisions.

    ``profit = TP tp_value + FP fp_value + FN fn_value + TN tn_value``

    With per-row amounts, each row earns its own amount for its outcome.

    Returns
    -------
    float
        Any number, summed over the rows; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.profit_score([1, 0, 1, 0], [1, 1, 0, 0], tp_value=90, fp_value=-10)
    80.0
    """
    return compute(profit_score, **locals())


def _max_profit(curve: ProfitCurve) -> Batched:
    return curve.profit.max(axis=0)


@RANKING.adapted(ProfitCurve, **_PRICE_PARAMETERS).metric(
    "max_profit",
    "Maximum profit",
    _max_profit,
    range=(-np.inf, np.inf),
    optimistic=True,
    needs="variety",
    unit="total",
)
def max_profit_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    tp_value: ArrayLike = 0,
    fp_value: ArrayLike = 0,
    fn_value: ArrayLike = 0,
    tn_value: ArrayLike = 0,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the total profit at the best threshold.

    ``max of profit_score`` over the rules ``score >= threshold``, selecting nobody included.
    The threshold is chosen on the same rows, so the value is a little optimistic.

    Returns
    -------
    float
        Any number, at least the profit of selecting nobody; higher is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.max_profit_score([1, 0, 1, 0], [4, 3, 2, 1], tp_value=90, fp_value=-10)
    170.0
    """
    return compute(max_profit_score, **locals())
