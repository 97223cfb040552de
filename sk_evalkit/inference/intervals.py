"""A confidence interval for any supervised metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._numbers import apart
from sk_evalkit._predictions import Predictions, decoded
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit._validation.options import choice
from sk_evalkit.inference import bootstrap, closed_forms, rows
from sk_evalkit.inference.class_averages import is_class_average, linearize
from sk_evalkit.inference.closed_forms import Bounds, critical_value
from sk_evalkit.inference.design import FEW, TooLittleData, WeightKind
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.row_bounds import expanded_bounds, within_ends
from sk_evalkit.inference.sample import Sample, warn_no_spread
from sk_evalkit.scoring.resolve import as_metric


@dataclass(frozen=True, repr=False)
class Interval:
    """A metric's value and its confidence interval.

    Attributes
    ----------
    metric : str
    estimate, low, high : float
    confidence : float
    method : {"delong", "wilson", "jackknife", "bootstrap"}
    """

    metric: str
    estimate: float
    low: float
    high: float
    confidence: float
    method: str

    def __repr__(self) -> str:
        estimate, low, high = apart(self.estimate, self.low, self.high, noise=0)
        return (
            f"{self.metric} = {estimate} ({100 * self.confidence:g}% interval "
            f"{low} to {high}, {self.method})"
        )


def confidence_interval(
    metric: str | Callable[..., Any],
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    confidence: float = 0.95,
    method: Literal["auto", "delong", "wilson", "bootstrap"] = "auto",
    sample_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Interval:
    """Estimate a metric, and how far it could be from its value on all such data.

    The interval covers the luck of the test rows, not that of the training.

    Parameters
    ----------
    metric : str, callable or scorer
        A supervised metric's name, function or scorer, ours or scikit-learn's, or your own
        ``function(y_true, y_pred)``. A loss stays positive, even under its ``neg_`` name.
    y_true, y_pred : array-like
        The metric's two arguments: true values, and labels, scores, probabilities or values.
    confidence : float in (0, 1), default=0.95
        How often such an interval should hold the true value.
    method : {"auto", "delong", "wilson", "bootstrap"}, default="auto"
        "delong" serves binary AUC and Gini, "wilson" accuracy and binary rates, and "bootstrap"
        everything. "auto" takes the first that holds, but the jackknife for metrics that are
        made of sums over rows, and for averages of rankings over classes.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.
    weight_kind : {"counts", "sampling"}, default=None
        Whether a row stands for that many identical observations, or is one observation that
        weighs more. Needed if the weights are whole numbers other than 0 and 1.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as a customer, are not independent and are resampled together.
    n_resamples : int, default=1000
        The number of bootstrap resamples.
    random_state : int, RandomState or None, default=None
        One seed gives one result, for any `n_jobs`.
    n_jobs : int, default=None
        The number of joblib workers.
    progress : bool, default=True
        Show a progress bar for a long run, on a terminal or in a notebook.
    **options
        The metric's options, such as `pos_label`. One with an entry per row stays with its rows.

    Returns
    -------
    Interval
        With `estimate`, `low`, `high` and `method`. The bounds stay in the metric's range.

    Raises
    ------
    ValueError
        If there are too few rows, groups or positives for an interval.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.confidence_interval("accuracy", [1] * 50, [1] * 45 + [0] * 5)
    accuracy = 0.900 (95% interval 0.786 to 0.957, wilson)
    """
    choice(("auto", "delong", "wilson", "bootstrap"), "").check("method", method)
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress, weight_kind)
    chosen = as_metric(metric, **options)
    chosen.require_one_number()
    predictions = chosen.predictions(y_true, y_pred, sample_weight, groups)
    return _interval(Sample([chosen], [predictions], resampling, warn=True), method, 0)


def intervals(
    metrics: Sequence[Metric], predictions: Predictions, resampling: Resampling
) -> list[Interval | TooLittleData]:
    """Give each metric its interval, or the reason why it has none."""
    sample = Sample(metrics, [predictions], resampling)
    return sample.each(partial(_interval, sample, "auto"))


def _interval(sample: Sample, method: str, place: int) -> Interval:
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    used, bounds = _bounds(sample, method, place)
    low, high = np.clip(bounds or _unvarying_bounds(sample, place), *metric.range)
    values = float(estimate), float(min(low, estimate)), float(max(high, estimate))
    return Interval(metric.name, *values, sample.resampling.confidence, used)


def _bounds(sample: Sample, method: str, place: int) -> tuple[str, Bounds | None]:
    """Choose the method, and return its bounds unless the metric shows no variation."""
    (metric,), (statistic,) = sample.metrics[place], sample.statistics[place]
    design, resampling = sample.design, sample.resampling
    applies = {
        "wilson": closed_forms.has_wilson(metric, statistic),
        "delong": closed_forms.has_delong(metric, statistic),
    }
    if not applies.get(method, True):
        serves = "binary AUC and Gini" if method == "delong" else "accuracy and binary rates"
        raise ValueError(
            f"method={method!r} serves {serves}, not this {metric.name}: use 'bootstrap'."
        )
    may_choose = method != "bootstrap"
    if applies["wilson"] and may_choose:
        return "wilson", closed_forms.wilson(metric, statistic, design, resampling.tail)
    sample.require_enough(place)
    if applies["delong"] and may_choose and (bounds := _delong(sample, place, method)):
        return "delong", bounds
    if sample.is_sums(place):
        bounds = sample.sums(place)[0].bounds(metric, resampling, by_bootstrap=not may_choose)
        return "jackknife" if may_choose else "bootstrap", bounds
    if is_class_average(metric, statistic) and may_choose:
        return "jackknife", _class_average(sample, place)
    return "bootstrap", (_of_totals if sample.is_totals(place) else _of_rows)(sample, place)


def _delong(sample: Sample, place: int, method: str) -> Bounds | None:
    """Return DeLong's interval if it was asked for, or if its symmetry does no harm."""
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    has_groups = sample.design.groups is not None
    if method == "auto" and not has_groups and sample.units_for_variance < FEW:
        return None
    error = sample.delong_error(place)
    critical = critical_value(
        sample.freedom(place) if has_groups else np.inf, sample.resampling.tail
    )
    if method == "auto" and min(estimate - metric.range[0], 1 - estimate) <= 5 * error:
        return None
    if not error and np.ptp(sample.statistics[place][0].scores):
        warn_no_spread(metric.name)
    return estimate - critical * error, estimate + critical * error


def _class_average(sample: Sample, place: int) -> Bounds:
    """Treat an average of AUCs or of precisions as a rate with the jackknife's variance."""
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    design = sample.design
    residuals, bias, unseen = linearize(metric, sample.statistics[place][0], estimate, design)
    variance = design.add(residuals, residuals)
    critical = critical_value(design.freedom(), sample.resampling.tail)
    if variance < 1e-24:  # nothing shows that groups vary inside
        unseen = max(unseen, 1 / design.effective())
    unseen *= 1 - (metric.no_skill or 0)
    rate = float(np.clip(estimate - bias, 0, 1))
    return closed_forms.effective_score_bounds(rate, variance, (unseen, unseen), critical)


def _of_totals(sample: Sample, place: int) -> Bounds | None:
    """Take percentiles of the Bayesian bootstrap, moved against the bias that it shows."""
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    (drawn,), (with_unseen,), (centre,), _ = sample.replicates(place)
    shifts, tail = bootstrap.defined(with_unseen, metric.name) - centre, sample.resampling.tail
    if np.ptp(shifts) <= 1e-12 * abs(estimate):
        return None
    bias = bootstrap.defined(drawn, metric.name).mean() - centre
    low, high = bootstrap.percentiles(shifts, tail)
    extra = (bootstrap.widening(sample.freedom(place), tail) - 1) * (high - low) / 2
    if sample.design.groups is not None:
        low, high = low - extra, high + extra
    elif metric.optimistic:
        low -= extra
    if metric.optimistic:
        # The resamples of a maximum show about half of its bias, and stand on an estimate that has
        # all of it: three times their bias parts them from the truth.
        low, high = low - 3 * max(bias, 0), high - max(bias, 0)
    elif sample.cells(place)[0].is_biased:
        # They stand on a biased estimate and add the bias again, of which a bound that it would
        # pull inward takes only the part that is seen.
        low, high = low - bias - max(bias, 0), high - bias - min(bias, 0)
    low, high = estimate + low, estimate + high
    if metric.optimistic and low > metric.range[0] == 0 and sample.chance_of_noise(place) >= tail:
        low = 0
    return low, high


def _of_rows(sample: Sample, place: int) -> Bounds:
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    values = bootstrap.defined(sample.row_replicates(place)[0], metric.name)
    tail, truth = sample.resampling.tail, sample.truth
    (model,), design = sample.models, sample.design
    # As in the jackknife, each side allows for rows that the sample may lack.
    if isinstance(truth, Labels) and len(truth.classes) == 2:
        effects = list(rows.effects_of_a_mistake(metric, model, truth, design))
    else:
        effects = rows.effects_of_a_missed_row(metric, model, design, sample.resampling.n_jobs)
    below, above = np.log(tail) * min([0, *effects]), -np.log(tail) * max([0, *effects])
    if np.ptp(values) > 1e-12 * abs(estimate):
        low, high = expanded_bounds(values, estimate, sample.freedom(place), tail)
        below = np.hypot(max(estimate - low, 0), below)
        above = np.hypot(max(high - estimate, 0), above)
    else:
        low, high = _unvarying_bounds(sample, place)
        below, above = max(estimate - low, below), max(high - estimate, above)
    return within_ends(sample.ends(place), (estimate - below, estimate + above), values)


def _unvarying_bounds(sample: Sample, place: int) -> Bounds:
    """Bound a metric that no resample changes, such as the Brier score of a flawless model.

    A share of rows unlike any seen may have been missed by chance: the rule of three. They are
    taken to be rows with the same predictions and another class.
    """
    (metric,), (estimate,) = sample.metrics[place], sample.estimates[place]
    (predictions,), truth = sample.models, sample.truth
    if truth is None:
        warn_no_spread(metric.name)
        return estimate, estimate
    other: Any
    if isinstance(truth, Indicators):
        other = Indicators(~truth.dense())
    else:
        other = replace(truth, codes=(truth.codes.astype(np.intp) + 1) % len(truth.classes))
        if not isinstance(predictions.truth, Labels):
            other = decoded(other)
    worst = metric.quietly(metric.statistic_of(replace(predictions, truth=other)))
    if metric.unit == "share":
        worst = max(metric.range, key=lambda end: abs(end - estimate))
    missed = 1 - sample.resampling.tail ** (1 / sample.deciding_units(place))
    low, high = sorted([estimate, estimate + missed * np.nan_to_num(worst - estimate)])
    return low, high
