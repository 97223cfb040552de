"""Label metrics at every threshold, and the best of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import Metric, lookup, lookup_all
from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.confusion import Confusion, Counts
from sk_evalkit._statistics.payoffs import Payoffs, ProfitCurve
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Floats, Label
from sk_evalkit._validation.labels import as_classes
from sk_evalkit._validation.options import is_number
from sk_evalkit.decisions.curves import rank


@dataclass(frozen=True)
class BestThreshold:
    """The best rule ``score >= threshold``.

    Attributes
    ----------
    threshold : float
        One of the scores, or infinity if selecting nobody is best.
    value : float
        The metric under that rule.
    fraction : float
        The share of rows that it selects.
    """

    threshold: float
    value: float
    fraction: float


def sweep(
    metrics: Sequence[Metric],
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Label | None,
) -> tuple[Ranking, list[Floats]]:
    """Evaluate label metrics at each of a ranking's `cuts`, with NaN where one is undefined."""
    y_true = as_classes(y_true, "y_true")
    ranking, curves = None, {}
    for metric in metrics:
        if metric.statistic.response != "labels" or metric.name == "confusion_matrix":
            raise ValueError(f"{metric.name} is not a number computed from predicted labels.")
        if metric.options.get("average", "") is None:
            raise ValueError("average=None gives one value per class, not one per threshold.")
        if metric.statistic is Payoffs:
            options = {**metric.reading_options(), "pos_label": pos_label}
            priced = ProfitCurve.read(y_true, y_score, sample_weight, **options)
            ranking, curves[metric] = priced.ranking, priced.profit

    ranking = ranking or rank(y_true, y_score, sample_weight, pos_label, directed=False)
    tp, fp = ranking.cuts.tp, ranking.cuts.fp
    counted = {
        metric: metric.bind(pos_label=pos_label) if "pos_label" in metric.defaults else metric
        for metric in metrics
        if metric not in curves
    }
    curves |= {metric: np.empty(len(tp)) for metric in counted}
    for cuts in blocks(len(tp), width=4) if counted else ():
        counts = Counts(tp[cuts], fp[cuts], tp[-1] - tp[cuts], fp[-1] - fp[cuts])
        confusion = Confusion.of_counts(counts, ranking.positive_class)
        for metric, bound in counted.items():
            curves[metric][cuts] = bound.quietly(confusion)
    return ranking, [curves[metric] for metric in metrics]


def best_threshold(
    metric: str | Callable[..., Any],
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    subject_to: Mapping[str, float] | None = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> BestThreshold:
    """Find the rule ``score >= threshold`` that is best by a label metric.

    Every distinct score is tried, and so is selecting nobody. Of equally good thresholds, the
    highest wins. The value is optimistic for new data, since these rows chose the threshold.

    Parameters
    ----------
    metric : str or callable
        One of our label metrics, such as "f1", "mcc" or "profit". A loss is minimised.
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, higher for the positive class.
    subject_to : dict, default=None
        The worst value allowed for other label metrics: a floor, as in ``{"precision": 0.9}``, or
        for a loss a ceiling, as in ``{"fpr": 0.05}``.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights.
    **options
        Options of the metrics, such as `beta` or `tp_value`.

    Returns
    -------
    BestThreshold
        The `threshold`, the metric's `value` there, and the `fraction` of rows selected.

    Raises
    ------
    ValueError
        If no threshold meets `subject_to`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_score = [1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]
    >>> ek.best_threshold("f1", y_true, y_score)
    BestThreshold(threshold=0.4, value=0.8, fraction=0.75)
    >>> ek.best_threshold("recall", y_true, y_score, subject_to={"precision": 0.9}).threshold
    0.9
    """
    if not isinstance(subject_to, Mapping | None):
        raise ValueError(
            f"subject_to must be a dict like {{'precision': 0.9}}, got {subject_to!r}."
        )
    limits = dict(subject_to or {})
    for name, limit in limits.items():
        if not is_number(limit) or np.isnan(limit):
            raise ValueError(f"subject_to[{name!r}] must be a number, got {limit!r}.")
    pos_label = lookup(metric).option("pos_label") if pos_label is None else pos_label
    goal, *limited = metrics = lookup_all([metric, *limits], options)
    ranking, (values, *others) = sweep(metrics, y_true, y_score, sample_weight, pos_label)

    scores = goal.as_score(values)
    for (name, limit), other, curve in zip(limits.items(), limited, others, strict=True):
        floor = limit if str(name).startswith("neg_") else other.as_score(limit)
        scores[~(other.as_score(curve) >= floor - 1e-12 * abs(floor))] = np.nan
    best = first_best(scores)
    if np.isnan(scores[best]):
        if np.isnan(values).all():
            raise ValueError(f"{goal.name} is undefined at every threshold: y_true has one class.")
        raise ValueError(f"No threshold with a defined {goal.name} meets subject_to={limits}.")
    cuts = ranking.cuts
    fraction = (cuts.tp[best] + cuts.fp[best]) / (cuts.tp[-1] + cuts.fp[-1])
    return BestThreshold(float(cuts.thresholds[best]), float(values[best]), float(fraction))
