"""Turn whatever names a metric into a `Metric`: ours, scikit-learn's, or the user's own."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics as sk

from sk_evalkit._metric import Best, Metric, suggest
from sk_evalkit._predictions import Output
from sk_evalkit._registry import METRICS, find_metric, refuse_unused, with_options
from sk_evalkit._statistics.foreign import Foreign, call, parameters_of
from sk_evalkit.scoring.adapter import ScorerHooks, parts_of
from sk_evalkit.scoring.mixtures import bic

OUTPUTS: dict[str, tuple[Output, ...]] = {
    "predict": ("labels", "values"),
    "decision_function": ("scores",),
    "predict_proba": ("probabilities",),
}
"""What each of an estimator's methods can give."""


def foreign(
    function: Callable[..., Any],
    best: Best | None = None,
    sources: tuple[Output, ...] = OUTPUTS["predict"],
    options: Iterable[str] = (),
    name: str | None = None,
) -> Metric:
    """Declare a function of `y_true` and `y_pred`. It takes `options`, if it takes any keyword."""
    inner = function.func if isinstance(function, partial) else function
    name = name or getattr(inner, "__name__", type(inner).__name__).replace("<lambda>", "metric")
    keywords = list(parameters_of(function).values())[2:]
    defaults = {
        one.name: one.default
        for one in keywords
        if one.kind in (one.KEYWORD_ONLY, one.POSITIONAL_OR_KEYWORD) and one.name != "sample_weight"
    }
    if any(one.kind is one.VAR_KEYWORD for one in keywords):
        defaults = dict.fromkeys(options) | defaults
    # scikit-learn's comparisons with known labels also suit a clusterer that cannot predict.
    compares_clusters = str(getattr(inner, "__module__", "")).startswith("sklearn.metrics.cluster")
    return Metric(
        name=name,
        title=name,
        statistic=Foreign,
        parameters={},
        is_foreign=True,
        function=function,
        formula=partial(call, function, name),
        defaults=defaults,
        best=best,
        needs="rows" if compares_clusters else "row",
        sources=("clusters", *sources) if compares_clusters else sources,
    )


BIC = foreign(bic, "low", ("likelihoods",)).but(title="BIC", unit="total", needs="rows")


def _of_scorer(scorer: Any, name: str | None = None) -> Metric:
    """Read a `make_scorer` object, which may well hold one of our own functions."""
    function, sign, methods, options = parts_of(scorer)
    if unknown := set(methods).difference(OUTPUTS):
        raise ValueError(f"A scorer's response_method must be in {list(OUTPUTS)}, got {unknown}.")
    sources = tuple(output for method in methods for output in OUTPUTS[method])
    if "sample_weight" in options:
        raise ValueError(f"{scorer!r} holds its own weights: pass them as sample_weight instead.")
    ours = find_metric(function)
    if ours and ours.best != "zero" and ours.sign == sign and set(sources) & set(ours.outputs):
        readable = tuple(output for output in sources if output in ours.outputs)
        return ours.bind(**options).but(sources=readable)
    return foreign(function, "high" if sign > 0 else "low", sources, options, name).bind(**options)


def find_any(metric: Any, options: Iterable[str] = ()) -> Metric | None:
    """Look up a name, a scorer or a function. Return None for an unknown name."""
    if found := find_metric(metric):
        return found
    if isinstance(metric, ScorerHooks):
        return metric.as_metric()
    if isinstance(metric, str):
        bare = metric.removeprefix("neg_")
        if bare == BIC.name:
            return BIC
        names = {metric, f"neg_{metric}"}.intersection(sk.get_scorer_names())
        return _of_scorer(sk.get_scorer(min(names)), bare) if names else None
    if parts_of(metric):
        return _of_scorer(metric)
    return foreign(metric, options=options) if callable(metric) else None


def as_metric(metric: Any, /, **options: Any) -> Metric:
    """Look up any metric, and choose its options."""
    found = find_any(metric, options)
    if found is None:
        known = {*METRICS, *sk.get_scorer_names()}
        hint = suggest(metric, sorted(known)) if isinstance(metric, str) else ""
        raise ValueError(f"{metric!r} is not a metric's name, function or scorer.{hint}")
    return with_options(found, options, metric)


def as_metrics(
    metrics: Iterable[Any], options: Mapping[str, Any], *, judging: bool = False
) -> list[Metric]:
    """Look up several metrics, and give each option to those that leave it open."""
    found = [as_metric(metric) for metric in metrics]
    if judging:
        found = [metric.as_judge() for metric in found]
    taken = [metric.defaults.keys() - metric.options.keys() for metric in found]
    refuse_unused(options, set().union(*taken), f"None of {[m.name for m in found]} takes")
    return [
        metric.bind(**{name: options[name] for name in names & options.keys()})
        for metric, names in zip(found, taken, strict=True)
    ]


def named_metrics(
    metrics: Any, options: Mapping[str, Any], *, judging: bool = False
) -> dict[str, Metric]:
    """Look up one metric, a list or a dict of them, and key them by their names in a table."""
    if isinstance(metrics, str) or callable(metrics):
        metrics = [metrics]
    is_named = isinstance(metrics, Mapping)
    given = list(metrics.values() if is_named else metrics)
    found = as_metrics(given, options, judging=judging)
    names = [
        str(name) if metric.best == "high" else str(name).removeprefix("neg_")
        for name, metric in zip(metrics if is_named else map(_name, given), found, strict=True)
    ]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"metrics needs one or more distinct names, as a dict can give, got {names}."
        )
    return {
        name: metric.but(title=name) if metric.is_foreign and is_named else metric
        for name, metric in zip(names, found, strict=True)
    }


def _name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric
    named = metric if isinstance(metric, ScorerHooks) else as_metric(metric)
    shown = ", ".join(
        f"{key}={value}"
        for key, value in named.options.items()
        if key != "pos_label" and not np.ndim(value)
    )
    return f"{named.name}({shown})" if shown else str(named.name)
