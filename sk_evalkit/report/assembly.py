"""From the trials of some models to a report on them."""

from collections.abc import Iterable, Mapping

import numpy as np

from sk_evalkit._validation.keys import Keys
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report import describing, findings, limits, structure, tables, verdicts
from sk_evalkit.report.assessment import Assessment, assess_folds, assess_held_out
from sk_evalkit.report.baseline import Baseline
from sk_evalkit.report.evaluation import Evaluation
from sk_evalkit.report.evidence import Evidence
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial
from sk_evalkit.selection.split import Split


def assemble(
    plan: Plan,
    trials: Mapping[str, list[Trial]],
    baseline: Baseline,
    resampling: Resampling,
    *,
    side_by_side: bool,
    segments: Keys | None,
    splits: list[Split] | None = None,
    notes_on: Mapping[str, Iterable[str]] | None = None,
    notes: Iterable[str] = (),
) -> Evaluation:
    """Assess and judge each model. `notes_on` holds what is known of each apart from its trials."""
    evidence = Evidence(resampling, splits)
    assessments = {
        name: assess_folds(plan, own, baseline)
        if splits
        else assess_held_out(plan, own[0], baseline, resampling)
        for name, own in trials.items()
    }
    pooled = {name: one.pooled for name, one in assessments.items() if one.pooled}
    deciding = next(
        (name for name in plan.deciding if any(one.decides(name) for one in assessments.values())),
        None,
    )
    said, by_segment = verdicts.lead(plan, trials, assessments, evidence), {}
    for name, one in assessments.items():
        own = _findings(plan, trials[name], one, baseline, evidence)
        if segments is not None and one.pooled and (names := list(filter(one.has, plan.metrics))):
            first = next(filter(one.decides, plan.deciding), names[0])
            keys = segments.take(one.pooled.rows)
            by_segment[name], gaps = tables.segments(
                plan, names, first, one.pooled, keys, resampling
            )
            own += findings.weak_segments(plan, one, keys, resampling)
            one.notes += gaps
        one.notes += [*(notes_on or {}).get(name, ()), *limits.of_search(trials[name])]
        said += [f"{name}: {finding}" if side_by_side else finding for finding in own]

    rows, facts, shared = next(iter(pooled.values()), None), {}, list(notes)
    if plan.task != "clustering":
        shared += limits.of_classes(rows) if rows else []
        shared += limits.of_folds(plan, splits) if splits else [limits.UNSEEN]
    if rows and plan.positive is not None:
        facts["Positives"] = f"{describing.positives(plan, rows)} of class {plan.positive!r}"
    if cut := describing.cut(plan, pooled, {name: own[0].own_cut for name, own in trials.items()}):
        facts["Cut"] = cut
    n_folds, n_tested = len(splits or ()), plan.n_rows
    if splits:
        tested = np.concatenate([test for _, test in splits])
        n_tested = int(np.count_nonzero(np.bincount(tested)))
    return Evaluation(
        task=plan.task,
        findings=said,
        notes=_merged(assessments, side_by_side) + shared,
        fit_time=sum(trial.fit_time for own in trials.values() for trial in own),
        _plan=plan,
        _assessments=assessments,
        _side_by_side=side_by_side,
        _deciding=deciding,
        _segments=by_segment,
        _caption=describing.caption(plan, list(trials), n_tested, n_folds),
        _facts=facts,
        _legend=describing.legend(
            plan, len(trials), n_folds, resampling.confidence, baseline.given is not None
        ),
    )


def _findings(
    plan: Plan, trials: list[Trial], assessment: Assessment, baseline: Baseline, evidence: Evidence
) -> list[str]:
    rows = assessment.pooled
    if rows is None:
        return []
    if plan.task == "clustering":
        are_counts = plan.weight_kind == "counts"
        return [*structure.sizes(rows, are_counts), *structure.structure(rows, are_counts)]
    return [
        *verdicts.skill(plan, trials, assessment, baseline, evidence),
        *(
            findings.against_constants(plan, assessment)
            if baseline.given is None and rows.truth_varies()
            else ()
        ),
        *findings.poor_recall(plan, rows),
        *findings.totals(plan, rows, evidence.resampling),
        *findings.outliers(plan, rows),
    ]


def _merged(assessments: Mapping[str, Assessment], side_by_side: bool) -> list[str]:
    """List each model's notes under its name, and once for all those that all share."""
    notes = [
        note
        if not side_by_side
        or (len(assessments) > 1 and all(note in other.notes for other in assessments.values()))
        else f"{name}: {note}"
        for name, one in assessments.items()
        for note in one.notes
    ]
    return list(dict.fromkeys(notes))
