"""DeLong's, Wilson's and McNemar's methods, which need no resampling."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from sk_evalkit._statistics.base import dot
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.inference.study import MIN_UNITS, Study, TooLittleData


def degrees_of_freedom(study: Study) -> float:
    """Count groups, which are often few. For rows, these methods use the normal distribution."""
    return np.inf if study.groups is None else study.n_units - 1


def critical_value(freedom: float, tail: float) -> float:
    """Return Student's quantile, which for infinite freedom is the normal one."""
    return float(-special.stdtrit(freedom, tail) if freedom < np.inf else -special.ndtri(tail))


def two_sided_pvalue(freedom: float, statistic: float) -> float:
    """Return the p-value that goes with `critical_value`."""
    return float(2 * special.stdtr(freedom, -abs(statistic)))


def has_delong(study: Study, metric: Any) -> bool:
    """Tell whether the metric is a binary AUC or Gini."""
    whole_curve = metric.options.get("max_fpr") in (None, 1)
    binary = isinstance(study.statistics[0], Ranking)
    return binary and whole_curve and metric.name in ("roc_auc", "gini")


def _placement_errors(ranking: Ranking) -> Floats:
    """Return each row's share of the error in AUC, per unit of its weight."""
    steps, auc = ranking.steps, ranking.auc()
    beaten_by = steps.tp - steps.positives * [[1], [0.5]]
    beats = ranking.negatives - (steps.fp + steps.fp_above) / 2
    negatives = (beaten_by / ranking.positives - auc) / ranking.negatives
    positives = (beats / ranking.negatives - auc) / ranking.positives
    return np.append(negatives, positives).take(ranking.cells())


def delong_error(study: Study, metric: Any) -> float:
    """Return the standard error of one model's AUC or Gini, or of two models' difference.

    Groups add their rows' errors up first, as in Obuchowski (1997).
    """
    first, *others = (_placement_errors(ranking) for ranking in study.statistics)
    errors = (first - others[0] if others else first) * study.row_weights
    if study.groups is None:
        is_positive = study.statistics[0].is_positive
        parts = [errors.compress(is_positive), errors.compress(~is_positive)]
    else:
        parts = [study.by_unit(errors)]
    variance = sum(dot(part, part) * len(part) / (len(part) - 1) for part in parts)
    return float(np.sqrt(variance) * (metric.range[1] - metric.range[0]))


def has_wilson(metric: Any) -> bool:
    """Tell whether the metric is a plain proportion."""
    if metric.rate_of is None or metric.option("normalize") is False:
        return False
    return metric.option("average") == "binary" or "average" not in metric.defaults


def wilson(study: Study, metric: Any, tail: float) -> tuple[float, float]:
    """Return Wilson's score interval of a rate."""
    (confusion,) = study.statistics
    success, failure = (
        confusion.outcome(name, metric.option("pos_label")) for name in metric.rate_of
    )
    trials = success | failure
    if study.groups is not None:
        study.require_enough()
    n = study.effective_size(trials)
    if not n:
        raise TooLittleData(f"Too few rows for an interval: none counts toward {metric.name}.")
    total = dot(study.row_weights, trials)
    rate = dot(study.row_weights, success) / total
    if not study.is_plain:
        # The number of plain trials that would give the same variance (Korn and Graubard, 1998),
        # up to the number of rows. A variance from few units can be small by chance.
        errors = study.by_unit(study.row_weights * (success - rate * trials)) / total
        if n > MIN_UNITS and success.any() and failure.any() and errors.any():
            n = min(rate * (1 - rate) / dot(errors, errors), int(trials.sum()))
    z2 = critical_value(degrees_of_freedom(study), tail) ** 2
    shrink = 1 / (1 + z2 / n)
    centre = shrink * rate + (1 - shrink) / 2
    half = np.sqrt((1 - shrink) * (shrink * rate * (1 - rate) + (1 - shrink) / 4))
    return centre - half, centre + half


def has_mcnemar(study: Study, metric: Any) -> bool:
    """Tell whether the metric is the accuracy of independent rows of equal weight."""
    return has_wilson(metric) and metric.name == "accuracy" and study.is_plain


def mcnemar(study: Study, tail: float) -> tuple[float, float, float, float]:
    """Return Agresti and Min's interval, McNemar's signed z, and the exact p-value."""
    first, second = (confusion.outcome("right") for confusion in study.statistics)
    won, lost = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    n = len(first) + 2
    centre = (won - lost) / n
    half = (
        critical_value(degrees_of_freedom(study), tail)
        * np.sqrt(won + lost + 1 - n * centre**2)
        / n
    )
    pvalue = min(2 * special.bdtr(min(won, lost), won + lost, 0.5), 1)
    return centre - half, centre + half, (won - lost) / np.sqrt(max(won + lost, 1)), pvalue
