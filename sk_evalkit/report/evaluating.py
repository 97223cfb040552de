"""The two calls that answer "is my model reliable?"."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sk_evalkit._predictions import BY_CLASS
from sk_evalkit._typing import Estimator, Label, PositiveScores
from sk_evalkit._validation.keys import as_segments
from sk_evalkit._validation.labels import as_labels
from sk_evalkit._validation.options import POSITIVE_SCORES, choice
from sk_evalkit.inference.design import WeightKind, settle_weight_kind
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report import columns, limits
from sk_evalkit.report.assembly import assemble
from sk_evalkit.report.baseline import Baseline
from sk_evalkit.report.evaluation import Evaluation
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial, cross_validated, held_out, split
from sk_evalkit.scoring.adapter import count_rows
from sk_evalkit.scoring.estimators import final_estimator, task_of
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.scoring.segmented import column_of
from sk_evalkit.scoring.training import Loss, loss_of

_TASKS = (None, "classification", "binary", "multiclass", "multilabel", "regression")


def evaluate(
    estimator: Estimator | Mapping[str, Estimator],
    X: Any,
    y: ArrayLike | None = None,
    *,
    cv: Any = None,
    metrics: Any = None,
    threshold: float | None = None,
    baseline: Any = None,
    by: Any = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Any = 0,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Measure a model against a baseline, with uncertainty, findings and charts.

    Parameters
    ----------
    estimator : estimator or dict of estimators
        A classifier, regressor or clusterer, or several of one kind by name. Without `cv` it must
        be fitted, and on other rows than these unless it is a clusterer.
    X, y : array-like
        The rows and their true values. A clustering needs no `y`, and is compared with one.
    cv : int, splitter or iterable, default=None
        Fit a clone on each of these folds. A number of folds keeps `groups` whole.
    metrics : list or dict, default=None
        Names, our functions, or any scorers. The first one decides the verdict. By default, the
        task's ready set, less what the model cannot serve.
    threshold : float, default=None
        Label the rows by ``probability >= threshold``, or by the decision function of a model
        without probabilities. By default, the labels are the model's own.
    baseline : estimator or array-like, default=None
        What the model must beat: an estimator, which is treated like it, or one prediction per
        row. By default, each metric's best constant prediction.
    by : array-like, DataFrame or str, default=None
        Each row's segment, or the name of that column of X, for `Evaluation.segments`.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the metrics and, with `cv`, for fitting a model that takes them.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group are split, and resampled, together.
    n_jobs : int, default=None
        The number of joblib workers.
    weight_kind, confidence, n_resamples, random_state, progress
        As for `confidence_interval`, but seeded by default so that a report repeats.
    **options
        Options of the metrics, such as `beta`, `tp_value` or a clustering's `space`. One that
        holds an entry per row travels with its rows.

    Returns
    -------
    Evaluation
        With `table`, `findings`, `notes`, `per_class`, `segments`, `plot()` and `to_html()`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> ek.evaluate(LinearRegression(), X, y, cv=5, metrics=["r2", "mae"]).table.round(2)
            value   std  folds  pooled  baseline
    metric
    r2       0.48  0.05      5    0.50     -0.03
    mae     44.28  2.10      5   44.27     65.20
    """
    side_by_side = isinstance(estimator, Mapping)
    models = (
        dict(estimator) if side_by_side else {type(final_estimator(estimator)).__name__: estimator}
    )
    task, n_rows = _one_task(list(models.values())), count_rows(X)
    rival = baseline if hasattr(baseline, "fit") else None
    entrants = [*models.values(), *([] if rival is None else [rival])]
    if task == "clustering" and not (baseline is None and by is None):
        raise ValueError("baseline and by need a supervised model, but this is a clustering.")
    _one_task(entrants)
    for model in entrants if cv is None else ():
        check_is_fitted(model, msg="This %(name)s is not fitted: fit it, or pass cv=5.")
    seen = [Fold(model, X).model_classes for model in entrants if cv is None]
    known = columns.read_known(task, y, n_rows, seen, pos_label, sample_weight, groups)
    notes = []
    if y is not None and known.truth is None:  # only a clustering gets this far
        try:
            as_labels(y, "y")
        except ValueError as error:
            notes.append(f"The clusters are not compared with y. {error}")
    loss = _one_loss(models.values()) if task == "regression" and metrics is None else None
    plan = Plan.of(
        task if task == "clustering" else known.task,
        known,
        n_rows,
        metrics,
        options,
        threshold=threshold,
        loss=loss,
        in_folds=cv is not None,
        are_counts=weight_kind == "counts",
    )
    if threshold is not None:
        plan = plan.cutting({name: Fold(one, X).ranks_by() for name, one in models.items()})
    try:
        kind = settle_weight_kind(known.weights, weight_kind)
    except ValueError:
        if weight_kind is not None or (cv is None and task != "clustering"):
            raise
        # Folds keep a row together, so that it is one observation whatever its weight.
        kind = "sampling"
        if task != "clustering":
            notes.append(
                "Tests take each weighted row as one case. If the weights count cases, pass "
                "weight_kind='counts'."
            )
    plan = replace(plan, weight_kind=kind)
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress, kind)
    by = column_of(X, by) if isinstance(by, str) else by
    segments = None if by is None else as_segments(by, n_rows)
    splits = None if cv is None else split(plan, cv, X, y)
    reference = Baseline(plan, splits, None)
    # Scoring a constant finds a bad option or a missing pos_label before any fit.
    for name in plan.metrics if splits and task != "clustering" else ():
        reference.value(name, 0)
    if rival is None and baseline is not None:
        rows = columns.read_baseline(plan, columns.as_tested(baseline, splits, n_rows))
        parts = [rows.take(test) for _, test in splits] if splits else [rows]
        reference.given = [Trial.of(plan, part, is_baseline=True) for part in parts]
    if splits is None:
        trials = [
            [held_out(plan, model, X, is_baseline=place == len(models))]
            for place, model in enumerate(entrants)
        ]
    else:
        trials = cross_validated(plan, list(models.values()), rival, X, y, splits, resampling)
    if rival is not None:
        reference.given = trials.pop()
    return assemble(
        plan,
        dict(zip(models, trials, strict=True)),
        reference,
        resampling,
        side_by_side=side_by_side,
        segments=segments,
        splits=splits,
        notes_on={name: limits.of_estimator(plan, one) for name, one in models.items() if splits},
        notes=notes,
    )


def _one_task(models: list[Estimator]) -> str:
    if not models:
        raise ValueError("estimator is an empty dict.")
    if any(
        hasattr(model, "__len__") and not isinstance(model, str) and not hasattr(model, "fit")
        for model in models
    ) or any(one is None for one in models):
        raise ValueError(
            "evaluate takes an estimator. For scores or predictions that you already have, use "
            "evaluate_predictions(y_true, y_proba=..., y_score=... or y_pred=...)."
        )
    task, *others = {task_of(model) for model in models}
    if others:
        raise ValueError(f"The estimators mix {' and '.join(sorted([task, *others]))}.")
    return task


def _one_loss(models: Iterable[Estimator]) -> Loss | None:
    losses = {loss for model in models if (loss := loss_of(model))}
    if len(quantiles := sorted(alpha for kind, alpha in losses if kind == "quantile")) > 1:
        raise ValueError(
            f"The models aim at different quantiles, {quantiles}, so no default metric suits them "
            "all. Evaluate each apart, or pass metrics."
        )
    return losses.pop() if len(losses) == 1 else None


def evaluate_predictions(
    y_true: ArrayLike,
    *,
    y_proba: Any = None,
    y_score: Any = None,
    y_pred: Any = None,
    task: Literal["classification", "binary", "multiclass", "multilabel", "regression"]
    | None = None,
    threshold: Any = None,
    metrics: Any = None,
    baseline: ArrayLike | None = None,
    by: Any = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    positive_scores: PositiveScores = "high",
    sample_weight: ArrayLike | None = None,
    weight_kind: WeightKind = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Any = 0,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Make the report of `evaluate` from a scored table, with no estimator.

    Each of `y_proba`, `y_score` and `y_pred` is one model's column or columns, or a dict of models.
    The default metrics are those that they can serve.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The true labels or values.
    y_proba : array-like or dict, default=None
        The probability of the positive class, or one column per class.
    y_score : array-like or dict, default=None
        Scores on any scale, such as margins, points or ordered grades.
    y_pred : array-like or dict, default=None
        Predicted labels or values.
    task : {"classification", "binary", "multiclass", "multilabel", "regression"}, default=None
        Needed only where `y_pred` could be labels or amounts.
    threshold : float or grade, default=None
        Label the rows by ``probability >= threshold`` or, without `y_proba`, by the score. By
        default the labels are `y_pred`, or else the most probable class.
    labels : array-like, default=None
        The class of each column. By default, a frame's column names if they are the classes, and
        otherwise the sorted classes of `y_true`.
    positive_scores : {"high", "low"}, default="high"
        "low" if the positive class gets the low `y_score`, as with a scorecard's points. The
        threshold then reads ``score <= threshold``. It holds for a `baseline` of scores too.
    baseline : array-like, default=None
        Predictions to beat, such as last month's value. For a classification they are labels if
        they all are classes, probabilities if they lie in [0, 1], and otherwise scores or grades.
    metrics, by, pos_label, sample_weight, groups, n_jobs, **options
        As for `evaluate`.
    weight_kind, confidence, n_resamples, random_state, progress
        As for `evaluate`.

    Returns
    -------
    Evaluation
        With `table`, `findings`, `notes`, `per_class`, `segments`, `plot()` and `to_html()`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> bad, points = [1, 1, 0, 1, 0, 0] * 10, [500, 520, 540, 560, 580, 600] * 10
    >>> report = ek.evaluate_predictions(bad, y_score=points, positive_scores="low", threshold=520)
    >>> report.table.loc[["gini", "recall"], "value"].round(2).tolist()
    [0.78, 0.67]
    """
    choice(_TASKS, "").check("task", task)
    POSITIVE_SCORES.check("positive_scores", positive_scores)
    if positive_scores == "low" and y_score is None and baseline is None:
        raise ValueError("positive_scores='low' is about y_score or baseline: neither was given.")
    if hasattr(baseline, "fit"):
        raise ValueError("baseline must be predictions here. For an estimator, use evaluate.")
    models, side_by_side = columns.by_model(y_proba=y_proba, y_score=y_score, y_pred=y_pred)
    kind, n_rows = columns.task_of_columns(y_true, models, task), count_rows(y_true)
    known = columns.read_known(kind, y_true, n_rows, [], pos_label, sample_weight, groups)
    read = {
        name: columns.read_columns(known, own, labels, positive_scores)
        for name, own in models.items()
    }
    if known.task in ("binary", "multiclass"):
        known = replace(known, classes=sorted(set().union(*(one.classes for one in read.values()))))
    if task not in (None, kind, known.task):
        raise ValueError(f"task={task!r}, but these columns are of a {known.task} task.")
    plan = Plan.of(
        known.task,
        known,
        n_rows,
        metrics,
        options,
        threshold=threshold,
        are_counts=weight_kind == "counts",
    )
    plan = plan.cutting({name: rows.first_of(BY_CLASS) for name, rows in read.items()})
    plan = replace(plan, weight_kind=settle_weight_kind(known.weights, weight_kind))
    resampling = Resampling(
        confidence, n_resamples, random_state, n_jobs, progress, plan.weight_kind
    )
    trials = {}
    for name, rows in read.items():
        rows = replace(rows, pos_label=plan.known.pos_label)
        is_cut = plan.is_cut(rows.first_of(BY_CLASS))
        trials[name] = [Trial.of(plan, rows if is_cut else columns.with_likeliest(rows))]
    given = None
    if baseline is not None:
        rival = columns.read_baseline(plan, baseline, positive_scores)
        if positive_scores == "low" and y_score is None and "scores" not in rival.outputs:
            raise ValueError(
                "positive_scores='low' is about scores, but the baseline holds probabilities or "
                "labels, and y_score was not given."
            )
        given = [Trial.of(plan, rival, is_baseline=True)]
    return assemble(
        plan,
        trials,
        Baseline(plan, None, given),
        resampling,
        side_by_side=side_by_side,
        segments=None if by is None else as_segments(by, n_rows),
    )
