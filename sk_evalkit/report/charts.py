"""Compose the displays that suit a task into one figure."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sk_evalkit._registry import lookup
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.sorting import even_cuts
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.decisions.curves import rank
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._legend import entry, place_legend
from sk_evalkit.displays._style import Axes, in_percent, reference
from sk_evalkit.displays._text import class_name, plain
from sk_evalkit.displays.confusion import ConfusionDisplay
from sk_evalkit.displays.gain import GainDisplay
from sk_evalkit.displays.ks import KSDisplay
from sk_evalkit.displays.lift import LiftDisplay
from sk_evalkit.displays.lorenz import LorenzDisplay
from sk_evalkit.displays.residual import ResidualDisplay
from sk_evalkit.displays.roc import RocDisplay
from sk_evalkit.displays.score import ScoreDisplay
from sk_evalkit.displays.silhouette import SilhouetteDisplay
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.findings import headline
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.fold import PROBABILITY_FIRST, Fold

Panel = tuple[str, Callable[[Axes], object]]
Model = tuple[str, Fold, Any]
"""A name, predictions and weights."""

_MAX_CURVES = 8


class NothingToDraw(ValueError):
    """No display suits the results."""


def compose(plan: Plan, assessments: dict[str, Assessment], caption: str, new_figure: Any) -> Any:
    """Draw the panels in a grid, on the figure that ``new_figure(**options)`` makes."""
    models = [(str(name), one.fold, one.weights) for name, one in assessments.items() if one.fold]
    choose = {"regression": _regression, "clustering": _clustering}.get(plan.task, _classification)
    panels = choose(plan, models) + _spread(plan, assessments)
    if not panels:
        raise NothingToDraw("There is nothing to draw: see the notes of the evaluation.")
    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
    n_rows = -(-len(panels) // n_columns)
    scale = 1.5 if len(plan.classes) > _MAX_CURVES else 1
    size = 5 * scale * n_columns, 4.2 * scale * n_rows + 0.3
    figure = new_figure(figsize=size, layout="constrained")
    figure.get_layout_engine().set(h_pad=0.12, w_pad=0.1)
    figure.suptitle(plain(caption, 110 * n_columns // 2), fontsize="large")
    axes = [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(len(panels))]
    for ax, (title, draw) in zip(axes, panels, strict=True):
        draw(ax)
        ax.set_title(plain(title, 44))
    return figure


def _overlaid(title: str, models: list[Model], draw: Callable[..., object]) -> Panel:
    def draw_all(ax: Axes) -> None:
        for name, fold, weights in models:
            draw(ax, name if len(models) > 1 else None, fold, weights)

    return title, draw_all


def _each(title: str, models: list[Model], draw: Callable[..., object]) -> list[Panel]:
    return [
        _overlaid(f"{title}: {model[0]}" if len(models) > 1 else title, [model], draw)
        for model in models
    ]


def _classification(plan: Plan, models: list[Model]) -> list[Panel]:
    def confusion(ax: Axes, _: None, fold: Fold, weights: Any) -> None:
        labels: Any = fold.truth, fold.predicted
        ConfusionDisplay.from_predictions(
            *labels, sample_weight=weights, pos_label=plan.positive, ax=ax
        )

    def curve(display: Any, ax: Axes, name: str | None, fold: Fold, weights: Any) -> None:
        scores, classes = fold.class_scores(PROBABILITY_FIRST, plan.positive)
        options = {"sample_weight": weights, "pos_label": plan.positive, "labels": classes}
        display.from_predictions(fold.truth, scores, name=name, ax=ax, **options)

    def having(*methods: str) -> list[Model]:
        return [
            (name, fold, weights)
            for name, fold, weights in models
            if fold.has(methods) and len(fold.truth.take(counted_rows(weights)).classes) > 1
        ]

    matrices, scored = _each("Confusion matrix", models, confusion), having(*PROBABILITY_FIRST)
    if plan.task == "multiclass":
        few = scored if len(plan.classes) <= _MAX_CURVES else []
        gains = (
            _each("Cumulative gain", few, partial(curve, GainDisplay)) if len(models) == 1 else []
        )
        return (
            matrices + _each("ROC, each against the rest", few, partial(curve, RocDisplay)) + gains
        )
    if not scored:
        return matrices
    panels = [_overlaid("ROC", scored, partial(curve, RocDisplay))]
    if plan.positive is not None:
        panels.append(_overlaid("Precision and recall", scored, partial(_precision_recall, plan)))
        panels.append(_overlaid("Cumulative gain", scored, partial(curve, GainDisplay)))
    if len(models) == 1:
        panels.append(_overlaid("Separation (KS)", scored, partial(curve, KSDisplay)))
    elif plan.positive is not None:
        panels.append(_overlaid("Lift", scored, partial(curve, LiftDisplay)))
    if calibrated := having("predict_proba"):
        panels.append(_overlaid("Calibration", calibrated, partial(_calibration, plan)))
    return panels + (matrices if len(models) == 1 else [])


def _ranking(plan: Plan, fold: Fold, weights: Any) -> Ranking:
    scores, _ = fold.class_scores(PROBABILITY_FIRST, plan.positive)
    return rank(fold.truth, scores, weights, plan.positive, directed=False)


def _precision_recall(plan: Plan, ax: Axes, name: str | None, fold: Fold, weights: Any) -> None:
    from sklearn.metrics import PrecisionRecallDisplay

    ranking = _ranking(plan, fold, weights)
    tp, fp = ranking.cuts.tp[1:], ranking.cuts.fp[1:]
    precision = tp / (tp + fp)
    curve = Curve(np.append(0, tp / tp[-1]), np.append(precision[0], precision)).thinned()
    value = f"AP {lookup('average_precision').value(ranking):.3f}"
    display = PrecisionRecallDisplay(curve.y[::-1], curve.x[::-1]).plot(ax)
    reference(ax, "chance", x=(0, 1), y=(precision[-1],) * 2, label="Random")
    display.line_.set_label(entry(f"{plain(name)} ({value})" if name else value))
    _finish(ax, f"Recall of {class_name(plan.positive)}", "Precision", "lower left")


def _calibration(plan: Plan, ax: Axes, name: str | None, fold: Fold, weights: Any) -> None:
    from sklearn.calibration import CalibrationDisplay

    # The bins are computed here because scikit-learn's take no weights.
    ranking = _ranking(plan, fold, weights)
    cuts = ranking.cuts
    rows = cuts.tp + cuts.fp
    ends = np.array([0, *even_cuts(rows, 10), len(rows) - 1])
    promised = np.add.reduceat(np.diff(rows) * cuts.thresholds[1:], ends[:-1])
    counts = np.diff(rows[ends])
    display = CalibrationDisplay(np.diff(cuts.tp[ends]) / counts, promised / counts, ranking.scores)
    is_first = not ax.lines
    display.plot(ax=ax, marker="o", markersize=4)
    display.line_.set_label(entry(plain(name) if name else "Tenths of the rows"))
    if is_first:
        ax.lines[0].set_color("gray")
    label = class_name(ranking.positive_class.label)
    _finish(ax, f"Predicted probability of {label}", "Observed share", "upper left")


def _finish(ax: Axes, x: str, y: str, legend: str) -> None:
    """Dress one of scikit-learn's displays like ours."""
    ax.set(xlabel=x, ylabel=y, aspect="auto")
    in_percent(ax.xaxis)
    in_percent(ax.yaxis)
    place_legend(ax, legend)


def _regression(plan: Plan, models: list[Model]) -> list[Panel]:
    def errors(output: int, kind: Any, ax: Axes, _: None, fold: Fold, weights: Any) -> None:
        true, predicted = (
            np.reshape(one, (len(fold.y), -1))[:, output]
            for one in (fold.y, fold.response("predict"))
        )
        ResidualDisplay.from_predictions(true, predicted, kind=kind, sample_weight=weights, ax=ax)

    def lorenz(ax: Axes, name: str | None, fold: Fold, weights: Any) -> None:
        LorenzDisplay.from_predictions(
            fold.y, fold.response("predict"), sample_weight=weights, name=name, ax=ax
        )

    if plan.truth.ndim == 2:
        outputs = range(min(plan.truth.shape[1], 6))
        draws = {f"Output {i}": partial(errors, i, "actual_vs_predicted") for i in outputs}
        return [panel for title, draw in draws.items() for panel in _each(title, models, draw)]
    panels = _each("Actual and predicted", models, partial(errors, 0, "actual_vs_predicted"))
    if len(models) == 1:
        panels += _each("Residuals", models, partial(errors, 0, "residual_vs_predicted"))
    if 0 <= plan.truth.min() < plan.truth.max():
        panels.append(_overlaid("Lorenz curve", models, lorenz))
    return panels


def _clustering(plan: Plan, models: list[Model]) -> list[Panel]:
    def silhouettes(ax: Axes, _: None, fold: Fold, weights: Any) -> None:
        X, labels = fold.clustering(sample_weight=weights)
        distance = fold.complete(lookup("silhouette")).options
        SilhouetteDisplay.from_predictions(X, labels, sample_weight=weights, ax=ax, **distance)

    def has_clusters(fold: Fold, weights: Any) -> bool:
        partition = fold.statistic(fold.complete(lookup("silhouette")), weights)
        return bool(1 < partition.n_clusters < partition.count)

    return _each(
        "Silhouettes", [model for model in models if has_clusters(*model[1:])], silhouettes
    )


def _spread(plan: Plan, assessments: dict[str, Assessment]) -> list[Panel]:
    """Set several cross-validated models side by side in their headline metric."""
    name = headline(plan, next(iter(assessments.values())))
    folds = {model: one.folds[name] for model, one in assessments.items() if name in one.folds}
    if name is None or len(folds) < 2 or not all(np.isfinite(one).any() for one in folds.values()):
        return []
    display = ScoreDisplay(
        scores=[values[np.isfinite(values)] for values in folds.values()],
        params=[{"": model} for model in folds],
        score_name=plan.metrics[name].label,
        greater_is_better=plan.metrics[name].sign > 0,
    )
    return [("Spread over folds", display.plot)]
