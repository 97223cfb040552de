"""Say whether a model beats its baseline, and whether the best model beats the next."""

from collections.abc import Mapping
from contextlib import suppress

import joblib
import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._numbers import apart, p_value, written
from sk_evalkit._predictions import Predictions
from sk_evalkit.inference.design import TooLittleData
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.baseline import (
    Baseline,
    best_constant,
    fair,
    heeds_level,
    one_constant,
    value_of,
    value_of_constant,
)
from sk_evalkit.report.evidence import Evidence, Outcome, Parts
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial

_MADE_BY_FOLDS = (
    "The gap may come from the folds alone: leaving rows out turns a weak model's predictions "
    "against them, and neither model beats a constant."
)


def skill(
    plan: Plan, trials: list[Trial], assessment: Assessment, baseline: Baseline, evidence: Evidence
) -> list[str]:
    """Judge a model by the first metric that can. Add to its notes why any before it could not."""
    if baseline.given is None and assessment.pooled and not assessment.pooled.truth_varies():
        assessment.notes.append(
            "y does not vary in these rows, so skill cannot be told from chance."
        )
        return []
    passed_over, is_short_of_data = [], False
    for name in filter(assessment.has, plan.deciding):
        metric = plan.metrics[name]
        if not assessment.decides(name):
            passed_over.append(f"No verdict on {metric.label}, which is undefined on these rows.")
            continue
        pairs = [
            (trial.predictions, reference)
            for fold, trial in enumerate(trials)
            if trial.predictions and (reference := baseline.predictions(name, fold))
        ]
        if not pairs:
            passed_over.append(f"No verdict on {metric.label}, which the baseline cannot serve.")
            continue
        model, chance = ([pair[side] for pair in pairs] for side in (0, 1))
        if baseline.given is None:
            if (
                plan.is_listed
                and metric.needs != "variety"
                and _a_constant_is_perfect(metric, Predictions.pool(model))
            ):
                passed_over.append(
                    f"{metric.label} cannot tell skill from chance: a constant prediction gets "
                    "its best value."
                )
                continue
            chance = fair(metric, chance)
        try:
            outcome = evidence.test(metric, model, chance)
        except TooLittleData as error:
            passed_over.append(f"No verdict on {metric.label}. {error}")
            is_short_of_data = True
            continue
        if is_short_of_data and outcome.lead == 0:
            continue  # labels that equal the baseline's need no test, but would not settle it
        assessment.notes += passed_over[:1]
        if baseline.given is not None:
            return [_against_own(metric, outcome, model, chance, evidence)]
        outcome = _across_groups(metric, outcome, model, chance, evidence)
        return [_against_chance(metric, outcome, model, chance, evidence)]
    assessment.notes += passed_over[:1]
    return []


def _a_constant_is_perfect(metric: Metric, rows: Predictions) -> bool:
    """Tell whether knowing the truth would not improve on a constant, as for recall."""
    output = rows.first_of(metric.outputs)
    assert output is not None
    try:
        perfect = value_of(metric, rows.flawless(output))
    except ValueError:  # such as a deviance of a predicted 0
        return False
    constant = value_of_constant(metric, rows, best_constant(metric, rows))
    scale = np.abs(rows.truth).mean() if not rows.classes and metric.unit == "amount" else 1
    return bool(metric.as_score(constant) >= metric.as_score(perfect) - 1e-12 * scale)


def _across_groups(
    metric: Metric, within: Outcome, model: Parts, chance: Parts, evidence: Evidence
) -> Outcome:
    """Look for skill between groups, which ranks within a fold of one group cannot show."""
    if within.is_pooled or (within.lead > 0 and within.pvalue < evidence.level):
        return within
    if model[0].groups is None or not evidence.is_mutual:
        return within
    with suppress(TooLittleData):
        pooled = evidence.test(metric, [Predictions.pool(model)], [Predictions.pool(chance)])
        # Pooling is biased against a model, so only its lead counts.
        if pooled.lead > 0 and pooled.pvalue < evidence.level:
            return pooled._replace(is_pooled=True)
    return within


def _is_made_by_folds(
    metric: Metric, outcome: Outcome, first: Parts, second: Parts, evidence: Evidence
) -> bool:
    """Tell whether a lead shows only that leaving rows out turns the loser against them."""
    winner, loser = (first, second) if outcome.lead > 0 else (second, first)
    if not outcome.is_pooled or outcome.pvalue >= evidence.level or heeds_level(metric, loser[0]):
        return False
    chance = one_constant(metric, loser)
    if not evidence.is_reversed_by_folds(metric, loser, chance):
        return False
    try:
        alone = evidence.test(metric, winner, chance)
    except TooLittleData:
        return True
    return alone.lead <= 0 or alone.pvalue >= evidence.level


def _subject(metric: Metric, outcome: Outcome) -> str:
    return f"pooled {metric.label}" if outcome.is_pooled else metric.label


def _facts(metric: Metric, outcome: Outcome, other: str) -> str:
    value, reference = apart(*outcome.values)
    return (
        f"{_subject(metric, outcome)} is {value}, against {reference} for {other} "
        f"(paired test, {p_value(outcome.pvalue)})"
    )


def _against_own(
    metric: Metric, outcome: Outcome, model: Parts, baseline: Parts, evidence: Evidence
) -> str:
    ranks = metric.statistic.response == "scores" and baseline[0].task == "binary"
    if ranks and evidence.departure(metric, baseline, baseline) == "reversed":
        facts = _facts(metric, outcome, "the baseline")
        return (
            f"The baseline ranks the rows backwards, so beating it shows nothing: {facts}. If its "
            "low scores mark the positive class, negate them or give evaluate_predictions "
            "positive_scores='low'."
        )
    if _is_made_by_folds(metric, outcome, model, baseline, evidence):
        facts = _facts(metric, outcome, "the baseline")
        return f"The model may be no better or worse than the baseline: {facts}. {_MADE_BY_FOLDS}"
    verdict = "may be no better than"
    if outcome.pvalue < evidence.level:
        verdict = "beats" if outcome.lead > 0 else "is worse than"
    return f"The model {verdict} the baseline: {_facts(metric, outcome, 'the baseline')}."


def _against_chance(
    metric: Metric, outcome: Outcome, model: Parts, chance: Parts, evidence: Evidence
) -> str:
    is_real, ranks = outcome.pvalue < evidence.level, metric.statistic.response == "scores"
    facts = _facts(metric, outcome, "a constant score" if ranks else "the best constant")
    if is_real and outcome.lead > 0:
        return f"The model beats chance: {facts}."
    departure = evidence.departure(metric, model, chance) if is_real or ranks else None
    if departure == "reversed" and not is_real:
        # A metric that stops at chance, as KS does, has no test to show for it.
        facts = f"{_subject(metric, outcome)} is {written(outcome.values[0])}"
    if departure == "reversed" and ranks and model[0].task == "binary":
        if model[0].positive_scores == "low":
            advice = "If high scores mark the positive class, leave positive_scores='low' out."
        else:
            advice = (
                "Check pos_label. If low scores mark the positive class, as a scorecard's points "
                "do, pass them to evaluate_predictions as y_score with positive_scores='low'."
            )
        return f"The model is worse than chance: it ranks the rows backwards, and {facts}. {advice}"
    if departure and is_real and not ranks:
        reason = {
            "reversed": "Its predictions run against the truth.",
            "biased": "Its predictions are too high or too low on average.",
            "related": "Its predictions do follow the truth, so a better scale or cut may mend it.",
        }[departure]
        return f"The model is worse than chance: {facts}. {reason}"
    if departure == "reversed":
        return f"The model is worse than chance: it ranks the rows backwards, and {facts}."
    verdict = f"The model may be no better than chance: {facts}."
    if is_real and not ranks:
        verdict += " The constant does better, as it does against any model that fits noise."
    elif is_real and evidence.is_mutual:
        verdict += (
            " Folds can turn a model of noise backwards like this. If it should have skill, check "
            "that its high scores mark the right class."
        )
    return verdict


def lead(
    plan: Plan,
    trials: Mapping[str, list[Trial]],
    assessments: Mapping[str, Assessment],
    evidence: Evidence,
) -> list[str]:
    """Say whether the best of several models really beats the next, in the first shared metric."""
    for name in plan.deciding:
        metric = plan.metrics[name]
        values = {
            m: one.columns["value"][name] for m, one in assessments.items() if one.decides(name)
        }
        parts = (
            {} if plan.task == "clustering" else _in_shared_folds({m: trials[m] for m in values})
        )
        if len(values) > 1 and all(parts.values()):
            values |= {model: evidence.value(metric, own) for model, own in parts.items()}
        models = [model for model in values if np.isfinite(values[model])]
        if len(models) > 1:
            break
    else:
        return []
    if plan.task == "clustering" and not plan.spaces[name] and not metric.is_foreign:
        spaces = {joblib.hash(one.pooled.points) for one in assessments.values() if one.pooled}
        if len(spaces) > 1:
            return [
                "The models cluster in different spaces, so their scores do not compare: "
                "pass space."
            ]
    first, second, *_ = sorted(models, key=lambda model: -metric.as_score(values[model]))
    outcome = None
    if parts.get(first):
        with suppress(TooLittleData):
            outcome = evidence.test(metric, parts[first], parts[second])
    stated = outcome or Outcome((values[first], values[second]), 0, np.nan, False)
    subject, (best, next_best) = _subject(metric, stated), apart(*stated.values)
    if np.isclose(*stated.values, rtol=1e-9, atol=1e-13):
        return [f"{first} and {second} tie in {subject}, at {best}."]
    facts = f"{first} leads {second} in {subject}, {best} to {next_best}."
    if outcome is None:
        return [facts]
    if _is_made_by_folds(metric, outcome, parts[first], parts[second], evidence):
        return [f"{facts} {_MADE_BY_FOLDS}"]
    verdict = "The lead is real" if outcome.pvalue < evidence.level else "The lead may be luck"
    return [f"{facts} {verdict}: the paired test gives {p_value(outcome.pvalue)}."]


def _in_shared_folds(trials: Mapping[str, list[Trial]]) -> dict[str, list[Predictions]]:
    """Return each model's predictions in the folds in which none failed."""
    folds = zip(*([trial.predictions for trial in own] for own in trials.values()), strict=True)
    shared = [fold for fold in folds if all(fold)]
    return {model: [fold[place] for fold in shared] for place, model in enumerate(trials)}
