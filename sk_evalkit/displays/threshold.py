"""Label metrics against the threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import lookup_all
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Floats, Label
from sk_evalkit._validation.options import Parameter
from sk_evalkit.decisions.thresholds import sweep
from sk_evalkit.displays._curve import Curve, cut_at
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._parameters import PARAMETERS, Metrics, as_metric_list, metric_list
from sk_evalkit.displays._sources import CVResults, ResponseMethod, Sample
from sk_evalkit.displays._style import DASHES, Axes, Line2D, Style, dot, in_amounts, in_percent, ink
from sk_evalkit.displays._text import (
    is_share,
    number,
    percent,
    score,
    spread,
    stated,
    titles,
)
from sk_evalkit.displays.base import CurveDisplay, Curves, Group, Names, Numbers, Styles

DEFAULT_METRICS = ("precision", "recall", "f1")


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdDisplay(
    CurveDisplay,
    metrics=metric_list("Label metrics, such as 'mcc' or 'specificity'."),
    threshold=Parameter(
        "float or str",
        "Mark the rule ``score >= threshold``, or the rule that is best by a metric of this name.",
        lambda value: isinstance(value, str) or PARAMETERS["threshold"].accepts(value),
    ),
):
    """Label metrics under the rule ``score >= threshold``, for every threshold, from one sort.

    With several classes or folds, each value is a list with one entry per class and fold.

    Parameters
    ----------
    thresholds : ndarray
        The distinct scores from high to low, after an infinity that selects nobody.
    values : dict of ndarray
        Each metric at those thresholds, under its title.
    marked_threshold : float, default=None
        The threshold to mark.
    best_by : str, default=None
        The title of the metric that chose it.
    percentages : bool, default=False
        Whether all the metrics are shares.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_
        The matplotlib objects. `line_` is a list if there are several curves.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_score = [1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]
    >>> display = ek.ThresholdDisplay.from_predictions(y_true, y_score, threshold="f1")
    >>> display.marked_threshold, display.values["Recall"].tolist()
    (0.4, [0.0, 0.5, 0.5, 1.0, 1.0])
    """

    thresholds: Curves
    values: dict[str, Floats] | list[dict[str, Floats]]
    marked_threshold: Numbers = None
    best_by: str | list[str] | None = None
    percentages: bool | list[bool] = False

    _directed = False
    _legend_place = "lower center"

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        threshold: float | str | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw the metrics of a fitted classifier."""
        return cls._build(cls.from_estimator, locals())

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        threshold: float | str | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw the metrics of some scores."""
        return cls._build(cls.from_predictions, locals())

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        threshold: float | str | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw the metrics of each fold, under the mean."""
        return cls._build(cls.from_cv_results, locals())

    @staticmethod
    def _measure(
        sample: Sample, metrics: Metrics, threshold: float | str | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        shown, goal = as_metric_list(metrics), [threshold] * isinstance(threshold, str)
        found = lookup_all([*shown, *goal], sample.own_rows(options))
        ranking, curves = sweep(
            found, sample.truth, sample.scores, sample.weights, sample.pos_label
        )
        thresholds, best_by = ranking.cuts.thresholds, None
        if goal:
            metric = found.pop()
            threshold = float(thresholds[first_best(metric.as_score(curves.pop()))])
            best_by = metric.label
        return {
            "thresholds": thresholds,
            "values": dict(zip(titles(found), curves, strict=True)),
            "marked_threshold": threshold,
            "best_by": best_by,
            "percentages": all(map(is_share, found)),
        }

    def _draw(self, group: Group) -> None:
        thresholds, values = group.pick(self.thresholds), group.pick(self.values)
        marked = group.pick(self.marked_threshold)
        write: Any = percent if np.all(self.percentages) else number
        if group.name:
            self.ax_.plot([], [], linestyle="none", color=ink(), label=entry(group.name))
        lines: list[Line2D] = []
        for title in values[0]:
            folds = [(x, one[title]) for x, one in zip(thresholds, values, strict=True)]
            # Selecting nobody has no place on the axis.
            curves = [Curve.over_thresholds(x[1:], y[1:]) for x, y in folds]
            there = [None]
            if self.marked_threshold is not None:
                there = [y[cut_at(x, at)] for (x, y), at in zip(folds, marked, strict=True)]
            label = stated(title, there, write) or title
            lines.append(self._trace(group, curves, label, **self._style_of(title, lines)))
            lines[-1].set_gid(title)
            if self.marked_threshold is not None and len(set(marked)) == 1:
                dot(self.ax_, marked[0], np.mean(np.array(there)), lines[-1].get_color())
        if self.marked_threshold is not None:
            self._draw_threshold(group, lines[0])

    def _style_of(self, title: str, siblings: list[Line2D]) -> dict[str, Any]:
        """Colour by metric and dash by model, or among many curves the other way round."""
        namesakes = [line for line in self.ax_.lines if line.get_gid() == title]
        earlier = namesakes if self._alone else siblings
        if not earlier:
            return {}
        return {"color": earlier[0].get_color(), "linestyle": DASHES[len(earlier) % len(DASHES)]}

    def _draw_threshold(self, group: Group, like: Line2D) -> None:
        marked, best_by = group.pick(self.marked_threshold), group.pick(self.best_by)[0]
        self.ax_.axvline(
            np.mean(marked) if max(marked) < np.inf else np.nan,
            label=f"Best {best_by} at {spread(marked, score)}"
            if best_by
            else f"Threshold {marked[0]:g}",
            color=ink() if self._alone else like.get_color(),
            linestyle=like.get_linestyle(),
            linewidth=0.8,
            alpha=0.6,
        )

    def _draw_chance(self, style: Style | None) -> None:
        return None

    def _finish(self) -> None:
        if np.all(self.percentages):
            in_percent(self.ax_.yaxis, whole=False)
            self.ax_.update_datalim([(0, 0), (0, 1)], updatex=False)
            self.ax_.margins(y=0.02)
        else:
            in_amounts(self.ax_.yaxis)
        self._name_axes("Threshold on the score for {}", "Value of the metric")
