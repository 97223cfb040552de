"""Plain statements about one supervised model's predictions, beside its verdict."""

from collections.abc import Iterator

import numpy as np

from sk_evalkit._numbers import apart, counted, listed, p_value, percent, written
from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.base import dot
from sk_evalkit._statistics.quantiles import largest
from sk_evalkit._statistics.sorting import running_total
from sk_evalkit._validation.keys import Keys
from sk_evalkit.calibrating.overall import calibration_totals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.tables import class_rates
from sk_evalkit.segments.weak_spots import worse_than_rest

# A total matters from this far off, and a class's recall can be read from this many rows.
_OFF_BY = 0.1
_ROWS_FOR_RECALL = 10


def _named(plan: Plan, assessment: Assessment, wanted: str) -> str | None:
    """Return the table's name for one of our metrics, if it has a value."""
    formula = lookup(wanted).formula
    names = (name for name, metric in plan.metrics.items() if metric.formula is formula)
    return next(filter(assessment.has, names), None)


def against_constants(plan: Plan, assessment: Assessment) -> Iterator[str]:
    """Point out an accuracy that only seems good, and probabilities that do harm."""
    if plan.task != "multilabel" and (name := _named(plan, assessment, "accuracy")):
        row = assessment.row(name)
        value, baseline = apart(row["value"], row["baseline"])
        majority = f"always predicting the majority class ({baseline})"
        if row["value"] <= row["baseline"] + 1e-9:
            yield f"Accuracy ({value}) is no better than {majority}."
        elif row.get("low", np.nan) <= row["baseline"]:
            yield (
                f"Accuracy ({value}) may be no better than {majority}, which its interval includes."
            )
    if name := _named(plan, assessment, "log_loss"):
        row = assessment.row(name)
        if row["value"] > 1.01 * row["baseline"] and not row.get("low", np.inf) <= row["baseline"]:
            value, baseline = apart(row["value"], row["baseline"])
            yield (
                f"The probabilities mislead: log loss ({value}) is higher than that of the class "
                f"frequencies alone ({baseline})."
            )


def poor_recall(plan: Plan, rows: Predictions) -> Iterator[str]:
    """Name the classes of which most rows are missed."""
    if "labels" not in rows.outputs or rows.task == "multilabel":
        return
    rates, are_counts = class_rates(rows), plan.weight_kind == "counts"
    cases = rows.truth.mass(rows.weights if are_counts else None)
    sizes = dict(zip(rows.truth.classes, cases, strict=True))
    shown = []
    for place in np.argsort(rates["recall"], kind="stable"):
        label, recall = rates["class"][place], rates["recall"][place]
        if recall < 0.5 and sizes.get(label, 0) >= _ROWS_FOR_RECALL:
            size = f"the {sizes[label]:,.0f} rows of " if rows.weights is None else ""
            shown.append(f"{percent(recall)} of {size}class {label!r}")
    if len(shown) > 3:
        yield (
            f"Recall is below half for {len(shown):,} classes. The model finds {listed(shown[:3])}."
        )
    elif shown:
        where = " at this cut" if rows.task == "binary" else ""
        yield f"Recall is poor{where}: the model finds {listed(shown)}."


def totals(plan: Plan, rows: Predictions, resampling: Resampling) -> Iterator[str]:
    """Say how many cases, or how much, was expected and observed, if the gap is real and large."""
    is_amount = rows.task == "regression" and rows.truth.ndim == 1
    if not (is_amount or ("probabilities" in rows.outputs and rows.task != "multilabel")):
        return
    if plan.aims_at_a_quantile:
        return
    found = calibration_totals(rows, resampling)
    level = 2 * resampling.tail / 5 / len(found)  # an aside must be surer than the verdict
    for one in sorted((one for one in found if one.p_value < level), key=lambda t: t.p_value)[:3]:
        gap, test = one.expected - one.observed, p_value(min(one.p_value * len(found), 1))
        side = "high" if gap > 0 else "low"
        weight = len(rows) if rows.weights is None else rows.weights.sum()
        if is_amount and rows.truth.min() < 0:
            # Amounts of both signs can add up to nothing, so their spread sets the scale.
            if abs(gap) / weight > _OFF_BY * rows.truth.std():
                mean = written(abs(gap) / weight)
                yield f"The predictions are too {side} by {mean} on average ({test})."
        elif is_amount:
            if abs(gap) > _OFF_BY / 2 * one.observed:
                expected, observed = apart(one.expected, one.observed)
                yield (
                    f"The predictions are too {side} in total: they add up to {expected}, and the "
                    f"true values to {observed} ({test})."
                )
        elif abs(gap) > _OFF_BY * min(one.observed, weight - one.observed):
            cases = [
                written(v, 0 if v >= 10 or v % 1 == 0 else 1) for v in (one.expected, one.observed)
            ]
            yield (
                f"The probabilities of class {one.label!r} are too {side}: {cases[0]} cases were "
                f"expected, and {cases[1]} observed ({test})."
            )


def outliers(plan: Plan, rows: Predictions) -> Iterator[str]:
    """Say when a few rows decide the metrics of squared error."""
    squared = [lookup(name).formula for name in ("r2", "adjusted_r2", "rmse", "mse")]
    labels = [metric.label for metric in plan.metrics.values() if metric.formula in squared]
    counts = rows.weights if plan.weight_kind == "counts" else None
    size = len(rows) if counts is None else int(counts.sum())
    if rows.task != "regression" or not labels or size < 20:
        return
    errors = (rows.outputs["values"].reshape(rows.truth.shape) - rows.truth).reshape(len(rows), -1)
    squares = dot(errors.T, errors.T)
    weighted = squares if rows.weights is None else squares * rows.weights
    few, total = int(np.ceil(size / 100)), weighted.sum()
    if counts is None:
        worst = largest(weighted, few).sum()
    else:
        order = squares.argsort()[::-1]
        worst = np.interp(few, running_total(counts[order]), running_total(weighted[order]))
    if worst > total / 2:
        makes = "the worst row makes" if few == 1 else f"the worst {few:,} rows make"
        yield (
            f"A few outliers dominate {listed(labels)}: of {size:,}, {makes} "
            f"{percent(worst / total)} of the squared error."
        )


def weak_segments(
    plan: Plan, assessment: Assessment, keys: Keys, resampling: Resampling
) -> Iterator[str]:
    """Name the segments that are reliably worse than the rest, by the first metric of merit."""
    metrics = (plan.metrics[name] for name in filter(assessment.decides, plan.deciding))
    metric, rows = next((one for one in metrics if not one.blind), None), assessment.pooled
    if metric is None or rows is None:
        return
    metric = metric.complete(rows)
    for spot in worse_than_rest(metric, rows, keys, resampling):
        value, rest = apart(spot.value, spot.rest)
        label = f"{metric.label} per row" if spot.per_row else metric.label
        where = "in segment" if keys.levels[0].name is None else "where"
        yield (
            f"The model is worse {where} {spot.name} ({counted(spot.n_rows, 'row')}): {label} "
            f"is {value} there and {rest} elsewhere ({p_value(spot.p_value)}, allowing for the "
            f"{keys.n_keys:,} segments)."
        )
