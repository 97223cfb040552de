"""What each argument of a display means. The docstrings and the checks both come from here."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, Literal

import numpy as np

from sk_evalkit._validation.options import (
    POS_LABEL,
    POSITIVE_SCORES,
    SAMPLE_WEIGHT,
    Parameter,
    choice,
    flag,
    is_number,
    share,
    whole_number,
)
from sk_evalkit.metrics._families import RANKING
from sk_evalkit.scoring.resolve import named_metrics

type XAxis = Literal["score", "fraction"]
type OneMetric = str | Callable[..., Any]
type Metrics = OneMetric | Sequence[OneMetric] | Mapping[str, OneMetric]

_COLUMN = "array-like of shape (n_samples,)"


def as_metric_list(metrics: Metrics) -> list[Any]:
    """Let one metric stand for a list of one. The keys of a dict name the user's own metrics."""
    if isinstance(metrics, Mapping):
        return list(named_metrics(metrics, {}).values()) if metrics else []
    return [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics)


def metric_list(text: str, *, at_least: int = 1) -> Parameter:
    """Describe a choice of metrics."""
    return Parameter(
        "a metric's name, function or scorer, or a list or dict of them",
        text,
        lambda x: callable(x) or (isinstance(x, Collection) and len(x) >= at_least),
    )


def _is_threshold(value: Any) -> bool:
    """Let all pass that can be a grade: only the scores can tell."""
    if is_number(value):
        return not np.isnan(float(value))
    return isinstance(value, str) or not isinstance(value, Collection | bool)


def _is_style(value: Any) -> bool:
    styles = value if isinstance(value, Sequence) else [value]
    return all(isinstance(style, Mapping) for style in styles)


PARAMETERS = {
    "estimator": Parameter("estimator", "A fitted estimator, pipeline or search."),
    "cv_results": Parameter(
        "dict", "The result of ``cross_validate(..., return_estimator=True, return_indices=True)``."
    ),
    "search": Parameter("estimator", "A fitted search, such as GridSearchCV."),
    "X": Parameter("{array-like, sparse matrix} of shape (n_samples, n_features)", "The rows."),
    "y": Parameter(_COLUMN, "The true labels or values."),
    "y_true": Parameter(_COLUMN, "The true labels or values."),
    "y_pred": Parameter(_COLUMN, "The predictions."),
    "y_score": RANKING.parameters["y_score"],
    "labels": RANKING.parameters["labels"],
    "sample_weight": SAMPLE_WEIGHT,
    "pos_label": replace(
        POS_LABEL,
        text=f"{POS_LABEL.text} With three or more classes, it is drawn against the rest; "
        "by default all classes are drawn.",
    ),
    "response_method": choice(
        ("auto", "predict_proba", "decision_function"),
        "Where the scores come from. 'auto' takes probabilities if the estimator has them.",
    ),
    "fraction": share("Mark this share of the rows, taken from the positive end of the scores."),
    "positive_scores": POSITIVE_SCORES,
    "threshold": Parameter(
        "float or grade",
        "Mark the rule ``score >= threshold``, or ``<=`` where low scores are positive.",
        _is_threshold,
    ),
    "x_axis": choice(("score", "fraction"), "Draw against the score, or the share of rows."),
    "confidence": share("Draw a pointwise bootstrap band at this level, such as 0.95.", one=False),
    "n_resamples": whole_number(1, "The number of resamples behind the band."),
    "random_state": Parameter("int or RandomState instance", "Seeds the resamples."),
    "weight_kind": choice(
        ("counts", "sampling", None),
        "For the band: whether a weight counts repeated rows, or says how much one row matters. "
        "Whole weights other than 0 and 1 can be either, so they need it.",
    ),
    "options": Parameter("dict", "Options of the metrics, such as `beta` or `n_features`."),
    "name": Parameter("str", "The model's name. By default, that of the estimator's class."),
    "ax": Parameter(
        "matplotlib Axes",
        "Where to draw. By default, a new figure.",
        lambda value: hasattr(value, "plot"),
    ),
    "curve_kwargs": Parameter(
        "dict or list of dict",
        "Passed to matplotlib's `plot`. A list holds one dict per curve, and gives each its own "
        "legend entry.",
        _is_style,
    ),
    "plot_chance_level": flag("Draw what a random model achieves, if the chart has such a line."),
    "chance_level_kw": Parameter("dict", "The style of that line.", _is_style),
    "chance_level_kwargs": Parameter("dict", "The style of that line.", _is_style),
    "despine": flag("Remove the top and the right edge of the axes."),
}


def checked(method: Callable[..., Any], known: Mapping[str, Parameter]) -> Callable[..., Any]:
    """Make a method refuse the values that its parameters do not take."""
    parameters = inspect.signature(method).parameters

    @wraps(method)
    def check_and_call(*args: Any, **kwargs: Any) -> Any:
        for name, value in (*zip(parameters, args, strict=False), *kwargs.items()):
            if name in known and name in parameters and value is not parameters[name].default:
                known[name].check(name, value)
        return method(*args, **kwargs)

    return check_and_call


def document(method: Callable[..., Any], known: Mapping[str, Parameter]) -> None:
    """Add the Parameters and Returns sections to a method's docstring."""
    lines = [inspect.getdoc(method) or "", "", "Parameters", "-" * 10]
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        stars = "**" * (parameter.kind is parameter.VAR_KEYWORD)
        default = "" if parameter.default is parameter.empty else f", default={parameter.default!r}"
        lines.append(known[name].numpydoc(stars + name, default))
    lines += ["", "Returns", "-" * 7, "display", "    Holds the computed values and the chart."]
    method.__doc__ = "\n".join(lines)
