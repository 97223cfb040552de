"""The Kolmogorov-Smirnov chart."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Array, Estimator, Floats, Label, PositiveScores
from sk_evalkit.decisions.curves import fractions_of, ranking_of, share_of, thresholds_of
from sk_evalkit.displays._curve import Curve, mean_of
from sk_evalkit.displays._parameters import XAxis
from sk_evalkit.displays._scores import RankingDisplay
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import Axes, Style, in_percent, key
from sk_evalkit.displays._text import percent, plain, spread, stated, titled
from sk_evalkit.displays.base import FAINT, Curves, Group, Look, Names, Styles
from sk_evalkit.metrics.ranking import ks_score

type Alternative = Literal["two-sided", "greater", "less"]

KS = lookup(ks_score)
SHADE = "ks-gap"


@dataclass(kw_only=True, eq=False, repr=False)
class KSDisplay(RankingDisplay, alternative=KS.parameters["alternative"]):
    """The cumulative distribution of each class's scores, and the largest gap between the two.

    With several classes or folds, each value is a list with one entry per pair of curves.

    Parameters
    ----------
    fractions, tpr, fpr, thresholds : ndarray
        As `ks_curve` returns them.
    ks, ks_threshold, ks_fraction : float
        The largest gap, the strictest threshold that attains it, and the share of rows it selects.
    x_axis : {"score", "fraction"}, default="score"
        What the curves are drawn against.
    neg_label : int, bool or str, default=None
        The other class.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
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
        alternative: Alternative = "two-sided",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of a fitted classifier."""
        source = Source.of_estimator(
            estimator,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine)
        return cls._build(source, look, _measure, alternative, x_axis=x_axis)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        x_axis: XAxis = "score",
        alternative: Alternative = "two-sided",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        positive_scores: PositiveScores = "high",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine)
        return cls._build(source, look, _measure, alternative, x_axis=x_axis)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        x_axis: XAxis = "score",
        alternative: Alternative = "two-sided",
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        despine: bool = False,
    ) -> Self:
        """Draw the KS chart of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine)
        return cls._build(source, look, _measure, alternative, x_axis=x_axis)

    def _draw(self, group: Group) -> None:
        rates = self.tpr, self.fpr
        if self.x_axis == "score":
            thresholds = group.pick(self.ks_threshold)
            places = self._places(thresholds)
            found = self._found(thresholds, group.pick(self.thresholds))
            where = f"score {found}" if self._is_usual else self._rule(found)
            pair = [group.each(self._distribution, self.thresholds, rate) for rate in rates]
        else:
            places = np.array(group.pick(self.ks_fraction))
            where = f"{self._top} {spread(places, percent)}"
            pair = [group.each(Curve, self.fractions, rate, monotone=True) for rate in rates]
        facts = f"{stated('KS', group.pick(self.ks), percent)} at {where}"
        line = self._trace(group, pair[0], titled(group.name, facts))
        color = line.get_color()
        self._trace(group, pair[1], "", color=color, linestyle="--")
        bar = {"linewidth": 2, "marker": "o", "markersize": 4} if len(places) == 1 else FAINT
        for x, *curves in zip(places, *pair, strict=True):
            ends = [curve.at(-x if curve.mirrored else x) for curve in curves]
            (gap,) = self.ax_.plot([x, x], ends, color=color, linestyle="-", **bar)
        if len(places) == 1:
            # The bar is what the entry measures, and a solid line is already a class's key.
            gap.set_label(line.get_label())
            line.set_label("_positives")
        self._shade(pair[0], pair[1], color)
        self._name_classes(color)

    def _distribution(self, thresholds: Array, rate: Floats) -> Curve:
        return self._over_thresholds(thresholds, rate if self._is_low else 1 - rate, monotone=True)

    def _shade(self, positives: list[Curve], negatives: list[Curve], color: Any) -> None:
        """Fill the gap of a lone model. Those of several would mix into a blot."""
        for shade in [one for one in self.ax_.collections if one.get_gid() == SHADE]:
            shade.remove()
        if self._alone and not self._overlaid:
            first, second = mean_of(positives), mean_of(negatives)
            x = np.union1d(first.x, second.x)
            style: Style = {"color": color, "alpha": 0.08, "linewidth": 0, "gid": SHADE}
            step: Any = "pre" if first.steps else None
            across = -x if first.mirrored else x
            self.ax_.fill_between(across, first.at(x), second.at(x), step=step, **style)

    def _name_classes(self, color: Any) -> None:
        """Say in the legend which class the solid and the dashed curves stand for."""
        negative = self.neg_label[0] if isinstance(self.neg_label, list) else self.neg_label
        keys = [(self.pos_label, "Positives", "-"), (negative, "Other rows", "--")]
        for label, general, dashes in keys:
            name = general if label is None else f"Class {plain(label)}"
            if isinstance(self.pos_label, list):
                name = "The class" if dashes == "-" else "The other classes"
            line = key(
                self.ax_, general, color, label=name, linestyle=dashes, linewidth=1.5, alpha=1
            )
            if line.get_label() != name:
                line.set_label(general)

    def _draw_chance(self, style: Style | None) -> None:
        return None

    def _finish(self) -> None:
        in_percent(self.ax_.yaxis)
        if self.x_axis == "score":
            self._name_scores("Score for {}", "Cumulative share of the class")
        else:
            in_percent(self.ax_.xaxis)
            self._name_top_rows("Cumulative share of the class")


def _measure(sample: Predictions, alternative: Alternative) -> dict[str, Any]:
    ranking = ranking_of(sample)
    fractions, thresholds = fractions_of(ranking), thresholds_of(ranking)
    tpr, fpr = share_of(ranking.cuts.tp, "positives"), share_of(ranking.cuts.fp, "negatives")
    gaps = fpr - tpr if alternative == "less" else tpr - fpr
    if alternative == "two-sided":
        np.abs(gaps, out=gaps)
    # Where there is no gap at all, a real score says more than infinity.
    widest = 1 + first_best(gaps[1:])
    return {
        "fractions": fractions,
        "tpr": tpr,
        "fpr": fpr,
        "thresholds": thresholds,
        "ks": KS.bind(alternative=alternative).value(ranking),
        "ks_threshold": thresholds.item(widest),
        "ks_fraction": float(fractions[widest]),
        "neg_label": sample.positive.negative,
        "score_scale": ranking.scale,
    }
