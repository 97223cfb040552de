"""A paired test between two models on the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._numbers import apart
from sk_evalkit._predictions import Predictions, decoded
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit._validation.options import choice
from sk_evalkit.inference import bootstrap, closed_forms
from sk_evalkit.inference.class_averages import is_class_average, linearize
from sk_evalkit.inference.design import FEW, TooLittleData, WeightKind
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.row_bounds import clear_bias
from sk_evalkit.inference.sample import Sample, warn_no_spread
from sk_evalkit.inference.spread import Difference
from sk_evalkit.scoring.resolve import as_metric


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
    method : {"delong", "mcnemar", "jackknife", "bootstrap"}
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
        difference, low, high = apart(self.difference, self.low, self.high, noise=0)
        return (
            f"{self.metric}: a - b = {difference} ({100 * self.confidence:g}% interval "
            f"{low} to {high}, p = {self.pvalue:.3g}, {self.method})"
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
    weight_kind: WeightKind = None,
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
    metric : str, callable or scorer
        As for `confidence_interval`. A loss stays positive, so a negative difference then
        favours `a`.
    y_true : array-like
        The true values.
    a, b : array-like
        Each model's labels, scores, probabilities or values.
    method : {"auto", "delong", "mcnemar", "bootstrap"}, default="auto"
        "delong" serves binary AUC and Gini, "mcnemar" (exact) the accuracy of independent rows
        of equal weight, and "bootstrap" everything. "auto" takes the first that holds, but the
        jackknife where `confidence_interval` does.
    confidence, sample_weight, weight_kind, groups, n_resamples, random_state, n_jobs, progress
        As for `confidence_interval`.
    **options
        The metric's options.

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
    accuracy: a - b = 0.200 (95% interval 0.063 to 0.318, p = 0.00781, mcnemar)
    """
    choice(("auto", "delong", "mcnemar", "bootstrap"), "").check("method", method)
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress, weight_kind)
    chosen = as_metric(metric, **options)
    chosen.require_one_number()
    first, second = (chosen.predictions(y_true, one, sample_weight, groups) for one in (a, b))
    return _comparison(Sample([chosen], [first, second], resampling, warn=True), method, 0)


def comparisons(
    metrics: Sequence[Metric], a: Predictions, b: Predictions, resampling: Resampling
) -> list[Comparison | TooLittleData]:
    """Compare two models of the same rows in each metric, or say why that cannot be done."""
    sample = Sample(metrics, [a, b], resampling)
    return sample.each(partial(_comparison, sample, "auto"))


class _Test(NamedTuple):
    low: float
    high: float
    statistic: float
    pvalue: float


def _comparison(sample: Sample, method: str, place: int) -> Comparison:
    metric, used = sample.metrics[place][0], _choose_method(sample, place, method)
    difference = float(np.subtract(*sample.estimates[place]))
    if np.isnan(difference):
        raise TooLittleData(f"{metric.name} is undefined on these rows, so there is no test.")
    if not difference and _agree(metric, *sample.models):
        test = _Test(0, 0, 0, 1)
    elif used == "mcnemar":
        confusions, tail = sample.statistics[place], sample.resampling.tail
        test = _Test(*closed_forms.mcnemar(confusions, sample.design, tail))
    else:
        sample.require_enough(place)
        test = _TESTS[used](sample, place, difference)
    span = metric.range[1] - metric.range[0]
    low, high = max(min(test.low, difference), -span), min(max(test.high, difference), span)
    values = difference, float(low), float(high), float(test.statistic), float(test.pvalue)
    return Comparison(metric.name, *values, sample.resampling.confidence, used)


def _agree(metric: Metric, a: Predictions, b: Predictions) -> bool:
    """Tell whether two models say the same about every row."""
    first, second = (
        one.dense() if isinstance(one, Indicators) else decoded(one)
        for one in (
            model.outputs.get(model.first_of(metric.outputs) or "values") for model in (a, b)
        )
    )
    return first is not None and np.array_equal(first, second)


def _choose_method(sample: Sample, place: int, method: str) -> str:
    metric, statistic, design = sample.metrics[place][0], sample.statistics[place][0], sample.design
    applies = {
        "delong": closed_forms.has_delong(metric, statistic),
        "mcnemar": closed_forms.has_mcnemar(metric, statistic, design),
        "jackknife": sample.is_sums(place) or is_class_average(metric, statistic),
        "bootstrap": True,
    }
    if method == "auto":
        if applies["delong"]:
            has_enough = design.groups is not None or sample.deciding_units(place) >= FEW
            ends = np.isin(sample.estimates[place], metric.range)
            applies["delong"] = has_enough and not ends.any()
        return next(name for name in applies if applies[name])
    if not applies[method]:
        serves = (
            "binary AUC and Gini"
            if method == "delong"
            else "accuracy without sampling weights or groups"
        )
        raise ValueError(
            f"method={method!r} serves {serves}, not this {metric.name}: use 'bootstrap'."
        )
    return method


def _student(sample: Sample, place: int, difference: float, error: float, freedom: float) -> _Test:
    """Divide the difference by its error, without making a finding out of rounding."""
    rounding = 1e-13 * np.abs(sample.estimates[place]).max()
    if abs(difference) <= rounding:
        statistic = 0.0
    elif error <= rounding:
        warn_no_spread(f"The difference in {sample.metrics[place][0].name}")
        statistic = float(np.copysign(np.inf, difference))
    else:
        statistic = difference / error
    half = closed_forms.critical_value(freedom, sample.resampling.tail) * error
    pvalue = closed_forms.two_sided_pvalue(freedom, statistic)
    return _Test(difference - half, difference + half, statistic, pvalue)


def _delong(sample: Sample, place: int, difference: float) -> _Test:
    freedom = np.inf if sample.design.groups is None else sample.freedom(place)
    return _student(sample, place, difference, sample.delong_error(place), freedom)


def _jackknife(sample: Sample, place: int, difference: float) -> _Test:
    design, metrics = sample.design, sample.metrics[place]
    if not sample.is_sums(place):
        parts = zip(metrics, sample.statistics[place], sample.estimates[place], strict=True)
        a, b = (linearize(*part, design) for part in parts)
        residuals = a.residuals - b.residuals
        error = float(np.sqrt(design.add(residuals, residuals)))
        error = error if error > 1e-12 else a.unseen
        # Noise has an average precision above a constant's. That bias must not pass for a lead.
        lead = np.median([0, difference - (a.bias - b.bias), difference])
        return _student(sample, place, float(lead), error, sample.freedom(place))
    a_sums, b_sums = sample.sums(place)
    spread = Difference(a_sums.falls(metrics[0]), b_sums.falls(metrics[1]), design, metrics[0])
    if not spread.varies(np.abs(sample.estimates[place]).max()):
        return _student(sample, place, difference, 0, spread.freedom)
    low, high = spread.bounds(difference, sample.resampling.tail)
    return _Test(low, high, difference / spread.error, spread.pvalue(difference))


def _bootstrap(sample: Sample, place: int, difference: float) -> _Test:
    metric, freedom = sample.metrics[place][0], sample.freedom(place)
    if not sample.is_totals(place):
        gaps = bootstrap.defined(np.subtract(*sample.row_replicates(place)), metric.name)
        # Noise raises a maximum, such as KS, above a constant's. Resamples show a part of that.
        lead = float(np.median([0, difference - 3 * clear_bias(gaps, difference), difference]))
        return _student(sample, place, lead, gaps.std() * np.sqrt(1 + 1 / freedom), freedom)

    drawn, _, _, doubt = sample.replicates(place)
    variance = bootstrap.defined(np.subtract(*drawn), metric.name).var() * (1 + 2 / freedom)
    design = sample.design
    has_heavy_rows = design.groups is None and not design.is_plain
    if "labels" in metric.outputs or metric.optimistic or has_heavy_rows:
        # Here the models may differ in a handful of rows. As in Agresti and Min (2005), add one.
        variance += doubt.mean()
    # No resample moves a value at the end of its range, as a lift of 0 is.
    variance = max(variance, doubt.mean())
    counts_hits = any(
        metric.option(name) not in (None, 1) for name in ("fraction", "fpr", "max_fpr")
    )
    if counts_hits and not doubt[int(difference < 0)]:
        # Behind a constant, the hits that it would take to draw level vary too: a score test.
        variance += abs(difference) * np.sqrt(2 * doubt.max())
    test = _student(sample, place, difference, np.sqrt(variance), freedom)
    if not metric.optimistic:
        return test
    # A maximum that noise alone could have raised is no better than any other, however sure the
    # resamples are that it lies above 0.
    pvalue = min(2 * sample.chance_of_noise(place, int(difference < 0)), 1)
    if pvalue >= 2 * sample.resampling.tail:
        test = test._replace(low=min(test.low, 0), high=max(test.high, 0))
    return test._replace(pvalue=max(test.pvalue, pvalue))


_TESTS = {"delong": _delong, "jackknife": _jackknife, "bootstrap": _bootstrap}
