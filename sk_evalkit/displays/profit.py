"""Profit against the cut."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.payoffs import PRICES
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Label, PositiveScores
from sk_evalkit.decisions.curves import fractions_of, thresholds_of
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._parameters import XAxis
from sk_evalkit.displays._scores import RankingDisplay
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import (
    GUIDE,
    MARK,
    Axes,
    Line2D,
    Style,
    baseline,
    dot,
    in_amounts,
    in_percent,
    ink,
)
from sk_evalkit.displays._text import capital, number, percent, spread, stated
from sk_evalkit.displays.base import Curves, Group, Look, Names, Styles
from sk_evalkit.metrics.profit import max_profit_score

MAX_PROFIT = lookup(max_profit_score)


@dataclass(kw_only=True, eq=False, repr=False)
class ProfitDisplay(RankingDisplay, **{name: MAX_PROFIT.parameters[name] for name in PRICES}):
    """The total profit of selecting the top-scored rows, with the best cut marked.

    With several classes or folds, each value is a list with one entry per curve.

    Parameters
    ----------
    fractions, thresholds, profit : ndarray
        The share of rows selected and the profit at every distinct score, from selecting nobody.
    max_profit, best_threshold, best_fraction : float
        The best cut. Of equally good ones, it is the one that selects the fewest rows.
    x_axis : {"fraction", "score"}, default="fraction"
        What the profit is drawn against.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_, chance_level_
        The matplotlib objects. `line_` is a list if there are several curves.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_score = [1, 0, 1, 0], [4, 3, 2, 1]
    >>> display = ek.ProfitDisplay.from_predictions(y_true, y_score, tp_value=90, fp_value=-10)
    >>> display.max_profit, display.best_threshold
    (170.0, 2.0)
    """

    fractions: Curves
    thresholds: Curves
    profit: Curves
    max_profit: float | list[float]
    best_threshold: float | list[float]
    best_fraction: float | list[float]
    x_axis: XAxis = "fraction"

    _legend_place = "lower left"

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        tp_value: ArrayLike = 0,
        fp_value: ArrayLike = 0,
        fn_value: ArrayLike = 0,
        tn_value: ArrayLike = 0,
        x_axis: XAxis = "fraction",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the profit of a fitted classifier."""
        source = Source.of_estimator(
            estimator,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        metric = _priced(tp_value, fp_value, fn_value, tn_value)
        return cls._build(source, look, _measure, metric, x_axis=x_axis)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        tp_value: ArrayLike = 0,
        fp_value: ArrayLike = 0,
        fn_value: ArrayLike = 0,
        tn_value: ArrayLike = 0,
        x_axis: XAxis = "fraction",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        positive_scores: PositiveScores = "high",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the profit of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        metric = _priced(tp_value, fp_value, fn_value, tn_value)
        return cls._build(source, look, _measure, metric, x_axis=x_axis)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        tp_value: ArrayLike = 0,
        fp_value: ArrayLike = 0,
        fn_value: ArrayLike = 0,
        tn_value: ArrayLike = 0,
        x_axis: XAxis = "fraction",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the profit of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        metric = _priced(tp_value, fp_value, fn_value, tn_value)
        return cls._build(source, look, _measure, metric, x_axis=x_axis)

    def _draw(self, group: Group) -> None:
        profits = group.pick(self.max_profit)
        fractions, thresholds = group.pick(self.best_fraction), group.pick(self.best_threshold)
        if self.x_axis == "fraction":
            curves, places = group.each(Curve, self.fractions, self.profit), fractions
        else:
            curves = group.each(self._over_thresholds, self.thresholds, self.profit)
            # Selecting nobody is marked at the strictest score, where the curve ends.
            ends = [one[1] for one in group.pick(self.thresholds)]
            places = np.where(fractions, self._places(thresholds), self._places(ends)).tolist()
        line = self._trace(group, curves, group.label(stated("best", profits, number)))
        label = f"{capital(self._top)} {spread(fractions, percent)}"
        if all(fractions):
            label += f", {self._rule(self._found(thresholds, group.pick(self.thresholds)))}"
        elif not any(fractions):
            label = "Select nobody"
        size = 7 if len(places) == 1 else 5
        dot(self.ax_, places, profits, line.get_color(), label=label, markersize=size, gid=MARK)

    def _draw_chance(self, style: Style | None) -> Line2D | None:
        line = None
        if self.x_axis == "fraction" and not isinstance(self.pos_label, list):
            profits = self.profit if isinstance(self.profit, list) else [self.profit]
            line = Curve(np.array([0.0, 1]), np.mean([one[[0, -1]] for one in profits], axis=0))
        return baseline(self.ax_, "chance", line, style, label="Random")

    def _finish(self) -> None:
        in_amounts(self.ax_.yaxis)
        if not self._overlaid and self.ax_.dataLim.ymin <= 0 <= self.ax_.dataLim.ymax:
            zero: Style = {"linestyle": "-", "linewidth": 0.6, "alpha": 0.3, "gid": GUIDE}
            self.ax_.axhline(0, color=ink(), **zero)
        profit = "Profit per fold" if self.mean_lines_ else "Total profit"
        if self.x_axis == "score":
            self._name_scores("Score for {}", profit)
        else:
            in_percent(self.ax_.xaxis)
            self._name_top_rows(profit)


def _priced(*prices: ArrayLike) -> Metric:
    return MAX_PROFIT.bind(**dict(zip(PRICES, prices, strict=True)))


def _measure(sample: Predictions, metric: Metric) -> dict[str, Any]:
    priced = metric.statistic_of(sample)
    fractions, thresholds = fractions_of(priced.ranking), thresholds_of(priced.ranking)
    profit = priced.profit
    best = first_best(profit)
    return {
        "fractions": fractions,
        "thresholds": thresholds,
        "profit": profit,
        "max_profit": metric.value(priced),
        "best_threshold": thresholds.item(best),
        "best_fraction": float(fractions[best]),
        "score_scale": priced.ranking.scale,
    }
