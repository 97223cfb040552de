"""One model's results, on held-out rows or across folds."""

from __future__ import annotations

import time
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import indexable

from sk_evalkit._parallel import run_tasks
from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.options import is_number
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.measuring import Measured, bound, measure, replay, shuffled_clusters
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.adapter import split_rows, take_rows
from sk_evalkit.scoring.estimators import final_estimator, takes_groups, weight_argument
from sk_evalkit.scoring.fold import PROBABILITY_FIRST, Fold, response_methods
from sk_evalkit.selection.split import Split, as_rows, mean_ratio


@dataclass
class Assessment:
    """The columns of one model's table, and the predictions behind them."""

    columns: dict[str, dict[str, float]]
    """Each column maps metric names to numbers."""
    notes: list[str]
    fold: Fold | None
    """The predictions to draw: held out, pooled over folds, or a clustering's first fold."""
    weights: Floats | None
    folds: dict[str, Floats] = field(default_factory=dict)
    """Each metric's value in each fold, with NaN where it has none."""
    fit_time: float = 0
    overlap: float = np.nan
    """Test rows per training row."""

    def row(self, name: str) -> dict[str, float]:
        """Return one metric's entry in each column."""
        return {key: column.get(name, np.nan) for key, column in self.columns.items()}


def held_out(
    plan: Plan,
    model: Estimator,
    X: Any,
    baseline: dict[str, float],
    groups: Any,
    resampling: Resampling,
) -> Assessment:
    """Assess a fitted model, with intervals where the task has them."""
    fold = Fold(model, X, plan.truth)
    measured = measure(plan, fold, plan.weights)
    columns, notes = {"value": measured.values}, _undefined_notes([measured], in_folds=False)
    if plan.task == "clustering":
        baseline = shuffled_clusters(plan, fold, plan.weights, measured.metrics)
    else:
        found, reasons = bound(plan, fold, measured, groups, resampling)
        columns |= {
            end: {name: getattr(one, end) for name, one in found.items()} for end in ("low", "high")
        }
        notes += reasons
    return Assessment(columns | {"baseline": baseline}, notes, fold, plan.weights)


def split(plan: Plan, cv: Any, X: Any, y: Any, groups: Any) -> list[Split]:
    """List the folds that every model will get."""
    if is_number(cv) and groups is not None:
        # scikit-learn would ignore the groups here, and let them leak across the folds.
        cv = (StratifiedGroupKFold if plan.classes else GroupKFold)(cv)
    splits = as_rows(check_cv(cv, y, classifier=bool(plan.classes)).split(X, y, groups))
    if not splits:
        raise ValueError("cv yields no folds.")
    return splits


@dataclass
class _Run:
    """What one fold sends back: numbers and predictions, but no supervised model."""

    fit_time: float = 0
    error: Exception | None = None
    measured: Measured = field(default_factory=Measured)
    responses: dict[str, Any] = field(default_factory=dict)
    clustering: Fold | None = None


def _run_fold(plan: Plan, X: Any, y: Any, groups: Any, task: tuple[Estimator, Split]) -> _Run:
    model, (train, test) = task
    model, start = clone(model), time.perf_counter()
    metadata = {}
    if plan.weights is not None and (argument := weight_argument(model)):
        metadata[argument] = plan.weights[train]
    if groups is not None and takes_groups(model):
        metadata["groups"] = take_rows(groups, train)
    truth, weights = plan.take(test)
    # A clusterer that is refitted on the test rows needs their own precomputed distances.
    seen = train if plan.truth is not None or hasattr(final_estimator(model), "predict") else test
    try:
        model.fit(*split_rows(model, X, y, train), **metadata)
        fold = Fold(model, split_rows(model, X, None, test, seen)[0], truth)
        run = _Run(time.perf_counter() - start)
        run.responses = _responses(plan, fold, weights)
    except Exception as error:
        return _Run(error=error)

    if weights is None or weights.any():
        run.measured = measure(plan, fold, weights)
        if plan.classes and len(truth.take(counted_rows(weights)).classes) == 1:
            run.measured.void_contrasts()
    if plan.task == "clustering":
        run.clustering = Fold(model, fold.X)
    return run


def _responses(plan: Plan, fold: Fold, weights: Floats | None) -> dict[str, Any]:
    """Make the predictions, coded by the classes of all folds so that they can be pooled."""
    if plan.task == "clustering":
        return {"predict": fold.clustering(None, weights)[1]}
    if plan.task == "regression":
        return {"predict": fold.response("predict")}
    predicted = fold.predicted
    responses = {"predict": predicted.positions_in(plan.classes).take(predicted.codes)}
    wanted = {PROBABILITY_FIRST, *map(response_methods, plan.metrics.values())}
    for method in {fold.method_among(one) for one in wanted if fold.has(one)} - {"predict"}:
        scores, classes = fold.class_columns((method,))
        if classes != plan.classes:
            scores, own = np.zeros((len(scores), len(plan.classes))), scores
            scores[:, [plan.classes.index(label) for label in classes]] = own
        responses[method] = scores
    return responses


def cross_validated(
    plan: Plan,
    models: list[Estimator],
    X: Any,
    y: Any,
    groups: Any,
    splits: list[Split],
    baseline: dict[str, float],
    resampling: Resampling,
) -> list[Assessment]:
    """Fit and assess every model on every fold."""
    tasks = [(model, one) for model in models for one in splits]
    runs = list(
        run_tasks(
            partial(_run_fold, plan, *indexable(X, y, groups)),
            tasks,
            n_jobs=resampling.n_jobs,
            progress=resampling.progress,
            description="Fitting",
        )
    )
    if errors := [run.error for run in runs if run.error]:
        message = f"{len(errors)} of {len(runs)} fits failed. The first: {errors[0]!r}"
        if len(errors) == len(runs):
            raise ValueError(message) from errors[0]
        warnings.warn(message, FitFailedWarning, stacklevel=3)
    assessments = []
    for place, model in enumerate(models):
        own = runs[place * len(splits) : (place + 1) * len(splits)]
        assessments.append(_gather(plan, own, splits, baseline))
        if plan.weights is not None and weight_argument(model) is None:
            assessments[-1].notes.append(
                "The model takes no weights or does not ask for them: only its scores are weighted."
            )
    return assessments


def _gather(
    plan: Plan, runs: list[_Run], splits: list[Split], baseline: dict[str, float]
) -> Assessment:
    fitted = [(run, test) for run, (_, test) in zip(runs, splits, strict=True) if not run.error]
    metrics = {name: metric for run in runs for name, metric in run.measured.metrics.items()}
    table = np.array([[run.measured.values.get(name, np.nan) for run in runs] for name in metrics])
    folds = dict(zip(metrics, table, strict=True))
    notes = [
        f"The model failed in fold {place + 1} of {len(runs)}, which is left out: {run.error!r}"
        for place, run in enumerate(runs)
        if run.error
    ]
    columns = _fold_columns(list(metrics), table.reshape(len(metrics), len(runs)))
    fold, weights, fit_time = None, None, sum(run.fit_time for run in runs)
    if plan.task == "clustering" and fitted:
        fold, weights = fitted[0][0].clustering, plan.take(fitted[0][1])[1]
        assert fold is not None
        baseline = shuffled_clusters(plan, fold, weights, metrics)
    elif fitted:
        truth, weights = plan.take(np.concatenate([test for _, test in fitted]))
        fold = _pool(plan, [run.responses for run, _ in fitted], truth)
        columns["pooled"] = pooled = measure(plan, fold, weights, metrics).values
        if max(len(test) for _, test in splits) == 1:
            notes.append(
                "Each fold has one row, so the values are those of the pooled predictions."
            )
            columns |= {"value": pooled, "std": {}}
            return Assessment(columns | {"baseline": baseline}, notes, fold, weights, {}, fit_time)
        if absent := [name for name in metrics if not columns["folds"][name]]:
            notes.append(f"No fold defines {', '.join(absent)}: the value is the pooled one.")
            columns["value"] |= {name: pooled[name] for name in absent}
    notes += _undefined_notes([run.measured for run in runs], in_folds=True)
    columns["baseline"] = baseline
    return Assessment(columns, notes, fold, weights, folds, fit_time, mean_ratio(splits))


def _fold_columns(names: list[str], table: Floats) -> dict[str, dict[str, float]]:
    """Summarise the folds that have a value."""
    defined = ~np.isnan(table)
    count = defined.sum(axis=1)
    with np.errstate(invalid="ignore"):
        mean = table.sum(axis=1, where=defined) / count
        spread = np.sqrt(((table - mean[:, None]) ** 2).sum(axis=1, where=defined) / count)
    columns = {"value": mean, "std": spread, "folds": count}
    return {key: dict(zip(names, column.tolist(), strict=True)) for key, column in columns.items()}


def _pool(plan: Plan, parts: list[dict[str, Any]], truth: Any) -> Fold:
    methods = set.intersection(*map(set, parts))
    responses: dict[str, Any] = {m: np.concatenate([part[m] for part in parts]) for m in methods}
    if plan.classes:
        responses["predict"] = Labels(plan.classes, responses["predict"])
    return replay(responses, plan.classes, truth)


def _undefined_notes(folds: list[Measured], *, in_folds: bool) -> list[str]:
    """Say once for each cause which metrics it affected, and what became of them."""
    places = defaultdict(list)
    for place, measured in enumerate(folds, 1):
        for name, cause in measured.undefined.items():
            places[name, cause, bool(np.isnan(measured.values[name]))].append(place)
    names = defaultdict(list)
    for (name, cause, is_void), where in places.items():
        names[cause, is_void, tuple(where)].append(name)
    notes = []
    for (cause, is_void, numbers), affected in names.items():
        shown = f" in {len(numbers)} of {len(folds)} folds" * in_folds
        outcome = (
            "Left out of the mean." * in_folds if is_void else "The conventional value is used."
        )
        notes.append(f"{', '.join(affected)}: undefined{shown} because {cause}. {outcome}".strip())
    return notes
