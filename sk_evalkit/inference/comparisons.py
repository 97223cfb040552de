"""A paired test between two models on the same rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._validation.options import choice
from sk_evalkit.inference import closed_forms
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import Study, TooLittleData, defined, resolve, warn_no_spread


@dataclass(frozen=True, repr=False)
class Comparison:
    """The difference between two models in one metric.

    Attributes
    ----------
    metric : str
    difference, low, high : float
        The first model's value minus the second's, and its confidence interval.
    statistic : float
        The difference in standard errors.
    pvalue : float
        Two-sided: how often equally good models would differ this much.
    confidence : float
    method : {"delong", "mcnemar", "bootstrap"}
    """

    metric: str
    difference: float
    low: float
    high: float
    statistic: float
    pvalue: float
    confidence: float
    method: str

    def __repr__(self) -> str:
        return (
            f"{self.metric}: a - b = {self.difference:.4g} ({100 * self.confidence:g}% interval "
            f"{self.low:.4g} to {self.high:.4g}, p = {self.pvalue:.3g}, {self.method})"
        )


def compare(
    metric: str | Callable[..., Any],
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    confidence: float = 0.95,
    method: Literal["auto", "delong", "mcnemar", "bootstrap"] = "auto",
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Test whether two models really differ in a metric, from their predictions for the same rows.

    ``statistic = difference / its standard error``, with the errors of both models paired.

    Parameters
    ----------
    metric : str or callable
        A supervised metric's name or function, or your own ``function(y_true, y_pred)``. A loss
        stays positive, so a negative difference then favours `a`.
    y_true : array-like
        The true values.
    a, b : array-like
        Each model's labels, scores, probabilities or values.
    method : {"auto", "delong", "mcnemar", "bootstrap"}, default="auto"
        "delong" serves binary AUC and Gini, "mcnemar" (exact) accuracy without weights or groups,
        and "bootstrap" everything. "auto" takes the first that applies.
    confidence, sample_weight, groups, n_resamples, random_state, n_jobs, progress, **options
        As for `confidence_interval`.

    Returns
    -------
    Comparison
        With `difference` (a minus b), `low`, `high`, `statistic`, `pvalue` and `method`.

    Raises
    ------
    ValueError
        If there are too few rows, groups or positives for a test.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true = [0, 1] * 20
    >>> ek.compare("accuracy", y_true, y_true, [1, 0] * 4 + [0, 1] * 16)
    accuracy: a - b = 0.2 (95% interval 0.06288 to 0.3181, p = 0.00781, mcnemar)
    """
    choice(("auto", "delong", "mcnemar", "bootstrap"), "").check("method", method)
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress)
    study = Study([resolve(metric, options)], y_true, {"a": a, "b": b}, sample_weight, groups)
    return comparisons(study, resampling, method)[0]


def comparisons(study: Study, resampling: Resampling, method: str = "auto") -> list[Comparison]:
    """Compare the two models of a study in each of its metrics, resampling once for all."""
    results, replicates = [], None
    for place, metric in enumerate(study.metrics):
        used = _choose_method(study, metric, method)
        difference = study.estimates[place, 0] - study.estimates[place, 1]
        if np.isnan(difference):
            raise TooLittleData(f"{metric.name} is undefined on these rows, so there is no test.")
        if study.models_agree():
            low, high, statistic, pvalue = 0.0, 0.0, 0.0, 1.0
        elif used == "mcnemar":
            low, high, statistic, pvalue = closed_forms.mcnemar(study, resampling.tail)
        else:
            study.require_enough(metric)
            if used == "delong":
                error = closed_forms.delong_error(study, metric)
                freedom = closed_forms.degrees_of_freedom(study)
            else:
                replicates = study.replicates(resampling) if replicates is None else replicates
                error = float(defined(np.subtract(*replicates[place]), metric.name).std(ddof=1))
                freedom = study.deciding_units(metric) - 1
                error *= np.sqrt(1 + 1 / freedom)
            statistic = _standardize(difference, error, metric.name, study.estimates[place])
            pvalue = closed_forms.two_sided_pvalue(freedom, statistic)
            half = closed_forms.critical_value(freedom, resampling.tail) * error
            low, high = difference - half, difference + half
        span = metric.range[1] - metric.range[0]
        low, high = max(min(low, difference), -span), min(max(high, difference), span)
        values = float(difference), float(low), float(high), float(statistic), float(pvalue)
        results.append(Comparison(metric.name, *values, resampling.confidence, used))
    return results


def _choose_method(study: Study, metric: Any, method: str) -> str:
    applies = {
        "delong": closed_forms.has_delong(study, metric),
        "mcnemar": closed_forms.has_mcnemar(study, metric),
        "bootstrap": True,
    }
    if method == "auto":
        return next(name for name in applies if applies[name])
    if not applies[method]:
        serves = (
            "binary AUC and Gini" if method == "delong" else "accuracy without weights or groups"
        )
        raise ValueError(
            f"method={method!r} serves {serves}, not this {metric.name}: use 'bootstrap'."
        )
    return method


def _standardize(difference: float, error: float, name: str, estimates: Any) -> float:
    """Divide the difference by its error, without making a finding out of rounding."""
    rounding = 1e-13 * np.abs(estimates).max()
    if abs(difference) <= rounding:
        return 0.0
    if error <= rounding:
        warn_no_spread(f"The difference in {name}")
        return float(np.copysign(np.inf, difference))
    return difference / error
