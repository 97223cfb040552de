"""Profit against the cut."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import lookup
from sk_evalkit._statistics.payoffs import VALUES
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Label
from sk_evalkit.decisions.curves import share_of
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._parameters import XAxis
from sk_evalkit.displays._sources import CVResults, ResponseMethod, Sample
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
from sk_evalkit.displays._text import number, percent, score, spread, stated
from sk_evalkit.displays.base import SCORE, TOP_ROWS, CurveDisplay, Curves, Group, Names, Styles
from sk_evalkit.metrics.profit import max_profit_score

MAX_PROFIT = lookup(max_profit_score)


@dataclass(kw_only=True, eq=False, repr=False)
class ProfitDisplay(CurveDisplay, **{name: MAX_PROFIT.family.parameters[name] for name in VALUES}):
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
        return cls._build(cls.from_estimator, locals())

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
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the profit of some scores."""
        return cls._build(cls.from_predictions, locals())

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
        return cls._build(cls.from_cv_results, locals())

    @staticmethod
    def _measure(
        sample: Sample, tp_value: Any, fp_value: Any, fn_value: Any, tn_value: Any
    ) -> dict[str, Any]:
        prices = dict(zip(VALUES, (tp_value, fp_value, fn_value, tn_value), strict=True))
        metric = MAX_PROFIT.bind(pos_label=sample.pos_label, **sample.own_rows(prices))
        priced = metric.read(sample.truth, sample.scores, sample.weights)
        cuts, best = priced.ranking.cuts, first_best(priced.profit)
        fractions = share_of(cuts.tp + cuts.fp, "rows")
        return {
            "fractions": fractions,
            "thresholds": cuts.thresholds,
            "profit": priced.profit,
            "max_profit": metric.value(priced),
            "best_threshold": float(cuts.thresholds[best]),
            "best_fraction": float(fractions[best]),
        }

    def _draw(self, group: Group) -> None:
        profits = group.pick(self.max_profit)
        fractions, thresholds = group.pick(self.best_fraction), group.pick(self.best_threshold)
        if self.x_axis == "fraction":
            curves, places = group.each(Curve, self.fractions, self.profit), fractions
        else:
            curves = group.each(Curve.over_thresholds, self.thresholds, self.profit)
            places = [min(x, curve.x[-2]) for x, curve in zip(thresholds, curves, strict=True)]
        line = self._trace(group, curves, group.label(stated("best", profits, number)))
        label = f"Top {spread(fractions, percent)}" if any(fractions) else "Select nobody"
        if all(fractions):
            label += f", score ≥ {spread(thresholds, score)}"
        size = 7 if len(places) == 1 else 5
        dot(self.ax_, places, profits, line.get_color(), label=label, markersize=size, gid=MARK)

    def _draw_chance(self, style: Style | None) -> Line2D | None:
        line = None
        if self.x_axis == "fraction" and not isinstance(self.pos_label, list):
            profits = self.profit if isinstance(self.profit, list) else [self.profit]
            line = Curve(np.array([0.0, 1]), np.mean([one[[0, -1]] for one in profits], axis=0))
        return baseline(self.ax_, "chance", line, style, label="Random")

    def _finish(self) -> None:
        if self.x_axis == "fraction":
            in_percent(self.ax_.xaxis)
        in_amounts(self.ax_.yaxis)
        if not self._overlaid and self.ax_.dataLim.ymin <= 0 <= self.ax_.dataLim.ymax:
            zero: Style = {"linestyle": "-", "linewidth": 0.6, "alpha": 0.3, "gid": GUIDE}
            self.ax_.axhline(0, color=ink(), **zero)
        profit = "Profit per fold" if self.mean_lines_ else "Total profit"
        self._name_axes(TOP_ROWS if self.x_axis == "fraction" else SCORE, profit)
