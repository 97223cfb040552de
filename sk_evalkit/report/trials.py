"""Get the predictions of estimators, on held-out rows or fold by fold."""

import time
import warnings
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import indexable

from sk_evalkit._parallel import run_tasks
from sk_evalkit._predictions import BY_CLASS, Predictions, take_rows
from sk_evalkit._statistics.clusters.points import as_points
from sk_evalkit._typing import Estimator, Ints
from sk_evalkit._validation.options import is_number
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.measuring import Measured, measure
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.adapter import split_rows
from sk_evalkit.scoring.estimators import final_estimator
from sk_evalkit.scoring.fitting import fit_clone
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.scoring.training import grid_edges, own_cut
from sk_evalkit.selection.split import Split, as_rows


@dataclass
class Trial:
    """One model on one set of rows: numbers and predictions, but no estimator."""

    predictions: Predictions | None = None
    """None if the model failed, or if no row has any weight."""
    measured: Measured = field(default_factory=Measured)
    error: Exception | None = None
    fit_time: float = 0
    grid_edges: list[tuple[str, Any, str]] = field(default_factory=list)
    own_cut: float | None = None
    shuffled: dict[str, float] = field(default_factory=dict)
    """For a clustering, the metrics of clusters of the same sizes that are drawn at random."""

    @classmethod
    def of(cls, plan: Plan, predictions: Predictions, *, is_baseline: bool = False) -> Trial:
        """Measure supervised predictions, labelled at the plan's threshold if it has one."""
        if plan.is_cut(predictions.first_of(BY_CLASS)):
            predictions = predictions.cut(plan.threshold)
        return cls(predictions, measure(plan, predictions, is_baseline=is_baseline))


def held_out(plan: Plan, model: Estimator, X: Any, *, is_baseline: bool = False) -> Trial:
    """Try a fitted model on all rows."""
    if plan.task == "clustering":
        X = deepcopy(X)  # its chart is drawn later, when the user's X may have changed
    fold = Fold(model, X, plan.known.truth, plan.known.classes)
    predictions = _ask(plan, fold, None)
    if plan.task == "clustering":
        fold.warn_of_other_clusters(predictions)
    return _try(plan, fold, None, is_baseline, shuffle=True)


def _ask(plan: Plan, fold: Fold, rows: Ints | None) -> Predictions:
    """Get the outputs that the metrics and the charts read."""
    if plan.task == "clustering":
        weights = (
            plan.known.weights
            if rows is None
            else fold.remember("weights", lambda: plan.weights_of(rows))
        )
        space = next(iter(plan.spaces.values()))
        return fold.predictions("clusters", sample_weight=weights, space=space)
    if plan.task == "regression":
        counts = any("n_features" in metric.defaults for metric in plan.metrics.values())
        return fold.predictions("values", facts=counts)
    ranks = fold.ranks_by()
    wanted: list[Any] = [ranks] if ranks else []
    if not plan.is_cut(ranks):
        wanted.append("labels")
    for metric in plan.metrics.values():
        if metric.outputs[0] in BY_CLASS and any(map(fold.offers, metric.outputs)):
            wanted.append(metric.outputs)
    return fold.predictions(*wanted, pos_label=plan.known.pos_label)


def _try(plan: Plan, fold: Fold, rows: Ints | None, is_baseline: bool, shuffle: bool) -> Trial:
    predictions = _ask(plan, fold, rows)
    if plan.task == "clustering":
        trial = _try_clustering(plan, fold, predictions, shuffle)
    else:
        if plan.is_listed and not is_baseline:
            for metric in plan.metrics.values():  # names what the model lacks
                if "labels" not in metric.outputs:
                    fold.choose(fold.complete(metric).outputs)
        place = slice(None) if rows is None else rows
        predictions = replace(
            predictions,
            weights=take_rows(plan.known.weights, place),
            groups=take_rows(plan.known.groups, place),
            origin=None if rows is None else (rows, plan.n_rows),
        )
        trial = Trial.of(plan, predictions, is_baseline=is_baseline)
    trial.grid_edges, trial.own_cut = grid_edges(fold.estimator), own_cut(fold.estimator)
    return trial


def _try_clustering(plan: Plan, fold: Fold, predictions: Predictions, shuffle: bool) -> Trial:
    trial, chance = Trial(predictions), Measured()
    shuffled: dict[int, Predictions] = {}
    for name, metric in plan.metrics.items():
        try:
            metric = fold.complete(metric, plan.spaces[name])
        except ValueError:
            if plan.is_listed:
                raise
            continue
        own = fold.predictions(
            metric.outputs, sample_weight=predictions.weights, space=plan.spaces[name]
        )
        trial.measured.add(name, metric, own)
        if shuffle and "clusters" in own.outputs:
            if id(own) not in shuffled:
                shuffled[id(own)] = _shuffle_clusters(own)
            chance.add(name, metric, shuffled[id(own)])
    trial.shuffled = chance.values
    return trial


def _shuffle_clusters(predictions: Predictions) -> Predictions:
    """Deal the rows out at random to clusters of the same sizes. Rows with NaN stay noise."""
    labels, order = predictions.outputs["clusters"], np.arange(len(predictions))
    is_free = ~labels.noise.take(labels.codes)
    if not is_free.all():
        is_free |= np.isfinite(as_points(predictions.points).sum(axis=1))
    order[is_free] = np.random.default_rng(0).permutation(order[is_free])
    return replace(predictions, outputs={"clusters": labels.take(order)})


def split(plan: Plan, cv: Any, X: Any, y: Any) -> list[Split]:
    """List the folds that every model will get."""
    groups, is_stratified = plan.known.groups, plan.task in ("binary", "multiclass")
    if is_number(cv) and groups is not None:
        # scikit-learn would ignore the groups here, and let them leak across the folds.
        cv = (StratifiedGroupKFold if is_stratified else GroupKFold)(cv)
    elif isinstance(cv, Integral) and is_stratified:
        # Small codes give the same folds as the labels, which scikit-learn sorts several times.
        truth = plan.known.truth
        cv, y = StratifiedKFold(cv), truth.codes.astype(np.min_scalar_type(len(truth.classes)))
    splits = as_rows(check_cv(cv, y, classifier=is_stratified).split(X, y, groups))
    if not splits:
        raise ValueError("cv yields no folds.")

    def from_start(rows: Ints) -> Ints:
        return np.where(rows < 0, rows + plan.n_rows, rows) if rows.min(initial=0) < 0 else rows

    return [(from_start(train), from_start(test)) for train, test in splits]


def _fit_and_try(plan: Plan, X: Any, y: Any, task: tuple[Estimator, bool, int, Split]) -> Trial:
    estimator, is_baseline, number, (train, test) = task
    weights, start = plan.weights_of(test), time.perf_counter()
    if weights is not None and not weights.any():
        return Trial()
    # A clusterer that is refitted on the test rows needs their own precomputed distances.
    refits = plan.task == "clustering" and not hasattr(final_estimator(estimator), "predict")
    try:
        X_train, y_train = split_rows(estimator, X, y, train)
        groups = take_rows(plan.known.groups, train)
        model = fit_clone(estimator, X_train, y_train, plan.weights_of(train), groups)
        X_test = split_rows(model, X, None, test, test if refits else train)[0]
        fold, fit_time = (
            Fold(model, X_test, take_rows(plan.known.truth, test), plan.known.classes),
            time.perf_counter() - start,
        )
        _ask(plan, fold, test)
    except Exception as error:
        return Trial(error=error)
    trial = _try(plan, fold, test, is_baseline, shuffle=not number)
    trial.fit_time = fit_time
    if number and plan.task == "clustering":
        trial.predictions = None  # only the first fold is described
    return trial


def cross_validated(
    plan: Plan,
    models: list[Estimator],
    baseline: Estimator,
    X: Any,
    y: Any,
    splits: list[Split],
    resampling: Resampling,
) -> list[list[Trial]]:
    """Fit and try every model on every fold, and then the baseline if it is an estimator."""
    entrants = [(model, False) for model in models]
    if baseline is not None:
        entrants.append((baseline, True))
    trials = run_tasks(
        partial(_fit_and_try, plan, *indexable(X, y)),
        [(*entrant, *fold) for entrant in entrants for fold in enumerate(splits)],
        n_jobs=resampling.n_jobs,
        progress=resampling.progress,
        description="Fitting",
    )
    if errors := [trial.error for trial in trials if trial.error]:
        message = f"{len(errors)} of {len(trials)} fits failed. The first: {errors[0]!r}"
        if all(trial.error for trial in trials[: len(models) * len(splits)]):
            raise ValueError(message) from errors[0]
        warnings.warn(message, FitFailedWarning, stacklevel=3)
    return [trials[start : start + len(splits)] for start in range(0, len(trials), len(splits))]
