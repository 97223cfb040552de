"""DeLong's, Wilson's and McNemar's methods, which need no resampling."""

from typing import Any

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.base import dot
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.inference.design import Design, TooLittleData

type Bounds = tuple[float, float]


def critical_value(freedom: float, tail: float) -> float:
    """Return Student's quantile, which for infinite freedom is the normal one."""
    return float(-special.stdtrit(freedom, tail) if freedom < np.inf else -special.ndtri(tail))


def two_sided_pvalue(freedom: float, statistic: float) -> float:
    """Return the p-value that goes with `critical_value`."""
    return float(2 * special.stdtr(freedom, -abs(statistic)))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for their number. A NaN is no test, and stays."""
    n_tests = np.count_nonzero(~np.isnan(p_values))
    order, adjusted = p_values.argsort(), np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * (n_tests - np.arange(len(order))))
    return np.minimum(adjusted, 1)


def has_delong(metric: Metric, statistic: Any) -> bool:
    """Tell whether the metric is the area under one whole ROC curve, on some scale."""
    whole_curve = metric.option("max_fpr") in (None, 1)
    return metric.closed_form == "delong" and whole_curve and isinstance(statistic, Ranking)


def placement_errors(ranking: Ranking) -> Floats:
    """Return each row's share of the error in AUC, per unit of its weight."""
    cells, steps, auc = ranking.cells(), ranking.steps, ranking.auc()
    beaten_by = steps.tp - steps.positives * [[1], [0.5]]
    beats = ranking.negatives - (steps.fp + steps.fp_above) / 2
    negatives = (beaten_by / ranking.positives - auc) / ranking.negatives
    positives = (beats / ranking.negatives - auc) / ranking.positives
    errors: Floats = np.append(negatives, positives).take(cells)
    return errors


def delong_error(rankings: list[Ranking], design: Design) -> float:
    """Return the standard error of one model's AUC, or of two models' difference.

    DeLong's variance (1988) is the jackknife's within each class. Groups are left out whole.
    """
    first, *others = map(placement_errors, rankings)
    errors = first - others[0] if others else first
    classes = rankings[0].is_positive, ~rankings[0].is_positive
    if design.is_weighted:
        errors *= design.weights
    if design.is_plain:  # the same, in a few passes over the rows
        squares = errors * design.by_unit(errors)
        return float(
            np.sqrt(sum(dot(squares, one) / (1 - 1 / design.count(one)) for one in classes))
        )
    residuals = design.residuals(errors, classes[0]) + design.residuals(errors, classes[1])
    return float(np.sqrt(design.add(residuals, residuals)))


def has_wilson(metric: Metric, statistic: Any) -> bool:
    """Tell whether the metric is a plain proportion."""
    if metric.rate_of is None or metric.option("normalize") is False:
        return False
    is_one_rate = metric.option("average") == "binary" or "average" not in metric.defaults
    return is_one_rate and isinstance(statistic, Confusion | LabelSets)


def score_bounds(rate: Any, n: Any, critical: float) -> tuple[Any, Any]:
    """Return Wilson's (1927) score interval for a rate among `n` trials."""
    shrink = 1 / (1 + critical**2 / n)
    centre = shrink * rate + (1 - shrink) / 2
    half = np.sqrt((1 - shrink) * (shrink * rate * (1 - rate) + (1 - shrink) / 4))
    return centre - half, centre + half


def effective_score_bounds(rate: float, variance: float, shares: Bounds, critical: float) -> Bounds:
    """Return Wilson's interval for as many trials as give the variance (Korn and Graubard, 1998).

    A variance is too small if the sample happens to lack heavy failures, or heavy successes. So
    each bound allows for one more of them, as in Fay and Feuer (1997), whose `shares` of the
    weight are given. For plain trials that changes nothing.
    """
    low, high = (
        score_bounds(
            rate, (rate * (1 - rate) + share * gap**2) / (variance + (share * gap) ** 2), critical
        )[side]
        if gap > 0
        else rate
        for side, (share, gap) in enumerate(zip(shares, (rate, 1 - rate), strict=True))
    )
    return low, high


def wilson(metric: Metric, confusion: Confusion, design: Design, tail: float) -> Bounds:
    """Return Wilson's interval of a rate."""
    assert metric.rate_of is not None
    label, weights = metric.option("pos_label"), design.weights
    success, failure = (confusion.outcome(name, label) for name in metric.rate_of)
    trials = success | failure
    if design.groups is not None:
        design.require({})
    if not trials.any():
        raise TooLittleData(f"Too few rows for an interval: none counts toward {metric.name}.")
    critical = critical_value(design.freedom(trials), tail)
    if design.is_plain:
        n = design.count(trials)
        return score_bounds(design.count(success) / n, n, critical)

    total = dot(weights, trials)
    rate = dot(weights, success) / total
    errors = weights * (success - rate * trials) / total
    variance = dot(errors, errors / weights if design.are_counts else errors)
    if design.groups is not None:
        if not (success.any() and failure.any()):  # nothing shows that groups vary inside
            return score_bounds(rate, design.effective(trials), critical)
        residuals = design.residuals(errors, trials)
        variance = max(variance, design.add(residuals, residuals))
    of_failure, of_success = (
        _unseen_weight(name, confusion, label, design) / total for name in metric.rate_of[::-1]
    )
    return effective_score_bounds(rate, variance, (of_failure, of_success), critical)


def _unseen_weight(outcome: str, confusion: Confusion, label: Any, design: Design) -> float:
    """Return what one more row with an outcome may weigh.

    Fay and Feuer take the heaviest row of all. But weights often go with the class or with the
    prediction, so it is the most that rows of both have shown, and at least the class's usual.
    """
    if design.are_counts or not design.is_weighted:
        return 1.0
    if outcome in ("tp", "fp", "tn", "fn"):
        pair = ("tp", "fn") if outcome in ("tp", "fn") else ("fp", "tn")
        like_class = confusion.outcome(pair[0], label) | confusion.outcome(pair[1], label)
        outcome = "selected" if outcome in ("tp", "fp") else "passed"
    else:
        like_class = np.ones(len(design.weights), dtype=bool)
    like_prediction = confusion.outcome(outcome, label)
    heaviest = min((design.weights * rows).max() for rows in (like_class, like_prediction))
    return max(float(heaviest), design.row_weight(like_class))


def has_mcnemar(metric: Metric, statistic: Any, design: Design) -> bool:
    """Tell whether the metric is the accuracy of independent rows of equal weight."""
    return has_wilson(metric, statistic) and metric.closed_form == "mcnemar" and design.is_plain


def mcnemar(confusions: list[Confusion], design: Design, tail: float) -> tuple[float, ...]:
    """Return Agresti and Min's (2005) interval, McNemar's signed z, and the exact p-value."""
    first, second = (confusion.outcome("right") for confusion in confusions)
    won, lost = design.count(first & ~second), design.count(second & ~first)
    n = design.n_units + 2
    centre = (won - lost) / n
    half = critical_value(np.inf, tail) * np.sqrt(won + lost + 1 - n * centre**2) / n
    pvalue = 1 if won == lost else 2 * special.betainc(max(won, lost), min(won, lost) + 1, 0.5)
    return centre - half, centre + half, (won - lost) / np.sqrt(max(won + lost, 1)), min(pvalue, 1)
