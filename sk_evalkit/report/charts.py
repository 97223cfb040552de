"""Choose the displays that suit a report's task and metrics."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.payoffs import PRICES
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.displays._style import Axes
from sk_evalkit.displays._text import plain
from sk_evalkit.displays.calibration import CalibrationDisplay
from sk_evalkit.displays.confusion import ConfusionDisplay
from sk_evalkit.displays.gain import GainDisplay
from sk_evalkit.displays.ks import KSDisplay
from sk_evalkit.displays.lift import LiftDisplay
from sk_evalkit.displays.lorenz import LorenzDisplay
from sk_evalkit.displays.precision_recall import PrecisionRecallDisplay
from sk_evalkit.displays.profit import ProfitDisplay
from sk_evalkit.displays.residual import ResidualDisplay
from sk_evalkit.displays.roc import RocDisplay
from sk_evalkit.displays.score import ScoreDisplay
from sk_evalkit.displays.segment import SegmentDisplay
from sk_evalkit.displays.silhouette import SilhouetteDisplay
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.baseline import value_of
from sk_evalkit.report.plan import Plan

type Models = Mapping[str, Predictions]
type Draw = Callable[[Axes, str | None, Predictions], object]

# The most classes that get a curve each, and a cell each.
MOST_CURVES, MOST_CELLS = 8, 200


class Panel(NamedTuple):
    """One chart of a report."""

    title: str
    description: str
    """What the chart shows, for a reader who cannot see it."""
    draw: Callable[[Axes], object]

    def draw_on(self, ax: Axes) -> None:
        """Draw the chart under its title."""
        self.draw(ax)
        ax.set_title(plain(self.title, 44))


def panels(
    plan: Plan,
    assessments: Mapping[str, Assessment],
    segments: Mapping[str, Any],
    deciding: str | None,
) -> list[Panel]:
    """List the charts that have something to show."""
    models = {str(name): one.pooled for name, one in assessments.items() if one.pooled}
    choose = {
        "binary": _binary,
        "multiclass": _multiclass,
        "regression": _regression,
        "clustering": _clustering,
    }
    found = list(choose[plan.task](plan, models)) if models and plan.task in choose else []
    if deciding:
        found += _by_segment(plan, deciding, models, segments)
        found += _spread(plan.metrics[deciding], deciding, assessments)
    return found


def _overlaid(
    title: str, shows: str, models: Models, draw: Draw, *, named: bool
) -> Iterator[Panel]:
    def draw_all(ax: Axes) -> None:
        for name, rows in models.items():
            draw(ax, name if named else None, rows)

    if models:
        yield Panel(title, f"{title}: {shows}, for {', '.join(models)}.", draw_all)


def _each(title: str, shows: str, models: Models, draw: Draw, *, named: bool) -> Iterator[Panel]:
    for name, rows in models.items():
        own = f"{title}: {name}" if named else title
        yield Panel(own, f"{title}: {shows}, for {name}.", partial(draw, name=None, rows=rows))  # type: ignore[call-arg]


def _having(models: Models, *outputs: Any) -> Models:
    return {
        name: rows
        for name, rows in models.items()
        if rows.first_of(outputs) and rows.truth_varies()
    }


def _curve(display: Any, ax: Axes, name: str | None, rows: Predictions, **options: Any) -> None:
    output = rows.first_of(BY_CLASS)
    assert output is not None
    truth, scores, known = rows.arguments(output, None)
    display.from_predictions(
        truth,
        scores,
        sample_weight=rows.weights,
        pos_label=rows.pos_label,
        name=name,
        ax=ax,
        **known,
        **options,
    )


def _matrices(plan: Plan, models: Models) -> Iterator[Panel]:
    def draw(ax: Axes, name: str | None, rows: Predictions) -> None:
        ConfusionDisplay.from_predictions(
            rows.truth,
            rows.outputs["labels"],
            sample_weight=rows.weights,
            pos_label=plan.positive,
            ax=ax,
        )

    labelled = {name: rows for name, rows in models.items() if "labels" in rows.outputs}
    if len(plan.known.classes) <= MOST_CELLS:
        yield from _each(
            "Confusion matrix",
            "true against predicted classes",
            labelled,
            draw,
            named=len(models) > 1,
        )


def _calibration(plan: Plan, models: Models, named: bool) -> Iterator[Panel]:
    draw = partial(_curve, CalibrationDisplay, weight_kind=plan.weight_kind)
    shows = "the observed rate against the predicted probability"
    yield from _overlaid("Calibration", shows, _having(models, "probabilities"), draw, named=named)


def _binary(plan: Plan, models: Models) -> Iterator[Panel]:
    scored, named = _having(models, *BY_CLASS), len(models) > 1

    def chart(title: str, shows: str, display: Any, **options: Any) -> Iterator[Panel]:
        return _overlaid(title, shows, scored, partial(_curve, display, **options), named=named)

    marked = {"threshold": plan.threshold}
    yield from chart("ROC", "the true against the false positive rate", RocDisplay, **marked)
    if plan.positive is not None:
        yield from chart(
            "Precision and recall", "precision against recall", PrecisionRecallDisplay, **marked
        )
        yield from chart(
            "Cumulative gain", "the positives found against the rows taken", GainDisplay
        )
        if named or any(
            metric.option("fraction") for metric in plan.metrics.values() if plan.is_listed
        ):
            yield from chart("Lift", "the lift against the rows taken", LiftDisplay)
    # Only shares of the rows put models of different scales on one axis.
    x_axis = "score" if len(scored) == 1 else "fraction"
    gap = next(
        (m.option("alternative") for m in plan.metrics.values() if "alternative" in m.judging),
        "greater",
    )
    yield from chart(
        "Separation (KS)",
        "the cumulative share of each class",
        KSDisplay,
        x_axis=x_axis,
        alternative=gap,
    )
    priced = [
        metric
        for metric in plan.metrics.values()
        if not metric.is_foreign and PRICES[0] in metric.defaults
    ]
    if priced:
        yield from _overlaid(
            "Profit",
            "the profit against the rows taken",
            scored,
            partial(_profit, priced[0]),
            named=named,
        )
    if plan.positive is not None:
        yield from _calibration(plan, models, named)
    yield from _matrices(plan, models)


def _profit(metric: Metric, ax: Axes, name: str | None, rows: Predictions) -> None:
    prices = {price: metric.option(price) for price in PRICES} | metric.per_row_options(rows)
    _curve(ProfitDisplay, ax, name, rows, **prices)


def _multiclass(plan: Plan, models: Models) -> Iterator[Panel]:
    yield from _matrices(plan, models)
    if len(plan.known.classes) > MOST_CURVES:
        return
    # A class without rows has no curve.
    scored = {
        n: rows
        for n, rows in _having(models, *BY_CLASS).items()
        if len(rows.truth.classes) == len(rows.classes)
    }
    shows = "the true against the false positive rate of each class"
    yield from _each(
        "ROC, each against the rest",
        shows,
        scored,
        partial(_curve, RocDisplay),
        named=len(models) > 1,
    )
    if len(models) == 1:
        shows = "the share of each class found against the rows taken"
        yield from _each(
            "Cumulative gain", shows, scored, partial(_curve, GainDisplay), named=False
        )
        yield from _calibration(plan, scored, False)


def _regression(plan: Plan, models: Models) -> Iterator[Panel]:
    truth, named = plan.known.truth, len(models) > 1
    own = [m for m in plan.metrics.values() if not m.is_foreign and "n_features" not in m.defaults]
    is_log = any(metric.unit == "log" for metric in own) and truth.min() >= 0

    def errors(output: int, kind: Any, ax: Axes, name: str | None, rows: Predictions) -> None:
        true, predicted = (
            one.reshape(len(rows), -1)[:, output] for one in (rows.truth, rows.outputs["values"])
        )
        stated: list[Any] = [m for m in own if truth.ndim == 1 and np.isfinite(_or_nan(m, rows))][
            :3
        ]
        ResidualDisplay.from_predictions(
            true,
            predicted,
            metrics=stated,
            kind=kind,
            scale="log" if is_log else "linear",
            sample_weight=rows.weights,
            ax=ax,
        )

    shows = "the actual against the predicted values"
    for output in range(min(truth[0].size, 6)):
        title = "Actual and predicted" if truth.ndim == 1 else f"Output {output}"
        yield from _each(
            title, shows, models, partial(errors, output, "actual_vs_predicted"), named=named
        )
    if truth.ndim > 1:
        return
    if not named:
        draw = partial(errors, 0, "residual_vs_predicted")
        yield from _each(
            "Residuals", "the errors against the predicted values", models, draw, named=False
        )

    def amounts(
        display: Any, ax: Axes, name: str | None, rows: Predictions, **options: Any
    ) -> None:
        display.from_predictions(
            rows.truth,
            rows.outputs["values"],
            sample_weight=rows.weights,
            name=name,
            ax=ax,
            **options,
        )

    varied = _having(models, "values")
    adding_up = {
        name: rows
        for name, rows in varied.items()
        if np.average(rows.truth, weights=rows.weights) > 0
    }
    if truth.min() >= 0 or any(metric.statistic is Lorenz for metric in own):
        shows = "the share of the amount against the share of the rows"
        yield from _overlaid(
            "Lorenz curve", shows, adding_up, partial(amounts, LorenzDisplay), named=named
        )
    if not plan.aims_at_a_quantile:
        draw = partial(amounts, CalibrationDisplay, task="regression", weight_kind=plan.weight_kind)
        yield from _overlaid(
            "Calibration", "the observed against the predicted mean", varied, draw, named=named
        )


def _or_nan(metric: Metric, rows: Predictions) -> float:
    try:
        return value_of(metric, rows)
    except ValueError:  # the notes say why
        return np.nan


def _clustering(plan: Plan, models: Models) -> Iterator[Panel]:
    silhouette = lookup("silhouette")
    asked = next((m for m in plan.metrics.values() if m.formula is silhouette.formula), silhouette)

    def distance(rows: Predictions) -> dict[str, Any]:
        chosen = {
            key: asked.options[key] for key in ("metric", "metric_params") if key in asked.options
        }
        if chosen == {"metric": "path"} and rows.facts:
            chosen["metric_params"] = {
                "metric": rows.facts["metric"],
                **(rows.facts["metric_params"] or {}),
            }
        return chosen if "metric" in chosen else {**rows.facts, **chosen}

    def draw(ax: Axes, name: str | None, rows: Predictions) -> None:
        SilhouetteDisplay.from_predictions(
            rows.points,
            rows.outputs["clusters"],
            sample_weight=rows.weights,
            ax=ax,
            **distance(rows),
        )

    def has_clusters(rows: Predictions) -> bool:
        labels = rows.outputs["clusters"].take(counted_rows(rows.weights))
        n_clusters = int(np.count_nonzero(~labels.noise))
        return 1 < n_clusters < len(labels) and rows.facts.get("metric") != "affinity"

    drawn = {name: rows for name, rows in models.items() if has_clusters(rows)}
    yield from _each(
        "Silhouettes", "each row's silhouette, by cluster", drawn, draw, named=len(models) > 1
    )


def _by_segment(
    plan: Plan, name: str, models: Models, tables: Mapping[str, Any]
) -> Iterator[Panel]:
    metric = plan.metrics[name]
    tables = {
        str(model): table
        for model, table in tables.items()
        if name in table and table[name].notna().any()
    }

    def draw(ax: Axes, model: str | None, rows: Predictions) -> None:
        table = tables[model or next(iter(tables))]
        own, overall = metric.complete(rows).with_unit(rows), value_of(metric, rows)
        SegmentDisplay(table=table, column=name, metric=own, overall=overall, name=model).plot(ax)

    drawn = {model: models[model] for model in tables}
    yield from _overlaid(
        "Segments", f"{metric.label} in each segment", drawn, draw, named=len(models) > 1
    )


def _spread(metric: Metric, name: str, assessments: Mapping[str, Assessment]) -> Iterator[Panel]:
    """Set several cross-validated models side by side in the deciding metric."""
    folds = {model: one.folds[name] for model, one in assessments.items() if name in one.folds}
    folds = {model: values[np.isfinite(values)] for model, values in folds.items()}
    folds = {model: values for model, values in folds.items() if len(values)}
    if len(folds) > 1 and metric.best != "zero":
        display = ScoreDisplay(
            scores=list(folds.values()),
            params=[{"": model} for model in folds],
            score_name=metric.label,
            greater_is_better=metric.sign > 0,
        )
        yield Panel("Spread over folds", f"Each model's {metric.label} in each fold.", display.plot)
