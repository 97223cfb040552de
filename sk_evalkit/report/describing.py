"""Say what was evaluated: the rows, the cut, and how to read the table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sk_evalkit._numbers import counted, percent
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._validation.options import is_number
from sk_evalkit.report.plan import Plan

_WORDS = {"probabilities": "probability", "scores": "score"}


def caption(plan: Plan, names: list[str], n_tested: int, n_folds: int) -> str:
    """Name the models, the task and the rows that were tested."""
    task = plan.task if plan.task in ("regression", "clustering") else f"{plan.task} classification"
    parts = [task, counted(n_tested, "row")]
    if n_tested < plan.n_rows:
        parts[-1] += " tested"
    elif plan.weight_kind == "counts" and plan.known.weights is not None:
        parts[-1] = f"{counted(plan.known.weights.sum(), 'case')} in {parts[-1]}"
    if n_folds:
        parts.append(counted(n_folds, "fold"))
    return f"{names[0] if len(names) == 1 else f'{len(names)} models'}: {', '.join(parts)}"


def positives(plan: Plan, rows: Predictions) -> str:
    """Count the positives, and give their rate."""
    is_positive = rows.truth.mask(plan.positive)
    rate = float(np.average(is_positive, weights=rows.weights))
    size = counted(np.count_nonzero(is_positive), "row")
    if rows.weights is not None:
        if plan.weight_kind != "counts":
            return f"{size} ({percent(rate)} of the weight)"
        size = counted(rows.weights.sum(where=is_positive), "case")
    return f"{size} ({rate:.1%})" if 0.1 <= rate <= 0.9 else f"{size} ({percent(rate)})"


def cut(
    plan: Plan, pooled: Mapping[str, Predictions], own: Mapping[str, float | None]
) -> str | None:
    """State the rule by which rows got their labels. `own` has the cuts that models declare."""
    if plan.task != "binary" and plan.threshold is None:
        return None
    rules = {
        name: _rule(plan, rows, own[name])
        for name, rows in pooled.items()
        if "labels" in rows.outputs
    }
    if len(set(rules.values())) == 1 and len(rules) == len(pooled):
        return next(iter(rules.values()))
    if not rules:
        return "none, so no label metrics: pass threshold" if pooled else None
    return "; ".join(f"{rule} for {name}" for name, rule in rules.items())


def _rule(plan: Plan, rows: Predictions, declared: float | None) -> str:
    output = rows.first_of(BY_CLASS)
    if output is None:
        return "the model's own labels"
    scale = rows.scale if output == "scores" else None
    word, at_least = _WORDS[output], "<=" if scale and scale.positive_scores == "low" else ">="
    if plan.positive is None and plan.task == "binary":
        word += f" of {rows.positive.label!r}"
    if plan.is_cut(output):
        return f"{word} {at_least} {_shown(plan.threshold, 15)}"
    scores, selected = rows.column(output), rows.outputs["labels"].mask(rows.positive.label)
    lowest = scores.compress(selected).min(initial=np.inf)
    highest = scores.compress(~selected).max(initial=-np.inf)
    if highest >= lowest:
        return f"the model's own labels, which follow no single {word}"
    # A declared cut may be on the other class's probability.
    known = [] if declared is None else [declared, 1 - declared, -declared]
    if not scale:
        known.append(0.5 if output == "probabilities" else 0.0)
    for one in known:
        if highest <= one <= lowest:
            return f"{word} {'>' if highest == one else '>='} {one:zg}, the model's own"
    if not selected.any() or selected.all():
        return "the model's own labels, which are the same for every row"
    ends = np.array([highest, lowest])
    first, second = (_shown(one, 6) for one in (scale.in_user_units(ends) if scale else ends))
    return f"the model's own, between {word} {first} and {second}"


def _shown(threshold: Any, digits: int) -> str:
    return f"{threshold:.{digits}g}" if is_number(threshold) else repr(threshold)


def legend(
    plan: Plan, n_models: int, n_folds: int, confidence: float, has_own_baseline: bool
) -> str:
    """Explain the table."""
    if plan.task == "clustering":
        said = ["The baseline is clusters of the same sizes, drawn at random."] * (n_models == 1)
        if n_folds:
            said.insert(0, "Values are mean ± sd over folds; all else describes the first fold.")
    else:
        said = [f"Brackets hold {100 * confidence:g}% intervals."]
        source = "on these rows"
        if n_folds:
            pooling = "per_class pools" if plan.task == "multilabel" else "charts pool"
            said = [f"Values are mean ± sd over folds; {pooling} the out-of-fold predictions."]
            source = "on each fold's training rows"
        said.append(
            "The baseline is the one that was given."
            if has_own_baseline
            else f"The baseline is each metric's best constant prediction {source}."
        )
    if plan.positive is not None:
        said.insert(0, f"The positive class is {plan.positive!r}.")
    if plan.known.weights is not None:
        said.append("Rows are weighted.")
    return " ".join(said)
