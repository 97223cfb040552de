"""Label metrics at every threshold, and the best of them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._metric import REQUIRED, Metric
from sk_evalkit._parallel import run_tasks
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.base import blocks
from sk_evalkit._statistics.confusion import Confusion, Counts
from sk_evalkit._statistics.payoffs import Payoffs
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Floats, Label, PositiveScores
from sk_evalkit._validation.options import is_number
from sk_evalkit.decisions.curves import ranking_of
from sk_evalkit.scoring.resolve import as_metrics

# Few enough calls of a user's function for the progress bar to move.
CALLS_PER_TASK = 32


@dataclass(frozen=True)
class BestThreshold:
    """The best rule ``score >= threshold``, or ``<=`` where low scores are positive.

    Attributes
    ----------
    threshold : float or grade
        One of the scores, or an infinity if selecting nobody is best.
    value : float
        The metric under that rule.
    fraction : float
        The share of rows that it selects.
    """

    threshold: Any
    value: float
    fraction: float


def agree_on_class(
    metrics: Sequence[Metric], pos_label: Label | None
) -> tuple[list[Metric], Label | None]:
    """Take a metric's own `pos_label` as that of the scores, and leave it open in all metrics."""
    opened = []
    for metric in metrics:
        options = dict(metric.options)
        own = options.pop("pos_label", None)
        # A default of 1, as in scikit-learn's functions, is nobody's choice.
        if own is None and metric.defaults.get("pos_label") not in (1, REQUIRED):
            own = metric.defaults.get("pos_label")
        if pos_label is None:
            pos_label = own
        elif own not in (None, pos_label):
            raise ValueError(
                f"{metric.name} has pos_label={own!r}, which contradicts pos_label={pos_label!r}: "
                "a threshold selects one class."
            )
        opened.append(metric.but(options=options))
    return opened, pos_label


def sweep(metrics: Sequence[Metric], predictions: Predictions) -> tuple[Ranking, list[Floats]]:
    """Evaluate label metrics at each of a ranking's `cuts`, with NaN where one is undefined."""
    ranking, curves = None, {}
    for metric in metrics:
        if "labels" not in metric.outputs:
            raise ValueError(f"{metric.name} is not a number computed from predicted labels.")
        metric.require_one_number(supplied=["pos_label"])
        if metric.statistic is Payoffs:
            priced = lookup("max_profit", **metric.options).statistic_of(predictions)
            ranking, curves[metric] = priced.ranking, priced.profit

    ranking = ranking or ranking_of(predictions)
    counted = [metric for metric in metrics if metric.statistic is Confusion]
    completed = [metric.complete(predictions) for metric in counted]
    curves |= zip(counted, _from_counts(completed, ranking), strict=True)
    for metric in metrics:
        if metric not in curves:
            curves[metric] = _from_labels(metric, predictions, ranking.cuts.thresholds)
    return ranking, [curves[metric] for metric in metrics]


def _from_counts(metrics: Sequence[Metric], ranking: Ranking) -> list[Floats]:
    """Evaluate formulas on the four counts of many cuts at once."""
    tp, fp = ranking.cuts.tp, ranking.cuts.fp
    curves = [np.empty(len(tp)) for _ in metrics]
    for cuts in blocks(len(tp), width=4) if metrics else ():
        counts = Counts(tp[cuts], fp[cuts], tp[-1] - tp[cuts], fp[-1] - fp[cuts])
        confusion = Confusion.of_counts(counts, ranking.positive_class)
        for metric, curve in zip(metrics, curves, strict=True):
            curve[cuts] = metric.quietly(confusion)
    return curves


def _from_labels(metric: Metric, predictions: Predictions, cuts: Floats) -> Floats:
    """Call a function on the labels of each cut, since nothing is known of what it needs."""
    metric = metric.given(pos_label=predictions.positive.require())
    tasks = [cuts[start : start + CALLS_PER_TASK] for start in range(0, len(cuts), CALLS_PER_TASK)]
    task, description = partial(_call_at, metric, predictions), f"{metric.name} at each threshold"
    return np.concatenate(
        run_tasks(task, tasks, n_jobs=None, progress=True, description=description)
    )


def _call_at(metric: Metric, predictions: Predictions, cuts: Floats) -> Floats:
    scores = predictions.column(predictions.first_of(BY_CLASS) or "scores")
    values = np.full(len(cuts), np.nan)
    # Selecting nobody or everyone leaves many a function undefined, which is no news here.
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        for place, cut in enumerate(cuts):
            with suppress(ZeroDivisionError):
                labelled = predictions.selecting(scores >= cut)
                values[place] = metric.quietly(metric.statistic_of(labelled))
    return values


def best_threshold(
    metric: str | Callable[..., Any],
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    subject_to: Mapping[Any, float] | None = None,
    pos_label: Label | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> BestThreshold:
    """Find the rule ``score >= threshold`` that is best by a label metric.

    Every distinct score is tried, and so is selecting nobody. Of equally good thresholds, the
    strictest wins. The value is optimistic for new data, since these rows chose the threshold.

    Parameters
    ----------
    metric : str or callable
        A label metric's name, function or scorer, such as "f1" or "profit", or any `make_scorer`
        object. A loss is minimised. Our metrics take one sort. Any other function is called once
        for each distinct score, so round the scores if there are very many.
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores, or ordered categorical grades.
    subject_to : dict, default=None
        The worst value allowed for other label metrics: a floor, as in ``{"precision": 0.9}``, or
        for a loss a ceiling, as in ``{"fpr": 0.05}``.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    positive_scores : {"high", "low"}, default="high"
        Which end of the scores is the positive class's. With "low", as for a scorecard's points, a
        threshold reads ``score <= threshold``.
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
    metrics, pos_label = agree_on_class(as_metrics([metric, *limits], options), pos_label)
    goal, *limited = metrics
    for one in metrics:
        one.as_score(0.0)  # refuses a function of unknown direction before it is called
    predictions = Predictions.read(
        y_true,
        scores=y_score,
        pos_label=pos_label,
        positive_scores=positive_scores,
        sample_weight=sample_weight,
    )
    ranking, (values, *others) = sweep(metrics, predictions)

    scores = goal.as_score(values)
    for (name, limit), other, curve in zip(limits.items(), limited, others, strict=True):
        floor = limit if str(name).startswith("neg_") else other.as_score(limit)
        scores[~(other.as_score(curve) >= floor - 1e-12 * abs(floor))] = np.nan
    best = first_best(scores)
    if np.isnan(scores[best]):
        if np.isnan(values).all():
            cause = "" if predictions.truth_varies() else ": y_true has one class"
            raise ValueError(f"{goal.name} is undefined at every threshold{cause}.")
        raise ValueError(f"No threshold with a defined {goal.name} meets subject_to={limits}.")
    cuts = ranking.cuts
    fraction = (cuts.tp[best] + cuts.fp[best]) / (cuts.tp[-1] + cuts.fp[-1])
    threshold = ranking.in_user_units(cuts.thresholds_at([best])).item()
    return BestThreshold(threshold, float(values[best]), float(fraction))
