"""A confidence interval for any supervised metric."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._validation.options import choice
from sk_evalkit.inference import closed_forms
from sk_evalkit.inference.bootstrap import Bounds, bootstrap_bounds, unseen_error_bounds
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import Study, TooLittleData, resolve, warn_no_spread


@dataclass(frozen=True, repr=False)
class Interval:
    """A metric's value and its confidence interval.

    Attributes
    ----------
    metric : str
    estimate, low, high : float
    confidence : float
    method : {"delong", "wilson", "bootstrap"}
    """

    metric: str
    estimate: float
    low: float
    high: float
    confidence: float
    method: str

    def __repr__(self) -> str:
        return (
            f"{self.metric} = {self.estimate:.4g} ({100 * self.confidence:g}% interval "
            f"{self.low:.4g} to {self.high:.4g}, {self.method})"
        )


def confidence_interval(
    metric: str | Callable[..., Any],
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    confidence: float = 0.95,
    method: Literal["auto", "delong", "wilson", "bootstrap"] = "auto",
    sample_weight: ArrayLike | None = None,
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
    metric : str or callable
        A supervised metric's name or function, or your own ``function(y_true, y_pred)``. A loss
        stays positive, even under its ``neg_`` name.
    y_true, y_pred : array-like
        The metric's two arguments: true values, and labels, scores, probabilities or values.
    confidence : float in (0, 1), default=0.95
        How often such an interval should hold the true value.
    method : {"auto", "delong", "wilson", "bootstrap"}, default="auto"
        "delong" serves binary AUC and Gini, "wilson" accuracy and binary rates, and "bootstrap"
        everything. "auto" takes the first that applies, but not DeLong near the end of the range.
    sample_weight : array-like of shape (n_samples,), default=None
        Sampling weights: a heavy row is still one observation.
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
        The metric's options, such as `pos_label`.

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
    accuracy = 0.9 (95% interval 0.7864 to 0.9565, wilson)
    """
    choice(("auto", "delong", "wilson", "bootstrap"), "").check("method", method)
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress)
    study = Study([resolve(metric, options)], y_true, {"y_pred": y_pred}, sample_weight, groups)
    return intervals(study, resampling, method)[0]


def intervals(study: Study, resampling: Resampling, method: str = "auto") -> list[Interval]:
    """Give each metric of a one-model study its interval, resampling once for all."""
    results, resampled = [], None
    for place, metric in enumerate(study.metrics):
        estimate = study.estimates[place, 0]
        used, bounds = _closed_form(study, metric, estimate, resampling.tail, method)
        if bounds is None:
            resampled = resampled or bootstrap_bounds(study, resampling)
            bounds = resampled[place] or unseen_error_bounds(study, place, resampling.tail)
        low, high = np.clip(bounds, *metric.range)
        low, high = float(min(low, estimate)), float(max(high, estimate))
        results.append(
            Interval(metric.name, float(estimate), low, high, resampling.confidence, used)
        )
    return results


def _closed_form(
    study: Study, metric: Any, estimate: float, tail: float, method: str
) -> tuple[str, Bounds | None]:
    """Choose the method, and return its bounds unless it is the bootstrap."""
    applies = {
        "wilson": closed_forms.has_wilson(metric),
        "delong": closed_forms.has_delong(study, metric),
    }
    if not applies.get(method, True):
        serves = "binary AUC and Gini" if method == "delong" else "accuracy and binary rates"
        raise ValueError(
            f"method={method!r} serves {serves}, not this {metric.name}: use 'bootstrap'."
        )
    if applies["wilson"] and method != "bootstrap":
        return "wilson", closed_forms.wilson(study, metric, tail)
    study.require_enough(metric)
    if np.isnan(estimate):
        raise TooLittleData(f"{metric.name} is undefined on these rows, so it has no interval.")
    if applies["delong"] and method != "bootstrap":
        error = closed_forms.delong_error(study, metric)
        # DeLong's interval is symmetric, which the estimate is not near the end of its range.
        if method == "delong" or min(estimate - metric.range[0], 1 - estimate) > 5 * error:
            if not error and np.ptp(study.statistics[0].scores):
                warn_no_spread(metric.name)
            half = closed_forms.critical_value(closed_forms.degrees_of_freedom(study), tail) * error
            return "delong", (estimate - half, estimate + half)
    return "bootstrap", None
