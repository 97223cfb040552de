"""The precision-recall curve."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sk_evalkit._numbers import written
from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.decisions.curves import ranking_of, share_of, thresholds_of
from sk_evalkit.displays._band import GRID, Bootstrap, draw_bands
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._scores import cut_at
from sk_evalkit.displays._style import Line2D, Style, baseline, in_percent
from sk_evalkit.displays._text import percent, rare_percent, stated
from sk_evalkit.displays._trade_off import TradeOffDisplay
from sk_evalkit.displays.base import Curves, Group, Numbers
from sk_evalkit.inference.bands import ranking_band


@dataclass(kw_only=True, eq=False, repr=False)
class PrecisionRecallDisplay(TradeOffDisplay):
    """How pure the selected rows are against how many positives they hold, with average precision.

    ``precision = TP / (TP + FP)`` and ``recall = TP / (TP + FN)``, both from 0 to 1. The curve is
    drawn in steps, whose area is `average_precision_score`. With several classes or folds, each
    value is a list with one entry per curve.

    Parameters
    ----------
    recall, precision : ndarray
        The two rates at every distinct score, from the positive end.
    thresholds : ndarray, default=None
        Those scores.
    average_precision : float, default=None
        The number for the legend.
    prevalence : float, default=None
        The share of positives, which is the precision of a random model.
    marked_threshold, marked_recall, marked_precision : float, default=None
        The operating point to mark.
    band : Band, default=None
        Confidence bounds, with the fields `x`, `low`, `high` and `confidence`.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_
        The matplotlib objects. `line_` is a list if there are several curves.
    chance_level_ : Line2D or None
        A random model's line, unless the curves differ in their share of positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_score = [1, 0, 1, 0], [4, 3, 2, 1]
    >>> display = ek.PrecisionRecallDisplay.from_predictions(y_true, y_score, threshold=3)
    >>> display.average_precision, display.marked_precision, display.marked_recall
    (0.8333..., 0.5, 0.5)
    """

    recall: Curves
    precision: Curves
    thresholds: Curves | None = None
    average_precision: Numbers = None
    prevalence: Numbers = None
    marked_recall: Numbers = None
    marked_precision: Numbers = None

    _legend_place = "lower left"

    @staticmethod
    def _measure(sample: Predictions, threshold: Any, bootstrap: Bootstrap) -> dict[str, Any]:
        ranking = ranking_of(sample)
        tp, fp = ranking.cuts.tp, ranking.cuts.fp
        recall = share_of(tp, "positives")
        with np.errstate(invalid="ignore"):  # the first cut selects nobody
            precision = tp / (tp + fp)
        values = {
            "recall": recall[1:],
            "precision": precision[1:],
            "thresholds": thresholds_of(ranking)[1:],
            "average_precision": lookup("average_precision").value(ranking),
            "prevalence": float(precision[-1]),
            "marked_threshold": threshold,
            "score_scale": ranking.scale,
        }
        if threshold is not None:
            cut = cut_at(ranking.scale, ranking.cuts.thresholds, threshold)
            values |= {
                "marked_recall": float(recall[cut]),
                "marked_precision": float(precision[cut]),
            }
        return values | {"band": bootstrap.band(_bounds, ranking, GRID[GRID > 0])}

    def _draw(self, group: Group) -> None:
        curves = group.each(_steps, self.recall, self.precision)
        label = group.label(stated("AP", group.pick(self.average_precision), written))
        line = self._trace(group, curves, label)
        draw_bands(line, group.pick(self.band))
        if self.marked_threshold is not None:
            x, y = group.pick(self.marked_recall), group.pick(self.marked_precision)
            rates = f"{stated('precision', y, rare_percent)}, {stated('recall', x, percent)}"
            self._mark(group, line, x, y, rates)

    def _draw_chance(self, style: Style | None) -> Line2D | None:
        line = None
        if self.prevalence is not None and not isinstance(self.pos_label, list):
            line = Curve(np.array([0.0, 1]), np.full(2, np.mean(self.prevalence)))
        return baseline(self.ax_, "chance", line, style, label="Random")

    def _finish(self) -> None:
        in_percent(self.ax_.xaxis)
        in_percent(self.ax_.yaxis)
        self._name_axes("Recall of {}", "Precision")


def _steps(recall: Floats, precision: Floats) -> Curve:
    return Curve(np.r_[0, recall], np.r_[precision[0], precision], steps=True)


def _bounds(ranking: Ranking, recalls: Floats, **settings: Any) -> tuple[Floats, Floats]:
    return ranking_band(ranking, partial(_precision_at, recalls), **settings)


def _precision_at(recalls: Floats, ranking: Ranking) -> Floats:
    """Return the precision of the strictest cut that reaches each recall."""
    steps = ranking.steps.tp.searchsorted(recalls * ranking.positives * (1 - 1e-12))
    return np.asarray(ranking.precisions()[steps])
