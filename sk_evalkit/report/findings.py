"""Plain statements about a model. Each names the rule that led to it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import joblib
import numpy as np

from sk_evalkit._statistics.base import dot
from sk_evalkit.inference.candidates import corrected_t_test
from sk_evalkit.inference.closed_forms import critical_value
from sk_evalkit.inference.comparisons import comparisons
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import TooLittleData
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.measuring import study_of
from sk_evalkit.report.plan import Plan

# The metrics that can tell skill from chance, the most telling first.
_HEADLINES = ("roc_auc", "gini", "r2", "matthews_corrcoef", "balanced_accuracy", "silhouette")


def _named(plan: Plan, assessment: Assessment, *wanted: str) -> str | None:
    """Return the table's name for the first of these metrics that has a value."""
    values = assessment.columns["value"]
    for metric in wanted:
        for name in values:
            if plan.metrics[name].name == metric and np.isfinite(values[name]):
                return name
    return None


def headline(plan: Plan, assessment: Assessment) -> str | None:
    """Return the name of the metric that sums a model up best."""
    return _named(plan, assessment, *_HEADLINES, *(metric.name for metric in plan.metrics.values()))


def findings(plan: Plan, assessment: Assessment, confidence: float) -> list[str]:
    """Apply every rule to one model."""
    if plan.task == "clustering":
        return list(_structure(plan, assessment))
    return [
        *_skill(plan, assessment, confidence),
        *_baselines(plan, assessment),
        *_outliers(plan, assessment),
    ]


def _skill(plan: Plan, assessment: Assessment, confidence: float) -> Iterator[str]:
    name = _named(plan, assessment, *_HEADLINES)
    if name is None:
        return
    row = assessment.row(name)
    if "low" in row:
        low, high = row["low"], row["high"]
    else:
        folds = assessment.folds.get(name, np.empty(0))
        folds = folds[np.isfinite(folds)]
        if len(folds) < 2:
            return
        _, error, _, _ = corrected_t_test(folds, 0 * folds, assessment.overlap)
        half = critical_value(len(folds) - 1, (1 - confidence) / 2) * error
        low, high = np.clip([row["value"] - half, row["value"] + half], *plan.metrics[name].range)
    label, span = plan.metrics[name].label, f"{100 * confidence:g}% interval"
    facts = f"{label} is {row['value']:.3f}, and its {span} ({low:.3f} to {high:.3f})"
    chance = f"the no-skill value, {row['baseline']:z.3f}"
    if low > row["baseline"]:
        yield f"The model beats chance: {facts} lies above {chance}."
    elif high < row["baseline"]:
        yield f"The model is worse than chance: {facts} lies below {chance}."
    elif not np.isnan(low):
        yield f"The model may be no better than chance: {facts} includes {chance}."


def _baselines(plan: Plan, assessment: Assessment) -> Iterator[str]:
    values, baselines = assessment.columns["value"], assessment.columns["baseline"]
    if name := _named(plan, assessment, "accuracy"):
        low = assessment.columns.get("low", {}).get(name, np.nan)
        verdict = f"always predicting the majority class ({baselines[name]:.3f})"
        # Unequal folds move a mean a little from the value over all rows.
        if (
            min(values[name], assessment.columns.get("pooled", values)[name])
            <= baselines[name] + 1e-9
        ):
            yield f"Accuracy ({values[name]:.3f}) is no better than {verdict}."
        elif low <= baselines[name]:
            yield (
                f"Accuracy ({values[name]:.3f}) may be no better than {verdict}, "
                "which its interval includes."
            )
    if (name := _named(plan, assessment, "log_loss")) and values[name] > baselines[name] * 1.01:
        yield (
            f"The probabilities mislead: log loss ({values[name]:.3f}) is higher than that of "
            f"the class frequencies alone ({baselines[name]:.3f})."
        )


def _outliers(plan: Plan, assessment: Assessment) -> Iterator[str]:
    fold = assessment.fold
    if plan.task != "regression" or fold is None or len(fold.y) < 20:
        return
    errors = (np.reshape(fold.response("predict"), fold.y.shape) - fold.y).reshape(len(fold.y), -1)
    squares = dot(errors.T, errors.T)
    if assessment.weights is not None:
        squares *= assessment.weights
    few = int(np.ceil(len(squares) / 100))
    squares.partition(-few)
    if (worst := squares[-few:].sum()) > (total := squares.sum()) / 2:
        yield (
            f"A few outliers dominate RMSE and R²: the worst 1% of rows ({few:,}) make "
            f"{worst / total:.0%} of the squared error, more than half."
        )


def _structure(plan: Plan, assessment: Assessment) -> Iterator[str]:
    """Read the silhouette on the scale of Kaufman and Rousseeuw (1990)."""
    if name := _named(plan, assessment, "silhouette"):
        value = assessment.columns["value"][name]
        stated = f"the silhouette is {value:.3f}"
        if value <= 0.25:
            yield f"No cluster structure was found: {stated}, at most 0.25."
        elif value <= 0.5:
            yield (
                f"There is weak or no cluster structure: {stated}, at most 0.5, "
                "which cuts through a single cloud can reach too."
            )
        elif value <= 0.7:
            yield (
                f"The clusters are fairly distinct: {stated}, at most 0.7, "
                "which cuts through one elongated cloud can reach too."
            )
        else:
            yield f"The clusters are well separated: {stated}, above 0.7."


def lead(
    plan: Plan,
    assessments: dict[str, Assessment],
    groups: Any,
    resampling: Resampling,
) -> Iterator[str]:
    """Say whether the best of several models really beats the next."""
    name = next(filter(None, (headline(plan, one) for one in assessments.values())), None)
    if name is None:
        return
    metric = plan.metrics[name]
    values = {model: one.columns["value"].get(name, np.nan) for model, one in assessments.items()}
    ranked = sorted(
        (m for m in values if np.isfinite(values[m])), key=lambda m: -metric.as_score(values[m])
    )
    if len(ranked) < 2:
        return
    best, second = (assessments[model] for model in ranked[:2])
    pvalue = np.nan
    if plan.task == "clustering" and not plan.spaces[name] and not _share_a_space(best, second):
        yield "The models cluster in different spaces, so their scores do not compare: pass space."
        return
    if name in best.folds:
        both = np.isfinite(best.folds[name] + second.folds[name])
        if both.sum() > 1:
            pvalue = corrected_t_test(
                best.folds[name][both], second.folds[name][both], best.overlap
            )[3]
    elif "low" in best.columns and best.fold and second.fold:
        with suppress(TooLittleData):
            study = study_of(plan, [best.fold.complete(metric)], [best.fold, second.fold], groups)
            pvalue = comparisons(study, resampling)[0].pvalue
    winner, runner_up = ranked[:2]
    facts = f"{winner} leads {runner_up} in {metric.label}"
    facts += f", {values[winner]:.4g} to {values[runner_up]:.4g}"
    if np.isnan(pvalue):
        yield f"{facts}."
    else:
        level = 2 * resampling.tail
        verdict, side = (
            ("The lead is real", "below") if pvalue < level else ("The lead may be luck", "above")
        )
        yield f"{facts}. {verdict}: the paired test gives p = {pvalue:.2g}, {side} {level:.2g}."


def _share_a_space(*assessments: Assessment) -> bool:
    first, second = (one.fold and one.fold.clustering(None, one.weights)[0] for one in assessments)
    return first is second or joblib.hash(first) == joblib.hash(second)
