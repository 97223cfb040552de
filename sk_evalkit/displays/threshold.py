"""Label metrics against the threshold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Array, Estimator, Floats, Label, PositiveScores
from sk_evalkit.decisions.curves import thresholds_of
from sk_evalkit.decisions.thresholds import agree_on_class, sweep
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._parameters import (
    PARAMETERS,
    Metrics,
    OneMetric,
    as_metric_list,
    metric_list,
)
from sk_evalkit.displays._scores import RankingDisplay, cut_at, grades_of
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import DASHES, Axes, Line2D, Style, dot, in_amounts, in_percent, ink
from sk_evalkit.displays._text import capital, number, percent, plain, spread, titled, titles
from sk_evalkit.displays.base import Curves, Group, Look, Names, Numbers, Styles
from sk_evalkit.scoring.resolve import as_metrics

DEFAULT_METRICS = ("precision", "recall", "f1")


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdDisplay(
    RankingDisplay,
    metrics=metric_list("Label metrics, such as 'mcc' or a `make_scorer` object."),
    threshold=replace(
        PARAMETERS["threshold"],
        kind="float, grade or metric",
        text=f"{PARAMETERS['threshold'].text} A metric marks the rule that is best by it.",
    ),
):
    """Label metrics under the rule ``score >= threshold``, for every threshold.

    Our metrics take one sort. Any other function is called once for each distinct score.
    With several classes or folds, each value is a list with one entry per class and fold.

    Parameters
    ----------
    thresholds : ndarray
        The distinct scores from the positive end, after an infinity that selects nobody.
    values : dict of ndarray
        Each metric at those thresholds, under its title.
    marked_threshold : float, default=None
        The threshold to mark.
    best_by : str, default=None
        The title of the metric that chose it.
    percentages : bool, default=False
        Whether all the metrics run from 0 to 1, and are written in percent.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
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
        threshold: float | OneMetric | None = None,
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
        source = Source.of_estimator(
            estimator,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine)
        source, found, marked = _resolve(source, metrics, threshold, options)
        return cls._build(source, look, _measure, found, marked)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        threshold: float | OneMetric | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        positive_scores: PositiveScores = "high",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw the metrics of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine)
        source, found, marked = _resolve(source, metrics, threshold, options)
        return cls._build(source, look, _measure, found, marked)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        threshold: float | OneMetric | None = None,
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
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine)
        source, found, marked = _resolve(source, metrics, threshold, options)
        return cls._build(source, look, _measure, found, marked)

    def _draw(self, group: Group) -> None:
        thresholds, values = group.pick(self.thresholds), group.pick(self.values)
        marked, is_marked = group.pick(self.marked_threshold), self.marked_threshold is not None
        write: Any = percent if np.all(self.percentages) else number
        is_single = len(values[0]) == 1
        if group.name and not is_single:
            self.ax_.plot([], [], linestyle="none", color=ink(), label=entry(group.name))
        cuts = list(map(self._cut, thresholds, marked, strict=True)) if is_marked else []
        lines: list[Line2D] = []
        for title in values[0]:
            # Selecting nobody has no place on the axis.
            folds = zip(thresholds, values, strict=True)
            curves = [self._over_thresholds(x[1:], one[title][1:]) for x, one in folds]
            there = [one[title][cut] for one, cut in zip(values, cuts, strict=False)]
            label = plain(title, 60) + (f" {spread(there, write)}" if there else "")
            if is_single:
                lines.append(self._trace(group, curves, titled(group.name, label)))
            else:
                lines.append(self._trace(group, curves, label, **self._style_of(title, lines)))
                lines[-1].set_gid(title)
            if is_marked and len(set(marked)) == 1:
                dot(self.ax_, self._places(marked[0]), np.mean(there), lines[-1].get_color())
        if is_marked:
            self._draw_threshold(
                group, lines[0], lines[0].get_color() if is_single or not self._alone else ink()
            )

    def _cut(self, thresholds: Array, threshold: Any) -> int:
        return cut_at(self._scale, self._scale.from_user_units(thresholds), threshold)

    def _style_of(self, title: str, siblings: list[Line2D]) -> dict[str, Any]:
        """Colour by metric and dash by model, or among many curves the other way round."""
        namesakes = [line for line in self.ax_.lines if line.get_gid() == title]
        earlier = namesakes if self._alone else siblings
        if not earlier:
            return {}
        return {"color": earlier[0].get_color(), "linestyle": DASHES[len(earlier) % len(DASHES)]}

    def _draw_threshold(self, group: Group, like: Line2D, color: Any) -> None:
        marked, best_by = group.pick(self.marked_threshold), group.pick(self.best_by)[0]
        places = self._places(marked)
        is_inside = np.isfinite(places).all()
        if best_by is None:
            given = self._given(marked[0])
            label = f"Threshold {given}" if self._is_usual else capital(self._rule(given))
        elif is_inside:
            found = self._found(marked, group.pick(self.thresholds))
            label = f"Best {plain(best_by)} at {found if self._is_usual else self._rule(found)}"
        else:
            some = " in some folds" if np.isfinite(places).any() else ""
            label = f"Best {plain(best_by)}: select nobody{some}"
        style: Style = {"linestyle": like.get_linestyle(), "linewidth": 0.8, "alpha": 0.6}
        self.ax_.axvline(places.mean() if is_inside else np.nan, label=label, color=color, **style)

    def _draw_chance(self, style: Style | None) -> None:
        return None

    def _finish(self) -> None:
        if np.all(self.percentages):
            in_percent(self.ax_.yaxis, whole=False)
            self.ax_.update_datalim([(0, 0), (0, 1)], updatex=False)
            self.ax_.margins(y=0.02)
        else:
            in_amounts(self.ax_.yaxis)
        self._name_scores("Threshold on the score for {}", "Value of the metric")


def _resolve(
    source: Source, metrics: Metrics, threshold: Any, options: dict[str, Any]
) -> tuple[Source, list[Metric], Any]:
    """Look up the metrics, and the threshold if it is one. They may name the positive class."""
    first, given = source.parts[0], as_metric_list(metrics)
    is_name = isinstance(threshold, str) and threshold not in grades_of(first.scale)
    if is_goal := is_name or callable(threshold):
        given.append(threshold)
    found, pos_label = agree_on_class(as_metrics(given, options), first.pos_label)
    if is_goal:
        threshold = found.pop()
    parts = [replace(part, pos_label=pos_label) for part in source.parts]
    return replace(source, parts=parts), found, threshold


def _measure(sample: Predictions, metrics: list[Metric], threshold: Any) -> dict[str, Any]:
    """Sweep the metrics. A `threshold` that is a metric stands for its best."""
    goals = [threshold] if isinstance(threshold, Metric) else []
    ranking, curves = sweep([*metrics, *goals], sample)
    thresholds, best_by = thresholds_of(ranking), None
    if goals:
        best_by = threshold.label
        threshold = thresholds.item(first_best(threshold.as_score(curves.pop())))
    elif threshold is not None:
        cut_at(ranking.scale, ranking.cuts.thresholds, threshold)  # refuses it before drawing
    return {
        "thresholds": thresholds,
        "values": dict(zip(titles(metrics), curves, strict=True)),
        "marked_threshold": threshold,
        "best_by": best_by,
        "percentages": all(one.unit == "share" or one.range == (0, 1) for one in metrics),
        "score_scale": ranking.scale,
    }
