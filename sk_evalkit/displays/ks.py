"""The Kolmogorov-Smirnov chart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._registry import lookup
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Floats, Label
from sk_evalkit.displays._curve import Curve, mean_of
from sk_evalkit.displays._parameters import XAxis
from sk_evalkit.displays._sources import CVResults, ResponseMethod, Sample
from sk_evalkit.displays._style import Axes, Style, in_percent, reference
from sk_evalkit.displays._text import percent, plain, score, spread, stated, titled
from sk_evalkit.displays.base import (
    FAINT,
    SCORE,
    TOP_ROWS,
    CurveDisplay,
    Curves,
    Group,
    Names,
    Styles,
)


@dataclass(kw_only=True, eq=False, repr=False)
class KSDisplay(CurveDisplay):
    """The cumulative distribution of each class's scores, and the largest gap between the two.

    With several classes or folds, each value is a list with one entry per pair of curves.

    Parameters
    ----------
    fractions, tpr, fpr, thresholds : ndarray
        As `ks_curve` returns them.
    ks, ks_threshold, ks_fraction : float
        The largest gap, the highest threshold that attains it, and the share of rows it selects.
    x_axis : {"score", "fraction"}, default="score"
        What the curves are drawn against.
    neg_label : int, bool or str, default=None
        The other class.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_
        The matplotlib objects. `line_` lists the positives' curves, then the negatives'.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.KSDisplay.from_predictions([0, 0, 1, 1], [0.1, 0.4, 0.6, 0.8])
    >>> display.ks, display.ks_threshold
    (1.0, 0.6)
    """

    fractions: Curves
    tpr: Curves
    fpr: Curves
    thresholds: Curves
    ks: float | list[float]
    ks_threshold: float | list[float]
    ks_fraction: float | list[float]
    x_axis: XAxis = "score"
    neg_label: Any = None

    _directed = False

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        x_axis: XAxis = "score",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of a fitted classifier."""
        return cls._build(cls.from_estimator, locals())

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        x_axis: XAxis = "score",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of some scores."""
        return cls._build(cls.from_predictions, locals())

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        x_axis: XAxis = "score",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of each fold, under the mean."""
        return cls._build(cls.from_cv_results, locals())

    @staticmethod
    def _measure(sample: Sample) -> dict[str, Any]:
        fractions, tpr, fpr = sample.fractions(), sample.tpr(), sample.fpr()
        thresholds = sample.ranking.cuts.thresholds
        # Where there is no gap at all, a real score says more than infinity.
        widest = max(first_best(np.abs(tpr - fpr)), 1)
        return {
            "fractions": fractions,
            "tpr": tpr,
            "fpr": fpr,
            "thresholds": thresholds,
            "ks": lookup("ks").value(sample.ranking),
            "ks_threshold": float(thresholds[widest]),
            "ks_fraction": float(fractions[widest]),
            "neg_label": sample.other,
        }

    def _draw(self, group: Group) -> None:
        if self.x_axis == "score":
            places = group.pick(self.ks_threshold)
            where = f"score {spread(places, score)}"
            pair = [group.each(_below, self.thresholds, rate) for rate in (self.tpr, self.fpr)]
        else:
            places = group.pick(self.ks_fraction)
            where = f"top {spread(places, percent)}"
            pair = [
                group.each(Curve, self.fractions, rate, monotone=True)
                for rate in (self.tpr, self.fpr)
            ]
        facts = f"{stated('KS', group.pick(self.ks), percent)} at {where}"
        color = self._trace(group, pair[0], titled(group.name, facts)).get_color()
        self._trace(group, pair[1], "", color=color, linestyle="--")
        bar = {"linewidth": 2, "marker": "o", "markersize": 4} if len(places) == 1 else FAINT
        for x, *curves in zip(places, *pair, strict=True):
            ends = [curve.at(np.array(x)) for curve in curves]
            self.ax_.plot([x, x], ends, color=color, linestyle="-", **bar)
        if self._alone:
            first, second = map(mean_of, pair)
            shade: Style = {"color": color, "alpha": 0.08, "linewidth": 0}
            x = np.union1d(first.x, second.x)
            step: Any = "pre" if first.steps else None
            self.ax_.fill_between(x, first.at(x), second.at(x), step=step, **shade)

    def _draw_chance(self, style: Style | None) -> None:
        return None

    def _finish(self) -> None:
        names = ["The class", "The other classes"]
        if not isinstance(self.pos_label, list):
            negative = self.neg_label[0] if isinstance(self.neg_label, list) else self.neg_label
            names[0] = "Positives" if self.pos_label is None else f"Class {plain(self.pos_label)}"
            names[1] = "Other rows" if negative is None else f"Class {plain(negative)}"
        for name, dashes in zip(names, ("-", "--"), strict=True):
            reference(self.ax_, name, label=name, linestyle=dashes, linewidth=1.5)
        in_percent(self.ax_.yaxis)
        if self.x_axis == "fraction":
            in_percent(self.ax_.xaxis)
        x = SCORE if self.x_axis == "score" else TOP_ROWS
        self._name_axes(x, "Cumulative share of the class")


def _below(thresholds: Floats, rate: Floats) -> Curve:
    return Curve.over_thresholds(thresholds, 1 - rate, monotone=True)
