"""A metric by segment, or over time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Predictions, as_groups
from sk_evalkit._typing import Estimator, Floats, Label, PositiveScores
from sk_evalkit._validation.keys import as_segments
from sk_evalkit._validation.options import POS_LABEL, Parameter, choice, share
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._segment_axis import Kind, SegmentAxis, Series, kind_for
from sk_evalkit.displays._sources import CVResults, Source
from sk_evalkit.displays._style import (
    Axes,
    Line2D,
    Style,
    dot,
    in_amounts,
    in_percent,
    key,
    merged,
    paper,
)
from sk_evalkit.displays._text import decimal, given_percent, number, percent, plain
from sk_evalkit.displays.base import Display
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.resolve import find_any, named_metrics
from sk_evalkit.scoring.segmented import column_of
from sk_evalkit.segments.reading import at_threshold, check_supervised, read_for
from sk_evalkit.segments.table import segment_table

if TYPE_CHECKING:
    import pandas as pd

# Up to this many segments, each gets a full-size marker.
FEW = 40


@dataclass(kw_only=True, eq=False, repr=False)
class SegmentDisplay(
    Display,
    by=Parameter(
        "array-like of shape (n_samples,), or a frame of such columns",
        "Each row's segment, as in `metric_table`. Where there is an `X`, the name of one of its "
        "columns will do.",
    ),
    metric=Parameter("str or callable", "A supervised metric or scorer, as in `metric_table`."),
    y_pred=Parameter("array-like", "Labels, scores, probabilities or values, as the metric needs."),
    threshold=Parameter("float", "A label metric judges the rule ``score >= threshold``."),
    confidence=Parameter(
        "float in (0, 1) or None",
        "The level of the intervals. None draws none.",
        lambda value: value is None or share("", one=False).accepts(value),
    ),
    groups=Parameter("array-like of shape (n_samples,)", "Rows that are not independent."),
    pos_label=replace(POS_LABEL, text="The positive class, or one of many against the rest."),
    kind=choice(
        ("auto", "line", "dots", "funnel"),
        "A line along the keys, a list of segments, or values against sizes, or against ranks if "
        "the sizes are alike. 'auto' takes a line for times, intervals, ordered categories and a "
        "few numbers, and lists up to 40 others.",
    ),
    curve_kwargs=Parameter("dict", "Passed to matplotlib's `plot`.", lambda x: hasattr(x, "keys")),
):
    """A metric in each segment, with intervals and sizes, against its value on all rows.

    Parameters
    ----------
    table : DataFrame
        The result of `metric_table`.
    column : str
        The metric's column in the table. Its intervals are drawn if the table has them.
    metric : str or callable, default=None
        The metric, if `column` is not its name.
    overall : float, default=None
        The value on all rows. It is not drawn for a total, such as profit.
    confidence : float, default=None
        The level of the intervals, for the legend.
    name : str, default=None
        The model's name.

    Attributes
    ----------
    ax_, figure_, line_, intervals_, overall_line_
        The matplotlib objects.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_pred, shop = [1, 1] * 20, [1, 1, 1, 0] * 10, ["east", "west"] * 20
    >>> display = ek.SegmentDisplay.from_predictions(y_true, y_pred, by=shop, metric="accuracy")
    >>> display.overall, display.table["accuracy_low"].round(2).to_dict()
    (0.75, {'east': 0.84, 'west': 0.3})
    """

    table: pd.DataFrame
    column: str
    metric: Any = None
    overall: float | None = None
    confidence: float | None = None
    name: str | None = None

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        by: Any,
        metric: Any = "roc_auc",
        threshold: Any = None,
        confidence: float | None = 0.95,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        positive_scores: PositiveScores = "high",
        random_state: Any = None,
        kind: Literal["auto"] | Kind = "auto",
        name: str | None = None,
        ax: Axes | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw a metric of some predictions by segment."""
        column, found = _supervised(metric, options)
        rows = read_for(
            [found],
            y_true,
            y_pred,
            threshold=threshold,
            pos_label=pos_label,
            labels=labels,
            positive_scores=positive_scores,
            sample_weight=sample_weight,
        )
        if set(rows.outputs) == {"labels"}:
            found = found.given(labels=labels)
        display = cls._measure(
            column, found, rows, by, groups, confidence, weight_kind, random_state, name
        )
        return display.plot(ax, kind=kind, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        by: Any,
        metric: Any = "roc_auc",
        threshold: float | None = None,
        confidence: float | None = 0.95,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: ArrayLike | None = None,
        pos_label: Label | None = None,
        random_state: Any = None,
        kind: Literal["auto"] | Kind = "auto",
        name: str | None = None,
        ax: Axes | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw a metric of a fitted estimator by segment."""
        (column, found), by = _supervised(metric, options), _column(X, by)
        outputs = found.outputs if threshold is None else BY_CLASS
        source = Source.of_estimator(
            estimator, X, y, outputs, pos_label=pos_label, sample_weight=sample_weight
        )
        rows, name = at_threshold(source.pooled(), threshold, [found]), source.named(name)
        display = cls._measure(
            column, found, rows, by, groups, confidence, weight_kind, random_state, name
        )
        return display.plot(ax, kind=kind, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        by: Any,
        metric: Any = "roc_auc",
        threshold: float | None = None,
        confidence: float | None = 0.95,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: ArrayLike | None = None,
        pos_label: Label | None = None,
        random_state: Any = None,
        kind: Literal["auto"] | Kind = "auto",
        name: str | None = None,
        ax: Axes | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw a metric of the pooled test folds. A row tested again counts only the first time."""
        (column, found), by = _supervised(metric, options), _column(X, by)
        outputs = found.outputs if threshold is None else BY_CLASS
        source = Source.of_folds(
            cv_results, X, y, outputs, pos_label=pos_label, sample_weight=sample_weight
        )
        rows = Predictions.concat(source.parts)
        rows = at_threshold(
            rows.take(np.unique(rows.rows, return_index=True)[1]), threshold, [found]
        )
        name = source.named(name)
        display = cls._measure(
            column, found, rows, by, groups, confidence, weight_kind, random_state, name
        )
        return display.plot(ax, kind=kind, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def _measure(
        cls,
        column: str,
        metric: Metric,
        rows: Predictions,
        by: Any,
        groups: Any,
        confidence: float | None,
        weight_kind: WeightKind,
        random_state: Any,
        name: str | None,
    ) -> Self:
        """Tabulate some rows of the table that `by` and `groups` describe."""
        keys = as_segments(by, rows.n_source_rows).take(rows.rows)
        if (codes := as_groups(groups, rows.n_source_rows)) is not None:
            rows = replace(rows, groups=codes[rows.rows])
        resampling = None
        if confidence is not None:
            resampling = Resampling(confidence, random_state=random_state, weight_kind=weight_kind)
        table = segment_table({column: metric}, rows, keys, resampling, stacklevel=5)
        metric = metric.complete(rows).with_unit(rows)
        overall = float(metric.quietly(metric.statistic_of(rows)))
        return cls(
            table=table,
            column=column,
            metric=metric,
            overall=overall,
            confidence=confidence,
            name=name,
        )

    def plot(
        self,
        ax: Axes | None = None,
        *,
        kind: Literal["auto"] | Kind = "auto",
        name: str | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the stored values. Models on one axes share the layout of the first."""
        from matplotlib import rcParams

        metric, table = find_any(self.column if self.metric is None else self.metric), self.table
        unit = None if metric is None else metric.unit
        title = plain(self.column if metric is None else metric.label)
        values = table[self.column].to_numpy(np.float64)
        if np.isnan(values).all():
            raise ValueError(f"There is nothing to draw: no segment has a value for {self.column}.")
        bounds = table.reindex(columns=[f"{self.column}_low", f"{self.column}_high"]).to_numpy().T
        kind = kind_for(table.index) if kind == "auto" else kind
        width, height = rcParams["figure.figsize"]
        if kind == "dots":
            height = np.clip(1.8 + 0.22 * len(table), 0.55 * height, 30)
        ax = self._open(ax, despine, figsize=(width, height))
        axis = SegmentAxis.of(ax, kind)

        name = self.name if name is None else name
        label = self._label(plain(name) if name else title, unit)
        hollow = self._add_artists(axis.kind, label, values, bounds, curve_kwargs)
        self.overall_line_ = None
        if self.overall is not None and unit != "total" and np.isfinite(self.overall):
            color, draw = self.line_.get_color(), ax.axvline if axis.kind == "dots" else ax.axhline
            self.overall_line_ = draw(self.overall, color=color, linestyle="--", linewidth=1)
            key(ax, "overall", color, label="All rows", alpha=1)
        badness = values if metric is None or metric.best is None else -metric.as_score(values)
        n_rows, artists = (
            table["n_rows"].to_numpy(np.float64),
            (self.line_, self.intervals_, hollow),
        )
        axis.add(Series(table.index, n_rows, values, bounds, badness, *artists))

        ax.autoscale_view()
        scale = ax.xaxis if axis.kind == "dots" else ax.yaxis
        scale.set_label_text(title)
        if unit == "share" and np.nanmax([values, *bounds]) <= 1:
            in_percent(scale, whole=False)
        else:
            in_amounts(scale)
        slanted = [text.get_text() for text in ax.get_xticklabels() if text.get_rotation()]
        if slanted and self._owns_figure and ax.figure.figure.get_layout_engine() is None:
            ax.figure.subplots_adjust(bottom=(0.6 + 0.05 * max(map(len, slanted))) / height)
        return self._close("upper right")

    def _add_artists(
        self, kind: Kind, label: str, values: Floats, bounds: Floats, chosen: Style | None
    ) -> Line2D:
        """Add the line, the intervals and their keys, with no points yet. Return the hollows."""
        from matplotlib.collections import LineCollection

        ax, is_few = self.ax_, len(values) <= FEW or kind == "dots"
        style = {
            "marker": "o",
            "markersize": 5.5 if is_few else 3.5 if len(values) < 2000 else 1.5,
            "markeredgewidth": 0,
            "linestyle": "-" if kind == "line" else "none",
            "linewidth": 1.5 if is_few else 0.7,
            "label": entry(label),
        }
        (self.line_,) = ax.plot([], [], **merged(style, chosen))
        color, size = self.line_.get_color(), self.line_.get_markersize()
        stroke: Style = {"linewidth": 1.5 if is_few else 1, "alpha": 0.5 if is_few else 0.22}
        self.intervals_ = LineCollection([], color=color, zorder=1.9, **stroke)
        ax.add_collection(self.intervals_, autolim=False)
        if np.isfinite(bounds).any():
            text = "Interval"
            if self.confidence is not None:
                text = f"{given_percent(self.confidence)} interval"
            key(ax, text, color, label=text, linestyle="-", **stroke)
        # A bare point would look like the most certain of all.
        lacks = f"{self.column}_low" in self.table and np.isnan(bounds[0, ~np.isnan(values)]).any()
        if lacks:
            ring: Style = {
                "marker": "o",
                "markerfacecolor": "none",
                "linestyle": "none",
                "alpha": 1,
            }
            key(ax, "thin", color, label="Too little data for an interval", markersize=4.5, **ring)
        return dot(ax, [], [], paper(ax), markersize=0.62 * size, markeredgewidth=0, visible=lacks)

    def _label(self, title: str, unit: str | None) -> str:
        facts = []
        if self.overall is not None:
            write = percent if unit == "share" else decimal if unit == "index" else number
            facts.append(f"{write(self.overall)} on all rows")
        if n_undefined := self.table[self.column].isna().sum():
            facts.append(f"{n_undefined:,} undefined")
        return f"{title} ({', '.join(facts)})" if facts else title


def _supervised(metric: Any, options: dict[str, Any]) -> tuple[str, Metric]:
    """Look up the metric, with the name of its column."""
    ((column, found),) = named_metrics([metric], options).items()
    check_supervised(found)
    return column, found


def _column(X: Any, by: Any) -> Any:
    return column_of(X, by) if isinstance(by, str | int) else by
